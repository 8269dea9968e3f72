//! The parameters of `create-cluster`, and the validation that depends only on the arguments.

use std::collections::BTreeMap;

use cubfn_eks::calendar::{self, Date, Support};
use cubfn_eks::{Dialect, KubeVersion};
use cubfn_reports::create::NatMode;
use cubfn_sdk::{Input, Parameter, Result, invalid};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::generator::names::{Arn, check_name, check_subnet_ids, is_account_id, parse_kube_version, require};
use crate::generator::{MissingValue, Target, nodes, region};

/// IAM's 64-character limit on a role name, minus the `-nodegroup-role` suffix.
const MAX_NAME_LENGTH: usize = 49;

/// No parameter declares a default, so that an argument that has no effect can be distinguished from an omitted one.
pub const PARAMETERS: &[Parameter] = &[
    Parameter::text("name", "The cluster's name").required(),
    Parameter::text("region", "The AWS region; required, except with --from"),
    Parameter::text("space", "The Space to write to [default: eks-NAME]"),
    Parameter::text("within", "The Space's parent directory, relative to the fleet's root"),
    Parameter::text("environment", "The Environment label and tag"),
    Parameter::text("version", "The Kubernetes version [default: the newest on EKS]"),
    Parameter::choice(
        "api",
        &["crossplane", "crossplane-namespaced", "ack"],
        "The dialect; ack needs --subnet-ids and existing roles [default: crossplane]",
    ),
    Parameter::text("from", "Create a variant of this base Space, for promote"),
    Parameter::text("account-id", "The AWS account, which completes the ARNs of the cluster's roles"),
    Parameter::text("kms-key-arn", "The KMS key for the cluster's data, or none for an AWS-owned key"),
    Parameter::text("admin-arn", "The IAM role or user that administers the cluster"),
    Parameter::text("provider-config", "Crossplane's provider config [default: default]"),
    Parameter::text("namespace", "The objects' namespace, in a dialect that has one [default: default]"),
    Parameter::boolean("orphan", "Retain the AWS resources when their objects are deleted"),
    Parameter::text_list("zones", "Two to four zones, by name or id [default: the region's first, by id]"),
    Parameter::integer("zone-count", "The number of zones, without --zones [default: 3]"),
    Parameter::text("vpc-cidr", "The VPC's CIDR block, from /16 to /24 [default: 10.20.0.0/16]"),
    Parameter::choice(
        "nat",
        &["single", "per-az", "none"],
        "NAT gateways; with none, nodes run in public subnets [default: single]",
    ),
    Parameter::text_list("subnet-ids", "Subnets of an existing VPC, to use in place of a new one"),
    Parameter::boolean("public-endpoint", "Open the Kubernetes API to the internet"),
    Parameter::text_list("public-access-cidrs", "Open the Kubernetes API to these ranges only"),
    Parameter::boolean(
        "auto-mode",
        "EKS Auto Mode; --auto-mode=false creates a node group and add-ons [default: true]",
    ),
    Parameter::text_list("node-pools", "Auto Mode's built-in node pools [default: general-purpose,system]"),
    Parameter::text_list("addons", "Add-ons, as NAME or NAME=VERSION; a node group always includes the core add-ons"),
    Parameter::text("cluster-role-arn", "An existing role for the control plane"),
    Parameter::text("auto-node-role-arn", "The ARN of the role for Auto Mode's nodes"),
    Parameter::text("node-group", "The node group's name; with Auto Mode, adds a node group as well [default: system]"),
    nodes::INSTANCE_TYPES,
    nodes::CAPACITY_TYPE,
    nodes::AMI_TYPE,
    nodes::DISK_SIZE,
    nodes::NODES,
    nodes::NODES_MIN,
    nodes::NODES_MAX,
    nodes::ROLE_ARN,
];

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Arguments {
    pub name: String,
    pub region: Option<String>,
    pub space: Option<String>,
    pub within: Option<String>,
    pub environment: Option<String>,
    pub version: Option<String>,
    pub api: Option<String>,
    pub from: Option<String>,
    pub account_id: Option<String>,
    pub kms_key_arn: Option<String>,
    pub admin_arn: Option<String>,
    pub provider_config: Option<String>,
    pub namespace: Option<String>,
    #[serde(default)]
    pub orphan: bool,
    pub zones: Option<Vec<String>>,
    pub zone_count: Option<i64>,
    pub vpc_cidr: Option<String>,
    pub nat: Option<NatMode>,
    pub subnet_ids: Option<Vec<String>>,
    pub public_endpoint: Option<bool>,
    pub public_access_cidrs: Option<Vec<String>>,
    pub auto_mode: Option<bool>,
    pub node_pools: Option<Vec<String>>,
    #[serde(default)]
    pub addons: Vec<String>,
    pub cluster_role_arn: Option<String>,
    pub auto_node_role_arn: Option<String>,
    pub node_group: Option<String>,
    #[serde(skip)]
    pub specified_flags: Vec<String>,
}

