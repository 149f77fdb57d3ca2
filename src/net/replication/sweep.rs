//! Slowly comparing what a client holds with its view, in case a change was never nominated.

use super::format::Place;
use crate::ecs::{BitWriter, SeenRows};
use crate::visibility::{View, ViewCopy};

/// The next entities from a place on that either side has, at most so many and all of one kind.
pub(super) fn next_places(
    view: &View<'_>,
    held: &ViewCopy,
    first: Place,
    count: usize,
) -> Vec<Place> {
    let (kind, start) = (first.kind(), first.handle());
    let mut handles = Vec::from_iter(view.handles_from(kind, start).take(count));
    handles.extend(held.kinds[kind].handles_from(start).take(count));
    handles.sort_unstable();
    handles.dedup();
    handles.into_iter().take(count).map(|handle| Place::new(kind, handle)).collect()
}

/// Whether the client holds an entity as the view has it. `scratch` is rows of its kind.
pub(super) fn is_current(
    view: &View<'_>,
    held: &ViewCopy,
    place: Place,
    scratch: &mut SeenRows,
) -> bool {
    let held = &held.kinds[place.kind()];
    let (entry, record) =
        (view.entry(place.kind(), place.handle()).unwrap_or_default(), held.record(place.handle()));
    let live = view.with_source(&entry, |source| scratch.fill(0, source));
    let (mut seen, mut sent) = (BitWriter::default(), BitWriter::default());
    live.map(|()| (&*scratch, 0))
        .into_iter()
        .chain(view.memory(&entry))
        .for_each(|(rows, row)| rows.write(row, &mut seen));
    record.rows().into_iter().flatten().for_each(|row| held.rows.write(row, &mut sent));
    entry.standing == record.standing && seen == sent
}
