//! Unresolved placeholder values.

use cubfn_testkit::TempFleet;

use super::{NODE_GROUP, get_single_finding};

#[test]
fn suggested_command_sets_only_the_placeholder() {
    let rows = [
        ("tags: {\"cost centre.eu\": confighubplaceholder}", "confighubplaceholder", "retail"),
        ("updateConfig: {maxUnavailable: 999999999}", "999999999", "2"),
    ];
    for (field, placeholder, value) in rows {
        let web = format!("{NODE_GROUP}    {field}\n");
        let other = NODE_GROUP.replace("name: web", "name: other");
        let fleet = TempFleet::with_files(&[("the shop/it's.yaml", &format!("{web}---\n{other}"))]);
        let finding = get_single_finding(&fleet);
        assert_eq!(finding.check, "placeholder");

        let (_, command) = finding.advice.split_once("cubfn ").unwrap();
        fleet.run(&command.replace("VALUE", value)).assert_exit_code(0);
        assert_eq!(fleet.read("the shop/it's.yaml"), format!("{}---\n{other}", web.replace(placeholder, value)));
    }
}

const NODE_CLASS: &str = "\
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: shop
spec:
  role: nodes
  amiFamily: AL2023
  amiSelectorTerms: [{id: ami-0a}]
  subnetSelectorTerms: [{tags: {tier: private}}]
  securityGroupSelectorTerms: [{id: sg-0a}]
";

#[test]
fn a_manual_placeholder_is_one_high_finding_in_any_field() {
    let fields = [
        ("nodes", "spec.role"),
        ("ami-0a", "spec.amiSelectorTerms.0.id"),
        ("AL2023", "spec.amiFamily"),
        ("private", "spec.subnetSelectorTerms.0.tags.tier"),
        ("shop", "metadata.name"),
    ];
    let markers =
        ["<<NODE_ROLE>>", "<NAME>", "<your cluster name>", "eks-<<NAME>>-a", "REPLACE_ME", "CHANGEME", "YOUR_ROLE"];
    for marker in markers {
        let fleet = TempFleet::new();
        for (index, (value, _)) in fields.iter().enumerate() {
            fleet.write(&format!("space{index}/class.yaml"), NODE_CLASS.replace(value, &format!("'{marker}'")));
        }
        let findings = fleet.run("findings").assert_exit_code(1).findings();
        let actual: Vec<_> =
            findings.iter().map(|finding| (&*finding.check, &*finding.severity, &*finding.path)).collect();
        assert_eq!(actual, fields.map(|(_, path)| ("placeholder", "high", path)), "{marker}");
    }
}
