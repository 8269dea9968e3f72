//! Renders findings as a JUnit report, with one test case per finding and one per passing check.

use std::collections::HashSet;
use std::io;

use cubfn_commands::findings::FindingsReport;
use cubfn_commands::{Coverage, text};
use cubfn_engine::ExceptedFinding;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use crate::messages::describe_policy_change;

struct TestCase {
    class: String,
    name: String,
    /// The name, message and body of the result element, or `None` if the case passed.
    result: Option<(&'static str, String, String)>,
}

pub fn render(report: &FindingsReport, coverage: &Coverage) -> io::Result<String> {
    // A finding that does not fail the run must not fail the report either.
    let findings = report.findings.iter().map(|finding| TestCase {
        class: finding.check.clone(),
        name: format!("{}:{} {} {} {}", finding.file, finding.line, finding.kind, finding.name, finding.path),
        result: Some((
            if finding.fails(report.fail_on) { "failure" } else { "skipped" },
            format!("{}: {}", finding.severity, finding.message),
            finding.advice.clone(),
        )),
    });
    let errors = coverage.errors.iter().map(|error| TestCase {
        class: "cubfn".into(),
        name: error.file.clone().or(error.function.clone()).unwrap_or_default(),
        result: Some(("error", error.to_string(), String::new())),
    });
    let excepted = report.excepted.iter().map(|ExceptedFinding { finding, reason, .. }| TestCase {
        class: finding.check.clone(),
        name: format!("{}:{} {} {} {}", finding.file, finding.line, finding.kind, finding.name, finding.path),
        result: Some(("skipped", format!("excepted: {reason}"), finding.message.clone())),
    });
    let policy_changes = report.policy_changes.iter().map(|change| TestCase {
        class: "policy-change".into(),
        name: describe_policy_change(change),
        result: Some(("skipped", change.message.clone(), String::new())),
    });
    let reported = report.findings.iter().chain(report.excepted.iter().map(|excepted| &excepted.finding));
    let checks_with_findings: HashSet<_> =
        reported.map(|finding| &finding.check).chain(&report.checks_failing_in_baseline).collect();
    let passed =
        report.checks.iter().filter(|check| coverage.errors.is_empty() && !checks_with_findings.contains(&check.id));
    let passed = passed.map(|check| TestCase { class: check.id.clone(), name: check.id.clone(), result: None });
    let cases: Vec<_> = findings.chain(errors).chain(excepted).chain(policy_changes).chain(passed).collect();

    let count_results =
        |element| cases.iter().filter(|case| case.result.as_ref().is_some_and(|result| result.0 == element)).count();
    let counts = [
        ("tests", cases.len()),
        ("failures", count_results("failure")),
        ("errors", count_results("error")),
        ("skipped", count_results("skipped")),
    ];
    let counts = counts.map(|(name, number)| (name, number.to_string()));
    let attributes = || counts.iter().map(|(name, number)| (*name, number.as_str())).chain([("name", "cubfn")]);
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(attributes()).write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(attributes());
        suite.write_inner_content(|xml| cases.iter().try_for_each(|case| case.write(xml))).map(drop)
    })?;
    Ok(String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n")
}

impl TestCase {
    fn write(&self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let (class, name) = (text::escape_line(&self.class), text::escape_line(&self.name));
        let case = xml.create_element("testcase").with_attributes([("classname", &*class), ("name", &*name)]);
        let Some((element, message, body)) = &self.result else { return case.write_empty().map(drop) };
        case.write_inner_content(|xml| {
            let result = xml.create_element(*element).with_attribute(("message", &*text::escape_line(message)));
            result.write_text_content(BytesText::new(&text::escape_line(body))).map(drop)
        })
        .map(drop)
    }
}
