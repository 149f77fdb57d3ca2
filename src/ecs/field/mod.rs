//! What may be stored in simulated state, and how it is shown, packed and compared.

mod collections;
mod estimate;
mod ids;
mod keyed;
mod keyed_view;
mod opaque;
mod per_faction;
mod scalars;

use std::any::TypeId;
use std::fmt::Debug;

pub use estimate::{Blur, Estimate};
pub use keyed::Keyed;
pub(crate) use keyed_view::Entries;
pub use keyed_view::KeyedView;
pub use opaque::Opaque;
pub use per_faction::PerFaction;
pub use scalars::{Quantity, Span};
use serde_json::Value;

use super::{BitReader, BitWriter, DecodeError, Faction, Key, Level, Schema};
use crate::num::{name_hash, scramble};

/// A type that components, commands and events may hold.
///
/// It is implemented for integers, `bool`, strings, [`Decimal`](crate::Decimal),
/// [`Fixed`](crate::Fixed), [`Tick`](crate::Tick), [`Faction`](crate::Faction), ids, levels,
/// [`Keyed`], [`PerFaction`], [`Opaque`], and for options, pairs, arrays, vectors and B-tree collections of fields. Derive it for a
/// struct or enum of your own; do not implement it by hand.
///
/// ```
/// #[derive(fogline::Field, Clone, Debug, PartialEq)]
/// enum Stance {
///     Resting,
///     DugIn { #[range(0..=30)] days: u8 },
/// }
/// ```
///
/// A float gives different results on different machines, so it is not a field:
///
/// ```compile_fail,E0277
/// #[derive(fogline::Field, Clone, Debug, PartialEq)]
/// enum Stance {
///     Resting,
///     DugIn { days: f32 },
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of simulated state",
    label = "not a `fogline::Field`",
    note = "for a float use `Decimal` or `Fixed`; for `usize` a sized integer; for `HashMap` a \
            `BTreeMap`; for a type of your own `#[derive(Field)]`"
)]
pub trait Field: Clone + PartialEq + Send + Sync + 'static {
    /// What a faction is shown of it.
    type Seen: Field + Debug;

    #[doc(hidden)]
    const SHAPE: Shape;

    #[doc(hidden)]
    fn seen(&self, lens: &Lens<'_>) -> Self::Seen;

    /// As `seen`, in the room that an earlier value has.
    #[doc(hidden)]
    #[inline]
    fn see_into(&self, lens: &Lens<'_>, seen: &mut Self::Seen) {
        *seen = self.seen(lens);
    }

    /// As `clone_from`, which a derived `Clone` implements without reusing any room.
    #[doc(hidden)]
    #[inline]
    fn assign(&mut self, other: &Self) {
        self.clone_from(other);
    }

    /// Whether `seen` is only collections with no known entry. Such a component is left out of
    /// the view, or its presence would hint at the hidden entries.
    #[doc(hidden)]
    #[inline]
    fn shows_nothing(_seen: &Self::Seen) -> bool {
        false
    }

    /// For the leak check, replaces the entries that `lens` does not show with those of `donor`.
    #[doc(hidden)]
    fn vary_entries(&mut self, _donor: &Self, _lens: &Lens<'_>) {}

    /// Packs the whole value. Different values give different bits, so hashes use this too.
    #[doc(hidden)]
    fn write(&self, span: Span, out: &mut BitWriter);

    #[doc(hidden)]
    fn read(span: Span, input: &mut BitReader<'_>) -> Result<Self, DecodeError>;

    /// Packs how the value differs from `old`, which it must.
    #[doc(hidden)]
    #[inline]
    fn write_change(&self, _old: &Self, span: Span, out: &mut BitWriter) {
        self.write(span, out);
    }

    #[doc(hidden)]
    #[inline]
    fn read_change(&mut self, span: Span, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        *self = Self::read(span, input)?;
        Ok(())
    }

    /// For presentation, moves each quantity by this share of the way from `from` to `to`.
    #[doc(hidden)]
    #[inline]
    fn shift(&mut self, _from: &Self, _to: &Self, _share: f64) {}

    /// Makes unknown each reference for whose kind and handle `keep` says no.
    #[doc(hidden)]
    fn retain_references(&mut self, _keep: &mut KeepReference<'_>) {}

    #[doc(hidden)]
    fn inspect(&self, schema: &Schema) -> Value;
}

/// Decides whether a reference stays known, from its kind and, unless it is unknown, its handle.
pub type KeepReference<'a> = dyn FnMut(TypeId, Option<u32>) -> bool + 'a;

/// Shows a field in the room of what was shown before, if it is to be shown at all.
#[inline]
pub fn see_optional_into<T: Field>(value: Option<&T>, lens: &Lens<'_>, seen: &mut Option<T::Seen>) {
    match (value, seen) {
        (Some(value), Some(seen)) => value.see_into(lens, seen),
        (value, seen) => *seen = value.map(|value| value.seen(lens)),
    }
}

/// Packs one bit of a field mask, and after it the change if there is one.
#[inline]
pub fn write_if_changed<T: Field>(new: &T, old: &T, span: Span, out: &mut BitWriter) {
    if out.flag(new != old) {
        new.write_change(old, span, out);
    }
}

/// Unpacks what [`write_if_changed`] packed.
#[inline]
pub fn read_if_changed<T: Field>(
    value: &mut T,
    span: Span,
    input: &mut BitReader<'_>,
) -> Result<(), DecodeError> {
    if input.flag()? { value.read_change(span, input) } else { Ok(()) }
}

/// What is known of a field's type at compile time.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Differs between types that pack differently, so that mismatched builds notice.
    pub(crate) layout: u64,
    /// It holds an `Id`, which must not leave the server.
    pub(crate) has_ids: bool,
    /// It holds entries that are shown or hidden one by one.
    pub(crate) has_levels: bool,
    /// It holds entries that are for one faction alone.
    pub(crate) is_personal: bool,
    /// Some value of it is nil in MessagePack.
    may_be_nil: bool,
    /// It holds an option of such a type, so a save could not tell two of its values apart.
    pub(crate) is_ambiguous: bool,
}

impl Shape {
    /// The shape of a type with no parts, or the start of one with parts.
    pub const fn named(name: &str) -> Self {
        Self {
            layout: name_hash(name),
            has_ids: false,
            has_levels: false,
            is_personal: false,
            may_be_nil: false,
            is_ambiguous: false,
        }
    }

    /// Adds a part.
    pub const fn with(self, part: Self) -> Self {
        Self {
            layout: scramble(self.layout) ^ part.layout,
            has_ids: self.has_ids | part.has_ids,
            has_levels: self.has_levels | part.has_levels,
            is_personal: self.is_personal | part.is_personal,
            may_be_nil: false,
            is_ambiguous: self.is_ambiguous | part.is_ambiguous,
        }
    }

    /// Makes it a wrapper, which serde stores as what it wraps.
    pub const fn stored_as(self, inner: Self) -> Self {
        Self { may_be_nil: inner.may_be_nil, ..self }
    }

    const fn nil(self) -> Self {
        Self { may_be_nil: true, ..self }
    }

    const fn optional(self) -> Self {
        let option = Self::named("Option").with(self).nil();
        Self { is_ambiguous: self.is_ambiguous | self.may_be_nil, ..option }
    }

    const fn with_number(self, number: u64) -> Self {
        Self { layout: scramble(self.layout) ^ number, may_be_nil: false, ..self }
    }

    /// Whether it holds entries that are shown or hidden one by one.
    pub const fn has_entries(self) -> bool {
        self.has_levels
    }

    /// Whether a value can be shown to a faction as it is.
    pub const fn is_plain(self) -> bool {
        !self.has_ids && !self.has_levels
    }
}

/// How one faction looks at one entity.
pub struct Lens<'a> {
    pub(crate) faction: Faction,
    pub(crate) level: Level,
    /// By reference, so that only an estimate pays to fetch it.
    pub(crate) key: &'a Key,
    pub(crate) observer: &'a dyn Observer,
}

impl Lens<'_> {
    /// That of a faction which knows as little as it can.
    pub fn blind() -> Self {
        Self { faction: Faction::new(u16::MAX), level: Level::new(1), key: &Key(0), observer: &() }
    }

    /// Whether the faction's knowledge reaches `level`.
    #[inline]
    pub fn reaches(&self, level: Level) -> bool {
        self.level >= level
    }
}

/// What a [`Lens`] needs to know of factions.
pub(crate) trait Observer {
    /// A faction's handle for an entity, if it knows of it.
    fn handle_of(&self, faction: Faction, kind: TypeId, key: Key) -> Option<u32>;

    /// A secret of a faction's, which places the edges of its estimates.
    fn salt(&self, faction: Faction) -> u64;
}

impl Observer for () {
    fn handle_of(&self, _: Faction, _: TypeId, _: Key) -> Option<u32> {
        None
    }

    fn salt(&self, _: Faction) -> u64 {
        0
    }
}
