//! Seats as a matchmaker sees them: which are free, and who is to have which.

use super::Server;
use super::accounts::{Access, Account, Owner};
use crate::ecs::{Faction, FactionStatus};
use crate::net::PublicKey;
use crate::net::identity::PlayerId;

/// Matchmaking.
impl Server {
    /// Gives each of these seats to the player with that [key](crate::net::PlayerKey::public), and makes every other
    /// claim need consent. The clock waits for them all, unless it waits for [`start`](Self::start).
    ///
    /// Returns `false`, and changes nothing, if anyone has a seat or the match has ever started.
    pub fn assign_seats(&mut self, players: &[(Faction, PublicKey)]) -> bool {
        if self.accounts.has_started() || self.sessions.players().next().is_some() {
            return false;
        }
        for seat in self.sim.ruleset().factions() {
            let key = players.iter().find(|it| it.0 == seat).map(|it| PlayerId(it.1.to_bytes()));
            *self.accounts.seat_mut(self.sim.ruleset().faction_name(seat)) = Account {
                owner: Owner { key, password: None },
                access: key.is_none().then_some(Access::Barred),
                ..Account::default()
            };
        }
        self.options.wait_for = self.options.wait_for.max(players.len());
        self.store_state();
        true
    }

    /// The seats that a stranger could take now, without the operator's consent.
    pub fn free_seats(&self) -> impl Iterator<Item = Faction> {
        let (ruleset, is_open) =
            (self.sim.ruleset(), !self.accounts.has_started() || self.options.open_seats);
        ruleset.factions().filter(move |&seat| {
            let account = self.accounts.seat(ruleset.faction_name(seat));
            ruleset.faction_status(seat) == FactionStatus::Playable
                && ruleset.result().is_none()
                && self.sessions.holder_of(seat).is_none()
                && account.owner == Owner::default()
                && account.access.map_or(is_open, |it| it == Access::Open)
        })
    }
}
