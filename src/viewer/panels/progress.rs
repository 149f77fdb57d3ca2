//! What the player has done in this process: the orders on their way, the first steps taken, and what each has cost.

use std::collections::BTreeMap;

use crate::View;
use crate::viewer::ledger::Ledger;
use crate::viewer::orders::Order;

/// A first move that the page suggests.
#[derive(Clone, Copy)]
pub(super) enum Step {
    Recruit,
    March,
    Invest,
    Deal,
}

#[derive(Default)]
pub(in crate::viewer) struct Progress {
    /// Unpredicted orders that wait for their outcome, by sequence number, each with its name as a cause.
    unanswered: BTreeMap<u64, (Order, String)>,
    /// The order whose result the view is about to show.
    cause: Option<String>,
    pub(super) ledger: Ledger,
    /// A bit for each step that has been taken.
    taken: u8,
}

impl Progress {
    pub fn note_order(&mut self, sequence: u64, order: Order, cause: String) {
        let step = match order {
            Order::Recruit { .. } => Some(Step::Recruit),
            Order::Move { .. } => Some(Step::March),
            Order::Develop { .. } | Order::Switch { .. } => Some(Step::Invest),
            Order::DeclareWar(_)
            | Order::Propose(..)
            | Order::Accept(..)
            | Order::Spy(_)
            | Order::SendEnvoy(_) => Some(Step::Deal),
            _ => None,
        };
        self.taken |= step.map_or(0, |it| 1 << it as u8);
        if order.is_predicted() {
            self.cause = Some(cause);
        } else {
            self.unanswered.insert(sequence, (order, cause));
        }
    }

    pub fn note_outcome(&mut self, sequence: u64) {
        self.cause = self.unanswered.remove(&sequence).map(|it| it.1).or(self.cause.take());
    }

    pub fn update(&mut self, view: &View<'_>) {
        self.ledger.update(view, self.cause.take().as_deref());
    }

    pub fn forget_orders(&mut self) {
        self.unanswered.clear();
    }

    pub fn hide_hints(&mut self) {
        self.taken = u8::MAX;
    }

    pub(super) fn has_taken(&self, step: Step) -> bool {
        self.taken & 1 << step as u8 != 0
    }

    pub(super) fn unanswered(&self) -> impl Iterator<Item = &Order> {
        self.unanswered.values().map(|it| &it.0)
    }
}
