//! Keeping modifier arrays up to date, and ending effects on time.

use std::sync::Arc;

use super::arrays::{Definition, Slots};
use super::effects::ActiveEffects;
use super::explain::{Totals, effects_reaching};
use super::registry::Entry;
use super::{Effects, Layout, Modified, Modifiers, Templates};
use crate::ecs::{
    Copier, DueQueue, Entities, Faction, FastMap, Global, Id, Kind, Pooled, Schema, Settled,
    SlotEntry, SlotSet,
};

/// State that follows from the world's effects, and is never hashed or saved.
pub(crate) trait AnyModifierCache: Send + Sync {
    /// Catches up with the world's latest changes, and returns how many arrays that recomputed.
    fn update(&mut self, world: &Entities) -> usize;

    /// The kind and the slots of the arrays that the last update recomputed, if it recomputed any.
    fn take_recomputed(&mut self) -> Option<(usize, &SlotSet)> {
        None
    }

    fn fork(&self) -> Box<dyn AnyModifierCache>;

    /// Ends the effects whose time has come.
    fn expire(&mut self, _world: &mut Entities) {}

    /// Makes the next update recompute everything. Call it when the templates have changed.
    fn invalidate(&mut self) {}

    /// Drops all cached state, because the world is about to be replaced.
    fn reset(&mut self) {}

    /// Describes an entity for which the cache is wrong.
    fn find_stale(&self, _world: &Entities) -> Option<String> {
        None
    }
}

/// The tick at which each entity of a kind next has an effect that expires.
pub(crate) struct Expiries<K>(DueQueue<Id<K>>);

impl<K> Default for Expiries<K> {
    fn default() -> Self {
        Self(DueQueue::default())
    }
}

impl<K: Kind> AnyModifierCache for Expiries<K> {
    fn update(&mut self, world: &Entities) -> usize {
        let first_end = |it: &Effects<K>| it.active.iter().filter_map(|(_, it)| it.until).min();
        for change in Settled::new(world).values::<Effects<K>>().changes() {
            let end = change.after.and_then(first_end);
            if end != change.before.and_then(first_end) {
                self.0.extend(end.map(|end| (end, change.id)));
            }
        }
        0
    }

    fn reset(&mut self) {
        *self = Self::default();
    }

    fn fork(&self) -> Box<dyn AnyModifierCache> {
        Box::new(Self(self.0.clone()))
    }

    fn expire(&mut self, world: &mut Entities) {
        let now = world.tick;
        while let Some(id) = self.0.pop_due(now) {
            if let Some(effects) = world.get_mut::<Effects<K>>(id) {
                effects.active.retain(|_, effect| effect.lasts_into(now));
            }
        }
    }
}

/// What entities inherit from global and owner's effects, by modifier slot: the totals, and the resulting
/// values for an entity that has no effects of its own.
#[derive(Clone, Default)]
struct Inherited(Vec<Totals>, Vec<i32>);

/// Where the world keeps all that the arrays of one kind depend on.
#[derive(Clone)]
struct Sources {
    kind: usize,
    /// The effects on the kind's entities, on the whole match, and on factions.
    columns: [usize; 3],
}

impl Sources {
    fn of<K: Kind>(schema: &Schema) -> Self {
        let (own, global) =
            (schema.component::<Effects<K>>().index, schema.component::<Effects<Global>>().index);
        let factions = schema.content::<Templates>().faction_effects;
        let factions = factions.and_then(|it| schema.component_index(it.component));
        Self { kind: schema.kind::<K>().index, columns: [own, global, factions.unwrap_or(global)] }
    }
}

/// Recomputes the arrays of one kind whose sources changed.
pub(super) struct ModifierCache<K> {
    layout: Arc<Layout<K>>,
    /// `None` until the first update, since the schema is sealed after the cache is made.
    sources: Option<Sources>,
    dirty: SlotSet,
    has_recomputed: bool,
    is_invalid: bool,
    /// What entities inherit: index 0 is for those with no owner, and then there is one entry for each
    /// faction.
    inherited: Vec<Inherited>,
    totals: Vec<Totals>,
    /// By the hash of a template's name, its entries that have a slot in this kind's arrays, with those slots.
    /// Most templates have none.
    entries: FastMap<u64, Box<[(usize, Entry)]>>,
}

