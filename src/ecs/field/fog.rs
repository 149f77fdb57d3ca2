//! `Fogged`: what a faction is shown of a field, through its `Lens`.

use super::Field;
use crate::ecs::{Faction, Key, KindId, Level};

/// Turns a [`Field`] into `Seen`, which is what a faction is shown of it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of simulated state",
    label = "not a `fogline::Field`"
)]
pub trait Fogged<Seen> {
    /// What `lens` shows of the value.
    fn seen(&self, lens: &Lens<'_>) -> Seen;

    /// Overwrites `seen` with what `lens` shows, reusing its allocations.
    #[inline]
    fn see_into(&self, lens: &Lens<'_>, seen: &mut Seen) {
        *seen = self.seen(lens);
    }

    /// Whether `seen` is only collections with no known entry. Such a component is left out of
    /// the view, or its presence would hint at the hidden entries.
    #[inline]
    fn shows_nothing(_seen: &Seen) -> bool {
        false
    }

    /// Makes unknown each reference for whose kind and handle `keep` returns false.
    fn retain_references(&mut self, _keep: &mut KeepReference<'_>) {}
}

/// Implements `seen` for a field that is shown as it is.
macro_rules! shown_as_is {
    () => {
        #[inline]
        fn seen(&self, _: &Lens<'_>) -> Self {
            self.clone()
        }
    };
}
pub(super) use shown_as_is;

/// Decides whether a reference stays known, from its kind and, unless it is unknown, its handle.
pub type KeepReference<'a> = dyn FnMut(KindId, Option<u32>) -> bool + 'a;

/// Overwrites `seen` with what `lens` shows of a value that may be absent, reusing its allocations.
#[inline]
pub fn see_optional_into<T: Field>(value: Option<&T>, lens: &Lens<'_>, seen: &mut Option<T::Seen>) {
    match (value, seen) {
        (Some(value), Some(seen)) => value.see_into(lens, seen),
        (value, seen) => *seen = value.map(|value| value.seen(lens)),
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
    /// The lens of a faction that knows as little as it can.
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
    fn handle_of(&self, faction: Faction, kind: KindId, key: Key) -> Option<u32>;

    /// A secret of a faction's, which places the edges of its estimates.
    fn salt(&self, faction: Faction) -> u64;
}

impl Observer for () {
    fn handle_of(&self, _: Faction, _: KindId, _: Key) -> Option<u32> {
        None
    }

    fn salt(&self, _: Faction) -> u64 {
        0
    }
}
