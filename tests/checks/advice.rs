//! The commands that advice suggests run as written. `tables/advice.txt` covers the advice that is an edit.

use cubfn_testkit::{TempFleet, get_repository_path};

use crate::checks::collect_findings;
use crate::checks::scenario::{ALL, Dialect, create_fleet, render_resource};

#[test]
fn suggested_upgrade_commands_run_verbatim() {
    let fleet = TempFleet::copy_from(&get_repository_path("examples/fleet"));
    fleet.write("it's $(odd)/0.yaml", render_resource(Dialect::Ack, "&cluster"));
    fleet.write("it's $(odd)/1.yaml", render_resource(Dialect::Ack, "&node_group | version='1.34'"));
    let findings = collect_findings(&fleet, "version-skew");
    assert_eq!(findings.len(), 4);
    for finding in findings {
        let (_, command) = finding.advice.split_once("cubfn ").unwrap();
        fleet.run(&format!("{command} --commit")).assert_exit_code(0);
    }
    assert_eq!(collect_findings(&fleet, "version-skew"), []);
}

fn get_suggested_command(fleet: &TempFleet, function: &str) -> Option<String> {
    Some(collect_findings(fleet, function).first()?.advice.split_once("cubfn ").unwrap().1.into())
}

#[test]
fn suggested_commands_disambiguate_same_name_clusters() {
    let scenario = "@file east/\n&cluster | version='1.34' | &bootstrap=false\n@file west/\n&cluster";
    for &dialect in ALL {
        let fleet = create_fleet(dialect, scenario);
        fleet
            .run(&get_suggested_command(&fleet, "support-policy").unwrap())
            .assert_exit_code(0)
            .assert_output_contains("1.35");
        for _ in 0..3 {
            fleet
                .run(&format!("{} --commit", get_suggested_command(&fleet, "bootstrap-addons").unwrap()))
                .assert_exit_code(0);
        }
        assert_eq!(get_suggested_command(&fleet, "bootstrap-addons"), None);
    }
}

#[test]
fn suggested_replacement_migrates_off_amazon_linux_2() {
    for &dialect in ALL {
        let scenario = "@file prod/\n&cluster | version='1.32' ; &node_group | version='1.32' | amiType=AL2_x86_64";
        let fleet = create_fleet(dialect, scenario);
        let find_al2_finding =
            || collect_findings(&fleet, "support-policy").into_iter().find(|finding| finding.check == "ami-al2");
        fleet
            .run(&format!("{} --commit", find_al2_finding().unwrap().advice.split_once("cubfn ").unwrap().1))
            .assert_exit_code(0);
        std::fs::remove_file(fleet.path("prod/1.yaml")).unwrap();
        assert_eq!((find_al2_finding(), fleet.read_files().len()), (None, 2));
    }
}
