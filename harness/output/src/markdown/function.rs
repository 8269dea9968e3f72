//! The documentation page of a function.

use std::collections::BTreeSet;
use std::fmt::Write;

use cubfn_commands::function::{CheckInfo, FunctionInfo, ParameterInfo};

use super::escape::{escape_markdown, format_code_block};

/// A built-in function's documentation is trusted Markdown. Any other is escaped.
pub fn render(function: &FunctionInfo) -> String {
    format_page(function, if function.built_in { str::to_owned } else { escape_markdown })
}

/// `escape` is applied to the text that the function supplies.
pub fn format_page(function: &FunctionInfo, escape: fn(&str) -> String) -> String {
    let mut page = format!("# {}\n\n{}\n\n", function.name, escape(&function.description));
    if !function.documentation.is_empty() {
        writeln!(page, "{}\n", escape(function.documentation.trim())).ok();
    }
    let format_kinds = |kinds: &[String]| {
        let names: BTreeSet<_> = kinds.iter().filter_map(|kind| kind.rsplit('/').next()).collect();
        escape(
            &names.into_iter().map(|kind| if kind == "*" { "any kind" } else { kind }).collect::<Vec<_>>().join(", "),
        )
    };
    writeln!(page, "- Role: {}\n- Applies to: {}", function.role, format_kinds(&function.kinds)).ok();
    if !function.related_kinds.is_empty() {
        writeln!(page, "- Also reads: {}", format_kinds(&function.related_kinds)).ok();
    }
    if function.reads_previous {
        page += "- Compares with the baseline\n";
    }
    if !function.parameters.is_empty() {
        page += "\n## Parameters\n\n";
        page.extend(function.parameters.iter().map(|parameter| format_parameter(parameter, escape)));
    }
    page.extend(function.checks.iter().map(|check| format_check(check, escape)));
    page
}

fn format_parameter(parameter: &ParameterInfo, escape: fn(&str) -> String) -> String {
    let mut attributes =
        vec![if parameter.choices.is_empty() { parameter.value_type.into() } else { parameter.choices.join(" or ") }];
    attributes.extend(parameter.required.then(|| "required".into()));
    attributes.extend(parameter.repeated.then(|| "may repeat".into()));
    attributes.extend(parameter.default.as_ref().map(|default| format!("default {default}")));
    format!("- `{}` ({}): {}\n", parameter.name, escape(&attributes.join("; ")), escape(&parameter.description))
}

fn format_check(check: &CheckInfo, escape: fn(&str) -> String) -> String {
    let mut section = format!("\n## {}\n\n**Finds** ({}): {}\n\n", check.id, check.severity, escape(&check.finds));
    writeln!(section, "**Why it matters:** {}\n", escape(&check.why)).ok();
    match &check.before {
        Some(before) if before.trim().is_empty() => section += "The resources in these examples are new.\n\n",
        Some(before) => section += &format!("Before:\n\n{}\n", format_code_block("yaml", before)),
        None => {}
    }
    let (bad, good) = (format_code_block("yaml", &check.bad), format_code_block("yaml", &check.good));
    section + &format!("Bad:\n\n{bad}\nGood:\n\n{good}\n**Source:** {}\n", escape(&check.source))
}
