//! Playback of a replay on the page, with seeking, as the whole world or as any nation knew it.

use std::time::Duration;

use super::panels::Tone;
use super::perspective::{Perspective, Viewpoint};
use super::protocol::{Action, Phase, Status};
use super::{Backend, Viewer, text};
use crate::{Faction, Replay, Ruleset, Sim, Tick};

pub(crate) struct Playback {
    replay: Replay,
    /// The tick that is wanted, with a fraction.
    playhead: f64,
    days_per_second: f64,
    is_paused: bool,
    watched: Option<Faction>,
    polled: Duration,
    has_told_of_rules: bool,
}

impl Playback {
    pub fn new(replay: Replay, tick: Tick, watched: Option<Faction>) -> Self {
        let (playhead, polled) = (tick.0.into(), Duration::ZERO);
        Self {
            replay,
            playhead,
            days_per_second: 10.0,
            is_paused: true,
            watched,
            polled,
            has_told_of_rules: false,
        }
    }

    pub fn ruleset(&self) -> &Ruleset {
        self.replay.sim().ruleset()
    }

    fn ticks_per_second(&self) -> f64 {
        let ticks = self.replay.sim().now().calendar().ticks_in(1);
        if self.is_paused { 0.0 } else { self.days_per_second * f64::from(ticks) }
    }

    fn tick(&self) -> Tick {
        self.replay.sim().now().tick()
    }

    fn wanted(&self) -> Tick {
        self.replay.nearest_tick(Tick(self.playhead as u32))
    }

    pub fn poll(&mut self, viewer: &mut Viewer, now: Duration) {
        let elapsed = now - std::mem::replace(&mut self.polled, now);
        if self.tick() == self.wanted() {
            self.playhead += elapsed.as_secs_f64() * self.ticks_per_second();
            self.is_paused |= self.tick() == self.replay.last_tick();
        }
        let shown = self.tick();
        if shown != self.wanted()
            && let Err(error) = self.replay.seek(self.wanted())
        {
            viewer.notes.notify(text::sentence(&error.to_string()), Tone::Bad);
            (self.playhead, self.is_paused) = (shown.0.into(), true);
            _ = self.replay.seek(shown);
        }
        if let Some(why) = self.replay.unverified().filter(|_| !self.has_told_of_rules) {
            viewer.notes.notify(
                format!("Showing this record, and not verifying all of it: {}", why.problem()),
                Tone::Plain,
            );
            self.has_told_of_rules = true;
        }
        viewer.lands.mark_all_dirty();
        viewer.true_lands.mark_all_dirty();
        viewer.answer_calls(self);
    }
}

impl Backend for Playback {
    fn perspective(&self) -> Option<Perspective<'_>> {
        let sim = self.replay.sim();
        let viewpoint =
            self.watched.map_or(Viewpoint::World(sim), |it| Viewpoint::Faction(sim.view(it)));
        Some(Perspective { ruleset: sim.ruleset(), viewpoint })
    }

    fn status(&self) -> Status {
        Status {
            stage: Phase::Replay,
            can_save: true,
            is_host: true,
            tick: self.tick().0,
            ticks_per_second: self.ticks_per_second(),
            days_per_second: self.days_per_second,
            is_paused: self.is_paused,
            span: Some(
                [self.replay.first_tick(), self.wanted(), self.replay.last_tick()].map(|it| it.0),
            ),
            ..Status::default()
        }
    }

    fn truth(&self) -> Option<Perspective<'_>> {
        let sim = self.replay.sim();
        self.watched
            .map(|_| Perspective { ruleset: sim.ruleset(), viewpoint: Viewpoint::World(sim) })
    }

    fn sim_to_save(&self) -> Option<&Sim> {
        Some(self.replay.sim())
    }

    fn act(&mut self, act: Action) -> Result<(), String> {
        match act {
            Action::Seek(tick) => self.playhead = tick.max(self.replay.first_tick().0).into(),
            Action::Pause(is_paused) => self.is_paused = is_paused,
            Action::Speed(speed) => self.days_per_second = speed.clamp(0.0, 1000.0),
            Action::Watch(index) => {
                let nation = |index| self.replay.sim().ruleset().factions().nth(index);
                self.watched = index.and_then(nation);
            }
            _ => return Err("a replay cannot be changed".into()),
        }
        Ok(())
    }
}
