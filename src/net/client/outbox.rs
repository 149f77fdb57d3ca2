//! A client's commands, each run once however often its connection or its host changes.

use std::collections::VecDeque;

use crate::commands::Packed;
use crate::ecs::DecodeError;
use crate::sim::COMMAND_WINDOW;

/// Even commands of the greatest size then fit in one message.
const COMMANDS_PER_BATCH: usize = 32;
/// A successor may lack the old host's last steps, so answered commands are kept to be sent again.
const ANSWERED_KEPT: u64 = 256;

/// Each number is that of the first command of which something is not yet so.
#[derive(Default)]
pub(super) struct Outbox {
    commands: VecDeque<Packed>,
    /// The number of the first of them.
    pub oldest: u64,
    sent: u64,
    /// By this host.
    answered: u64,
    /// To the game, by any host.
    reported: u64,
}

impl Outbox {
    pub fn starting_at(number: u64) -> Self {
        Self {
            commands: VecDeque::new(),
            oldest: number,
            sent: number,
            answered: number,
            reported: number,
        }
    }

    fn end(&self) -> u64 {
        self.oldest + self.commands.len() as u64
    }

    pub fn push(&mut self, command: Packed) -> u64 {
        self.commands.push_back(command);
        self.end() - 1
    }

    pub fn is_settled(&self) -> bool {
        self.answered == self.end()
    }

    pub fn from(&self, number: u64) -> impl Iterator<Item = &Packed> {
        self.commands.iter().skip(number.saturating_sub(self.oldest) as usize)
    }

    /// Goes on with a host that has run those before `next`. Returns the ones of which that is news.
    pub fn resume(&mut self, next: u64) -> Result<std::ops::Range<u64>, DecodeError> {
        if !(self.oldest..=self.end()).contains(&next) {
            return Err(DecodeError::Invalid("sequence number"));
        }
        let news = self.reported..next;
        (self.sent, self.answered, self.reported) = (next, next, self.reported.max(next));
        Ok(news)
    }

    /// Takes the oldest unanswered command as answered, and returns its number if that is news.
    pub fn answer(&mut self) -> Result<Option<u64>, DecodeError> {
        let number = Some(self.answered)
            .filter(|&it| it < self.sent)
            .ok_or(DecodeError::Invalid("outcome"))?;
        let is_news = number >= self.reported;
        (self.answered, self.reported) = (number + 1, self.reported.max(number + 1));
        while self.oldest + ANSWERED_KEPT < self.answered {
            self.commands.pop_front();
            self.oldest += 1;
        }
        Ok(is_news.then_some(number))
    }

    /// What may be sent now, and the number of the first.
    pub fn batch(&mut self) -> (u64, &[Packed]) {
        let room = COMMAND_WINDOW - (self.sent - self.answered) as usize;
        let unsent = &self.commands.make_contiguous()[(self.sent - self.oldest) as usize..];
        (self.sent, &unsent[..unsent.len().min(room).min(COMMANDS_PER_BATCH)])
    }

    pub fn note_sent(&mut self, count: usize) {
        self.sent += count as u64;
    }
}
