//! The match's side of recording: at the end of each step, the rows that it changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::time::Duration;

use web_time::Instant;

use super::super::save::State;
use super::parts::{RecordMark, rules_digest};
use crate::commands::StoredOrder;
use crate::ecs::{Entities, RowBatch, Rows, SaveProblem, Schema, Section, SlotSet};
use crate::num::Tick;
use crate::sim::{Ruleset, Sim};
use crate::visibility::Knowledge;

/// With more bytes than this on their way to a writer, the match waits for it.
const MOST_UNWRITTEN: usize = if cfg!(test) { 1 << 20 } else { 256 << 20 };
/// A writer that finishes no step in this time is given up. A server's clients would not wait so long.
const PATIENCE: Duration = Duration::from_secs(60);
const SERVER_S_PATIENCE: Duration = Duration::from_secs(1);

/// The rows of a state, or those that differ from the state before.
pub(super) struct StateRows {
    pub rows: RowBatch,
    /// The rest of the state. It is there if, and only if, the rows are all of them.
    pub outline: Option<State>,
}

impl StateRows {
    /// Takes a save's state apart. It must have its levels.
    pub fn of(mut state: State) -> Self {
        let mut rows = RowBatch::default();
        state.world.take_rows(&mut rows);
        state.knowledge.take_rows(&mut rows);
        rows.extend(state.timers.drain(..).map(|it| it.into_rows()));
        rows.push(Rows::of(Section::Executed, 0, (0..).zip(state.executed.drain(..).map(Some))));
        rows.push(waiting_row(std::mem::take(&mut state.waiting)));
        for (kind, levels) in state.levels.take().into_iter().flatten().enumerate() {
            rows.push(Rows::of(
                Section::Levels,
                kind,
                levels.into_iter().map(|it| (it.0, Some(it.1))),
            ));
        }
        Self { rows, outline: Some(state) }
    }

    pub fn whole(sim: &Sim) -> Result<Self, SaveProblem> {
        let levels = Some(sim.knowledge.recorded_levels(&sim.world));
        Ok(Self::of(State { levels, ..sim.stored_state()? }))
    }
}

fn waiting_row(waiting: Vec<StoredOrder>) -> Rows {
    Rows::of(Section::Waiting, 0, [(0, Some(waiting))].into_iter())
}

pub(super) struct CapturedStep {
    /// The match after the step.
    pub steps: u64,
    pub tick: Tick,
    pub is_tick: bool,
    pub orders: Vec<StoredOrder>,
    pub state: Result<StateRows, String>,
}

impl CapturedStep {
    pub fn size(&self) -> usize {
        self.state.as_ref().map_or(0, |it| it.rows.size()) + self.orders.len() * 64 + 512
    }
}

/// What a writer is told, in order.
pub(super) enum Message {
    Step(Arc<CapturedStep>),
    /// The match has gone back to this many steps, by its rollback of this number.
    Undo {
        steps: u64,
        rollbacks: u64,
    },
    Sync,
    /// Nothing follows. With the steps and the hash, the record is whole.
    End(Option<(u64, [u8; 32])>),
}

/// How far a writer is behind.
#[derive(Default)]
pub(super) struct Backlog {
    pub bytes: AtomicUsize,
    pub is_given_up: AtomicBool,
}

