//! The modifiers and effect templates that a game registers.

use std::any::TypeId;
use std::sync::Arc;

use super::arrays::{Definition, Slots};
use super::cache::ModifierCache;
use super::effects::{ActiveEffects, Effects};
use super::{AnyModifierCache, Label, Modified, Modifier};
use crate::ecs::{
    BuildError, Faction, FastMap, Kind, Level, PublicId, Schema, Settled, SharedSort,
};
use crate::num::{Decimal, name_hash};

/// How an entry of an effect acts on a modifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// The amount is added to the base.
    Add,
    /// The amount is added to the factor, which starts at 1: two entries of 0.1 multiply by 1.2.
    Multiply,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub modifier: Definition,
    pub operation: Operation,
    pub amount: Decimal,
}

/// What an [`Effect`](crate::Effect) of some name does to modifiers.
#[derive(Clone, Debug)]
pub struct EffectTemplate {
    pub(crate) name: Arc<str>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) level: Option<Level>,
}

impl EffectTemplate {
    /// A template that does nothing yet, and that only the affected entity's owner knows of.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), entries: Vec::new(), level: None }
    }

    /// Adds `amount` to a modifier's base.
    #[must_use]
    pub fn add<K>(self, modifier: Modifier<K>, amount: Decimal) -> Self {
        self.with(Entry { modifier: modifier.definition, operation: Operation::Add, amount })
    }

    /// Raises a modifier by the fraction `amount`.
    #[must_use]
    pub fn multiply<K>(self, modifier: Modifier<K>, amount: Decimal) -> Self {
        self.with(Entry { modifier: modifier.definition, operation: Operation::Multiply, amount })
    }

    /// Lets factions know of the effect from this level up.
    #[must_use]
    pub fn known_at(self, level: Level) -> Self {
        Self { level: Some(level), ..self }
    }

    /// The name, operation and amount of each modifier that the template changes.
    pub fn entries(&self) -> impl Iterator<Item = (&str, Operation, Decimal)> {
        self.entries.iter().map(|it| (it.modifier.name, it.operation, it.amount))
    }

    fn with(mut self, entry: Entry) -> Self {
        self.entries.push(entry);
        self
    }
}

/// Reaches factions' effects without naming the kind that stands for them.
#[derive(Clone, Copy)]
pub(super) struct FactionEffects {
    pub component: TypeId,
    pub find: fn(Settled<'_>, Faction) -> Option<&ActiveEffects>,
}

/// Every effect template, kept as content so that views can use them too.
#[derive(Clone, Default)]
pub(crate) struct Templates {
    /// Every modifier that has a slot.
    pub modifiers: Vec<Definition>,
    /// The templates, by the hash of their names.
    by_name: foldhash::HashMap<u64, EffectTemplate>,
    pub(super) faction_effects: Option<FactionEffects>,
}

impl Templates {
    #[inline]
    pub fn get(&self, name_hash: u64) -> Option<&EffectTemplate> {
        self.by_name.get(&name_hash)
    }

    #[inline]
    pub fn entries(&self, template: &Label) -> &[Entry] {
        self.get(template.hash).map_or(&[], |template| &template.entries)
    }

    /// By the hash of its name, each template's entries for modifiers that are among `slots`, with those slots.
    pub fn entries_with_slots(
        &self,
        slots: &FastMap<u64, usize>,
    ) -> FastMap<u64, Box<[(usize, Entry)]>> {
        let with_slot = |entry: &Entry| Some((*slots.get(&entry.modifier.hash)?, *entry));
        let all = self.by_name.iter().map(|(&hash, template)| {
            (hash, Box::from_iter(template.entries.iter().filter_map(with_slot)))
        });
        all.filter(|(_, entries)| !entries.is_empty()).collect()
    }

    /// Every template, in no particular order.
    pub fn all(&self) -> impl Iterator<Item = &EffectTemplate> {
        self.by_name.values()
    }

    pub fn insert(&mut self, template: EffectTemplate) {
        self.by_name.insert(name_hash(&template.name), template);
    }
}

struct KindSetup {
    name: &'static str,
    capacity: usize,
    definitions: Vec<Definition>,
    install: fn(Vec<Definition>, &mut Schema) -> Box<dyn AnyModifierCache>,
}

/// Collects a game's modifiers and templates until it is built.
#[derive(Default)]
pub(crate) struct ModifierSetup {
    kinds: Vec<KindSetup>,
    templates: Vec<EffectTemplate>,
    faction_effects: Option<FactionEffects>,
}

impl ModifierSetup {
    pub fn add_modifier<K: Modified>(&mut self, modifier: Modifier<K>) {
        if !self.kinds.iter().any(|kind| kind.name == K::NAME) {
            self.kinds.push(KindSetup {
                name: K::NAME,
                capacity: K::Slots::EMPTY.as_ref().len(),
                definitions: Vec::new(),
                install: ModifierCache::<K>::install,
            });
        }
        for kind in self.kinds.iter_mut().filter(|kind| kind.name == K::NAME) {
            kind.definitions.push(modifier.definition);
        }
    }

    pub fn add_template(&mut self, template: EffectTemplate) {
        self.templates.push(template);
    }

    pub fn set_faction_kind<K: Kind>(&mut self) {
        self.faction_effects = Some(FactionEffects {
            component: TypeId::of::<Effects<K>>(),
            find: |world, faction| {
                Some(&world.get::<Effects<K>>(PublicId::new(faction.index() as u32))?.active)
            },
        });
    }

    /// Gives each modifier its slot, and leaves in `schema` what worlds and views need.
    pub fn install(
        self,
        schema: &mut Schema,
    ) -> Result<Vec<Box<dyn AnyModifierCache>>, BuildError> {
        BuildError::unless_unique("effect", self.templates.iter().map(|it| &*it.name))?;
        let is_registered = |it| self.kinds.iter().any(|kind| kind.definitions.contains(it));
        for EffectTemplate { name, entries, .. } in &self.templates {
            if let Some(entry) = entries.iter().find(|entry| !is_registered(&entry.modifier)) {
                return Err(BuildError::unregistered(name, "modifier", entry.modifier.name));
            }
        }
        let by_name = self.templates.into_iter().map(|it| (name_hash(&it.name), it)).collect();
        let modifiers = self.kinds.iter().flat_map(|kind| &kind.definitions).copied().collect();
        schema.set_content(Templates { modifiers, by_name, faction_effects: self.faction_effects });
        let install = |KindSetup { name, capacity, mut definitions, install }| {
            // Two plugins may share a modifier, if they agree on its base.
            definitions.shared_sort_by_key(|it| (it.name, it.base));
            definitions.dedup();
            BuildError::unless_unique("modifier", definitions.iter().map(|it| it.name))?;
            let what = format!("modifiers of `{name}`");
            BuildError::unless_within(&what, definitions.len(), capacity)?;
            Ok(install(definitions, schema))
        };
        self.kinds.into_iter().map(install).collect()
    }
}
