//! Fitting a state that a replay has shown to the present rules. That waits until the match goes on, so that a save
//! of a shown day can be inspected exactly as the day was.

use serde::{Deserialize, Serialize};

use crate::sim::Sim;
use crate::sim::simulation::new_history;

/// What is left to do before a state can be played on.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(in crate::sim) enum Fitting {
    #[default]
    Done,
    /// Its levels are a record's, which the game's sight may not grant.
    Sight,
    /// Besides, it was played with other content, to which extensions must fit it.
    Rules,
}

impl Sim {
    pub(crate) fn fit_to_rules(&mut self) {
        match std::mem::take(&mut self.fitting) {
            Fitting::Done => return,
            Fitting::Sight => {}
            Fitting::Rules => self.call_extensions(|it, world| it.after_edit(world)),
        }
        // This has every entity's levels worked out again.
        for table in &mut self.world.entity_tables {
            table.newly_revealed.extend(0..table.slot_entries.len());
        }
        self.settle_with_extensions(false);
        // These changes belong to no step.
        self.history = new_history();
        self.restart_undo_log();
    }
}
