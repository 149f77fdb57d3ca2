//! Rollback: the undo log, rewinding a few ticks, and running them again with a command that came late.

use std::collections::VecDeque;
use std::sync::Arc;

use super::simulation::new_history;
use super::storage::StepEntry;
use super::{Sim, SimBuilder};
use crate::commands::{Command, Logged, Order, Outcome, Packed, SubmitError};
use crate::ecs::{Faction, FastMap, Schema};
use crate::num::Tick;

/// How many steps the undo log may hold beyond one for each tick. A paused match can run any number of steps
/// in a tick, so ticks alone would not bound the log.
const MAX_EXTRA_STEPS: usize = 4096;

/// Why a match was not rolled back. The match is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RollbackError {
    /// The tick is not over, or is before the start of the [undo log](SimBuilder::undo_log).
    #[error("tick {} is not among the past ticks that the undo log holds", .0.0)]
    OutOfReach(Tick),
    /// The command cannot be queued.
    #[error(transparent)]
    Submit(#[from] SubmitError),
}

/// The state at the end of a step that the undo logs of entities, timers and knowledge do not cover.
struct UndoPoint {
    steps: u64,
    tick: Tick,
    causes: FastMap<(u64, u64), u32>,
    schema: Arc<Schema>,
    /// How many orders the step ran.
    orders: usize,
    /// Whether it comes from a replay that may have left out output which a later step overwrites.
    is_partial: bool,
}

/// The match's own part of the undo log. Rollback is off while there are no points.
#[derive(Default)]
pub(super) struct UndoLog {
    /// How many ticks back the log reaches.
    pub ticks: u32,
    points: VecDeque<UndoPoint>,
    /// The orders of every point except the first, oldest first.
    orders: VecDeque<Order>,
    /// The earliest tick to go back to. Any points before it are kept for `rewind` to start from.
    earliest: Tick,
    /// The tick at which the latest abridged replay ends. No point from then on is partial.
    abridged_until: Tick,
    is_abridging: bool,
}

impl UndoLog {
    pub fn reaching(ticks: u32) -> Self {
        Self { ticks, ..Self::default() }
    }
}

/// Whether a step that was undone was a tick, and its orders.
type Undone = (bool, Vec<Order>);

impl SimBuilder {
    /// Keeps what [`Sim::rewind`] and [`Sim::submit_late`] need to go back so many ticks; 30 is usual.
    ///
    /// A [`Server`](crate::net::Server) drops the undo log, since what a fogged player has seen cannot be
    /// taken back.
    pub fn undo_log(mut self, ticks: u32) -> Self {
        self.parts.undo_ticks = ticks;
        self
    }
}

/// Rollback.
impl Sim {
    /// Goes back to the end of a past tick. Commands that have run since are dropped, from the
    /// [log](Self::log) too, and those that are waiting go on waiting.
    ///
    /// The [change set](crate::Values::changed_in_step) is then what differs from before the call.
    ///
    /// # Errors
    /// If the tick is not over yet, or is older than the [undo log](SimBuilder::undo_log) reaches.
    pub fn rewind(&mut self, tick: Tick) -> Result<(), RollbackError> {
        let target = self.last_point_at(tick)?;
        // Running the days before a partial point again restores what it lacks.
        let first = Tick(tick.0.saturating_sub(self.ticks_to_rewrite()));
        let mut earlier = self.undo.points.range(..=target);
        let start = earlier.rposition(|it| !it.is_partial || it.tick <= first).unwrap_or(0);
        self.roll_back(start, |sim, undone| {
            if start < target {
                let from = sim.steps;
                undone.into_iter().take(target - start).for_each(|step| sim.run_again(step));
                sim.mark_partial_after(from);
                sim.return_to_last_point();
            }
        });
        Ok(())
    }

    /// Gives the match the future that it would have had if a command had been the last one submitted
    /// on a past tick. The AI does not run again; its logged commands do.
    ///
    /// The [change set](crate::Values::changed_in_step) is then what differs from before the call.
    /// The issuer's later commands each get the next sequence number.
    ///
    /// ```
    /// use fogline::strategy::{DeclareWar, Strategy};
    /// use fogline::{Game, Tick};
    ///
    /// let mut sim = Strategy::earth().builder().seed(1).undo_log(30).build()?;
    /// let [france, spain] = ["FRA", "ESP"].map(|tag| sim.faction(tag).unwrap());
    /// sim.run_days(20);
    /// let outcome = sim.submit_late(Tick(12), france, DeclareWar { on: spain })?;
    /// assert!(outcome.refusal.is_none());
    /// assert_eq!(sim.now().tick(), Tick(20));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the tick is not over yet or is older than the [undo log](SimBuilder::undo_log) reaches, or
    /// [`submit`](Self::submit) would refuse the command.
    pub fn submit_late(
        &mut self,
        tick: Tick,
        issuer: Faction,
        command: impl Command,
    ) -> Result<Outcome, RollbackError> {
        self.submit_packed_late(
            tick,
            issuer,
            self.ruleset.commands.pack(&command, &self.world.schema)?,
        )
    }

