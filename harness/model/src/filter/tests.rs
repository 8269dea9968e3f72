use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::*;

fn matches_filter(filter: &str, value: &Value) -> bool {
    filter.parse::<Filter>().unwrap_or_else(|error| panic!("{filter}: {error}")).matches(value)
}

fn create_deployment() -> Value {
    json!({
        "kind": "Deployment",
        "metadata": {"name": "web-1", "labels": {"app.kubernetes.io/name": "web", "tier": "front"}, "owner": null},
        "spec": {"replicas": 3, "paused": false, "containers": [
            {"name": "app", "image": "nginx:1.27", "security": {"root": false}},
            {"name": "proxy", "image": "envoy:2"},
        ]},
    })
}

#[test]
fn matching_filters_accept_resource() {
    for filter in [
        "",
        "  kind='Deployment'  AND spec.replicas>=3 AND spec.replicas < 10",
        "spec.paused = false AND spec.paused != TRUE",
        "metadata.name LIKE 'web-_' AND metadata.name ILIKE 'WEB%' AND metadata.name NOT LIKE 'web'",
        "metadata.name ~~ '%1' AND metadata.name !~~ 'w.b%'",
        "kind ~ 'ploy' AND kind ~* '^DEP' AND kind !~ '^dep' AND kind !~* 'x'",
        "kind IN ('Pod', 'Deployment') AND spec.replicas IN (1,3) AND kind NOT IN ('a,b', '')",
        "metadata.owner IS NULL AND nothing.here IS NULL AND spec IS NOT NULL",
        "metadata.labels.app~1kubernetes~1io/name = 'web'",
        "spec.containers.1.name = 'proxy'",
        "spec.containers.*.image LIKE 'envoy%' AND metadata.labels.*@:key = 'front'",
        "spec.containers.?name=proxy.image = 'envoy:2' AND spec.containers.?name:n=app.image ~ 'nginx'",
        "spec.containers.?name=gone;@1.name = 'proxy' AND spec.containers.?name=*.name = 'proxy'",
        "spec.containers.*?name=app.image = 'nginx:1.27' AND spec.containers.*?name:n.name = 'proxy'",
        "metadata.labels.app* = 'web' AND metadata.@labels:l.tier = 'front'",
        "spec.containers.*.|security.root != false",
    ] {
        assert!(matches_filter(filter, &create_deployment()), "{filter}");
    }
}

#[test]
fn non_matching_filters_reject_resource() {
    for filter in [
        "kind = 'Deployment' AND spec.replicas = 4",
        "missing != 'x'",
        "missing NOT IN ('x')",
        "missing NOT LIKE 'x'",
        "metadata.owner != 'x'",
        "spec = 'x'",
        "kind = 3",
        "kind LIKE 'deploy%'",
        "spec.containers.2.name IS NOT NULL",
        "spec.containers.?name=gone.image IS NOT NULL",
        "spec.containers.0.|security.root != false",
        "spec.containers.1.|security.root = false",
        "metadata.labels.app* = 'front'",
    ] {
        assert!(!matches_filter(filter, &create_deployment()), "{filter}");
    }
}

#[test]
fn entity_filters_support_len_contains_and_related_fields() {
    let unit = json!({
        "Slug": "x", "HeadRevisionNum": 10, "LastReleasedRevisionNum": 9, "TriggerIDs": ["a"],
        "Labels": {"example.com/team": "core"}, "Space": {"Labels": {"env": "prod"}},
    });
    assert!(matches_filter("Slug = 'x' AND Space.Labels.env = 'prod' AND Labels.example.com/team = 'core'", &unit));
    assert!(matches_filter(
        "HeadRevisionNum > LastReleasedRevisionNum AND TriggerIDs ? 'a' AND Space.Labels ? 'env'",
        &unit
    ));
    assert!(matches_filter("LEN(TriggerIDs) = 1 AND LEN(ValidationErrors) = 0", &unit));
    assert!(!matches_filter("TriggerIDs ? 'b'", &unit));
    assert!(!matches_filter("HeadRevisionNum = Space.HeadRevisionNum", &unit));
}

#[test]
fn syntax_error_reports_column_and_reason() {
    let long_list = format!("a IN ({})", vec!["1"; MAX_LIST_VALUES + 1].join(","));
    let many_terms = vec!["a=1"; MAX_TERMS + 1].join(" AND ");
    for (filter, column, reason) in [
        ("kind = Cluster", 8, "single quotes"),
        ("Slug = Prod", 8, "single quotes"),
        ("kind = \"Cluster\"", 8, "single quotes"),
        ("version = 1.30", 11, "non-negative integer"),
        ("kind == 'x'", 6, "one of ="),
        ("a = 1 OR b = 2", 7, "no OR"),
        ("a = 1 b = 2", 7, "AND"),
        ("a = 1 AND", 10, "a path"),
        ("a > true", 3, "only with ="),
        ("a IN ('x', 1)", 6, "one type"),
        ("a ~ '('", 5, "unclosed group"),
        ("ConfigHub.Kind = 'x'", 1, "ResourceType"),
        (&long_list, 6, "at most 1000"),
        (&many_terms, 801 - 4, "at most 100"),
        (&"a".repeat(MAX_LENGTH + 1), 1, "at most 8192"),
    ] {
        let error = filter.parse::<Filter>().expect_err(filter);
        assert!(error.column == column && error.reason.contains(reason), "{filter}: {error}");
    }
}

/// Runs for `CUBFN_FUZZ_SECONDS`, and for at least 5,000 filters.
#[test]
fn fuzz_filters() {
    const FRAGMENTS: &[&str] = &[
        "spec",
        "containers",
        "kind",
        "name",
        "Labels",
        "ConfigHub.ResourceType",
        "LEN(",
        ".",
        ".",
        ".|",
        "*",
        "?",
        "@",
        ":",
        ";@",
        "0",
        "99999999999999999999",
        "~1",
        "~",
        "=",
        " = ",
        "!=",
        "<",
        " AND ",
        " IN ",
        "NOT ",
        " LIKE ",
        " IS NULL",
        "(",
        ")",
        ",",
        "'",
        "'a%'",
        "'[('",
        "true",
        " ",
        "\\",
        "é",
        "\u{2003}",
        "\n",
        "#",
        "kind = 'x'",
    ];
    let seconds = std::env::var("CUBFN_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let (mut rng, document, mut parsed_count) = (fastrand::Rng::with_seed(7), create_deployment(), 0);
    for _ in (0u64..).take_while(|round| *round < 5000 || Instant::now() < deadline) {
        let mut text: String = (0..rng.usize(1..9)).map(|_| FRAGMENTS[rng.usize(..FRAGMENTS.len())]).collect();
        text += ["", " = 'app'", " IS NOT NULL"][rng.usize(..3)];
        match text.parse::<Filter>() {
            Ok(filter) if !filter.terms.is_empty() => {
                parsed_count += 1;
                let is_match = filter.matches(&document);
                assert_eq!(matches_filter(&format!("{text} AND {text}"), &document), is_match, "{text}");
                assert!(!matches_filter(&format!("{text} AND kind = 'Other'"), &document), "{text}");
            }
            Ok(_) => assert!(text.trim().is_empty(), "{text}"),
            Err(error) => {
                let rest: String = text.chars().skip(error.column - 1).collect();
                assert!(rest.starts_with(&error.near), "{text}: {error}");
            }
        }
    }
    assert!(parsed_count > 50, "only {parsed_count} filters parsed");
}
