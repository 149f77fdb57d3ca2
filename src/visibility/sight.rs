//! Sight systems: plain functions that decide who knows each entity, and how well.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

use super::SharedSight;
use crate::ecs::{ColumnSet, Global, Key, LevelTable, Levels, Reads, SlotEntry, Workers};
use crate::ecs::{
    Entities, Faction, FactionSet, Id, Kind, KindInfo, Level, Schema, Settled, Slot, SlotSet,
};
use crate::num::Tick;

/// The state of a sight system, with its type erased.
trait SightState: Any + Send + Sync {
    fn fork(&self) -> Box<dyn SightState>;
}

impl<S: Any + Clone + Send + Sync> SightState for S {
    fn fork(&self) -> Box<dyn SightState> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn SightState> {
    fn clone(&self) -> Self {
        (**self).fork()
    }
}

type RunSight = dyn Fn(&mut dyn Any, &Settled<'_>, &mut Sight<'_>) + Send + Sync;

#[derive(Clone)]
pub(crate) struct SightSystem {
    new_state: fn() -> Box<dyn SightState>,
    run: Arc<RunSight>,
}

impl SightSystem {
    pub fn new<S: Any + Clone + Default + Send + Sync>(
        run: impl Fn(&mut S, &Settled<'_>, &mut Sight<'_>) + Send + Sync + 'static,
    ) -> Self {
        Self {
            new_state: || Box::new(S::default()),
            run: Arc::new(move |state, world, sight| {
                run(state.downcast_mut().expect("it was made for this system"), world, sight);
            }),
        }
    }
}

/// An entity that a faction has seen in passing. The order is that in which handles are given.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Glimpse {
    pub kind: usize,
    pub key: Key,
    pub faction: Faction,
    pub level: Level,
    pub slot: Slot,
}

/// Where a sight system records who knows which entity.
///
/// What a system grants for an entity stands until it calls [`of`](Self::of) for that entity
/// again, so it need only revisit what [changed](crate::Values::changes). A faction's level is the
/// highest that any sight system grants, the world [reveals](crate::Entities::reveal), or another
/// faction [shares](crate::Entities::share_sight). An entity's owner always has the last level.
/// [`Sim::check_caches`](crate::Sim::check_caches) finds a system that missed a change. Within one tick, a
/// system is not run for changes to components that it does not read.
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
    /// The kind and slot of the entity whose grants are in `draft`.
    drafted: Option<(usize, Slot)>,
    draft: &'a mut Levels,
    glimpses: &'a mut Vec<Glimpse>,
}

