//! Commands waiting for the next step, each seat's sequence numbers, and the log.

use std::collections::VecDeque;

use super::{CommandId, CommandSet, Issuer, Packed, Refusal};
use crate::ecs::{BitWriter, Faction};
use crate::num::Tick;
use crate::systems::World;
use crate::visibility::Knowledge;

/// What became of a command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Who gave it.
    pub issuer: Faction,
    /// The number that submitting it returned.
    pub sequence: u64,
    /// Why it was refused; empty if it was applied.
    pub refusal: Option<Refusal>,
}

/// A command in the log. Refused ones are there too, since they use up a sequence number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Logged {
    /// The step that ran it, from 1.
    pub step: u64,
    /// The tick on which it was checked.
    pub tick: Tick,
    /// Who gave it.
    pub issuer: Faction,
    /// Its number among the issuer's commands, from zero.
    pub sequence: u64,
    /// Whether its check let it through.
    pub was_applied: bool,
    pub(crate) packed: Packed,
}

impl Logged {
    /// The command's type.
    pub fn command(&self) -> CommandId {
        self.packed.id
    }
}

#[derive(Clone, Copy, Default)]
struct Seat {
    /// How many of its commands have run. This is simulation state.
    executed: u64,
    submitted: u64,
}

pub(crate) struct CommandQueue {
    seats: Vec<Seat>,
    waiting: VecDeque<(Faction, Packed)>,
    pub log: Vec<Logged>,
    pub outcomes: Vec<Outcome>,
}

impl CommandQueue {
    pub fn new(factions: usize) -> Self {
        let seats = vec![Seat::default(); factions];
        Self { seats, waiting: VecDeque::new(), log: Vec::new(), outcomes: Vec::new() }
    }

    /// The number that the faction's next command will get.
    pub fn next_sequence(&self, faction: Faction) -> u64 {
        self.seats[faction.index()].submitted
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn push(&mut self, faction: Faction, command: Packed) -> u64 {
        let sequence = self.next_sequence(faction);
        self.seats[faction.index()].submitted += 1;
        self.waiting.push_back((faction, command));
        sequence
    }

    /// Checks and applies the oldest waiting command, if any, and says whether it was applied.
    pub fn execute_next(
        &mut self,
        step: u64,
        commands: &CommandSet,
        world: &mut World,
        knowledge: &Knowledge,
    ) -> Option<bool> {
        let (issuer, packed) = self.waiting.pop_front()?;
        let sequence = self.seats[issuer.index()].executed;
        self.seats[issuer.index()].executed += 1;
        let execute =
            commands.info(packed.id).expect("only registered commands are packed").execute;
        let refusal = execute(&packed, world, &Issuer { faction: issuer, knowledge }).err();
        let was_applied = refusal.is_none();
        self.log.push(Logged { step, tick: world.tick, issuer, sequence, was_applied, packed });
        self.outcomes.push(Outcome { issuer, sequence, refusal });
        Some(was_applied)
    }

    pub fn write_state(&self, out: &mut BitWriter) {
        self.seats.iter().for_each(|seat| out.number(seat.executed, 64));
    }
}
