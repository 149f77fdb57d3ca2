//! `Field`, the bound on all simulated state. Each of its supertraits does one job, and has its own file.

mod codec;
mod collections;
mod estimate;
mod faction_set;
mod fog;
mod ids;
mod inspect;
mod interpolate;
mod keyed;
mod keyed_view;
mod opaque;
mod per_faction;
mod scalars;
mod shape;
mod short_forms;
mod tuples;
mod vary;

use std::fmt::Debug;

pub use codec::{Codec, VisitKind, read_if_changed, write_if_changed};
pub use estimate::{Blur, Estimate};
pub(crate) use fog::Observer;
pub use fog::{Fogged, KeepReference, Lens, see_optional_into};
pub(crate) use inspect::object_of;
pub use inspect::{Inspect, object_of_fields};
pub use interpolate::Interpolate;
pub use keyed::Keyed;
pub(crate) use keyed_view::Entries;
pub use keyed_view::KeyedView;
pub use opaque::Opaque;
pub use per_faction::PerFaction;
pub use scalars::{Quantity, Span};
pub use shape::Shape;
pub use vary::Vary;

/// A type that components, commands and events may hold.
///
/// It is implemented for integers, `bool`, strings, [`Decimal`](crate::Decimal),
/// [`Fixed`](crate::Fixed), [`Tick`](crate::Tick), [`Faction`](crate::Faction), ids, levels,
/// [`Keyed`], [`PerFaction`], [`Opaque`], and for options, tuples, arrays, vectors and B-tree collections
/// of fields. Derive it for a struct or enum of your own; do not implement it by hand.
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
pub trait Field:
    Codec
    + Fogged<<Self as Field>::Seen>
    + Interpolate
    + Vary
    + Inspect
    + Clone
    + PartialEq
    + Send
    + Sync
    + 'static
{
    /// What a faction is shown of the value.
    type Seen: Field + Debug;

    /// Copies `other`, reusing allocations, which the `clone_from` of a derived `Clone` does not.
    #[doc(hidden)]
    #[inline]
    fn assign(&mut self, other: &Self) {
        self.clone_from(other);
    }
}
