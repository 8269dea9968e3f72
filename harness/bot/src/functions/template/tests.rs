use std::time::{Duration, Instant};

use super::*;

fn build_test_scope() -> Value {
    let context = json!({"UnitSlug": "Web_App", "RevisionNum": 7, "SpaceLabels": {"env": "prod", "a.b/c": "x"}});
    build_scope(&serde_json::from_value(context).unwrap(), json!({"size": 3, "zones": ["a", "b"]}).as_object().unwrap())
}

#[test]
fn templates_render_as_in_go() {
    for (template, expected) in [
        ("plain } {", "plain } {"),
        ("{{.UnitSlug}}-{{ .RevisionNum }}-{{.Params.size}}-{{.NotLive}}", "Web_App-7-3-false"),
        ("{{.UnitSlug | normalizeName | toUpper}}", "WEB-APP"),
        ("{{trimSuffix (trimPrefix .UnitSlug \"Web\") `pp`}}", "_A"),
        ("a  {{- /* note */ -}}\n b {{- 1 -}} c {{-1}}", "ab1c -1"),
        ("{{index .SpaceLabels \"a.b/c\"}}{{index .SpaceLabels \"gone\"}}{{index .Params.zones 1}}", "xb"),
        ("{{if eq .SpaceLabels.env \"dev\"}}1{{else if ge .RevisionNum 7}}2{{else}}3{{end}}", "2"),
        ("{{with .SpaceLabels}}{{.env}}/{{$.RevisionNum}}{{end}}{{with .TargetFacts}}x{{else}}y{{end}}", "prod/7y"),
        ("{{or (index .UnitLabels \"team\") \"none\" .Params.gone}}", "none"),
        ("{{printf \"%s:%d%%\" .UnitSlug (len .Params.zones)}}", "Web_App:2%"),
        ("{{.TargetID}}", "00000000-0000-0000-0000-000000000000"),
    ] {
        assert_eq!(render(template, &build_test_scope()).unwrap(), expected, "{template}");
    }
}

#[test]
fn invalid_templates_return_descriptive_errors() {
    let deep = format!("{{{{{}1{}}}}}", "(".repeat(10_000), ")".repeat(10_000));
    let nested = "{{if 1}}".repeat(10_000);
    let chained = format!("{{{{if 0}}}}{}", "{{else if 0}}".repeat(10_000));
    let doubling =
        format!("{{{{with \"ab\"}}}}{}{}", "{{with printf \"%s%s%s\" . . .}}".repeat(30), "{{end}}".repeat(31));
    for (template, expected_error) in [
        ("{{.Params.gone}}", "no key gone"),
        ("{{.Nothing}}", "no key Nothing"),
        ("ab{{.UnitSlug", "column 14: expected }}"),
        ("{{range .Params.zones}}{{end}}", "`range` is not supported"),
        ("{{$x := 1}}", "variables"),
        ("{{html .UnitSlug}}", "html is not supported"),
        ("{{if 1}}", "needs an `end`"),
        ("{{end}}", "with no `if`"),
        ("{{.SpaceLabels}}", "can be printed"),
        ("{{toUpper 1}}", "wrong number or types"),
        (&deep, "nested more than"),
        (&nested, "nested more than"),
        (&chained, "nested more than"),
        (&doubling, "more than 1048576 bytes"),
    ] {
        let error = format!("{:#}", render(template, &build_test_scope()).unwrap_err());
        assert!(error.contains(expected_error), "{expected_error}: {error}");
    }
}

/// Runs for `CUBFN_FUZZ_SECONDS`, and for at least 5,000 templates.
#[test]
fn fuzz_templates() {
    const TOKENS: &[&str] = &[
        "{{",
        "}}",
        "{{- ",
        " -}}",
        "}}{{",
        " ",
        " ",
        ".",
        "$",
        ".UnitSlug",
        ".Params",
        ".zones",
        "(",
        ")",
        "|",
        "if ",
        "with ",
        "else",
        "}}{{end",
        "/*",
        "*/",
        "\"",
        "`",
        "\\",
        "\"%v\"",
        "1",
        "-",
        "é",
        "\n",
        "index ",
        "printf ",
        "or ",
        "len ",
        "eq ",
        "normalizeName ",
    ];
    let seconds = std::env::var("CUBFN_FUZZ_SECONDS").map_or(0, |text| text.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let (mut random, scope, mut rendered_count) = (fastrand::Rng::with_seed(11), build_test_scope(), 0);
    for _ in (0u64..).take_while(|round| *round < 5000 || Instant::now() < deadline) {
        let action: String = (0..random.usize(1..8)).map(|_| TOKENS[random.usize(..TOKENS.len())]).collect();
        let template = format!("<{{{{{action}}}}}>");
        if let Ok(text) = render(&template, &scope) {
            rendered_count += 1;
            assert!(text.starts_with('<') && text.ends_with('>'), "{template} rendered as {text}");
            assert_eq!(render(&template.repeat(2), &scope).unwrap(), text.repeat(2), "{template}");
        }
    }
    assert!(rendered_count > 50, "only {rendered_count} templates rendered");
}
