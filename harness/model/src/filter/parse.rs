//! The filter parser. No rule is recursive, so no input can overflow the stack.

use std::cmp::Ordering::{Equal, Greater, Less};

use regex::RegexBuilder;
use serde_json::Value;
use winnow::ascii::{dec_uint, digit1, multispace0, multispace1};
use winnow::combinator::{alt, delimited, not, opt, preceded, separated, terminated};
use winnow::error::EmptyError;
use winnow::prelude::*;
use winnow::token::{one_of, take_till, take_while};

use super::path::{Path, Step};
use super::term::{EQUAL, Identity, NOT_EQUAL, Operand, Predicate, Subject, Term};
use super::{FilterError, MAX_LENGTH, MAX_LIST_VALUES, MAX_TERMS};

/// The size limit of one compiled regex.
const MAX_PATTERN_BYTES: usize = 1 << 20;

type ParseResult<T> = Result<T, EmptyError>;

/// The remaining input and the error message.
struct SyntaxError<'a>(&'a str, String);

pub(super) fn parse_terms(text: &str) -> Result<Vec<Term>, FilterError> {
    parse_conjunction(text).map_err(|SyntaxError(rest, reason)| FilterError {
        column: text[..text.len() - rest.len()].chars().count() + 1,
        near: rest.chars().take(24).collect(),
        reason,
    })
}

/// Runs `rule` and skips trailing whitespace. An error points at the start of the rule.
fn expect<'a, T>(
    input: &mut &'a str,
    rule: impl Parser<&'a str, T, EmptyError>,
    description: &str,
) -> Result<T, SyntaxError<'a>> {
    let start = *input;
    terminated(rule, multispace0).parse_next(input).map_err(|_| SyntaxError(start, format!("expected {description}")))
}

fn parse_conjunction(text: &str) -> Result<Vec<Term>, SyntaxError<'_>> {
    if text.len() > MAX_LENGTH {
        return Err(SyntaxError(text, format!("a filter has at most {MAX_LENGTH} bytes")));
    }
    let input = &mut text.trim_start_matches([' ', '\t', '\r', '\n']);
    let mut terms = Vec::new();
    while !input.is_empty() {
        if terms.len() == MAX_TERMS {
            return Err(SyntaxError(input, format!("a filter has at most {MAX_TERMS} terms")));
        }
        if !terms.is_empty() {
            expect(input, keyword("AND"), "AND (there is no OR or grouping; try IN or ~)")?;
        }
        let subject = parse_subject(input)?;
        terms.push(Term { predicate: parse_predicate(input, &subject)?, subject });
    }
    Ok(terms)
}

fn keyword<'a>(word: &'static str) -> impl Parser<&'a str, &'a str, EmptyError> {
    terminated(word, not(one_of(|character: char| character.is_alphanumeric())))
}

fn parse_subject<'a>(input: &mut &'a str) -> Result<Subject, SyntaxError<'a>> {
    if input.starts_with("ConfigHub.") {
        let part = alt((
            keyword("ResourceType").value(Identity::Type),
            keyword("ResourceName").value(Identity::Name),
            keyword("ResourceNameWithoutScope").value(Identity::NameWithoutScope),
            keyword("ResourceNameStableCore").value(Identity::NameStableCore),
            keyword("ResourceCategory").value(Identity::Category),
        ));
        let choices = "ConfigHub.ResourceType, .ResourceName, .ResourceNameWithoutScope, .ResourceNameStableCore \
                       or .ResourceCategory";
        return expect(input, preceded("ConfigHub.", part).map(Subject::Identity), choices);
    }
    let length = delimited(("LEN(", multispace0), parse_path, (multispace0, ')')).map(Subject::Length);
    expect(input, alt((length, parse_path.map(Subject::Field))), "a path, such as metadata.name")
}

