//! Runs a game's replication filters on a view's values. Fog is applied first, so filters see no secret.

use super::format::NetId;
use crate::ecs::{SeenRows, Source, ones};
use crate::sim::Sim;
use crate::visibility::{Chain, Entry, FilterContext, Filters, View};

/// The rows that [`filter`] fills.
pub(super) const LIVE: u32 = 0;
pub(super) const MEMORY: u32 = 1;

/// Fills `rows` with what a client should hold of an entity. The rows must be of the entity's kind.
#[inline(never)]
pub(super) fn filter(
    sim: &Sim,
    filters: &Filters,
    view: &View<'_>,
    (net_id, entry): (NetId, &Entry),
    rows: &mut SeenRows,
) {
    let (chains, faction, handle) =
        (filters.of(Chain::Replication, net_id.kind()), view.faction(), net_id.handle());
    let live = view.with_source(entry, |source| rows.fill(LIVE, source));
    let memory = view.memory(entry).map(|(from, row)| rows.fill(MEMORY, Source::Stored(from, row)));
    let filled = [
        live.map(|()| (LIVE, entry.state.level())),
        memory.map(|()| (MEMORY, entry.state.memory_level())),
    ];
    for (row, level) in filled.into_iter().flatten() {
        for column in ones(chains.columns) {
            let key = sim.knowledge.key_of_handle(
                &sim.world,
                faction,
                &view.schema.kinds[net_id.kind()],
                handle,
            );
            chains.run(
                rows,
                (column, row),
                FilterContext {
                    faction,
                    handle,
                    level,
                    key,
                    other: &(row == MEMORY),
                    progress: 1.0,
                },
            );
        }
    }
}