impl Sight<'_> {
    /// Withdraws what this system has granted for an entity, so that it can grant afresh.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[inline]
    #[track_caller]
    pub fn of<K: Kind>(&mut self, id: impl Into<Id<K>>) -> Grants<'_> {
        self.of_key(self.world.schema.kind::<K>().index, id.into().0)
    }

    #[inline]
    pub(super) fn of_key(&mut self, kind: usize, key: Key) -> Grants<'_> {
        self.of_slot(kind, self.world.entity_tables[kind].find(key).map(|it| it.0))
    }

    /// The slot must be a living entity's. Without one, nothing is granted.
    #[inline]
    pub(super) fn of_slot(&mut self, kind: usize, slot: Option<Slot>) -> Grants<'_> {
        self.store_draft();
        let schema = &self.world.schema;
        self.drafted = slot.map(|it| (kind, it));
        Grants {
            levels: self.draft,
            highest: schema.highest_grant(),
            factions: schema.factions.len(),
        }
    }

    /// What this system has granted for an entity, in order of faction. A system can add to that, or pass it
    /// on to another entity, without working it out again. This is a cache, not state: after a load or a
    /// rollback the grants must still follow from the world, which [`Sim::check_caches`](crate::Sim::check_caches)
    /// tests.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[inline]
    #[track_caller]
    pub fn granted<K: Kind>(
        &mut self,
        id: impl Into<Id<K>>,
    ) -> impl Iterator<Item = (Faction, Level)> {
        self.store_draft();
        let kind = self.world.schema.kind::<K>().index;
        let slot = self.world.entity_tables[kind].slot(id.into().0);
        self.granted[kind].row(slot.unwrap_or(Slot::MAX)).listed()
    }

    /// Leaves a faction a memory of an entity at `level`, as if it had seen it and lost sight of it again. The memory
    /// is of the entity as it was before the latest changes, so decide by its [old values](crate::Change::before).
    ///
    /// # Panics
    /// If the kind was never registered.
    #[track_caller]
    pub fn glimpse<K: Kind>(&mut self, id: impl Into<Id<K>>, faction: Faction, level: Level) {
        let kind = self.world.schema.kind::<K>().index;
        if let Some(slot) = self.world.entity_tables[kind].slot(id.into().0) {
            self.glimpse_slot(kind, slot, faction, level);
        }
    }

    pub(super) fn glimpse_slot(&mut self, kind: usize, slot: Slot, faction: Faction, level: Level) {
        let (schema, table) = (&self.world.schema, &self.world.entity_tables[kind]);
        if faction.index() < schema.factions.len() {
            let (key, level) = (table.slot_entries[slot].key, level.min(schema.highest_grant()));
            self.glimpses.push(Glimpse { kind, key, faction, level, slot });
        }
    }

    /// Most entities are granted what they had, and those need no further work.
    fn store_draft(&mut self) {
        if let Some((kind, slot)) = self.drafted.take()
            && self.granted[kind].row(slot) != self.draft
        {
            self.granted[kind].row_mut(slot).clone_from(self.draft);
            self.revisited[kind].insert(slot);
        }
        self.draft.clear();
    }
}

/// Grants knowledge of one entity. A grant of the owner's level is lowered to the level below it.
pub struct Grants<'a> {
    levels: &'a mut Levels,
    highest: Level,
    factions: usize,
}

impl Grants<'_> {
    /// Lets one faction know the entity at `level`.
    #[inline]
    pub fn grant(&mut self, level: Level, faction: Faction) -> &mut Self {
        if faction.index() < self.factions {
            self.levels.raise(faction, level.min(self.highest));
        }
        self
    }

    /// Lets each of `factions` know the entity at `level`.
    #[inline]
    pub fn grant_all(&mut self, level: Level, factions: &FactionSet) -> &mut Self {
        factions.iter().for_each(|faction| _ = self.grant(level, faction));
        self
    }
}

/// What one sight system has granted.
#[derive(Clone)]
struct SystemGrants {
    /// By kind, the levels, and the slots in which the latest run changed them.
    tables: Vec<LevelTable>,
    revisited: Vec<SlotSet>,
    draft: Levels,
    /// If its last run read nothing that had changed, what it read. Until some of that changes, or an entity
    /// or the tick does, another run would be the same.
    idle: Option<ColumnSet>,
    state: Box<dyn SightState>,
    glimpses: Vec<Glimpse>,
}

/// What each sight system has granted.
#[derive(Clone)]
pub(super) struct Granted {
    by_system: Vec<SystemGrants>,
    /// By kind, the slots whose levels may have changed.
    pub revisited: Vec<SlotSet>,
    /// What the latest run says that factions have seen in passing.
    pub glimpses: Vec<Glimpse>,
    last_run: Tick,
}

impl Granted {
    pub fn new(schema: &Schema, systems: &[SightSystem]) -> Self {
        let no_slots = || schema.kinds.iter().map(|_| SlotSet::default()).collect();
        let no_grants = |system: &SightSystem| SystemGrants {
            state: (system.new_state)(),
            glimpses: Vec::new(),
            tables: vec![LevelTable::default(); schema.kinds.len()],
            revisited: no_slots(),
            draft: Levels::default(),
            idle: None,
        };
        Self {
            by_system: systems.iter().map(no_grants).collect(),
            glimpses: Vec::new(),
            last_run: Tick(0),
            revisited: no_slots(),
        }
    }

