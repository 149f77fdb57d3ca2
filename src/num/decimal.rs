//! `Decimal`, the decimal fixed-point number type for scripts and economies.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::str::FromStr;

use fixed::types::I64F0;
use serde::{Deserialize, Serialize};

const PLACES: usize = 4;
const SCALE: i64 = 10_i64.pow(PLACES as u32);

/// A number with exactly four decimal places, up to about ±922 trillion.
///
/// Products and quotients round toward zero. Overflow saturates, and so does division by zero,
/// except that `0 / 0` is zero. Debug and release builds agree.
///
/// ```
/// use fogline::Decimal;
///
/// let fifth: Decimal = "0.2".parse()?;
/// assert_eq!(Decimal::from(5) * fifth, Decimal::ONE);
/// assert_eq!((Decimal::ONE / Decimal::from(3)).to_string(), "0.3333");
/// # Ok::<(), fogline::ParseDecimalError>(())
/// ```
// It counts ten-thousandths because, in binary fractions, 5 × 0.2 falls short of 1.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Raw", into = "Raw")]
pub struct Decimal(I64F0);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Raw(i64);

impl From<Raw> for Decimal {
    fn from(raw: Raw) -> Self {
        Self::from_raw(raw.0)
    }
}

impl From<Decimal> for Raw {
    fn from(number: Decimal) -> Self {
        Self(number.raw())
    }
}

impl Decimal {
    /// 0.
    pub const ZERO: Self = Self::from_raw(0);
    /// 1.
    pub const ONE: Self = Self::from_raw(SCALE);
    /// The least value.
    pub const MIN: Self = Self::from_raw(i64::MIN);
    /// The greatest value.
    pub const MAX: Self = Self::from_raw(i64::MAX);

    /// A whole number, saturating.
    pub const fn from_int(whole: i64) -> Self {
        Self::from_raw(whole.saturating_mul(SCALE))
    }

    /// A number of hundredths, saturating.
    pub const fn percent(hundredths: i64) -> Self {
        Self::from_raw(hundredths.saturating_mul(SCALE / 100))
    }

    /// A number of ten-thousandths.
    #[inline]
    pub const fn from_raw(ten_thousandths: i64) -> Self {
        Self(I64F0::from_bits(ten_thousandths))
    }

    /// This number in ten-thousandths.
    #[inline]
    pub const fn raw(self) -> i64 {
        self.0.to_bits()
    }

    /// The greatest whole number that is not above this one.
    pub const fn floor(self) -> i64 {
        self.raw().div_euclid(SCALE)
    }

    /// The least whole number that is not below this one.
    pub const fn ceil(self) -> i64 {
        self.floor() + (self.raw().rem_euclid(SCALE) != 0) as i64
    }

    /// The distance from zero, saturating.
    #[must_use]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The nearest float, for display only.
    pub fn to_f64(self) -> f64 {
        self.raw() as f64 / SCALE as f64
    }

    fn saturate(ten_thousandths: i128) -> Self {
        Self(I64F0::saturating_from_num(ten_thousandths))
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Decimal {
            fn from(whole: $integer) -> Self {
                Self::from_int(whole.into())
            }
        }
    )*};
}

from_integers!(i8, u8, i16, u16, i32, u32);

