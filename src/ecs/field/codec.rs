//! `Codec`: packing a field into bits, for messages and the state hash.

use std::any::TypeId;

use super::{Shape, Span};
use crate::ecs::{BitReader, BitWriter, DecodeError};

/// Packs and unpacks a [`Field`](super::Field), whole or as a change.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of simulated state",
    label = "not a `fogline::Field`",
    note = "for a float use `Decimal` or `Fixed`; for `usize` a sized integer; for `HashMap` a \
            `BTreeMap`; for a type of your own `#[derive(Field)]`"
)]
pub trait Codec: Sized {
    /// The type's layout, and what it holds.
    const SHAPE: Shape;

    /// Packs the whole value. Different values give different bits, so hashes use this too.
    fn write(&self, span: Span, out: &mut BitWriter);

    /// Unpacks a whole value.
    ///
    /// # Errors
    /// If the bits end early, or are not a value of this type in this game.
    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError>;

    /// Packs how the value differs from `old`. The two must differ.
    #[inline]
    fn write_change(&self, _old: &Self, span: Span, out: &mut BitWriter) {
        self.write(span, out);
    }

    /// Applies what [`write_change`](Self::write_change) packed.
    ///
    /// # Errors
    /// If the bits end early, or are not a change to this value.
    #[inline]
    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        *self = Self::read(span, input)?;
        Ok(())
    }

    /// Reports each kind of which the type can hold a handle. Any handle decodes, so the builder checks
    /// that a command's kinds are registered.
    #[inline]
    fn visit_handle_kinds(_visit: &mut VisitKind<'_>) {}
}

/// Receives a kind's type and the name of that type.
pub type VisitKind<'a> = dyn FnMut(TypeId, &'static str) + 'a;

/// Packs one bit of a field mask, and after it the change if there is one.
#[inline]
pub fn write_if_changed<T: Codec + PartialEq>(new: &T, old: &T, span: Span, out: &mut BitWriter) {
    if out.flag(new != old) {
        new.write_change(old, span, out);
    }
}

/// Unpacks what [`write_if_changed`] packed.
///
/// # Errors
/// If the bits end early, or are not a change to this value.
#[inline]
pub fn read_if_changed<T: Codec>(
    value: &mut T,
    span: Span,
    input: &mut BitReader<'_>,
) -> Result<(), DecodeError> {
    if input.flag()? { value.read_change(span, input) } else { Ok(()) }
}
