//! EBS volume settings that EC2 rejects in combination.

use cubfn_sdk::{Field, Output};

use super::checks::FIELD_CONFLICT;
use crate::fields::{is_omitted_by_adopted, is_specified, read_integer, read_string};

/// The IOPS of a gp3 volume when `iops` is omitted.
const GP3_DEFAULT_IOPS: i64 = 3000;
const IOPS_PER_MIB: i64 = 4;

pub fn check(volume: &Field, output: &mut Output) {
    let encrypted = volume.get("encrypted");
    let has_key = volume.entries().any(|(key, field)| key.starts_with("kmsKey") && is_specified(&field));
    let has_no_snapshot = volume.entries().all(|(key, _)| !key.starts_with("snapshot"));
    if has_key
        && encrypted.as_written().is_none_or(|source_text| source_text == "false")
        && has_no_snapshot
        && !is_omitted_by_adopted(&encrypted)
    {
        output.report(
            &FIELD_CONFLICT,
            &encrypted,
            "a volume with a KMS key must be encrypted",
            "Set encrypted to true.",
        );
    }
    let Some(volume_type) = read_string(&volume.get("volumeType")) else { return };
    // Only the types that are known to reject a setting are listed, since a newer type may accept both.
    let supports_iops = !matches!(volume_type, "gp2" | "sc1" | "st1" | "standard");
    let supports_throughput = supports_iops && !matches!(volume_type, "io1" | "io2" | "io2a");
    for (key, is_supported) in [("throughput", supports_throughput), ("iops", supports_iops)] {
        let field = volume.get(key);
        if is_specified(&field) && !is_supported {
            let message = format!("{key} cannot be set on a volume of this type");
            output.report(&FIELD_CONFLICT, &field, message, "Remove it, or use volumeType gp3.");
        }
    }
    let (iops, throughput) = (volume.get("iops"), volume.get("throughput"));
    if is_omitted_by_adopted(&iops) {
        return;
    }
    if matches!(volume_type, "io1" | "io2") && !iops.is_set() {
        output.report(
            &FIELD_CONFLICT,
            &iops,
            format!("an {volume_type} volume needs iops"),
            "Set iops, or use volumeType gp3.",
        );
    }
    let provisioned = if is_specified(&iops) { read_integer(&iops) } else { Some(GP3_DEFAULT_IOPS) };
    if let Some(required_iops) = read_integer(&throughput).map(|mebibytes| mebibytes.saturating_mul(IOPS_PER_MIB))
        && volume_type == "gp3"
        && provisioned.is_some_and(|provisioned| provisioned < required_iops)
    {
        let message = format!("this throughput needs at least {required_iops} iops");
        output.report(&FIELD_CONFLICT, &throughput, message, "Raise iops, or lower throughput.");
    }
}
