//! The `Sim` type: its state, and the methods that submit commands and read the match.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::builder::SetUp;
use super::directives::Prepared;
use super::generation::Generator;
use super::receipts::Receipts;
use super::rollback::UndoLog;
use super::storage::{Capture, Fitting, StepSenders};
use super::{GameSource, Ruleset, SimBuilder};
use crate::commands::{Command, CommandQueue, Logged, Order, Outcome, Packed, SubmitError};
use crate::ecs::{
    BitWriter, Faction, MatchResult, Outlined, Schema, Settled, StateHash, StateHasher, Stopwatch,
    Timing, Workers,
};
use crate::modifiers::AnyModifierCache;
use crate::num::{Now, Seed};
use crate::systems::{Event, Schedule, World};
use crate::visibility::{Knowledge, View};

/// A cache differs from what the world implies. The text says which.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is out of date")]
pub struct StaleCache(String);

/// A match: the authoritative world, and what each faction knows of it.
///
/// Content, seed and commands fix its every [`hash`](Self::hash). It has no clock or socket; a
/// [`Server`](crate::net::Server) adds those.
pub struct Sim {
    pub(crate) ruleset: Ruleset,
    pub(crate) world: Outlined<World>,
    pub(super) schedule: Outlined<Schedule>,
    pub(super) caches: Vec<Box<dyn AnyModifierCache>>,
    pub(crate) knowledge: Outlined<Knowledge>,
    pub(crate) commands: Outlined<CommandQueue>,
    pub(crate) workers: Workers,
    pub(crate) played_by_ai: Vec<bool>,
    pub(super) ai_seed: Seed,
    /// The commands that take the place of the AI's next turns.
    pub(super) ai_override: Option<Vec<(Faction, Packed)>>,
    pub(super) steps: u64,
    /// Identifies this line of steps. No other match has the same value, and it changes whenever steps are
    /// undone.
    pub(crate) history: u64,
    /// Where in the log this step's commands start.
    pub(super) first_logged: usize,
    pub(super) arrays_recomputed: usize,
    /// Whether the last tick was long. That decides only which thread runs the next.
    pub(super) has_long_ticks: bool,
    /// The operator's orders among the queued commands, ready to be carried out.
    pub(super) directives: Outlined<VecDeque<Prepared>>,
    pub(super) generators: Arc<[Generator]>,
    /// In a mutex only so that threads can share the match.
    pub(super) clean_ups: Mutex<Vec<SetUp>>,
    pub(super) source: Option<GameSource>,
    pub(super) undo: Outlined<UndoLog>,
    pub(super) step_senders: StepSenders,
    pub(super) capture: Outlined<Capture>,
    pub(super) fitting: Fitting,
    pub(crate) receipts: Outlined<Receipts>,
    pub(crate) hosting: Hosting,
    pub(super) checks_caches: bool,
    /// Whether the limit on the length of the command log is off.
    pub(crate) keeps_whole_log: bool,
}

/// The data that a match carries for any server that hosts it. None of it is hashed.
#[derive(Default)]
pub(crate) struct Hosting {
    /// Who owns each seat, in a form that only a server reads.
    pub accounts: Option<Arc<[u8]>>,
    /// Whether the match was loaded from a save.
    pub is_loaded: bool,
    /// Whether a server has it, whose loop must not wait long for a record.
    pub is_served: bool,
}

