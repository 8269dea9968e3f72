//! The Unit and the Space that contain a resource.

pub struct Space {
    pub slug: String,
    pub labels: Labels,
    /// Whether it is a template for other Spaces, and so is never deployed.
    pub is_base: bool,
}

pub struct Unit {
    pub space: &'static Space,
    pub slug: String,
    pub labels: Labels,
}

pub struct Labels(pub Vec<(String, String)>);

impl Labels {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}