    fn submit_packed_late(
        &mut self,
        tick: Tick,
        issuer: Faction,
        command: Packed,
    ) -> Result<Outcome, RollbackError> {
        let (place, end) = (self.last_point_at(tick)?, self.world.tick);
        let then = &self.undo.points[place].schema;
        if issuer.index() >= then.factions.len() {
            return Err(SubmitError::Malformed.into());
        }
        let late = Order::Command(issuer, self.ruleset.commands.validate(command, then)?);
        Ok(self.roll_back(place, |sim, mut undone| {
            undone[0].1.push(late);
            // Records and journals need the whole state on the way.
            if sim.step_senders.is_empty() && !sim.capture.is_on() && sim.ticks_to_rewrite() > 0 {
                (sim.undo.is_abridging, sim.undo.abridged_until) = (true, end);
            }
            let (from, mut outcome) = (sim.steps, None);
            sim.on_workers(&mut |sim| {
                for step in undone.drain(..) {
                    sim.run_again(step);
                    outcome = outcome.take().or_else(|| sim.outcomes().last().cloned());
                }
            });
            match std::mem::take(&mut sim.undo.is_abridging) {
                // The match has ended sooner, so no later tick has written what was left out.
                true if sim.world.tick < end => {
                    let place =
                        sim.undo.points.iter().rposition(|it| it.steps == from).unwrap_or(0);
                    let undone = sim.take_steps_after(place);
                    sim.return_to_last_point();
                    undone.into_iter().for_each(|step| sim.run_again(step));
                }
                true => sim.mark_partial_after(from),
                false => {}
            }
            outcome.expect("the late command has run")
        }))
    }

    fn run_again(&mut self, (is_tick, orders): Undone) {
        self.queue_again(orders);
        self.run_queued(is_tick);
    }

    /// Marks the points between a step and the present tick as partial.
    fn mark_partial_after(&mut self, steps: u64) {
        let points = self.undo.points.iter_mut();
        points
            .filter(|it| it.steps > steps && it.tick < self.world.tick)
            .for_each(|it| it.is_partial = true);
    }

    /// The ticks within which every extension writes its output afresh, of those that do.
    fn ticks_to_rewrite(&self) -> u32 {
        let days = self.ruleset.extensions().map(|it| it.days_to_rewrite()).max();
        self.world.schema.calendar.ticks_in(days.unwrap_or(0))
    }

    pub(super) fn will_be_rewritten(&self) -> bool {
        self.undo.is_abridging
            && self.undo.abridged_until - self.world.tick >= self.ticks_to_rewrite()
    }

    /// The index of the last point of a past tick.
    fn last_point_at(&self, tick: Tick) -> Result<usize, RollbackError> {
        let place = self.undo.points.iter().rposition(|point| point.tick == tick);
        let is_in_reach = (self.undo.earliest..self.world.tick).contains(&tick);
        place.filter(|_| is_in_reach).ok_or(RollbackError::OutOfReach(tick))
    }

    fn roll_back<R>(&mut self, place: usize, go_on: impl FnOnce(&mut Self, Vec<Undone>) -> R) -> R {
        let waiting = self.take_waiting();
        self.world.begin_merging();
        self.settle();
        let undone = self.take_steps_after(place);
        self.return_to_last_point();
        let result = go_on(self, undone);
        self.world.end_merging();
        self.queue_again(waiting);
        result
    }

    /// Undoes every step after step `steps`, which the undo log must hold, and drops any waiting commands.
    pub(super) fn return_to_step(&mut self, steps: u64) {
        let place = self.undo.points.iter().rposition(|point| point.steps == steps);
        self.take_waiting();
        self.take_steps_after(place.expect("the undo log is long enough"));
        self.return_to_last_point();
    }

