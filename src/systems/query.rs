//! Borrowing components of many entities.

use super::function::Context;
use super::written::{NoteWrites, WriteLog};
use super::{Access, Need, SystemParam};
use crate::ecs::{
    Column, Component, Entities, EntityTable, Id, Identity, Key, Kind, Pooled, Schema, SlotOf,
};

/// What a system borrows of each entity: `&T`, `&mut T`, an `Option` of one, or a tuple of them,
/// all of one kind.
#[diagnostic::on_unimplemented(
    message = "a system cannot borrow `{Self}` from entities",
    label = "this system takes `{Self}`",
    note = "ask for `&T` or `&mut T` of a component, an `Option` of one, or a tuple of them"
)]
pub trait QueryData: for<'a> hecs::Query<Item<'a>: Send> {
    /// The kind of those entities.
    type Kind: Kind;

    /// Whether it borrows anything mutably.
    #[doc(hidden)]
    const WRITES: bool = false;

    /// What is kept of an item while a system has it, to tell afterwards whether it has changed.
    #[doc(hidden)]
    type Kept;

    #[doc(hidden)]
    fn declare(access: &mut Access);

    #[doc(hidden)]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> (Self::Item<'a>, Self::Kept);

    /// The index of the one component that it borrows, if it only reads that.
    #[doc(hidden)]
    #[inline]
    fn lone_column(_: &Schema) -> Option<usize> {
        None
    }

    /// Reads the shadow of its [lone column](Self::lone_column).
    #[doc(hidden)]
    #[inline]
    fn read_shadow(_: &Entities, _column: usize, _slot: usize) -> Option<Self::Item<'_>> {
        None
    }

    /// Whether an item that was lent may have changed. `slot` is its entity's.
    #[doc(hidden)]
    #[inline]
    fn has_changed(_: &Self::Item<'_>, _: Self::Kept, _world: &Entities, _slot: &SlotOf) -> bool {
        false
    }
}

/// Whether it is quicker to copy a component before a system has it than to fetch its shadow afterwards.
const fn is_cheap_to_copy<T>() -> bool {
    !std::mem::needs_drop::<T>() && size_of::<T>() <= 64
}

impl<T: Component> QueryData for &T {
    type Kind = T::Kind;
    type Kept = ();

    fn declare(access: &mut Access) {
        access.need::<T>(Need::Read);
    }

    #[inline]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> (Self::Item<'a>, ()) {
        (item, ())
    }

    #[inline]
    fn lone_column(schema: &Schema) -> Option<usize> {
        Some(schema.component::<T>().index)
    }

    #[inline]
    fn read_shadow(world: &Entities, column: usize, slot: usize) -> Option<&T> {
        Column::from_any(&*world.columns[column]).now(slot)
    }
}

impl<T: Component> QueryData for &mut T {
    type Kind = T::Kind;
    type Kept = Option<T>;
    const WRITES: bool = true;

    fn declare(access: &mut Access) {
        access.need::<T>(Need::Write);
    }

    #[inline]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> (Self::Item<'a>, Option<T>) {
        let kept = if const { is_cheap_to_copy::<T>() } { Some(T::clone(item)) } else { None };
        (item, kept)
    }

    #[inline]
    fn has_changed(item: &&mut T, kept: Option<T>, world: &Entities, slot: &SlotOf) -> bool {
        // A shadow that is out of date belongs to a row that is marked as touched already.
        let shadow = || {
            let column = &world.columns[world.schema.component::<T>().index];
            Column::<T>::from_any(&**column).now(slot.get())
        };
        Some(&**item) != if const { is_cheap_to_copy::<T>() } { kept.as_ref() } else { shadow() }
    }
}

impl<Q: QueryData> QueryData for Option<Q> {
    type Kind = Q::Kind;
    type Kept = Option<Q::Kept>;
    const WRITES: bool = Q::WRITES;

    fn declare(access: &mut Access) {
        Q::declare(access);
    }

    #[inline]
    fn lend<'a>(item: &'a mut Self::Item<'_>) -> (Self::Item<'a>, Self::Kept) {
        item.as_mut().map(Q::lend).unzip()
    }

    #[inline]
    fn has_changed(
        item: &Self::Item<'_>,
        kept: Self::Kept,
        world: &Entities,
        slot: &SlotOf,
    ) -> bool {
        match (item, kept) {
            (Some(item), Some(kept)) => Q::has_changed(item, kept, world, slot),
            _ => false,
        }
    }
}

