//! One update of a server, in order: receive, simulate, store and send.

use std::time::Duration;

use super::clock::Phase;
use super::session::Feed;
use super::storage::HostState;
use super::succession::Succession;
use super::{MigrationState, SENDS_PER_SECOND, Server, ServerEvent};
use crate::net::protocol::DisconnectNotice;

/// Updating.
impl Server {
    /// Receives, simulates and sends whatever is due. Call it every few milliseconds, with the time since
    /// any fixed start. It blocks only to sync a state folder to the disk, before it acknowledges a command
    /// or a change of accounts.
    pub fn update(&mut self, now: Duration) -> &[ServerEvent] {
        self.updates.events.drain(..self.updates.reported);
        self.receive(now);
        let (is_sending, is_in_doubt) = (now >= self.updates.next_send, self.is_in_doubt());
        let is_held = self.waits_for_turn(now) || is_in_doubt;
        if self.clock.take_due_tick((&self.sim, &self.options), &mut self.sessions, is_held, now) {
            if self.clock.has_turns { self.end_turn() } else { self.tick() }
        } else if is_sending && !is_in_doubt {
            self.step();
        }
        if is_sending && self.clock.phase() != Phase::Over {
            let interval = Duration::from_secs(1) / SENDS_PER_SECOND;
            // A missed send is skipped, since making up for it would overspend the budget.
            self.updates.next_send = (self.updates.next_send + interval).max(now + interval / 2);
            self.store_and_send(now);
        }
        self.store_state();
        self.update_notifier(now);
        self.connections.flush(now);
        self.updates.reported = self.updates.events.len();
        &self.updates.events
    }

    /// What the last update returned.
    pub fn events(&self) -> &[ServerEvent] {
        &self.updates.events[..self.updates.reported]
    }

    fn receive(&mut self, now: Duration) {
        self.updates.now = now;
        while let Some(event) = self.connections.receive(now) {
            self.handle(event);
        }
        self.poll_applicants();
        while !self.is_in_doubt()
            && let Some(phase) = self.clock.advance((&self.sim, &self.options), &self.sessions, now)
        {
            match phase {
                Phase::Starting(_) => {
                    self.sim.generate();
                    self.sessions.replicator.note_step(&self.sim);
                    self.dismiss_unplayable();
                    self.fix_seats();
                }
                Phase::Running => self.updates.events.push(ServerEvent::Started),
                Phase::Over => self.succession.fence(&mut self.connections),
                Phase::Ending(_) => {
                    self.updates.events.extend(self.sim.result().cloned().map(ServerEvent::Ended))
                }
                Phase::Lobby => {}
            }
        }
    }

    pub(super) fn tick(&mut self) {
        self.seats.hand_vacant_to_ai(&mut self.sim, &mut self.accounts);
        self.sessions.tick(&mut self.sim);
        self.clear_log_unless_kept();
    }

    fn step(&mut self) {
        match self.clock.phase() {
            Phase::Running => self.sessions.step(&mut self.sim),
            // Edits run even in the lobby, or clients that have loaded the edited files could not join.
            Phase::Lobby if self.sim.has_only_edits_waiting() => {
                self.sim.step();
                self.sessions.note_step(&mut self.sim);
            }
            _ => return,
        }
        self.clear_log_unless_kept();
    }

    fn clear_log_unless_kept(&mut self) {
        if !self.options.keeps_log {
            self.sim.commands.log.clear();
        }
    }

    pub(super) fn store_and_send(&mut self, now: Duration) {
        while let Some((peer, late)) =
            self.sessions.find(|it| it.replica().is_some_and(|it| it.is_too_late(now)))
        {
            self.updates.events.push(ServerEvent::Dropped(late.member.clone()));
            self.dismiss(peer, Some(DisconnectNotice::ComeBack));
        }
        self.dismiss_unplayable();
        let Self { succession, sessions, connections, updates, .. } = self;
        succession.review(sessions, connections, now, &mut updates.events);
        self.store_journal(self.sessions.by_peer.values().any(|it| it.inbox.has_answers()));
        self.store_state();
        self.send(now);
    }

    pub(crate) fn send(&mut self, now: Duration) {
        let (tick, revision) = (self.sim.now().tick(), self.revision());
        let (is_ending, turn) =
            (matches!(self.clock.phase(), Phase::Ending(_)), self.public_turn());
        let Self { sim, options, connections, accounts, sessions, seats, clock, .. } = self;
        self.lobby_feed.send((sessions, connections), (sim, now), (clock.public(), turn));
        self.succession.announce(sessions, connections, tick);
        let events = &mut self.updates.events;
        let failed = sessions.send(
            (sim, accounts, options),
            connections,
            (now, is_ending, clock.has_turns),
            events,
        );
        let state = |own: &Succession, voters, token| {
            let (accounts, succession) = (accounts.clone(), own.record_for_successor());
            let host = HostState {
                accounts,
                clock: clock.settings,
                succession,
                turn: self.turns.record().clone(),
            };
            let (options, without_ai) = (options.clone(), seats.without_ai(sim));
            let is_in_lobby = clock.phase() == Phase::Lobby;
            MigrationState { options, host, without_ai, is_in_lobby, voters, token }
        };
        self.succession.send_checkpoint((sessions, connections), (now, tick), revision, state);
        failed.into_iter().for_each(|peer| self.dismiss(peer, None));
    }

    /// Receives and runs a tick whether or not one is due. It sends nothing, so that the leak check can act
    /// between the tick and the send.
    pub(crate) fn tick_now(&mut self, now: Duration) {
        self.updates.events.clear();
        self.receive(now);
        self.tick();
    }

    /// Makes every fogged client's check due.
    pub(crate) fn check_soon(&mut self) {
        for session in self.sessions.by_peer.values_mut() {
            if let Feed::View(view) = &mut session.feed {
                view.checks.make_due();
            }
        }
    }
}
