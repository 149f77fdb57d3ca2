//! Reading the world between changes: values, what just changed, hashes and dumps.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;

use serde_json::{Value, json};

use super::{BitWriter, Column, Component, Entities, Faction, Global, Id, Kind, Related, Relation};
use super::{Codec, EntityTable, Key, Owned, Pooled, Slot, SlotSet, Span, object_of, registered};
use super::{ColumnMarks, ColumnSet, Reads};
use crate::num::Now;

/// A blake3 digest of simulated state. It prints as hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateHash(pub(crate) blake3::Hash);

impl fmt::Display for StateHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The whole world, read-only, as it was when it last settled: after the last command or tick.
///
/// Sight systems are given one, and [`Sim::world`](crate::Sim::world) and [`Entities::settled`] return one.
/// In the middle of a command or tick it lacks the writes to components since then, but entities that were
/// spawned or despawned already count as such. Its methods panic if given a type that was never registered.
#[derive(Clone, Copy)]
pub struct Settled<'w> {
    pub(crate) entities: &'w Entities,
    /// Everything counts as new, so that an incremental computation starts afresh.
    pub(crate) all_new: bool,
    /// Where reads of components are noted, for a sight system.
    reads: Option<&'w Reads>,
}

impl<'w> Settled<'w> {
    pub(crate) fn new(entities: &'w Entities) -> Self {
        Self { entities, all_new: false, reads: None }
    }

    pub(crate) fn noting(self, reads: &'w Reads) -> Self {
        Self { reads: Some(reads), ..self }
    }

    #[inline]
    fn note_read(&self, columns: ColumnSet) {
        self.reads.inspect(|it| it.note(columns));
    }

    /// The entities, to read components from by another way than [`Self::values`].
    #[inline]
    pub(crate) fn whole(&self) -> &'w Entities {
        self.note_read(ColumnSet::ALL);
        self.entities
    }

    pub(crate) fn as_all_new(self) -> Self {
        Self { all_new: true, ..self }
    }

    /// The present moment.
    pub fn now(&self) -> Now<'w> {
        self.entities.now()
    }

    /// Something given to [`SimBuilder::content`](crate::SimBuilder::content).
    ///
    /// # Panics
    /// If no `T` was given.
    #[track_caller]
    pub fn content<T: Any>(&self) -> &'w T {
        self.entities.content()
    }

    /// A resource.
    ///
    /// # Panics
    /// If the resource is not registered, or was removed.
    #[track_caller]
    pub fn resource<T: Component<Kind = Global>>(&self) -> &'w T {
        registered::<T, _>(self.get(Global::ID), "resource")
    }

    /// An entity's component.
    ///
    /// # Panics
    /// If the component is not registered.
    #[track_caller]
    pub fn get<T: Component>(&self, id: impl Into<Id<T::Kind>>) -> Option<&'w T> {
        self.values().get(id)
    }

    /// Every value of one component.
    ///
    /// # Panics
    /// If the component is not registered.
    #[inline]
    #[track_caller]
    pub fn values<T: Component>(&self) -> Values<'w, T> {
        let info = self.entities.schema.component::<T>();
        self.note_read(ColumnSet::of([info.index]));
        Values {
            column: Column::from_any(&*self.entities.columns[info.index]),
            entity_table: &self.entities.entity_tables[info.kind],
            marks: &self.entities.marks[info.index],
            all_new: self.all_new,
        }
    }

    /// How many entities of a kind there are.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn count<K: Kind>(&self) -> usize {
        self.entities.entity_table::<K>().living()
    }

    /// For a sight system, the entities of a kind whose modifiers may have changed since it last ran, in key order. When
    /// sight is computed afresh, that is all of them.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn modifier_changes<K: Kind>(&self) -> impl Iterator<Item = Id<K>> + use<K> {
        let table = self.whole().entity_table::<K>();
        let rows = changed_rows(table, &table.modified, self.all_new.then_some(&|_| true));
        (0..).map_while(move |place| Some(Id::wrap(rows.get(place)?.0)))
    }

    /// Who owns an entity.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn owner<K: Kind>(&self, id: impl Into<Id<K>>) -> Option<Faction> {
        let entity_table = self.entities.entity_table::<K>();
        entity_table.slot_entries[entity_table.find(id.into().0)?.0].owner
    }

    /// What each faction owns of a kind.
    ///
    /// # Panics
    /// If the kind is not registered.
    #[track_caller]
    pub fn owned<K: Kind>(&self) -> Owned<'w, K> {
        Owned(self.entities.entity_table::<K>(), PhantomData)
    }

    /// What is related to each entity.
    ///
    /// # Panics
    /// If the relation is not registered.
    #[track_caller]
    pub fn related<L: Relation>(&self) -> Related<'w, L> {
        let Entities { schema, relations, .. } = self.entities;
        let index = schema.relations.iter().position(|it| it.type_id == TypeId::of::<L>());
        let index = registered::<L, _>(index, "relation");
        self.note_read(ColumnSet::of([schema.relations[index].via_index]));
        Related(relations[index].sources(), PhantomData)
    }

    /// Every entity, secrets included: `{"date": …, "entities": {KIND: {ID: {COMPONENT: …}}}}`.
    pub fn to_json(&self) -> Value {
        let Entities { schema, entity_tables, columns, .. } = self.whole();
        let kinds = schema.kinds.iter().map(|kind| {
            let entities = entity_tables[kind.index].in_key_order().map(|(slot, key, _)| {
                let components = kind.components.iter().map(|&index| {
                    (schema.components[index].name, columns[index].inspect(slot, schema))
                });
                (kind.key_name(key), object_of(components))
            });
            (kind.name, entities.collect::<Value>())
        });
        json!({ "date": self.now().date().to_string(), "entities": kinds.collect::<Value>() })
    }

    /// `{KIND: {ID: {FACTION: LEVEL}}}`, for the levels that were given outright.
    pub(crate) fn revealed_to_json(&self) -> Value {
        let (schema, mut all) = (&self.entities.schema, json!({}));
        for (kind, entity_table) in schema.kinds.iter().zip(&self.entities.entity_tables) {
            for (slot, key, _) in entity_table.in_key_order() {
                for (to, level) in entity_table.revealed.row(slot).listed() {
                    all[kind.name][kind.key_name(key)][schema.faction_name(to)] =
                        schema.level_name(level).into();
                }
            }
        }
        all
    }

    /// Writes every entity and component in key order, for the state hash.
    pub(crate) fn write_state(&self, out: &mut BitWriter) {
        let Entities { schema, entity_tables, columns, tick, seed, .. } = self.entities;
        out.bits(seed.hash([0; 4]), 64);
        out.bits(tick.0.into(), 32);
        self.entities.causes().write(Span::ANY, out);
        for kind in &schema.kinds {
            for (slot, key, _) in entity_tables[kind.index].in_key_order() {
                out.flag(true);
                out.bits(key.0, 64);
                entity_tables[kind.index].revealed.row(slot).write(schema.factions.len(), out);
                kind.components.iter().for_each(|&index| columns[index].write(slot, out));
            }
            out.flag(false);
        }
    }
}

