//! Keeping modifier arrays up to date, and ending effects on time.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::arrays::{Definition, Slots};
use super::explain::{Totals, effects_reaching};
use super::{Effects, Layout, Modified, Modifiers, Templates};
use crate::ecs::{Entities, Faction, Global, Id, Kind, Schema, Settled, SlotSet};
use crate::num::Tick;

/// State that follows from the world's effects, and is never hashed or saved.
pub(crate) trait AnyModifierCache: Send + Sync {
    /// Catches up with the world's latest changes, and returns how many arrays that recomputed.
    fn update(&mut self, world: &Entities) -> usize;

    /// Ends the effects whose time has come.
    fn expire(&mut self, _world: &mut Entities) {}

    /// Makes the next update recompute everything, since the templates have changed.
    fn invalidate(&mut self) {}

    /// Forgets the world, which is about to be replaced.
    fn reset(&mut self) {}

    /// Describes an entity for which the cache is wrong.
    fn find_stale(&self, _world: &Entities) -> Option<String> {
        None
    }
}

/// When each entity of a kind next has an effect to end.
pub(crate) struct Expiries<K>(BTreeSet<(Tick, Id<K>)>);

impl<K> Default for Expiries<K> {
    fn default() -> Self {
        Self(BTreeSet::new())
    }
}

impl<K: Kind> AnyModifierCache for Expiries<K> {
    fn update(&mut self, world: &Entities) -> usize {
        let first_end = |it: &Effects<K>| it.active.iter().filter_map(|(_, it)| it.until).min();
        for change in Settled::new(world).values::<Effects<K>>().changes() {
            if let Some(end) = change.before.and_then(first_end) {
                self.0.remove(&(end, change.id));
            }
            self.0.extend(change.after.and_then(first_end).map(|end| (end, change.id)));
        }
        0
    }

    fn reset(&mut self) {
        self.0.clear();
    }

    fn expire(&mut self, world: &mut Entities) {
        let now = world.tick;
        for &(_, id) in self.0.iter().take_while(|(end, _)| *end <= now) {
            if let Some(effects) = world.get_mut::<Effects<K>>(id) {
                effects.active.retain(|_, effect| effect.lasts_into(now));
            }
        }
    }
}

/// Recomputes the arrays of one kind whose sources changed.
pub(super) struct ModifierCache<K> {
    layout: Arc<Layout<K>>,
    dirty: SlotSet,
    is_invalid: bool,
    totals: Vec<Totals>,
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
        schema.declare_kind::<K>().equipment.push(Arc::new(move |entity| {
            entity.add(Modifiers::<K> { values: bases.clone(), layout: shared.clone() });
        }));
        Box::new(Self { layout, dirty: SlotSet::default(), is_invalid: false, totals: Vec::new() })
    }

    fn mark_dirty(&mut self, world: &Entities) {
        let (schema, roster) = (&world.schema, world.roster::<K>());
        // Effects that end as a tick begins are touched, but not yet settled.
        let changed = |column: usize| [&world.marks[column].fresh, &world.marks[column].touched];
        self.dirty.clear();
        self.dirty.insert_all(&roster.stirred);
        for slots in changed(schema.component::<Effects<K>>().index) {
            self.dirty.insert_all(slots);
        }
        let global = changed(schema.component::<Effects<Global>>().index);
        if std::mem::take(&mut self.is_invalid) || global.iter().any(|it| !it.is_empty()) {
            self.dirty.extend(0..roster.occupants.len());
        }
        let factions = world.content::<Templates>().faction_effects;
        let factions = factions.and_then(|it| schema.component_index(it.component)).map(changed);
        for faction in factions.into_iter().flatten().flat_map(SlotSet::iter) {
            let owned = world.owned::<K>().by(Faction::new(faction as u16));
            self.dirty.extend(owned.filter_map(|id| roster.slot(id.0)));
        }
    }
}

fn compute<K: Modified>(
    world: &Entities,
    id: Id<K>,
    totals: &mut Vec<Totals>,
    into: &mut Modifiers<K>,
) {
    let templates = world.content::<Templates>();
    totals.clear();
    totals.resize(into.layout.definitions.len(), Totals::default());
    for (_, (template, _), active) in effects_reaching(Settled::new(world), id) {
        for entry in templates.entries(template) {
            if let Some(&slot) = into.layout.slots.get(&entry.modifier.hash) {
                totals[slot].count(entry, active);
            }
        }
    }
    let sources = totals.iter().zip(&into.layout.definitions);
    for (value, (totals, definition)) in into.values.as_mut().iter_mut().zip(sources) {
        *value = totals.slot_value(definition.base);
    }
}

impl<K: Modified> AnyModifierCache for ModifierCache<K> {
    fn update(&mut self, world: &Entities) -> usize {
        self.mark_dirty(world);
        let mut recomputed = 0;
        for occupant in self.dirty.iter().map(|slot| world.roster::<K>().occupants[slot]) {
            let Some(entity) = occupant.entity else { continue };
            let mut array =
                world.hecs.get::<&mut Modifiers<K>>(entity).expect("spawns are equipped");
            compute(world, Id::wrap(occupant.key), &mut self.totals, &mut array);
            recomputed += 1;
        }
        recomputed
    }

    fn invalidate(&mut self) {
        self.is_invalid = true;
    }

    fn find_stale(&self, world: &Entities) -> Option<String> {
        let mut fresh = Modifiers::<K> { values: K::Slots::EMPTY, layout: self.layout.clone() };
        let (_, key, _) = world.roster::<K>().in_key_order().find(|&(_, key, entity)| {
            compute(world, Id::wrap(key), &mut Vec::new(), &mut fresh);
            let cached = world.hecs.get::<&Modifiers<K>>(entity);
            !cached.is_ok_and(|cached| cached.values.as_ref() == fresh.values.as_ref())
        })?;
        Some(format!("the modifiers of {} {}", K::NAME, world.schema.kind::<K>().key_name(key)))
    }
}
