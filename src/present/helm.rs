//! The client's side of one continuous input: its changes, and getting them to the server.

use std::collections::VecDeque;

use crate::commands::Packed;
use crate::net::{Acknowledgement, Input, Report, STAMP_REACH, Steered};
use crate::num::Tick;
use crate::sim::Ruleset;

/// A lost change is repeated this soon, in seconds, which is mostly in time for its tick.
const REPEAT: f64 = 0.03;
/// An older change is too late to matter.
const CHANGES_SENT: usize = 8;
const REPORTS_KEPT: usize = 8;

#[derive(Default)]
pub(super) struct Helm {
    /// Each with the first tick that it is for. The first is in force, or is the first ever.
    changes: VecDeque<(Tick, Packed)>,
    sent: Option<Tick>,
    acknowledged: Option<Tick>,
    next_repeat: f64,
    /// Those that a later one may be a delta from, oldest first.
    reports: VecDeque<Report>,
    base: Option<Tick>,
    unsent_report: Option<Report>,
}

impl Helm {
    /// Says whether that is a change. It is for the next tick, unless that has been given its input.
    pub fn set(&mut self, input: Packed, next: Tick) -> bool {
        if self.changes.back().is_some_and(|(_, last)| *last == input) {
            return false;
        }
        self.changes.pop_back_if(|(stamp, _)| Some(*stamp) > self.sent);
        if self.changes.back().is_none_or(|(_, last)| *last != input) {
            self.changes.push_back((self.sent.map_or(next, |sent| next.max(sent + 1)), input));
        }
        true
    }

    /// For a new connection, which knows nothing of it and may be at an earlier tick.
    pub fn restart(&mut self, next: Tick) {
        let present = self.changes.pop_back().map(|(_, input)| (next, input));
        *self = Self { changes: present.into_iter().collect(), ..Self::default() };
    }

    pub fn input_on(&self, tick: Tick) -> Option<&Packed> {
        self.changes.iter().rfind(|(stamp, _)| *stamp <= tick).map(|(_, input)| input)
    }

    pub fn wants_report_of(&self, tick: Tick) -> bool {
        self.reports.back().is_none_or(|last| last.tick < tick)
    }

    pub fn report(&mut self, report: Report) {
        self.unsent_report = Some(report);
    }

    pub fn acknowledge(&mut self, Acknowledgement { change, report, .. }: Acknowledgement) {
        (self.acknowledged, self.base) = (self.acknowledged.max(change), self.base.max(report));
    }

    /// A message, if one is due. `known` is the server's latest tick, and `next` the one being predicted.
    pub fn message(
        &mut self,
        steered: Steered,
        [known, next]: [Tick; 2],
        now: f64,
        ruleset: &Ruleset,
    ) -> Option<Vec<u8>> {
        while self.changes.get(1).is_some_and(|(stamp, _)| *stamp <= known) {
            self.changes.pop_front();
        }
        let is_due = |it: &&(Tick, Packed)| {
            Some(it.0) > self.acknowledged && (it.0 <= next || Some(it.0) <= self.sent)
        };
        let mut changes = Vec::from_iter(self.changes.iter().filter(is_due).cloned());
        let newest = changes.last().map(|it| it.0);
        if self.unsent_report.is_none()
            && newest.is_none_or(|it| Some(it) <= self.sent && now < self.next_repeat)
        {
            return None;
        }
        (self.sent, self.next_repeat) = (self.sent.max(newest), now + REPEAT);
        changes.drain(..changes.len().saturating_sub(CHANGES_SENT));
        // Or one that has been lost for long could be taken for a tick in the future.
        let oldest = Tick(known.0.saturating_sub(STAMP_REACH));
        changes.iter_mut().for_each(|it| it.0 = it.0.max(oldest));
        let input = Input { steered, changes, report: self.unsent_report.take() };
        let base = self.reports.iter().find(|it| Some(it.tick) == self.base && it.tick >= oldest);
        let message = input.write(base, ruleset);
        self.reports.extend(input.report);
        self.reports.drain(..self.reports.len().saturating_sub(REPORTS_KEPT));
        Some(message)
    }
}
