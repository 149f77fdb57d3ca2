//! Levels, handles and memories as a record's rows. A record holds levels, unlike a save, since the sight that
//! granted them may be gone when it is shown.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use smallvec::SmallVec;

use super::stored::{StoredContact, StoredKind};
use super::{Knowledge, StoredKnowledge};
use crate::ecs::{
    Entities, Faction, Key, Level, RowBatch, Rows, SaveProblem, Section, SlotSet, Tables,
};
use crate::ecs::{EntityTable, LevelTable, Levels, Translation};
use crate::num::Tick;

/// An entity's levels as bytes: the level that every faction has, and then for each faction that has more, its index
/// in two bytes and its level.
pub(crate) struct StoredLevels(SmallVec<[u8; 64]>);

impl StoredLevels {
    fn of(levels: &Levels) -> Self {
        let mut bytes = SmallVec::from_slice(&[levels.floor().0]);
        for (faction, level) in levels.listed() {
            let [low, high] = (faction.index() as u16).to_le_bytes();
            bytes.extend_from_slice(&[low, high, level.0]);
        }
        Self(bytes)
    }
}

impl Serialize for StoredLevels {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for StoredLevels {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        serde_bytes::ByteBuf::deserialize(input).map(|it| Self(it.into_vec().into()))
    }
}

/// By a save's kind, each entity's key and levels.
pub(crate) type RecordedLevels = Vec<Vec<(u64, StoredLevels)>>;

type ContactRow = (Key, Option<(Tick, Level)>);

pub(super) fn contact_key(faction: usize, handle: u32) -> u64 {
    (faction as u64) << 32 | u64::from(handle)
}

impl StoredKnowledge {
    pub fn take_rows(&mut self, out: &mut RowBatch) {
        for (kind, StoredKind { factions, memories }) in self.0.drain(..).enumerate() {
            let handles = (0..).zip(&factions).map(|(faction, it)| (faction, Some(it.0)));
            out.push(Rows::of(Section::Handles, kind, handles));
            let contacts = factions.iter().enumerate().flat_map(|(faction, (_, contacts))| {
                contacts.iter().map(move |it| (contact_key(faction, it.0), (it.1, it.2)))
            });
            let keys =
                Vec::from_iter(contacts.clone().filter(|it| it.1.1.is_some()).map(|it| it.0));
            out.push(Rows::of(Section::Contacts, kind, contacts.map(|it| (it.0, Some(it.1)))));
            out.extend(
                memories.into_iter().map(|it| Rows::new(Section::Memory, kind, keys.clone(), it)),
            );
        }
    }

    /// Undoes [`take_rows`](Self::take_rows).
    pub fn from_rows(tables: &Tables<'_>, kinds: usize) -> Result<Self, SaveProblem> {
        let of_kind = |kind| {
            let handles = tables.read::<u32>(Section::Handles, kind)?.into_iter();
            let mut factions: Vec<(u32, Vec<StoredContact>)> =
                handles.map(|it| (it.1, Vec::new())).collect();
            let mut remembered = Vec::new();
            for (key, (entity, memory)) in tables.read::<ContactRow>(Section::Contacts, kind)? {
                let (_, contacts) = factions.get_mut((key >> 32) as usize).ok_or_else(|| {
                    SaveProblem::unusable("a handle", "its faction does not exist")
                })?;
                contacts.push((key as u32, entity, memory));
                remembered.extend(memory.map(|_| key));
            }
            let memories =
                tables.of(Section::Memory, kind).iter().map(|it| it.values_for(&remembered));
            Ok(StoredKind { factions, memories: memories.collect() })
        };
        (0..kinds).map(of_kind).collect::<Result<_, _>>().map(Self)
    }
}

impl Knowledge {
    /// Starts or stops noting which contacts change.
    pub fn note_contacts(&mut self, is_on: bool) {
        self.noted_contacts = is_on.then(Vec::new);
    }

    /// The slots of a kind whose levels the latest update may have changed.
    pub fn revisited(&self, kind: usize) -> &SlotSet {
        &self.granted.revisited[kind]
    }

