//! Parses and validates EC2 instance type names.

use super::families::{AMD64, ARM64};
use crate::schema::edit_distance;

const SIZES: [&str; 7] = ["nano", "micro", "small", "medium", "large", "xlarge", "metal"];

/// The part of a name before the dot: `m6gd` is series `m`, generation `6` and options `gd`.
#[derive(Clone, Copy)]
pub struct Family<'a> {
    pub name: &'a str,
    pub series: &'a str,
    pub generation: &'a str,
    options: &'a str,
}

impl<'a> Family<'a> {
    /// Parses a family name or a full instance type. Returns None if it does not follow the naming convention.
    pub fn parse(instance_type: &'a str) -> Option<Self> {
        let name = instance_type.split_once('.').map_or(instance_type, |(name, _size)| name);
        let (series, rest) = name.split_at(name.find(|letter: char| !letter.is_ascii_lowercase())?);
        let (generation, options) =
            rest.split_at(rest.find(|character: char| !character.is_ascii_digit()).unwrap_or(rest.len()));
        let is_conventional = !series.is_empty() && !generation.is_empty() && series != "mac";
        is_conventional.then_some(Self { name, series, generation, options })
    }

    /// The Kubernetes architecture name. None for an unlisted family whose name has no processor letter: `g` for
    /// Graviton, `a` for AMD or `i` for Intel.
    pub fn architecture(self) -> Option<&'static str> {
        find_listed_architecture(self.name).or_else(|| match self.options.chars().next()? {
            'g' => Some("arm64"),
            'a' | 'i' => Some("amd64"),
            _ => None,
        })
    }

    pub fn has_nvidia_gpu(self) -> bool {
        matches!(self.series, "g" | "gr" | "p") && self.name != "g4ad"
    }
}

/// Whether `text` has the form of an instance type, such as `m6i.large` or `u-6tb1.metal`.
pub fn is_instance_type(text: &str) -> bool {
    let is_part =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    let is_size = |size: &str| {
        ["nano", "micro", "small", "medium", "large"].contains(&size)
            || size.starts_with("metal")
            || size.trim_start_matches(|character: char| character.is_ascii_digit()) == "xlarge"
    };
    let is_newer_family = |family| Family::parse(family).is_some() && find_listed_architecture(family).is_none();
    text.split_once('.').is_some_and(|(family, size)| {
        is_part(family) && is_part(size) && (is_size(size) || (is_newer_family(family) && may_be_newer_size(size)))
    })
}

/// Whether an unknown `size` is well formed and misspells no known size.
pub fn may_be_newer_size(size: &str) -> bool {
    let name = size.trim_start_matches(|character: char| character.is_ascii_digit());
    let is_well_formed = name.len() > 2 && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    is_well_formed && SIZES.iter().all(|known| edit_distance(name, known) > 1)
}

fn find_listed_architecture(family: &str) -> Option<&'static str> {
    let tables = [("amd64", AMD64), ("arm64", ARM64)];
    tables.into_iter().find_map(|(architecture, families)| families.binary_search(&family).ok().map(|_| architecture))
}
