//! Validates user-supplied names and ids, with errors that name the flag.

use cubfn_eks::KubeVersion;
use cubfn_sdk::{Result, invalid};

pub const MAX_LABEL_LENGTH: usize = 63;

/// Returns an `invalid` error with `message` unless `condition` is true.
pub fn require(condition: bool, message: impl FnOnce() -> String) -> Result {
    if condition { Ok(()) } else { Err(invalid(message())) }
}

/// Validates a name that becomes part of a `metadata.name`. `description` identifies it in the error.
pub fn check_name(description: &str, name: &str, max_length: usize) -> Result {
    let is_valid = name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
        && !(name.is_empty() || name.starts_with('-') || name.ends_with('-'));
    require(is_valid, || {
        format!("{description} {name:?} must be lower-case letters, digits and inner hyphens, as a Kubernetes name is")
    })?;
    require(name.len() <= max_length, || format!("{description} {name} is longer than {max_length} characters"))
}

/// Converts `text` to a form that is valid inside a `metadata.name`.
pub fn slugify(text: &str) -> String {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

pub fn parse_kube_version(text: &str) -> Result<KubeVersion> {
    KubeVersion::parse(text)
        .ok_or_else(|| invalid(format!("--version {text:?} is not a Kubernetes version such as 1.35")))
}

pub fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn check_subnet_ids(ids: &[String], min_count: usize) -> Result {
    for (index, id) in ids.iter().enumerate() {
        let digits = id.strip_prefix("subnet-").unwrap_or_default();
        let is_id = matches!(digits.len(), 8 | 17) && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        require(is_id, || format!("--subnet-ids: {id:?} is not a subnet id such as subnet-0123456789abcdef0"))?;
        require(!ids[..index].contains(id), || format!("--subnet-ids contains {id} twice"))?;
    }
    require(ids.len() >= min_count, || format!("--subnet-ids needs at least {min_count}, in different zones"))
}

/// The parts of `arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE`.
pub struct Arn<'a> {
    pub partition: &'a str,
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        match text.splitn(6, ':').collect::<Vec<_>>()[..] {
            ["arn", partition, service, region, account, resource] => {
                Some(Self { partition, service, region, account, resource })
            }
            _ => None,
        }
    }

    /// Parses and validates the ARN passed to `flag`. `types` lists the allowed resource types, such as `role`.
    pub fn parse_and_validate(
        flag: &str,
        text: &'a str,
        partition: &str,
        service: &str,
        types: &[&str],
    ) -> Result<Self> {
        let is_valid = |arn: &Self| {
            let has_valid_type = arn
                .resource
                .split_once('/')
                .is_some_and(|(resource_type, name)| types.contains(&resource_type) && !name.is_empty());
            let has_valid_account = is_account_id(arn.account) || (arn.account == "aws" && types == ["policy"]);
            arn.service == service
                && has_valid_type
                && has_valid_account
                && text.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let arn = Self::parse(text).filter(is_valid).ok_or_else(|| {
            let (region, types) = (if service == "iam" { "" } else { "REGION" }, types.join(" or "));
            let form = format!("arn:{partition}:{service}:{region}:ACCOUNT_ID:TYPE/NAME");
            invalid(format!("--{flag} {text:?} is not the ARN of a {types}, which has the form {form}"))
        })?;
        require(arn.partition == partition, || {
            format!("--{flag} is in the partition {}, and the cluster's region is in {partition}", arn.partition)
        })?;
        Ok(arn)
    }
}

impl std::fmt::Display for Arn<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "arn:{}:{}:{}:{}:{}", self.partition, self.service, self.region, self.account, self.resource)
    }
}
