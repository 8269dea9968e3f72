//! Kubernetes and add-on versions.

use std::fmt;

use cubfn_sdk::Field;
use serde::{Serialize, Serializer};

/// A Kubernetes version in EKS's format, such as `1.34`. It serializes as that string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KubeVersion {
    pub minor: u16,
}

impl KubeVersion {
    /// The maximum number of minor versions that a kubelet may be older than its API server.
    pub const MAX_SKEW: i32 = 3;

    pub const fn new(minor: u16) -> Self {
        Self { minor }
    }

    /// Accepts only `1.MINOR`.
    pub fn parse(text: &str) -> Option<Self> {
        let minor = text.strip_prefix("1.").filter(|minor| minor.starts_with(|first| ('1'..='9').contains(&first)))?;
        minor.parse().ok().map(Self::new)
    }

    /// Parses the field's source text, so that an unquoted `1.30` is not read as 1.3.
    pub fn from_field(field: &Field) -> Option<Self> {
        Self::parse(&field.as_written()?)
    }

    pub fn next(self) -> Self {
        Self::new(self.minor.saturating_add(1))
    }

    /// Negative if `self` is older than `other`.
    pub fn minors_ahead_of(self, other: Self) -> i32 {
        i32::from(self.minor) - i32::from(other.minor)
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "1.{}", self.minor)
    }
}

impl Serialize for KubeVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// An add-on version: semantic, with a leading `v`. `v1.19.0-eksbuild.10` follows `v1.19.0-eksbuild.9`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddonVersion(pub semver::Version);

impl AddonVersion {
    pub fn parse(text: &str) -> Option<Self> {
        text.strip_prefix('v')?.parse().ok().map(Self)
    }

    /// Builds are compared only when both versions name one.
    pub fn is_older_than(&self, other: &Self) -> bool {
        let release = |version: &Self| (version.0.major, version.0.minor, version.0.patch);
        if self.0.pre.is_empty() || other.0.pre.is_empty() { release(self) < release(other) } else { self < other }
    }

    /// The Kubernetes version with the same major and minor, which is what kube-proxy's version means.
    pub fn to_kube_version(&self) -> Option<KubeVersion> {
        u16::try_from(self.0.minor).ok().filter(|_| self.0.major == 1).map(KubeVersion::new)
    }
}

impl fmt::Display for AddonVersion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "v{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kube_version_accepts_only_the_form_that_eks_uses() {
        for minor in [1, 9, 30, u16::MAX] {
            assert_eq!(KubeVersion::parse(&KubeVersion::new(minor).to_string()), Some(KubeVersion::new(minor)));
        }
        for text in ["", "1", "1.", "1.0", "1.030", "1.+30", "v1.30", "1.30.2", "2.1", "1.65536", "1.30 "] {
            assert_eq!(KubeVersion::parse(text), None, "{text:?}");
        }
    }

    #[test]
    fn addon_builds_are_compared_only_if_both_versions_name_one() {
        for (left, right, expected) in [
            ("v1.19.0-eksbuild.9", "v1.19.0-eksbuild.10", true),
            ("v1.19.0-eksbuild.10", "v1.19.0-eksbuild.9", false),
            ("v1.9.0-eksbuild.2", "v1.10.0-eksbuild.1", true),
            ("v1.19.0-eksbuild.1", "v1.19.0", false),
            ("v1.19.0", "v1.19.0-eksbuild.1", false),
            ("v1.19.0", "v1.19.1-eksbuild.1", true),
        ] {
            let [older, newer] = [left, right].map(|text| AddonVersion::parse(text).unwrap());
            assert_eq!(older.is_older_than(&newer), expected, "{left} and {right}");
        }
        assert_eq!(["1.19.0", "v1.19", "latest"].map(AddonVersion::parse), [None, None, None]);
    }
}
