//! Knowledge that passes between factions: shared sight, and maps that are given or lost.

use std::collections::BTreeMap;

use fogline_macros::Component;
use serde::{Deserialize, Serialize};

use super::contacts::Contact;
use super::sight::Glimpse;
use super::{Entry, Knowledge, KnowledgeChange, KnowledgeState, View};
use crate::ecs::{Disclosure, Entities, Faction, Global, Key, Kind, KindInfo, Level, LevelDrop};

/// The highest level that is shared, for each pair of a receiver and a giver.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
pub(crate) struct SharedSight {
    pub(super) shares: BTreeMap<(Faction, Faction), Level>,
}

impl Entities {
    /// From now on, lets `to` know each entity as well as `from` does, up to a level.
    /// [`Level::UNKNOWN`] ends that, and leaves the usual memories.
    ///
    /// The receiver does not pass shared sight on to others, and the owner's level is never shared.
    pub fn share_sight(&mut self, from: Faction, to: Faction, up_to: Level) {
        let mut all = self.get::<SharedSight>(Global::ID).unwrap_or_default();
        all.shares.insert((to, from), up_to.min(self.schema.highest_grant()));
        let exists = |faction: Faction| faction.index() < self.schema.factions.len();
        all.shares
            .retain(|&(to, from), level| *level != Level::UNKNOWN && exists(to) && exists(from));
        self.insert(Global::ID, all);
    }

    /// Gives `to`, as dated memories, what `from` knew and remembered of a kind before the present command
    /// or tick began, up to a level below the owner's. `to` keeps its own memories where they are newer.
    ///
    /// Memories above that level are not given. Nor are the references in a memory, or a remembered
    /// component with a [`PerFaction`](crate::PerFaction) field.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[track_caller]
    pub fn give_map<K: Kind>(&mut self, from: Faction, to: Faction, up_to: Level) {
        let (kind, up_to) = (self.schema.kind::<K>().index, up_to.min(self.schema.highest_grant()));
        if from.max(to).index() < self.schema.factions.len() {
            self.disclosures.push(Disclosure::Map { kind, from, to, up_to });
        }
    }

    /// Makes a faction forget all that it remembers of a kind.
    ///
    /// # Panics
    /// If the kind was never registered.
    #[track_caller]
    pub fn lose_map<K: Kind>(&mut self, faction: Faction) {
        if faction.index() < self.schema.factions.len() {
            self.disclosures
                .push(Disclosure::LossOfMap { kind: self.schema.kind::<K>().index, faction });
        }
    }
}

impl Knowledge {
    /// Applies the queued maps, losses of maps and reports. Levels must still be those of the last
    /// settling.
    pub fn disclose(&mut self, world: &mut Entities) {
        let mut disclosures = std::mem::take(&mut world.disclosures);
        for disclosure in disclosures.drain(..) {
            match disclosure {
                Disclosure::Map { kind, from, to, up_to } => {
                    self.copy_map(world, &world.schema.kinds[kind], [from, to], up_to);
                }
                Disclosure::LossOfMap { kind, faction } => {
                    self.forget_all(world, faction, kind);
                }
                Disclosure::Report { report, about } => self.deliver(world, report, about),
            }
        }
        world.disclosures = disclosures;
    }

    fn copy_map(
        &mut self,
        world: &Entities,
        kind: &KindInfo,
        [from, to]: [Faction; 2],
        up_to: Level,
    ) {
        let with_key =
            |(handle, entry)| Some((self.key_of_handle(world, from, kind, handle)?, entry));
        let mut entries = Vec::from_iter(
            View::on_server(world, self, from).entries(kind.index).filter_map(with_key),
        );
        // The receiver's new handles must not tell in what order the giver met them.
        entries.sort_unstable_by_key(|&(key, _)| key);
        entries.into_iter().for_each(|it| self.give_memory(world, kind, it, (to, up_to)));
    }

    /// Leaves memories of what sight systems say that factions have seen in passing. Levels must still be those of the
    /// last settling.
    pub(super) fn remember_glimpses(&mut self, world: &Entities) {
        let mut glimpses = std::mem::take(&mut self.granted.glimpses);
        glimpses.sort_unstable();
        glimpses.dedup();
        for Glimpse { kind, key, faction, level, slot } in glimpses.drain(..) {
            let (state, live_at) = (KnowledgeState::default().at(level), slot as u32);
            let entry = Entry { state, kind: kind as u32, live_at, memory_row: 0 };
            self.give_memory(world, &world.schema.kinds[kind], (key, entry), (faction, level));
        }
        self.granted.glimpses = glimpses;
    }

    /// Gives a faction a memory of what an entry shows up to a level, if that is news to it.
    fn give_memory(
        &mut self,
        world: &Entities,
        kind: &KindInfo,
        (key, entry): (Key, Entry),
        (to, up_to): (Faction, Level),
    ) {
        let handle = self.contacts(to, kind.index).handle(key);
        let own = handle
            .and_then(|it| View::on_server(world, self, to).entry(kind.index, it))
            .unwrap_or_default();
        let Some((state, memory_row)) =
            self.copy_memory(world, kind, (key, entry), (to, own.state), up_to)
        else {
            return;
        };
        let handle =
            handle.unwrap_or_else(|| self.contacts_mut(to, kind.index).give_next_handle(key));
        let contact = Contact { state, slot: own.live_at, memory_row };
        self.update_contact((to, kind.index, handle, key), world.logged_step, |_| contact);
        self.changes.push(KnowledgeChange {
            faction: to,
            kind: kind.index as u16,
            handle,
            only_lost_sight: false,
        });
    }

    /// Copies the giver's entry into a memory for the receiver. Returns the receiver's new knowledge state
    /// and the memory's row, or `None` if the entry tells the receiver nothing new.
    fn copy_memory(
        &mut self,
        world: &Entities,
        kind: &KindInfo,
        (key, entry): (Key, Entry),
        (to, own): (Faction, KnowledgeState),
        up_to: Level,
    ) -> Option<(KnowledgeState, u32)> {
        let given = entry.state;
        let is_remembered = given.has_memory() && given.memory_level() <= up_to;
        let (tick, level) = match is_remembered {
            true => (given.memory_tick(), given.memory_level()),
            false => (self.seen_at, given.level().min(up_to)),
        };
        let is_newer = !own.has_memory() || (tick, level) > (own.memory_tick(), own.memory_level());
        if !is_newer || kind.memory_thresholds & own.level().steps_to(level) == 0 {
            return None;
        }
        let row = self.add_memory_row(kind.index, key);
        let mut memories = std::mem::take(&mut self.memories[kind.index]);
        let mut fall = [LevelDrop {
            key,
            slot: entry.live_at,
            row,
            faction: to,
            from: level,
            to: own.level(),
            is_loss: is_remembered,
        }];
        if is_remembered {
            memories.copy_for_another(entry.memory_row, row);
        } else {
            memories.remember(&mut fall, world, &View::on_server(world, self, to));
        }
        if !fall[0].is_loss {
            memories.abandon_row(row);
        }
        self.memories[kind.index] = memories;
        fall[0].is_loss.then_some((KnowledgeState::remembering(tick, level).at(own.level()), row))
    }
}
