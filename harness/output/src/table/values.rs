//! Formats the fields of a view as table cells.

use cubfn_reports::Text;
use serde_json::Value;

/// Formats `value` as a table cell; an empty value becomes `-`.
pub fn format_cell(value: &dyn CellValue) -> String {
    Some(value.to_text()).filter(|text| !text.is_empty()).unwrap_or_else(|| "-".into())
}

/// Joins `items` with commas.
pub fn format_list<'a, T: CellValue + 'a>(items: impl IntoIterator<Item = &'a T>) -> String {
    items.into_iter().map(|item| format_cell(item)).collect::<Vec<_>>().join(",")
}

pub trait CellValue {
    /// Returns an empty string for an absent value.
    fn to_text(&self) -> String;
}

macro_rules! display_as_cell {
    ($($name:ty),+) => {$(
        impl CellValue for $name {
            fn to_text(&self) -> String {
                self.to_string()
            }
        }
    )+};
}

display_as_cell!(String, Text, i64, usize);

impl CellValue for bool {
    fn to_text(&self) -> String {
        if *self { "yes" } else { "no" }.into()
    }
}

impl<T: CellValue> CellValue for Option<T> {
    fn to_text(&self) -> String {
        self.as_ref().map(T::to_text).unwrap_or_default()
    }
}

impl<T: CellValue> CellValue for Vec<T> {
    fn to_text(&self) -> String {
        format_list(self)
    }
}

impl CellValue for Value {
    fn to_text(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Bool(flag) => flag.to_text(),
            Self::Number(number) => number.to_string(),
            Self::String(text) => text.clone(),
            Self::Array(items) => format_list(items),
            Self::Object(entries) => {
                entries.iter().map(|(key, value)| format!("{key}={}", format_cell(value))).collect::<Vec<_>>().join(",")
            }
        }
    }
}
