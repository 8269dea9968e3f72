//! Runs each row of `changes.tsv` through the binary, for every version of its kind, and compares the grades.

use std::collections::HashSet;
use std::fs;
use std::sync::LazyLock;

use cubfn_testkit::get_shared_path;
use serde_json::{Value, json};

use crate::change_table::crds::{self, Definition};
use crate::change_table::test_case::{self, TestCase};

/// Maps the prefix of a row's condition to the expected outcome.
const OUTCOMES: [(&str, &str); 4] =
    [("REFUSED", "refused"), ("REJECTED", "rejected"), ("IGNORED", "ignored"), ("DUPLICATE", "duplicated")];

struct Row<'a> {
    family: &'a str,
    kind: &'a str,
    path: &'a str,
    grade: &'a str,
    condition: &'a str,
}

/// A test case and the most severe change that it must produce.
struct Expectation {
    description: String,
    case: TestCase,
    disruption: String,
    outcome: Option<&'static str>,
}

/// Substitute for the NodeClass CRD, which Auto Mode does not publish.
static NODE_CLASS: LazyLock<Definition> = LazyLock::new(|| {
    let (string_schema, list_schema) =
        (json!({"type": "string"}), json!({"type": "array", "items": {"type": "object"}}));
    let spec = json!({"properties": {
        "role": string_schema, "snatPolicy": string_schema, "networkPolicy": string_schema, "networkPolicyEventLogs": string_schema,
        "subnetSelectorTerms": list_schema, "securityGroupSelectorTerms": list_schema, "tags": {"type": "object"},
        "ephemeralStorage": {"properties": {"size": string_schema}},
    }});
    Definition { api_version: "eks.amazonaws.com/v1".into(), kind: "NodeClass".into(), spec }
});

impl Row<'_> {
    fn has_keyword(&self, word: &str) -> bool {
        self.condition.split([';', ' ', ',', ':']).any(|token| token == word)
    }

    fn split_path(&self) -> Vec<String> {
        self.path.replace("[]", "").split('.').map(String::from).collect()
    }

    fn find_definitions(&self) -> impl Iterator<Item = &'static Definition> {
        let family = match self.family.split('-').next().unwrap() {
            "upjet" => "crossplane",
            "eks" => "karpenter",
            other => other,
        };
        crds::load_definitions()
            .iter()
            .chain([&*NODE_CLASS])
            .filter(move |definition| definition.kind == self.kind && definition.family() == family)
    }

    /// Generates changes that must have the row's grade. Empty if `definition` lacks the field.
    fn generate_cases(&self, definition: &Definition) -> Vec<TestCase> {
        if self.condition.starts_with("namespaced groups only") && definition.api_version.contains(".aws.upbound.io/") {
            return Vec::new();
        }
        if let Some(field) = self.path.strip_prefix("metadata.") {
            return vec![self.build_metadata_case(definition, field)];
        }
        let keys = self.split_path();
        let Some(schema) = definition.find_field(&keys) else { return Vec::new() };
        if let Some(values) = self.get_special_values() {
            return vec![TestCase::from_values(definition, &keys, values)];
        }
        let is_increase = self.grade == "in-place";
        let leaves = if crds::is_reference(keys.last().unwrap(), schema) {
            vec![Vec::new()]
        } else {
            crds::collect_leaf_paths(schema)
        };
        let mut cases: Vec<_> = leaves
            .into_iter()
            .map(|rest| TestCase::from_leaf(definition, &[&keys[..], &rest].concat(), is_increase))
            .collect();
        cases
            .iter_mut()
            .flat_map(|case| &mut case.revisions)
            .for_each(|resource| self.add_required_fields(&mut resource["spec"]));
        cases
    }

    /// Adds the sibling fields without which the row's field has no effect.
    fn add_required_fields(&self, spec: &mut Value) {
        if self.path == "forProvider.ipv6CidrBlock" && self.kind == "Subnet" {
            spec["forProvider"]["assignIpv6AddressOnCreation"] = true.into();
        } else if self.path.starts_with("logging") {
            let entry = spec["logging"]["clusterLogging"][0].as_object_mut().unwrap();
            entry.entry("enabled").or_insert(true.into());
            entry.entry("types").or_insert(json!(["api"]));
        }
    }

    fn build_metadata_case(&self, definition: &Definition, field: &str) -> TestCase {
        let mut case = TestCase::new(definition, [json!({}), json!({})]);
        for (resource, value) in case.revisions.iter_mut().zip(["a", "b"]) {
            match field.strip_prefix("annotations[") {
                Some(key) => resource["metadata"]["annotations"][key.trim_end_matches(']')] = value.into(),
                None => resource["metadata"][field] = value.into(),
            }
        }
        case
    }

    /// Returns the before and after values for rows whose grade applies only to the transition named in their
    /// condition.
    fn get_special_values(&self) -> Option<[Value; 2]> {
        Some(match self.split_path().last().unwrap().as_str() {
            "authenticationMode" => [json!("CONFIG_MAP"), json!("API_AND_CONFIG_MAP")],
            "controlPlaneEgressMode" => [json!("CUSTOMER_ROUTED"), json!("AWS_MANAGED")],
            "assumeRolePolicy" => ["a", "b"].map(|id| json!({ "Id": id }).to_string().into()),
            "managementPolicies" => [json!(["*"]), json!(["Observe", "Update"])],
            "policyARN" => [Value::Null, json!("a")],
            _ => return None,
        })
    }

    /// Generates additional cases from the keywords in the row's condition, each with a label and an expected grade.
    fn generate_condition_cases(&self, definition: &Definition) -> Vec<(&'static str, TestCase, &str)> {
        let keys = self.split_path();
        let is_plain =
            |schema: &&Value| crds::get_item_schema(schema).get("properties").is_none() && !self.path.contains("[]");
        let Some(schema) = definition.find_field(&keys).filter(is_plain) else { return Vec::new() };
        let [initial, extended] = test_case::generate_value_pair(keys.last().unwrap(), schema, true);
        let reversed = extended.as_array().map(|items| items.iter().rev().cloned().collect::<Value>());
        let build_case = |values| TestCase::from_values(definition, &keys, values);
        let mut cases = Vec::new();
        if self.has_keyword("KEEP") {
            cases.push(("KEEP", build_case([initial.clone(), Value::Null]), "none"));
        }
        if self.condition.starts_with("replace when the rule switches") {
            cases.push(("switched", build_case([Value::Null, initial.clone()]), "replace"));
        }
        if self.condition.contains("also when removed") {
            cases.push(("removed", build_case([initial, Value::Null]), self.grade));
        }
        if let Some(reversed) = reversed.filter(|_| self.has_keyword("SET") || self.has_keyword("LIST")) {
            cases.push((
                "reordered",
                build_case([extended, reversed]),
                if self.has_keyword("SET") { "none" } else { self.grade },
            ));
        }
        cases
    }
}

