//! `Replay`: showing any tick of a record, and checking that its commands still lead there.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};

use super::super::error::{InFile, SaveError};
use super::super::fitting::Fitting;
use super::super::loading::{Loaded, Shown, Upgrade};
use super::Record;
use super::capture::Message;
use super::cursor::Cursor;
use super::index::Position;
use super::parts::this_program;
use super::rules::Rules;
use crate::ecs::{Entities, SaveProblem};
use crate::num::Tick;
use crate::sim::{Sim, SimBuilder};

/// Up to this many ticks ahead, running the commands is about as quick as loading the state.
const TICKS_TO_PLAY: u32 = 30;

/// A recorded match that can be moved to any of its ticks.
///
/// It shows each tick exactly as it was, and as each faction knew it, whatever has become of the game's rules.
/// While the game seems to be the same, it also runs the recorded commands and compares the result. The AI does not
/// run.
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
/// replay.verify()?;
/// assert_eq!(replay.sim().hash(), sim.hash());
/// replay.seek(Tick(9))?;
/// let as_france_knew_it = replay.sim().view(sim.faction("FRA").unwrap());
/// assert_eq!(as_france_knew_it.now().date().to_string(), "2020.1.10");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Replay {
    sim: Sim,
    cursor: Cursor,
    file: Option<PathBuf>,
    rules: Rules,
    /// The world as the game sets it up, for the entities and components that the record has never heard of.
    fresh: Entities,
    upgrades: Vec<Upgrade>,
    /// Where the match is, and the last state that was loaded into it. It is `None` after an error.
    shown: Option<(Position, Loaded)>,
    /// While commands are run, what their steps change.
    played: Option<Receiver<Message>>,
    /// The first position from which commands are run.
    verifies_from: Option<Position>,
    unverified: Option<SaveError>,
    /// Whether a step that this very program recorded has come out otherwise. No rule can then have changed.
    is_desync: bool,
}

impl SimBuilder {
    /// Loads the start of a record. The game may have changed in any way that a save [allows](Self::load).
    ///
    /// # Errors
    /// If the record's first state cannot be loaded.
    pub fn replay(self, record: Record) -> Result<Replay, SaveError> {
        let file = record.start.file.clone();
        Replay::new(self, record).in_file(file.as_deref())
    }
}

fn unverified(cause: impl ToString) -> SaveProblem {
    SaveProblem::Unverified { cause: cause.to_string() }
}

impl Replay {
    fn new(game: SimBuilder, Record { mut cursor, start }: Record) -> Result<Self, SaveProblem> {
        let (mut rules, mut known) = Rules::of(&cursor)?;
        let mut header = cursor.timeline.segment(rules.base).header.clone();
        header.source = start.header.source;
        let mut state = cursor.state_at(rules.base)?;
        // A converted record lacks its edits, so all its days are shown with the rules that it ends with.
        if !cursor.timeline.segment(rules.base).has_commands {
            (state.extensions, known.later_edits) = (known.last_states.clone(), None);
        }
        let (sim, loaded, upgrades) = game.build_for(&header, state, known)?;
        rules.schema_at(rules.base, &sim.ruleset);
        let timeline = &cursor.timeline;
        for run in (0..timeline.runs.len()).filter(|&it| timeline.runs[it].length == 0) {
            sim.ruleset
                .content
                .check_saved(&timeline.segment(Position { run, steps: 0 }).header.values)?;
        }
        let date = sim.now().calendar().date(timeline.tick(rules.base));
        let (verifies_from, problem) = match loaded.change {
            _ if !timeline.segment(rules.base).has_commands => {
                (None, Some(unverified("it was converted from an earlier release")))
            }
            Some(change) => (None, Some(unverified(format!("{change} since it was made")))),
            None if rules.base.run == 0 => (Some(rules.base), None),
            None => (
                Some(rules.base),
                Some(unverified(format!("before {date} it was played with other rules"))),
            ),
        };
        let (fresh, file) = (sim.world.settled_copy(), start.file);
        let unverified = problem.and_then(|it| Err::<(), _>(it).in_file(file.as_deref()).err());
        let (shown, played) = (None, None);
        let mut replay = Self {
            sim,
            cursor,
            file,
            rules,
            fresh,
            upgrades,
            shown,
            played,
            verifies_from,
            unverified,
            is_desync: false,
        };
        replay.show(Position::default())?;
        Ok(replay)
    }

    /// The match, at the tick that was last sought.
    ///
    /// Its [events](Sim::events), [outcomes](Sim::outcomes) and change set are those of the last step only if that
    /// step's commands were run.
    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The tick on which the record starts.
    pub fn first_tick(&self) -> Tick {
        self.cursor.timeline.tick(Position::default())
    }

    /// The tick on which the record ends.
    pub fn last_tick(&self) -> Tick {
        self.cursor.timeline.tick(self.cursor.timeline.end())
    }

