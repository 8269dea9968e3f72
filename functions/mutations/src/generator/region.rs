//! Regions, their partitions and their zones.

use cubfn_eks::aws;
use cubfn_sdk::{Result, invalid};

use super::names::require;

const DEFAULT_ZONE_COUNT: usize = 3;

/// Each region, the prefix of its zone ids, and the numbers of the zones that EKS can use in every account.
#[rustfmt::skip]
const REGIONS: &[(&str, &str, &str)] = &[
    ("af-south-1", "afs1", "123"), ("ap-east-1", "ape1", "123"), ("ap-east-2", "ape2", "123"),
    ("ap-northeast-1", "apne1", "124"), ("ap-northeast-2", "apne2", "1234"), ("ap-northeast-3", "apne3", "123"),
    ("ap-south-1", "aps1", "123"), ("ap-south-2", "aps2", "123"), ("ap-southeast-1", "apse1", "123"),
    ("ap-southeast-2", "apse2", "123"), ("ap-southeast-3", "apse3", "123"), ("ap-southeast-4", "apse4", "123"),
    ("ap-southeast-5", "apse5", "123"), ("ap-southeast-6", "apse6", "123"), ("ap-southeast-7", "apse7", "123"),
    ("ca-central-1", "cac1", "124"), ("ca-west-1", "caw1", "123"), ("cn-north-1", "cnn1", "12"),
    ("cn-northwest-1", "cnnw1", "123"), ("eu-central-1", "euc1", "123"), ("eu-central-2", "euc2", "123"),
    ("eu-north-1", "eun1", "123"), ("eu-south-1", "eus1", "123"), ("eu-south-2", "eus2", "123"),
    ("eu-west-1", "euw1", "123"), ("eu-west-2", "euw2", "123"), ("eu-west-3", "euw3", "123"),
    ("il-central-1", "ilc1", "123"), ("me-central-1", "mec1", "123"), ("me-south-1", "mes1", "123"),
    ("mx-central-1", "mxc1", "123"), ("sa-east-1", "sae1", "123"), ("us-east-1", "use1", "12456"),
    ("us-east-2", "use2", "123"), ("us-gov-east-1", "usge1", "123"), ("us-gov-west-1", "usgw1", "123"),
    ("us-west-1", "usw1", "13"), ("us-west-2", "usw2", "1234"),
];

pub fn get_partition(region: &str) -> &'static str {
    aws::get_partition(region).unwrap_or_else(|| match region.split('-').nth(1) {
        Some("iso") => "aws-iso",
        Some("isob") => "aws-iso-b",
        Some("isoe") => "aws-iso-e",
        Some("isof") => "aws-iso-f",
        _ => "aws-eusc",
    })
}

/// Validates only the format, so that regions missing from `REGIONS` are accepted.
pub fn validate_name(region: &str) -> Result {
    let is_word = |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_region = matches!(&region.split('-').collect::<Vec<_>>()[..],
        [words @ .., number] if words.len() >= 2 && words.iter().all(is_word) && number.parse::<u8>().is_ok());
    require(is_region, || format!("--region {region:?} is not an AWS region such as us-east-1"))
}

/// An availability zone, by name (`us-east-1a`) or by id (`use1-az1`).
#[derive(Clone, PartialEq, Eq)]
pub struct Zone(pub String);

impl Zone {
    fn is_id(&self) -> bool {
        self.0.rsplit_once("-az").is_some_and(|(_, number)| number.parse::<u8>().is_ok())
    }

    /// The canonical Subnet field for this zone.
    pub fn field_name(&self) -> &'static str {
        if self.is_id() { "availabilityZoneId" } else { "availabilityZone" }
    }

    /// `a` or `az1`.
    pub fn suffix(&self) -> &str {
        let last = self.0.rsplit('-').next().unwrap_or_default();
        last.trim_start_matches(|character: char| character.is_ascii_digit())
    }
}

/// Returns `requested`, or else the region's first `count` zone ids. The default uses ids because zone names differ per
/// account: a name may map to a zone that EKS does not support, or to none.
pub fn resolve_zones(region: &str, requested: Option<&[String]>, count: Option<usize>) -> Result<Vec<Zone>> {
    let known = REGIONS.iter().find(|(name, ..)| *name == region);
    let zones = match (requested, known) {
        (Some(requested), _) => requested.iter().cloned().map(Zone).collect(),
        (None, Some((_, prefix, numbers))) => {
            let count = count.unwrap_or(DEFAULT_ZONE_COUNT.min(numbers.len()));
            require(count <= numbers.len(), || {
                format!("{region} has {} zones that every account can use for EKS, not {count}", numbers.len())
            })?;
            numbers.chars().take(count).map(|number| Zone(format!("{prefix}-az{number}"))).collect()
        }
        (None, None) => {
            return Err(invalid(format!("the zones of {region} are not known: check the region, or pass --zones")));
        }
    };
    check_zones(region, known.map(|(_, prefix, _)| *prefix), zones)
}

fn check_zones(region: &str, id_prefix: Option<&str>, zones: Vec<Zone>) -> Result<Vec<Zone>> {
    for (index, zone @ Zone(name)) in zones.iter().enumerate() {
        let is_in_region = match name.rsplit_once("-az") {
            Some((prefix, _)) if zone.is_id() => id_prefix.is_none_or(|expected| expected == prefix),
            _ => name.strip_prefix(region).is_some_and(|letter| matches!(letter.as_bytes(), [b'a'..=b'z'])),
        };
        require(is_in_region, || format!("--zones: {name:?} is not a zone of {region}, such as {region}a"))?;
        require(!aws::UNSUPPORTED_ZONE_IDS.contains(&&**name), || {
            format!("--zones: EKS cannot put a control plane in {name}")
        })?;
        require(!zones[..index].contains(zone), || format!("--zones contains {name} twice"))?;
        require(zone.is_id() == zones[0].is_id(), || {
            "--zones mixes names and ids, and a name and an id may be the same zone".into()
        })?;
    }
    require(zones.len() >= 2, || format!("EKS needs subnets in at least two zones, and got {}", zones.len()))?;
    Ok(zones)
}

/// Returns the region's unsupported zone id if `zones` uses names, because any name could map to it.
pub fn find_possible_unsupported_zone(region: &str, zones: &[Zone]) -> Option<&'static str> {
    let (_, prefix, _) = REGIONS.iter().find(|(name, ..)| *name == region)?;
    aws::UNSUPPORTED_ZONE_IDS.into_iter().find(|zone_id| zone_id.starts_with(prefix) && !zones.iter().all(Zone::is_id))
}
