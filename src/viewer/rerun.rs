//! A replay on the page, to be scrubbed through and seen as anyone saw it.

use std::time::{Duration, Instant};

use super::panels::Tone;
use super::protocol::{Act, Stage, Status};
use super::window::{Outlook, Window};
use super::{Source, Viewer, wording};
use crate::{Faction, Replay, Sim, Tick};

/// How long it seeks before it answers the page again.
const SLICE: Duration = Duration::from_millis(40);

pub(crate) struct Rerun {
    replay: Replay,
    /// The record's last tick, or the last that could be played.
    last: Tick,
    /// The tick that is wanted, with a fraction.
    playhead: f64,
    days_per_second: f64,
    is_paused: bool,
    watched: Option<Faction>,
    polled: Duration,
}

impl Rerun {
    pub fn new(replay: Replay, tick: Tick, watched: Option<Faction>) -> Self {
        let (last, playhead, polled) = (replay.last_tick(), tick.0.into(), Duration::ZERO);
        Self { replay, last, playhead, days_per_second: 10.0, is_paused: true, watched, polled }
    }

    fn ticks_per_second(&self) -> f64 {
        let ticks = self.replay.sim().now().calendar().ticks_in(1);
        if self.is_paused { 0.0 } else { self.days_per_second * f64::from(ticks) }
    }

    fn tick(&self) -> Tick {
        self.replay.sim().now().tick()
    }

    fn wanted(&self) -> Tick {
        Tick(self.playhead as u32).clamp(self.replay.first_tick(), self.last)
    }

    pub fn poll(&mut self, viewer: &mut Viewer, now: Duration) {
        let elapsed = now - std::mem::replace(&mut self.polled, now);
        if self.tick() == self.wanted() {
            self.playhead += elapsed.as_secs_f64() * self.ticks_per_second();
            self.is_paused |= self.tick() == self.last;
        }
        let start = Instant::now();
        while self.tick() != self.wanted() && start.elapsed() < SLICE {
            if let Err(error) = self.replay.scrub(self.wanted()) {
                viewer.notes.tell(wording::sentence(&error.to_string()), Tone::Bad);
                self.last = self.tick();
            }
        }
        viewer.lands.touch_all();
        viewer.attend(self);
    }
}

impl Source for Rerun {
    fn window(&self) -> Option<Window<'_>> {
        let sim = self.replay.sim();
        let outlook = self.watched.map_or(Outlook::Truth(sim), |it| Outlook::Faction(sim.view(it)));
        Some(Window { ruleset: sim.ruleset(), outlook })
    }

    fn status(&self) -> Status {
        Status {
            stage: Stage::Replay,
            can_save: true,
            is_host: true,
            tick: self.tick().0,
            ticks_per_second: self.ticks_per_second(),
            days_per_second: self.days_per_second,
            is_paused: self.is_paused,
            notice: (self.tick() + 30 < self.wanted()).then(|| "Seeking".into()),
            span: Some([self.replay.first_tick(), self.wanted(), self.last].map(|it| it.0)),
            ..Status::default()
        }
    }

    fn sim_to_save(&self) -> Option<&Sim> {
        Some(self.replay.sim())
    }

    fn act(&mut self, act: Act) -> Result<(), String> {
        match act {
            Act::Seek(tick) => self.playhead = tick.max(self.replay.first_tick().0).into(),
            Act::Pause(is_paused) => self.is_paused = is_paused,
            Act::Speed(speed) => self.days_per_second = speed.clamp(0.0, 1000.0),
            Act::Watch(index) => {
                let nation = |index| self.replay.sim().ruleset().factions().nth(index);
                self.watched = index.and_then(nation);
            }

            _ => return Err("a replay cannot be changed".into()),
        }
        Ok(())
    }
}
