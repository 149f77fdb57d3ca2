//! A match: the order of things within a step.

use rayon::prelude::*;

use super::{Ruleset, SimBuilder};
use crate::commands::{Command, CommandQueue, Logged, Outcome, Packed, SubmitError};
use crate::ecs::{BitWriter, Faction, Key, Settled, StateHash};
use crate::modifiers::AnyModifierCache;
use crate::num::{Now, Seed};
use crate::systems::{Event, Schedule, Workers, World};
use crate::visibility::{Knowledge, View};

/// With fewer AI turns than this in a tick, they stay on one thread.
const PARALLEL_TURNS: usize = 8;

/// A cache differs from what the world implies. The text says which.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is out of date")]
pub struct StaleCache(String);

/// A match: the authoritative world, and what each faction knows of it.
///
/// Content, seed and commands fix its every [`hash`](Self::hash). It has no clock or socket; a
/// [`Server`](crate::net::Server) adds those.
pub struct Sim {
    ruleset: Ruleset,
    pub(crate) world: World,
    schedule: Schedule,
    caches: Vec<Box<dyn AnyModifierCache>>,
    pub(crate) knowledge: Knowledge,
    pub(crate) commands: CommandQueue,
    workers: Workers,
    played_by_ai: Vec<bool>,
    ai_seed: Seed,
    steps: u64,
    arrays_recomputed: usize,
}

impl Sim {
    /// Starts putting a game together.
    pub fn builder() -> SimBuilder {
        SimBuilder::default()
    }

    pub(super) fn new(
        ruleset: Ruleset,
        world: World,
        schedule: Schedule,
        caches: Vec<Box<dyn AnyModifierCache>>,
        knowledge: Knowledge,
        workers: Workers,
    ) -> Self {
        let factions = ruleset.factions().len();
        let mut sim = Self {
            commands: CommandQueue::new(factions),
            played_by_ai: vec![true; factions],
            ai_seed: world.seed.derive("ai", 0),
            steps: 0,
            arrays_recomputed: 0,
            ruleset,
            world,
            schedule,
            caches,
            knowledge,
            workers,
        };
        sim.settle();
        sim
    }

    /// Queues a command for the next step, and returns its sequence number.
    pub fn submit(&mut self, issuer: Faction, command: impl Command) -> Result<u64, SubmitError> {
        self.queue(issuer, self.ruleset.commands.pack(&command, &self.world.schema)?)
    }

    /// Queues a command from the log of this match, or of another with the same game.
    pub fn resubmit(&mut self, logged: &Logged) -> Result<u64, SubmitError> {
        let packed = self.ruleset.commands.validate(logged.packed.clone(), &self.world.schema)?;
        self.queue(logged.issuer, packed)
    }

    fn queue(&mut self, issuer: Faction, command: Packed) -> Result<u64, SubmitError> {
        let exists = issuer.index() < self.ruleset.factions().len();
        exists.then(|| self.commands.push(issuer, command)).ok_or(SubmitError::Malformed)
    }

    /// Sets whether the AI plays a faction, and returns whether it did. At first it plays them all.
    pub fn set_ai(&mut self, faction: Faction, plays: bool) -> bool {
        self.played_by_ai.get_mut(faction.index()).is_some_and(|it| std::mem::replace(it, plays))
    }

    /// Runs the queued commands without advancing the date, as a paused match does.
    pub fn step(&mut self) {
        self.begin_step();
        self.execute_commands();
    }

    /// Lets the AI give its commands, runs all that are queued, advances the date, ends effects,
    /// fires timers, and runs the systems that are due.
    pub fn tick(&mut self) {
        self.begin_step();
        self.play_ai();
        self.execute_commands();
        self.world.advance_tick();
        // The world does not settle until the tick is over, so a memory is always of a whole day.
        self.caches.iter_mut().for_each(|cache| cache.expire(&mut self.world));
        self.update_modifiers();
        self.world.bus.fire_timers(self.world.tick);
        self.schedule.handle_events(&mut self.world, &self.workers);
        self.schedule.run_tick(&mut self.world, &self.workers);
        self.settle();
        self.knowledge.forget(&self.world);
    }

    /// Runs the ticks of so many days.
    pub fn run_days(&mut self, days: u32) {
        (0..self.now().calendar().ticks_in(days)).for_each(|_| self.tick());
    }

    fn begin_step(&mut self) {
        self.steps += 1;
        self.arrays_recomputed = 0;
        self.commands.outcomes.clear();
        self.world.bus.begin_step();
        self.world.entities.begin_step();
        self.knowledge.begin_step(self.world.tick);
        self.settle();
    }

