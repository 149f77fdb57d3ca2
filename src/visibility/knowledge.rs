//! What every faction knows, and how that follows sight.

use super::contacts::Contacts;
use super::levels::{LevelTable, level_in};
use super::sight::Granted;
use super::{EntityRule, SightSystem, Stamp, View};
use crate::ecs::{
    BitWriter, Entities, Faction, Key, KindInfo, Lens, Level, Settled, Slot, factions_in,
};
use crate::num::Tick;

/// One faction's level for one entity is changing.
#[derive(Clone, Copy)]
struct Shift {
    key: Key,
    slot: u32,
    kind: u16,
    faction: Faction,
    from: Level,
    to: Level,
    /// The row of the memory that the fall leaves.
    memory: Option<u32>,
}

/// A faction's level or memory for an entity changed in this step.
#[derive(Clone, Copy)]
pub(crate) struct News {
    pub faction: Faction,
    pub kind: u16,
    pub handle: u32,
}

pub(crate) struct Knowledge {
    systems: Vec<SightSystem>,
    /// For each kind, when a memory is forgotten.
    forgetting: Vec<Option<EntityRule<bool>>>,
    granted: Granted,
    pub(super) levels: Vec<LevelTable>,
    /// By faction, then kind.
    contacts: Vec<Contacts>,
    pub(super) salts: Vec<u64>,
    shifts: Vec<Shift>,
    /// Factions that have just lost a handle, to which their memories may refer.
    bereft: Vec<Faction>,
    pub news: Vec<News>,
    /// The tick on which the last step ended: when the shadows were last seen.
    seen_at: Tick,
}

impl Knowledge {
    pub fn new(
        world: &Entities,
        systems: Vec<SightSystem>,
        forgetting: Vec<Option<EntityRule<bool>>>,
    ) -> Self {
        let (schema, secret) = (&*world.schema, world.seed.derive("estimates", 0));
        let contacts = |_| schema.kinds.iter().map(|kind| Contacts::new(schema, kind));
        Self {
            granted: Granted::new(schema, systems.len()),
            systems,
            forgetting,
            levels: vec![LevelTable::new(schema); schema.kinds.len()],
            contacts: schema.all_factions().flat_map(contacts).collect(),
            salts: schema.all_factions().map(|it| secret.hash([it.into(), 0, 0, 0])).collect(),
            shifts: Vec::new(),
            bereft: Vec::new(),
            news: Vec::new(),
            seen_at: world.tick,
        }
    }

    #[inline]
    pub(super) fn contacts(&self, faction: Faction, kind: usize) -> &Contacts {
        &self.contacts[faction.index() * self.levels.len() + kind]
    }

    #[inline]
    fn contacts_mut(&mut self, faction: Faction, kind: usize) -> &mut Contacts {
        &mut self.contacts[faction.index() * self.levels.len() + kind]
    }

    pub fn key_behind(&self, faction: Faction, kind: &KindInfo, handle: u32) -> Option<Key> {
        let contact = || Some(self.contacts(faction, kind.index).by_handle.get(handle)?.key);
        kind.public_key(handle).or_else(contact)
    }

    /// The factions among `wanted` that know an entity at `level` or above, with their handles.
    #[inline]
    pub fn watchers(
        &self,
        (kind, slot, key): (usize, Slot, Key),
        level: Level,
        wanted: &[u64],
        mut visit: impl FnMut(Faction, u32),
    ) {
        for (word, wanted) in wanted.iter().enumerate() {
            let at_level = self.levels[kind].word(slot, word).get(usize::from(level.0) - 1);
            for faction in factions_in(word, at_level.unwrap_or(&0) & wanted) {
                if let Some(handle) = self.contacts(faction, kind).handle(key) {
                    visit(faction, handle);
                }
            }
        }
    }

    pub fn begin_step(&mut self, now: Tick) {
        self.news.clear();
        self.seen_at = now;
    }

    /// Runs the sight systems over the world's latest changes, and moves every level to match.
    pub fn update(&mut self, world: &Entities, is_first: bool) {
        self.granted.run(&self.systems, Settled::new(world));
        self.find_shifts(world, is_first);
        let mut shifts = std::mem::take(&mut self.shifts);
        // Memories are taken before any level moves, so that they refer to what was known then.
        for shift in shifts.iter_mut().filter(|shift| shift.to < shift.from) {
            shift.memory = self.take_memory(world, shift);
        }
        // Entities that are first seen together get their handles in key order.
        let mut strangers = 0;
        for index in 0..shifts.len() {
            let shift = shifts[index];
            match self.contacts(shift.faction, shift.kind.into()).handle(shift.key) {
                Some(handle) => self.apply(world, shift, handle),
                None => (shifts[strangers], strangers) = (shift, strangers + 1),
            }
        }
        shifts[..strangers].sort_unstable_by_key(|shift| shift.key);
        for &shift in &shifts[..strangers] {
            let handle =
                self.contacts_mut(shift.faction, shift.kind.into()).handle_or_next(shift.key);
            self.apply(world, shift, handle);
        }
        shifts.clear();
        self.shifts = shifts;
        self.drop_lost_references(world);
    }

