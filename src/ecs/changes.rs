//! Finding what has changed in the world, and bringing the shadows and indexes up to date.

use super::column::{AnyColumn, Refresh};
use super::{ColumnMarks, Entities, EntityTable, Settled, Workers};

/// Comparing fewer rows than this takes less time than waking another thread.
const PARALLEL_ROWS: usize = 60_000;

impl Entities {
    /// Forgets the last step's change set, and frees the slots of the entities that it despawned.
    pub(crate) fn begin_step(&mut self) {
        self.entity_tables.iter_mut().for_each(|entity_table| entity_table.shown_changes.clear());
        if !self.is_merging {
            for ColumnMarks { step, common, .. } in &mut self.marks.columns {
                step.clear();
                common.clear();
            }
            self.entity_tables.iter_mut().for_each(EntityTable::free_despawned_slots);
        }
    }

    /// Brings the shadows and the owners up to date, for a script that reads what it has written.
    #[inline]
    pub(crate) fn refresh_shadows(&mut self) {
        if !self.marks.touched.is_empty() {
            self.refresh_shadows_on(&Workers::One);
        }
    }

    /// Does what [`Self::refresh_shadows`] does, with a thread for each column if there is much to compare.
    pub(crate) fn refresh_shadows_on(&mut self, workers: &Workers) {
        if self.marks.touched.is_empty() {
            return;
        }
        self.tracer.iter_mut().for_each(|it| it.note_touched(&self.marks));
        let is_undoable = self.logged_step.is_some() || self.is_merging || self.tracer.is_some();
        let Self { schema, hecs, entity_tables, columns, marks, .. } = self;
        let entity_table = |index: usize| &entity_tables[schema.components[index].kind];
        let refresh = |index: usize, column: &mut dyn AnyColumn, marks: &mut ColumnMarks| {
            let keeps_old = is_undoable || schema.components[index].is_followed;
            column.refresh(Refresh { hecs, entity_table: entity_table(index), keeps_old }, marks);
        };
        let rows = |index| if marks[index].all_touched { entity_table(index).living() } else { 0 };
        if workers.threads() > 1 && marks.touched.iter().map(rows).sum::<usize>() >= PARALLEL_ROWS {
            let all = columns.iter_mut().zip(&mut marks.columns).enumerate();
            workers.for_each(all, |(index, (column, own))| {
                if marks.touched.contains(index) {
                    refresh(index, &mut **column, own);
                }
            });
        } else {
            for index in marks.touched.iter() {
                refresh(index, &mut *columns[index], &mut marks.columns[index]);
            }
        }
        for index in marks.touched.iter().filter(|&it| !marks.columns[it].fresh.is_empty()) {
            marks.fresh.insert(index);
            let kind = schema.components[index].kind;
            if schema.kinds[kind].owner_component == Some(index) {
                columns[index].pass_owners(&mut entity_tables[kind]);
            }
        }
        marks.touched.clear();
    }

    /// Finds what changed by comparing with the shadows, and updates the indexes from that.
    /// Returns whether there was anything.
    pub(crate) fn find_changes(&mut self) -> bool {
        self.refresh_shadows();
        for index in self.marks.fresh.iter() {
            let (info, marks) = (&self.schema.components[index], &mut self.marks.columns[index]);
            marks.step.insert_all(&marks.fresh);
            if info.fog.is_shown() {
                self.entity_tables[info.kind].shown_changes.insert_all(&marks.fresh);
                let floor = self.schema.kinds[info.kind].floor;
                if floor >= info.fog.level {
                    self.columns[index].mark_common_changes(floor, marks);
                }
            }
        }
        let mut relations = std::mem::take(&mut self.relations);
        for (relation, info) in relations.iter_mut().zip(&self.schema.relations) {
            if self.marks.fresh.contains(info.via_index) {
                relation.update(Settled::new(self));
            }
        }
        self.relations = relations;
        let is_dirty = |it: &EntityTable| {
            !(it.dirty.is_empty() && it.newly_revealed.is_empty() && it.modified.is_empty())
        };
        !self.marks.fresh.is_empty()
            || !self.passings.is_empty()
            || self.entity_tables.iter().any(is_dirty)
    }

    /// Ends what [`Self::find_changes`] began, once every cache has caught up.
    pub(crate) fn accept_changes(&mut self) {
        for index in self.marks.fresh.iter() {
            let (column, fresh) = (&mut self.columns[index], &mut self.marks.columns[index].fresh);
            if self.is_merging {
                column.keep_origins(fresh);
            }
            if let Some(step) = self.logged_step {
                column.log(step, fresh, &self.entity_tables[self.schema.components[index].kind]);
            }
            fresh.clear();
        }
        self.marks.fresh.clear();
        self.passings.clear();
        self.entity_tables.iter_mut().for_each(EntityTable::accept_changes);
    }

    /// Describes an index of relations that differs from one made afresh.
    pub(crate) fn find_stale(&self) -> Option<String> {
        self.schema.relations.iter().zip(&self.relations).find_map(|(info, kept)| {
            let mut fresh = (info.new_index)(&self.schema);
            fresh.update(Settled::new(self).as_all_new());
            (fresh.sources() != kept.sources()).then(|| format!("the index of `{}`", info.name))
        })
    }
}
