//! Checks the docs against the binary. `make docs` regenerates the reference pages and the example output.

mod reference;

use std::path::{Path, PathBuf};
use std::{env, fs};

use cubfn_testkit::{Page, TODAY, TempFleet, get_repository_path};

/// Requires a registry and several minutes of compilation, so the authoring suite runs this page.
const AUTHORING_GUIDE: &str = "writing-a-function.md";

/// After the end of support for the example fleet's oldest version, so that its findings differ from those on `TODAY`.
const LATER_DATE: &str = "2027-09-01";

fn list_pages() -> Vec<PathBuf> {
    let manual = fs::read_dir(get_repository_path("docs")).unwrap().map(|entry| entry.unwrap().path());
    manual
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([get_repository_path("README.md")])
        .collect()
}

/// Returns a diff if `file` differs from `text`. With `CUBFN_ACCEPT` set, overwrites `file` instead.
fn compare_or_update(file: &Path, text: &str) -> Option<String> {
    let current = fs::read_to_string(file).unwrap_or_default();
    if env::var_os("CUBFN_ACCEPT").is_some() {
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
        return None;
    }
    (current != text).then(|| format!("{} is stale; run `make docs`.\n{}", file.display(), format_diff(&current, text)))
}

fn format_diff(before: &str, after: &str) -> String {
    cubfn_yaml::format_diff(before, after)
}

/// Runs the page in a new checkout of `examples`, and returns its text with the actual output.
fn run_page(path: &Path, today: &str) -> String {
    let checkout = TempFleet::new();
    for (file, bytes) in TempFleet::copy_from(&get_repository_path("examples")).read_files() {
        checkout.write(&format!("examples/{file}"), bytes);
    }
    checkout.commit();
    println!("running {} on {today}", path.display());
    Page::read(path).run_on_date(today, |shell| shell.current_dir(checkout.path(""))).text()
}

#[test]
fn documented_commands_print_the_documented_output() {
    let stale = list_pages().into_iter().filter(|page| !page.ends_with(AUTHORING_GUIDE)).filter_map(|path| {
        let (text, later_text) = (run_page(&path, TODAY), run_page(&path, LATER_DATE));
        let diff = format_diff(&text, &later_text);
        assert!(text == later_text, "{} shows output that depends on the date; add --today.\n{diff}", path.display());
        compare_or_update(&path, &text)
    });
    assert_eq!(stale.collect::<String>(), "");
}

#[test]
fn unexecuted_shell_examples_parse() {
    let directory = TempFleet::new();
    let mut parsed_count = 0;
    for page in list_pages().iter().map(|path| Page::read(path)) {
        let scripts =
            page.blocks().filter(|(language, _)| *language == "shell").map(|(_, block)| block.replace("\\\n", " "));
        for line in scripts.collect::<Vec<_>>().iter().flat_map(|script| script.lines()) {
            let words = shlex::split(line).unwrap_or_default();
            let from_cubfn = words.iter().skip_while(|word| word.contains('=')).map(String::as_str);
            let words: Vec<_> = from_cubfn.take_while(|word| !["|", ">", "&", "&&", "--"].contains(word)).collect();
            if let ["cubfn", arguments @ ..] | ["cub", "fn", arguments @ ..] = &words[..] {
                directory.run_with_args(&[arguments, &["--help"]].concat()).assert_exit_code(0);
                parsed_count += 1;
            }
        }
    }
    assert!(parsed_count > 5);
}

/// Returns the fragment that GitHub generates for each heading.
fn list_anchors(markdown: &str) -> Vec<String> {
    let is_kept = |character: &char| character.is_alphanumeric() || " -_".contains(*character);
    let headings =
        markdown.lines().filter_map(|line| line.strip_prefix('#')?.trim_start_matches('#').strip_prefix(' '));
    headings
        .map(|heading| heading.chars().filter(is_kept).collect::<String>().to_lowercase().replace(' ', "-"))
        .collect()
}

#[test]
fn every_relative_link_resolves() {
    for page in list_pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{} links to {link}, which does not exist", page.display());
            let has_anchor = || list_anchors(&fs::read_to_string(&target).unwrap()).contains(&anchor.to_owned());
            assert!(anchor.is_empty() || has_anchor(), "{} links to {link}, which is not a heading", page.display());
        }
    }
}
