//! The components that scripts add to a kind, and access to them without naming the kind.

use std::any::TypeId;
use std::fmt::Debug;
use std::marker::PhantomData;

use fogline_macros::{Component, Kind};
use serde::{Deserialize, Serialize};

use super::{Fact, FactKey, Listing, Name, Open, Shown, StoredSubject, Waiting};
use crate::ecs::{AnyColumn, Column, Component, ComponentInfo, Entities, Field, Keyed, Kind};
use crate::ecs::{Entries, Global, Id, KeyedView, KindInfo, Level, Schema, SeenRows, SlotSet};
use crate::modifiers::{Active, EffectKey, Effects};
use crate::num::Tick;

/// The level of the components themselves. It is the lowest, because each entry has a level of its own.
const LOWEST: Level = Level::new(1);

/// A component that is one keyed collection, whose type does not depend on the kind.
trait Wrapper<K, V>: Component + Default {
    fn entries(&self) -> &Keyed<K, V>;
    fn entries_mut(&mut self) -> &mut Keyed<K, V>;
    fn seen_entries(seen: &Self::Seen) -> &KeyedView<K, V>;
}

macro_rules! wraps {
    ($name:ident . $field:ident : $key:ty => $value:ty) => {
        impl<K: Kind> Wrapper<$key, $value> for $name<K> {
            #[inline]
            fn entries(&self) -> &Keyed<$key, $value> {
                &self.$field
            }

            fn entries_mut(&mut self) -> &mut Keyed<$key, $value> {
                &mut self.$field
            }

            fn seen_entries(seen: &Self::Seen) -> &KeyedView<$key, $value> {
                &seen.$field
            }
        }
    };
}

// Derives would demand each trait of `K`, which is only a label.
macro_rules! components {
    ($($name:ident . $field:ident : $key:ty => $value:ty;)*) => {$(
        #[derive(Component, Serialize, Deserialize)]
        #[component(K)]
        #[know(LOWEST)]
        #[serde(bound = "")]
        struct $name<K: Kind> {
            $field: Keyed<$key, $value>,
            #[know(never)]
            #[serde(skip)]
            kind: PhantomData<K>,
        }

        impl<K: Kind> Default for $name<K> {
            fn default() -> Self {
                Self { $field: Keyed::default(), kind: PhantomData }
            }
        }

        impl<K: Kind> Clone for $name<K> {
            fn clone(&self) -> Self {
                Self { $field: self.$field.clone(), kind: PhantomData }
            }
        }

        impl<K: Kind> PartialEq for $name<K> {
            fn eq(&self, other: &Self) -> bool {
                self.$field == other.$field
            }
        }

        wraps!($name.$field: $key => $value);
    )*};
}

components! {
    Facts.known: FactKey => Fact;
    Agenda.waiting: (Tick, u32) => Waiting;
    Events.open: u32 => Shown<Open>;
    EventTargets.spawned: Name => Shown<StoredSubject>;
    Decisions.listed: Name => Listing;
}
wraps!(Effects.active: EffectKey => Active);

/// Stands in for the kind that stands for factions, which alone has events and decisions. Their components
/// are then compiled once, and not for each scope.
#[derive(Kind)]
struct FactionEntity;

/// Type-erased access to one of the scripts' components on one kind.
#[derive(Clone)]
pub(in crate::script) struct Store<K: 'static, V: 'static> {
    info: fn() -> ComponentInfo,
    type_id: TypeId,
    /// The component's index, once the schema is sealed, if the kind has it.
    index: Option<usize>,
    settled: fn(&dyn AnyColumn, u32) -> Option<&Keyed<K, V>>,
    before: fn(&dyn AnyColumn, u32) -> Option<&Keyed<K, V>>,
    seen: for<'a> fn(&'a SeenRows, &ComponentInfo, u32) -> Option<&'a KeyedView<K, V>>,
    live: fn(&mut Entities, u32) -> Option<&mut Keyed<K, V>>,
    with_shadow: fn(&mut Entities, u32, Edit<'_, K, V>) -> bool,
}

type Edit<'a, K, V> = &'a dyn Fn(&mut Keyed<K, V>);

/// The entity in a slot of the kind that has the component `T`.
fn id_at<T: Component>(world: &Entities, slot: u32) -> Option<Id<T::Kind>> {
    let entity_table = &world.entity_tables[world.schema.component::<T>().kind];
    let entry = entity_table.slot_entries.get(slot as usize)?;
    entry.entity.map(|_| Id::wrap(entry.key))
}

/// The spawned entities that the world has saved as event targets. Each also has a fact, which only says its kind.
pub(in crate::script) type TargetStore = Store<Name, Shown<StoredSubject>>;

impl TargetStore {
    pub fn of_targets(schema: &Schema) -> Self {
        let mut store = Self::of::<EventTargets<Global>>();
        store.resolve(schema);
        store
    }

    pub fn component_info() -> ComponentInfo {
        ComponentInfo::of::<EventTargets<Global>>()
    }
}

impl<K: Field + Ord + Debug, V: Field> Store<K, V> {
    fn of<T: Wrapper<K, V>>() -> Self {
        Self {
            info: ComponentInfo::of::<T>,
            type_id: TypeId::of::<T>(),
            index: None,
            settled: |column, index| Some(Column::<T>::from_any(column).now(index as _)?.entries()),
            before: |column, index| {
                Some(Column::<T>::from_any(column).before(index as _)?.entries())
            },
            seen: |rows, info, row| rows.get::<T>(info, row).map(T::seen_entries),
            live: |world, index| {
                let id = id_at::<T>(world, index)?;
                world.get_mut_or_default::<T>(id).map(T::entries_mut)
            },
            with_shadow: |world, index, change| {
                id_at::<T>(world, index).is_some_and(|id| {
                    world.edit_with_shadow::<T>(id, |it| change(it.entries_mut()))
                })
            },
        }
    }

