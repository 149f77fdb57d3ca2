//! Fields with no parts: numbers, booleans and text.

use std::fmt::Debug;
use std::marker::PhantomData;
use std::sync::Arc;

use serde_json::Value;

use super::fog::shown_as_is;
use super::short_forms;
use super::{Codec, Field, Fogged, Inspect, Interpolate, Lens, Shape, Vary};
use crate::ecs::{BitReader, BitWriter, DecodeError, Schema};
use crate::num::{Decimal, Fixed, Tick};

/// The whole numbers between which a field's numbers usually lie.
///
/// It only saves bits: the highest code escapes to the ordinary form, so nothing is ever clamped.
#[derive(Clone, Copy, Debug)]
pub struct Span(Option<(i64, i64)>);

impl Span {
    /// No range was declared.
    pub const ANY: Self = Self(None);

    /// From `low` to `high`, both included.
    ///
    /// # Panics
    /// If `low` is not below `high`.
    pub const fn new(low: i64, high: i64) -> Self {
        assert!(low < high, "a range needs a start below its end");
        Self(Some((low, high)))
    }

    /// Makes the range part of a field's shape.
    pub const fn shape(self, field: Shape) -> Shape {
        match self.0 {
            Some((low, high)) => field.with_number(low as u64).with_number(high as u64),
            None => field,
        }
    }

    /// The raw value of code zero, and the bits of a code.
    #[inline(always)]
    fn codes<T: Quantity>(self) -> Option<(i128, u32)> {
        let (low, high) = self.0?;
        let bits = ((i128::from(high) - i128::from(low)) * T::UNIT).ilog2() + 1;
        (bits < T::BITS).then_some((i128::from(low) * T::UNIT, bits))
    }
}

/// A number that can be estimated or given a `#[range]`: an integer, a [`Decimal`] or a [`Fixed`].
pub trait Quantity: Field<Seen = Self> + Copy + Ord + Debug {
    /// The raw value of 1.
    #[doc(hidden)]
    const UNIT: i128;
    #[doc(hidden)]
    const BITS: u32;
    #[doc(hidden)]
    const SIGNED: bool;
    #[doc(hidden)]
    fn widen(self) -> i128;
    /// The nearest value to a raw one.
    #[doc(hidden)]
    fn narrow(raw: i128) -> Self;
}

#[inline(always)]
fn write_quantity<T: Quantity>(value: T, span: Span, out: &mut BitWriter) {
    let raw = value.widen();
    if let Some((low, bits)) = span.codes::<T>() {
        let escape = (1 << bits) - 1;
        let code = u64::try_from(raw - low).map_or(escape, |code| code.min(escape));
        out.bits(code, bits);
        if code != escape {
            return;
        }
    }
    if is_decimal::<T>() && out.diff_tick.is_some() {
        return short_forms::write_decimal(raw as i64, out);
    }
    let zigzag = if T::SIGNED { (raw << 1) ^ (raw >> 127) } else { raw };
    out.number(zigzag as u64, T::BITS);
}

#[inline(always)]
fn read_quantity<T: Quantity>(span: Span, input: &mut BitReader<'_>) -> Result<T, DecodeError> {
    if let Some((low, bits)) = span.codes::<T>() {
        let code = input.bits(bits)?;
        if code != (1 << bits) - 1 {
            return Ok(T::narrow(low + i128::from(code)));
        }
    }
    if is_decimal::<T>() && input.diff_tick.is_some() {
        return Ok(T::narrow(short_forms::read_decimal(input)?.into()));
    }
    let zigzag = i128::from(input.number(T::BITS)?);
    Ok(T::narrow(if T::SIGNED { (zigzag >> 1) ^ -(zigzag & 1) } else { zigzag }))
}

const fn is_decimal<T: Quantity>() -> bool {
    T::UNIT == Decimal::ONE.raw() as i128
}

/// Whether a change may be packed as a difference.
#[inline(always)]
fn takes_difference<T: Quantity>(span: Span, diff_tick: Option<Tick>) -> bool {
    is_decimal::<T>() && diff_tick.is_some() && span.codes::<T>().is_none()
}

#[inline(always)]
fn write_quantity_change<T: Quantity>(new: T, old: T, span: Span, out: &mut BitWriter) {
    match takes_difference::<T>(span, out.diff_tick) {
        true => short_forms::write_decimal_change(new.widen() as i64, old.widen() as i64, out),
        false => write_quantity(new, span, out),
    }
}

#[inline(always)]
fn read_quantity_change<T: Quantity>(
    old: T,
    span: Span,
    input: &mut BitReader<'_>,
) -> Result<T, DecodeError> {
    match takes_difference::<T>(span, input.diff_tick) {
        true => Ok(T::narrow(short_forms::read_decimal_change(old.widen() as i64, input)?.into())),
        false => read_quantity(span, input),
    }
}