    fn find_shifts(&mut self, world: &Entities, is_first: bool) {
        for (kind, table) in self.levels.iter_mut().enumerate() {
            for slot in self.granted.revisited[kind].iter() {
                let key = world.rosters[kind].occupants[slot].key;
                for word in 0..table.words {
                    let (count, new) = (table.levels, self.granted.levels(world, kind, slot, word));
                    let (old, new) =
                        (&mut table.row_mut(slot)[word * count..][..count], &new[..count]);
                    // Every faction learns of every public province; that needs no record each.
                    if is_first && key.public_index().is_some() {
                        old.copy_from_slice(new);
                    }
                    let moved = old.iter().zip(new).fold(0, |bits, (old, new)| bits | (old ^ new));
                    self.shifts.extend(factions_in(word, moved).map(|faction| Shift {
                        key,
                        slot: slot as u32,
                        kind: kind as u16,
                        faction,
                        from: level_in(old, faction),
                        to: level_in(new, faction),
                        memory: None,
                    }));
                }
            }
        }
    }

    fn take_memory(&mut self, world: &Entities, shift: &Shift) -> Option<u32> {
        let Shift { key, faction, from, to, .. } = *shift;
        let (kind, slot) = (usize::from(shift.kind), shift.slot as Slot);
        // An owner knows that its entity is gone. Others only know that they no longer see it.
        let is_own_loss = from == world.schema.top_level()
            && world.rosters[kind].occupants[slot].entity.is_none();
        if is_own_loss || world.schema.kinds[kind].memory_thresholds & to.steps_to(from) == 0 {
            return None;
        }
        let mut memories = std::mem::take(&mut self.contacts_mut(faction, kind).memories);
        let row = memories.add_row();
        let lens = Lens { level: from, key, observer: &View::on_server(world, self, faction) };
        let is_lost = memories.remember(row, world, slot, &lens, to);
        if !is_lost {
            memories.free_row(row);
        }
        self.contacts_mut(faction, kind).memories = memories;
        is_lost.then_some(row)
    }

    #[inline]
    fn apply(&mut self, world: &Entities, shift: Shift, handle: u32) {
        let Shift { key, faction, from, to, .. } = shift;
        let (kind, slot) = (usize::from(shift.kind), shift.slot as Slot);
        self.levels[kind].set_level(slot, faction, to);
        let thresholds = world.schema.kinds[kind].memory_thresholds;
        let taken = shift.memory.map(|row| (Stamp { tick: self.seen_at, level: from }, row));
        let still_tells = |(stamp, _): &(Stamp, u32)| thresholds & to.steps_to(stamp.level) != 0;
        let slot = (to != Level::UNKNOWN).then_some(slot);
        let contacts = self.contacts_mut(faction, kind);
        if !contacts.revise(handle, key, slot, |old| taken.or(old.filter(still_tells))) {
            self.bereft.push(faction);
        }
        self.news.push(News { faction, kind: shift.kind, handle });
    }

    /// Drops each memory that its kind's rule no longer wants.
    pub fn forget(&mut self, world: &Entities) {
        let first = self.news.len();
        let mut news = std::mem::take(&mut self.news);
        for (kind, rule) in self.forgetting.iter().enumerate() {
            let Some(rule) = rule else { continue };
            for faction in world.schema.all_factions() {
                let view = View::on_server(world, self, faction);
                for (handle, contact) in self.contacts(faction, kind).by_handle.iter() {
                    let entry = contact.memory.and_then(|_| view.entry(kind, handle));
                    if entry.is_some_and(|entry| rule(&view, handle, entry)) {
                        news.push(News { faction, kind: kind as u16, handle });
                    }
                }
            }
        }
        for &News { faction, kind, handle } in &news[first..] {
            let contacts = self.contacts_mut(faction, kind.into());
            let Some(&contact) = contacts.by_handle.get(handle) else { continue };
            if !contacts.revise(handle, contact.key, contact.slot.map(|it| it as Slot), |_| None) {
                self.bereft.push(faction);
            }
        }
        self.news = news;
        self.drop_lost_references(world);
    }

    /// A memory's reference to something that the faction no longer knows of becomes unknown.
    fn drop_lost_references(&mut self, world: &Entities) {
        self.bereft.sort_unstable();
        self.bereft.dedup();
        while let Some(faction) = self.bereft.pop() {
            for kind in 0..self.levels.len() {
                if self.contacts(faction, kind).memories.referring() == 0 {
                    continue;
                }
                let mut memories = std::mem::take(&mut self.contacts_mut(faction, kind).memories);
                let view = View::on_server(world, self, faction);
                for row in 0..memories.len() {
                    memories.retain_references(row, &mut |kind, handle| view.knows(kind, handle));
                }
                self.contacts_mut(faction, kind).memories = memories;
            }
        }
    }

    /// Describes an entity whose levels differ from those of sight computed afresh.
    pub fn find_stale(&self, world: &Entities) -> Option<String> {
        let mut afresh = Granted::new(&world.schema, self.systems.len());
        afresh.run(&self.systems, Settled::new(world).as_all_new());
        world.schema.kinds.iter().zip(&self.levels).find_map(|(kind, table)| {
            let (_, key, _) = world.rosters[kind.index].in_key_order().find(|&(slot, ..)| {
                (0..table.words).any(|word| {
                    !afresh
                        .levels(world, kind.index, slot, word)
                        .starts_with(table.word(slot, word))
                })
            })?;
            Some(format!("who sees {} {}", kind.name, kind.key_name(key)))
        })
    }

    pub fn write_state(&self, out: &mut BitWriter) {
        self.contacts.iter().for_each(|contacts| contacts.write_state(out));
    }
}
