//! Parser for the subset of Go's `text/template` that arguments use.

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;
use winnow::ascii::{dec_int, multispace0, multispace1};
use winnow::combinator::{alt, delimited, opt, preceded, repeat};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{any, none_of, take_till, take_until, take_while};

/// Maximum combined nesting depth of parentheses and blocks.
const MAX_DEPTH: usize = 32;

pub enum Node {
    Text(String),
    Print(Pipeline),
    /// `if`, or `with`, which also sets dot to the condition's value.
    Branch {
        condition: Pipeline,
        sets_dot: bool,
        then: Vec<Node>,
        otherwise: Vec<Node>,
    },
}

/// A list of commands, each a function or value followed by its arguments. Each result is the last argument of the next
/// command.
pub type Pipeline = Vec<Vec<Operand>>;

pub enum Operand {
    Literal(Value),
    Function(String),
    /// `.a.b`, `$.a.b` or `(pipeline).a.b`.
    Fields(FieldBase, Vec<String>),
}

pub enum FieldBase {
    Dot,
    Root,
    Result(Pipeline),
}

/// The token that ended a list of nodes. The input is positioned just after its keyword.
enum Terminator {
    EndOfInput,
    End,
    Else,
}

type ParseResult<T> = Result<T, EmptyError>;

pub fn parse_template(text: &str) -> Result<Vec<Node>> {
    let mut input = text;
    let parsed = parse_nodes(&mut input, 0).and_then(|(nodes, terminator)| {
        ensure!(matches!(terminator, Terminator::EndOfInput), "an `end` or `else` with no `if` or `with`");
        Ok(nodes)
    });
    parsed.map_err(|error| anyhow!("at column {}: {error}", text[..text.len() - input.len()].chars().count() + 1))
}

/// Applies `parser`. Consumes no input if it does not match.
fn accept<'a, T>(input: &mut &'a str, parser: impl Parser<&'a str, T, EmptyError>) -> Option<T> {
    opt(parser).parse_next(input).ok().flatten()
}

fn parse_nodes(input: &mut &str, depth: usize) -> Result<(Vec<Node>, Terminator)> {
    let mut nodes = Vec::new();
    loop {
        let (text, rest) = input.split_at(input.find("{{").unwrap_or(input.len()));
        *input = rest;
        let trims = accept(input, ("{{-", multispace1)).is_some();
        nodes.push(Node::Text(if trims { text.trim_end_matches([' ', '\t', '\r', '\n']) } else { text }.into()));
        if !trims && accept(input, "{{").is_none() {
            return Ok((nodes, Terminator::EndOfInput));
        }
        if accept(input, ("/*", take_until(0.., "*/"), "*/")).is_some() {
            parse_closing_delimiter(input)?;
            continue;
        }
        match parse_keyword(input) {
            Some("end") => return Ok((nodes, Terminator::End)),
            Some("else") => return Ok((nodes, Terminator::Else)),
            Some(word) => nodes.push(parse_branch(input, word, depth + 1)?),
            None => {
                nodes.push(Node::Print(parse_pipeline(input, depth)?));
                parse_closing_delimiter(input)?;
            }
        }
    }
}

fn parse_keyword<'a>(input: &mut &'a str) -> Option<&'a str> {
    let keywords = ["if", "with", "else", "end", "range", "define", "template", "block", "break", "continue"];
    accept(input, preceded(multispace0, parse_identifier.verify(|word: &str| keywords.contains(&word))))
}

