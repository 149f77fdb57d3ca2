//! What a game's replication links make of a view's values. Fog has come first, so they see no secret.

use super::format::Place;
use crate::ecs::{SeenRows, Source, ones};
use crate::sim::Sim;
use crate::visibility::{Chain, Entry, Filters, Passage, View};

/// The rows that [`filter`] fills.
pub(super) const LIVE: u32 = 0;
pub(super) const MEMORY: u32 = 1;

/// Fills `rows`, which are of the entity's kind, with what a client should hold of it.
#[inline(never)]
pub(super) fn filter(
    sim: &Sim,
    filters: &Filters,
    view: &View<'_>,
    (place, entry): (Place, &Entry),
    rows: &mut SeenRows,
) {
    let (chains, faction, handle) =
        (filters.of(Chain::Replication, place.kind()), view.faction(), place.handle());
    let live = view.with_source(entry, |source| rows.fill(LIVE, source));
    let memory = view.memory(entry).map(|(from, row)| rows.fill(MEMORY, Source::Stored(from, row)));
    let filled = [
        live.map(|()| (LIVE, entry.standing.level())),
        memory.map(|()| (MEMORY, entry.standing.memory_level())),
    ];
    for (row, level) in filled.into_iter().flatten() {
        for column in ones(chains.columns) {
            let key = sim.knowledge.key_behind(
                &sim.world,
                faction,
                &view.schema.kinds[place.kind()],
                handle,
            );
            chains.run(
                rows,
                (column, row),
                Passage { faction, handle, level, key, other: &(row == MEMORY), progress: 1.0 },
            );
        }
    }
}
