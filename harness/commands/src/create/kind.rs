//! What `create` can create.

use anyhow::Result;
use cubfn_model::descriptor::Parameter;

use crate::session::load_built_ins;

/// The parameter of `create-cluster` that is derived from the fleet's directory.
pub(super) const WITHIN_PARAMETER: &str = "within";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CreateKind {
    Cluster,
    NodeGroup,
    Addon,
    PodIdentity,
}

impl CreateKind {
    pub const ALL: [Self; 4] = [Self::Cluster, Self::NodeGroup, Self::Addon, Self::PodIdentity];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cluster => "cluster",
            Self::NodeGroup => "nodegroup",
            Self::Addon => "addon",
            Self::PodIdentity => "pod-identity",
        }
    }

    pub(super) fn format_function_name(self) -> String {
        format!("create-{}", self.name())
    }

    /// The parameters of the built-in function that a caller may set. A frontend derives its arguments from them.
    pub fn load_parameters(self) -> Result<Vec<Parameter>> {
        let mut parameters = load_built_ins()?.get(&self.format_function_name())?.descriptor().parameters.clone();
        parameters.retain(|parameter| parameter.name != WITHIN_PARAMETER);
        Ok(parameters)
    }
}
