//! A match: the order of things within a step.

use std::collections::VecDeque;
use std::sync::Arc;

use super::builder::SetUp;
use super::directives::Prepared;
use super::receipts::Receipts;
use super::rollback::UndoLog;
use super::storage::{Entry, Tapes};
use super::{GameSource, Ruleset, SimBuilder};
use crate::commands::{
    Command, CommandQueue, Executed, Logged, Order, Outcome, Packed, SubmitError,
};
use crate::ecs::{BitWriter, Faction, Key, Schema, Settled, StateHash, Stopwatch, Timing, Work};
use crate::modifiers::AnyModifierCache;
use crate::num::{Now, Seed};
use crate::script::{History, Scripts, play};
use crate::systems::{Event, Schedule, Workers, World};
use crate::visibility::{Knowledge, View};

/// With fewer AI turns than this in a tick, they stay on one thread.
const PARALLEL_TURNS: usize = 8;
/// How many times in one step the AI's answers may lead to events that it must answer. Any more
/// wait for the next step.
const ANSWER_ROUNDS: usize = 16;
const TICKS_BETWEEN_RECORDED_HASHES: u32 = 30;

/// A cache differs from what the world implies. The text says which.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is out of date")]
pub struct StaleCache(String);

/// A match: the authoritative world, and what each faction knows of it.
///
/// Content, seed and commands fix its every [`hash`](Self::hash). It has no clock or socket; a
/// [`Server`](crate::net::Server) adds those.
pub struct Sim {
    pub(super) ruleset: Ruleset,
    pub(crate) world: World,
    schedule: Schedule,
    pub(super) caches: Vec<Box<dyn AnyModifierCache>>,
    pub(crate) knowledge: Knowledge,
    pub(crate) commands: CommandQueue,
    workers: Workers,
    pub(crate) played_by_ai: Vec<bool>,
    ai_seed: Seed,
    /// The commands that take the place of the AI's next turns.
    stand_in: Option<Vec<(Faction, Packed)>>,
    pub(super) steps: u64,
    /// Where in the log this step's commands start.
    first_logged: usize,
    arrays_recomputed: usize,
    /// The operator's orders among the queued commands, ready to be carried out.
    pub(super) directives: VecDeque<Prepared>,
    clean_ups: Vec<SetUp>,
    pub(super) source: Option<GameSource>,
    pub(super) undo: UndoLog,
    pub(super) tapes: Tapes,
    pub(crate) receipts: Receipts,
    pub(super) checks_caches: bool,
}

