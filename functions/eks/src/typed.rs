//! Typed wrappers for the three kinds that most rules read.

use std::ops::Deref;

use cubfn_sdk::{Field, Resource};

use crate::{AddonVersion, Dialect, KubeVersion, MODEL, Managed, Setting, is_unresolved};

/// A typed view of a [`Managed`]. `Managed` itself matches every kind.
pub trait Typed: Copy {
    fn from_managed(managed: Managed) -> Option<Self>;

    /// None for a resource of another kind, or outside the EKS model, such as an RDS `Cluster`.
    fn from_resource(resource: &'static Resource) -> Option<Self> {
        Self::from_managed(MODEL.read(resource)?)
    }
}

impl Typed for Managed {
    fn from_managed(managed: Managed) -> Option<Self> {
        Some(managed)
    }
}

macro_rules! typed {
    ($(#[$doc:meta])* $kind:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub struct $kind(Managed);

        impl $kind {
            /// Its previous revision, if it is known to have had one.
            pub fn previous(self) -> Option<Self> {
                self.0.previous().map(Self)
            }
        }

        impl Typed for $kind {
            fn from_managed(managed: Managed) -> Option<Self> {
                (managed.kind() == stringify!($kind)).then_some(Self(managed))
            }
        }

        impl Deref for $kind {
            type Target = Managed;

            fn deref(&self) -> &Managed {
                &self.0
            }
        }
    };
}

typed! {
    /// An EKS control plane.
    Cluster
}
typed! {
    /// A managed node group.
    NodeGroup
}
typed! {
    /// An EKS add-on.
    Addon
}

impl Cluster {
    /// The canonical paths of the switches that must agree for Auto Mode.
    pub const AUTO_MODE_SWITCHES: [&str; 3] = [
        "computeConfig.enabled",
        "kubernetesNetworkConfig.elasticLoadBalancing.enabled",
        "storageConfig.blockStorage.enabled",
    ];

    /// None if it is unpinned or malformed.
    pub fn version(self) -> Option<KubeVersion> {
        KubeVersion::from_field(&self.get("version"))
    }

    /// The previous and current versions, if they differ and belong to the same AWS cluster.
    pub fn version_change(self) -> Option<(KubeVersion, KubeVersion)> {
        let previous = self
            .previous()
            .filter(|previous| (previous.aws_name(), previous.region()) == (self.aws_name(), self.region()))?;
        previous.version().zip(self.version()).filter(|(from, to)| from != to)
    }

    /// Whether Auto Mode runs its nodes.
    pub fn is_auto_mode(self) -> bool {
        self.get("computeConfig.enabled").bool() == Some(true)
    }

    /// Whether `name` is its `metadata.name`, its AWS name, or its Space's `Cluster` label.
    pub fn is_named(self, name: &str) -> bool {
        self.name() == name || self.aws_name() == Some(name) || self.fleet_label("Cluster") == Some(name)
    }

    /// The field that enables control-plane logs. In ACK it is a list of `{enabled, types}`.
    pub fn logging(self) -> Setting {
        self.get(if self.dialect() == Dialect::Ack { "logging.clusterLogging" } else { "enabledClusterLogTypes" })
    }

    /// The enabled log types; None if the files do not determine them.
    pub fn log_types(self) -> Option<Vec<&'static str>> {
        let logging = self.logging();
        if self.dialect() != Dialect::Ack || !logging.is_set() {
            return logging.list();
        }
        let enabled = logging.items().filter(|entry| entry.get("enabled").bool() == Some(true));
        (!is_unresolved(logging.json())).then(|| enabled.flat_map(|entry| entry.get("types").strings()).collect())
    }
}

impl NodeGroup {
    /// The annotation key and value that make ACK ignore `desiredSize`.
    pub const ACK_AUTOSCALED: (&str, &str) = ("eks.services.k8s.aws/desired-size-managed-by", "external-autoscaler");

    /// From `version`, or else from an Amazon Linux `releaseVersion`. None if it is unpinned: it then stays on
    /// whichever version it was created with.
    pub fn version(self) -> Option<KubeVersion> {
        KubeVersion::from_field(&self.get("version")).or_else(|| self.release_version())
    }

    /// The field that [`NodeGroup::version`] comes from, or `version` if it is unpinned.
    pub fn version_field(self) -> Field {
        let is_by_release = !self.get("version").is_set() && self.release_version().is_some();
        self.get(if is_by_release { "releaseVersion" } else { "version" }).into_field()
    }

    /// The Kubernetes version in a `releaseVersion` such as `1.34.0-20260101`. Bottlerocket's is that of the OS.
    pub fn release_version(self) -> Option<KubeVersion> {
        let (release, date) = self.get("releaseVersion").str()?.split_once('-')?;
        let is_dated = date.len() == 8 && date.starts_with("20") && date.bytes().all(|byte| byte.is_ascii_digit());
        let is_bottlerocket = self.get("amiType").str().is_some_and(|ami| ami.starts_with("BOTTLEROCKET"));
        KubeVersion::parse(release.rsplit_once('.')?.0).filter(|_| is_dated && !is_bottlerocket)
    }

    pub fn min_size(self) -> Setting {
        self.get("scalingConfig.minSize")
    }

    pub fn max_size(self) -> Setting {
        self.get("scalingConfig.maxSize")
    }

    pub fn desired_size(self) -> Setting {
        self.get("scalingConfig.desiredSize")
    }

    /// Whether an autoscaler manages `desiredSize`: ACK's annotation is set, or the field is only in `initProvider`.
    pub fn is_desired_size_external(self) -> bool {
        let (key, value) = Self::ACK_AUTOSCALED;
        match self.dialect() {
            Dialect::Ack => self.resource.annotation(key) == Some(value),
            _ => self.desired_size().is_initial(),
        }
    }
}

impl Addon {
    /// Such as `vpc-cni`.
    pub fn addon_name(self) -> Option<&'static str> {
        self.aws_name()
    }

    /// None if it is unpinned or malformed.
    pub fn version(self) -> Option<AddonVersion> {
        AddonVersion::parse(self.get("addonVersion").str()?)
    }
}
