//! Keywords for a kind whose entities are spawned.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{Argument, Keyword, Keywords, KindName, Members, Native, Switches, Word};
use crate::ecs::{Faction, Id, Kind, KindInfo};
use crate::num::Decimal;
use crate::script::Reader;
use crate::systems::World;

/// Adds keywords whose functions take an [`Id`], from [`Keywords::by_id`]. Each method is otherwise like the one of its
/// name there. No function is called for an entity that is gone.
pub struct ById<'a, K>(&'a mut Keywords, PhantomData<fn(K)>);

impl Keywords {
    /// Lets scripts be about a kind's spawned entities, and adds keywords for them. [`field`](Self::field),
    /// [`on_action`](Self::on_action) and the other methods that take no function of a `PublicId` serve any kind.
    ///
    /// ```
    /// use fogline::script::{Keywords, Reader, Truth};
    /// use fogline::{Component, Id, Kind, Sim, field};
    ///
    /// #[derive(Kind)]
    /// struct Ship;
    ///
    /// #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    /// #[component(Ship)]
    /// struct Hull { leaks: u32 }
    ///
    /// fn keywords(words: &mut Keywords) {
    ///     words.field("leaks", field!(Hull.leaks));
    ///     words.by_id::<Ship>().effect("sink", |world, ship, ()| _ = world.despawn(ship));
    /// }
    ///
    /// let mut sim = Sim::builder().component::<Hull>().script_scope::<Ship>("ship").keywords(keywords).build()?;
    /// let ships: [Id<Ship>; 2] = [1, 9].map(|leaks| sim.world_mut().spawn(leaks, "launch", Hull { leaks }));
    /// sim.run_effect(ships[0], "every_ship = { limit = { leaks > 5 } sink = yes }")?;
    /// assert_eq!(sim.world().count::<Ship>(), 1);
    /// let is_sound = sim.condition("leaks < 2")?;
    /// assert_eq!(is_sound.test(&Reader::from(sim.world()), ships[0]), Truth::Yes);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn by_id<K: Kind>(&mut self) -> ById<'_, K> {
        self.with_spawned.push(KindName::of::<K>());
        ById(self, PhantomData)
    }

    /// Whether a kind is a scope whose spawned entities count. One with no scenario entities could have no others.
    pub(in crate::script) fn has_spawned(&self, kind: &KindInfo) -> bool {
        let is_this = |it: &KindName| matches!(it, KindName::Of(id, _) if *id == kind.type_id);
        let is_only_spawned = kind.public_names.is_empty() && !kind.stands_for_factions;
        self.scopes.iter().any(|it| is_this(&it.kind))
            && (is_only_spawned || self.with_spawned.iter().any(is_this))
    }
}

pub(super) fn id_for<K: Kind>(reader: &Reader<'_>, index: u32) -> Id<K> {
    reader.id_at(reader.schema.kind::<K>().index, index)
}

fn id_in<K: Kind>(world: &World, slot: u32) -> Id<K> {
    Id::wrap(world.entity_table::<K>().slot_entries[slot as usize].key)
}

impl<K: Kind> ById<'_, K> {
    /// Adds a trigger that compares a computed value.
    pub fn value<W: Word>(
        &mut self,
        name: &str,
        read: impl Fn(&Reader<'_>, Id<K>) -> Option<W> + Send + Sync + 'static,
    ) -> &mut Keyword {
        self.0.add_value::<K, W>(name, move |reader, index| read(reader, id_for(reader, index)))
    }

    /// Adds a trigger that passes the script's arguments to `test`.
    pub fn test<A: Argument>(
        &mut self,
        name: &str,
        test: impl Fn(&Reader<'_>, Id<K>, A) -> Option<bool> + Send + Sync + 'static,
    ) -> &mut Keyword {
        let test = move |reader: &Reader<'_>, index, raws| {
            test(reader, id_for(reader, index), A::from_raws(raws))
        };
        self.0.add::<K>(name, Native::Test(A::parameters(), Arc::new(test)))
    }

    /// Adds an effect.
    pub fn effect<A: Argument>(
        &mut self,
        name: &str,
        apply: impl Fn(&mut World, Id<K>, A) + Send + Sync + 'static,
    ) -> &mut Keyword {
        let apply = move |world: &mut World, slot, raws| {
            apply(world, id_in(world, slot), A::from_raws(raws))
        };
        self.0.add::<K>(name, Native::Effect(A::parameters(), super::one_by_one(apply)))
    }

    /// Adds the iterators `any_NAME`, `all_NAME`, `every_NAME` and `random_NAME`.
    pub fn list<Of: Kind>(
        &mut self,
        name: &str,
        fill: impl Fn(&Reader<'_>, Id<K>, &mut Members<'_, Of>) -> Option<()> + Send + Sync + 'static,
    ) -> &mut Keyword {
        let fill = move |reader: &Reader<'_>, index, indexes: &mut Vec<u32>| {
            fill(reader, id_for(reader, index), &mut Members { indexes, reader, kind: PhantomData })
        };
        self.0.add::<K>(name, Native::List(KindName::of::<Of>(), Arc::new(fill)))
    }

    /// Makes each definition in a folder an effect that an entity's owner can switch on and off.
    pub fn switches(
        &mut self,
        folder: &str,
        funds: impl Fn(&Reader<'_>, Faction) -> Option<Decimal> + Send + Sync + 'static,
        pay: impl Fn(&mut World, Faction, Decimal) + Send + Sync + 'static,
    ) -> Switches<'_, K, Id<K>> {
        self.0.add_family(folder, (Arc::new(funds), Arc::new(pay)), (id_for, id_in))
    }

    /// Calls `apply` when an entity gets the effect of this name, and `remove` when the effect ends.
    pub fn on_effect(
        &mut self,
        template: &str,
        apply: impl Fn(&mut World, Id<K>) + Send + Sync + 'static,
        remove: impl Fn(&mut World, Id<K>) + Send + Sync + 'static,
    ) {
        self.0.add_hook::<K>(
            template,
            Arc::new(move |world, slot| apply(world, id_in(world, slot))),
            Arc::new(move |world, slot| remove(world, id_in(world, slot))),
        );
    }
}
