//! Markdown, suggested commands and KRM on unusual input.

use cubfn_testkit::{RunOutput, TempFleet};

use crate::directory::{build_cluster, build_node_group};

const UNUSUAL_NAMES: [&str; 8] = ["-x", "a,b", "a*", "a[1]", "a b", "a{b,c}", "-it's, [a]*", "a\\b"];

#[test]
fn manifest_text_is_not_autolinked_in_markdown() {
    let autolinks = ["www.example.invalid", "WWW.example.invalid", "#12", "GH-12", "@team", ":smile:", ":+1:", "://"];
    let text = format!("{}    capacityType: 'see {}'\n", build_node_group("web", "prod"), autolinks.join(" "));
    let fleet = TempFleet::with_files(&[("web.yaml", &text)]);
    let markdown =
        fleet.run("findings --only schema,api-values -o markdown").assert_exit_code(1).stdout.replace('\\', "");
    for autolink in autolinks {
        assert!(!markdown.contains(autolink), "{autolink} in {markdown}");
        assert!(markdown.replace("<!-- -->", "").contains(autolink), "no {autolink} in {markdown}");
    }
}

#[test]
fn a_suggested_edit_selects_exactly_its_unit() {
    let text = build_node_group("web", "prod").replace("m6i.large", "confighubplaceholder");
    for name in UNUSUAL_NAMES {
        for file in [format!("{name}/web.yaml"), format!("ab/{name}.yaml")] {
            // An overly broad glob would also match these files.
            let fleet =
                TempFleet::with_files(&[("a-b/web.yaml", &text), ("a1/web.yaml", &text), ("ab/a1.yaml", &text)]);
            fleet.write(&file, &text);
            let findings = fleet.run("findings --only schema").findings();
            let finding =
                findings.iter().find(|finding| finding.file == file && finding.check == "placeholder").unwrap();
            let mut expected = fleet.read_files();
            expected.insert(file, build_node_group("web", "prod").into());
            fleet
                .run(&finding.advice.split_once("cubfn ").unwrap().1.replace("VALUE", "m6i.large"))
                .assert_exit_code(0);
            assert!(fleet.read_files() == expected, "{}", finding.advice);
        }
    }
}

#[test]
fn a_suggested_upgrade_finds_its_node_group() {
    for name in UNUSUAL_NAMES {
        let fleet = TempFleet::with_files(&[(&format!("{name}/cluster.yaml"), &build_cluster("prod", "1.36"))]);
        fleet.write(&format!("{name}/web.yaml"), build_node_group("web", "prod").replace("1.36", "1.34"));
        let findings = fleet.run("findings").findings();
        let arguments =
            findings.iter().find_map(|finding| finding.advice.split_once("cubfn upgrade nodegroup ")).unwrap().1;
        let target = arguments.split_once(" --to").unwrap().0;
        fleet.run(&format!("upgrade nodegroup {target} --to 1.35 --commit")).assert_exit_code(0);
        assert!(fleet.read(&format!("{name}/web.yaml")).contains("1.35"), "{target}");
    }
}

#[test]
fn krm_keeps_earlier_results() {
    let item = build_cluster("prod", "1.36").replace("PublicAccess: false", "PublicAccess: true").replace('\n', "\n  ");
    for results in ["results: [{message: earlier, severity: error}]", "results:\n- message: earlier\n  severity: info"]
    {
        let input = format!("apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n{results}\nitems:\n- {item}");
        let run = RunOutput::capture_with_input(&mut TempFleet::new().create_command(&["krm"]), input.as_bytes())
            .assert_exit_code(1);
        let list = cubfn_yaml::read_value(&run.stdout).unwrap();
        let results = list["results"].as_array().unwrap();
        assert_eq!(results[0]["message"], "earlier");
        assert!(results.iter().any(|result| result["tags"]["check"] == "endpoint-open"), "{}", run.stdout);
    }
}

#[test]
fn commands_suggested_by_create_resolve_their_placeholders() {
    let fleet = TempFleet::with_files(&[("-fleet/cubfn.yaml", "")]);
    let create = "create cluster n --dir=-fleet '--space=-x[1]' --region us-east-1 --account-id 111122223333 --commit";
    let report = fleet.run(create).assert_exit_code(0).json();
    for value in report["toFill"].as_array().unwrap() {
        let command = value["command"].as_str().unwrap().strip_prefix("cubfn ").unwrap();
        fleet.run(&command.replace("KEY_ID", "1234abcd-12ab-34cd-56ef-1234567890ab")).assert_exit_code(0);
    }
    assert!(!fleet.read("-fleet/-x[1]/cluster.yaml").contains("confighubplaceholder"));
}

#[test]
fn unsupported_format_fails_before_a_write() {
    let fleet = TempFleet::with_files(&[("prod/web.yaml", &build_node_group("web", "prod"))]);
    let before = fleet.read_files();
    for command in ["scale nodegroup prod/web --nodes-max 50", "do scale --nodes-max=50"] {
        fleet.run(&format!("{command} --commit -o sarif")).assert_exit_code(2).assert_output_contains("-o sarif");
        assert!(fleet.read_files() == before, "{command}");
    }
    fleet.run("do scale --nodes-max=50 --commit -o markdown").assert_exit_code(0);
    assert!(fleet.read_files() != before);
}