    /// The tick that [`seek`](Self::seek) arrives at for this one. A record lacks the ticks that were played between a
    /// save and its next recorder, and up to a second of them before a crash.
    pub fn nearest_tick(&self, tick: Tick) -> Tick {
        self.cursor.timeline.tick(self.cursor.timeline.end_of(tick))
    }

    /// Why some or all of the record is shown without being verified: the game is not the one that was recorded, or
    /// a seek has found that steps are missing or that one now comes out otherwise.
    pub fn unverified(&self) -> Option<&SaveError> {
        self.unverified.as_ref()
    }

    /// Moves to the end of a tick, or of the [nearest](Self::nearest_tick) that the record has. That takes about as
    /// long in either direction, however far it is.
    ///
    /// The commands of the last tick are run, or of all ticks on the way if those are at most 30. If the result
    /// differs from the record, the recorded state is shown, and [`unverified`](Self::unverified) says so.
    ///
    /// # Errors
    /// If the file cannot be read, or the game cannot load that tick's state.
    pub fn seek(&mut self, tick: Tick) -> Result<(), SaveError> {
        self.move_to(self.cursor.timeline.end_of(tick)).in_file(self.file.as_deref())
    }

    /// Moves towards a tick, for a slider that must not freeze. One call gets there, as with [`seek`](Self::seek).
    ///
    /// # Errors
    /// If [`seek`](Self::seek) fails.
    pub fn scrub(&mut self, tick: Tick) -> Result<(), SaveError> {
        self.seek(tick)
    }

    /// Runs every command of the record from its start, and compares the result of each step with what happened.
    ///
    /// # Errors
    /// If the game is not the one that was recorded, a step comes out otherwise, or [`seek`](Self::seek) fails.
    pub fn verify(&mut self) -> Result<(), SaveError> {
        self.verify_until(self.last_tick(), &mut |_| ())?;
        match self.unverified.as_ref().map(SaveError::problem) {
            None => Ok(()),
            Some(&SaveProblem::Diverged { tick, date, agreed }) => {
                Err(SaveProblem::Diverged { tick, date, agreed })
            }
            Some(SaveProblem::Unverified { cause }) => Err(unverified(cause)),
            Some(other) => Err(unverified(other)),
        }
        .in_file(self.file.as_deref())
    }

    /// Runs every command that can be verified up to the end of a tick, and moves there. `on_tick` is called after
    /// each tick that was verified.
    pub(crate) fn verify_until(
        &mut self,
        tick: Tick,
        on_tick: &mut dyn FnMut(&Sim),
    ) -> Result<(), SaveError> {
        let end = self.cursor.timeline.end_of(tick);
        let mut verify = || {
            while let Some(first) = self.verifies_from.filter(|&it| it <= end) {
                self.show(first)?;
                self.play(end, on_tick)?;
                if self.position().is_some() {
                    break;
                }
            }
            self.move_to(end)
        };
        let outcome = verify();
        outcome.in_file(self.file.as_deref())
    }

    /// Makes every later seek show the record without running a command.
    #[cfg(feature = "cli")]
    pub(crate) fn stop_verifying(&mut self, why: &str) {
        self.verifies_from = None;
        self.note_unverified(unverified(why));
    }

