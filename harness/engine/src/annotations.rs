//! Reads the exceptions that a resource declares in its annotations.

use cubfn_model::Resource;
use jiff::civil::Date;
use serde_json::Value;

/// Annotation key prefix, followed by a check id. The value is the reason.
const REASON_ANNOTATION: &str = "cubfn/except.";
/// Annotation key prefix, followed by a check id. The value is the last day on which the exception applies.
const EXPIRY_ANNOTATION: &str = "cubfn/expires.";

#[derive(Clone)]
pub(crate) struct Suppression {
    pub reason: String,
    pub expires: Option<Date>,
}

/// Returns the check id and suppression of each exception annotation, or an error message if it is invalid.
pub(crate) fn read_annotations(resource: &Resource) -> Vec<Result<(String, Suppression), String>> {
    if !resource.json.contains(REASON_ANNOTATION) {
        return Vec::new();
    }
    let json: Value = serde_json::from_str(&resource.json).unwrap_or_default();
    let annotations = &json["metadata"]["annotations"];
    let read = |(key, reason): (&String, &Value)| {
        let check = key.strip_prefix(REASON_ANNOTATION)?;
        let expiry_key = format!("{EXPIRY_ANNOTATION}{check}");
        let expires = annotations.get(&expiry_key).map(|date| date.as_str().unwrap_or_default().parse()).transpose();
        Some(match (reason.as_str().filter(|reason| !reason.trim().is_empty()), expires) {
            (Some(reason), Ok(expires)) => Ok((check.into(), Suppression { reason: reason.into(), expires })),
            (None, _) => Err(format!("the annotation {key} needs a reason as its value")),
            (_, Err(_)) => Err(format!("the annotation {expiry_key} must be a date, as YYYY-MM-DD")),
        })
    };
    annotations.as_object().into_iter().flatten().filter_map(read).collect()
}
