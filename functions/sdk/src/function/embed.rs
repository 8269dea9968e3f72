//! Serializes a descriptor to JSON at compile time, so that the host can read it without compiling the component.
//!
//! serde cannot run in a `const fn`. The keys are the fields of `cubfn_model::descriptor::Descriptor`.

use super::Function;
use crate::descriptor::ValueType;
use crate::{Capability, Check, Kind, Parameter, Reach, Role, Severity};

/// Stores the descriptor of a `static` [`Function`] in the custom section `cubfn-descriptor`.
#[doc(hidden)]
#[macro_export]
macro_rules! embed_descriptor {
    ($function:path) => {
        #[unsafe(link_section = "cubfn-descriptor")]
        pub static DESCRIPTOR: [u8; $function.to_json::<0>().1] = $function.to_json().0;
    };
}

impl Function {
    /// Returns the first `CAPACITY` bytes of the JSON text, and its full length.
    #[doc(hidden)]
    pub const fn to_json<const CAPACITY: usize>(&self) -> ([u8; CAPACITY], usize) {
        let mut bytes = [0; CAPACITY];
        let mut writer = JsonWriter { bytes: &mut bytes, length: 0, needs_comma: false };
        writer.write_function(self);
        let length = writer.length;
        (bytes, length)
    }
}

/// Writes `[...]`, running `$write` for each item. A `const fn` cannot take a closure or use `for`.
macro_rules! write_array {
    ($writer:ident, $($item:ident in $items:expr),+ => $write:expr) => {{
        $writer.open(b'[');
        for_each!($($item in $items),+ => $write);
        $writer.close(b']');
    }};
}

macro_rules! for_each {
    (=> $body:expr) => { $body };
    ($item:ident in $items:expr $(, $inner_item:ident in $inner_items:expr)* => $body:expr) => {{
        let mut remaining = $items;
        while let [$item, rest @ ..] = remaining {
            for_each!($($inner_item in $inner_items),* => $body);
            remaining = rest;
        }
    }};
}

struct JsonWriter<'a> {
    bytes: &'a mut [u8],
    length: usize,
    needs_comma: bool,
}

impl JsonWriter<'_> {
    const fn write_function(&mut self, function: &Function) {
        self.open(b'{');
        self.key("name").string(function.name);
        self.key("role").string(match function.role {
            Role::Guardrail => "guardrail",
            Role::Analyzer => "analyzer",
            Role::Mutation => "mutation",
            Role::View => "view",
        });
        self.key("summary").string(function.summary);
        self.key("documentation").string(function.documentation);
        self.key("parameters");
        write_array!(self, parameter in function.parameters => self.write_parameter(parameter));
        self.key("checks");
        write_array!(self, check in function.checks => self.write_check(check));
        self.key("kinds").write_kinds(function.kinds);
        self.key("related_kinds").write_kinds(function.related_kinds);
        self.key("reach").string(match function.reach {
            Reach::Unit => "unit",
            Reach::Space => "space",
            Reach::Fleet => "fleet",
        });
        self.key("reads_previous").boolean(function.reads_previous);
        self.key("creates_units").boolean(function.creates_units);
        self.key("metadata").write_metadata(function);
        self.close(b'}');
    }

    const fn write_metadata(&mut self, function: &Function) {
        self.open(b'{');
        self.optional_entry("short_name", function.short_name);
        self.key("mandatory_by_default").boolean(function.mandatory_by_default);
        self.key("rejecting_checks");
        write_array!(self, check in function.rejecting_checks => self.string(check.id));
        if let Some(capability) = function.capability {
            self.key("capability").string(match capability {
                Capability::Planner => "planner",
                Capability::Inventory => "inventory",
                Capability::Gate => "gate",
                Capability::Schema => "schema",
                Capability::RuleEvaluator => "rule-evaluator",
                Capability::VariantCopier => "variant-copier",
            });
        }
        self.close(b'}');
    }

    const fn write_kinds(&mut self, subjects: &[&[Kind]]) {
        write_array!(self, subject in subjects, kind in *subject => {
            self.open(b'{');
            self.key("group").string(kind.group);
            self.key("kind").string(kind.kind);
            self.close(b'}')
        });
    }

    const fn write_parameter(&mut self, parameter: &Parameter) {
        self.open(b'{');
        self.key("name").string(parameter.name);
        self.key("description").string(parameter.description);
        self.key("value_type");
        match parameter.value_type {
            ValueType::Text => self.string("text"),
            ValueType::Integer => self.string("integer"),
            ValueType::Boolean => self.string("boolean"),
            ValueType::TextList => self.string("text-list"),
            ValueType::Cel => self.string("cel"),
            ValueType::Choice(choices) => {
                self.open(b'{');
                self.key("choice");
                write_array!(self, choice in choices => self.string(choice));
                self.close(b'}');
            }
        }
        self.key("required").boolean(parameter.required);
        self.key("repeated").boolean(parameter.repeated);
        self.optional_entry("default", parameter.default);
        self.close(b'}');
    }

    const fn write_check(&mut self, check: &Check) {
        self.open(b'{');
        self.key("id").string(check.id);
        self.key("severity").string(match check.severity {
            Severity::Low => "low",
            Severity::Medium => "medium",
            Severity::High => "high",
            Severity::Critical => "critical",
        });
        self.key("finds").string(check.finds);
        self.key("why").string(check.why);
        self.key("bad").string(check.bad);
        self.key("good").string(check.good);
        self.optional_entry("before", check.before);
        self.key("source").string(check.source);
        self.close(b'}');
    }

    const fn optional_entry(&mut self, key: &str, value: Option<&str>) {
        if let Some(value) = value {
            self.key(key).string(value);
        }
    }

    const fn key(&mut self, key: &str) -> &mut Self {
        self.string(key);
        self.push(b":");
        self.needs_comma = false;
        self
    }

    const fn boolean(&mut self, value: bool) {
        self.push(if value { b"true" } else { b"false" });
        self.needs_comma = true;
    }

    const fn string(&mut self, text: &str) {
        self.open(b'"');
        for_each!(byte in text.as_bytes() => match *byte {
            b'"' | b'\\' => self.push(&[b'\\', *byte]),
            ..b' ' => self.push(&[b'\\', b'u', b'0', b'0', b'0' + *byte / 16, b"0123456789abcdef"[*byte as usize % 16]]),
            _ => self.push_byte(*byte),
        });
        self.close(b'"');
    }

    const fn open(&mut self, delimiter: u8) {
        if self.needs_comma {
            self.push_byte(b',');
        }
        self.push_byte(delimiter);
        self.needs_comma = false;
    }

    const fn close(&mut self, delimiter: u8) {
        self.push_byte(delimiter);
        self.needs_comma = true;
    }

    const fn push(&mut self, bytes: &[u8]) {
        for_each!(byte in bytes => self.push_byte(*byte));
    }

    const fn push_byte(&mut self, byte: u8) {
        if self.length < self.bytes.len() {
            self.bytes[self.length] = byte;
        }
        self.length += 1;
    }
}
