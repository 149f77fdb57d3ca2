//! The order of things within a step.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use web_time::Instant;

use super::Sim;
use super::builder::SetUp;
use super::extension::{Extension, PendingExtensions, Views};
use super::storage::StepEntry;
use crate::commands::{Executed, Logged, Order, Packed};
use crate::ecs::Pooled;
use crate::ecs::{Carrier, Faction, FactionStatus, Key, Work, Workers, empty_pool};
use crate::systems::World;
use crate::visibility::View;

/// A shorter tick stays on the caller's thread, since moving to another and back takes tens of microseconds.
const LONG_TICK: Duration = Duration::from_millis(1);
/// With fewer AI turns than this in a tick, they stay on one thread.
const PARALLEL_TURNS: usize = 8;
/// After fewer changed rows than this, modifiers and sight stay on one thread.
const PARALLEL_CHANGES: usize = 512;
/// How many times in one step the AI's answers may lead to events that it must answer. Any more
/// wait for the next step.
const ANSWER_ROUNDS: usize = 16;
const TICKS_BETWEEN_HASHES: u32 = 30;

impl Sim {
    pub(super) fn start(
        &mut self,
        extensions: PendingExtensions,
        clean_ups: Vec<SetUp>,
        is_for_lobby: bool,
    ) {
        self.clean_ups = clean_ups.into();
        self.world.compact_storage();
        let sizes = self.world.archetype_sizes();
        self.settle();
        extensions.start(&mut self.world);
        if !(is_for_lobby && self.is_in_lobby()) {
            self.leave_lobby();
        }
        self.settle_with_extensions(false);
        self.world.compact_storage_if_moved(&sizes);
        self.restart_undo_log();
        empty_pool();
    }

    /// Runs the queued commands without advancing the date, as a paused match does.
    pub fn step(&mut self) {
        self.run_queued(false);
    }

    /// Lets the AI give its commands, runs all that are queued, advances the date, ends effects,
    /// fires timers, runs the systems that are due, and then the scripts. Once the match has a
    /// [result](Self::result), it is only a step.
    pub fn tick(&mut self) {
        if self.has_long_ticks { self.on_workers(&mut Self::run_tick) } else { self.run_tick() }
    }

    fn run_tick(&mut self) {
        self.generate();
        let _lap = self.lap("other");
        let start = (!self.is_small() && self.workers.threads() > 1).then(Instant::now);
        self.begin_step();
        self.play_ai();
        self.finish_step(true);
        self.has_long_ticks = start.is_some_and(|it| it.elapsed() >= LONG_TICK);
    }

    /// Runs `work` on one of the match's threads, unless the match is small.
    pub(super) fn on_workers(&mut self, work: &mut (dyn FnMut(&mut Self) + Send)) {
        self.workers.if_large(!self.is_small()).clone().enter(&mut || work(self));
    }

    /// A step or a tick in which the AI has no turn.
    pub(super) fn run_queued(&mut self, is_tick: bool) {
        let _lap = self.lap("other");
        self.begin_step();
        self.finish_step(is_tick);
    }

    fn finish_step(&mut self, is_tick: bool) {
        self.execute_commands();
        let is_tick = is_tick && self.result().is_none();
        if is_tick {
            self.advance();
        }
        self.settle_with_extensions(is_tick);
        if is_tick {
            let _lap = self.lap("forgetting");
            self.knowledge.forget(&self.world);
        }
        self.end_step(is_tick);
    }

    fn advance(&mut self) {
        self.world.advance_tick();
        // The world does not settle until the tick is over, so a memory is always of a whole day.
        self.call_extensions(|it, world| it.before_systems(world));
        self.caches.iter_mut().for_each(|cache| cache.expire(&mut self.world));
        self.update_modifiers();
        let (tick, step) = (self.world.tick, self.world.logged_step);
        self.world.bus.fire_timers(tick, step);
        self.world.probe(|| "the ending of effects".into(), &[]);
        self.world.trace(|| (Carrier::EXPIRY, 0));
        self.schedule.handle_events(&mut self.world, &self.workers);
        self.schedule.run_tick(&mut self.world, &self.workers);
        self.handle_events();
        self.timed("finding changes", |sim| sim.world.refresh_shadows_on(&sim.workers));
        self.call_extensions(|it, world| it.after_systems(world));
    }