    fn queue_again(&mut self, orders: impl IntoIterator<Item = Order>) {
        for order in orders {
            // An order may name a faction that is no longer created, or build on a reload that has been dropped.
            let has_lost_factions = self.played_by_ai.len() > self.ruleset.factions().len();
            let is_readable = match &order {
                Order::Command(_, it) if has_lost_factions => {
                    self.ruleset.commands.validate(it.clone(), &self.world.schema).map(drop)
                }
                _ => Ok(()),
            };
            if let Err(error) =
                is_readable.map_err(|it| it.to_string()).and_then(|()| self.queue_order(&order))
            {
                tracing::warn!("an order is dropped by a rollback: {error}");
            }
        }
    }

    fn take_steps_after(&mut self, place: usize) -> Vec<Undone> {
        let UndoLog { points, orders, .. } = &mut *self.undo;
        let mut later = orders.drain(points.range(1..=place).map(|it| it.orders).sum::<usize>()..);
        let pairs = points.range(place..).zip(points.range(place + 1..));
        let undone = pairs
            .map(|(before, it)| (it.tick != before.tick, later.by_ref().take(it.orders).collect()));
        let undone: Vec<Undone> = undone.collect();
        points.truncate(place + 1);
        for issuer in undone.iter().flat_map(|(_, orders)| orders).map(Order::issuer) {
            let executed = self.commands.executed(issuer);
            self.commands.set_executed(issuer, executed - 1);
        }
        self.capture.note_undo(points[place].steps);
        self.step_senders.send(&StepEntry::Undo(undone.len() as u64));
        undone
    }

    fn return_to_last_point(&mut self) {
        let point = self.undo.points.back().expect("one was found");
        let (steps, schema) = (point.steps, point.schema.clone());
        (self.steps, self.world.tick, self.history) = (steps, point.tick, new_history());
        self.world.causes_this_tick.clone_from(&point.causes);
        // Otherwise the later schema stays, with any names that tools have added.
        if self.ruleset.revisions_in(&schema).ne(self.ruleset.revisions_in(&self.world.schema)) {
            self.set_schema(schema);
        }
        let log = &mut self.commands.log;
        log.truncate(log.partition_point(|it| it.step <= steps));
        self.commands.outcomes.clear();
        self.world.bus.undo_after(steps);
        self.undo_changes_after(steps);
        self.world.logged_step = Some(steps + 1);
    }

    /// Undoes the changes to entities and knowledge after a step, and stops logging their changes.
    pub(crate) fn undo_changes_after(&mut self, steps: u64) {
        self.world.logged_step = None;
        self.world.undo_after(steps);
        self.world.find_changes();
        self.update_modifiers();
        self.knowledge.undo_after(steps, &self.world);
        self.world.accept_changes();
        self.world.reread_status();
        self.follow_status();
        self.rebuild_extension_caches();
    }

    /// Empties the undo log, and if it is to be kept, starts it from the present.
    pub(super) fn restart_undo_log(&mut self) {
        self.forget_until(self.steps);
        *self.undo = UndoLog::reaching(self.undo.ticks);
        self.world.logged_step = None;
        self.add_undo_point(self.commands.log.len());
    }

    pub(crate) fn drop_undo_log(&mut self) {
        self.undo.ticks = 0;
        self.restart_undo_log();
    }

    /// Adds the step that has just ended to the undo log. Its orders start at `first_logged` in the command
    /// log.
    pub(super) fn add_undo_point(&mut self, first_logged: usize) {
        if self.undo.ticks == 0 {
            return;
        }
        let margin = self.ticks_to_rewrite();
        let UndoLog { ticks, points, orders, earliest, abridged_until, .. } = &mut *self.undo;
        let (logged, world): (&[Logged], _) = (&self.commands.log[first_logged..], &mut self.world);
        orders.extend(logged.iter().map(|it| it.order.clone()));
        let (causes, schema) = (world.causes_this_tick.clone(), world.schema.clone());
        points.push_back(UndoPoint {
            steps: self.steps,
            tick: world.tick,
            causes,
            schema,
            orders: logged.len(),
            is_partial: false,
        });
        *earliest = Tick(world.tick.0.saturating_sub(*ticks)).max(*earliest);
        let margin = if *earliest < *abridged_until { margin } else { 0 };
        while points[0].tick + margin < *earliest
            || points.len() > (*ticks + margin) as usize + MAX_EXTRA_STEPS
        {
            points.pop_front();
            *earliest = (points[0].tick + margin).min(world.tick).max(*earliest);
            orders.drain(..points[0].orders);
        }
        // Changes that are made between steps are logged as part of the next step.
        world.logged_step = Some(self.steps + 1);
        let first = points[0].steps;
        self.forget_until(first);
    }

    fn forget_until(&mut self, step: u64) {
        self.world.entities.forget_until(step);
        self.world.bus.forget_until(step);
        self.knowledge.forget_until(step);
    }
}
