//! The step stream: a match's steps as journals and replicas receive them.

use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::frames::Frame;
use super::loading::Loaded;
use super::record::RecordMark;
use crate::commands::StoredOrder;
use crate::ecs::{Faction, SaveProblem};
use crate::sim::directives::edit_in_directive;
use crate::sim::extension::SavedExtensions;
use crate::sim::receipts::seat_in;
use crate::sim::{Receipt, Sim};

/// One item of a step stream.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::sim) enum StepEntry {
    Step(Vec<StoredOrder>),
    Tick(Vec<StoredOrder>),
    Hash(#[serde(with = "serde_bytes")] [u8; 32]),
    /// A rollback has undone this many steps.
    Undo(u64),
    Receipt(Faction, Option<Receipt>),
    /// A recorder has started, so a match that is recovered from here on goes on with its record.
    Recording(Box<RecordMark>),
}

/// The sending ends of a match's step streams. A stream whose receiver has been dropped is removed.
#[derive(Default)]
pub(in crate::sim) struct StepSenders(Vec<Sender<StepEntry>>);

impl StepSenders {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self) -> StepReceiver {
        let (sender, steps) = channel();
        self.0.push(sender);
        StepReceiver(steps.into())
    }

    pub fn send(&mut self, entry: &StepEntry) {
        self.0.retain(|stream| stream.send(entry.clone()).is_ok());
    }
}

/// The receiving end of a step stream. It is in a mutex only so that threads can share its owner.
pub(in crate::sim) struct StepReceiver(Mutex<Receiver<StepEntry>>);

impl StepReceiver {
    pub fn try_iter(&mut self) -> impl Iterator<Item = StepEntry> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).try_iter()
    }
}

/// Gathers a match's steps from now on.
pub(super) struct StepStream {
    steps: StepReceiver,
    pub unwritten: Vec<StepEntry>,
}

impl StepStream {
    pub fn new(sim: &mut Sim) -> Self {
        let steps = sim.step_senders.add();
        // A rollback could otherwise go back to before the stream starts.
        sim.restart_undo_log();
        Self { steps, unwritten: Vec::new() }
    }

    /// Takes the entries so far, if there are at least `least` of them.
    pub fn take(&mut self, least: usize) -> Option<Vec<StepEntry>> {
        self.unwritten.extend(self.steps.try_iter());
        (self.unwritten.len() >= least).then(|| std::mem::take(&mut self.unwritten))
    }
}

/// The entries that have been read from a file, without the steps that rollbacks undid.
#[derive(Default)]
pub(super) struct Steps {
    pub entries: Vec<StepEntry>,
    pub count: u64,
}

impl Steps {
    pub fn add(&mut self, frame: &Frame) -> Result<(), SaveProblem> {
        for entry in frame.value::<Vec<StepEntry>>()? {
            let StepEntry::Undo(steps) = entry else {
                self.count += u64::from(entry.orders().is_some());
                self.entries.push(entry);
                continue;
            };
            let kept = self.count.checked_sub(steps);
            let kept = kept.ok_or_else(|| {
                SaveProblem::unusable("a rollback", "it goes back to before the start")
            })?;
            while self.count > kept {
                self.count -= u64::from(self.entries.pop().is_some_and(|it| it.orders().is_some()));
            }
        }
        Ok(())
    }

    /// Collects the edits among these steps, so that each extension can load exactly the rules that they
    /// began with.
    pub fn exact_rules(&self) -> SavedExtensions {
        let mut edits = HashMap::<_, Vec<_>>::new();
        for order in self.entries.iter().filter_map(StepEntry::orders).flatten() {
            if let Some((name, edit)) = order.directive().and_then(edit_in_directive) {
                edits.entry(name).or_default().push(edit);
            }
        }
        SavedExtensions { later_edits: Some(edits), ..SavedExtensions::default() }
    }
}

impl StepEntry {
    fn orders(&self) -> Option<&[StoredOrder]> {
        match self {
            Self::Step(orders) | Self::Tick(orders) => Some(orders),
            Self::Hash(_) | Self::Undo(_) | Self::Receipt(..) | Self::Recording(_) => None,
        }
    }

    /// Runs a step without the AI, applies a receipt or compares a hash. Returns `false` if a hash differs.
    pub(super) fn play(&self, sim: &mut Sim, loaded: &Loaded) -> Result<bool, SaveProblem> {
        if let Some(orders) = self.orders() {
            // Commands that were waiting as the stream began are also among its first step's orders.
            sim.take_waiting();
            loaded.queue(orders, sim)?;
            sim.run_queued(matches!(self, Self::Tick(_)));
        } else if let Self::Receipt(seat, update) = self
            && let Some(seat) = seat_in(&loaded.translation, *seat)
        {
            sim.note_receipt(seat, update.clone());
        }
        Ok(!matches!(self, Self::Hash(hash) if sim.hash().0 != *hash))
    }
}
