//! Answers that a faction keeps from one list of decisions to the next.
//!
//! An answer is kept only if it was worked out from the faction's own entities alone, and without the date. No
//! change of sight can then alter it, so it stands until one of those entities changes in a column that was read.

use crate::ecs::{ColumnSet, Entities, Reads};
use crate::script::Reader;

const PLACE_BITS: u32 = 6;

/// What was found, and the steps that it took.
pub(super) type Answer = (Option<i64>, u32);

#[derive(Clone, Copy)]
struct Entry {
    question: usize,
    reads: ColumnSet,
    answer: Answer,
}

/// One faction's kept answers. They change no result, so one may be pushed out by another at any time.
#[derive(Default)]
pub(in crate::script) struct KeptAnswers {
    entries: Vec<Option<Entry>>,
    /// The columns in which the faction's entities have changed since the last [sweep](Self::sweep).
    changed: ColumnSet,
}

impl KeptAnswers {
    /// Notes the world's latest changes for each faction.
    pub fn follow_changes(by_faction: &mut Vec<Self>, world: &Entities) {
        by_faction.resize_with(by_faction.len().max(world.factions().len()), Self::default);
        for column in world.marks.fresh_columns() {
            let entities = &world.entity_tables[world.schema.components[column].kind].slot_entries;
            for owner in world.marks[column].fresh.iter().filter_map(|it| entities[it].owner) {
                by_faction[owner.index()].changed.add(ColumnSet::of([column]));
            }
        }
        for (kind, table) in world.entity_tables.iter().enumerate() {
            for owner in &table.changed_owners {
                by_faction[owner.index()].changed.add(ColumnSet::ownership(kind));
            }
        }
    }

    pub fn forget(&mut self) {
        self.entries.clear();
    }

    /// Drops the answers that changes may have outdated.
    pub fn sweep(&mut self) {
        let changed = std::mem::take(&mut self.changed);
        self.entries.resize(1 << PLACE_BITS, None);
        self.entries
            .iter_mut()
            .for_each(|entry| _ = entry.take_if(|it| it.reads.overlaps(changed)));
    }

    /// The answer to a question, which is a property's id or the address of a clause. `work` finds it if
    /// it is not kept.
    #[inline]
    pub(super) fn get_or_find(
        &mut self,
        (question, steps_left): (usize, u32),
        reader: &Reader<'_>,
        work: impl FnOnce(&Reader<'_>) -> Answer,
    ) -> Answer {
        let place = (question as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - PLACE_BITS);
        let entry = &mut self.entries[place as usize];
        if let Some(kept) = entry.filter(|it| it.question == question && it.answer.1 < steps_left) {
            return kept.answer;
        }
        let reads = Reads::default();
        let answer = work(&reader.noting(&reads));
        let reads = reads.columns();
        // An answer that ran out of steps depends on what came before it.
        if reads != ColumnSet::ALL && answer.1 < steps_left {
            *entry = Some(Entry { question, reads, answer });
        }
        answer
    }
}