    pub fn level_rows(&self, world: &Entities, kind: usize, slots: &SlotSet) -> Rows {
        let rows = world.entity_tables[kind].rows_in(slots).map(|(slot, key, lives)| {
            (key, lives.then(|| StoredLevels::of(self.levels[kind].row(slot))))
        });
        Rows::of(Section::Levels, kind, rows)
    }

    pub fn recorded_levels(&self, world: &Entities) -> RecordedLevels {
        let of_kind = |(entities, levels): (&EntityTable, &LevelTable)| {
            let rows = entities.in_key_order().map(|(slot, key, _)| (key.0, levels.row(slot)));
            rows.map(|(key, it)| (key, StoredLevels::of(it))).collect()
        };
        world.entity_tables.iter().zip(&self.levels).map(of_kind).collect()
    }

    /// The rows of the contacts that have changed since the last call.
    pub fn changed_rows(
        &mut self,
        world: &Entities,
        out: &mut RowBatch,
    ) -> Result<(), SaveProblem> {
        let Some(mut noted) = self.noted_contacts.take() else { return Ok(()) };
        noted.sort_unstable();
        noted.dedup();
        for changed in noted.chunk_by(|a, b| a.0 == b.0) {
            let (info, kind) =
                (&world.schema.kinds[usize::from(changed[0].0)], usize::from(changed[0].0));
            let faction = |key: u64| Faction::new((key >> 32) as u16);
            let handles = changed
                .chunk_by(|a, b| a.1 >> 32 == b.1 >> 32)
                .map(|it| (it[0].1 >> 32, Some(self.contacts(faction(it[0].1), kind).next_handle)));
            out.push(Rows::of(Section::Handles, kind, handles));
            let (mut remembered, mut rows, mut others) = (
                Vec::with_capacity(changed.len()),
                Vec::with_capacity(changed.len()),
                Vec::with_capacity(changed.len()),
            );
            let contacts = changed.iter().map(|&(_, key)| {
                let contact = self.contacts(faction(key), kind).by_handle.get(key as u32);
                let memory = contact.filter(|it| it.state.has_memory());
                rows.extend(memory.map(|it| it.memory_row));
                if memory.is_some() { &mut remembered } else { &mut others }.push(key);
                let entity =
                    contact.and_then(|_| self.key_of_handle(world, faction(key), info, key as u32));
                let memory = memory.map(|it| (it.state.memory_tick(), it.state.memory_level()));
                (key, entity.map(|it| (it, memory)))
            });
            out.push(Rows::of::<ContactRow>(Section::Contacts, kind, contacts));
            remembered.append(&mut others);
            let memories = self.memories[kind].store(&rows, &world.schema)?;
            out.extend(
                memories
                    .into_iter()
                    .map(|it| Rows::new(Section::Memory, kind, remembered.clone(), it)),
            );
        }
        noted.clear();
        self.noted_contacts = Some(noted);
        Ok(())
    }

    /// Puts a record's levels in place of those that the game's sight grants.
    pub(super) fn restore_levels(
        &mut self,
        recorded: &RecordedLevels,
        world: &Entities,
        translation: &Translation,
    ) -> Result<(), SaveProblem> {
        let invalid =
            || SaveProblem::unusable("a level", "its faction or the level does not exist");
        let level =
            |old| Some(translation.level(Level(old))).filter(|&it| it <= world.schema.top_level());
        for (old, rows) in recorded.iter().enumerate() {
            let Some(kind) = translation.kind(old).map(|it| &world.schema.kinds[it]) else {
                continue;
            };
            for (key, StoredLevels(bytes)) in rows {
                let (floor, listed) = bytes.split_first().ok_or_else(invalid)?;
                let key = translation.key(kind, Key(*key));
                // A function of `after_upgrade` may have despawned the entity.
                let Some((slot, _)) = key.and_then(|it| world.entity_tables[kind.index].find(it))
                else {
                    continue;
                };
                let levels = self.levels[kind.index].row_mut(slot);
                levels.reset_to(level(*floor).ok_or_else(invalid)?);
                for &[low, high, known] in listed.as_chunks().0 {
                    let found = translation
                        .existing_faction(u16::from_le_bytes([low, high]).into(), &world.schema)
                        .zip(level(known));
                    let (faction, known) = found.ok_or_else(invalid)?;
                    levels.raise(faction, known);
                }
            }
        }
        Ok(())
    }
}
