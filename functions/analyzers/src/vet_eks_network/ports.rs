//! Security group rules with an invalid or misleading port range.

use cubfn_eks::{Fleet, Managed, kinds};
use cubfn_sdk::{Check, Field, Output, Severity};

use crate::fields::{is_omitted_by_adopted, is_unresolved, list_reconciled, read_integer};

pub static PORT_RANGE: Check = Check {
    id: "port-range",
    severity: Severity::High,
    finds: "A security group rule that names ports for a protocol that has none, such as -1; a TCP or UDP rule whose \
            ports are missing, reversed or -1; an ICMP rule with ports for its type and code. \
            Medium: one from port 0 to port 0.",
    why: "EC2 ignores the ports of such a protocol, so a rule that specifies one port opens all ports. A range that is \
          missing or reversed is rejected, and 0 to 0 opens port 0 alone.",
    bad: crossplane!(SecurityGroupRule, "metrics", "protocol: '-1'", "fromPort: 9100", "toPort: 9100"),
    good: crossplane!(SecurityGroupRule, "metrics", "protocol: tcp", "fromPort: 9100", "toPort: 9100"),
    before: None,
    source: "IpPermission in the EC2 API model (botocore 1.45.11); \
             https://github.com/hashicorp/terraform-provider-aws/issues/27254; \
             https://github.com/hashicorp/terraform-provider-aws/issues/27525",
};

/// A rule's protocol and ports.
pub struct Traffic {
    protocol: Field,
    from: Field,
    to: Field,
}

impl Traffic {
    /// For any of Crossplane's three kinds of rule.
    pub fn from_rule(rule: Managed) -> Self {
        let protocol = if rule.is(kinds::SECURITY_GROUP_RULE) { "protocol" } else { "ipProtocol" };
        let [protocol, from, to] = [protocol, "fromPort", "toPort"].map(|path| rule.get(path).into_field());
        Self { protocol, from, to }
    }

    /// The protocol's number, with -1 for all.
    fn parse_protocol(&self) -> Option<i16> {
        let source_text = self.protocol.as_written().filter(|source_text| !is_unresolved(source_text))?;
        match source_text.to_ascii_lowercase().as_str() {
            "all" => Some(-1),
            "icmp" => Some(ICMP),
            "tcp" => Some(TCP),
            "udp" => Some(UDP),
            "icmpv6" => Some(ICMP_V6),
            number => number.parse().ok(),
        }
    }

    /// A key that is equal for rules that EC2 treats as duplicates.
    pub fn make_key(&self) -> Option<(i16, i64, i64)> {
        match self.parse_protocol()? {
            protocol @ (ICMP | TCP | UDP | ICMP_V6) => {
                Some((protocol, read_integer(&self.from)?, read_integer(&self.to)?))
            }
            protocol => Some((protocol, 0, 0)),
        }
    }
}

const ICMP: i16 = 1;
const TCP: i16 = 6;
const UDP: i16 = 17;
const ICMP_V6: i16 = 58;

pub fn list_rules(fleet: &Fleet) -> impl Iterator<Item = Managed> {
    let kinds = [kinds::SECURITY_GROUP_RULE, kinds::SECURITY_GROUP_INGRESS_RULE, kinds::SECURITY_GROUP_EGRESS_RULE];
    kinds.into_iter().flat_map(|kind| list_reconciled(fleet, kind))
}

pub fn check(fleet: &Fleet, output: &mut Output) {
    list_rules(fleet).for_each(|rule| check_traffic(&Traffic::from_rule(rule), output));
    // Only ACK has inline rules.
    for group in list_reconciled(fleet, kinds::SECURITY_GROUP) {
        for rule in group.get("ingressRules").items().chain(group.get("egressRules").items()) {
            let [protocol, from, to] = ["ipProtocol", "fromPort", "toPort"].map(|key| rule.get(key));
            check_traffic(&Traffic { protocol, from, to }, output);
        }
    }
}

fn check_traffic(traffic: &Traffic, output: &mut Output) {
    let Traffic { protocol, from, to } = traffic;
    let range_advice = "Set fromPort and toPort, the lower first. All ports are 0 to 65535.";
    match (traffic.parse_protocol(), read_integer(from).zip(read_integer(to))) {
        (Some(ICMP | ICMP_V6), Some((icmp_type, code)))
            if icmp_type > 255 || code > 255 || (icmp_type == -1 && code != -1) =>
        {
            let message = format!("ICMP has no ports, and no type {icmp_type} with code {code}");
            output.report(&PORT_RANGE, from, message, "Use -1 for both, or an ICMP type and code.");
        }
        (None | Some(ICMP | ICMP_V6), _) => {}
        (Some(TCP | UDP), None) => {
            if let Some(absent) = [from, to].into_iter().find(|port| !port.is_set() && !is_omitted_by_adopted(port)) {
                output.report(&PORT_RANGE, absent, "a TCP or UDP rule needs both its ports", range_advice);
            }
        }
        (Some(TCP | UDP), Some((0, 0))) => {
            output
                .report(&PORT_RANGE, to, "the rule opens port 0 alone, not every port", range_advice)
                .severity(Severity::Medium);
        }
        (Some(TCP | UDP), Some((first, last))) if first > last || first < 0 => {
            output.report(&PORT_RANGE, from, format!("{first} to {last} is not a range of ports"), range_advice);
        }
        (Some(TCP | UDP), _) => {}
        (Some(number), Some((first, last))) if first > 1 || (1..65535).contains(&last) => {
            let ports = if first == last { format!("port {first}") } else { format!("ports {first} to {last}") };
            let message = format!("protocol {number} ignores ports, so the rule opens every port and not just {ports}");
            output.report(&PORT_RANGE, protocol, message, "Use tcp or udp, with one rule for each.");
        }
        _ => {}
    }
}
