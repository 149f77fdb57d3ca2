//! Sight systems: plain functions that decide who knows each entity, and how well.

use smallvec::SmallVec;

use super::SharedSight;
use crate::ecs::{
    Entities, Faction, FactionSet, Id, Kind, KindInfo, Level, Schema, Settled, Slot, SlotSet,
};
use crate::ecs::{Global, LevelTable, Levels};

pub(crate) type SightSystem = Box<dyn Fn(&Settled<'_>, &mut Sight<'_>) + Send + Sync>;

/// Where a sight system records who knows which entity.
///
/// What a system grants for an entity stands until it calls [`of`](Self::of) for that entity
/// again, so it need only revisit what [changed](crate::Values::changes). A faction's level is the
/// highest that any sight system grants, the world [reveals](crate::Entities::reveal), or another
/// faction [shares](crate::Entities::share_sight). An entity's owner always has the last level.
/// [`Sim::check_caches`](crate::Sim::check_caches) finds a system that missed a change.
///
/// ```
/// # use fogline::{Component, Faction, Kind, Level, Settled, Sight};
/// # #[derive(Kind)] struct Ship;
/// # #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// # #[component(Ship)]
/// # struct Tracker { planted_by: Faction }
/// fn trackers(world: &Settled, sight: &mut Sight) {
///     for change in world.values::<Tracker>().changes() {
///         let mut grants = sight.of(change.id);
///         if let Some(tracker) = change.after {
///             grants.grant(Level::SEEN, tracker.planted_by);
///         }
///     }
/// }
/// # fogline::Sim::builder().component::<Tracker>().sight(trackers).build()?;
/// # Ok::<(), fogline::BuildError>(())
/// ```
pub struct Sight<'a> {
    world: &'a Entities,
    granted: &'a mut [LevelTable],
    revisited: &'a mut [SlotSet],
}

impl Sight<'_> {
    /// Withdraws what this system has granted for an entity, so that it can grant afresh.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[inline]
    #[track_caller]
    pub fn of<K: Kind>(&mut self, id: impl Into<Id<K>>) -> Grants<'_> {
        let kind = self.world.schema.kind::<K>().index;
        let highest = self.world.schema.highest_grant();
        let row =
            self.world.entity_tables[kind].find(id.into().0).map_or(&mut [][..], |(slot, _)| {
                self.revisited[kind].insert(slot);
                self.granted[kind].row_mut(slot)
            });
        row.fill(Levels::default());
        Grants { row, highest }
    }
}

/// Grants knowledge of one entity. A grant of the owner's level is lowered to the level below it.
pub struct Grants<'a> {
    row: &'a mut [Levels],
    highest: Level,
}

impl Grants<'_> {
    /// Lets one faction know the entity at `level`.
    #[inline]
    pub fn grant(&mut self, level: Level, faction: Faction) -> &mut Self {
        self.add(level, faction.index() / 64, 1 << (faction.index() % 64));
        self
    }

    /// Lets each of `factions` know the entity at `level`.
    #[inline]
    pub fn grant_all(&mut self, level: Level, factions: &FactionSet) -> &mut Self {
        factions.words().iter().enumerate().for_each(|(word, &bits)| self.add(level, word, bits));
        self
    }

    #[inline]
    fn add(&mut self, level: Level, word: usize, bits: u64) {
        if let Some(granted) = self.row.get_mut(word) {
            *granted = granted.max(Levels::uniform(level.min(self.highest), bits));
        }
    }
}

/// What each sight system has granted, by kind.
pub(super) struct Granted {
    by_system: Vec<Vec<LevelTable>>,
    /// The slots whose levels may have changed.
    pub revisited: Vec<SlotSet>,
}

impl Granted {
    pub fn new(schema: &Schema, systems: usize) -> Self {
        Self {
            by_system: vec![
                vec![LevelTable::new(schema.factions.len()); schema.kinds.len()];
                systems
            ],
            revisited: schema.kinds.iter().map(|_| SlotSet::default()).collect(),
        }
    }