    fn play_ai(&mut self) {
        let Self { ruleset, world, knowledge, ai_seed, .. } = &*self;
        let Some(ai) = &ruleset.ai else { return };
        let is_due = |faction: &Faction| {
            self.played_by_ai[faction.index()]
                && Key((*faction).into()).is_due(world.tick, ai.period)
        };
        let due: Vec<Faction> = ruleset.factions().filter(is_due).collect();
        let play = |&faction: &Faction| {
            ruleset.play_ai(View::on_server(world, knowledge, faction), *ai_seed)
        };
        let turns: Vec<Vec<Packed>> = self.workers.run(due.len() >= PARALLEL_TURNS, |threaded| {
            if threaded {
                due.par_iter().map(play).collect()
            } else {
                due.iter().map(play).collect()
            }
        });
        for (faction, turn) in due.into_iter().zip(turns) {
            turn.into_iter().for_each(|command| _ = self.commands.push(faction, command));
        }
    }

    fn execute_commands(&mut self) {
        while let Some(was_applied) = self.commands.execute_next(
            self.steps,
            &self.ruleset.commands,
            &mut self.world,
            &self.knowledge,
        ) {
            // The next check must see this command's results, and only through up-to-date fog.
            // That costs the rows that it touched, and any column that a handler borrowed mutably.
            if was_applied {
                self.settle();
            }
        }
    }

    /// Handles waiting events, finds what changed, and brings every cache and view up to date.
    fn settle(&mut self) {
        self.schedule.handle_events(&mut self.world, &self.workers);
        if self.world.find_changes() {
            self.update_modifiers();
            self.knowledge.update(&self.world, self.steps == 0);
            self.world.accept_changes();
        }
    }

    fn update_modifiers(&mut self) {
        self.arrays_recomputed +=
            self.caches.iter_mut().map(|it| it.update(&self.world)).sum::<usize>();
    }

    /// The whole world, as of the last step.
    pub fn world(&self) -> Settled<'_> {
        Settled::new(&self.world)
    }

    /// The world, to change without a command. The next step takes the changes in.
    ///
    /// This is for tests and editors: nothing is logged, so the log no longer replays the match.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// What a faction knows.
    ///
    /// # Panics
    /// If the faction is not in the game.
    #[track_caller]
    pub fn view(&self, faction: Faction) -> View<'_> {
        assert!(faction.index() < self.ruleset.factions().len(), "{faction:?} is not in the game");
        View::on_server(&self.world, &self.knowledge, faction)
    }

    /// The game that is being played.
    pub fn ruleset(&self) -> &Ruleset {
        &self.ruleset
    }

    /// The faction with this name; see [`Ruleset::faction`].
    pub fn faction(&self, name: &str) -> Option<Faction> {
        self.ruleset.faction(name)
    }

    /// The present moment.
    pub fn now(&self) -> Now<'_> {
        self.world.now()
    }

    /// How many steps have run, ticks included.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// What became of the last step's commands.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.commands.outcomes
    }

    /// The events of one type that the last step sent.
    #[track_caller]
    pub fn events<E: Event>(&self) -> &[E] {
        self.world.bus.this_step()
    }

    /// How many modifier arrays the last step recomputed.
    pub fn arrays_recomputed(&self) -> usize {
        self.arrays_recomputed
    }

    /// Every command that has run since the log was last taken, the AI's too.
    pub fn log(&self) -> &[Logged] {
        &self.commands.log
    }

    /// Empties the log, and returns what it held.
    pub fn take_log(&mut self) -> Vec<Logged> {
        std::mem::take(&mut self.commands.log)
    }

    /// A digest of all that the future depends on: entities, timers, handles, memories, sequence
    /// numbers, the tick and the seed. It would tell players about hidden things; keep it from them.
    pub fn hash(&self) -> StateHash {
        let mut out = BitWriter::default();
        self.world().write_state(&mut out);
        self.world.bus.write_state(&mut out);
        self.knowledge.write_state(&self.world, &mut out);
        self.commands.write_state(&mut out);
        StateHash(out.digest())
    }

    /// Computes sight and modifiers afresh, and compares them with what was kept up step by step.
    pub fn check_caches(&self) -> Result<(), StaleCache> {
        let modifiers = || self.caches.iter().find_map(|cache| cache.find_stale(&self.world));
        self.knowledge
            .find_stale(&self.world)
            .or_else(modifiers)
            .map(StaleCache)
            .map_or(Ok(()), Err)
    }
}