    /// Passes a finished step on to the undo log, and to any records, journals and replicas.
    pub(super) fn end_step(&mut self, is_tick: bool) {
        self.add_undo_point(self.first_logged);
        if self.capture.is_on() {
            self.timed("recording", |sim| sim.capture_step(is_tick));
        }
        if !self.step_senders.is_empty() {
            let orders = self.commands.log[self.first_logged..]
                .iter()
                .map(|it| (&it.order).into())
                .collect();
            self.step_senders.send(&if is_tick {
                StepEntry::Tick(orders)
            } else {
                StepEntry::Step(orders)
            });
            if is_tick && self.world.tick.0.is_multiple_of(TICKS_BETWEEN_HASHES) {
                self.step_senders.send(&StepEntry::Hash(self.hash().0.into()));
            }
        }
        if self.checks_caches
            && let Err(stale) = self.check_caches()
        {
            panic!("on tick {}, {stale}", self.world.tick.0);
        }
    }

    /// Runs as many ticks as there are in `days` days, or until the match has a [result](Self::result).
    pub fn run_days(&mut self, days: u32) {
        let ticks = self.now().calendar().ticks_in(days);
        self.on_workers(&mut |sim| {
            for _ in 0..ticks {
                if sim.result().is_none() {
                    sim.run_tick();
                }
            }
        });
    }

    pub(crate) fn begin_step(&mut self) {
        self.fit_to_rules();
        self.steps += 1;
        self.trim_log();
        self.first_logged = self.commands.log.len();
        self.arrays_recomputed = 0;
        self.commands.outcomes.clear();
        self.world.bus.begin_step();
        self.world.entities.begin_step();
        self.call_extensions(|it, world| it.begin_step(world));
        self.knowledge.begin_step(&self.world);
        self.settle();
    }

    /// Makes the next tick run another match's commands where it would ask the AI.
    pub(crate) fn stand_in_for_ai(&mut self, log: &[Logged]) {
        let command = |it: &Logged| match &it.order {
            Order::Command(issuer, packed) => Some((*issuer, packed.clone())),
            Order::Directive(_) => None,
        };
        self.ai_override = Some(log.iter().filter_map(command).collect());
    }

    /// Undoes all steps after one that the undo log holds, so that the leak check can try a tick again. The
    /// world must be settled.
    pub(crate) fn undo_trial(&mut self, steps: u64) {
        self.return_to_step(steps);
    }

    fn play_ai(&mut self) {
        if let Some(commands) = self.ai_override.take() {
            return commands
                .into_iter()
                .for_each(|(issuer, it)| _ = self.commands.push(issuer, it));
        }
        let Some(period) = self.ruleset.ai.as_ref().map(|it| it.period) else { return };
        let is_due = |faction: &Faction| {
            self.played_by_ai[faction.index()]
                && Key((*faction).into()).is_due(self.world.tick, period)
        };
        let turns = self.ruleset.factions().filter(is_due).map(|it| (it, (Vec::new(), true)));
        let (mut turns, factions) = (Pooled::from_iter(turns), self.ruleset.factions().len());
        for round in 0.. {
            self.play_ai_round(&mut turns, round);
            if turns.is_empty() {
                break;
            }
            self.execute_commands();
            // A replay queues all of a step's commands first, so none may name a faction that the step creates.
            if self.ruleset.factions().len() != factions {
                break;
            }
        }
    }

    /// Queues each turn's next commands, and keeps the turns that go on.
    fn play_ai_round(&mut self, turns: &mut Vec<(Faction, (Vec<Packed>, bool))>, round: u32) {
        let Self { ruleset, world, knowledge, ai_seed, .. } = &*self;
        let _lap = world.stopwatch.lap(Work::Ai, "all turns");
        turns.retain(|it| {
            world.result().is_none() && world.faction_status(it.0) != FactionStatus::Eliminated
        });
        self.workers.if_large(turns.len() >= PARALLEL_TURNS).for_each(
            turns.iter_mut(),
            |(faction, turn)| {
                *turn =
                    ruleset.play_ai(View::on_server(world, knowledge, *faction), *ai_seed, round);
            },
        );
        turns.retain_mut(|(faction, (commands, goes_on))| {
            commands.drain(..).for_each(|command| _ = self.commands.push(*faction, command));
            *goes_on
        });
    }