impl Arguments {
    pub fn parse(input: &Input) -> Result<Self> {
        let specified_flags = input.arguments::<BTreeMap<String, IgnoredAny>>()?.into_keys().collect();
        let arguments = Self { specified_flags, ..input.arguments()? };
        check_name("the cluster's name", &arguments.name, MAX_NAME_LENGTH)?;
        arguments.region.as_deref().map_or(Ok(()), region::validate_name)?;
        if let Some(account) = &arguments.account_id {
            require(is_account_id(account), || format!("--account-id {account:?} is not 12 digits"))?;
        }
        if let Some(ids) = &arguments.subnet_ids {
            check_subnet_ids(ids, 2)?;
            arguments.reject_flags(
                &["zones", "zone-count", "vpc-cidr", "nat"],
                "with --subnet-ids, because no VPC is created",
            )?;
        }
        Ok(arguments)
    }

    /// Fails if any of `flags` was specified, because it would be ignored. `reason` completes the error message.
    pub fn reject_flags(&self, flags: &[&str], reason: &str) -> Result {
        self.reject_flags_if(|flag| flags.contains(&flag), reason)
    }

    pub fn reject_flags_if(&self, is_forbidden: impl Fn(&str) -> bool, reason: &str) -> Result {
        let forbidden = self.specified_flags.iter().find(|flag| is_forbidden(flag));
        forbidden.map_or(Ok(()), |flag| Err(invalid(format!("--{flag} has no effect {reason}"))))
    }

    pub fn resolve_space_slug(&self) -> String {
        let space = self.space.clone().unwrap_or_else(|| format!("eks-{}", self.name));
        match &self.within {
            Some(directory) if !format!("{space}/").starts_with(&format!("{directory}/")) => {
                format!("{directory}/{space}")
            }
            _ => space,
        }
    }

    pub fn dialect(&self) -> Dialect {
        match self.api.as_deref() {
            Some("ack") => Dialect::Ack,
            Some("crossplane-namespaced") => Dialect::Namespaced,
            _ => Dialect::Object,
        }
    }

    pub fn auto_mode(&self) -> bool {
        self.auto_mode.unwrap_or(true)
    }

    pub fn parse_version(&self) -> Result<Option<KubeVersion>> {
        self.version.as_deref().map(parse_kube_version).transpose()
    }

    /// Returns `None` for `--kms-key-arn none`, which selects the AWS-owned key.
    pub fn resolve_kms_key(&self, region: &str) -> Result<Option<Target>> {
        let partition = region::get_partition(region);
        match self.kms_key_arn.as_deref() {
            Some("none") => return Ok(None),
            Some(arn) => {
                let key = Arn::parse_and_validate("kms-key-arn", arn, partition, "kms", &["key", "alias"])?;
                require(key.region == region, || {
                    format!("--kms-key-arn is in {}, and must be in {region}", key.region)
                })?;
            }
            None => {}
        }
        let example = format!("arn:{partition}:kms:{region}:{}:key/KEY_ID", self.account_or_placeholder());
        let missing_value = MissingValue { description: "the KMS key for the cluster's data (--kms-key-arn)", example };
        Ok(Some(Target::from_optional_literal(self.kms_key_arn.clone(), missing_value)))
    }

    pub fn resolve_admin(&self, region: &str) -> Result<Target> {
        let partition = region::get_partition(region);
        if let Some(arn) = &self.admin_arn {
            Arn::parse_and_validate("admin-arn", arn, partition, "iam", &["role", "user"])?;
        }
        let example = format!("arn:{partition}:iam::{}:role/ADMIN_ROLE", self.account_or_placeholder());
        let missing_value =
            MissingValue { description: "the IAM role or user that administers the cluster (--admin-arn)", example };
        Ok(Target::from_optional_literal(self.admin_arn.clone(), missing_value))
    }

    fn account_or_placeholder(&self) -> &str {
        self.account_id.as_deref().unwrap_or("ACCOUNT_ID")
    }
}

/// Fails if EKS no longer creates `version`. Returns a warning if EKS may not offer it yet.
pub fn check_creatable(version: KubeVersion, today: Date) -> Result<Option<String>> {
    let newest = calendar::find_newest_version(today);
    match calendar::get_support(version, today) {
        Support::Ended { on } => {
            let end_date_clause = on.map(|day| format!(" on {day}")).unwrap_or_default();
            Err(invalid(format!(
                "EKS no longer creates {version}: its support ended{end_date_clause}. The newest is {newest}"
            )))
        }
        _ if version > newest => Ok(Some(format!("{version} is newer than {newest}, the newest known to be on EKS"))),
        _ => Ok(None),
    }
}