impl Add for Decimal {
    type Output = Self;
    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Decimal {
    type Output = Self;
    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Decimal {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul for Decimal {
    type Output = Self;
    #[inline]
    fn mul(self, other: Self) -> Self {
        // 128-bit division is a library call, and nearly every product fits in 64.
        match self.raw().checked_mul(other.raw()) {
            Some(product) => Self::from_raw(product / SCALE),
            None => Self::saturate(self.0.wide_mul(other.0).to_bits() / i128::from(SCALE)),
        }
    }
}

impl Div for Decimal {
    type Output = Self;
    #[inline]
    fn div(self, divisor: Self) -> Self {
        if let Some(quotient) =
            self.raw().checked_mul(SCALE).and_then(|it| it.checked_div(divisor.raw()))
        {
            return Self::from_raw(quotient);
        }
        let scaled = self.0.wide_mul(Self::ONE.0).to_bits();
        let infinity = scaled.saturating_mul(i128::MAX);
        Self::saturate(scaled.checked_div(divisor.raw().into()).unwrap_or(infinity))
    }
}

/// Adds in a wider type and saturates once, so the order of the terms does not matter.
impl Sum for Decimal {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        Self::saturate(terms.map(|term| i128::from(term.raw())).sum())
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.raw().unsigned_abs();
        let digits = format!("{}.{:0PLACES$}", size / SCALE as u64, size % SCALE as u64);
        f.pad_integral(self.raw() >= 0, "", digits.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a text is not a [`Decimal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseDecimalError {
    /// The text is not digits with an optional sign and point.
    #[error("not a number")]
    NotANumber,
    /// The number lies outside the type's range.
    #[error("the number is too large")]
    TooLarge,
}

/// Reads `4`, `+4`, `.5`, `5.` and `-0.0025`. A fifth decimal place rounds half away from zero.
impl FromStr for Decimal {
    type Err = ParseDecimalError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (is_negative, unsigned) = match text.as_bytes() {
            [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
            all => (false, all),
        };
        let mut parts = unsigned.splitn(2, |&byte| byte == b'.');
        let [whole, fraction] = [parts.next(), parts.next()].map(Option::unwrap_or_default);
        let are_digits = |part: &[u8]| part.iter().all(u8::is_ascii_digit);
        if whole.len() + fraction.len() == 0 || !are_digits(whole) || !are_digits(fraction) {
            return Err(ParseDecimalError::NotANumber);
        }
        let append =
            |sum: u64, digit: &u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
        let places = (0..PLACES).map(|place| fraction.get(place).unwrap_or(&b'0'));
        let rounds_up = fraction.get(PLACES).is_some_and(|&digit| digit >= b'5');
        let size =
            i128::from(places.fold(whole.iter().fold(0, append), append)) + i128::from(rounds_up);
        let signed = if is_negative { -size } else { size };
        i64::try_from(signed).map(Self::from_raw).map_err(|_| ParseDecimalError::TooLarge)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> Decimal {
        text.parse().unwrap()
    }

    #[test]
    fn every_spelling_reads() {
        let spellings = ["+4", ".5", "5.", "-0.0025", "0.00005", "-0.00004", "007"];
        assert_eq!(
            spellings.map(|text| number(text).raw()),
            [40_000, 5_000, 50_000, -25, 1, 0, 70_000]
        );
        for text in ["", ".", "-", "1.2.3", "1e3", "--1", "1,5", " 1"] {
            assert_eq!(text.parse::<Decimal>(), Err(ParseDecimalError::NotANumber), "{text:?}");
        }
        assert_eq!("9".repeat(60).parse::<Decimal>(), Err(ParseDecimalError::TooLarge));
    }

    #[test]
    fn printing_and_reading_are_inverse() {
        for raw in [0, 1, -1, 10_000, 100_000, -123_450, i64::MAX, i64::MIN] {
            assert_eq!(number(&Decimal::from_raw(raw).to_string()).raw(), raw);
        }
        assert_eq!(format!("{:+}", number("10")), "+10");
    }

    #[test]
    fn sums_of_thousandths_are_exact() {
        for (a, b) in (0..500).flat_map(|a| (0..500).step_by(7).map(move |b| (a, b))) {
            let [a, b, sum] = [a, b, a + b].map(|n| number(&format!("0.{n:03}")));
            assert_eq!(a + b, sum);
        }
    }

    #[test]
    fn rounding_is_toward_zero() {
        assert_eq!(number("0.0001") * number("0.9"), Decimal::ZERO);
        assert_eq!(number("-0.0001") * number("0.9"), Decimal::ZERO);
        assert_eq!(number("-2") / number("3"), number("-0.6666"));
        assert_eq!([number("-0.5").floor(), number("-0.5").ceil(), number("2").ceil()], [-1, 0, 2]);
    }

    #[test]
    fn overflow_saturates() {
        assert_eq!(number("7700000000") * number("1000"), number("7700000000000"));
        assert_eq!(Decimal::MAX + Decimal::ONE, Decimal::MAX);
        assert_eq!(Decimal::MAX * number("-2"), Decimal::MIN);
        assert_eq!(-Decimal::MIN, Decimal::MAX);
        assert_eq!(Decimal::MIN / number("-0.0001"), Decimal::MAX);
        let over_zero = ["1", "0", "-1"].map(|text| number(text) / Decimal::ZERO);
        assert_eq!(over_zero, [Decimal::MAX, Decimal::ZERO, Decimal::MIN]);
    }

    #[test]
    fn a_sum_does_not_depend_on_order() {
        let terms = [Decimal::MAX, Decimal::MAX, -Decimal::MAX];
        assert_eq!(terms.into_iter().sum::<Decimal>(), Decimal::MAX);
        assert_eq!(terms.into_iter().rev().sum::<Decimal>(), Decimal::MAX);
    }
}
