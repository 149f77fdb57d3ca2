//! When a match starts, ticks, pauses and ends.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ServerOptions;
use super::session::Stage;
use super::sessions::Sessions;
use crate::ecs::Faction;
use crate::net::Clock;
use crate::num::Tick;
use crate::sim::Sim;

/// How long a resumed match waits for all its earlier players, even if it has enough players to start.
const RETURN_TIME: Duration = Duration::from_secs(3);
/// How long the first tick waits for players to receive their views.
const STARTING_TIME: Duration = Duration::from_secs(10);
/// How long a finished match waits for its slowest client.
const ENDING_TIME: Duration = Duration::from_secs(60);
/// How long it waits while a record is being sent.
const ENDING_TIME_WITH_RECORD: Duration = Duration::from_secs(600);
/// A clock that falls further behind than this slows down; it does not race to catch up.
const CATCH_UP_TIME: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Seats are being chosen, and no command runs.
    Lobby,
    /// Seats are fixed and views are being sent. This holds the time at which the phase began.
    Starting(Duration),
    Running,
    /// Clients are being brought up to date and released. This holds the time at which the phase began.
    Ending(Duration),
    Over,
}

/// The clock's settings, which outlast a restart and a change of host.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct ClockSettings {
    pub days_per_second: f64,
    /// The speed that the server was started with, to tell when a restart asks for another.
    pub configured_speed: f64,
    /// Whether the host has paused the match.
    pub is_paused: bool,
    /// The player who has paused the match. That pause ends when the player leaves.
    pub paused_by: Option<Faction>,
}

pub(super) struct MatchClock {
    pub settings: ClockSettings,
    pub has_turns: bool,
    phase: Phase,
    is_slowed: bool,
    awaits_answer: bool,
    is_told_to_start: bool,
    last_tick: Duration,
    /// If the match has been played before, the seats that then had players.
    returning: Option<Vec<Faction>>,
    returning_until: Option<Duration>,
}

impl MatchClock {
    pub fn new(days_per_second: f64, has_turns: bool) -> Self {
        // Infinity cannot be stored, and no other speed that high is any different.
        let speed = if days_per_second > 0.0 { days_per_second.min(f64::MAX) } else { 0.0 };
        Self {
            settings: ClockSettings {
                days_per_second: speed,
                configured_speed: speed,
                is_paused: false,
                paused_by: None,
            },
            has_turns,
            phase: Phase::Lobby,
            is_slowed: false,
            awaits_answer: false,
            is_told_to_start: false,
            last_tick: Duration::ZERO,
            returning: None,
            returning_until: None,
        }
    }

    /// Restores stored settings. The stored speed is kept, unless this server was started with a new one.
    pub fn restore(&mut self, stored: ClockSettings, is_speed_given: bool) {
        let own = std::mem::replace(&mut self.settings, stored);
        if is_speed_given && own.configured_speed != stored.configured_speed {
            let speed = own.configured_speed;
            (self.settings.days_per_second, self.settings.configured_speed) = (speed, speed);
        }
    }

    pub fn expect_back(&mut self, seats: Vec<Faction>) {
        self.returning = Some(seats);
    }

    pub fn phase(&self) -> Phase {
        self.phase
    }

    pub fn start(&mut self) {
        self.is_told_to_start = true;
    }

    pub fn stop(&mut self) {
        self.phase = Phase::Over;
    }

    /// The state of the clock, as clients are told it.
    pub fn public(&self) -> Clock {
        Clock {
            days_per_second: self.settings.days_per_second,
            has_started: !matches!(self.phase, Phase::Lobby | Phase::Starting(_)),
            is_paused: self.settings.is_paused || self.settings.paused_by.is_some(),
            paused_by: self.settings.paused_by.filter(|_| !self.settings.is_paused),
            awaits_answer: self.awaits_answer,
            is_slowed: self.is_slowed,
            has_turns: self.has_turns,
        }
    }

