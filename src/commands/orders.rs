//! `Orders`, which collects the commands that an AI gives in one turn.

use super::{Command, CommandSet, Packed};
use crate::num::{Dice, Seed};
use crate::visibility::View;

/// Collects the commands of one turn of an AI, and gives it dice of its own.
pub struct Orders<'a> {
    view: View<'a>,
    commands: &'a CommandSet,
    seed: Seed,
    pub(crate) given: Vec<Packed>,
}

impl<'a> Orders<'a> {
    pub(crate) fn new(view: View<'a>, commands: &'a CommandSet, seed: Seed) -> Self {
        Self { view, commands, seed, given: Vec::new() }
    }

    /// Dice for one purpose on this tick. They have their own seed, so they reveal nothing of the match's
    /// dice.
    pub fn dice(&self, purpose: &str) -> Dice {
        self.seed.dice(self.view.now().tick(), purpose, self.view.faction())
    }

    /// Gives a command if its check passes on the view, and returns whether it passed.
    ///
    /// The view does not show this turn's earlier commands, so the command may still be refused later.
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
