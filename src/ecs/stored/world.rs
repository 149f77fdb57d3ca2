//! Every entity of a match, in a save.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::translation::match_names;
use super::{Migrations, RowError, SaveProblem, StoredValues, Translation};
use crate::ecs::{
    Component, Entities, Faction, Global, Key, Kind, KindInfo, Level, MatchStatus, Schema,
};
use crate::num::{Date, Seed, Tick};

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredWorld {
    seed: [u64; 2],
    pub(super) tick: Tick,
    start: Date,
    /// The day on which each month begins, and the ticks in a day.
    calendar: (Vec<u32>, u32),
    pub(super) causes: BTreeMap<(u64, u64), u32>,
    factions: Vec<String>,
    levels: Vec<String>,
    pub(super) kinds: Vec<StoredKind>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredKind {
    name: String,
    scenario: Vec<String>,
    /// The living entities. The components' rows are in this order.
    pub(super) entities: Vec<Key>,
    pub(super) revealed: Vec<(Key, Faction, Level)>,
    pub(super) components: Vec<StoredValues>,
}

impl StoredWorld {
    pub fn of(world: &Entities) -> Result<Self, SaveProblem> {
        let schema = &*world.schema;
        let kinds = schema.kinds.iter().map(|kind| StoredKind::of(world, kind));
        Ok(Self {
            seed: world.seed.words(),
            tick: world.tick,
            start: schema.calendar.date(Tick(0)),
            calendar: schema.calendar.shape(),
            causes: world.causes(),
            factions: schema.scenario_factions().to_vec(),
            levels: schema.levels.clone(),
            kinds: kinds.collect::<Result<_, _>>()?,
        })
    }

    pub fn seed(&self) -> Seed {
        Seed::from_words(self.seed)
    }

    /// Matches the save's names with a game's.
    pub fn translation(&self, schema: &Schema) -> Result<Translation, SaveProblem> {
        let mut translation = Translation {
            factions: match_names("faction", &self.factions, schema.scenario_factions())?,
            scenario_factions: schema.scenario_factions().len(),
            levels: match_names("knowledge level", &self.levels, &schema.levels)?,
            kinds: Vec::new(),
            public_ids: vec![Vec::new(); schema.kinds.len()],
        };
        for StoredKind { name, scenario, entities, .. } in &self.kinds {
            let kind = schema.kinds.iter().find(|kind| kind.name == name);
            if let Some(kind) = kind {
                translation.public_ids[kind.index] =
                    match_names(name, scenario, schema.scenario_names(kind))?;
            } else if !entities.is_empty() && !schema.content::<Migrations>().retired.contains(name)
            {
                return Err(SaveProblem::missing("kind", name));
            }
            translation.kinds.push(kind.map(|kind| kind.index));
        }
        let start = schema.calendar.date(Tick(0));
        if self.start != start {
            let cause = format!("it starts on {}, and the game on {start}", self.start);
            return Err(SaveProblem::unusable("the calendar", cause));
        } else if self.calendar != schema.calendar.shape() {
            return Err(SaveProblem::unusable("the calendar", "the game's months or days differ"));
        }
        Ok(translation)
    }

    /// The game's schema with the stored match's settings, factions and result.
    pub fn schema_for(&self, game: &Arc<Schema>) -> Result<Arc<Schema>, SaveProblem> {
        let (mut status, unusable) =
            (MatchStatus::default(), |it| SaveProblem::unusable("the match's status", it));
        let global =
            self.kinds.iter().filter(|it| it.name == Global::NAME).flat_map(|it| &it.components);
        for stored in global.filter(|it| it.name == MatchStatus::NAME) {
            let read = stored.read(1, (game, &Translation::default()), &mut |_, it| status = it);
            read.map_err(|RowError(_, cause)| unusable(cause))?;
        }
        game.with_status(&status).map_err(unusable)
    }

    /// A world that is yet to settle. Scenario entities and components that the save has never
    /// heard of are as they are in `fresh`.
    pub fn restore(
        &self,
        (schema, fresh): (&Arc<Schema>, &Entities),
        translation: &Translation,
    ) -> Result<Entities, SaveProblem> {
        let mut world = Entities::new(schema.clone(), self.seed());
        (world.tick, world.causes_this_tick) =
            (self.tick, self.causes.clone().into_iter().collect());
        for kind in &schema.kinds {
            let stored = self.kinds.iter().rfind(|it| it.name == kind.name);
            let read =
                stored.map_or(Ok(Vec::new()), |it| it.restore(&mut world, kind, translation))?;
            let mut is_new = vec![true; schema.scenario_names(kind).len()];
            translation.public_ids[kind.index].iter().for_each(|&it| is_new[it as usize] = false);
            for &component in &kind.components {
                let is_unheard_of = |slot: &usize| is_new[*slot] || !read.contains(&component);
                for slot in (0..is_new.len()).filter(is_unheard_of) {
                    let Some(entity) = world.entity_tables[kind.index].slot_entries[slot].entity
                    else {
                        continue;
                    };
                    fresh.columns[component].copy_to(slot, &mut world.hecs, entity);
                    world.marks.touch(component, slot);
                }
            }
        }
        world.store_status();
        Ok(world)
    }
}

impl StoredKind {
    fn of(world: &Entities, kind: &KindInfo) -> Result<Self, SaveProblem> {
        let (schema, entity_table) = (&*world.schema, &world.entity_tables[kind.index]);
        let (slots, entities): (Vec<_>, Vec<_>) =
            entity_table.in_key_order().map(|(slot, key, _)| (slot, key)).unzip();
        let revealed = slots.iter().zip(&entities).flat_map(|(&slot, &key)| {
            entity_table
                .revealed
                .row(slot)
                .listed()
                .map(move |(faction, level)| (key, faction, level))
        });
        let components = kind.components.iter().map(|&it| world.columns[it].store(&slots, schema));
        Ok(Self {
            name: kind.name.into(),
            scenario: schema.scenario_names(kind).iter().map(String::from).collect(),
            revealed: revealed.collect(),
            components: components.collect::<Result<_, _>>()?,
            entities,
        })
    }

    /// Restores the kind's entities, and returns the components that the save holds for them.
    fn restore(
        &self,
        world: &mut Entities,
        kind: &KindInfo,
        translation: &Translation,
    ) -> Result<Vec<usize>, SaveProblem> {
        let schema = world.schema.clone();
        let invalid = |what| SaveProblem::unusable(format!("the kind `{}`", kind.name), what);
        let keys = self.entities.iter().map(|&key| translation.key(kind, key));
        let keys: Vec<Key> =
            keys.collect::<Option<_>>().ok_or_else(|| invalid("an entity has no name"))?;
        let created = schema.scenario_names(kind).len() as u32..kind.public_count();
        for index in translation.public_ids[kind.index].iter().copied().chain(created) {
            world.remove_entity(kind.index, Key::public(kind.name, index));
        }
        for &key in &keys {
            if world.entity_tables[kind.index].find(key).is_some() {
                return Err(invalid("an entity is listed twice"));
            }
            world.add_entity(kind.index, key);
        }
        for &(key, faction, level) in &self.revealed {
            let (key, to) = (translation.key(kind, key), translation.apply(&faction, &schema).ok());
            let reveal =
                |(key, to)| world.set_revealed(kind.index, key, to, translation.level(level));
            if !key.zip(to).is_some_and(reveal) {
                return Err(invalid("a revealed entity or its faction does not exist"));
            }
        }
        let rows = Vec::from_iter(
            keys.iter().filter_map(|&key| world.entity_tables[kind.index].find(key)),
        );
        let mut read = Vec::new();
        for stored in &self.components {
            let named = |name: &str| {
                kind.components.iter().copied().find(|&it| schema.components[it].name == name)
            };
            let Some(component) =
                stored.reader(&format!("{} component", kind.name), &schema, named)?
            else {
                continue;
            };
            let (hecs, touched) = (&mut world.hecs, world.marks.touched_mut(component));
            let restored = world.columns[component].restore(
                stored,
                &rows,
                (hecs, touched),
                (&schema, translation),
            );
            restored.map_err(|RowError(row, cause)| {
                let entity = keys.get(row).map(|&key| kind.key_name(key)).unwrap_or_default();
                SaveProblem::unusable(format!("`{}` of {} {entity}", stored.name, kind.name), cause)
            })?;
            read.push(component);
        }
        Ok(read)
    }
}