    fn note_unverified(&mut self, why: SaveProblem) {
        if !self.is_desync {
            self.unverified = Err::<(), _>(why).in_file(self.file.as_deref()).err();
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn is_desync(&self) -> bool {
        self.is_desync
    }

    fn position(&self) -> Option<Position> {
        self.shown.as_ref().map(|it| it.0)
    }

    fn move_to(&mut self, wanted: Position) -> Result<(), SaveProblem> {
        let timeline = &self.cursor.timeline;
        let tick = timeline.tick(wanted);
        if let Some(first) = self.verifies_from.filter(|&it| it < wanted) {
            let is_near =
                |at| (first..=wanted).contains(&at) && tick - timeline.tick(at) <= TICKS_TO_PLAY;
            if !self.position().is_some_and(is_near) {
                let before = tick.0.checked_sub(1).map(|it| timeline.end_of(Tick(it)));
                self.show(before.filter(|&it| first < it && it < wanted).unwrap_or(first))?;
            }
            self.play(wanted, &mut |_| ())?;
        }
        if self.position() == Some(wanted) { Ok(()) } else { self.show(wanted) }
    }

    /// What the match itself had yet to do at a position.
    fn fitting_at(&self, at: Position) -> Fitting {
        if at.steps == 0 { self.cursor.timeline.segment(at).header.fitting } else { Fitting::Done }
    }

    /// Loads the recorded state.
    fn show(&mut self, at: Position) -> Result<(), SaveProblem> {
        (self.shown, self.played) = (None, None);
        let state = self.cursor.state_at(at)?;
        let (sim, timeline) = (&mut self.sim, &self.cursor.timeline);
        sim.stop_capturing();
        // A segment's digests are of its start, before any edit.
        let first = timeline.runs[..=at.run].iter().rposition(|it| it.length == 0).unwrap_or(0);
        sim.set_schema(self.rules.schema_at(Position { run: first, steps: 0 }, &sim.ruleset));
        let change = timeline.segment(at).header.change_in(&sim.ruleset);
        sim.set_schema(self.rules.schema_at(at, &sim.ruleset));
        let loaded = Loaded::new(state, timeline.steps(at), change, sim)?;
        let upgrades = if change.is_some() { &self.upgrades[..] } else { &[] };
        loaded.restore_as(sim, Some(Shown { fresh: &self.fresh, upgrades }))?;
        let needed = if change.is_some() { Fitting::Rules } else { Fitting::Sight };
        sim.restart_undo_log();
        self.sim.fitting = needed.max(self.fitting_at(at));
        self.shown = Some((at, loaded));
        Ok(())
    }

    /// Runs the steps up to a position. If one cannot be verified, the match is left nowhere, and the rest of that
    /// segment is only shown from then on.
    fn play(&mut self, end: Position, on_tick: &mut dyn FnMut(&Sim)) -> Result<(), SaveProblem> {
        while let Some(at) = self.position().filter(|&it| it < end)
            && let Some(next) = self.cursor.timeline.after(at)
        {
            let (agreed, tick) = (self.cursor.timeline.tick(at), self.cursor.timeline.tick(next));
            if next.steps == 0 {
                self.cross(at, next)?;
                continue;
            }
            let (_, loaded) = self.shown.take().expect("it has a position");
            self.sim.fitting = self.fitting_at(at);
            let outcome = match loaded.change {
                Some(change) => Err(unverified(format!("{change} since it was made"))),
                None => self.play_step(next, &loaded)?.map_err(unverified),
            };
            if let Ok(true) = outcome {
                self.shown = Some((next, loaded));
                if tick > agreed {
                    on_tick(&self.sim);
                }
                continue;
            }
            let timeline = &self.cursor.timeline;
            let program = timeline.segment(next).program;
            let is_desync = outcome.is_ok() && program.is_some() && program == this_program();
            let later = (next.run..timeline.runs.len()).find(|&it| timeline.runs[it].length == 0);
            self.verifies_from = later.map(|run| Position { run, steps: 0 });
            let date = self.sim.now().calendar().date(tick);
            self.note_unverified(outcome.err().unwrap_or(SaveProblem::Diverged {
                tick,
                date,
                agreed,
            }));
            self.is_desync |= is_desync;
        }
        Ok(())
    }

    /// Goes on from the end of one segment to the start of the next, which should be the same state.
    fn cross(&mut self, end: Position, start: Position) -> Result<(), SaveProblem> {
        let checksum = self.cursor.image.checksum;
        self.show(start)?;
        let timeline = &self.cursor.timeline;
        let [from, to] = [end, start].map(|it| self.sim.now().calendar().date(timeline.tick(it)));
        if timeline.steps(end) != timeline.steps(start) {
            self.note_unverified(unverified(format!(
                "it lacks some steps between {from} and {to}"
            )));
        } else if checksum != self.cursor.image.checksum {
            self.note_unverified(unverified(format!("the match changed as it was loaded on {to}")));
        }
        Ok(())
    }

    /// Runs the step that leads to a position. Returns whether the result is the recorded one, or why a command
    /// cannot be run.
    fn play_step(
        &mut self,
        at: Position,
        loaded: &Loaded,
    ) -> Result<Result<bool, SaveProblem>, SaveProblem> {
        let Self { sim, cursor, played, .. } = self;
        let steps = played.get_or_insert_with(|| {
            let (sender, steps) = channel();
            sim.capture_to(sender, None);
            steps
        });
        // Commands that were waiting as a segment began are also among its first step's orders.
        sim.take_waiting();
        sim.commands.log.clear();
        if let Err(unreadable) = loaded.queue(&cursor.orders_to(at)?, sim) {
            return Ok(Err(unreadable));
        }
        sim.run_queued(cursor.timeline.part(at).head.are_ticks[at.steps - 1]);
        let Ok(Message::Step(step)) = steps.try_recv() else {
            unreachable!("every step is captured")
        };
        let state = step.state.as_ref().map_err(|it| SaveProblem::unusable("the match", it))?;
        let checksum = cursor.image.checksum_after(&state.rows, state.outline.is_some())?;
        cursor.move_to(at)?;
        let timeline = &cursor.timeline;
        let hash = timeline.hashes.get(&(timeline.runs[at.run].segment, timeline.steps(at)));
        let is_there = (sim.steps(), sim.now().tick()) == (timeline.steps(at), timeline.tick(at));
        Ok(Ok(is_there
            && checksum == cursor.image.checksum
            && hash.is_none_or(|it| sim.hash().0 == *it)))
    }
}
