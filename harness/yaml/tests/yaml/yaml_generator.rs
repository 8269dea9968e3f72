//! Generates random values, and serializes them in a variety of YAML styles.

use fastrand::Rng;
use serde_json::{Value, json};

const KEYS: [&str; 8] = ["a", "b", "c", "d", "a.b", "on", "é", "two words"];
const WORDS: [&str; 4] = ["m6i.large", "web", "arn:aws:iam::1:role/x", "日本"];
const EDGE_CASE_STRINGS: [&str; 22] = [
    "",
    " ",
    "off",
    "1.30",
    "0012",
    "~",
    "a: b",
    "a #b",
    "- x",
    "[x]",
    "it's",
    "\"",
    "\\",
    "*",
    "x\n",
    "x\ny",
    "x\n\n",
    " x\ny",
    "\u{1b}[0m",
    "\u{85}\u{2028}",
    "<<",
    "---",
];

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn pick_key(rng: &mut Rng) -> &'static str {
    pick(rng, &KEYS)
}

pub fn generate_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 11 }) {
        0 => pick(rng, &[json!(null), json!(true), json!(0), json!(-12), json!(1.5)]),
        1 => pick(rng, &EDGE_CASE_STRINGS).into(),
        2..5 => pick(rng, &WORDS).into(),
        5..7 => (0..rng.u8(..4)).map(|_| generate_value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4)).map(|_| (pick_key(rng), generate_value(rng, depth - 1))).collect(),
    }
}

pub fn generate_resource(rng: &mut Rng) -> Value {
    let mut resource = json!({"apiVersion": "v1", "kind": "Thing"});
    for _ in 0..3 {
        resource[pick_key(rng)] = generate_value(rng, 3);
    }
    resource
}

/// Returns a random text and the resources in it.
pub fn generate_file(rng: &mut Rng) -> (String, Vec<Value>) {
    let mut resources: Vec<_> = (0..rng.u8(1..4)).map(|_| generate_resource(rng)).collect();
    let document =
        |value: &mut Value| RandomEmitter { rng: rng.clone(), anchors: Vec::new() }.emit_block(value, 0) + "\n";
    let text = match rng.clone().u8(..8) {
        0 => resources.iter().map(|resource| format!("{resource:#}\n")).collect(),
        1 => json!({"kind": "List", "items": resources}).to_string(),
        2..4 => {
            let mut emitter = RandomEmitter { rng: rng.clone(), anchors: Vec::new() };
            let items = resources.iter_mut().map(|resource| format!("- {}\n", emitter.emit_block(resource, 2)));
            format!("kind: List\nitems:\n{}", items.collect::<String>())
        }
        _ => resources.iter_mut().map(document).collect::<Vec<_>>().join("---\n"),
    };
    let text = if rng.bool() { text.strip_suffix('\n').unwrap_or(&text).to_owned() } else { text };
    (if rng.bool() { text.replace('\n', "\r\n") } else { text }, resources)
}

/// When it emits an alias or a merge key, it updates the value to match.
struct RandomEmitter {
    rng: Rng,
    anchors: Vec<Value>,
}

impl RandomEmitter {
    fn emit_comment(&mut self) -> String {
        if self.rng.u8(..4) == 0 { format!("  # note {}", self.rng.u32(..)) } else { String::new() }
    }

    fn emit_newline(&mut self, column: usize) -> String {
        let indentation = " ".repeat(column);
        match self.rng.u8(..10) {
            0 => format!("\n\n{indentation}"),
            1 => format!("\n{indentation}# above: - [\n{indentation}"),
            _ => format!("\n{indentation}"),
        }
    }