    /// Returns whether a tick is due, and if so counts it as run. `is_held` stops the clock as a pause does.
    pub fn take_due_tick(
        &mut self,
        (sim, options): (&Sim, &ServerOptions),
        sessions: &mut Sessions,
        is_held: bool,
        now: Duration,
    ) -> bool {
        let mut replicas = sessions.players().filter_map(|it| it.1.replica());
        self.is_slowed = replicas.any(|it| it.holds_clock_back(now));
        drop(replicas);
        let patience = options.pause_for_major_events;
        self.awaits_answer = patience.is_some_and(|it| awaits_major_event(sim, sessions, it, now));
        let is_stopped = self.public().is_paused || self.awaits_answer || is_held;
        let running =
            Clock { has_started: true, is_paused: false, has_turns: false, ..self.public() };
        let tick_time =
            Duration::try_from_secs_f64(running.ticks_per_second(sim.ruleset()).recip())
                .unwrap_or(Duration::MAX);
        let due = self.last_tick.saturating_add(tick_time);
        if self.phase != Phase::Running || now < due {
            return false;
        }
        // A tick may be long overdue, after a pause or a change of speed.
        let (earliest, slack) =
            if is_stopped { (Duration::ZERO, Duration::ZERO) } else { (due, CATCH_UP_TIME) };
        self.last_tick = earliest.max(now.saturating_sub(tick_time.saturating_add(slack)));
        !is_stopped
    }

    /// Moves on by one phase if it is time to, and returns the new one.
    pub fn advance(
        &mut self,
        (sim, options): (&Sim, &ServerOptions),
        sessions: &Sessions,
        now: Duration,
    ) -> Option<Phase> {
        let has_view = |stage: Stage| stage != Stage::Joining;
        let is_old_enough = |days| sim.now().days_since(Tick(0)) >= days;
        let may_start = self.phase == Phase::Lobby
            && (self.is_told_to_start || self.has_enough_players(options, sessions, now));
        let patience = || match sessions.is_sending_record() {
            true => ENDING_TIME_WITH_RECORD,
            false => ENDING_TIME,
        };
        self.phase = match self.phase {
            Phase::Lobby if may_start => Phase::Starting(now),
            Phase::Starting(since)
                if now >= since + STARTING_TIME
                    || sessions.players().all(|it| has_view(it.1.stage())) =>
            {
                self.last_tick = now;
                Phase::Running
            }
            Phase::Running if options.days.is_some_and(is_old_enough) || sim.result().is_some() => {
                Phase::Ending(now)
            }
            Phase::Ending(since) if sessions.by_peer.is_empty() || now > since + patience() => {
                Phase::Over
            }
            _ => return None,
        };
        Some(self.phase)
    }

    fn has_enough_players(
        &mut self,
        options: &ServerOptions,
        sessions: &Sessions,
        now: Duration,
    ) -> bool {
        let has_waited = now >= *self.returning_until.get_or_insert(now + RETURN_TIME);
        let count = sessions.players().count();
        let Some(returning) = &self.returning else {
            return count >= options.wait_for && sessions.players().all(|it| it.1.member.is_ready);
        };
        // Players of turns need never be connected at the same time.
        if self.has_turns && options.wait_for != usize::MAX {
            return true;
        }
        // No new player can join a match that has started, so the match must not wait for more than it had.
        let needed = match options.wait_for {
            wanted @ ..usize::MAX if !options.open_seats => wanted.min(returning.len().max(1)),
            wanted => wanted,
        };
        count >= needed
            && (has_waited || returning.iter().all(|&it| sessions.holder_of(it).is_some()))
    }
}

fn awaits_major_event(
    sim: &Sim,
    sessions: &mut Sessions,
    patience: Duration,
    now: Duration,
) -> bool {
    sessions.by_peer.values_mut().fold(false, |awaits, session| {
        let seat = session.member.role.seat();
        let Some(event) = seat.and_then(|it| sim.awaited_answer(it)) else {
            return awaits;
        };
        session.paused_for.take_if(|(earlier, _)| *earlier < event);
        let (_, since) = *session.paused_for.get_or_insert((event, now));
        awaits || now < since.saturating_add(patience)
    })
}
