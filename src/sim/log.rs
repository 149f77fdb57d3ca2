//! The log of the commands that a match has run, and the limit on its length.

use super::{Sim, SimBuilder};
use crate::commands::Logged;

/// The fewest commands that trimming leaves in the log. The log is trimmed only once it is over twice this
/// long, so that the cost of moving the rest is spread over as many commands.
const COMMANDS_KEPT: usize = 65_536;

/// The command log.
impl SimBuilder {
    /// Turns off the limit on the length of the [log](Sim::log), which then grows until it is
    /// [taken](Sim::take_log).
    pub fn keep_whole_log(mut self) -> Self {
        self.parts.keeps_whole_log = true;
        self
    }
}

/// The command log.
impl Sim {
    /// The commands that have run since the log was last taken, oldest first. The AI's are included.
    ///
    /// If the log holds more than 131,072 commands as a step starts, its oldest steps are dropped. Steps are
    /// dropped whole, and the latest 65,536 commands always stay. [`SimBuilder::keep_whole_log`] turns this
    /// limit off. Records, journals and rollback keep their own copies, so the limit does not affect them.
    pub fn log(&self) -> &[Logged] {
        &self.commands.log
    }

    /// Empties the [log](Self::log), and returns what it held.
    pub fn take_log(&mut self) -> Vec<Logged> {
        std::mem::take(&mut self.commands.log)
    }

    /// Drops the oldest steps of a log that is over its limit, without allocating. This moves the remaining
    /// commands, so it must not run once a step has set `first_logged`.
    pub(super) fn trim_log(&mut self) {
        let log = &mut self.commands.log;
        if self.keeps_whole_log || log.len() <= 2 * COMMANDS_KEPT {
            return;
        }
        let oldest_kept = log[log.len() - COMMANDS_KEPT].step;
        log.drain(..log.partition_point(|it| it.step < oldest_kept));
    }
}
