//! Entities and components as a record's rows: from a save, from what has changed in a world, and back to a save.

use super::world::StoredKind;
use super::{RowBatch, Rows, SaveProblem, Section, StoredWorld, Tables};
use crate::ecs::{Entities, EntityTable, Faction, Key, Level, Slot, SlotSet};
use crate::num::Tick;

impl StoredWorld {
    /// Moves all that changes from step to step into rows. What stays is the seed, the calendar and the names.
    pub fn take_rows(&mut self, out: &mut RowBatch) {
        self.tick = Tick(0);
        let causes = std::mem::take(&mut self.causes);
        out.push(Rows::of(Section::Causes, 0, [(0, Some(causes))].into_iter()));
        for (kind, stored) in self.kinds.iter_mut().enumerate() {
            let keys = Vec::from_iter(stored.entities.drain(..).map(|it| it.0));
            out.push(Rows::of(Section::Entities, kind, keys.iter().map(|&it| (it, Some(())))));
            let revealed = std::mem::take(&mut stored.revealed);
            let row = |run: &[(Key, Faction, Level)]| {
                (run[0].0.0, Some(Vec::from_iter(run.iter().map(|it| (it.1, it.2)))))
            };
            out.push(Rows::of(
                Section::Revealed,
                kind,
                revealed.chunk_by(|a, b| a.0 == b.0).map(row),
            ));
            let rows = |values| Rows::new(Section::Component, kind, keys.clone(), values);
            out.extend(stored.components.drain(..).map(rows));
        }
    }

    /// Undoes [`take_rows`](Self::take_rows).
    pub fn put_rows(&mut self, tables: &Tables<'_>, tick: Tick) -> Result<(), SaveProblem> {
        (self.tick, self.causes) = (tick, tables.single(Section::Causes)?);
        for (kind, StoredKind { entities, revealed, components, .. }) in
            self.kinds.iter_mut().enumerate()
        {
            let keys =
                Vec::from_iter(tables.read(Section::Entities, kind)?.iter().map(|&(key, ())| key));
            *entities = keys.iter().map(|&it| Key(it)).collect();
            revealed.clear();
            for (key, levels) in tables.read::<Vec<(Faction, Level)>>(Section::Revealed, kind)? {
                revealed
                    .extend(levels.into_iter().map(|(faction, level)| (Key(key), faction, level)));
            }
            *components =
                tables.of(Section::Component, kind).iter().map(|it| it.values_for(&keys)).collect();
        }
        Ok(())
    }

    pub fn kind_count(&self) -> usize {
        self.kinds.len()
    }
}

impl EntityTable {
    /// Those of some slots that hold an entity which lives or died in this step, each with its key and whether it
    /// lives.
    pub(crate) fn rows_in(&self, slots: &SlotSet) -> impl Iterator<Item = (Slot, u64, bool)> {
        slots.iter().filter_map(|slot| {
            let entry = &self.slot_entries[slot];
            let lives = entry.entity.is_some();
            (lives || self.slot(entry.key) == Some(slot)).then_some((slot, entry.key.0, lives))
        })
    }
}

impl Entities {
    /// The rows of the components that changed in this step, and of this tick's causes.
    pub(crate) fn changed_rows(&self, out: &mut RowBatch) -> Result<(), SaveProblem> {
        out.push(Rows::of(Section::Causes, 0, [(0, Some(self.causes()))].into_iter()));
        for info in self.schema.components.iter().filter(|it| !self.marks[it.index].step.is_empty())
        {
            let (changed, mut slots) = (&self.marks[info.index].step, Vec::new());
            let mut keys = Vec::with_capacity(changed.len());
            slots.reserve(keys.capacity());
            for (slot, key, _) in self.entity_tables[info.kind].rows_in(changed) {
                slots.push(slot);
                keys.push(key);
            }
            let values = self.columns[info.index].store(&slots, &self.schema)?;
            out.push(Rows::new(Section::Component, info.kind, keys, values));
        }
        Ok(())
    }

    /// The rows that say whether the entities in some slots live, and to whom they are revealed.
    pub(crate) fn entity_rows(&self, kind: usize, slots: &SlotSet, out: &mut RowBatch) {
        let table = &self.entity_tables[kind];
        let living = table.rows_in(slots).map(|(_, key, lives)| (key, lives.then_some(())));
        out.push(Rows::of(Section::Entities, kind, living));
        let revealed = table.rows_in(slots).map(|(slot, key, _)| {
            let listed = Vec::from_iter(table.revealed.row(slot).listed());
            (key, Some(listed).filter(|it| !it.is_empty()))
        });
        out.push(Rows::of(Section::Revealed, kind, revealed));
    }
}
