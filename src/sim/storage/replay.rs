//! Playing a record again, and checking that it comes out the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::error::{InFile, SaveError};
use super::loading::Loaded;
use super::record::Record;
use super::save::Save;
use super::step_stream::StepEntry;
use crate::ecs::{SaveProblem, Schema};
use crate::num::Tick;
use crate::sim::{Sim, SimBuilder};

const MAX_KEYFRAMES: u32 = 64;
const MIN_TICKS_APART: u32 = 128;

/// A save in memory, from which a replay can play on without going back to the start.
struct Keyframe {
    save: Save,
    schema: Arc<Schema>,
    played: usize,
    agreed: Tick,
}

/// A recorded match that can be moved to any of its ticks. The AI does not run: its commands are in
/// the record.
///
/// ```
/// use fogline::strategy::Strategy;
/// use fogline::{Game, Record, Recorder, Tick};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("earth.record");
/// let earth = Strategy::earth();
/// let mut sim = earth.builder().build()?;
/// let recorder = Recorder::start(&mut sim, &path)?;
/// sim.run_days(40);
/// recorder.finish(&sim)?;
///
/// let mut replay = earth.builder().replay(Record::read(&path)?)?;
/// replay.seek(replay.last_tick())?;
/// assert_eq!(replay.sim().hash(), sim.hash());
/// replay.seek(Tick(9))?;
/// let as_france_knew_it = replay.sim().view(sim.faction("FRA").unwrap());
/// assert_eq!(as_france_knew_it.now().date().to_string(), "2020.1.10");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replay {
    sim: Sim,
    record: Record,
    loaded: Loaded,
    /// The schema at the start of the record, which holds the scripts before any reload.
    first_schema: Arc<Schema>,
    played: usize,
    /// The last tick whose hash has been compared.
    agreed: Tick,
    last_tick: Tick,
    keyframes: BTreeMap<Tick, Keyframe>,
}

impl SimBuilder {
    /// Loads the start of a record. The game must be the very one that was recorded.
    ///
    /// # Errors
    /// If the record's first save cannot be [loaded](Self::load), or the game's content, components or
    /// commands differ from those that were recorded.
    pub fn replay(self, record: Record) -> Result<Replay, SaveError> {
        let (sim, loaded) = self.load_with(&record.start, record.steps.exact_rules())?;
        if let Some(change) = loaded.change {
            let cause =
                format!("{change} since it was made, and a replay needs the very same game");
            return Err(SaveProblem::unusable("the record", cause))
                .in_file(record.start.file.as_deref());
        }
        let (first_schema, agreed) = (sim.world.schema.clone(), sim.now().tick());
        let ticks = record.steps.entries.iter().filter(|it| matches!(it, StepEntry::Tick(_)));
        let (last_tick, keyframes) = (agreed + ticks.count() as u32, BTreeMap::new());
        Ok(Replay { sim, record, loaded, first_schema, played: 0, agreed, last_tick, keyframes })
    }
}

impl Replay {
    /// The match, at the tick that was last sought.
    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The tick on which the record starts.
    pub fn first_tick(&self) -> Tick {
        self.record.start.header.tick
    }

    /// The tick on which the record ends.
    pub fn last_tick(&self) -> Tick {
        self.last_tick
    }

    /// Moves to the end of a tick, or of the nearest that the record has, and compares every hash on
    /// the way. To go back, it plays again from the start.
    ///
    /// # Errors
    /// If a hash differs from the recorded one, or a recorded command cannot be queued.
    pub fn seek(&mut self, tick: Tick) -> Result<(), SaveError> {
        self.play_to(tick).in_file(self.record.start.file.as_deref())
    }

    /// Moves a short way towards a tick, for a slider that must not freeze. Call it until the match is
    /// there. The replay keeps up to 64 saves in memory, and jumps to the nearest one on the way back or
    /// forth.
    ///
    /// # Errors
    /// If [`seek`](Self::seek) fails, or one of the saves in memory cannot be made or restored.
    pub fn scrub(&mut self, tick: Tick) -> Result<(), SaveError> {
        let (first, now) = (self.first_tick(), self.sim.now().tick());
        let tick = tick.clamp(first, self.last_tick);
        let nearest = self.keyframes.range(..=tick).next_back().map_or(first, |it| *it.0);
        if tick < now || nearest > now {
            return self.jump_to(nearest).in_file(self.record.start.file.as_deref());
        }
        let next = tick.min(now + 1);
        self.seek(next)?;
        let apart = ((self.last_tick - first) / MAX_KEYFRAMES + 1).max(MIN_TICKS_APART);
        if next - nearest >= apart {
            let (save, schema) = (self.sim.save()?, self.sim.world.schema.clone());
            let keyframe = Keyframe { save, schema, played: self.played, agreed: self.agreed };
            self.keyframes.insert(next, keyframe);
        }
        Ok(())
    }

    fn jump_to(&mut self, tick: Tick) -> Result<(), SaveProblem> {
        let Some(keyframe) = self.keyframes.get(&tick) else { return self.play_to(tick) };
        self.sim.set_schema(keyframe.schema.clone());
        let loaded = Loaded::for_same_game(&keyframe.save, &self.sim)?;
        loaded.expect("this very match was saved").restore(&mut self.sim)?;
        self.sim.restart_undo_log();
        (self.played, self.agreed) = (keyframe.played, keyframe.agreed);
        Ok(())
    }

    fn play_to(&mut self, tick: Tick) -> Result<(), SaveProblem> {
        if tick < self.sim.now().tick() {
            self.sim.set_schema(self.first_schema.clone());
            self.loaded.restore(&mut self.sim)?;
            self.sim.restart_undo_log();
            (self.played, self.agreed) = (0, self.first_tick());
        }
        for entry in &self.record.steps.entries[self.played..] {
            let now = self.sim.now();
            if matches!(entry, StepEntry::Tick(_)) && now.tick() >= tick {
                break;
            }
            let (tick, date) = (now.tick(), now.date());
            self.sim.commands.log.clear();
            if !entry.play(&mut self.sim, &self.loaded)? {
                return Err(SaveProblem::Diverged { tick, date, agreed: self.agreed });
            } else if matches!(entry, StepEntry::Hash(_)) {
                self.agreed = tick;
            }
            self.played += 1;
        }
        Ok(())
    }
}
