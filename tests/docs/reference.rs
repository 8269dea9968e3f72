//! Checks that the generated reference pages are up to date.

use cubfn_testkit::{TempFleet, get_repository_path};
use serde_json::Value;

use crate::docs::compare_or_update;

const GENERATED_HEADER: &str = "<!-- Generated from the source by `make docs`. -->\n";

fn assert_up_to_date(pages: &[(String, String)]) {
    let stale = pages
        .iter()
        .filter_map(|(file, text)| compare_or_update(&get_repository_path("docs/reference").join(file), text));
    assert_eq!(stale.collect::<String>(), "");
}

#[test]
fn function_reference_is_up_to_date() {
    let directory = TempFleet::new();
    let listing = directory.run("function list").assert_exit_code(0).json();
    let get_cell_text = |json: &Value, key: &str| json[key].as_str().unwrap().replace('|', "\\|").replace('\n', " ");
    let mut index = format!("{GENERATED_HEADER}# Functions\n\n| Function | Role | Summary |\n|---|---|---|\n");
    let (mut checks, mut pages) = (std::collections::BTreeMap::new(), Vec::new());
    for function in listing["functions"].as_array().unwrap() {
        let name = get_cell_text(function, "name");
        index += &format!(
            "| [{name}](functions/{name}.md) | {} | {} |\n",
            get_cell_text(function, "role"),
            get_cell_text(function, "description")
        );
        let page =
            directory.run_with_args(&["function", "explain", &name, "-o", "markdown"]).assert_exit_code(0).stdout;
        pages.push((format!("functions/{name}.md"), format!("{GENERATED_HEADER}{page}")));
        for check in function["checks"].as_array().unwrap() {
            let id = get_cell_text(check, "id");
            let row = format!(
                "| [{id}](functions/{name}.md#{id}) | {} | {} |\n",
                get_cell_text(check, "severity"),
                get_cell_text(check, "finds")
            );
            checks.entry(id).or_insert(row);
        }
    }
    let checks: String = checks.into_values().collect();
    let heading =
        "# Checks\n\nSeverities are model-labelled. Some checks rank a finding lower or higher by its circumstances.";
    pages.push((
        "checks.md".into(),
        format!("{GENERATED_HEADER}{heading}\n\n| Check | Severity | Finds |\n|---|---|---|\n{checks}"),
    ));
    pages.push(("functions.md".into(), index));
    assert_up_to_date(&pages);
    let file_count = std::fs::read_dir(get_repository_path("docs/reference/functions")).unwrap().count();
    assert_eq!(file_count + 2, pages.len(), "docs/reference/functions contains a page for a removed function");
}

#[test]
fn command_reference_is_up_to_date() {
    let directory = TempFleet::new();
    let mut page = format!("{GENERATED_HEADER}# Commands\n");
    let mut pending = vec![Vec::<String>::new()];
    while let Some(path) = pending.pop() {
        let arguments: Vec<_> = path.iter().map(String::as_str).collect();
        let help = directory.run_with_args(&[&arguments[..], &["-h"]].concat()).assert_exit_code(0).stdout;
        let command_lines =
            help.split("Commands:\n").nth(1).unwrap_or_default().lines().take_while(|line| !line.is_empty());
        let subcommands: Vec<_> =
            command_lines.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();
        assert!(!subcommands.is_empty() || help.contains("Example"), "the help of {path:?} has no example");
        pending.extend(subcommands.iter().rev().map(|&name| [path.clone(), vec![name.into()]].concat()));

        let is_global =
            |section: &&str| section.starts_with("Options for every command:") || section.starts_with("Scope:");
        let sections: Vec<_> =
            help.trim_end().split("\n\n").filter(|section| path.is_empty() || !is_global(section)).collect();
        page += &format!(
            "\n## {}\n\n```text\n{}\n```\n",
            [&["cubfn"], &arguments[..]].concat().join(" "),
            sections.join("\n\n")
        );
    }
    assert_up_to_date(&[("commands.md".into(), page)]);
}

#[test]
fn policy_schema_is_up_to_date() {
    assert_up_to_date(&[(
        "cubfn.schema.json".into(),
        TempFleet::new().run("policy-schema").assert_exit_code(0).stdout,
    )]);
}
