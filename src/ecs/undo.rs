//! Taking entities and components back to the end of an earlier step.

use super::{Entities, Faction, Key, Level};

/// What happened to an entity, apart from its components.
pub(super) enum Happening {
    Birth,
    Death,
    /// With the level that had been revealed to the faction until then.
    Reveal(Faction, Level),
}

/// With the entity's kind.
pub(super) type EntityRecord = (usize, Key, Happening);

impl Entities {
    /// Drops the records of this step and earlier ones.
    pub(crate) fn forget_until(&mut self, step: u64) {
        self.trail.take_until(step);
        self.columns.iter_mut().for_each(|column| column.forget_until(step));
    }

    /// Undoes every later step. The world must be settled, and not logging. The result is a change
    /// like any other, which indexes and caches then follow.
    pub(crate) fn undo_after(&mut self, step: u64) {
        let mut trail = std::mem::take(&mut self.trail);
        for (_, (kind, key, happening)) in trail.take_after(step).rev() {
            match happening {
                Happening::Birth => _ = self.dismiss(kind, key),
                Happening::Death => self.admit(kind, key),
                Happening::Reveal(to, level) => _ = self.set_revealed(kind, key, to, level),
            }
        }
        self.trail = trail;
        for (info, marks) in self.schema.components.iter().zip(&mut self.marks) {
            let (roster, touched) = (&self.rosters[info.kind], &mut marks.touched);
            self.columns[info.index].undo_after(step, &mut self.hecs, roster, touched);
        }
    }

    /// Makes the steps that follow count as one in the change set.
    pub(crate) fn begin_merging(&mut self) {
        self.begin_step();
        self.is_merging = true;
    }

    /// Leaves in the change set only what differs from how it was as merging began.
    pub(crate) fn end_merging(&mut self) {
        self.is_merging = false;
        for (column, marks) in self.columns.iter_mut().zip(&mut self.marks) {
            column.find_net_changes(&mut marks.step);
        }
    }
}
