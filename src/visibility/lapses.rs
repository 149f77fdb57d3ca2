//! The stock rule of forgetting, by age and by place, and its index of the memories that it may apply to.

use std::any::TypeId;

use smallvec::SmallVec;

use super::{EntityRule, Entry, KnowledgeChange, View};
use crate::ecs::{DueQueue, Faction, FastMap, Level};
use crate::num::Tick;

/// With more changes than this between two ticks, every memory is checked.
const MOST_UNCHECKED: usize = 1 << 22;

/// When the memories of a kind are forgotten.
#[derive(Clone)]
pub(crate) enum ForgetRule {
    /// A game's own rule. Nothing is known of what it reads, so it is asked of every memory on every tick.
    Asked(EntityRule<bool>),
    Lapsing(Box<Lapses>),
}

/// A faction, and its handle for an entity.
type Held = (Faction, u32);

/// A number for each `Held`. Hash tables pick a bucket by the low bits, so the faction is in those too.
fn key_of((faction, handle): Held) -> u64 {
    u64::from(faction) << 32 ^ u64::from(handle) ^ u64::from(faction) << 9
}

#[derive(Clone)]
pub(crate) struct Lapses {
    days: u32,
    level: Level,
    place_kind: TypeId,
    /// Gives the handle of a memory's place.
    place_of: EntityRule<Option<u32>>,
    /// By faction and place, the memories that were there when they were last checked.
    in_place: FastMap<u64, SmallVec<[u32; 4]>>,
    /// When each of those memories grows too old, with its place.
    ageing: DueQueue<(Held, u32)>,
    /// The memories to check after the next tick.
    pub(super) unchecked: Vec<Held>,
    /// Whether the index lacks memories, since they have been loaded or rolled back.
    pub(super) is_incomplete: bool,
}

impl Lapses {
    pub fn new(
        (days, level): (u32, Level),
        place_kind: TypeId,
        place_of: EntityRule<Option<u32>>,
    ) -> Box<Self> {
        let (in_place, ageing, unchecked) = Default::default();
        let is_incomplete = true;
        Box::new(Self {
            days,
            level,
            place_kind,
            place_of,
            in_place,
            ageing,
            unchecked,
            is_incomplete,
        })
    }

    pub(super) fn place_kind(&self) -> TypeId {
        self.place_kind
    }

    /// Follows changes to what factions know of the entities of `kind`, and of the places of `place_kind`.
    pub(super) fn note(&mut self, changes: &[KnowledgeChange], [kind, place_kind]: [usize; 2]) {
        for &KnowledgeChange { faction, kind: its_kind, handle, .. } in changes {
            if usize::from(its_kind) == kind {
                self.unchecked.push((faction, handle));
            }
            if usize::from(its_kind) == place_kind
                && let Some(there) = self.in_place.remove(&key_of((faction, handle)))
            {
                self.unchecked.extend(there.into_iter().map(|it| (faction, it)));
            }
        }
        // A paused match can run any number of steps before its next tick.
        if self.unchecked.len() > MOST_UNCHECKED {
            self.is_incomplete = true;
            self.unchecked.clear();
        }
    }

    pub(super) fn clear(&mut self) {
        self.in_place.clear();
        self.ageing = DueQueue::default();
    }

    /// Adds the memories that may have grown too old to those to check, and puts them all in order.
    pub(super) fn add_aged(&mut self, now: Tick) {
        while let Some((held @ (faction, handle), place)) = self.ageing.pop_due(now) {
            let key = key_of((faction, place));
            if let Some(there) = self.in_place.get_mut(&key) {
                there.retain(|it| *it != handle);
                if there.is_empty() {
                    self.in_place.remove(&key);
                }
            }
            self.unchecked.push(held);
        }
        self.unchecked.sort_unstable();
        self.unchecked.dedup();
    }

    /// Whether a memory is to be forgotten. If not, it is indexed until something may change that.
    pub(super) fn check(&mut self, view: &View<'_>, handle: u32, entry: Entry) -> bool {
        let (now, since) = (view.now(), entry.state.memory_tick());
        let place_kind = view.schema.kind_index(self.place_kind).expect("the rule declares it");
        let is_out_of_sight = |&place: &u32| {
            view.entry(place_kind, place).is_some_and(|it| it.state.level() < self.level)
        };
        let place = (self.place_of)(view, handle, entry).filter(is_out_of_sight);
        let Some(place) = place.filter(|_| now.days_since(since) <= self.days) else { return true };
        let there = self.in_place.entry(key_of((view.faction(), place))).or_default();
        if !there.contains(&handle) {
            there.push(handle);
        }
        let due = (since + now.calendar().ticks_in(self.days)).max(now.tick() + 1);
        self.ageing.set(due, ((view.faction(), handle), place));
        false
    }
}