    fn emit_block(&mut self, value: &mut Value, column: usize) -> String {
        let mut members = Vec::new();
        let (mut inherited, source) = (Vec::new(), self.rng.usize(..8));
        if let Some(Value::Object(entries)) = self.anchors.get(source).filter(|_| value.is_object()) {
            members.push(format!("<<: *a{source}"));
            inherited.extend(entries.clone());
        }
        if let Value::Object(map) = value {
            for (key, value) in map.iter_mut() {
                let (key, is_type_key) =
                    (self.emit_scalar(&key.as_str().into()), ["apiVersion", "kind"].contains(&key.as_str()));
                let value = if is_type_key { format!(" {value}") } else { self.emit_member(value, column, false) };
                members.push(format!("{key}:{value}"));
            }
            inherited.into_iter().for_each(|(key, value)| _ = map.entry(key).or_insert(value));
        }
        for item in value.as_array_mut().into_iter().flatten() {
            members.push(format!("-{}", self.emit_member(item, column, true)));
        }
        members.into_iter().reduce(|text, member| text + &self.emit_newline(column) + &member).unwrap()
    }

    /// Emits the text after a colon or dash at `column`.
    fn emit_member(&mut self, value: &mut Value, column: usize, is_item: bool) -> String {
        let alias = self.rng.usize(..30);
        if let Some(anchored) = self.anchors.get(alias) {
            *value = anchored.clone();
            return format!(" *a{alias}{}", self.emit_comment());
        }
        let is_anchored = self.rng.u8(..6) == 0;
        let is_nested = !matches!(&*value.to_string(), "[]" | "{}") && (value.is_array() || value.is_object());
        let text = match value.as_str() {
            Some(text @ ("x\n" | "x\ny" | "web")) if self.rng.bool() => {
                let lines = text.lines().map(|line| format!("\n{}{line}", " ".repeat(column + 2)));
                format!(
                    " |{}{}{}",
                    if text.ends_with('\n') { "" } else { "-" },
                    self.emit_comment(),
                    lines.collect::<String>()
                )
            }
            _ if value.is_null() && self.rng.bool() => self.emit_comment(),
            _ if !is_nested || self.rng.u8(..4) == 0 => {
                format!(" {}{}", self.emit_flow(value, column + 1), self.emit_comment())
            }
            _ if is_item && !is_anchored && self.rng.u8(..5) > 0 => format!(" {}", self.emit_block(value, column + 2)),
            _ => {
                let inner = column + pick(&mut self.rng, if value.is_array() && !is_item { &[0, 2] } else { &[2, 4] });
                self.emit_comment() + &self.emit_newline(inner) + &self.emit_block(value, inner)
            }
        };
        if !is_anchored {
            return text;
        }
        self.anchors.push(value.clone());
        format!(" &a{}{text}", self.anchors.len() - 1)
    }

    fn emit_flow(&mut self, value: &Value, column: usize) -> String {
        let (open, close, members): (_, _, Vec<_>) = match value {
            Value::Array(items) => ('[', ']', items.iter().map(|item| self.emit_flow(item, column)).collect()),
            Value::Object(map) => {
                let entry = |(key, value): (&String, _)| {
                    format!("{}: {}", self.emit_scalar(&key.as_str().into()), self.emit_flow(value, column))
                };
                ('{', '}', map.iter().map(entry).collect())
            }
            _ => return self.emit_scalar(value),
        };
        let (style, has_trailing_comma) = (self.rng.u8(..4), self.rng.u8(..4) == 0);
        let mut separator = || {
            if style == 0 { self.emit_comment() + &self.emit_newline(column) } else { " ".repeat(style as usize / 2) }
        };
        let mut text = format!("{open}{}", separator());
        for (index, member) in members.iter().enumerate() {
            text += &format!(
                "{member}{}{}",
                if index + 1 < members.len() || has_trailing_comma { "," } else { "" },
                separator()
            );
        }
        format!("{text}{close}")
    }

    fn emit_scalar(&mut self, value: &Value) -> String {
        match value.as_str() {
            Some(text) if (WORDS.contains(&text) || KEYS.contains(&text)) && text != "on" && self.rng.u8(..4) > 0 => {
                text.into()
            }
            Some(text) if text.is_ascii() && !text.contains(char::is_control) && self.rng.bool() => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => value.to_string(),
        }
    }
}
