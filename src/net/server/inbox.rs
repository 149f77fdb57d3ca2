//! One client's commands, from their arrival to their answers.

use std::collections::VecDeque;
use std::ops::Range;

use super::SENDS_PER_SECOND;
use crate::commands::{Outcome, Packed};
use crate::ecs::{DecodeError, Faction};
use crate::net::protocol::write_outcomes;
use crate::sim::{COMMAND_WINDOW, ClientId, Receipt, Sim};

/// The most of one client's commands that a step runs, so that a burst delays nobody else.
const COMMANDS_PER_STEP: usize = 32;
/// How many bytes a second one client's commands may add to the journal, and to every replica's stream.
const BYTES_PER_SECOND: usize = 64 * 1024;

pub(super) struct Inbox {
    /// The client's seat. A client without a seat may give no commands.
    seat: Option<Faction>,
    client: ClientId,
    /// The client's number for its next command to run.
    next: u64,
    waiting: VecDeque<Packed>,
    /// The seat's sequence numbers for this client's commands in the coming step. The host program may
    /// submit other commands for the same faction.
    running: Range<u64>,
    answers: Vec<Outcome>,
    /// How many more bytes of commands the client may run before the next refill.
    pub credit: usize,
}

impl Inbox {
    pub fn new(seat: Option<Faction>, client: ClientId, next: u64) -> Self {
        let (waiting, answers) = Default::default();
        Self { seat, client, next, waiting, running: 0..0, answers, credit: BYTES_PER_SECOND }
    }

    /// Queues a batch of commands. Those that have arrived before are skipped, so that each runs once.
    pub fn receive(&mut self, first: u64, commands: Vec<Packed>) -> Result<(), DecodeError> {
        self.seat.ok_or(DecodeError::Invalid("command from a client with no seat"))?;
        let repeated = (self.next + self.waiting.len() as u64).checked_sub(first);
        let repeated = repeated.ok_or(DecodeError::Invalid("sequence number"))?;
        self.waiting.extend(commands.into_iter().skip(repeated.try_into().unwrap_or(usize::MAX)));
        let is_within_window = self.waiting.len() + self.answers.len() <= COMMAND_WINDOW;
        is_within_window.then_some(()).ok_or(DecodeError::Invalid("number of commands"))
    }

    /// A receipt for the client's commands so far, without their outcomes.
    pub fn receipt(&self) -> Receipt {
        Receipt { client: self.client, next: self.next, outcomes: Vec::new() }
    }

    /// Adds one send's share to the client's byte credit.
    pub fn refill(&mut self) {
        self.credit =
            BYTES_PER_SECOND.min(self.credit + BYTES_PER_SECOND / SENDS_PER_SECOND as usize);
    }

    pub fn submit(&mut self, sim: &mut Sim) {
        let Some(seat) = self.seat else { return };
        let first = sim.commands.next_sequence(seat);
        for _ in 0..COMMANDS_PER_STEP {
            let Some(command) = self.waiting.pop_front_if(|it| it.bytes().len() <= self.credit)
            else {
                break;
            };
            self.credit -= command.bytes().len();
            sim.commands.push(seat, command);
        }
        self.running = first..sim.commands.next_sequence(seat);
    }

    /// Collects the outcomes of the client's commands from the last step, and updates the client's receipt.
    pub fn collect(&mut self, sim: &mut Sim) {
        let Some(seat) = self.seat.filter(|_| !self.running.is_empty()) else { return };
        let mut outcomes = Vec::new();
        for outcome in sim.outcomes() {
            if outcome.issuer == seat && self.running.contains(&outcome.sequence) {
                if outcome.refusal.is_some() || !outcome.created.is_empty() {
                    let packed = write_outcomes(std::slice::from_ref(outcome), sim.ruleset());
                    outcomes.push((self.next, packed.into()));
                }
                self.answers.push(outcome.clone());
                self.next += 1;
            }
        }
        sim.note_receipt(seat, Some(Receipt { outcomes, ..self.receipt() }));
    }

    pub fn has_answers(&self) -> bool {
        !self.answers.is_empty()
    }

    /// The body of a message of outcomes, if there are any.
    pub fn take_answers(&mut self, sim: &Sim) -> Option<Vec<u8>> {
        let body = self.has_answers().then(|| write_outcomes(&self.answers, sim.ruleset()));
        self.answers.clear();
        body
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(crate::Command, Clone, Debug, PartialEq)]
    struct Knock;

    impl crate::Command for Knock {
        type Refusal = bool;

        fn check(&self, _: &crate::View<'_>) -> Result<(), bool> {
            Ok(())
        }

        fn apply(&self, _: &mut crate::World, _: &crate::Issuer<'_>) {}
    }

    #[test]
    fn a_client_has_only_so_many_commands_unanswered() {
        let ruleset = Sim::builder().command::<Knock>().ruleset().unwrap();
        let knocks = |count| vec![ruleset.commands.pack(&Knock, &ruleset.schema).unwrap(); count];
        let mut inbox = Inbox::new(Some(Faction::new(0)), ClientId::default(), 0);
        assert_eq!(inbox.receive(0, knocks(256)), Ok(()));
        assert!(inbox.receive(256, knocks(1)).is_err());
    }
}
