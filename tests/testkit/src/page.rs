//! Runs the commands in a page of the manual, as if they were pasted into a terminal.
//!
//! An `sh` block is run. So is a `console` block, whose lines after each `$ command` are that command's output.
//! A `shell` block needs an unavailable service or tool, and is skipped.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::terminal::run_in_terminal;
use crate::{TODAY, get_binary_path};

const START_OF_OUTPUT: &str = "\u{1}start of output\u{1}";
const END_OF_OUTPUT: &str = "\u{1}end of output\u{1}";

pub struct Page {
    /// Split at code fences, so that every odd-indexed part is a code block that starts with its language.
    parts: Vec<String>,
}

impl Page {
    pub fn read(path: &Path) -> Self {
        Self { parts: fs::read_to_string(path).unwrap().split("\n```").map(Into::into).collect() }
    }

    pub fn text(&self) -> String {
        self.parts.join("\n```")
    }

    /// Each block's language and contents.
    pub fn blocks(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parts.iter().skip(1).step_by(2).map(|block| block.split_once('\n').unwrap_or((block, "")))
    }

    /// Runs the page in one shell, and returns it with the actual output in its `console` blocks. `prepare` sets the
    /// shell's working directory and any other state that the page assumes.
    #[track_caller]
    pub fn run(&self, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        self.run_on_date(TODAY, prepare)
    }

    /// Like [`Self::run`], with `today` as the date of each command that has no `--today`.
    #[track_caller]
    pub fn run_on_date(&self, today: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) -> Self {
        let mut bash = Command::new("bash");
        let isolated = crate::create_command();
        bash.env_clear().envs(isolated.get_envs().filter_map(|(key, value)| Some((key, value?))));
        bash.env("PATH", format!("{}:{}", get_binary_path().parent().unwrap().display(), env::var("PATH").unwrap()));
        bash.envs(["AUTHOR", "COMMITTER"].into_iter().flat_map(|role| {
            [("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "2027-01-02T12:00:00Z")]
                .map(|(field, value)| (format!("GIT_{role}_{field}"), value))
        }));
        prepare(bash.args(["-c", &self.build_script(today)]));
        let (status, transcript) = run_in_terminal(bash);
        assert!(status.success(), "the page's shell ended with {status}:\n{transcript}");

        let start_marker = format!("{START_OF_OUTPUT}\n");
        let sections = transcript.split(&start_marker).skip(1);
        let mut outputs = sections.map(|section| normalize_commit_ids(section.split_once(END_OF_OUTPUT).unwrap().0));
        let mut render_transcript = |block: &str| {
            let transcript: String = parse_commands(block)
                .map(|command| format!("\n{command}\n{}", outputs.next().unwrap()).trim_end().to_owned())
                .collect();
            format!("console{transcript}")
        };
        let parts = self.parts.iter().enumerate().map(|(index, part)| match part.strip_prefix("console\n") {
            Some(block) if index % 2 == 1 => render_transcript(block),
            _ => part.clone(),
        });
        Self { parts: parts.collect() }
    }

    fn build_script(&self, today: &str) -> String {
        // Exit code 1 (a failed check) is not an error. Higher codes kill the shell, because `set -e` ignores a failure
        // on the left of a pipe.
        let mut script = format!(
            "set -e\ncubfn() {{\n\
             local date=(--today {today}) status=0\n\
             case \" $* \" in *' --today'*) date=() ;; esac\n\
             command cubfn \"${{date[@]}}\" \"$@\" || status=$?\n\
             [ $status -le 1 ] || kill $$\n}}\n"
        );
        for (language, block) in self.blocks() {
            match language {
                "sh" => script += &format!("{block}\n"),
                "console" => {
                    script.extend(parse_commands(block).map(|command| {
                        format!("echo '{START_OF_OUTPUT}'\n{}\necho '{END_OF_OUTPUT}'\n", &command[2..])
                    }))
                }
                _ => {}
            }
        }
        script
    }
}

/// Each `$ command` of a `console` block, with its continuation lines.
fn parse_commands(block: &str) -> impl Iterator<Item = String> {
    let mut lines = block.lines();
    std::iter::from_fn(move || {
        let mut command = lines.find(|line| line.starts_with("$ "))?.to_owned();
        while command.ends_with('\\') {
            command = format!("{command}\n{}", lines.next()?);
        }
        Some(command)
    })
}

/// Replaces commit ids with a constant, because the baseline commit changes with every example file.
fn normalize_commit_ids(output: &str) -> String {
    let is_id = |text: &str| (7..=40).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let parts = output.split('(').map(|part| match part.split_once(')') {
        Some((id, rest)) if is_id(id) => format!("1a2b3c4){rest}"),
        _ => part.to_owned(),
    });
    parts.collect::<Vec<_>>().join("(").lines().map(|line| line.trim_end().to_owned() + "\n").collect()
}