fn parse_predicate<'a>(input: &mut &'a str, subject: &Subject) -> Result<Predicate, SyntaxError<'a>> {
    let word = alt((
        keyword("LIKE"),
        keyword("ILIKE"),
        keyword("IN"),
        ("NOT", multispace1, keyword("LIKE")).value("NOT LIKE"),
        ("NOT", multispace1, keyword("ILIKE")).value("NOT ILIKE"),
        ("NOT", multispace1, keyword("IN")).value("NOT IN"),
        ("IS", multispace1, keyword("NULL")).value("IS NULL"),
        ("IS", multispace1, "NOT", multispace1, keyword("NULL")).value("IS NOT NULL"),
    ));
    let start = *input;
    let symbol = take_while(1..=3, ('=', '!', '<', '>', '~', '*', '?'));
    let operators = "one of = != < <= > >= LIKE ILIKE ~ ~* !~ !~* IN, NOT LIKE, NOT IN, IS NULL or IS NOT NULL";
    let operator = expect(input, alt((word, symbol)), operators)?;
    let negated = operator.contains("NOT") || operator.starts_with('!');
    let orderings: &[_] = match operator {
        "IS NULL" | "IS NOT NULL" => return Ok(Predicate::Null { negated }),
        "IN" | "NOT IN" => return Ok(Predicate::OneOf { values: parse_list(input)?.into_iter().collect(), negated }),
        "?" => return Ok(Predicate::Contains(expect(input, parse_quoted, QUOTED_DESCRIPTION)?.to_owned())),
        "LIKE" | "NOT LIKE" | "~~" | "!~~" => return parse_pattern(input, like_to_regex, false, negated),
        "ILIKE" | "NOT ILIKE" => return parse_pattern(input, like_to_regex, true, negated),
        "~" | "!~" | "~*" | "!~*" => return parse_pattern(input, str::to_owned, operator.ends_with('*'), negated),
        "=" => EQUAL,
        "!=" => NOT_EQUAL,
        "<" => &[Less],
        "<=" => &[Less, Equal],
        ">" => &[Greater],
        ">=" => &[Greater, Equal],
        _ => return Err(SyntaxError(start, format!("expected {operators}"))),
    };
    match parse_operand(input, subject)? {
        Operand::Literal(Value::Bool(_)) if orderings != EQUAL && orderings != NOT_EQUAL => {
            Err(SyntaxError(start, "true and false compare only with = and !=".to_owned()))
        }
        operand => Ok(Predicate::Compare(orderings, operand)),
    }
}

const QUOTED_DESCRIPTION: &str = "text in single quotes, with no quote, backslash or control character inside";

fn parse_quoted<'a>(input: &mut &'a str) -> ParseResult<&'a str> {
    let inside = take_till(0.., |character: char| matches!(character, '\'' | '"' | '\\') || character.is_control());
    delimited('\'', inside, '\'').parse_next(input)
}

fn parse_literal(input: &mut &str) -> ParseResult<Value> {
    alt((
        parse_quoted.map(Value::from),
        terminated(digit1.parse_to::<u64>(), not('.')).map(Value::from),
        alt((keyword("true"), keyword("TRUE"))).value(Value::Bool(true)),
        alt((keyword("false"), keyword("FALSE"))).value(Value::Bool(false)),
    ))
    .parse_next(input)
}

fn parse_operand<'a>(input: &mut &'a str, subject: &Subject) -> Result<Operand, SyntaxError<'a>> {
    // Only entity filters, whose fields are capitalized, can compare two fields. Requiring the operand to look like a
    // field makes `Slug = Prod` a quoting error instead of a filter that matches nothing.
    let is_capitalized = |key: &str| key.starts_with(char::is_uppercase);
    let is_entity_field = matches!(subject, Subject::Field(path) if path.first_key().is_some_and(is_capitalized));
    let field = parse_path.with_taken().verify(|(_, text): &(Path, &str)| {
        let looks_like_field = text.contains('.') || ["Num", "ID", "Hash", "At"].iter().any(|end| text.ends_with(end));
        is_entity_field && is_capitalized(text) && looks_like_field
    });
    let operand = alt((parse_literal.map(Operand::Literal), field.map(|(path, _)| Operand::Field(path))));
    expect(input, operand, &format!("a non-negative integer, true, false, or {QUOTED_DESCRIPTION}"))
}

