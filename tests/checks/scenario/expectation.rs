//! Compares findings with a scenario's `!` lines.

use cubfn_testkit::Finding;

use super::Dialect;

/// A `!` line, without the `!`.
#[derive(Clone, Debug)]
pub struct Expectation(pub String);

impl Expectation {
    pub fn matches(&self, finding: &Finding, dialect: Option<Dialect>) -> bool {
        self.0.split(' ').next() == Some(&finding.severity) && self.matches_at_any_severity(finding, dialect)
    }

    pub fn matches_at_any_severity(&self, finding: &Finding, dialect: Option<Dialect>) -> bool {
        let mut parts = self.0.split(" | ");
        let [_severity, check, rest] = parts.next().unwrap().splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("not a finding: {}", self.0)
        };
        // A name is quoted if it is empty or contains a space.
        let (name, path) = rest.strip_prefix('"').map_or(rest.split_once(' '), |rest| rest.split_once("\" ")).unwrap();
        let is_same_path = match (path.strip_prefix('/'), dialect) {
            (Some(from_root), _) => finding.path == from_root,
            (None, Some(dialect)) => finding.path == dialect.translate_path(&finding.kind, path),
            (None, None) => finding.path.trim_start_matches("spec.").trim_start_matches("forProvider.") == path,
        };
        finding.check == check
            && finding.name == name
            && is_same_path
            && parts.all(|part| meets_condition(finding, part))
    }
}

/// Describes the differences, unless each finding matches exactly one of `expected` and each of those matches one.
pub fn compare_findings(
    expected: &[Expectation],
    mut findings: Vec<Finding>,
    dialect: Option<Dialect>,
) -> Option<String> {
    let mut differences = String::new();
    for expectation in expected {
        match findings.iter().position(|finding| expectation.matches(finding, dialect)) {
            Some(index) => drop(findings.remove(index)),
            None => differences += &format!("  missing {}\n", expectation.0),
        }
    }
    for Finding { severity, check, name, path, file, cluster, advice, .. } in findings {
        differences +=
            &format!("  unexpected {severity} {check} {name} /{path} in {file}, cluster {cluster:?}: {advice}\n");
    }
    (!differences.is_empty()).then_some(differences)
}

fn meets_condition(finding: &Finding, condition: &str) -> bool {
    match condition.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["advice", "~", text] => finding.advice.contains(text),
        ["message", "~", text] => finding.message.contains(text),
        ["cluster", "=", name] => finding.cluster == name.trim_matches('"'),
        ["file", "=", path] => finding.file == path,
        _ => panic!("not a condition: {condition}"),
    }
}