fn build_expectations(row: &Row, is_block: bool) -> Vec<Expectation> {
    let outcome = OUTCOMES.iter().find(|(word, _)| row.condition.starts_with(word) && !is_block).map(|entry| entry.1);
    let mut expectations = Vec::new();
    for definition in row.find_definitions() {
        let description = format!("{} {} {}", definition.api_version, row.kind, row.path);
        let graded = row.generate_cases(definition).into_iter().map(|case| ("changed", case, row.grade));
        expectations.extend(graded.chain(row.generate_condition_cases(definition)).map(|(label, case, disruption)| {
            Expectation {
                description: format!("{description} {label}"),
                case,
                disruption: disruption.into(),
                outcome: outcome.filter(|_| label == "changed"),
            }
        }));
    }
    assert!(!expectations.is_empty(), "no CRD has {} {} {}", row.family, row.kind, row.path);
    expectations
}

#[test]
#[ignore = "needs ../shared; run make change-table"]
fn every_reference_row_has_its_grade() {
    let text = fs::read_to_string(get_shared_path("eks/changes.tsv")).unwrap();
    let parse_row = |line| match str::split(line, '\t').collect::<Vec<_>>()[..] {
        [family, kind, path, grade, condition, ..] => Row { family, kind, path, grade, condition },
        _ => panic!("{line}"),
    };
    let rows: Vec<_> = text.lines().skip(1).map(parse_row).collect();
    let parents: HashSet<_> = rows
        .iter()
        .filter_map(|row| Some((row.family, row.kind, row.path.rsplit_once('.')?.0.trim_end_matches("[]"))))
        .collect();
    let is_block = |row: &Row| parents.contains(&(row.family, row.kind, row.path));

    let by_row: Vec<_> = rows.iter().map(|row| build_expectations(row, is_block(row))).collect();
    let cases: Vec<_> = by_row.iter().flatten().map(|expectation| expectation.case.clone()).collect();
    let mut results = test_case::run_cases(&cases).into_iter();
    let mut failures = Vec::new();
    for (row, expectations) in rows.iter().zip(&by_row) {
        let check_expectation = |(expected, changes): (&Expectation, Vec<Value>)| {
            // A rename does take effect, and a Selector with no match in the fleet may resolve to any target, so
            // neither has to block.
            let must_block = expected.disruption.starts_with("replace")
                && !row.path.starts_with("metadata.name")
                && !row.path.ends_with("Selector");
            let is_expected = |change: &Value| {
                (change["blocks"] == true || !must_block)
                    && change["disruption"] == *expected.disruption
                    && expected.outcome.is_none_or(|outcome| change["outcome"] == outcome)
            };
            let actual: Vec<_> = changes
                .iter()
                .map(|change| format!("{} {} {}", change["path"], change["disruption"], change["outcome"]))
                .collect();
            (changes.is_empty() || !changes.iter().all(is_expected)).then(|| {
                format!(
                    "{}: expected {} {:?}, found {actual:?}",
                    expected.description, expected.disruption, expected.outcome
                )
            })
        };
        let mismatches: Vec<_> = expectations.iter().zip(&mut results).filter_map(check_expectation).collect();
        // A block's leaves have their own rows. If the block has a grade, at least one of its leaves must match it.
        if !is_block(row) || (mismatches.len() == expectations.len() && !row.condition.contains("grade its leaves")) {
            failures.extend(mismatches);
        }
    }
    eprintln!("{} rows in {} test cases", rows.len(), cases.len());
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}
