//! Numbers that a faction knows only roughly.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Codec, Fogged, Inspect, Interpolate, Vary};
use super::{Field, Lens, Quantity, Shape, Span, object_of_fields};
use crate::ecs::{BitReader, BitWriter, DecodeError, Level, Schema};
use crate::num::{Seed, scramble};

/// A band that holds the true value, unless its field has an error. Where the faction knows the
/// value, the band is a point.
///
/// Bands do not overlap, and each spans a third to a half of its lower edge. A value that moves
/// inside its band changes nothing in the view, so watching for longer teaches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Estimate<T> {
    low: T,
    high: T,
}

/// What a field's `#[know]` says of its estimates.
#[derive(Clone, Copy, Debug)]
pub struct Blur {
    /// The level from which the value is shown.
    pub exact: Level,
    /// The level from which there is no error.
    pub sure: Level,
    /// The greatest error, as a number. It is then also the width of every band.
    pub units: u32,
    /// The greatest error, as a share of the value.
    pub percent: u32,
    /// The field's place, so that two of one component err apart.
    pub place: usize,
}

/// How many ways there are to place the edges. Few, so that they cannot identify an entity.
const EDGE_OFFSETS: u64 = 4;
/// Added to a value before it is banded, so that the smallest are blurred too.
const MARGIN_UNITS: i128 = 8;

impl<T: Quantity> Estimate<T> {
    /// The least that the value can be.
    pub fn low(&self) -> T {
        self.low
    }

    /// The most that the value can be.
    pub fn high(&self) -> T {
        self.high
    }

    /// The middle of the band, rounded down: the best guess.
    pub fn middle(&self) -> T {
        T::narrow((self.low.widen() + self.high.widen()).div_euclid(2))
    }

    /// The value, if the faction knows it exactly.
    pub fn exact(&self) -> Option<T> {
        (self.low == self.high).then_some(self.low)
    }

    #[doc(hidden)]
    pub fn exact_ref(&self) -> Option<&T> {
        (self.low == self.high).then_some(&self.low)
    }

    /// What a faction sees of a value.
    #[doc(hidden)]
    #[inline]
    pub fn through(lens: &Lens<'_>, mut value: T, blur: Blur) -> Self {
        if lens.reaches(blur.exact) {
            return Self { low: value, high: value };
        }
        let (salt, width) = (lens.observer.salt(lens.faction), i128::from(blur.units) * T::UNIT);
        if (blur.units | blur.percent) != 0 && !lens.reaches(blur.sure) {
            // The same bias for as long as the entity lives, so that it cannot be averaged away.
            let bias = Seed::from(salt).hash([lens.key.0, blur.place as u64, 0, 0]) % 201;
            let most = width + value.widen().abs() * i128::from(blur.percent) / 100;
            value = T::narrow(value.widen() + most * (i128::from(bias) - 100) / 100);
        }
        let offset = scramble(salt ^ lens.key.0) % EDGE_OFFSETS;
        if width == 0 {
            Self::band(value, offset)
        } else {
            Self::even_band(value, width.max(2), offset)
        }
    }

    /// For the leak check, moves a value as far as it easily can without changing what is seen.
    #[doc(hidden)]
    pub fn vary(lens: &Lens<'_>, value: &mut T, blur: Blur, roll: u64) {
        let seen = Self::through(lens, *value, blur);
        let width = seen.high.widen() - seen.low.widen();
        let shift = i128::from(roll) % (2 * width + 1) - width;
        let mut others = (0..8).map(|halvings| T::narrow(value.widen() + shift / (1 << halvings)));
        *value = others.find(|&it| Self::through(lens, it, blur) == seen).unwrap_or(*value);
    }

