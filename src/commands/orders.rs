//! `Orders`, which collects the commands that an AI gives in one turn.

use super::{Command, CommandSet, Packed};
use crate::num::{Dice, Seed};
use crate::visibility::View;

/// Collects the commands of one turn of an AI, and gives it dice of its own.
pub struct Orders<'a> {
    view: View<'a>,
    commands: &'a CommandSet,
    seed: Seed,
    round: u32,
    pub(crate) given: Vec<Packed>,
    pub(crate) looks_again: bool,
}

impl<'a> Orders<'a> {
    /// The most rounds in one turn.
    pub const ROUND_LIMIT: u32 = 64;

    pub(crate) fn new(view: View<'a>, commands: &'a CommandSet, seed: Seed, round: u32) -> Self {
        Self { view, commands, seed, round, given: Vec::new(), looks_again: false }
    }

    /// Asks for another round in this turn, once the commands that are given in this one have run. A scout can so move,
    /// look, and move again. A round that gives no command is the last, and so is the [limit's](Self::ROUND_LIMIT).
    pub fn look_again(&mut self) {
        self.looks_again = true;
    }

    /// How many rounds of this turn came before this one.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// Dice for one purpose in this round. They have their own seed, so they reveal nothing of the match's
    /// dice.
    pub fn dice(&self, purpose: &str) -> Dice {
        self.seed.dice(
            self.view.now().tick(),
            purpose,
            u64::from(self.view.faction()) | u64::from(self.round) << 32,
        )
    }

    /// Gives a command if its check passes on the view, and returns whether it passed.
    ///
    /// The view does not show this round's earlier commands, so the command may still be refused later.
    ///
    /// # Panics
    /// If the command could not be [submitted](crate::Sim::submit).
    #[track_caller]
    pub fn give<C: Command>(&mut self, command: C) -> bool {
        let packed = match self.commands.pack(&command, self.view.schema) {
            Ok(packed) => packed,
            Err(error) => panic!("an AI gave `{}`, but {error}", C::NAME),
        };
        let passes = command.check(&self.view).is_ok();
        self.given.extend(passes.then_some(packed));
        passes
    }
}
