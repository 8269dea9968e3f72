//! Randomly corrupts generated files. Nothing may panic, and each edit must either fail or produce the expected result.
//!
//! By default a fixed set of seeds is used. If `CUBFN_FUZZ_SECONDS` is set, random seeds are used for that many
//! seconds.

use std::time::{Duration, Instant};
use std::{env, panic};

use cubfn_yaml::{Edit, Positions, edit, extract, lookup, read};
use fastrand::Rng;

use crate::{block_yaml_generator, model, parse_resources, properties, yaml_generator};

const FRAGMENTS: [&str; 40] = [
    "\n",
    "\r",
    "\r\n",
    " ",
    "  ",
    "\t",
    "#",
    " # c",
    ":",
    ": ",
    "-",
    "- ",
    "? ",
    ",",
    "[",
    "]",
    "{",
    "}",
    "'",
    "\"",
    "\\",
    "|",
    "|+\n",
    ">2\n",
    "&a0 ",
    "*a0",
    "<<: ",
    "!!str ",
    "!t ",
    "---\n",
    "...\n",
    "%YAML 1.1\n",
    "\u{feff}",
    "é",
    "\u{85}",
    "~",
    ".",
    "~1",
    "0x1",
    "a: b",
];

fn corrupt_text(rng: &mut Rng, text: &mut String) {
    let offset = text.floor_char_boundary(rng.usize(..=text.len()));
    let end = text.floor_char_boundary(offset + rng.usize(..12));
    match rng.u8(..4) {
        0 => text.replace_range(offset..end, ""),
        1 => {
            let copy = text[offset..end].to_owned();
            text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), &copy);
        }
        _ => text.insert_str(offset, yaml_generator::pick(rng, &FRAGMENTS)),
    }
}

fn check_invariants(rng: &mut Rng, text: &str) {
    assert_eq!(
        cubfn_yaml::read_with_metadata_filter(text, &|_, _| true).is_ok(),
        cubfn_yaml::read(text).is_ok(),
        "\n{text}"
    );
    if !read(text).is_ok_and(|resources| !resources.is_empty()) {
        return;
    }
    let (resources, positions) = (parse_resources(text), Positions::new(text).unwrap());
    let (edits, expected) = model::generate_edits(rng, &resources);
    for edit in &edits {
        if let Edit::Field { resource, path, .. } = edit {
            let mut path = path.clone();
            corrupt_text(rng, &mut path);
            lookup(&resources[*resource], &path);
            assert!(text.get(positions.locate(*resource, &path).span).is_some());
        }
    }
    match edit(text, &edits) {
        Ok(result) => assert_eq!(parse_resources(&result), expected, "{edits:?}"),
        Err(error) => assert!(!error.message.is_empty() && error.line > 0),
    }
    assert_eq!(parse_resources(&extract(text, 0).unwrap()), resources[..1]);
}

fn run_seed(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut text = if rng.bool() {
        yaml_generator::generate_file(&mut rng).0
    } else {
        block_yaml_generator::generate_file(&mut rng)
    };
    (0..rng.u8(1..4)).for_each(|_| corrupt_text(&mut rng, &mut text));
    let result = panic::catch_unwind(|| {
        check_invariants(&mut rng.clone(), &text);
        properties::check_edits(&mut rng.clone());
    });
    assert!(result.is_ok(), "seed {seed} fails; the corrupted text is {text:?}");
}

#[test]
fn corrupted_files_never_panic_or_edit_incorrectly() {
    let Ok(seconds) = env::var("CUBFN_FUZZ_SECONDS") else { return (0..1000).for_each(run_seed) };
    let deadline = Instant::now() + Duration::from_secs(seconds.parse().unwrap());
    let seeds = std::iter::repeat_with(|| fastrand::u64(..)).take_while(|_| Instant::now() < deadline);
    eprintln!("tried {} seeds", seeds.map(run_seed).count());
}
