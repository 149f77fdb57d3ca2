//! Pacing a match by turns: who has ended the turn, and how much of its time is gone.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::clock::Phase;
use super::{Server, ServerEvent};
use crate::ecs::{Faction, FactionStatus};
use crate::net::Turn;
use crate::num::Tick;

/// A turn's time is stored this often in its course, within the bounds below. A crash gives back no more than that.
const STORES_A_TURN: u32 = 20;
const TIMES_BETWEEN_STORES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(60)];

/// What outlasts a restart and a change of host.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct TurnRecord {
    tick: Tick,
    /// By name, the seats that have ended the turn.
    ended: BTreeSet<String>,
    /// Time in a pause or with no server does not count.
    time_used: Duration,
    /// Whether the last players have missed a deadline. Only deadlines then end turns, or the AI would play the match to
    /// its end before they were back.
    is_deserted: bool,
}

#[derive(Default)]
pub(super) struct Turns {
    record: TurnRecord,
    revision: u64,
    /// `time_used` when the revision last grew for it.
    time_stored: Duration,
    /// The time of the last update, unless the clock was stopped then.
    running_at: Option<Duration>,
}

impl Turns {
    pub fn restore(&mut self, record: TurnRecord) {
        *self = Self {
            time_stored: record.time_used,
            record,
            revision: self.revision + 1,
            running_at: None,
        };
    }

    pub fn record(&self) -> &TurnRecord {
        &self.record
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Has the time that is gone written with the next state.
    pub fn store_time(&mut self) {
        self.revision += u64::from(self.time_stored != self.record.time_used);
        self.time_stored = self.record.time_used;
    }

    fn go_to(&mut self, tick: Tick) {
        if self.record.tick != tick {
            self.record =
                TurnRecord { tick, is_deserted: self.record.is_deserted, ..TurnRecord::default() };
            (self.revision, self.time_stored) = (self.revision + 1, Duration::ZERO);
        }
    }
}

impl Server {
    /// The seats that have players who can end a turn.
    fn turn_seats(&self) -> impl Iterator<Item = Faction> {
        self.seats
            .held()
            .filter(|&it| self.sim.ruleset().faction_status(it) == FactionStatus::Playable)
    }

    fn awaited_seats(&self) -> impl Iterator<Item = Faction> {
        self.turn_seats()
            .filter(|&it| !self.turns.record.ended.contains(self.sim.ruleset().faction_name(it)))
    }

    fn is_overdue(&self) -> bool {
        self.options.turn_time.is_some_and(|it| self.turns.record.time_used >= it)
    }

    pub(super) fn public_turn(&self) -> Option<Turn> {
        let left = self.options.turn_time.map(|it| it.saturating_sub(self.turns.record.time_used));
        (self.clock.has_turns && self.clock.phase() == Phase::Running).then(|| Turn {
            tick: self.sim.now().tick(),
            awaited: self.awaited_seats().collect(),
            deadline: self.turns.running_at.zip(left).map(|(now, left)| now.saturating_add(left)),
        })
    }

    /// A request for an earlier turn is ignored, since a deadline may have ended that.
    pub(super) fn read_end_of_turn(&mut self, seat: Faction, tick: Tick, has_ended: bool) {
        if self.clock.has_turns && tick == self.sim.now().tick() {
            self.turns.go_to(tick);
            let (ended, name) =
                (&mut self.turns.record.ended, self.sim.ruleset().faction_name(seat));
            self.turns.revision +=
                u64::from(if has_ended { ended.insert(name.into()) } else { ended.remove(name) });
        }
    }

    /// Counts the time since the last update, and returns whether the next tick must wait.
    pub(super) fn waits_for_turn(&mut self, now: Duration) -> bool {
        if !self.clock.has_turns {
            return false;
        }
        self.turns.go_to(self.sim.now().tick());
        let is_running =
            self.clock.phase() == Phase::Running && !self.clock().is_paused && !self.is_in_doubt();
        let since = std::mem::replace(&mut self.turns.running_at, is_running.then_some(now));
        if let Some((since, limit)) = since.zip(self.options.turn_time) {
            let ([least, most], turns) = (TIMES_BETWEEN_STORES, &mut self.turns);
            turns.record.time_used =
                turns.record.time_used.saturating_add(now.saturating_sub(since));
            if turns.record.time_used - turns.time_stored
                >= (limit / STORES_A_TURN).clamp(least, most)
            {
                turns.store_time();
            }
        }
        let is_empty = self.turn_seats().next().is_none();
        self.turns.record.is_deserted &= is_empty;
        (self.turns.record.is_deserted || self.awaited_seats().next().is_some())
            && !self.is_overdue()
    }

    /// Runs the tick that ends a turn. The AI plays the turn for whoever has missed it, and keeps the seat unless its
    /// player is connected.
    pub(super) fn end_turn(&mut self) {
        let late = Vec::from_iter(self.awaited_seats());
        late.iter().for_each(|&seat| self.seats.vacate(seat));
        self.updates.events.extend(late.iter().map(|&seat| ServerEvent::MissedDeadline(seat)));
        self.tick();
        for &seat in late.iter().filter(|&&it| self.sessions.holder_of(it).is_some()) {
            self.seats.take(seat, &mut self.sim, &mut self.accounts);
        }
        let is_deserted = !late.is_empty() && self.turn_seats().next().is_none();
        self.turns.record.is_deserted |= is_deserted;
        self.turns.go_to(self.sim.now().tick());
    }
}