macro_rules! quantities {
    ($($integer:ty),*) => {$(
        quantities!($integer as $integer, 1, <$integer>::from, <$integer>::from, <$integer>::from);
    )*};
    ($type:ty as $raw:ty, $unit:expr, $to_raw:expr, $from_raw:expr, $to_json:expr) => {
        impl Quantity for $type {
            const UNIT: i128 = $unit as i128;
            const BITS: u32 = <$raw>::BITS;
            const SIGNED: bool = <$raw>::MIN != 0;

            #[inline]
            fn widen(self) -> i128 {
                $to_raw(self).into()
            }

            #[inline]
            fn narrow(raw: i128) -> Self {
                $from_raw(raw.clamp(<$raw>::MIN.into(), <$raw>::MAX.into()) as $raw)
            }
        }

        impl Field for $type {
            type Seen = Self;
        }

        impl Codec for $type {
            const SHAPE: Shape = Shape::named(stringify!($type));

            #[inline(always)]
            fn write(&self, span: Span, out: &mut BitWriter) {
                write_quantity(*self, span, out);
            }

            #[inline(always)]
            fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                read_quantity(span, input)
            }

            #[inline(always)]
            fn write_change(&self, old: &Self, span: Span, out: &mut BitWriter) {
                write_quantity_change(*self, *old, span, out);
            }

            #[inline(always)]
            fn read_change(
                &mut self,
                span: Span,
                input: &mut BitReader<'_>,
            ) -> Result<(), DecodeError> {
                read_quantity_change(*self, span, input).map(|new| *self = new)
            }
        }

        impl Fogged<Self> for $type {
            shown_as_is!();
        }

        impl Interpolate for $type {
            #[inline]
            fn shift(&mut self, from: &Self, to: &Self, share: f64) {
                let distance = ((to.widen() - from.widen()) as f64 * share).round();
                *self = Self::narrow(self.widen().saturating_add(distance as i128));
            }
        }

        impl Vary for $type {}

        impl Inspect for $type {
            fn inspect(&self, _: &Schema) -> Value {
                $to_json(*self).into()
            }
        }
    };
}
quantities!(u8, u16, u32, u64, i8, i16, i32, i64);
quantities!(Decimal as i64, Decimal::ONE.raw(), Decimal::raw, Decimal::from_raw, Decimal::to_f64);
quantities!(Fixed as i64, Fixed::ONE.raw(), Fixed::raw, Fixed::from_raw, Fixed::to_f64);

impl Field for bool {
    type Seen = Self;
}

impl Codec for bool {
    const SHAPE: Shape = Shape::named("bool");

    #[inline]
    fn write(&self, _: Span, out: &mut BitWriter) {
        out.flag(*self);
    }

    fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        input.flag()
    }

    // A changed `bool` has only one possible value, so no bit is needed.
    fn write_change(&self, _: &Self, _: Span, _: &mut BitWriter) {}

    fn read_change(&mut self, _: Span, _: &mut BitReader<'_>) -> Result<(), DecodeError> {
        *self = !*self;
        Ok(())
    }
}

impl Fogged<Self> for bool {
    shown_as_is!();
}

impl Interpolate for bool {}

impl Vary for bool {}

impl Inspect for bool {
    fn inspect(&self, _: &Schema) -> Value {
        (*self).into()
    }
}

impl Field for Tick {
    type Seen = Self;
}

impl Codec for Tick {
    const SHAPE: Shape = Shape::named("Tick");

    #[inline]
    fn write(&self, span: Span, out: &mut BitWriter) {
        match out.diff_tick {
            Some(now) => short_forms::write_signed(i64::from(self.0) - i64::from(now.0), out),
            None => self.0.write(span, out),
        }
    }

    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
        Ok(Self(match input.diff_tick {
            Some(now) => now.0.wrapping_add_signed(short_forms::read_signed(input)? as i32),
            None => u32::read(span, input)?,
        }))
    }
}

impl Fogged<Self> for Tick {
    shown_as_is!();
}

impl Interpolate for Tick {}

impl Vary for Tick {}

impl Inspect for Tick {
    fn inspect(&self, _: &Schema) -> Value {
        self.0.into()
    }
}

macro_rules! texts {
    ($($type:ty),*) => {$(
        impl Field for $type {
            type Seen = Self;
        }

        impl Codec for $type {
            const SHAPE: Shape = Shape::named("text");

            fn write(&self, _: Span, out: &mut BitWriter) {
                out.bytes(self.as_bytes());
            }

            fn read(_: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                input.text().map(Self::from)
            }
        }

        impl Fogged<Self> for $type {
            shown_as_is!();
        }

        impl Interpolate for $type {}

        impl Vary for $type {}

        impl Inspect for $type {
            fn inspect(&self, _: &Schema) -> Value {
                Value::from(&**self)
            }
        }
    )*};
}
texts!(String, Arc<str>);

macro_rules! unit_types {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Field for $type {
            type Seen = Self;
        }

        impl<$($generics)*> Codec for $type {
            const SHAPE: Shape = Shape::named("nothing").nil();

            fn write(&self, _: Span, _: &mut BitWriter) {}

            fn read(_: Span, _: &mut BitReader<'_>) -> Result<Self, DecodeError> {
                Ok(Self::default())
            }
        }

        impl<$($generics)*> Fogged<Self> for $type {
            fn seen(&self, _: &Lens<'_>) -> Self {
                *self
            }
        }

        impl<$($generics)*> Interpolate for $type {}

        impl<$($generics)*> Vary for $type {}

        impl<$($generics)*> Inspect for $type {
            fn inspect(&self, _: &Schema) -> Value {
                Value::Null
            }
        }
    )*};
}
unit_types!([] (), [T: Send + Sync + 'static] PhantomData<T>);
