//! The client's input stream for one steered entity: the changes of its input, and their delivery.

use std::collections::{BTreeMap, VecDeque};

use crate::commands::Packed;
use crate::net::{Acknowledgement, Input, Report, STAMP_REACH, Steered};
use crate::num::Tick;
use crate::sim::Ruleset;

/// The seconds after which an unacknowledged change is sent again. That is usually in time for its tick.
const RESEND_SECONDS: f64 = 0.03;
/// The most changes in one message. Any older change would arrive too late to matter.
const CHANGES_SENT: usize = 8;
const REPORTS_KEPT: usize = 8;

/// The number of streams that have not been released.
pub(super) fn count_held(input_streams: &BTreeMap<Steered, InputStream>) -> usize {
    input_streams.values().filter(|stream| !stream.is_released).count()
}

#[derive(Default)]
pub(super) struct InputStream {
    /// Each input, with the first tick that it applies to. The front one is in force, or is the first ever
    /// set.
    changes: VecDeque<(Tick, Packed)>,
    /// The input that is assumed to be in force before the first of `changes`.
    earlier: Option<Packed>,
    /// The player has let go. The entity is not predicted, but the last change must still reach the server.
    pub is_released: bool,
    sent: Option<Tick>,
    acknowledged: Option<Tick>,
    next_repeat: f64,
    /// Sent reports that a later report may be delta-encoded against, oldest first.
    reports: VecDeque<Report>,
    base: Option<Tick>,
    unsent_report: Option<Report>,
}

impl InputStream {
    pub fn new(earlier: Packed) -> Self {
        Self { earlier: Some(earlier), ..Self::default() }
    }

    /// Sets the input, and returns whether it differs from the latest one. It applies from `next`, or later
    /// if an input for that tick has already been sent.
    pub fn set(&mut self, input: Packed, next: Tick) -> bool {
        if self.changes.back().is_some_and(|(_, last)| *last == input) {
            return false;
        }
        self.changes.pop_back_if(|(stamp, _)| Some(*stamp) > self.sent);
        if self.changes.back().is_none_or(|(_, last)| *last != input) {
            self.push(input, next);
        }
        true
    }

    fn push(&mut self, input: Packed, next: Tick) {
        self.changes.push_back((self.sent.map_or(next, |sent| next.max(sent + 1)), input));
    }

    /// The latest input, if the server has acknowledged it.
    fn delivered(&self) -> Option<&(Tick, Packed)> {
        self.changes.back().filter(|(stamp, _)| Some(*stamp) <= self.acknowledged)
    }

    /// Sends the latest input again if the server does not have it, because it was refused or a system
    /// replaced it.
    pub fn resend_if_missing(
        &mut self,
        [known, next]: [Tick; 2],
        is_missing: impl Fn(&Packed) -> bool,
    ) {
        let due = self.delivered().filter(|(stamp, _)| *stamp <= known && !self.is_released);
        if let Some((_, input)) = due.filter(|(_, input)| is_missing(input)) {
            self.push(input.clone(), next);
        }
    }

    /// Resets the stream for a new connection, which knows nothing of it and may be at an earlier tick.
    pub fn restart(&mut self, next: Tick) {
        let is_over = self.is_released && self.delivered().is_some();
        let present = self.changes.pop_back().map(|(_, input)| input);
        *self = Self {
            earlier: present.clone().or(self.earlier.take()),
            changes: present.filter(|_| !is_over).map(|it| (next, it)).into_iter().collect(),
            is_released: self.is_released,
            ..Self::default()
        };
    }

    pub fn input_on(&self, tick: Tick) -> Option<&Packed> {
        let change = self.changes.iter().rfind(|(stamp, _)| *stamp <= tick);
        change.map(|(_, input)| input).or(self.earlier.as_ref()).filter(|_| !self.is_released)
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

    /// The message to send, if one is due. `known` is the server's latest tick, and `next` the one being
    /// predicted.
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
        (self.sent, self.next_repeat) = (self.sent.max(newest), now + RESEND_SECONDS);
        changes.drain(..changes.len().saturating_sub(CHANGES_SENT));
        // Old stamps are moved forward, or the server could read a long-lost change as one for a future tick.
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