fn parse_branch(input: &mut &str, word: &str, depth: usize) -> Result<Node> {
    ensure!(matches!(word, "if" | "with"), "`{word}` is not supported; `if` and `with` are");
    let condition = parse_pipeline(input, depth)?;
    parse_closing_delimiter(input)?;
    let node = |then, otherwise| Node::Branch { condition, sets_dot: word == "with", then, otherwise };
    let (then, mut terminator) = parse_nodes(input, depth)?;
    let mut otherwise = Vec::new();
    if let Terminator::Else = terminator {
        if let Some(chained) = parse_keyword(input) {
            ensure!(chained == word, "`else {chained}` cannot follow `{word}`");
            return Ok(node(then, vec![parse_branch(input, chained, depth + 1)?]));
        }
        parse_closing_delimiter(input)?;
        (otherwise, terminator) = parse_nodes(input, depth)?;
    }
    ensure!(matches!(terminator, Terminator::End), "`{word}` needs an `end`");
    parse_closing_delimiter(input)?;
    Ok(node(then, otherwise))
}

fn parse_closing_delimiter(input: &mut &str) -> Result<()> {
    let closed = accept(input, alt(((multispace1, "-}}", multispace0).void(), (multispace0, "}}").void())));
    closed.ok_or_else(|| anyhow!("expected }}}}"))
}

fn parse_pipeline(input: &mut &str, depth: usize) -> Result<Pipeline> {
    ensure!(depth <= MAX_DEPTH, "nested more than {MAX_DEPTH} deep");
    let mut commands = Vec::new();
    loop {
        accept(input, multispace0);
        let Some(first) = parse_operand(input, depth)? else { bail!("expected a value or a function") };
        let mut command = vec![first];
        loop {
            // Whitespace before `-}}` is part of the trim marker.
            let checkpoint = *input;
            match accept(input, multispace1).map(|_| parse_operand(input, depth)).transpose()?.flatten() {
                Some(argument) => command.push(argument),
                None => break *input = checkpoint,
            }
        }
        commands.push(command);
        if accept(input, (multispace0, '|')).is_none() {
            return Ok(commands);
        }
    }
}

fn parse_operand(input: &mut &str, depth: usize) -> Result<Option<Operand>> {
    let parse_fields = |input: &mut &str| -> Vec<String> {
        std::iter::from_fn(|| accept(input, preceded('.', parse_identifier)).map(String::from)).collect()
    };
    if accept(input, '(').is_some() {
        let inner = parse_pipeline(input, depth + 1)?;
        ensure!(accept(input, (multispace0, ')')).is_some(), "expected )");
        return Ok(Some(Operand::Fields(FieldBase::Result(inner), parse_fields(input))));
    }
    if accept(input, '$').is_some() {
        ensure!(accept(input, parse_identifier).is_none(), "variables other than $ are not supported");
        return Ok(Some(Operand::Fields(FieldBase::Root, parse_fields(input))));
    }
    if input.starts_with('.') {
        let fields = parse_fields(input);
        if fields.is_empty() {
            accept(input, '.');
        }
        return Ok(Some(Operand::Fields(FieldBase::Dot, fields)));
    }
    let word = parse_identifier.map(|word| match word {
        "true" | "false" => Operand::Literal((word == "true").into()),
        name => Operand::Function(name.into()),
    });
    let raw = delimited('`', take_till(0.., '`'), '`').map(Value::from);
    let literal = alt((parse_quoted_string.map(Value::from), raw, dec_int::<_, i64, _>.map(Value::from)));
    Ok(accept(input, alt((literal.map(Operand::Literal), word))))
}

fn parse_identifier<'a>(input: &mut &'a str) -> ParseResult<&'a str> {
    let word = take_while(1.., |character: char| character.is_alphanumeric() || character == '_');
    word.verify(|word: &str| !word.starts_with(|first: char| first.is_ascii_digit())).parse_next(input)
}

fn parse_quoted_string(input: &mut &str) -> ParseResult<String> {
    let escaped = preceded('\\', any).verify_map(|character| match character {
        'n' => Some('\n'),
        't' => Some('\t'),
        'r' => Some('\r'),
        '"' | '\\' => Some(character),
        _ => None,
    });
    delimited('"', repeat(0.., alt((none_of(['"', '\\', '\n']), escaped))), '"').parse_next(input)
}
