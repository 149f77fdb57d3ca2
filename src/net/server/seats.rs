//! Passing seats between players and the AI.

use std::collections::BTreeSet;

use crate::ecs::Faction;
use crate::sim::Sim;

pub(super) struct Seats {
    taken_from_ai: BTreeSet<Faction>,
    /// Seats that players have left. They pass to the AI only with the next tick, so that the AI decides
    /// nothing while the clock is stopped.
    vacated: BTreeSet<Faction>,
}

impl Seats {
    /// The seats that had players when the match was saved count as just vacated.
    pub fn new(sim: &Sim) -> Self {
        Self { taken_from_ai: BTreeSet::new(), vacated: sim.seated().collect() }
    }

    pub fn take(&mut self, seat: Faction, sim: &mut Sim) {
        self.vacated.remove(&seat);
        if sim.set_ai(seat, false) {
            self.taken_from_ai.insert(seat);
        }
        sim.set_player(seat, true);
    }

    pub fn vacate(&mut self, seat: Faction) {
        self.vacated.insert(seat);
    }

    /// Hands each vacated seat back to the AI, if the AI had it before. Call it just before a tick.
    pub fn hand_vacant_to_ai(&mut self, sim: &mut Sim) {
        while let Some(seat) = self.vacated.pop_first() {
            if self.taken_from_ai.remove(&seat) {
                sim.set_ai(seat, true);
            }
            sim.set_player(seat, false);
        }
    }

    /// The factions that the AI does not play even when they are vacant.
    pub fn without_ai(&self, sim: &Sim) -> Vec<Faction> {
        let has_none =
            |it: &Faction| !sim.played_by_ai[it.index()] && !self.taken_from_ai.contains(it);
        sim.ruleset().factions().filter(has_none).collect()
    }
}