pub(super) fn new_history() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Drop for Sim {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let clean_ups = self.clean_ups.get_mut().unwrap_or_else(PoisonError::into_inner);
            clean_ups.drain(..).rev().for_each(|finish| finish(&mut self.world));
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
    ) -> Self {
        let factions = ruleset.factions().len();
        Self {
            commands: CommandQueue::new(factions).into(),
            played_by_ai: vec![true; factions],
            ai_seed: world.seed.derive("ai", 0),
            steps: 0,
            history: new_history(),
            arrays_recomputed: 0,
            has_long_ticks: false,
            ruleset,
            workers: world.workers.clone(),
            world: world.into(),
            schedule: schedule.into(),
            caches,
            knowledge: knowledge.into(),
            directives: VecDeque::new().into(),
            generators: Arc::default(),
            clean_ups: Mutex::default(),
            first_logged: 0,
            ai_override: None,
            source: None,
            undo: Outlined::default(),
            step_senders: StepSenders::default(),
            capture: Outlined::default(),
            fitting: Fitting::Done,
            receipts: Outlined::default(),
            hosting: Hosting::default(),
            checks_caches: false,
            keeps_whole_log: false,
        }
    }

    /// Queues a command for the next step, and returns its sequence number.
    ///
    /// # Errors
    /// If the command is not registered or is too large, or if the issuer, or a faction or scenario entity
    /// that the command names, is not in the game.
    pub fn submit(&mut self, issuer: Faction, command: impl Command) -> Result<u64, SubmitError> {
        self.queue(issuer, self.ruleset.commands.pack(&command, &self.world.schema)?)
    }

    /// Queues a command from the log of this match, or of another with the same game.
    ///
    /// # Errors
    /// If the logged command is not valid in this game, or its issuer is not in the game.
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

    /// Queues an order. The caller must have checked that a command decodes.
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

    /// Sets whether the AI plays a faction, and returns whether it did. At first it plays them all, new ones too.
    pub fn set_ai(&mut self, faction: Faction, plays: bool) -> bool {
        self.played_by_ai.get_mut(faction.index()).is_some_and(|it| std::mem::replace(it, plays))
    }

    /// Changes the rules, and keeps the match's status.
    pub(super) fn set_schema(&mut self, schema: Arc<Schema>) {
        let schema =
            schema.with_status(&self.world.schema.status.stored).expect("the game is the same");
        self.follow_status();
        (self.world.schema, self.ruleset.schema) = (schema.clone(), schema);
        self.caches.iter_mut().for_each(|cache| cache.invalidate());
        self.knowledge.wake_sight();
    }

    /// Catches up with the world's schema, whose status the rules or a rollback may have changed.
    #[inline]
    pub(crate) fn follow_status(&mut self) {
        if !Arc::ptr_eq(&self.ruleset.schema, &self.world.schema) {
            self.ruleset.schema = self.world.schema.clone();
            let factions = self.world.schema.factions.len();
            self.commands.resize(factions);
            // It never shrinks, so that a faction which a rollback creates again stays with its player.
            self.played_by_ai.resize(factions.max(self.played_by_ai.len()), true);
            self.caches.iter_mut().for_each(|cache| cache.invalidate());
            self.knowledge.wake_sight();
            self.knowledge.follow_factions(&self.world);
        }
    }

    /// How the rules have [ended](crate::Entities::end_match) the match, if they have.
    pub fn result(&self) -> Option<&MatchResult> {
        self.world.result()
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

    /// The scenario and mods that the match's saves name.
    #[cfg(feature = "cli")]
    pub(crate) fn source(&self) -> Option<&GameSource> {
        self.source.as_ref()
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
    ///
    /// # Panics
    /// If the event type is not registered.
    #[track_caller]
    pub fn events<E: Event>(&self) -> &[E] {
        self.world.bus.this_step()
    }

    /// How many modifier arrays the last step recomputed.
    // For benchmarks and tests; it may change in any version.
    #[doc(hidden)]
    pub fn arrays_recomputed(&self) -> usize {
        self.arrays_recomputed
    }

    /// A digest of all that the future depends on: entities, timers, handles, memories, sequence
    /// numbers, reloads, the tick and the seed. It would tell players about hidden things; keep it from them.
    pub fn hash(&self) -> StateHash {
        let mut out = StateHasher::default();
        self.world().write_state(out.bits());
        self.world.bus.write_state(out.bits());
        self.knowledge.write_state(&self.world, &mut out);
        self.write_orders_state(out.bits());
        StateHash(out.finish())
    }

    /// What the hash covers of past commands and reloads.
    pub(super) fn write_orders_state(&self, out: &mut BitWriter) {
        self.commands.write_state(out);
        self.edited_digests().for_each(|digest| out.bytes(&digest));
    }

    /// The digest of each extension that has been edited during the match.
    pub(super) fn edited_digests(&self) -> impl Iterator<Item = [u8; 32]> {
        self.ruleset.extensions().filter(|it| it.revision() > 0).map(|it| it.hashed_digest())
    }

    /// Computes sight, modifiers and the indexes of relations and flags afresh, and compares them with what
    /// was kept up step by step.
    ///
    /// # Errors
    /// If a cache differs from its fresh computation. The error names the first such cache.
    pub fn check_caches(&self) -> Result<(), StaleCache> {
        let modifiers = || self.caches.iter().find_map(|cache| cache.find_stale(&self.world));
        self.knowledge
            .find_stale(&self.world)
            .or_else(modifiers)
            .or_else(|| self.world.find_stale())
            .or_else(|| self.ruleset.extensions().find_map(|it| it.find_stale_cache(&self.world)))
            .map(StaleCache)
            .map_or(Ok(()), Err)
    }
}
