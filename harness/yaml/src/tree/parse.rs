//! Runs the parser over a stream of YAML documents or of JSON objects.

use std::ops::Range;

use granit_parser::{ErrorKind, Event, Parser, ScanError};
use serde::de::IgnoredAny;

use super::Tree;
use super::build::{Builder, format_depth_error};
use crate::error::{Error, Result};
use crate::lines::{BOM, Lines};
use crate::{MAX_DOCUMENTS, MAX_UNIT_BYTES};

pub(super) const SPECIAL_SPACE_ERROR: &str = "a no-break or invisible space is used where YAML requires an ASCII space";

/// Non-ASCII whitespace, common in text copied from web pages and word processors.
pub(super) fn is_special_space(character: char) -> bool {
    !character.is_ascii() && (character.is_whitespace() || character == '\u{200b}')
}

impl<'a> Tree<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        Self::parse_with(text, &mut |_| Ok(()))
    }

    /// Calls `visit` with one document at a time, so that only one is in memory.
    pub fn for_each_document(text: &'a str, mut visit: impl FnMut(&Tree) -> Result<()>) -> Result<()> {
        let mut visit_and_clear = |tree: &mut Tree| {
            visit(tree)?;
            tree.documents.clear();
            tree.nodes.clear();
            tree.unescaped.clear();
            Ok(())
        };
        Self::parse_with(text, &mut visit_and_clear).map(drop)
    }

    /// Not generic, so that the parser is compiled once, here, and inlined into its only caller.
    fn parse_with(text: &'a str, visit: &mut dyn FnMut(&mut Tree) -> Result<()>) -> Result<Self> {
        if text.len() > MAX_UNIT_BYTES {
            return Err(Error::too_large());
        }
        if let Some(offset) = text.find('\0') {
            return Err(Error::at_offset(
                text,
                offset,
                "a NUL byte: this is binary, or UTF-16 without a byte-order mark",
            ));
        }
        let mut document_count = 0;
        let mut after_document = |tree: &mut Tree| {
            document_count += 1;
            if document_count > MAX_DOCUMENTS {
                return Err(Error::without_position(format!(
                    "more than the limit of {MAX_DOCUMENTS} documents in one Unit"
                )));
            }
            visit(tree)
        };
        let mut builder = Builder::new(text);
        let mut start = 0;
        while start < text.len() {
            builder.start_chunk(start);
            let chunk = start..find_chunk_end(text, start);
            let options = granit_parser::options! { emit_anchor_events: true };
            for event in Parser::new_from_str_with_options(&text[chunk.clone()], options) {
                let (event, span) = event.map_err(|error| diagnose_error(text, &chunk, &error))?;
                match event {
                    Event::DocumentEnd { .. } => after_document(&mut builder.tree)?,
                    event => builder.add_event(event, &span)?,
                }
            }
            start = chunk.end;
        }
        Ok(builder.tree)
    }
}

/// The end of the chunk to parse next: one JSON object, since Kubernetes accepts concatenated objects, or one YAML
/// document.
fn find_chunk_end(text: &str, start: usize) -> usize {
    let rest = text[start..].trim_start_matches(BOM).trim_ascii_start();
    let start = text.len() - rest.len();
    let mut objects = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
    if rest.starts_with('{') && matches!(objects.next(), Some(Ok(_))) {
        let next = text.skip_whitespace(start + objects.byte_offset());
        if text.byte_at(next) == Some(b'{') {
            return next;
        }
    }
    // Most files have one document, and a single search is faster than scanning each line.
    if !rest.contains("---") {
        return text.len();
    }
    let is_marker = |line: &str| {
        line.strip_prefix("---")
            .is_some_and(|rest| rest.chars().all(char::is_whitespace) || rest.starts_with([' ', '\t']))
    };
    let (mut offset, mut is_after_marker) = (start, false);
    for line in rest.split_inclusive('\n') {
        let without_bom = line.trim_start_matches(BOM);
        if without_bom.starts_with('%') || without_bom.contains("\r%") {
            // A directive belongs with the document after it.
            return text.len();
        }
        // Where files were joined around a `---`, a later one may still start with its byte-order mark.
        if offset > start && (is_marker(without_bom) || is_after_marker && without_bom.len() < line.len()) {
            return offset;
        }
        (offset, is_after_marker) = (offset + line.len(), is_marker(without_bom));
    }
    text.len()
}

/// Converts the parser's `error`, reporting its likely cause instead if the line reveals one.
fn diagnose_error(text: &str, chunk: &Range<usize>, error: &ScanError) -> Error {
    let offset = text.floor_char_boundary(chunk.start + error.marker().byte_offset().unwrap_or(0));
    let line = &text[text.line_start(offset)..text.line_end(offset)];
    // A line misparsed as the start of a multi-line scalar fails only on the next line that has content.
    let is_content = |line: &&str| !line.trim_ascii().is_empty() && !line.trim_ascii().starts_with('#');
    let previous = text[..text.line_start(offset)].rsplit(['\n', '\r']).find(is_content).unwrap_or_default();
    let recent = [previous, line];
    let indentation = &line[..line.len() - line.trim_start().len()];
    let has_line = |marker: &str| text.lines().any(|line| line.starts_with(marker));
    let message = match error.kind() {
        ErrorKind::RecursionLimitExceeded => format_depth_error(),
        _ if has_line("<<<<<<< ") && has_line(">>>>>>> ") => "an unresolved merge conflict".into(),
        _ if indentation.contains('\t') => "a tab is used for indentation; YAML allows only spaces".into(),
        _ if recent.iter().any(|line| line.contains(is_special_space)) => SPECIAL_SPACE_ERROR.into(),
        _ if line.starts_with("```") => "a Markdown code fence; remove it".into(),
        _ if recent.iter().any(|line| line.trim_start().starts_with("//")) => {
            "a `//` comment, which neither JSON nor YAML supports".into()
        }
        ErrorKind::UnexpectedCharacter { .. } => "a value cannot start with this character; quote it".into(),
        _ if ["{{", "%{", "{%"].iter().any(|opener| line.contains(opener)) => {
            format!("{}; if this is a template, render it first", error.info())
        }
        _ => error.info(),
    };
    Error::at_offset(text, offset, message)
}