/// Every value of one component, from [`Settled::values`].
pub struct Values<'w, T> {
    column: &'w Column<T>,
    entity_table: &'w EntityTable,
    marks: &'w ColumnMarks,
    all_new: bool,
}

/// How one entity's component changed.
#[non_exhaustive]
pub struct Change<'w, T: Component> {
    /// The entity.
    pub id: Id<T::Kind>,
    /// The old value; `None` if the component is new.
    pub before: Option<&'w T>,
    /// The new value; `None` if the component or the entity is gone.
    pub after: Option<&'w T>,
}

impl<'w, T: Component> Values<'w, T> {
    /// One entity's value.
    #[inline]
    pub fn get(&self, id: impl Into<Id<T::Kind>>) -> Option<&'w T> {
        self.column.now(self.entity_table.slot(id.into().0)?)
    }

    /// Each entity that has the component, in key order.
    pub fn iter(&self) -> impl Iterator<Item = (Id<T::Kind>, &'w T)> + use<'w, T> {
        let column = self.column;
        let slots = self.entity_table.in_key_order();
        slots.filter_map(move |(slot, key, _)| Some((Id::wrap(key), column.now(slot)?)))
    }

    /// For a sight system, what changed since it last ran, in key order. When sight is computed
    /// afresh, every value is new. Elsewhere there are none; see [`Self::changed_in_step`].
    pub fn changes(&self) -> impl Iterator<Item = Change<'w, T>> + use<'w, T> {
        let values @ Self { column, entity_table, marks, all_new } = Self { ..*self };
        let changed = (all_new || !marks.fresh.is_empty()).then(|| {
            let has_value: &dyn Fn(Slot) -> bool = &|slot| column.now(slot).is_some();
            changed_rows(entity_table, &marks.fresh, all_new.then_some(has_value))
        });
        (0..).map_while(move |place| Some(values.change(*changed.as_ref()?.get(place)?)))
    }

    /// The same changes in no fixed order, which spares a sort.
    pub(crate) fn for_each_change(&self, mut visit: impl FnMut(Change<'w, T>)) {
        let entries = &self.entity_table.slot_entries;
        let mut visit = |slot: Slot| visit(self.change((entries[slot].key, slot)));
        match self.all_new {
            true => (0..entries.len()).for_each(visit),
            false => self.marks.fresh.visit(&mut visit),
        }
    }

    fn change(&self, (key, slot): (Key, Slot)) -> Change<'w, T> {
        let before = self.column.before(slot).filter(|_| !self.all_new);
        Change { id: Id::wrap(key), before, after: self.column.now(slot) }
    }

    /// The change set: the entities whose component came, changed or went in the last step, in key
    /// order. Writing the value that it already had is no change.
    pub fn changed_in_step(&self) -> Vec<Id<T::Kind>> {
        let changed = changed_rows(self.entity_table, &self.marks.step, None);
        changed.iter().map(|&(key, _)| Id::wrap(key)).collect()
    }
}

/// The keys and slots of `marked` in key order. Given `has_value`, it lists every entity that passes that
/// test instead. It is not generic, so that all components share one compiled sort.
fn changed_rows(
    entity_table: &EntityTable,
    marked: &SlotSet,
    has_value: Option<&dyn Fn(Slot) -> bool>,
) -> Pooled<Vec<(Key, Slot)>> {
    let mut rows = Pooled::<Vec<(Key, Slot)>>::default();
    rows.clear();
    if let Some(has_value) = has_value {
        let everyone = entity_table.in_key_order().filter(|&(slot, ..)| has_value(slot));
        rows.extend(everyone.map(|(slot, key, _)| (key, slot)));
    } else {
        marked.iter().for_each(|slot| rows.push((entity_table.slot_entries[slot].key, slot)));
        rows.sort_unstable_by_key(|&(key, _)| key);
    }
    rows
}
