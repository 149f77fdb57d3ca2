//! Passing seats between players and the AI.

use std::collections::BTreeSet;

use super::accounts::Accounts;
use crate::ecs::{Faction, FactionStatus};
use crate::sim::Sim;

/// The seats that had players when the match was saved.
pub(super) fn occupied_seats(sim: &Sim, accounts: &Accounts) -> Vec<Faction> {
    let (ruleset, seated) = (sim.ruleset(), Vec::from_iter(sim.seated()));
    let is_occupied =
        |it: &Faction| seated.contains(it) || accounts.seat(ruleset.faction_name(*it)).is_occupied;
    ruleset.factions().filter(is_occupied).collect()
}

#[derive(Default)]
pub(super) struct Seats {
    /// The seats that have players. In a match of turns, those need not be connected.
    held: BTreeSet<Faction>,
    taken_from_ai: BTreeSet<Faction>,
    /// Seats that players have left. They pass to the AI only with the next tick, so that the AI decides
    /// nothing while the clock is stopped.
    vacated: BTreeSet<Faction>,
}

impl Seats {
    pub fn take(&mut self, seat: Faction, sim: &mut Sim, accounts: &mut Accounts) {
        let account = accounts.seat_mut(sim.ruleset().faction_name(seat));
        (account.is_occupied, account.ai_since) = (true, None);
        self.hold(seat, sim);
        sim.set_player(seat, true);
    }

    fn hold(&mut self, seat: Faction, sim: &mut Sim) {
        self.held.insert(seat);
        self.vacated.remove(&seat);
        if sim.set_ai(seat, false) {
            self.taken_from_ai.insert(seat);
        }
    }

    pub fn held(&self) -> impl Iterator<Item = Faction> {
        self.held.iter().copied()
    }

    /// Notes a seat that had a player when the match was saved. A match of turns keeps it for that player, unless the
    /// operator has sent the player away.
    pub fn resume(&mut self, seat: Faction, has_turns: bool, sim: &mut Sim, accounts: &Accounts) {
        let is_kept = has_turns && accounts.seat(sim.ruleset().faction_name(seat)).access.is_none();
        if is_kept { self.hold(seat, sim) } else { self.vacate(seat) }
    }

    pub fn vacate(&mut self, seat: Faction) {
        self.held.remove(&seat);
        self.vacated.insert(seat);
    }

    /// Hands each vacated seat back to the AI, if the AI had it before. Call it just before a tick.
    pub fn hand_vacant_to_ai(&mut self, sim: &mut Sim, accounts: &mut Accounts) {
        let is_for_ai =
            |it: &Faction| sim.ruleset().faction_status(*it) == FactionStatus::NotPlayable;
        self.vacated.extend(self.held.extract_if(.., is_for_ai));
        while let Some(seat) = self.vacated.pop_first() {
            let account = accounts.seat_mut(sim.ruleset().faction_name(seat));
            account.is_occupied = false;
            if self.taken_from_ai.remove(&seat) {
                sim.set_ai(seat, true);
            }
            if sim.played_by_ai[seat.index()] {
                account.ai_since.get_or_insert(sim.now().tick());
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
