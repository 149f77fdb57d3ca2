//! The sweep: a slow comparison of what a client holds with its view, in case a change was never marked
//! dirty.

use smallvec::SmallVec;

use super::filtering::{LIVE, MEMORY, filter};
use super::format::NetId;
use crate::ecs::SeenRows;
use crate::sim::Sim;
use crate::visibility::{Filters, View, ViewCopy};

pub(super) type NetIds = SmallVec<[NetId; 32]>;

/// Up to `count` entities from `first` on, all of its kind, that either the view or the client has.
pub(super) fn next_net_ids(view: &View<'_>, held: &ViewCopy, first: NetId, count: usize) -> NetIds {
    let (kind, start) = (first.kind(), first.handle());
    let mut handles = SmallVec::<[u32; 64]>::from_iter(view.handles_from(kind, start).take(count));
    handles.extend(held.kinds[kind].handles_from(start).take(count));
    handles.sort_unstable();
    handles.dedup();
    handles.into_iter().take(count).map(|handle| NetId::new(kind, handle)).collect()
}

/// Whether the client's copy of an entity equals the view's, after the game's filters. `scratch` must be
/// rows of the entity's kind.
pub(super) fn is_current(
    (sim, filters): (&Sim, &Filters),
    view: &View<'_>,
    held: &ViewCopy,
    net_id: NetId,
    scratch: &mut SeenRows,
) -> bool {
    let held = &held.kinds[net_id.kind()];
    let (entry, record) = (
        view.entry(net_id.kind(), net_id.handle()).unwrap_or_default(),
        held.record(net_id.handle()),
    );
    filter(sim, filters, view, (net_id, &entry), scratch);
    let is_same = |(seen, sent): (u32, Option<u32>)| {
        sent.is_none_or(|it| held.rows.equals(it, scratch, seen))
    };
    entry.state == record.state && [LIVE, MEMORY].into_iter().zip(record.rows()).all(is_same)
}