fn parse_list<'a>(input: &mut &'a str) -> Result<Vec<String>, SyntaxError<'a>> {
    let start = *input;
    let items = separated(1.., delimited(multispace0, parse_literal, multispace0), ',');
    let values: Vec<Value> = expect(input, delimited('(', items, ')'), "a list, such as ('a', 'b')")?;
    if values.len() > MAX_LIST_VALUES {
        return Err(SyntaxError(start, format!("a list has at most {MAX_LIST_VALUES} values")));
    }
    if values.windows(2).any(|pair| std::mem::discriminant(&pair[0]) != std::mem::discriminant(&pair[1])) {
        return Err(SyntaxError(start, "a list's values must all be of one type".to_owned()));
    }
    Ok(values.iter().filter_map(super::path::scalar_to_text).map(Into::into).collect())
}

fn parse_pattern<'a>(
    input: &mut &'a str,
    to_regex: fn(&str) -> String,
    ignore_case: bool,
    negated: bool,
) -> Result<Predicate, SyntaxError<'a>> {
    let start = *input;
    let source = to_regex(expect(input, parse_quoted, QUOTED_DESCRIPTION)?);
    match RegexBuilder::new(&source).case_insensitive(ignore_case).size_limit(MAX_PATTERN_BYTES).build() {
        Ok(regex) => Ok(Predicate::Pattern { regex, negated }),
        // The regex crate's error spans several lines; the last one has the reason.
        Err(error) => {
            Err(SyntaxError(start, format!("pattern {}", error.to_string().lines().last().unwrap_or_default())))
        }
    }
}

fn like_to_regex(pattern: &str) -> String {
    format!("(?s)^{}$", regex::escape(pattern).replace('%', ".*").replace('_', "."))
}

fn parse_path(input: &mut &str) -> ParseResult<Path> {
    // An entity's label and annotation keys may contain unescaped dots.
    let whole_key = (parse_key, take_while(0.., |character| character == '.' || is_key_char(character)));
    let labelled =
        (alt(("Labels", "Annotations")), '.', whole_key).map(|(map, _, (head, tail)): (&str, _, (String, &str))| {
            vec![Step::Key(map.to_owned()), Step::Key(head + tail)]
        });
    let steps: Vec<Vec<Step>> =
        separated(1.., alt((labelled, parse_step.map(|step| vec![step]))), '.').parse_next(input)?;
    let optional: Option<Vec<Step>> =
        opt(preceded(".|", separated(1.., parse_key.map(Step::Key), '.'))).parse_next(input)?;
    Ok(Path { steps: steps.concat(), optional: optional.unwrap_or_default() })
}

/// A step may bind its match to a parameter, as in `?name:p=x`. Filters ignore the binding.
fn parse_step(input: &mut &str) -> ParseResult<Step> {
    let value = || {
        take_till(1.., |character: char| {
            matches!(character, '.' | '#' | ';' | '=' | '!' | '<' | '>') || character.is_whitespace()
        })
    };
    let binding = || opt((':', parse_key));
    alt((
        ("*?", parse_key, binding(), opt(preceded('=', value())))
            .map(|(_, key, _, value)| Step::Every { key, value: value.filter(|value| *value != "*").map(unescape) }),
        ('*', opt(("@:", parse_key))).map(|_| Step::Each { prefix: String::new() }),
        ('?', parse_key, binding(), '=', value(), opt(preceded(";@", dec_uint))).map(
            |(_, key, _, _, value, fallback)| match value {
                "*" => Step::Every { key, value: None },
                _ => Step::First { key, value: unescape(value), fallback },
            },
        ),
        delimited('@', parse_key, binding()).map(Step::Key),
        (parse_key, opt('*'))
            .map(|(key, star)| if star.is_some() { Step::Each { prefix: key } } else { Step::Key(key) }),
    ))
    .parse_next(input)
}

fn is_key_char(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-' | '/' | '$')
}

fn parse_key(input: &mut &str) -> ParseResult<String> {
    let fragment = alt((take_while(1.., is_key_char), "~0", "~1", "~2"));
    winnow::combinator::repeat::<_, _, (), _, _>(1.., fragment).take().map(unescape).parse_next(input)
}

fn unescape(key: &str) -> String {
    key.replace("~1", ".").replace("~2", "/").replace("~0", "~")
}