    pub fn run(&mut self, systems: &[SightSystem], world: Settled<'_>) {
        let is_shared_anew = !world.entities.marks
            [world.entities.schema.component::<SharedSight>().index]
            .fresh
            .is_empty();
        for (kind, entity_table) in world.entities.entity_tables.iter().enumerate() {
            self.revisited[kind].clear();
            if is_shared_anew {
                self.revisited[kind].extend(0..entity_table.slot_entries.len());
            }
            self.revisited[kind].insert_all(&entity_table.dirty);
            self.revisited[kind].insert_all(&entity_table.newly_revealed);
            for slot in entity_table
                .dirty
                .iter()
                .filter(|&it| entity_table.slot_entries[it].entity.is_none())
            {
                self.by_system.iter_mut().for_each(|tables| tables[kind].clear(slot));
            }
        }
        for (system, granted) in systems.iter().zip(&mut self.by_system) {
            // Prefetch the rows of the entities that changed, which are what a sight system mostly
            // revisits.
            for (info, marks) in world.entities.schema.components.iter().zip(&world.entities.marks)
            {
                if !granted[info.kind].is_empty() {
                    marks.fresh.iter().for_each(|slot| granted[info.kind].prefetch(slot));
                }
            }
            let revisited = &mut self.revisited;
            system(&world, &mut Sight { world: world.entities, granted, revisited });
        }
    }

    /// The level that each sight system has granted a faction for an entity.
    pub fn to(&self, faction: Faction, kind: usize, slot: Slot) -> impl Iterator<Item = Level> {
        self.by_system.iter().map(move |tables| tables[kind].level(slot, faction))
    }

    /// Returns a function from a slot and a word to the levels of that word's 64 factions, for entities of
    /// a kind. It combines sight, reveals, ownership and sharing.
    #[inline]
    pub fn combined<'a>(
        &'a self,
        world: &'a Entities,
        kind: &KindInfo,
    ) -> impl Fn(Slot, usize) -> Levels + use<'a> {
        let tables = self.by_system.iter().map(|tables| &tables[kind.index]);
        let tables = tables.chain([&world.entity_tables[kind.index].revealed]);
        let tables: SmallVec<[&LevelTable; 4]> = tables.filter(|table| !table.is_empty()).collect();
        let [floor, top] =
            [kind.floor, world.schema.top_level()].map(|it| Levels::uniform(it, u64::MAX));
        let (slot_entries, factions) =
            (&world.entity_tables[kind.index].slot_entries, world.schema.factions.len());
        let unshared = move |slot: Slot, word: usize| {
            let slot_entry = &slot_entries[slot];
            let mut levels =
                tables.iter().fold(floor, |all, table| all.max(table.word(slot, word)));
            if let Some(owner) = slot_entry.owner.filter(|owner| owner.index() / 64 == word) {
                levels = top.or_else(1 << (owner.index() % 64), levels);
            }
            let existing = u64::MAX >> (64 - (factions - word * 64).min(64));
            levels
                .or_else(if slot_entry.entity.is_some() { existing } else { 0 }, Levels::default())
        };
        let shares = Settled::new(world).get::<SharedSight>(Global::ID).map(|it| &it.shares);
        move |slot, word| {
            let Some(shares) = shares else { return unshared(slot, word) };
            let first = |word: usize| (Faction::new(word as u16 * 64), Faction::new(0));
            shares.range(first(word)..first(word + 1)).fold(
                unshared(slot, word),
                |levels, (&(to, from), &up_to)| {
                    let shared = unshared(slot, from.index() / 64)
                        .of(from)
                        .min(up_to)
                        .min(world.schema.highest_grant());
                    levels.max(Levels::uniform(shared, 1 << (to.index() % 64)))
                },
            )
        }
    }
}
