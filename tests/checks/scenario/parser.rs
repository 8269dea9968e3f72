//! Parses a table into scenarios.

use std::collections::BTreeMap;

use super::{Dialect, Expectation, ResourceLine, Scenario};
use crate::checks::CLUSTER_CHECKS;

type Snippets = BTreeMap<String, String>;

/// `name` is the default of `@only`.
pub fn parse_table(name: &str, table: &str) -> Vec<Scenario> {
    let mut snippets = load_shared_snippets();
    let (mut common_lines, mut sections) = (vec![format!("@only {name}")], Vec::<Vec<String>>::new());
    for line in read_lines(table, &mut snippets) {
        if line.starts_with("== ") {
            sections.push(common_lines.clone());
        }
        sections.last_mut().unwrap_or(&mut common_lines).push(line);
    }
    sections.into_iter().flat_map(expand_loops).map(|lines| parse_scenario(&lines)).collect()
}

pub fn expand_snippets(text: &str) -> String {
    substitute(text, &load_shared_snippets())
}

fn load_shared_snippets() -> Snippets {
    let mut snippets = Snippets::from([("cluster_checks".into(), CLUSTER_CHECKS.into())]);
    read_lines(include_str!("../snippets.txt"), &mut snippets);
    snippets
}

/// Adds the definitions in `table` to `snippets`, and returns the other lines with their snippets expanded.
fn read_lines(table: &str, snippets: &mut Snippets) -> Vec<String> {
    let mut lines = Vec::new();
    for line in table.replace("\n  ", " ").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('&').and_then(|line| line.split_once(" = ")).filter(|(name, _)| !name.contains(' ')) {
            Some((name, text)) => drop(snippets.insert(name.into(), substitute(text, snippets))),
            None => lines.push(substitute(line, snippets)),
        }
    }
    lines
}

/// Leaves an unknown name unchanged, since it may be a loop variable or part of a script.
fn substitute(text: &str, snippets: &Snippets) -> String {
    let mut parts = text.split('&');
    let mut result = parts.next().unwrap().to_owned();
    for part in parts {
        let rest = part.trim_start_matches(|character: char| character.is_ascii_alphanumeric() || character == '_');
        match snippets.get(&part[..part.len() - rest.len()]) {
            Some(snippet) => result.extend([snippet, rest]),
            None => result.extend(["&", part]),
        }
    }
    result
}

/// Returns one copy of `lines` for each combination of the rows of their `@for` directives.
fn expand_loops(mut lines: Vec<String>) -> Vec<Vec<String>> {
    let Some(index) = lines.iter().position(|line| line.starts_with("@for ")) else { return vec![lines] };
    let directive = lines.remove(index);
    let (names, rows) = directive["@for ".len()..].split_once(" in ").unwrap();
    let names: Vec<_> = names.split(' ').map(|name| name.strip_prefix('&').expect(&directive).to_owned()).collect();
    let expand_row = |row: &str| {
        let variables: Snippets = names.iter().cloned().zip(row.splitn(names.len(), ' ').map(Into::into)).collect();
        assert_eq!(variables.len(), names.len(), "row {row:?} needs a value for each of {names:?}");
        let expand_line = |line: &String| match line.starts_with("== ") {
            true => format!("{line} [{row}]"),
            false => substitute(line, &variables),
        };
        expand_loops(lines.iter().map(expand_line).collect())
    };
    rows.split(" ; ").flat_map(expand_row).collect()
}

fn parse_scenario(lines: &[String]) -> Scenario {
    let (mut scenario, mut path) = (Scenario::default(), "all.yaml");
    for line in lines {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("==", title) => scenario.title = title.into(),
            ("!", finding) if finding.starts_with("none ") => {}
            ("!", finding) => scenario.expected.push(Expectation(finding.into())),
            ("@only", functions) => scenario.command = format!("findings --only {functions}"),
            ("@run", command) => scenario.command = command.into(),
            ("@dialects", names) => {
                scenario.dialects = names.split(' ').flat_map(Dialect::parse_list).copied().collect()
            }
            ("@file", file) => path = file,
            ("@write", rest) => {
                let (file, text) = rest.split_once(' ').unwrap();
                scenario.other_files.push((file.into(), format!("{text}\n")));
            }
            ("@commit", "") => scenario.baseline = Some(std::mem::take(&mut scenario.resources)),
            _ if line.starts_with('@') => panic!("unknown directive: {line}"),
            _ => scenario
                .resources
                .extend(line.split(" ; ").map(|text| ResourceLine { path: path.into(), text: text.into() })),
        }
    }
    scenario
}
