//! When a match starts, ticks, pauses and ends.

use std::time::Duration;

use super::accounts::Access;
use super::attendee::Feed;
use super::{Server, ServerEvent};
use crate::ecs::Faction;
use crate::net::Clock;
use crate::num::Tick;
use crate::script::play;

/// How long a resumed match waits for the players that it had, beyond any that it must.
const RETURN_TIME: Duration = Duration::from_secs(3);
/// How long a finished match waits for its slowest client.
const ENDING_TIME: Duration = Duration::from_secs(60);
/// A clock that falls further behind than this slows down; it does not race to catch up.
const CATCH_UP_TIME: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Gathering,
    Running,
    /// Since this time.
    Ending(Duration),
    Over,
}

pub(super) struct Timer {
    pub phase: Phase,
    /// A player's pause ends when the player goes.
    pub paused_by: Option<Faction>,
    pub is_slowed: bool,
    is_told_to_start: bool,
    last_tick: Duration,
    /// The seats that had players when the match was saved or taken over. Their events wait.
    pub awaited: Vec<Faction>,
    awaited_until: Option<Duration>,
}

impl Timer {
    pub fn awaiting(awaited: Vec<Faction>) -> Self {
        Self {
            phase: Phase::Gathering,
            paused_by: None,
            is_slowed: false,
            is_told_to_start: false,
            last_tick: Duration::ZERO,
            awaited,
            awaited_until: None,
        }
    }
}

/// The clock.
impl Server {
    /// How it runs, as clients are told.
    pub fn clock(&self) -> Clock {
        Clock {
            days_per_second: self.options.days_per_second,
            has_started: self.timer.phase != Phase::Gathering,
            is_paused: self.accounts.is_paused || self.timer.paused_by.is_some(),
            is_slowed: self.timer.is_slowed,
        }
    }

    /// Starts it, whoever is missing or not ready.
    pub fn start(&mut self) {
        self.timer.is_told_to_start = true;
    }

    /// Sets the speed, and says whether it is one: a finite number above zero.
    pub fn set_speed(&mut self, days_per_second: f64) -> bool {
        let is_speed = days_per_second.is_finite() && days_per_second > 0.0;
        if is_speed {
            (self.options.days_per_second, self.accounts.is_unsent) = (days_per_second, true);
        }
        is_speed
    }

    /// Stops or restarts it; players cannot undo that. Commands still run while it is stopped.
    pub fn set_paused(&mut self, paused: bool) {
        (self.accounts.change().is_paused, self.timer.paused_by) = (paused, None);
    }

    /// Ends the match now, as reaching [`days`](super::ServerOptions::days) does: every client is
    /// brought fully up to date, and then released.
    pub fn finish(&mut self) {
        self.options.days = Some(0);
        self.start();
    }

    /// Whether the match has ended and every client has been released.
    pub fn is_finished(&self) -> bool {
        self.timer.phase == Phase::Over
    }

    /// Says whether a tick is due, and if so takes it to have run.
    pub(super) fn take_due_tick(&mut self, now: Duration) -> bool {
        let lags = |feed: &Feed| matches!(feed, Feed::Replica(it) if it.holds_clock_back(now));
        self.timer.is_slowed =
            self.attendees.values().any(|it| it.member.role.seat().is_some() && lags(&it.feed));
        let is_stopped = self.clock().is_paused | self.awaits_major_event(now);
        let due = self.timer.last_tick.saturating_add(self.tick_time());
        if self.timer.phase != Phase::Running || now < due {
            return false;
        }
        // A tick may be long overdue, after a pause or a change of speed.
        let (earliest, slack) =
            if is_stopped { (Duration::ZERO, Duration::ZERO) } else { (due, CATCH_UP_TIME) };
        self.timer.last_tick =
            earliest.max(now.saturating_sub(self.tick_time().saturating_add(slack)));
        !is_stopped
    }

    fn awaits_major_event(&mut self, now: Duration) -> bool {
        let Some(patience) = self.options.pause_for_major_events else { return false };
        self.attendees.values_mut().fold(false, |awaits, attendee| {
            let seat = attendee.member.role.seat();
            let Some(event) = seat.and_then(|it| play::major_event_of(&self.sim.world, it)) else {
                return awaits;
            };
            attendee.paused_for.take_if(|(earlier, _)| *earlier < event);
            let (_, since) = *attendee.paused_for.get_or_insert((event, now));
            awaits || now < since.saturating_add(patience)
        })
    }

    fn tick_time(&self) -> Duration {
        let clock = Clock { has_started: true, is_paused: false, ..self.clock() };
        Duration::try_from_secs_f64(clock.ticks_per_second(self.sim.ruleset()).recip())
            .unwrap_or(Duration::MAX)
    }

    fn has_gathered(&mut self, now: Duration) -> bool {
        let has_waited = now >= *self.timer.awaited_until.get_or_insert(now + RETURN_TIME);
        let mut players = self.attendees.values().filter(|it| it.member.role.seat().is_some());
        let is_closed = self.accounts.has_started && !self.options.open_seats;
        // Nobody new can join a match that has started, so it cannot wait for more than it had.
        let needed = match self.options.wait_for {
            wanted @ ..usize::MAX if is_closed => wanted.min(self.timer.awaited.len().max(1)),
            wanted => wanted,
        };
        self.players().count() >= needed
            && (self.accounts.has_started || players.all(|it| it.member.is_ready))
            && (has_waited || self.timer.awaited.iter().all(|&it| self.holder_of(it).is_some()))
    }

    pub(super) fn change_phase(&mut self, now: Duration) {
        if self.timer.phase == Phase::Gathering
            && (self.timer.is_told_to_start || self.has_gathered(now))
        {
            (self.timer.phase, self.timer.last_tick) = (Phase::Running, now);
            self.accounts.change().has_started = true;
            self.events.push(ServerEvent::Started);
            self.timer.paused_by = self.timer.paused_by.filter(|&it| self.holder_of(it).is_some());
            if let Some(successor) = self.accounts.successor.take_if(|_| self.attendees.is_empty())
            {
                tracing::warn!(
                    "no player has come back; the match may have gone on at its successor, {successor}"
                );
            }
            for seat in std::mem::take(&mut self.timer.awaited) {
                let account = self.accounts.seat_mut(self.sim.ruleset().faction_name(seat));
                account.access.take_if(|it| *it == Access::Awaited);
                if self.holder_of(seat).is_none() {
                    self.sim.set_player(seat, false);
                }
            }
        }
        let age = self.sim.now().days_since(Tick(0));
        if self.timer.phase == Phase::Running && self.options.days.is_some_and(|days| age >= days) {
            self.timer.phase = Phase::Ending(now);
        }
        if let Phase::Ending(since) = self.timer.phase
            && (self.attendees.is_empty() || now > since + ENDING_TIME)
        {
            self.timer.phase = Phase::Over;
        }
    }
}