impl<K: Modified> ModifierCache<K> {
    pub fn install(definitions: Vec<Definition>, schema: &mut Schema) -> Box<dyn AnyModifierCache> {
        let layout = Arc::new(Layout::<K>::new(definitions));
        let mut bases = K::Slots::EMPTY;
        for (value, definition) in bases.as_mut().iter_mut().zip(&layout.definitions) {
            *value = Totals::default().slot_value(definition.base);
        }
        schema.set_content(layout.clone());
        let shared = layout.clone();
        schema.declare_kind::<K>().copiers.push(Copier::of::<Modifiers<K>>());
        schema.declare_kind::<K>().extra_components.push(Arc::new(move |entity| {
            entity.add(Modifiers::<K> { values: bases.clone(), layout: shared.clone() });
        }));
        let (dirty, inherited, totals, entries) = Default::default();
        Box::new(Self {
            layout,
            sources: None,
            dirty,
            has_recomputed: false,
            is_invalid: true,
            inherited,
            totals,
            entries,
        })
    }

    fn mark_dirty(&mut self, world: &Entities) {
        let (schema, entity_table) = (&world.schema, world.entity_table::<K>());
        // Effects that end as a tick begins are touched, but not yet settled.
        let changed = |column: usize| [&world.marks[column].fresh, &world.marks[column].touched];
        self.dirty.clear();
        self.dirty.insert_all(&entity_table.dirty);
        for slots in changed(schema.component::<Effects<K>>().index) {
            self.dirty.insert_all(slots);
        }
        let global = changed(schema.component::<Effects<Global>>().index);
        if self.is_invalid {
            self.entries = world.content::<Templates>().entries_with_slots(&self.layout.slots);
        }
        if std::mem::take(&mut self.is_invalid) || global.iter().any(|it| !it.is_empty()) {
            self.inherited.resize(schema.factions.len() + 1, Inherited::default());
            self.inherit(world, None);
            schema.all_factions().for_each(|faction| _ = self.inherit(world, Some(faction)));
            return self.dirty.extend(0..entity_table.slot_entries.len());
        }
        let factions = world.content::<Templates>().faction_effects;
        let factions = factions.and_then(|it| schema.component_index(it.component)).map(changed);
        for faction in factions.into_iter().flatten().flat_map(SlotSet::iter) {
            let faction = Faction::new(faction as u16);
            // Most of a faction's effects touch no modifier of this kind.
            if faction.index() < schema.factions.len() && self.inherit(world, Some(faction)) {
                let owned = world.settled().owned::<K>().by(faction);
                self.dirty.extend(owned.filter_map(|id| entity_table.slot(id.0)));
            }
        }
    }

    /// Sums the effects that reach all of an owner's entities, and returns whether the sums have changed.
    fn inherit(&mut self, world: &Entities, owner: Option<Faction>) -> bool {
        let (settled, templates) = (Settled::new(world), world.content::<Templates>());
        let inherits = !world.schema.kind::<K>().stands_for_factions;
        let owners = owner.zip(templates.faction_effects).filter(|_| inherits);
        let global = settled.get::<Effects<Global>>(Global::ID).map(|it| &it.active);
        self.totals.clear();
        self.totals.resize(self.layout.definitions.len(), Totals::default());
        self.count(world, global);
        self.count(world, owners.and_then(|(owner, it)| (it.find)(settled, owner)));
        let Inherited(totals, values) = &mut self.inherited[inherited_index(owner)];
        let has_changed = *totals != self.totals;
        if has_changed {
            totals.clone_from(&self.totals);
            values.clear();
            values.extend(
                totals.iter().zip(&self.layout.definitions).map(|(it, of)| it.slot_value(of.base)),
            );
        }
        has_changed
    }

    fn count(&mut self, world: &Entities, effects: Option<&ActiveEffects>) {
        let Some(effects) = effects else { return };
        for ((template, _), active) in effects.iter().filter(|it| it.1.lasts_into(world.tick)) {
            for (slot, entry) in self.entries.get(&template.hash).into_iter().flatten() {
                self.totals[*slot].count(entry, active);
            }
        }
    }
}

