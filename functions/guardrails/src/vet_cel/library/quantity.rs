//! Kubernetes quantities, such as `100m` and `1.5Gi`.

use cel::common::types::{CelBool, CelDouble, CelInt, CelString};
use cel::{Env, ExecutionError, add_member_overload, add_overload};

use super::{CelResult, DeclarationResult};

/// In units of 1e-9. Kubernetes rounds finer values away from zero.
#[derive(Clone, Debug, PartialEq)]
struct Quantity(i128);

opaque!(Quantity, "kubernetes.Quantity");

const NANOS_PER_UNIT: i128 = 1_000_000_000;

pub fn declare(env: &mut Env) -> DeclarationResult {
    add_overload!(env, fn quantity: (CelString) -> Result<Quantity>)?;
    add_overload!(env, fn is_quantity: (CelString) -> CelBool)?;
    add_overload!(env, fn sign: (Quantity) -> CelInt)?;
    add_member_overload!(env, fn sign: (Quantity) -> CelInt)?;
    add_member_overload!(env, fn is_greater_than: (Quantity, Quantity) -> CelBool)?;
    add_member_overload!(env, fn is_less_than: (Quantity, Quantity) -> CelBool)?;
    add_member_overload!(env, fn compare_to: (Quantity, Quantity) -> CelInt)?;
    add_member_overload!(env, fn is_integer: (Quantity) -> CelBool)?;
    add_member_overload!(env, fn as_integer: (Quantity) -> Result<CelInt>)?;
    add_member_overload!(env, fn as_approximate_float: (Quantity) -> CelDouble)?;
    add_member_overload!(env, fn add: (Quantity, Quantity) -> Result<Quantity>)?;
    add_member_overload!(env, fn add_int: (Quantity, CelInt) -> Result<Quantity>, name = "add")?;
    add_member_overload!(env, fn sub: (Quantity, Quantity) -> Result<Quantity>)?;
    add_member_overload!(env, fn sub_int: (Quantity, CelInt) -> Result<Quantity>, name = "sub")
}

fn parse(text: &str) -> Option<Quantity> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let suffix = unsigned.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let number = &unsigned[..unsigned.len() - suffix.len()];
    let (integer_part, fraction) = number.split_once('.').unwrap_or((number, ""));
    let find_suffix_index =
        |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix).map(|index| index as i32);
    let (binary_exponent, decimal_exponent) =
        if let Some(index) = find_suffix_index(&["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
            (10 * (index + 1), 0)
        } else if let Some(index) = find_suffix_index(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
            (0, 3 * (index - 3))
        } else {
            (0, suffix.strip_prefix(['e', 'E'])?.parse::<i16>().ok()?.into())
        };
    let digits = [integer_part, fraction].concat().parse::<u128>().ok()?.checked_mul(1 << binary_exponent)?;
    let scale = decimal_exponent + 9 - i32::try_from(fraction.len()).ok()?;
    let power = 10u128.checked_pow(scale.unsigned_abs());
    let magnitude = if scale >= 0 { digits.checked_mul(power?)? } else { digits.div_ceil(power.unwrap_or(u128::MAX)) };
    let magnitude = i128::try_from(magnitude).ok()?;
    Some(Quantity(if text.starts_with('-') { -magnitude } else { magnitude }))
}

fn quantity(text: &CelString) -> CelResult<Quantity> {
    parse(text).ok_or_else(|| {
        ExecutionError::function_error("quantity", format!("{:?} is not a valid quantity", text.inner()))
    })
}

fn is_quantity(text: &CelString) -> CelBool {
    parse(text).is_some().into()
}

fn sign(this: &Quantity) -> CelInt {
    compare_to(this, &Quantity(0))
}

fn is_greater_than(this: &Quantity, other: &Quantity) -> CelBool {
    (this.0 > other.0).into()
}

fn is_less_than(this: &Quantity, other: &Quantity) -> CelBool {
    (this.0 < other.0).into()
}

fn compare_to(this: &Quantity, other: &Quantity) -> CelInt {
    (this.0.cmp(&other.0) as i64).into()
}

fn is_integer(this: &Quantity) -> CelBool {
    as_integer(this).is_ok().into()
}

fn as_integer(this: &Quantity) -> CelResult<CelInt> {
    let integer = i64::try_from(this.0 / NANOS_PER_UNIT).ok().filter(|_| this.0 % NANOS_PER_UNIT == 0);
    integer.map(Into::into).ok_or_else(|| ExecutionError::function_error("asInteger", "the quantity is not an int"))
}

fn as_approximate_float(this: &Quantity) -> CelDouble {
    (this.0 as f64 / NANOS_PER_UNIT as f64).into()
}

fn add(this: &Quantity, other: &Quantity) -> CelResult<Quantity> {
    this.0.checked_add(other.0).map(Quantity).ok_or_else(|| ExecutionError::function_error("add", "overflow"))
}

fn add_int(this: &Quantity, other: &CelInt) -> CelResult<Quantity> {
    add(this, &Quantity(i128::from(*other.inner()) * NANOS_PER_UNIT))
}

fn sub(this: &Quantity, other: &Quantity) -> CelResult<Quantity> {
    add(this, &Quantity(other.0.saturating_neg()))
}

fn sub_int(this: &Quantity, other: &CelInt) -> CelResult<Quantity> {
    add(this, &Quantity(i128::from(*other.inner()) * -NANOS_PER_UNIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_parsed_in_billionths_and_rounded_away_from_zero() {
        for (text, expected) in [
            ("100m", 100_000_000),
            ("+1.5Ki", 1536 * NANOS_PER_UNIT),
            ("-2k", -2000 * NANOS_PER_UNIT),
            ("1E", 10_i128.pow(27)),
            ("1E3", 1000 * NANOS_PER_UNIT),
            (".5", 500_000_000),
            ("1.1n", 2),
            ("-1e-99", -1),
        ] {
            assert_eq!(parse(text), Some(Quantity(expected)), "{text}");
        }
        for text in ["", "Gi", "1K", "1 Gi", "1.2.3", "--1", "1e", "1e99"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
