//! Slowly comparing what a client holds with its view, in case a change was never nominated.

use smallvec::SmallVec;

use super::filtering::{LIVE, MEMORY, filter};
use super::format::Place;
use crate::ecs::SeenRows;
use crate::sim::Sim;
use crate::visibility::{Filters, View, ViewCopy};

pub(super) type Places = SmallVec<[Place; 32]>;

/// The next entities from a place on that either side has, at most so many and all of one kind.
pub(super) fn next_places(view: &View<'_>, held: &ViewCopy, first: Place, count: usize) -> Places {
    let (kind, start) = (first.kind(), first.handle());
    let mut handles = SmallVec::<[u32; 64]>::from_iter(view.handles_from(kind, start).take(count));
    handles.extend(held.kinds[kind].handles_from(start).take(count));
    handles.sort_unstable();
    handles.dedup();
    handles.into_iter().take(count).map(|handle| Place::new(kind, handle)).collect()
}

/// Whether the client holds an entity as the view and the game's links have it. `scratch` is rows of its kind.
pub(super) fn is_current(
    (sim, filters): (&Sim, &Filters),
    view: &View<'_>,
    held: &ViewCopy,
    place: Place,
    scratch: &mut SeenRows,
) -> bool {
    let held = &held.kinds[place.kind()];
    let (entry, record) =
        (view.entry(place.kind(), place.handle()).unwrap_or_default(), held.record(place.handle()));
    filter(sim, filters, view, (place, &entry), scratch);
    let is_same = |(seen, sent): (u32, Option<u32>)| {
        sent.is_none_or(|it| held.rows.equals(it, scratch, seen))
    };
    entry.standing == record.standing && [LIVE, MEMORY].into_iter().zip(record.rows()).all(is_same)
}