    #[inline]
    pub fn in_world<'a>(
        &self,
        world: &'a Entities,
        index: u32,
        viewer: Option<Level>,
    ) -> Entries<'a, K, V> {
        Entries::of(self.settled(world, index), viewer)
    }

    #[inline]
    fn settled<'a>(&self, world: &'a Entities, index: u32) -> Option<&'a Keyed<K, V>> {
        (self.settled)(&*world.columns[self.index?], index)
    }

    /// An entity's entries, each with its level.
    pub fn held<'a>(&self, world: &'a Entities, index: u32) -> &'a [(K, V, Level)] {
        self.settled(world, index).map_or(&[], Keyed::entries)
    }

    /// The slots whose collections have changed since the world last settled.
    pub fn unsettled<'a>(&self, world: &'a Entities) -> Option<&'a SlotSet> {
        Some(&world.marks[self.index?].fresh)
    }

    /// Visits each changed collection among the first `count` slots, with its old and new entries.
    pub fn for_each_change(
        &self,
        world: &Entities,
        count: u32,
        mut visit: impl FnMut(u32, [&[(K, V, Level)]; 2]),
    ) {
        let Some(column) = self.index else { return };
        for index in world.marks[column].fresh.iter().map(|it| it as u32).filter(|&it| it < count) {
            let both = [self.before, self.settled].map(|read| read(&*world.columns[column], index));
            visit(index, both.map(|it| it.map_or(&[][..], Keyed::entries)));
        }
    }

    pub fn in_copy<'a>(&self, schema: &Schema, rows: &'a SeenRows, row: u32) -> Entries<'a, K, V> {
        let held = self.index.and_then(|index| (self.seen)(rows, &schema.components[index], row));
        Entries::of_view(held)
    }

    /// Changes an entity's collection so that the next read sees it, if the entity exists and its kind has the component.
    pub fn edit<R>(
        &self,
        world: &mut Entities,
        index: u32,
        change: impl FnOnce(&mut Keyed<K, V>) -> R,
    ) -> Option<R> {
        self.index?;
        let result = (self.live)(world, index).map(change);
        world.refresh_shadows();
        result
    }

    /// Changes one entry. Unlike [`edit`](Self::edit), it is quick however many entries there are. Returns
    /// whether the entity exists.
    pub fn edit_entry(&self, world: &mut Entities, index: u32, change: Edit<'_, K, V>) -> bool {
        self.index.is_some() && (self.with_shadow)(world, index, change)
            || self.edit(world, index, change).is_some()
    }

    /// Gives each of an entity's entries the level that `level_of` has for it, if any.
    pub fn update_levels(
        &self,
        world: &mut Entities,
        index: u32,
        level_of: impl Fn(&K) -> Option<Level>,
    ) {
        let moved = self.held(world, index).iter().filter_map(|(key, value, old)| {
            level_of(key).filter(|new| new != old).map(|new| (key.clone(), value.clone(), new))
        });
        for (key, value, level) in moved.collect::<Vec<_>>() {
            self.edit(world, index, |entries| entries.insert(key, value, level));
        }
    }

    #[inline]
    pub fn column(&self) -> Option<usize> {
        self.index
    }

    /// The type of the component.
    pub fn component(&self) -> TypeId {
        self.type_id
    }

    fn resolve(&mut self, schema: &Schema) {
        self.index = schema.component_index(self.type_id);
    }
}

/// Everything that scripts keep on the entities of one kind.
#[derive(Clone)]
pub(in crate::script) struct Stores {
    pub facts: Store<FactKey, Fact>,
    /// The scheduled events, by date and then in the order in which they were sent.
    pub agenda: Store<(Tick, u32), Waiting>,
    pub effects: Store<EffectKey, Active>,
    pub events: Store<u32, Shown<Open>>,
    pub decisions: Store<Name, Listing>,
}

impl Stores {
    pub fn of<K: Kind>() -> Self {
        Self {
            facts: Store::of::<Facts<K>>(),
            agenda: Store::of::<Agenda<K>>(),
            effects: Store::of::<Effects<K>>(),
            events: Store::of::<Events<FactionEntity>>(),
            decisions: Store::of::<Decisions<FactionEntity>>(),
        }
    }

    /// The components to register, apart from the effects, which modifiers need too. `faction_kind` is this
    /// kind, if it stands for factions.
    pub fn components(&self, faction_kind: Option<&KindInfo>) -> Vec<ComponentInfo> {
        let mut all = vec![(self.facts.info)(), (self.agenda.info)()];
        if let Some(kind) = faction_kind {
            all.extend([self.events.info, self.decisions.info].map(|info| info().on_kind(kind)));
        }
        all
    }

    pub fn resolved(mut self, schema: &Schema, kind: &KindInfo) -> Self {
        self.facts.resolve(schema);
        self.agenda.resolve(schema);
        self.effects.resolve(schema);
        if kind.stands_for_factions {
            self.events.resolve(schema);
            self.decisions.resolve(schema);
        }
        self
    }
}
