//! Kubernetes' named formats: `format.dns1123Label().validate(name)` returns none, or a list of error messages.

use cel::common::types::{CelList, CelOptional, CelString};
use cel::common::value::CowVal;
use cel::{Env, add_member_overload, add_overload};

use super::patterns::compile_regex;
use super::{CelResult, DeclarationResult, to_cel_strings, url};

#[derive(Clone, Debug, PartialEq)]
struct Format(&'static str);

opaque!(Format, "kubernetes.NamedFormat");

const FORMAT_NAMES: [&str; 13] = [
    "dns1123Label",
    "dns1123Subdomain",
    "dns1035Label",
    "dns1123LabelPrefix",
    "dns1123SubdomainPrefix",
    "dns1035LabelPrefix",
    "qualifiedName",
    "labelValue",
    "uri",
    "uuid",
    "byte",
    "date",
    "datetime",
];

pub fn declare(env: &mut Env) -> DeclarationResult {
    for name in FORMAT_NAMES {
        let function = format!("format.{name}");
        env.add_overload_with(&function, &function, vec![], move |_| Ok(CowVal::owned(Format(name))))?;
    }
    add_overload!(env, fn named: (CelString) -> CelOptional, name = "format.named")?;
    add_member_overload!(env, fn validate: (Format, CelString) -> Result<CelOptional>)
}

fn named(name: &CelString) -> CelOptional<'static> {
    let known = FORMAT_NAMES.into_iter().find(|known| *known == name.inner());
    known.map_or_else(CelOptional::none, |name| CelOptional::of(Box::new(Format(name))))
}

fn validate(this: &Format, text: &CelString) -> CelResult<CelOptional<'static>> {
    if matches_format(this.0, text)? {
        return Ok(CelOptional::none());
    }
    let message = format!("does not match the {} format", this.0);
    Ok(CelOptional::of(Box::new(CelList::from(to_cel_strings([message.as_str()].into_iter())))))
}

fn matches_format(format: &str, text: &str) -> CelResult<bool> {
    const LABEL: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    let matches_pattern = |pattern: &str, max_length: usize| {
        Ok(text.len() <= max_length && compile_regex(&format!("^(?:{pattern})$"))?.is_match(text))
    };
    if let Some(base_format) = format.strip_suffix("Prefix") {
        // A prefix may end in a dash, because a suffix is appended to it.
        let stem = text.strip_suffix('-').filter(|stem| !stem.is_empty());
        return matches_format(base_format, &stem.map_or_else(|| text.to_owned(), |stem| format!("{stem}a")));
    }
    match format {
        "dns1123Label" => matches_pattern(LABEL, 63),
        "dns1123Subdomain" => matches_pattern(&format!(r"{LABEL}(\.{LABEL})*"), 253),
        "dns1035Label" => matches_pattern("[a-z]([-a-z0-9]*[a-z0-9])?", 63),
        "labelValue" => matches_pattern("(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?", 63),
        "qualifiedName" => {
            let (prefix, name) = text.split_once('/').unwrap_or(("a", text));
            Ok(!name.is_empty() && matches_format("labelValue", name)? && matches_format("dns1123Subdomain", prefix)?)
        }
        "uri" => Ok(url::parse(text).is_some()),
        "uuid" => matches_pattern("(?i-u)[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", 36),
        "byte" => {
            matches_pattern("([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|[A-Za-z0-9+/]{4})", usize::MAX)
        }
        "date" => Ok(matches_pattern("[0-9]{4}-[0-9]{2}-[0-9]{2}", 10)? && is_valid_date(text)),
        _ => {
            let time = r".{10}[Tt]([01][0-9]|2[0-3])(:[0-5][0-9]){2}(\.[0-9]+)?([Zz]|[-+][0-9]{2}:[0-9]{2})";
            Ok(matches_pattern(time, usize::MAX)? && matches_format("date", text.get(..10).unwrap_or_default())?)
        }
    }
}

fn is_valid_date(date: &str) -> bool {
    let [year, month, day] = [0..4, 5..7, 8..10].map(|digits| date[digits].parse::<u32>().unwrap_or_default());
    let is_leap_year = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let last_day = match month {
        2 => 28 + u32::from(is_leap_year),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=last_day).contains(&day)
}
