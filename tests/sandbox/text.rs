//! Text from users and guests is escaped in output, and Secret data is redacted.

use std::process::Stdio;

use cubfn_testkit::RunOutput;

use crate::sandbox::{CONFIG_MAP, create_fleet};

const INJECTION_TEXT: &str =
    "\u{1b}]0;title\u{7}\u{9b}2J\u{202e}\n::error::x\n| [a](https://example.com) <img> @team `x` ]]>";

fn render_report(format: &str) -> String {
    let fleet = create_fleet();
    std::fs::remove_file(fleet.path("settings.yaml")).unwrap();
    fleet.write("a\u{1b}[2J, b|`.yaml", CONFIG_MAP.replace("value", "\"value\" # \u{202e}"));
    let mut command = fleet.create_command(&["do", "./guardrail.wasm", INJECTION_TEXT, "-o", format]);
    RunOutput::capture(command.env("CLICOLOR_FORCE", "1")).assert_exit_code(1).stdout
}

#[test]
fn all_formats_escape_control_characters() {
    for format in ["table", "source", "json", "markdown", "sarif", "github", "junit"] {
        let text = render_report(format);
        let has_only_color_codes = text.split('\u{1b}').skip(1).all(|after| {
            after.strip_prefix('[').is_some_and(|sequence| {
                sequence
                    .trim_start_matches(|character: char| character.is_ascii_digit() || character == ';')
                    .starts_with('m')
            })
        });
        assert!(has_only_color_codes && !text.contains(['\u{7}', '\u{9b}', '\u{202e}']), "{format}: {text:?}");
        assert!(!text.lines().any(|line| line.starts_with("::error::x")), "{format}: {text:?}");
    }
}

#[test]
fn json_preserves_text_exactly() {
    let report: serde_json::Value = serde_json::from_str(&render_report("json")).unwrap();
    assert_eq!(report["findings"][0]["message"], INJECTION_TEXT);
}

#[test]
fn markdown_escapes_links_mentions_html_and_cell_separators() {
    let text = render_report("markdown");
    let row = text.lines().find(|line| line.contains("planted")).unwrap();
    assert_eq!(row.replace("\\|", "").matches('|').count(), 6, "{row}");
    for markup in ["[a](", "https://", "<img>", "@team"] {
        assert!(!row.contains(markup), "{markup} in {row}");
    }
}

#[test]
fn diff_redacts_secret_lines() {
    let fleet = create_fleet();
    let secret = "{stringData: {password: hunter2}, apiVersion: v1, kind: Secret, metadata: {name: login}}\n";
    fleet.write("settings.yaml", format!("{CONFIG_MAP}---\n{secret}"));
    for format in ["table", "json", "markdown"] {
        let run = fleet
            .run_with_args(&["do", "./mutation.wasm", "edit", "-o", format])
            .assert_exit_code(0)
            .assert_output_contains("(a line of a Secret)");
        assert!(!run.stdout.contains("hunter2"), "{}", run.stdout);
    }
}

#[test]
fn closed_pipe_does_not_change_exit_code() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = RunOutput::capture(
        create_fleet().create_command(&["do", "./guardrail.wasm", "hello"]).stdout(Stdio::from(writer)),
    )
    .assert_exit_code(1);
    assert_eq!(run.stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn output_write_failure_is_error() {
    let full = std::fs::File::create("/dev/full").unwrap();
    RunOutput::capture(create_fleet().create_command(&["do", "./guardrail.wasm"]).stdout(full))
        .assert_exit_code(2)
        .assert_output_contains("cannot write the output");
}
