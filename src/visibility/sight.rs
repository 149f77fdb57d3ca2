//! Sight systems: plain functions that decide who knows each entity, and how well.

use super::levels::LevelTable;
use crate::ecs::{Entities, Faction, FactionSet, Id, Kind, Level, Schema, Settled, Slot, SlotSet};

pub(crate) type SightSystem = Box<dyn Fn(&Settled<'_>, &mut Sight<'_>) + Send + Sync>;

/// Where a sight system records who knows which entity.
///
/// What a system grants for an entity stands until it calls [`of`](Self::of) for that entity
/// again, so it need only revisit what [changed](crate::Values::changes). A faction's level is the
/// highest that any sight system grants. An entity's owner always has the last level.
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
    /// Withdraws what this system granted for an entity, and lets it grant anew.
    #[inline]
    #[track_caller]
    pub fn of<K: Kind>(&mut self, id: impl Into<Id<K>>) -> Grants<'_> {
        let kind = self.world.schema.kind::<K>().index;
        let levels = self.granted[kind].levels;
        let Some((slot, _)) = self.world.rosters[kind].find(id.into().0) else {
            return Grants { row: &mut [], levels };
        };
        self.revisited[kind].insert(slot);
        let row = self.granted[kind].row_mut(slot);
        row.fill(0);
        Grants { row, levels }
    }
}

/// Grants knowledge of one entity. The owner's level cannot be granted; the one below it is.
pub struct Grants<'a> {
    row: &'a mut [u64],
    levels: usize,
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
        let plane = usize::from(level.0).min(self.levels - 1).checked_sub(1);
        if let Some(granted) = plane.and_then(|plane| self.row.get_mut(word * self.levels + plane))
        {
            *granted |= bits;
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
            by_system: vec![vec![LevelTable::new(schema); schema.kinds.len()]; systems],
            revisited: schema.kinds.iter().map(|_| SlotSet::default()).collect(),
        }
    }

    pub fn run(&mut self, systems: &[SightSystem], world: Settled<'_>) {
        for (kind, roster) in world.entities.rosters.iter().enumerate() {
            self.revisited[kind].clear();
            self.revisited[kind].extend(roster.stirred.iter());
            for slot in roster.stirred.iter().filter(|&it| roster.occupants[it].entity.is_none()) {
                self.by_system.iter_mut().for_each(|tables| tables[kind].row_mut(slot).fill(0));
            }
        }
        for (system, granted) in systems.iter().zip(&mut self.by_system) {
            let revisited = &mut self.revisited;
            system(&world, &mut Sight { world: world.entities, granted, revisited });
        }
    }

    /// For one entity and 64 factions, who has at least each level, lowest first.
    #[inline]
    pub fn levels(
        &self,
        world: &Entities,
        kind: usize,
        slot: Slot,
        word: usize,
    ) -> [u64; Level::LIMIT] {
        let (schema, occupant) = (&world.schema, world.rosters[kind].occupants[slot]);
        let mut levels = [0; Level::LIMIT];
        if occupant.entity.is_none() {
            return levels;
        }
        for tables in &self.by_system {
            levels.iter_mut().zip(tables[kind].word(slot, word)).for_each(|(all, one)| *all |= one);
        }
        if let Some(owner) = occupant.owner.filter(|owner| owner.index() / 64 == word) {
            levels[schema.levels.len() - 1] = 1 << (owner.index() % 64);
        }
        if let Some(floor) = schema.kinds[kind].floor.0.checked_sub(1) {
            levels[usize::from(floor)] = u64::MAX;
        }
        let existing = u64::MAX >> (64 - (schema.factions.len() - word * 64).min(64));
        levels.iter_mut().rev().fold(0, |higher, level| {
            *level = (*level | higher) & existing;
            *level
        });
        levels
    }
}
