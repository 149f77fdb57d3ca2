//! Finding the levels that must change once the sight systems have run. Each kind can have a thread.

use std::num::NonZeroU32;

use prefetch_index::prefetch_index;

use super::first_sightings::FirstSightings;
use super::sight::Granted;
use crate::ecs::{Entities, Faction, KindInfo, Level, LevelDrop, LevelTable, Levels};
use crate::ecs::{SeenRows, Slot, SlotEntry};

/// A number below the greatest, whose `Option` takes no more room.
#[derive(Clone, Copy)]
pub(super) struct Index(NonZeroU32);

impl Index {
    #[inline]
    pub fn new(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    #[inline]
    pub fn get(self) -> u32 {
        self.0.get() - 1
    }
}

/// A pending change of one faction's level for one entity.
// Sixteen bytes, since a match can start with a million.
#[derive(Clone, Copy)]
pub(super) struct LevelChange {
    pub slot: u32,
    pub faction: Faction,
    pub from: Level,
    pub to: Level,
    /// `None` if the faction has no handle for the entity yet.
    pub handle: Option<Index>,
    /// The index of the change in `falls`, if it may leave a memory.
    pub fall: Option<Index>,
}

/// The levels that are changing for one kind.
#[derive(Default)]
pub(super) struct LevelChanges {
    pub all: Vec<LevelChange>,
    pub falls: Vec<LevelDrop>,
    /// The slots in which some level changes.
    pub slots: Vec<Slot>,
    pub first_sightings: FirstSightings,
    /// Where an entity's levels are put together before they are compared.
    draft: Levels,
}

impl LevelChanges {
    /// Compares a kind's levels with what is granted now, and adds a row for each memory that may be taken.
    pub fn find(
        &mut self,
        world: &Entities,
        (kind, granted): (&KindInfo, &Granted),
        (table, memories): (&mut LevelTable, &mut SeenRows),
        is_first: bool,
    ) {
        let revisited = &granted.revisited[kind.index];
        let (combined, top) = (granted.combined(world, kind), world.schema.top_level());
        let entity_table = &world.entity_tables[kind.index];
        revisited.iter().for_each(|slot| {
            table.prefetch(slot);
            entity_table.revealed.prefetch(slot);
            prefetch_index(&entity_table.slot_entries, slot);
        });
        let factions = world.schema.factions.len();
        let Self { all, falls, slots, draft, .. } = self;
        if is_first && kind.floor != Level::UNKNOWN {
            all.reserve(
                entity_table.living().saturating_sub(kind.public_count() as usize) * factions,
            );
        }
        revisited.iter().for_each(|slot| {
            let SlotEntry { key, entity, .. } = entity_table.slot_entries[slot];
            // On the first update, scenario entities' levels are set directly. A change record for each
            // faction and entity would be wasted.
            if is_first && key.public_index().is_some() {
                return combined(slot, table.row_mut(slot));
            }
            combined(slot, draft);
            if draft == table.row(slot) {
                return;
            }
            slots.push(slot);
            table.row(slot).for_each_difference(draft, factions, |faction, from, to| {
                // An owner knows that its entity is gone. Others only stop seeing it.
                let (slot, is_own_death) = (slot as u32, from == top && entity.is_none());
                let may_lose = kind.memory_thresholds & to.steps_to(from) != 0 && !is_own_death;
                let fall = may_lose.then(|| {
                    let row = memories.add_row();
                    falls.push(LevelDrop { key, slot, row, faction, from, to, is_loss: false });
                    Index::new(falls.len() as u32 - 1)
                });
                all.push(LevelChange { slot, faction, from, to, handle: None, fall });
            });
        });
    }
}