    /// Runs the systems whose inputs have changed, side by side.
    pub fn run(&mut self, systems: &[SightSystem], world: Settled<'_>, workers: &Workers) {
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
                self.by_system.iter_mut().for_each(|it| it.tables[kind].clear(slot));
            }
        }
        let is_new_tick =
            std::mem::replace(&mut self.last_run, world.entities.tick) != world.entities.tick;
        let is_any_dirty = world.entities.entity_tables.iter().any(|it| !it.dirty.is_empty());
        let changed = ColumnSet::of(world.entities.marks.fresh_columns());
        // Modifiers and passings are in no column, so a system that reads them reads all columns.
        let is_quiet =
            |read: &ColumnSet| !is_any_dirty && !read.overlaps(changed) && *read != ColumnSet::ALL;
        let all = systems.iter().zip(&mut self.by_system);
        let due = all.filter(|(_, it)| is_new_tick || !it.idle.as_ref().is_some_and(is_quiet));
        workers.for_each(
            due,
            |(system, SystemGrants { tables, revisited, draft, idle, state, glimpses })| {
                let (granted, reads) = (tables, Reads::default());
                let mut sight = Sight {
                    world: world.entities,
                    granted,
                    revisited,
                    drafted: None,
                    draft,
                    glimpses,
                };
                (system.run)(&mut **state, &world.noting(&reads), &mut sight);
                sight.store_draft();
                *idle = Some(reads.columns()).filter(is_quiet);
            },
        );
        for system in &mut self.by_system {
            self.glimpses.append(&mut system.glimpses);
            for (all, own) in self.revisited.iter_mut().zip(&mut system.revisited) {
                if !own.is_empty() {
                    all.insert_all(own);
                    own.clear();
                }
            }
        }
    }

    /// Makes every system run the next time. Call it when content has changed.
    pub fn wake(&mut self) {
        self.by_system.iter_mut().for_each(|it| it.idle = None);
    }

    /// The level that each sight system has granted a faction for an entity.
    pub fn to(&self, faction: Faction, kind: usize, slot: Slot) -> impl Iterator<Item = Level> {
        self.by_system.iter().map(move |it| it.tables[kind].level(slot, faction))
    }

    /// Returns a function that works out every faction's level for the entity of a kind in a slot. It
    /// combines sight, reveals, ownership and sharing.
    #[inline]
    pub fn combined<'a>(
        &'a self,
        world: &'a Entities,
        kind: &'a KindInfo,
    ) -> impl Fn(Slot, &mut Levels) + use<'a> {
        let (entity_table, schema) = (&world.entity_tables[kind.index], &*world.schema);
        let shares = Settled::new(world).get::<SharedSight>(Global::ID).map(|it| &it.shares);
        move |slot, levels| {
            let SlotEntry { entity: Some(_), owner, .. } = entity_table.slot_entries[slot] else {
                return levels.clear();
            };
            levels.reset_to(kind.floor);
            let granted = self.by_system.iter().map(|it| &it.tables[kind.index]);
            let rows = granted.chain([&entity_table.revealed]).map(|table| table.row(slot));
            rows.filter(|row| !row.is_empty()).for_each(|row| levels.raise_to(row));
            owner.into_iter().for_each(|owner| levels.raise(owner, schema.top_level()));
            if let Some(shares) = shares {
                let shared = shares.iter().filter_map(|(&(to, from), &up_to)| {
                    let level = levels.of(from).min(up_to).min(schema.highest_grant());
                    (level > kind.floor).then_some((to, level))
                });
                let shared: SmallVec<[_; 64]> = shared.collect();
                shared.into_iter().for_each(|(to, level)| levels.raise(to, level));
            }
        }
    }
}