impl Backlog {
    /// Waits while a writer that is far behind catches up. Returns `false` if it has stalled.
    fn make_room(&self, patience: Duration) -> bool {
        let bytes = || self.bytes.load(Ordering::Relaxed);
        let mut progress = None;
        while let now @ MOST_UNWRITTEN.. = bytes() {
            let (_, since) = *progress.insert(
                progress.filter(|it: &(usize, _)| it.0 == now).unwrap_or((now, Instant::now())),
            );
            if since.elapsed() > patience {
                self.is_given_up.store(true, Ordering::Relaxed);
                return false;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        true
    }
}

struct Listener {
    messages: Sender<Message>,
    backlog: Arc<Backlog>,
    /// Where it is in its record, if it writes one.
    mark: Option<RecordMark>,
}

/// What a match keeps for its records.
#[derive(Default)]
pub(in crate::sim) struct Capture {
    listeners: Vec<Listener>,
    /// By kind, the slots in this step whose entity or revealed levels may have changed, and those whose levels may.
    slots: Vec<[SlotSet; 2]>,
    /// The line of steps and the schema of the last capture. After any other, the whole state is captured.
    last: Option<(u64, Arc<Schema>)>,
    rollbacks: u64,
    /// Where a step's rows are gathered.
    rows: RowBatch,
    /// The last point that a record has of this match, once no record is being written.
    closed_mark: Option<RecordMark>,
    /// Whether the match has been loaded, and not recorded since.
    pub(super) is_just_loaded: bool,
}

impl Capture {
    pub fn is_on(&self) -> bool {
        !self.listeners.is_empty()
    }

    /// The point that a save of the match is at.
    pub fn mark(&self) -> Option<RecordMark> {
        let open = self.listeners.iter().rev().find_map(|it| it.mark.clone());
        open.or_else(|| Some(RecordMark { is_open: false, ..self.closed_mark.clone()? }))
    }

    pub fn note_load(&mut self, mark: Option<RecordMark>) {
        (self.closed_mark, self.is_just_loaded) = (mark, true);
    }

    pub fn follow_journal(&mut self, steps: u64, ruleset: &Ruleset) {
        self.closed_mark.iter_mut().for_each(|it| it.follow_journal(steps, ruleset));
    }

    /// Notes what the world's latest changes have touched, before they are accepted.
    pub fn note_changes(&mut self, world: &Entities, knowledge: &Knowledge) {
        for (kind, [entities, levels]) in self.slots.iter_mut().enumerate() {
            entities.insert_all(&world.entity_tables[kind].dirty);
            entities.insert_all(&world.entity_tables[kind].newly_revealed);
            levels.insert_all(knowledge.revisited(kind));
        }
    }

    pub fn note_undo(&mut self, steps: u64) {
        self.rollbacks += 1;
        let rollbacks = self.rollbacks;
        for Listener { messages, mark, .. } in &mut self.listeners {
            mark.iter_mut().for_each(|it| (it.steps, it.rollbacks) = (steps, rollbacks));
            _ = messages.send(Message::Undo { steps, rollbacks });
        }
        self.closed_mark.iter_mut().for_each(|it| it.steps = it.steps.min(steps));
    }

    pub(super) fn rollbacks(&self) -> u64 {
        self.rollbacks
    }
}

impl Sim {
    /// Sends every later step to `messages`, until its receiver is dropped.
    pub(super) fn capture_to(
        &mut self,
        messages: Sender<Message>,
        mark: Option<RecordMark>,
    ) -> Arc<Backlog> {
        let backlog = Arc::<Backlog>::default();
        self.capture.listeners.push(Listener { messages, backlog: backlog.clone(), mark });
        if self.capture.listeners.len() == 1 {
            self.note_from_now();
        }
        backlog
    }

    pub(super) fn stop_capturing(&mut self) {
        self.capture.listeners.clear();
        self.note_from_now();
    }

    /// Forgets what has been noted, and goes on noting if anything listens.
    fn note_from_now(&mut self) {
        let is_on = self.capture.is_on();
        let kinds = self.world.entity_tables.iter().filter(|_| is_on);
        self.capture.slots = kinds.map(|_| Default::default()).collect();
        self.capture.last = is_on.then(|| (self.history, self.world.schema.clone()));
        self.knowledge.note_contacts(is_on);
        self.world.bus.note_timers(is_on);
    }

    /// Passes a finished step on to the records.
    pub(in crate::sim) fn capture_step(&mut self, is_tick: bool) {
        let (steps, tick) = (self.steps, self.world.tick);
        let orders =
            self.commands.log[self.first_logged..].iter().map(|it| (&it.order).into()).collect();
        let goes_on = |(history, schema): &(u64, _)| {
            *history == self.history && Arc::ptr_eq(schema, &self.world.schema)
        };
        let state = if self.capture.last.as_ref().is_some_and(goes_on) {
            self.changed_rows()
        } else {
            self.note_from_now();
            StateRows::whole(self)
        };
        let state = state.map_err(|it| it.to_string());
        let step = Arc::new(CapturedStep { steps, tick, is_tick, orders, state });
        let patience = if self.hosting.is_served { SERVER_S_PATIENCE } else { PATIENCE };
        let rules = step
            .state
            .as_ref()
            .is_ok_and(|it| it.outline.is_some())
            .then(|| rules_digest(&self.ruleset));
        let Capture { listeners, closed_mark, .. } = &mut *self.capture;
        listeners.retain_mut(|Listener { messages, backlog, mark }| {
            let has_room = mark.is_none() || backlog.make_room(patience);
            backlog.bytes.fetch_add(step.size(), Ordering::Relaxed);
            let is_heard = has_room && messages.send(Message::Step(step.clone())).is_ok();
            match mark {
                Some(mark) if is_heard => {
                    (mark.steps, mark.rules) = (steps, rules.unwrap_or(mark.rules))
                }
                Some(_) => *closed_mark = mark.take(),
                None => {}
            }
            is_heard
        });
        if listeners.is_empty() {
            self.note_from_now();
        }
    }

    fn changed_rows(&mut self) -> Result<StateRows, SaveProblem> {
        let mut rows = std::mem::take(&mut self.capture.rows);
        rows.clear();
        self.world.changed_rows(&mut rows)?;
        for (kind, [entities, levels]) in self.capture.slots.iter_mut().enumerate() {
            if !entities.is_empty() {
                self.world.entity_rows(kind, entities, &mut rows);
            }
            if !levels.is_empty() {
                rows.push(self.knowledge.level_rows(&self.world, kind, levels));
            }
            [entities, levels].into_iter().for_each(SlotSet::clear);
        }
        self.knowledge.changed_rows(&self.world, &mut rows)?;
        self.world.bus.changed_rows(&self.ruleset.schema, &mut rows)?;
        let executed = self.commands.log[self.first_logged..].iter().map(|it| {
            let issuer = it.order.issuer();
            (issuer.map_or(0, |it| it.index() as u64 + 1), Some(self.commands.executed(issuer)))
        });
        rows.push(Rows::of(Section::Executed, 0, executed));
        rows.push(waiting_row(self.commands.waiting().map(StoredOrder::from).collect()));
        self.capture.rows = rows;
        Ok(StateRows { rows: self.capture.rows.clone(), outline: None })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_that_stalls_far_behind_is_given_up() {
        let (mut sim, (messages, unread)) =
            (Sim::builder().build().unwrap(), std::sync::mpsc::channel());
        let mark = RecordMark {
            segment: [0; 16],
            steps: 0,
            rollbacks: 0,
            rules: [0; 32],
            is_open: true,
            path: None,
            earlier: None,
        };
        let backlog = sim.capture_to(messages, Some(mark));
        sim.hosting.is_served = true;
        sim.run_days(5_000);
        assert!(backlog.is_given_up.load(Ordering::Relaxed) && !sim.capture.is_on());
        let sent = unread.try_iter().count() as u64;
        assert!((500..=MOST_UNWRITTEN as u64 / 512).contains(&sent));
        assert_eq!(sim.capture.mark().map(|it| (it.steps, it.is_open)), Some((sent, false)));
    }
}
