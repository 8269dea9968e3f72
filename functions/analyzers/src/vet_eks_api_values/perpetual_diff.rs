//! Values that AWS accepts and then normalizes, which causes a perpetual diff.

use cubfn_eks::Managed;
use cubfn_sdk::{Check, Output, Severity};
use ipnet::IpNet;

use crate::fields::{find_fields, get_leaf_key, quote_value, read_integer, read_string};

pub static NEVER_SETTLES: Check = Check {
    id: "never-settles",
    severity: Severity::Medium,
    finds: "A value that AWS returns in a normalized form: a range with host bits set, a key alias in place of the \
            key's ARN, a NAT gateway's id as a route's gatewayId, ports on a rule for all protocols, a protocol or \
            a thumbprint in upper case, or a policy with no Version.",
    why: "The controller detects a diff on every reconcile. It repeats the update indefinitely or, where the field \
          cannot be updated, stops applying any change to the resource.",
    bad: crossplane!(Subnet, "private-a", "cidrBlock: 10.0.1.0/20"),
    good: crossplane!(Subnet, "private-a", "cidrBlock: 10.0.0.0/20"),
    before: None,
    source: "The EC2 API model in botocore 1.45.11; the Terraform provider's page on aws_route; \
             https://github.com/hashicorp/terraform-provider-aws/issues/43244; \
             https://github.com/hashicorp/terraform-provider-aws/issues/30035; \
             https://github.com/crossplane-contrib/provider-upjet-aws/issues/1106; \
             https://github.com/crossplane/upjet/issues/327; ACK's ec2-controller, pkg/resource/security_group",
};

/// Returns the value that AWS reports instead, if it differs, and the advice.
type Normalizer = fn(&str) -> Option<(String, String)>;

fn get_normalizers(kind: &str) -> &'static [(&'static str, Normalizer)] {
    match kind {
        "Cluster" => &[
            ("encryptionConfig.provider.keyArn", normalize_key_arn),
            ("kubernetesNetworkConfig.serviceIpv4Cidr", normalize_cidr),
            ("vpcConfig.publicAccessCidrs.*", normalize_cidr),
        ],
        "VPC" => &[("cidrBlock", normalize_cidr), ("cidrBlocks.*", normalize_cidr)],
        "Subnet" | "VPCIPv4CidrBlockAssociation" => &[("cidrBlock", normalize_cidr), ("ipv6CidrBlock", normalize_cidr)],
        "Route" => &[
            ("destinationCidrBlock", normalize_cidr),
            ("destinationIpv6CidrBlock", normalize_cidr),
            ("gatewayId", normalize_gateway_id),
        ],
        "RouteTable" => &[
            ("routes.*.destinationCidrBlock", normalize_cidr),
            ("routes.*.destinationIpv6CidrBlock", normalize_cidr),
            ("routes.*.gatewayId", normalize_gateway_id),
        ],
        "SecurityGroupRule" => &[("cidrBlocks.*", normalize_cidr), ("ipv6CidrBlocks.*", normalize_cidr)],
        "SecurityGroupIngressRule" | "SecurityGroupEgressRule" => {
            &[("cidrIpv4", normalize_cidr), ("cidrIpv6", normalize_cidr)]
        }
        // Only ACK has inline rules. It normalizes protocol numbers and host bits, but not case.
        "SecurityGroup" => {
            &[("ingressRules.*.ipProtocol", normalize_case), ("egressRules.*.ipProtocol", normalize_case)]
        }
        "OpenIDConnectProvider" => &[("thumbprintList.*", normalize_case)],
        _ => &[],
    }
}

pub fn check(resource: Managed, output: &mut Output) {
    for (path, normalize) in get_normalizers(resource.kind()) {
        for field in find_fields(resource, path) {
            if let Some((value, (reported, advice))) =
                read_string(&field).and_then(|value| Some((value, normalize(value)?)))
            {
                let message =
                    format!("{} is {}, which AWS reports back as {reported}", get_leaf_key(&field), quote_value(value));
                output.report(&NEVER_SETTLES, &field, message, advice);
            }
        }
    }
    if matches!(resource.kind(), "SecurityGroupIngressRule" | "SecurityGroupEgressRule") {
        check_ports_of_all_protocols(resource, output);
    }
}

fn normalize_cidr(value: &str) -> Option<(String, String)> {
    let range = value.parse::<IpNet>().ok().filter(|range| *range != range.trunc())?;
    let network = range.trunc();
    Some((network.to_string(), format!("Write {network}, or a longer prefix if that is wider than intended.")))
}

fn normalize_key_arn(value: &str) -> Option<(String, String)> {
    let is_key_arn = value.is_empty() || (value.starts_with("arn:") && !value.contains(":alias/"));
    (!is_key_arn).then(|| ("the key's ARN".into(), "Write the ARN of the key, which ends in key/ID.".into()))
}

fn normalize_gateway_id(value: &str) -> Option<(String, String)> {
    let target = match value.split_once('-')?.0 {
        "nat" => "a NAT gateway",
        "eigw" => "an egress-only gateway",
        "tgw" => "a transit gateway",
        "pcx" => "a peering connection",
        "eni" => "a network interface",
        _ => return None,
    };
    Some((target.into(), format!("Move the id to the route's field for {target}.")))
}

fn normalize_case(value: &str) -> Option<(String, String)> {
    let lowercase = value.to_ascii_lowercase();
    (lowercase != value).then(|| (lowercase.clone(), format!("Write {lowercase}.")))
}

/// The `port-range` check reports narrower ranges.
fn check_ports_of_all_protocols(rule: Managed, output: &mut Output) {
    let port = |path| read_integer(&rule.get(path));
    let is_all_protocols = matches!(rule.get("ipProtocol").str(), Some("-1" | "all"));
    if is_all_protocols && port("fromPort") == Some(0) && matches!(port("toPort"), Some(0 | 65535)) {
        let message = "AWS reports no ports for a rule on all protocols, and rejects the update that would add them";
        output.report(&NEVER_SETTLES, &rule.get("fromPort"), message, "Remove fromPort and toPort.");
    }
}
