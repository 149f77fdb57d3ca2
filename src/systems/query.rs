//! Borrowing components of many entities.

use super::function::Context;
use super::{Access, Need, SystemParam};
use crate::ecs::{Component, EntityTable, Id, Identity, Key, Kind, Pooled, for_each_tuple};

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

    #[doc(hidden)]
    fn declare(access: &mut Access);
}

impl<T: Component> QueryData for &T {
    type Kind = T::Kind;

    fn declare(access: &mut Access) {
        access.need::<T>(Need::Read);
    }
}

impl<T: Component> QueryData for &mut T {
    type Kind = T::Kind;

    fn declare(access: &mut Access) {
        access.need::<T>(Need::Write);
    }
}

impl<Q: QueryData> QueryData for Option<Q> {
    type Kind = Q::Kind;

    fn declare(access: &mut Access) {
        Q::declare(access);
    }
}

macro_rules! tuple_query {
    ($first:ident $(, $rest:ident)*) => {
        impl<$first: QueryData $(, $rest: QueryData<Kind = $first::Kind>)*> QueryData
            for ($first, $($rest,)*)
        {
            type Kind = $first::Kind;

            fn declare(access: &mut Access) {
                $first::declare(access);
                $($rest::declare(access);)*
            }
        }
    };
}
for_each_tuple!(tuple_query);

pub(super) type WithIdentity<Q> = (&'static Identity<<Q as QueryData>::Kind>, Q);

/// A system's access to every entity that has the components in `Q`.
///
/// It iterates in key order, so nothing that a system does can depend on how hecs stores them.
pub struct Query<'w, Q: QueryData> {
    rows: hecs::PreparedView<'w, WithIdentity<Q>>,
    entity_table: &'w EntityTable,
}

impl<Q: QueryData> Query<'_, Q> {
    /// One entity's components, where `Q` only reads.
    #[inline]
    pub fn get(&self, id: impl Into<Id<Q::Kind>>) -> Option<Q::Item<'_>>
    where
        Q: hecs::QueryShared,
    {
        Some(self.rows.get(self.entity_table.find(id.into().0)?.1)?.1)
    }

    /// One entity's components.
    #[inline]
    pub fn get_mut(&mut self, id: impl Into<Id<Q::Kind>>) -> Option<Q::Item<'_>> {
        Some(self.rows.get_mut(self.entity_table.find(id.into().0)?.1)?.1)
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
    type Guard<'l> = hecs::PreparedQueryBorrow<'l, WithIdentity<Q>>;

    fn declare(access: &mut Access) {
        Q::declare(access);
    }

    fn borrow<'l>(scratch: &'l mut Self::Scratch, context: &Context<'l>) -> Self::Guard<'l> {
        scratch.query(&context.world.hecs)
    }

    fn fetch<'w>(guard: &'w mut Self::Guard<'_>, context: &Context<'w>) -> Query<'w, Q> {
        Query { rows: guard.view(), entity_table: context.world.entity_table::<Q::Kind>() }
    }
}
