//! A client's queue of commands. Each runs exactly once, however often the connection or the host changes.

use std::any::TypeId;
use std::cell::Cell;
use std::collections::VecDeque;

use crate::commands::{Outcome, PROVISIONAL_SEQUENCES, Packed, creating_sequence};
use crate::ecs::DecodeError;
use crate::sim::{COMMAND_WINDOW, Ruleset};

/// Few enough that a batch of the largest commands fits in one message.
const COMMANDS_PER_BATCH: usize = 32;
/// A successor may lack the old host's last steps, so answered commands are kept to be sent again.
const ANSWERED_KEPT: u64 = 256;
/// How many real handles are remembered, since a game may go on using a provisional handle for a while.
const HANDLES_KEPT: usize = 1024;

/// The commands that are unsent, unanswered or recently answered. The counters are sequence numbers.
#[derive(Default)]
pub(super) struct Outbox {
    commands: VecDeque<Packed>,
    /// The number of the first command in `commands`.
    pub oldest: u64,
    /// The number of the first command that has not been sent to the present host.
    sent: u64,
    /// The number of the first command that the present host has not answered.
    pub answered: u64,
    /// The number of the first command whose outcome, from any host, has not been reported to the game.
    reported: u64,
    /// For each kind and provisional handle, the real handle that the server has given.
    real_handles: VecDeque<((TypeId, u32), u32)>,
}

impl Outbox {
    pub fn starting_at(number: u64) -> Self {
        Self { oldest: number, sent: number, answered: number, reported: number, ..Self::default() }
    }

    pub fn end(&self) -> u64 {
        self.oldest + self.commands.len() as u64
    }

    pub fn push(&mut self, command: Packed, ruleset: &Ruleset) -> u64 {
        self.commands.push_back(self.renamed(&command, ruleset).unwrap_or(command));
        self.end() - 1
    }

    fn renamed(&self, command: &Packed, ruleset: &Ruleset) -> Option<Packed> {
        let rename = |kind, handle| {
            let given = creating_sequence(handle)
                .and_then(|_| self.real_handles.iter().rfind(|it| it.0 == (kind, handle)));
            given.map_or(handle, |it| it.1)
        };
        ruleset.commands.renamed(command, &ruleset.schema, &rename)
    }

    /// Records the real handles of what a command has created, and puts them into the unsent commands.
    pub fn learn_handles(&mut self, outcome: &Outcome, ruleset: &Ruleset) {
        self.real_handles.extend(outcome.renamings());
        self.real_handles.drain(..self.real_handles.len().saturating_sub(HANDLES_KEPT));
        let unsent = (self.sent - self.oldest) as usize..self.commands.len();
        for place in unsent.filter(|_| !outcome.created.is_empty()) {
            if let Some(command) = self.renamed(&self.commands[place], ruleset) {
                self.commands[place] = command;
            }
        }
    }

    /// Whether a command names an entity whose creating command has not been answered yet.
    fn must_wait(&self, (number, command): (u64, &Packed), ruleset: &Ruleset) -> bool {
        let must_wait = Cell::new(false);
        ruleset.commands.renamed(command, &ruleset.schema, &|_, handle| {
            let is_open =
                |low: u64| (self.reported..number).any(|it| it % PROVISIONAL_SEQUENCES == low);
            must_wait.set(must_wait.get() || creating_sequence(handle).is_some_and(is_open));
            handle
        });
        must_wait.get()
    }

    pub fn is_settled(&self) -> bool {
        self.answered == self.end()
    }

    pub fn from(&self, number: u64) -> impl Iterator<Item = &Packed> {
        self.commands.iter().skip(number.saturating_sub(self.oldest) as usize)
    }

    /// Resumes with a host that has run every command before `next`. Returns the numbers of those commands
    /// that have not been reported to the game.
    pub fn resume(&mut self, next: u64) -> Result<std::ops::Range<u64>, DecodeError> {
        if !(self.oldest..=self.end()).contains(&next) {
            return Err(DecodeError::Invalid("sequence number"));
        }
        let unreported = self.reported..next;
        (self.sent, self.answered, self.reported) = (next, next, self.reported.max(next));
        Ok(unreported)
    }

    /// Marks the oldest unanswered command as answered. Returns its number, unless it was reported before.
    pub fn answer(&mut self) -> Result<Option<u64>, DecodeError> {
        let number = Some(self.answered)
            .filter(|&it| it < self.sent)
            .ok_or(DecodeError::Invalid("outcome"))?;
        let is_new = number >= self.reported;
        (self.answered, self.reported) = (number + 1, self.reported.max(number + 1));
        while self.oldest + ANSWERED_KEPT < self.answered {
            self.commands.pop_front();
            self.oldest += 1;
        }
        Ok(is_new.then_some(number))
    }

    /// The number of the first command that may be sent now, and the batch that starts with it.
    pub fn batch(&mut self, ruleset: &Ruleset) -> (u64, &[Packed]) {
        let room = COMMAND_WINDOW - (self.sent - self.answered) as usize;
        let unsent = (self.sent..).zip(self.from(self.sent)).take(room.min(COMMANDS_PER_BATCH));
        let count = unsent.take_while(|&it| !self.must_wait(it, ruleset)).count();
        (self.sent, &self.commands.make_contiguous()[(self.sent - self.oldest) as usize..][..count])
    }

    pub fn note_sent(&mut self, count: usize) {
        self.sent += count as u64;
    }
}