fn inherited_index(owner: Option<Faction>) -> usize {
    owner.map_or(0, |it| it.index() + 1)
}

impl<K: Modified> AnyModifierCache for ModifierCache<K> {
    fn update(&mut self, world: &Entities) -> usize {
        let sources = self.sources.get_or_insert_with(|| Sources::of::<K>(&world.schema));
        self.is_invalid |= self.inherited.len() != world.schema.factions.len() + 1;
        let is_unsettled = sources.columns.iter().any(|&it| world.marks.is_unsettled(it));
        if !is_unsettled && !self.is_invalid && world.entity_tables[sources.kind].dirty.is_empty() {
            return 0;
        }
        self.mark_dirty(world);
        if self.dirty.is_empty() {
            return 0;
        }
        let (dirty, mut recomputed) = (std::mem::take(&mut self.dirty), 0);
        let (effects, entity_table) =
            (Settled::new(world).values::<Effects<K>>(), world.entity_table::<K>());
        let mut query = Pooled::<hecs::PreparedQuery<&mut Modifiers<K>>>::default();
        let mut loan = query.query(&world.hecs);
        let mut arrays = loan.view();
        dirty.iter().for_each(|slot| {
            let SlotEntry { key, entity, owner, .. } = entity_table.slot_entries[slot];
            let Some(array) = entity.and_then(|it| arrays.get_mut(it)) else { return };
            let (array, Inherited(totals, values)) =
                (array.values.as_mut(), &self.inherited[inherited_index(owner)]);
            array[..values.len()].copy_from_slice(values);
            if let Some(own) = effects.get(Id::wrap(key)) {
                self.totals.clone_from(totals);
                self.count(world, Some(&own.active));
                let sums = self.totals.iter().zip(&self.inherited[inherited_index(owner)].0);
                for (slot, (sum, _)) in
                    sums.enumerate().filter(|(_, (all, inherited))| all != inherited)
                {
                    array[slot] = sum.slot_value(self.layout.definitions[slot].base);
                }
            }
            recomputed += 1;
        });
        (self.dirty, self.has_recomputed) = (dirty, true);
        recomputed
    }

    fn take_recomputed(&mut self) -> Option<(usize, &SlotSet)> {
        let kind = self.sources.as_ref()?.kind;
        std::mem::take(&mut self.has_recomputed).then_some((kind, &self.dirty))
    }

    fn fork(&self) -> Box<dyn AnyModifierCache> {
        Box::new(Self {
            layout: self.layout.clone(),
            sources: self.sources.clone(),
            dirty: self.dirty.clone(),
            inherited: self.inherited.clone(),
            totals: Vec::new(),
            entries: self.entries.clone(),
            ..*self
        })
    }

    fn invalidate(&mut self) {
        self.is_invalid = true;
    }

    fn reset(&mut self) {
        self.invalidate();
    }

    fn find_stale(&self, world: &Entities) -> Option<String> {
        let (templates, mut totals) = (world.content::<Templates>(), Vec::new());
        let (_, key, _) = world.entity_table::<K>().in_key_order().find(|&(_, key, entity)| {
            totals.clear();
            totals.resize(self.layout.definitions.len(), Totals::default());
            for (_, (template, _), active) in
                effects_reaching::<K>(Settled::new(world), Id::wrap(key))
            {
                for entry in templates.entries(template) {
                    let slot = self.layout.slots.get(&entry.modifier.hash);
                    slot.into_iter().for_each(|&slot| _ = totals[slot].count(entry, active));
                }
            }
            let fresh =
                totals.iter().zip(&self.layout.definitions).map(|(it, of)| it.slot_value(of.base));
            let cached = world.hecs.get::<&Modifiers<K>>(entity);
            !cached.is_ok_and(|cached| fresh.zip(cached.values.as_ref()).all(|(a, &b)| a == b))
        })?;
        Some(format!("the modifiers of {} {}", K::NAME, world.schema.kind::<K>().key_name(key)))
    }
}