    pub(super) fn execute_commands(&mut self) {
        while let Some(executed) = self.commands.execute_next(
            self.steps,
            &self.ruleset.commands,
            &mut self.world,
            &self.knowledge,
        ) {
            // The next check must see this command's results, and only through up-to-date fog.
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

    /// Settles the world, and then runs the extensions' work that needs up-to-date views.
    pub(super) fn settle_with_extensions(&mut self, is_tick: bool) {
        self.settle();
        let will_be_rewritten = self.will_be_rewritten();
        for _ in 0..ANSWER_ROUNDS {
            let views = Views { knowledge: &self.knowledge, will_be_rewritten };
            let busy = self.ruleset.extensions().filter(|it| it.decide(&mut self.world, views));
            if busy.count() == 0 {
                break;
            }
            self.settle();
        }
        let views = Views { knowledge: &self.knowledge, will_be_rewritten };
        self.ruleset.extensions().for_each(|it| it.end_step(&mut self.world, views, is_tick));
        self.world.skip_in_trace();
        self.settle();
    }

    /// Runs handlers, and the scripts that they ask for, until neither has anything left to do.
    fn handle_events(&mut self) {
        for rounds in 0.. {
            self.world.probe(|| "the scripts".into(), &[]);
            self.world.trace(|| (Carrier::SCRIPTS, 0));
            self.schedule.handle_events(&mut self.world, &self.workers);
            let busy =
                self.ruleset.extensions().filter(|it| it.after_handlers(&mut self.world, rounds));
            if busy.count() == 0 {
                break;
            }
        }
    }

    /// Handles waiting events, finds what changed, and brings every cache and view up to date.
    pub(crate) fn settle(&mut self) {
        self.handle_events();
        self.follow_status();
        self.knowledge.disclose(&mut self.world);
        self.world.skip_in_trace();
        if self.timed("finding changes", |sim| sim.world.find_changes()) {
            let is_large =
                self.workers.threads() > 1 && self.world.marks.fresh_rows() >= PARALLEL_CHANGES;
            let workers = self.workers.if_large(is_large).clone();
            self.update_modifiers_on(&workers);
            self.timed("sight", |sim| sim.knowledge.update(&sim.world, sim.steps == 0, &workers));
            self.call_extensions(|it, world| it.update_cache(world));
            self.capture.note_changes(&self.world, &self.knowledge);
            self.world.accept_changes();
        }
    }

    pub(super) fn call_extensions(&mut self, call: fn(&dyn Extension, &mut World)) {
        self.ruleset.extensions().for_each(|it| call(it, &mut self.world));
    }

    pub(crate) fn rebuild_extension_caches(&mut self) {
        self.call_extensions(|it, world| it.rebuild_cache(world));
    }

    /// Runs a step in which `work` changes the world after the queued commands. That change is not logged.
    pub(crate) fn step_with<R>(&mut self, work: impl FnOnce(&mut World) -> R) -> R {
        self.begin_step();
        self.execute_commands();
        let result = work(&mut self.world);
        self.follow_status();
        self.settle_with_extensions(false);
        self.end_step(false);
        result
    }

    pub(super) fn update_modifiers(&mut self) {
        self.update_modifiers_on(&Workers::One);
    }

    fn update_modifiers_on(&mut self, workers: &Workers) {
        let (_lap, recomputed) = (self.lap("modifiers"), AtomicUsize::new(0));
        workers.for_each(self.caches.iter_mut(), |cache| match cache.update(&self.world) {
            0 => {}
            count => _ = recomputed.fetch_add(count, Ordering::Relaxed),
        });
        self.arrays_recomputed += recomputed.into_inner();
        for (kind, slots) in self.caches.iter_mut().filter_map(|it| it.take_recomputed()) {
            self.world.entity_tables[kind].modified.insert_all(slots);
        }
    }

    /// Times a part of the engine's own work, until the result is dropped.
    fn lap(&self, name: &str) -> Option<impl Drop + use<>> {
        self.world.stopwatch.lap(Work::Engine, name)
    }

    fn timed<R>(&mut self, name: &str, work: impl FnOnce(&mut Self) -> R) -> R {
        let _lap = self.lap(name);
        work(self)
    }
}
