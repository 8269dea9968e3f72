//! Detects the nodes' operating system.

use cubfn_eks::{Managed, NodeGroup};

use crate::fields::{is_unspecified, read_string};

/// Detected only for AWS's own images, whose disk layout is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OperatingSystem {
    AmazonLinux2,
    AmazonLinux2023,
    Bottlerocket,
    Windows,
}

impl OperatingSystem {
    pub fn from_node_group(group: NodeGroup, template: Option<Managed>) -> Option<Self> {
        let ami = group.get("amiType");
        if template.is_some_and(|template| !is_unspecified(template, "imageId")) {
            return None;
        }
        if ami.is_missing() { Some(Self::AmazonLinux2023) } else { Self::from_name(ami.str()?) }
    }

    /// `class` is an EC2NodeClass.
    pub fn from_node_class(class: Managed) -> Option<Self> {
        let family = read_string(&class.get("amiFamily"));
        Self::from_name(family.or_else(|| class.get("amiSelectorTerms.0.alias").str())?)
    }

    /// `name` is an AMI type, family or alias.
    fn from_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let prefixes = [
            ("al2023", Self::AmazonLinux2023),
            ("al2", Self::AmazonLinux2),
            ("bottlerocket", Self::Bottlerocket),
            ("windows", Self::Windows),
        ];
        // `al2027` starts with `al2`, but is a different operating system.
        let is_match = |prefix: &str| {
            name.strip_prefix(prefix).is_some_and(|rest| prefix == "windows" || !rest.starts_with(char::is_numeric))
        };
        prefixes.into_iter().find_map(|(prefix, system)| is_match(prefix).then_some(system))
    }
}
