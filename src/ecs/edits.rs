//! Small changes to large components. Making one to both a row and its shadow spares comparing and copying the two.

use super::trace::Tracer;
use super::{Column, ColumnMarks, Component, Entities, EntityTable, Id, Pooled};

/// One component's shadows, where they equal their rows and already count as changed.
struct FreshShadows<'w, T> {
    column: &'w mut Column<T>,
    index: usize,
    /// No row of such a component will do, since only a comparison tells the entity table of a new owner.
    has_owner: bool,
    marks: &'w ColumnMarks,
    entity_table: &'w EntityTable,
    tracer: Option<&'w mut Tracer>,
}

impl<T: Component> FreshShadows<'_, T> {
    /// An entity's shadow, and where hecs has its row.
    #[inline]
    fn get(&mut self, id: Id<T::Kind>) -> Option<(&mut T, hecs::Entity)> {
        let (slot, entity) = self.entity_table.find(id.0)?;
        if self.has_owner || self.marks.is_touched(slot) || !self.marks.fresh.contains(slot) {
            return None;
        }
        self.tracer.iter_mut().for_each(|it| it.note_row(self.index, slot));
        Some((self.column.now_mut(slot)?, entity))
    }
}

impl Entities {
    /// Makes a small change to a component, and returns whether the entity has one. Many changes to a large component
    /// are quicker this way than with [`get_mut`](Self::get_mut). `change` may be called on two equal copies.
    ///
    /// # Panics
    /// If the component is not registered.
    #[track_caller]
    pub fn edit<T: Component>(
        &mut self,
        id: impl Into<Id<T::Kind>>,
        change: impl Fn(&mut T),
    ) -> bool {
        let id = id.into();
        self.edit_with_shadow(id, &change) || self.get_mut(id).map(change).is_some()
    }

    /// Does what [`edit`](Self::edit) does for each of many entities, and sooner. Returns those that lack the component.
    ///
    /// # Panics
    /// If the component is not registered.
    #[track_caller]
    pub fn edit_each<T: Component, I: Into<Id<T::Kind>> + Copy + 'static>(
        &mut self,
        ids: impl IntoIterator<Item = I>,
        change: impl Fn(&mut T),
    ) -> Pooled<Vec<I>> {
        let mut query = Pooled::<hecs::PreparedQuery<&mut T>>::default();
        let (mut shadows, hecs) = self.fresh_shadows::<T>();
        let mut rows = query.view_mut(hecs);
        let mut rest = Pooled::from_iter(ids.into_iter().filter(|&id| {
            let both = shadows.get(id.into()).and_then(|(it, row)| Some((it, rows.get_mut(row)?)));
            both.map(|(shadow, live)| (change(shadow), change(live))).is_none()
        }));
        rest.retain(|&id| self.get_mut(id).map(&change).is_none());
        rest
    }

    /// Makes one change to a component and to its shadow, if that is fresh. Returns whether it did.
    pub(crate) fn edit_with_shadow<T: Component>(
        &mut self,
        id: Id<T::Kind>,
        change: impl Fn(&mut T),
    ) -> bool {
        let (mut shadows, hecs) = self.fresh_shadows::<T>();
        let Some((shadow, row)) = shadows.get(id) else { return false };
        hecs.query_one_mut::<&mut T>(row).map(|live| (change(shadow), change(live))).is_ok()
    }

    #[inline]
    #[track_caller]
    fn fresh_shadows<T: Component>(&mut self) -> (FreshShadows<'_, T>, &mut hecs::World) {
        let info = self.schema.component::<T>();
        let shadows = FreshShadows {
            column: Column::from_any_mut(&mut *self.columns[info.index]),
            index: info.index,
            has_owner: self.schema.kinds[info.kind].owner_component == Some(info.index),
            marks: &self.marks[info.index],
            entity_table: &self.entity_tables[info.kind],
            tracer: self.tracer.as_deref_mut(),
        };
        (shadows, &mut self.hecs)
    }
}
