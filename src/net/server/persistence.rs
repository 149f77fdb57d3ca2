//! When a server reads its state folder, and when it writes the journal and the host's state.

use super::accounts::Accounts;
use super::storage::{HostState, Revision};
use super::succession::Succession;
use super::{Server, ServerOptions};
use crate::ecs::Faction;
use crate::sim::{SaveError, StateFolder};

/// The state folder.
impl Server {
    /// Journals the match in the folder that it was [resumed](StateFolder::resume) from, before any
    /// client hears of a step. The folder also keeps the accounts, the password, the speed, any pause and the turn.
    /// If writing fails the match stops, clients wait for a restart, and [`close`](Self::close) says why.
    ///
    /// # Errors
    /// If the folder's `accounts.json` cannot be read.
    pub fn keep_in(&mut self, folder: StateFolder) -> Result<(), SaveError> {
        let Some(stored) = self.storage.open(folder, self.clock.settings)? else { return Ok(()) };
        let is_speed_given = self.options.is_speed_given
            || self.options.days_per_second != ServerOptions::default().days_per_second;
        self.clock.restore(stored.clock, is_speed_given);
        self.turns.restore(stored.turn);
        self.adopt(stored.accounts, None);
        *self.succession = Succession::restore(stored.succession, &mut self.connections);
        self.succession.replaced_by().into_iter().for_each(|new_host| self.step_down(new_host));
        Ok(())
    }

    pub(super) fn adopt(&mut self, accounts: Accounts, returning: Option<Vec<Faction>>) {
        self.accounts.replace_with(accounts);
        let occupied = super::seats::occupied_seats(&self.sim, &self.accounts);
        let is_vacant = |it: &&Faction| self.sessions.holder_of(**it).is_none();
        for &seat in occupied.iter().filter(is_vacant) {
            self.seats.resume(seat, self.clock.has_turns, &mut self.sim, &self.accounts);
        }
        if self.accounts.has_started() {
            self.clock.expect_back(returning.unwrap_or(occupied));
        }
        self.pass_accounts_to_saves();
    }

    pub(super) fn store_journal(&mut self, syncs: bool) {
        self.storage.write_journal(&mut self.sim, syncs, self.options.quick_passwords);
        self.stop_if_storage_failed();
    }

    pub(super) fn revision(&self) -> Revision {
        (
            self.accounts.revision(),
            self.clock.settings,
            self.succession.revision(),
            self.turns.revision(),
        )
    }

    pub(super) fn store_state(&mut self) {
        self.pass_accounts_to_saves();
        if self.storage.is_behind(self.revision()) {
            let (accounts, succession) = (self.accounts.clone(), self.succession.record().clone());
            let state = HostState {
                accounts,
                clock: self.clock.settings,
                succession,
                turn: self.turns.record().clone(),
            };
            let revision = self.revision();
            self.storage.write_state(state, revision);
            self.stop_if_storage_failed();
        }
    }

    fn pass_accounts_to_saves(&mut self) {
        let revision = self.accounts.revision();
        if std::mem::replace(&mut self.updates.saved_accounts, revision) != revision {
            self.sim.hosting.accounts = Some(self.accounts.for_save().into());
        }
    }

    fn stop_if_storage_failed(&mut self) {
        if self.storage.has_failed() {
            self.stop();
        }
    }
}
