//! Running one tick of a match many times, each time with other hidden changes, and undoing it.

use std::collections::BTreeMap;

use super::changes::{self, TrialChange};
use crate::commands::Logged;
use crate::ecs::{Faction, Key, Level, Override, TracedRun};
use crate::sim::Sim;

/// Changes that turn out to be in view are dropped and the rest tried again, at most this many times.
const ATTEMPTS: usize = 3;

/// How well a faction knows an entity.
pub(super) struct Sighting {
    pub level: Level,
    /// What each sight system granted.
    pub grants: Vec<Level>,
}

/// What one run of a tick did.
pub(super) struct TracedTick {
    pub runs: Vec<TracedRun>,
    /// The commands that their checks let through.
    pub applied: Vec<Logged>,
    /// By kind and key, the entities that the faction then knew better than their kind's floor.
    pub sightings: BTreeMap<(usize, Key), Sighting>,
}

/// Runs and traces a tick, with these commands or else the AI's.
pub(super) fn trace_tick(
    sim: &mut Sim,
    faction: Faction,
    commands: Option<&[Logged]>,
    overrides: Vec<Override>,
) -> TracedTick {
    commands.into_iter().for_each(|it| sim.stand_in_for_ai(it));
    sim.world.start_trace(faction, overrides);
    sim.tick();
    let (runs, mut applied) = (sim.world.finish_trace(), sim.take_log());
    applied.retain(|it| it.was_applied);
    let mut sightings = BTreeMap::new();
    for kind in &sim.world.schema.kinds {
        for (slot, key, _) in sim.world.entity_tables[kind.index].in_key_order() {
            let level = sim.knowledge.level(kind.index, slot, faction);
            if level > kind.floor {
                let grants = sim.knowledge.grants(kind.index, slot, faction).collect();
                sightings.insert((kind.index, key), Sighting { level, grants });
            }
        }
    }
    TracedTick { runs, applied, sightings }
}

/// The next tick of a match that has an undo log. Each method leaves the match as it found it.
pub(super) struct Trial<'a> {
    pub sim: &'a mut Sim,
    pub faction: Faction,
    pub commands: &'a [Logged],
}

impl Trial<'_> {
    /// Applies the changes that stay hidden, drops the others, and runs the tick. Returns `None` if no
    /// change is left, or if some are still visible after the last attempt.
    pub fn run(
        &mut self,
        changes: &mut Vec<TrialChange>,
        overrides: Vec<Override>,
    ) -> Option<TracedTick> {
        let steps = self.sim.steps();
        for _ in 0..ATTEMPTS {
            let count = changes.len();
            if count == 0 {
                break;
            }
            changes::apply(self.sim, changes);
            changes.retain(|it| !it.is_in_view(self.sim, self.faction));
            if changes.len() == count {
                let outcome = trace_tick(self.sim, self.faction, Some(self.commands), overrides);
                self.sim.undo_trial(steps);
                return Some(outcome);
            }
            self.sim.undo_trial(steps);
        }
        None
    }

    /// Runs the tick with nothing changed, and with only some of its commands.
    pub fn control(&mut self, commands: &[Logged]) -> TracedTick {
        let steps = self.sim.steps();
        let outcome = trace_tick(self.sim, self.faction, Some(commands), Vec::new());
        self.sim.undo_trial(steps);
        outcome
    }
}
