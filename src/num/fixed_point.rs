//! `Fixed`, the binary fixed-point number type for geometry.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use fixed::types::I32F32;
use serde::{Deserialize, Serialize};

/// A binary fixed-point number with 32 bits on each side of the point, up to about ±2.1 billion.
///
/// Products round down and quotients toward zero. Overflow saturates, and so does division by
/// zero, except that `0 / 0` is zero. Debug and release builds agree, which they do not for the
/// bare types of the `fixed` crate. For money and scripts use [`Decimal`](crate::Decimal).
///
/// ```
/// use fogline::Fixed;
///
/// assert_eq!(Fixed::from(3).hypot(Fixed::from(4)), Fixed::from(5));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fixed(I32F32);

impl Fixed {
    /// 0.
    pub const ZERO: Self = Self(I32F32::ZERO);
    /// 1.
    pub const ONE: Self = Self(I32F32::ONE);
    /// The least value.
    pub const MIN: Self = Self(I32F32::MIN);
    /// The greatest value.
    pub const MAX: Self = Self(I32F32::MAX);

    /// A number of 2⁻³² steps.
    #[inline]
    pub const fn from_raw(steps: i64) -> Self {
        Self(I32F32::from_bits(steps))
    }

    /// This number in 2⁻³² steps.
    #[inline]
    pub const fn raw(self) -> i64 {
        self.0.to_bits()
    }

    /// The greatest whole number that is not above this one.
    pub fn floor(self) -> i32 {
        self.0.to_num()
    }

    /// `numerator / denominator`, rounded toward zero.
    pub fn ratio(numerator: i32, denominator: i32) -> Self {
        Self::from(numerator) / Self::from(denominator)
    }

    /// The part of this number above its [floor](Self::floor): at least 0, and less than 1.
    #[must_use]
    pub const fn fraction(self) -> Self {
        Self(self.0.frac())
    }

    /// The cosine and sine of an angle of this many whole turns, to within a millionth.
    pub fn direction(self) -> [Self; 2] {
        [self.fraction() + Self::ratio(1, 4), self].map(|turns| {
            let (turns, half) = (turns.fraction(), Self::ratio(1, 2));
            let within_half = (turns + turns).fraction() * half;
            let angle = within_half.min(half - within_half) * Self(I32F32::TAU);
            let term = |rest: Self, divisor: i32| Self::ONE - angle * angle * rest / divisor.into();
            let size = angle * [110, 72, 42, 20, 6].into_iter().fold(Self::ONE, term);
            if turns < half { size } else { -size }
        })
    }

    /// The distance from zero, saturating.
    #[must_use]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// The square root, rounded down. A negative number gives zero.
    #[must_use]
    pub fn sqrt(self) -> Self {
        Self(self.0.checked_sqrt().unwrap_or_default())
    }

    /// The length of the vector `(self, other)`, rounded down and saturating.
    #[must_use]
    pub fn hypot(self, other: Self) -> Self {
        Self(self.0.saturating_hypot(other.0))
    }

    /// The point that lies this fraction of the way from `start` to `end`, saturating.
    #[must_use]
    pub fn lerp(self, start: Self, end: Self) -> Self {
        Self(self.0.saturating_lerp(start.0, end.0))
    }

    /// The nearest float, for display only.
    pub fn to_f64(self) -> f64 {
        self.0.to_num()
    }
}

impl From<i32> for Fixed {
    fn from(whole: i32) -> Self {
        Self(I32F32::from_num(whole))
    }
}

impl Add for Fixed {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Fixed {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Fixed {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul for Fixed {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self(self.0.saturating_mul(other.0))
    }
}

impl Div for Fixed {
    type Output = Self;
    fn div(self, divisor: Self) -> Self {
        match (divisor.raw(), self.raw()) {
            (0, 0) => Self::ZERO,
            (0, 1..) => Self::MAX,
            (0, _) => Self::MIN,
            _ => Self(self.0.saturating_div(divisor.0)),
        }
    }
}

impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_panics_or_wraps() {
        assert_eq!(Fixed::MAX + Fixed::ONE, Fixed::MAX);
        assert_eq!(Fixed::MAX * Fixed::from(-2), Fixed::MIN);
        assert_eq!(Fixed::MAX.hypot(Fixed::MAX), Fixed::MAX);
        assert_eq!(Fixed::from(-4).sqrt(), Fixed::ZERO);
        let over_zero = [1, 0, -1].map(|n| Fixed::from(n) / Fixed::ZERO);
        assert_eq!(over_zero, [Fixed::MAX, Fixed::ZERO, Fixed::MIN]);
    }

    #[test]
    fn a_direction_is_within_a_millionth() {
        for turns in (-2_000..2_000).map(|it| Fixed::ratio(it, 720)).chain([Fixed::MIN, Fixed::MAX])
        {
            let (sine, cosine) = (turns.fraction().to_f64() * std::f64::consts::TAU).sin_cos();
            let [x, y] = turns.direction().map(Fixed::to_f64);
            assert!((x - cosine).abs() < 1e-6 && (y - sine).abs() < 1e-6, "{turns}");
        }
    }

    #[test]
    fn products_round_down_and_quotients_toward_zero() {
        let (step, two) = (Fixed::from_raw(-1), Fixed::from(2));
        assert_eq!(step * (Fixed::ONE / two), step);
        assert_eq!(step / two, Fixed::ZERO);
        assert_eq!(step.floor(), -1);
    }
}
