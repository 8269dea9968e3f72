//! The constraints that AWS puts on one field.

use cubfn_eks::Managed;
use cubfn_sdk::{Field, Output, Severity};

use super::checks::API_VALUE;
use super::formats::StringFormat;
use super::identifiers;
use crate::fields::{get_leaf_key, is_misspelt, quote_value, read_integer, read_string, suggest_choice};

/// An AWS constraint on one field.
pub enum Rule {
    /// An enum to which AWS may add values.
    OpenEnum(&'static [&'static str]),
    /// An enum that is known to be complete.
    ClosedEnum(&'static [&'static str]),
    Between(i64, i64),
    Minimum(i64),
    /// An integer whose range another check validates.
    Integer,
    /// The maximum number of list items.
    MaxItems(usize),
    /// The maximum number of characters.
    MaxLength(usize),
    Format(StringFormat),
    /// An id that starts with this prefix.
    IdPrefix(&'static str),
    /// An IAM ARN of one of these resource types, in the partition of the resource's region.
    IamArn(&'static [&'static str]),
    /// A function that reports its own findings.
    Custom(fn(Managed, &Field, &mut Output)),
}

impl Rule {
    pub fn check(&self, resource: Managed, field: &Field, output: &mut Output) {
        if let Self::Custom(check) = self {
            check(resource, field, output);
        } else if let Self::OpenEnum(choices) | Self::ClosedEnum(choices) = self {
            check_enum(field, choices, matches!(self, Self::ClosedEnum(_)), output);
        } else if let Some((violation, advice)) = self.find_violation(resource, field) {
            output.report(&API_VALUE, field, format!("{} {violation}", get_leaf_key(field)), advice);
        }
    }

    /// The violation, as text that follows the field's key, and the advice.
    fn find_violation(&self, resource: Managed, field: &Field) -> Option<(String, String)> {
        // Controllers do not send an empty string.
        let value = || read_string(field).filter(|value| !value.is_empty());
        let describe_mismatch = |value, expected: &str| {
            (format!("is {}, which AWS rejects", quote_value(value)), format!("Use {expected}."))
        };
        match *self {
            // Crossplane's CRDs type every number as a float. For other dialects, `vet-eks-schema` reports fractions.
            Self::Between(..) | Self::Minimum(_) | Self::Integer
                if field.json().is_number() && field.int().is_none() && resource.dialect().is_crossplane() =>
            {
                Some((format!("is {}, but AWS requires an integer", field.json()), "Use an integer.".into()))
            }
            Self::Between(min, max) => {
                read_integer(field).filter(|actual| !(min..=max).contains(actual)).map(|actual| {
                    (format!("is {actual}, outside {min} to {max}"), format!("Use a number from {min} to {max}."))
                })
            }
            Self::Minimum(min) => read_integer(field)
                .filter(|&actual| actual < min)
                .map(|actual| (format!("is {actual}, below {min}"), format!("Use {min} or more."))),
            Self::MaxItems(max) => field.json().as_array().map(<[_]>::len).filter(|&count| count > max).map(|count| {
                (format!("has {count} items, and AWS accepts at most {max}"), format!("Keep at most {max}."))
            }),
            Self::MaxLength(max) => {
                value().map(|value| value.chars().count()).filter(|&length| length > max).map(|length| {
                    (format!("has {length} characters, and AWS accepts at most {max}"), format!("Shorten it to {max}."))
                })
            }
            Self::Format(string_format) => value()
                .filter(|value| !(string_format.is_valid)(value))
                .map(|value| describe_mismatch(value, string_format.expected)),
            Self::IdPrefix(prefix) => value().filter(|value| !value.starts_with(prefix)).map(|value| {
                describe_mismatch(value, &format!("the id that AWS assigned, which starts with {prefix}"))
            }),
            Self::IamArn(types) => {
                let partition = identifiers::get_partition(resource);
                value().filter(|value| !identifiers::is_iam_arn(value, partition, types)).map(|value| {
                    let arn = format!("arn:{}:iam::ACCOUNT:{}/NAME", partition.unwrap_or("aws"), types.join("|"));
                    describe_mismatch(value, &format!("an ARN of the form {arn}"))
                })
            }
            Self::Integer | Self::OpenEnum(_) | Self::ClosedEnum(_) | Self::Custom(_) => None,
        }
    }
}

fn check_enum(field: &Field, choices: &[&str], is_complete: bool, output: &mut Output) {
    let Some(value) = read_string(field).filter(|value| !value.is_empty() && !choices.contains(value)) else { return };
    let subject = format!("{} is {}", get_leaf_key(field), quote_value(value));
    // No release of AWS's API adds a value with spaces or punctuation to an enum of identifiers.
    let is_identifier = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let is_malformed = !is_identifier(value) && choices.iter().all(|choice| is_identifier(choice));
    if is_complete || is_malformed || is_misspelt(value, choices) {
        output.report(
            &API_VALUE,
            field,
            format!("{subject}, which AWS does not recognize"),
            suggest_choice(value, choices),
        );
    } else {
        let message = format!("{subject}, which is either invalid or newer than cubfn's table");
        let advice = format!("Check it against the AWS API reference. The known values are {}.", choices.join(", "));
        output.report(&API_VALUE, field, message, advice).severity(Severity::Medium);
    }
}
