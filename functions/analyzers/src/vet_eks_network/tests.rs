//! The address and port arithmetic.

use std::collections::BTreeSet;

use cubfn_sdk::Severity;
use cubfn_sdk::testing::{TestFinding, TestInput};

fn render_resource(kind: &str, name: &str, settings: &str) -> String {
    format!(
        "---\n{{apiVersion: ec2.aws.upbound.io/v1beta1, kind: {kind}, metadata: {{name: {name}}}, \
         spec: {{forProvider: {{{settings}}}}}}}\n"
    )
}

fn collect_findings(yaml: &str, check: &str) -> impl Iterator<Item = TestFinding> {
    let findings = TestInput::new(yaml).run(&super::FUNCTION).unwrap().findings;
    findings.into_iter().filter(move |finding| finding.check == check)
}

#[test]
fn reports_subnets_that_overlap_or_exceed_their_vpc() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut yaml, mut expected) = (String::new(), BTreeSet::new());
    for vpc in 0..60 {
        yaml += &render_resource("VPC", &format!("v{vpc}"), "cidrBlock: 10.0.0.0/17");
        // Each subnet is a contiguous range of /24 blocks.
        let subnets = [(); 5].map(|()| {
            let size = 1_u32 << rng.u32(0..6);
            let first = rng.u32(0..160) / size * size;
            first..first + size
        });
        for (index, blocks) in subnets.iter().enumerate() {
            let (name, cidr) =
                (format!("s{vpc}-{index}"), format!("10.0.{}.0/{}", blocks.start, 24 - blocks.len().ilog2()));
            yaml += &render_resource("Subnet", &name, &format!("vpcIdRef: {{name: v{vpc}}}, cidrBlock: {cidr}"));
            let is_shared = |block| subnets.iter().filter(|other| other.contains(&block)).count() > 1;
            if blocks.end > 128 || blocks.clone().any(is_shared) {
                expected.insert(name);
            }
        }
    }
    assert!((30..270).contains(&expected.len()));
    assert_eq!(collect_findings(&yaml, "cidr").map(|finding| finding.name).collect::<BTreeSet<_>>(), expected);
}

#[test]
fn port_range_depends_on_the_protocol() {
    let (high, medium) = (|key| Some((Severity::High, key)), |key| Some((Severity::Medium, key)));
    for (protocols, from, to, expected) in [
        (["tcp", "'6'", "UDP"], 0, 65535, None),
        (["tcp", "'6'", "UDP"], 443, 443, None),
        (["tcp", "'6'", "UDP"], 443, 442, high("fromPort")),
        (["tcp", "'6'", "UDP"], -1, -1, high("fromPort")),
        (["tcp", "'6'", "UDP"], 0, 0, medium("toPort")),
        (["icmp", "'1'", "icmpv6"], -1, -1, None),
        (["icmp", "'1'", "icmpv6"], 255, -1, None),
        (["icmp", "'1'", "icmpv6"], 256, 0, high("fromPort")),
        (["icmp", "'1'", "icmpv6"], -1, 0, high("fromPort")),
        (["all", "-1", "'50'"], 0, 0, None),
        (["all", "-1", "'50'"], 1, 65535, None),
        (["all", "-1", "'50'"], 2, 65535, high("protocol")),
        (["all", "-1", "'50'"], 0, 65534, high("protocol")),
    ] {
        for protocol in protocols {
            let settings = format!("protocol: {protocol}, fromPort: {from}, toPort: {to}");
            let yaml = render_resource("SecurityGroupRule", "a", &settings);
            let actual: Vec<_> =
                collect_findings(&yaml, "port-range").map(|finding| (finding.severity, finding.path)).collect();
            let expected = expected.map(|(severity, key)| (severity, format!("spec.forProvider.{key}")));
            assert_eq!(actual, expected.as_slice(), "{settings}");
        }
    }
}
