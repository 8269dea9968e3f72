//! Generates typical block-style YAML.

use fastrand::Rng;

use crate::{RESOURCE_HEADER, yaml_generator};

const VALUES: [&str; 24] = [
    "web",
    "two words",
    "1.30",
    "-1",
    "off",
    "a:b",
    "a::b",
    "a#b",
    "a - b",
    "a, [b]",
    "$x",
    "/a/*",
    "\"1.30\"",
    "'a: #b'",
    "\"\"",
    "[]",
    "{}",
    "[a, b:c, 'd' ,]",
    "{ a: b c, \"d\": [1] }",
    "",
    "|\n>text",
    "|-\n>a\n\n>  b # c",
    "|\n>é\n",
    "~",
];

fn generate_block(rng: &mut Rng, column: usize, depth: usize, is_list: bool) -> String {
    let indentation = " ".repeat(column);
    let member = |key: u8| {
        let prefix =
            if is_list { "-".into() } else { format!("{}{key}:", yaml_generator::pick(rng, &["k", "k.", "k "])) };
        let value = match rng.u8(..if depth == 0 { 4 } else { 8 }) {
            ..4 => format!(" {}", yaml_generator::pick(rng, &VALUES).replace('>', &format!("{indentation}  "))),
            choice if is_list => format!(" {}", generate_block(rng, column + 2, depth - 1, choice == 4)),
            4 => format!("\n{indentation}{}", generate_block(rng, column, depth - 1, true)),
            choice => format!(" # é\n{indentation}  {}", generate_block(rng, column + 2, depth - 1, choice == 5)),
        };
        format!("{prefix}{value}{}", yaml_generator::pick(rng, &["", "", "", "", " # note", "\n", "\n# note"]))
    };
    (0..2).map(member).collect::<Vec<_>>().join(&format!("\n{indentation}"))
}

pub fn generate_file(rng: &mut Rng) -> String {
    let document = |_| format!("{RESOURCE_HEADER}{}\n", generate_block(rng, 0, 2, false));
    let text = (0..2).map(document).collect::<Vec<_>>().join("--- # next\n");
    let text = format!(
        "{}{}",
        yaml_generator::pick(rng, &["", "---\n", "# top\n---\n"]),
        if rng.bool() { text.trim_end() } else { &text }
    );
    if rng.u8(..4) == 0 { text.replace('\n', "\r\n") } else { text }
}

#[test]
fn generated_file_parses_as_two_resources() {
    for mut rng in (0..1000).map(Rng::with_seed) {
        let text = generate_file(&mut rng);
        assert_eq!(cubfn_yaml::read(&text).unwrap().len(), 2, "\n{text}");
    }
}