impl Drop for Sim {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.clean_ups.drain(..).rev().for_each(|finish| finish(&mut self.world));
        }
    }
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
        Self {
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
            directives: VecDeque::new(),
            clean_ups: Vec::new(),
            first_logged: 0,
            stand_in: None,
            source: None,
            undo: UndoLog::default(),
            tapes: Tapes::default(),
            receipts: Receipts::default(),
            checks_caches: false,
        }
    }

    pub(super) fn start(&mut self, history: History, clean_ups: Vec<SetUp>) {
        self.clean_ups = clean_ups;
        self.settle();
        play::start(&mut self.world, history);
        self.conclude(false);
        self.world.compact_storage();
        self.restart_undo_log();
    }

    /// Queues a command for the next step, and returns its sequence number.
    pub fn submit(&mut self, issuer: Faction, command: impl Command) -> Result<u64, SubmitError> {
        self.queue(issuer, self.ruleset.commands.pack(&command, &self.world.schema)?)
    }

    /// Queues a command from the log of this match, or of another with the same game.
    pub fn resubmit(&mut self, logged: &Logged) -> Result<u64, SubmitError> {
        let order = match &logged.order {
            Order::Command(issuer, packed) => Order::Command(
                *issuer,
                self.ruleset.commands.validate(packed.clone(), &self.world.schema)?,
            ),
            directive => directive.clone(),
        };
        self.queue_order(&order).map_err(|_| SubmitError::Malformed)
    }

    /// A command must be known to decode.
    pub(super) fn queue_order(&mut self, order: &Order) -> Result<u64, String> {
        match order {
            Order::Command(issuer, packed) => {
                self.queue(*issuer, packed.clone()).map_err(|it| it.to_string())
            }
            Order::Directive(bytes) => self.resubmit_directive(bytes),
        }
    }

    pub(crate) fn take_waiting(&mut self) -> VecDeque<Order> {
        self.directives.clear();
        self.commands.take_waiting()
    }

    /// The operator, and then each faction.
    pub(super) fn issuers(&self) -> impl Iterator<Item = Option<Faction>> + use<> {
        [None].into_iter().chain(self.ruleset.factions().map(Some))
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
        self.run_queued(false);
    }

    /// Lets the AI give its commands, runs all that are queued, advances the date, ends effects,
    /// fires timers, runs the systems that are due, and then the scripts.
    pub fn tick(&mut self) {
        let _lap = self.lap("other");
        self.begin_step();
        self.play_ai();
        self.finish_step(true);
    }

    /// A step or a tick in which the AI has no turn.
    pub(super) fn run_queued(&mut self, is_tick: bool) {
        let _lap = self.lap("other");
        self.begin_step();
        self.finish_step(is_tick);
    }

    fn finish_step(&mut self, is_tick: bool) {
        self.execute_commands();
        if is_tick {
            self.advance();
        }
        self.conclude(is_tick);
        if is_tick {
            let _lap = self.lap("forgetting");
            self.knowledge.forget(&self.world);
        }
        self.end_step(is_tick);
    }

    fn advance(&mut self) {
        self.world.advance_tick();
        // The world does not settle until the tick is over, so a memory is always of a whole day.
        play::end_lapsed(&mut self.world);
        self.caches.iter_mut().for_each(|cache| cache.expire(&mut self.world));
        self.update_modifiers();
        self.world.bus.fire_timers(self.world.entities.tick, self.world.entities.logged_step);
        self.world.probe(|| "the ending of effects".into(), &[]);
        self.schedule.handle_events(&mut self.world, &self.workers);
        self.schedule.run_tick(&mut self.world, &self.workers);
        self.handle_events();
        self.timed("finding changes", |sim| sim.world.refresh_shadows());
        play::run_tick(&mut self.world);
    }

    /// Passes a finished step on to the undo log, to records and to journals.
    pub(super) fn end_step(&mut self, is_tick: bool) {
        self.add_undo_point(self.first_logged);
        if !self.tapes.is_empty() {
            let orders = self.commands.log[self.first_logged..]
                .iter()
                .map(|it| (&it.order).into())
                .collect();
            self.tapes.send(&if is_tick { Entry::Tick(orders) } else { Entry::Step(orders) });
            if is_tick && self.world.tick.0.is_multiple_of(TICKS_BETWEEN_RECORDED_HASHES) {
                self.tapes.send(&Entry::Hash(self.hash().0.into()));
            }
        }
        if self.checks_caches
            && let Err(stale) = self.check_caches()
        {
            panic!("on tick {}, {stale}", self.world.tick.0);
        }
    }

    pub(super) fn set_schema(&mut self, schema: Arc<Schema>) {
        (self.world.schema, self.ruleset.schema) = (schema.clone(), schema);
        self.caches.iter_mut().for_each(|cache| cache.invalidate());
    }

    /// Runs the ticks of so many days.
    pub fn run_days(&mut self, days: u32) {
        (0..self.now().calendar().ticks_in(days)).for_each(|_| self.tick());
    }

    pub(crate) fn begin_step(&mut self) {
        self.steps += 1;
        self.first_logged = self.commands.log.len();
        self.arrays_recomputed = 0;
        self.commands.outcomes.clear();
        self.world.bus.begin_step();
        self.world.entities.begin_step();
        play::begin_step(&mut self.world);
        self.knowledge.begin_step(self.world.tick);
        self.settle();
    }

    /// Makes the next tick run another match's commands where it would ask the AI.
    pub(crate) fn stand_in_for_ai(&mut self, log: &[Logged]) {
        let command = |it: &Logged| match &it.order {
            Order::Command(issuer, packed) => Some((*issuer, packed.clone())),
            Order::Directive(_) => None,
        };
        self.stand_in = Some(log.iter().filter_map(command).collect());
    }

    fn play_ai(&mut self) {
        if let Some(commands) = self.stand_in.take() {
            return commands
                .into_iter()
                .for_each(|(issuer, it)| _ = self.commands.push(issuer, it));
        }
        let Self { ruleset, world, knowledge, ai_seed, .. } = &*self;
        let Some(ai) = &ruleset.ai else { return };
        let _lap = world.stopwatch.lap(Work::Ai, "all turns");
        let is_due = |faction: &Faction| {
            self.played_by_ai[faction.index()]
                && Key((*faction).into()).is_due(world.tick, ai.period)
        };
        let mut turns =
            Vec::from_iter(ruleset.factions().filter(is_due).map(|it| (it, Vec::new())));
        self.workers.if_large(turns.len() >= PARALLEL_TURNS).for_each(
            turns.iter_mut(),
            |(faction, turn)| {
                *turn = ruleset.play_ai(View::on_server(world, knowledge, *faction), *ai_seed);
            },
        );
        for (faction, turn) in turns {
            turn.into_iter().for_each(|command| _ = self.commands.push(faction, command));
        }
    }

    pub(super) fn execute_commands(&mut self) {
        while let Some(executed) = self.commands.execute_next(
            self.steps,
            &self.ruleset.commands,
            &mut self.world,
            &self.knowledge,
        ) {
            // The next check must see this command's results, and only through up-to-date fog.
            // That costs the rows that it touched, and any column that a handler borrowed mutably.
            match executed {
                Executed::Refused => {}
                Executed::Directive => {
                    self.carry_out_directive();
                    self.settle();
                }
                Executed::Applied(spawned) => {
                    self.settle();
                    self.commands.name_created(spawned, &self.world, &self.knowledge);
                }
            }
        }
    }

    /// Settles, and does what scripts must do from up-to-date views.
    pub(super) fn conclude(&mut self, is_tick: bool) {
        self.settle();
        for _ in 0..ANSWER_ROUNDS {
            if !play::answer_due(&mut self.world, &self.knowledge) {
                break;
            }
            self.settle();
        }
        play::list_decisions(&mut self.world, &self.knowledge, &self.workers, is_tick);
        self.settle();
    }

    /// Runs handlers, and the scripts that they ask for, until neither has anything left to do.
    fn handle_events(&mut self) {
        for rounds in 0.. {
            self.world.probe(|| "the scripts".into(), &[]);
            self.schedule.handle_events(&mut self.world, &self.workers);
            if !play::run_jobs(&mut self.world, rounds) {
                break;
            }
        }
    }

    /// Handles waiting events, finds what changed, and brings every cache and view up to date.
    pub(crate) fn settle(&mut self) {
        self.handle_events();
        self.knowledge.disclose(&mut self.world);
        if self.timed("finding changes", |sim| sim.world.find_changes()) {
            self.update_modifiers();
            self.timed("sight", |sim| sim.knowledge.update(&sim.world, sim.steps == 0));
            play::index_effects(&mut self.world);
            self.world.accept_changes();
        }
    }

    pub(super) fn update_modifiers(&mut self) {
        let _lap = self.lap("modifiers");
        self.arrays_recomputed +=
            self.caches.iter_mut().map(|it| it.update(&self.world)).sum::<usize>();
    }

    /// Times a part of the engine's own work, until the result is dropped.
    fn lap(&self, name: &str) -> Option<impl Drop + use<>> {
        self.world.stopwatch.lap(Work::Engine, name)
    }

    fn timed<R>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> R) -> R {
        let _lap = self.lap(name);
        work(self)
    }

    /// Starts timing every system, script and command from zero. That slows the match a little, and
    /// changes nothing else.
    ///
    /// ```
    /// # use fogline::{Game, Work, strategy::Strategy};
    /// let mut sim = Strategy::earth().builder().seed(1).threads(1).build()?;
    /// sim.start_profile();
    /// sim.run_days(3);
    /// assert!(sim.profile().iter().any(|it| it.work == Work::System && it.name.ends_with("march")));
    /// # Ok::<(), fogline::BuildError>(())
    /// ```
    pub fn start_profile(&mut self) {
        self.world.stopwatch = Stopwatch::running();
    }

    /// Where the time has gone since [`start_profile`](Self::start_profile), the slowest first. On one
    /// thread the parts add up to the whole; on more, some overlap.
    pub fn profile(&self) -> Vec<Timing> {
        self.world.stopwatch.timings()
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
    /// numbers, reloads, the tick and the seed. It would tell players about hidden things; keep it from them.
    pub fn hash(&self) -> StateHash {
        let mut out = BitWriter::default();
        self.world().write_state(&mut out);
        self.world.bus.write_state(&mut out);
        self.knowledge.write_state(&self.world, &mut out);
        self.commands.write_state(&mut out);
        if let Some(scripts) =
            self.world.schema.find_content::<Scripts>().filter(|it| it.revision() > 0)
        {
            out.bytes(&scripts.digest());
        }
        StateHash(out.digest())
    }

    /// Computes sight, modifiers and the indexes of links and flags afresh, and compares them with what
    /// was kept up step by step.
    pub fn check_caches(&self) -> Result<(), StaleCache> {
        let modifiers = || self.caches.iter().find_map(|cache| cache.find_stale(&self.world));
        self.knowledge
            .find_stale(&self.world)
            .or_else(modifiers)
            .or_else(|| self.world.find_stale())
            .or_else(|| play::find_stale(&self.world))
            .map(StaleCache)
            .map_or(Ok(()), Err)
    }
}