macro_rules! tuple_query {
    ($first:ident $zero:tt $(, $rest:ident $place:tt)*) => {
        impl<$first: QueryData $(, $rest: QueryData<Kind = $first::Kind>)*> QueryData
            for ($first, $($rest,)*)
        {
            type Kind = $first::Kind;
            type Kept = ($first::Kept, $($rest::Kept,)*);
            const WRITES: bool = $first::WRITES $(|| $rest::WRITES)*;

            fn declare(access: &mut Access) {
                $first::declare(access);
                $($rest::declare(access);)*
            }

            #[inline]
            fn lend<'a>(item: &'a mut Self::Item<'_>) -> (Self::Item<'a>, Self::Kept) {
                let lent = ($first::lend(&mut item.$zero), $($rest::lend(&mut item.$place),)*);
                ((lent.$zero.0, $(lent.$place.0,)*), (lent.$zero.1, $(lent.$place.1,)*))
            }

            #[inline]
            fn has_changed(item: &Self::Item<'_>, kept: Self::Kept, world: &Entities, slot: &SlotOf) -> bool {
                $first::has_changed(&item.$zero, kept.$zero, world, slot)
                    $(| $rest::has_changed(&item.$place, kept.$place, world, slot))*
            }
        }
    };
}
tuple_query!(A 0);
tuple_query!(A 0, B 1);
tuple_query!(A 0, B 1, C 2);
tuple_query!(A 0, B 1, C 2, D 3);
tuple_query!(A 0, B 1, C 2, D 3, E 4);
tuple_query!(A 0, B 1, C 2, D 3, E 4, F 5);
tuple_query!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
tuple_query!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);

pub(super) type WithIdentity<Q> = (&'static Identity<<Q as QueryData>::Kind>, Q);

/// A system's access to every entity that has the components in `Q`.
///
/// It iterates in key order, so nothing that a system does can depend on how hecs stores them.
pub struct Query<'w, Q: QueryData> {
    rows: hecs::PreparedView<'w, WithIdentity<Q>>,
    world: &'w Entities,
    entity_table: &'w EntityTable,
    lone_column: Option<usize>,
    written: &'w mut dyn NoteWrites,
}

impl<Q: QueryData> Query<'_, Q> {
    /// One entity's components, where `Q` only reads.
    #[inline]
    pub fn get(&self, id: impl Into<Id<Q::Kind>>) -> Option<Q::Item<'_>>
    where
        Q: hecs::QueryShared,
    {
        let slot = self.entity_table.slot(id.into().0)?;
        // A shadow is found by its slot alone, where hecs takes two more reads from memory.
        match self.lone_column.filter(|&it| !self.world.marks[it].is_touched(slot)) {
            Some(column) => Q::read_shadow(self.world, column, slot),
            None => Some(self.rows.get(self.entity_table.slot_entries[slot].entity?)?.1),
        }
    }

    /// One entity's components.
    #[inline]
    pub fn get_mut(&mut self, id: impl Into<Id<Q::Kind>>) -> Option<Q::Item<'_>> {
        let (slot, entity) = self.entity_table.find(id.into().0)?;
        if Q::WRITES {
            self.written.note(slot);
        }
        Some(self.rows.get_mut(entity)?.1)
    }

    /// Each entity in key order, where `Q` only reads.
    pub fn iter(&self) -> impl Iterator<Item = (Id<Q::Kind>, Q::Item<'_>)>
    where
        Q: hecs::QueryShared,
    {
        let rows =
            self.entity_table.in_key_order().filter_map(|(.., entity)| self.rows.get(entity));
        rows.map(|(identity, item)| (identity.id(), item))
    }

    /// Each entity in key order. This sorts them first; a row system is quicker.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Id<Q::Kind>, Q::Item<'_>)> {
        if Q::WRITES {
            self.written.note_all();
        }
        let (mut order, mut items) = (Vec::new(), Vec::new());
        for (identity, item) in self.rows.iter_mut() {
            order.push((identity.id().0, items.len()));
            items.push(Some(item));
        }
        sort_by_key(&mut order);
        order
            .into_iter()
            .filter_map(move |(key, index)| Some((Id::wrap(key), items[index].take()?)))
    }
}

/// Not generic, so that all queries share one compiled sort.
fn sort_by_key(rows: &mut [(Key, usize)]) {
    rows.sort_unstable_by_key(|&(key, _)| key);
}

impl<Q: QueryData + 'static> SystemParam for Query<'_, Q> {
    type Item<'w> = Query<'w, Q>;
    // Every other kind of hecs view allocates.
    type Scratch = Pooled<hecs::PreparedQuery<WithIdentity<Q>>>;
    type Guard<'l> = (hecs::PreparedQueryBorrow<'l, WithIdentity<Q>>, WriteLog<'l>);

    fn declare(access: &mut Access) {
        Q::declare(access);
    }

    fn borrow<'l>(scratch: &'l mut Self::Scratch, context: &Context<'l>) -> Self::Guard<'l> {
        let kind = context.world.schema.kind::<Q::Kind>().index;
        (scratch.query(&context.world.hecs), WriteLog::new(context.written, kind))
    }

    fn fetch<'w>(guard: &'w mut Self::Guard<'_>, context: &Context<'w>) -> Query<'w, Q> {
        let world = &context.world.entities;
        let (entity_table, lone_column) =
            (world.entity_table::<Q::Kind>(), Q::lone_column(&world.schema));
        Query { rows: guard.0.view(), world, entity_table, lone_column, written: &mut guard.1 }
    }
}