    fn even_band(value: T, width: i128, offset: u64) -> Self {
        let start = value.widen()
            - (value.widen() - width * i128::from(offset) / i128::from(EDGE_OFFSETS))
                .rem_euclid(width);
        // At the end of the type's range a band could be a point, which would claim to be exact.
        let slack = i128::from(T::narrow(start) == T::narrow(start + width - 1));
        Self { low: T::narrow(start - slack), high: T::narrow(start + width - 1 + slack) }
    }

    fn band(value: T, offset: u64) -> Self {
        let raw = value.widen();
        let (scale, margin) = (i128::from(EDGE_OFFSETS * 2 + offset), MARGIN_UNITS * T::UNIT);
        // `!` mirrors the negative numbers onto the others, so no band crosses zero.
        let mirror = |number: i128| if raw < 0 { !number } else { number };
        // The first band reaches from zero to beyond one, so that it is never a point.
        let [scaled, one] = [mirror(raw).max(T::UNIT), T::UNIT].map(|size| (size + margin) * scale);
        let step = 1 << (scaled.ilog2() - 1);
        let edge = |scaled: i128| (scaled + scale - 1) / scale - margin;
        let start = scaled - scaled % step;
        let near = if start <= one { 0 } else { edge(start) };
        let [near, far] = [near, edge(start + step) - 1].map(mirror).map(T::narrow);
        Self { low: near.min(far), high: near.max(far) }
    }
}

impl<T: Quantity + fmt::Display> fmt::Display for Estimate<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.exact() {
            Some(value) => fmt::Display::fmt(&value, f),
            None => write!(f, "{} to {}", self.low, self.high),
        }
    }
}

impl<T: Quantity> Field for Estimate<T> {
    type Seen = Self;
}

impl<T: Quantity> Codec for Estimate<T> {
    const SHAPE: Shape = Shape { has_estimates: true, ..Shape::named("Estimate").with(T::SHAPE) };

    fn write(&self, span: Span, out: &mut BitWriter) {
        (self.low, Some(self.high).filter(|&high| high != self.low)).write(span, out);
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        let (low, high) = <(T, Option<T>)>::read(span, input)?;
        Ok(Self { low, high: high.unwrap_or(low).max(low) })
    }
}

impl<T: Quantity> Fogged<Self> for Estimate<T> {
    fn seen(&self, _: &Lens<'_>) -> Self {
        *self
    }
}

impl<T: Quantity> Interpolate for Estimate<T> {
    fn shift(&mut self, from: &Self, to: &Self, share: f64) {
        self.low.shift(&from.low, &to.low, share);
        self.high.shift(&from.high, &to.high, share);
        self.high = self.high.max(self.low);
    }
}

impl<T: Quantity> Vary for Estimate<T> {}

impl<T: Quantity> Inspect for Estimate<T> {
    fn inspect(&self, schema: &Schema) -> Value {
        match self.exact() {
            Some(value) => value.inspect(schema),
            None => object_of_fields(&mut [
                ("low", Some(self.low.inspect(schema))),
                ("high", Some(self.high.inspect(schema))),
            ]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::num::Decimal;

    fn assert_bands<T: Quantity>(values: impl Iterator<Item = T> + Clone) {
        for (value, offset) in values.flat_map(|value| (0..EDGE_OFFSETS).map(move |n| (value, n))) {
            let band = Estimate::band(value, offset);
            assert!(band.low <= value && value <= band.high, "{value:?} is outside {band:?}");
            assert_eq!(band.exact(), None, "{value:?} is given away");
            assert_eq!(Estimate::band(band.low, offset), band);
            assert_eq!(Estimate::band(band.high, offset), band);
        }
    }

    #[test]
    fn a_band_holds_its_value_and_is_the_same_for_all_that_it_holds() {
        assert_bands(i16::MIN..=i16::MAX);
        assert_bands(0..=u8::MAX);
        assert_bands([0, 1, u64::MAX].into_iter());
        assert_bands([Decimal::MIN, Decimal::ZERO, Decimal::ONE, Decimal::MAX].into_iter());
    }
}
