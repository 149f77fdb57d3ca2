//! From the numbers in a save to those of the game that loads it. A mod may add factions or scenario
//! entities anywhere in their lists, so numbers are matched by name.

use std::collections::HashMap;

use super::SaveProblem;
use crate::ecs::{
    BitReader, BitWriter, Codec, DecodeError, Faction, Key, KindInfo, Level, Schema, Span,
};

/// Maps a save's numbers to the game's. Each list has the new number at the index of the old one.
#[derive(Default)]
pub(crate) struct Translation {
    pub(super) factions: Vec<u32>,
    /// How many factions the game has named. Those that the rules have created follow them.
    pub(super) scenario_factions: usize,
    pub(super) levels: Vec<u32>,
    pub(super) kinds: Vec<Option<usize>>,
    /// By the kind's new index.
    pub(super) public_ids: Vec<Vec<u32>>,
}

pub(super) fn match_names(
    sort: &str,
    old: &[String],
    new: &[impl AsRef<str>],
) -> Result<Vec<u32>, SaveProblem> {
    let mut places: HashMap<&str, u32> = new.iter().map(AsRef::as_ref).zip(0..).collect();
    old.iter()
        .map(|name| places.remove(&**name).ok_or_else(|| SaveProblem::missing(sort, name)))
        .collect()
}

impl Translation {
    /// The faction may be one that the match has yet to create, so the caller must check that it exists.
    pub fn faction(&self, old: usize) -> Option<usize> {
        let created = || old - self.factions.len() + self.scenario_factions;
        Some(self.factions.get(old).map_or_else(created, |&it| it as usize))
            .filter(|&it| it < Faction::LIMIT)
    }

    /// The faction, if it exists in this schema.
    pub fn existing_faction(&self, old: usize, schema: &Schema) -> Option<Faction> {
        schema.all_factions().nth(self.faction(old)?)
    }

    pub fn level(&self, old: Level) -> Level {
        let new = usize::from(old.0).checked_sub(1).and_then(|it| self.levels.get(it));
        new.map_or(old, |&index| Level(index as u8 + 1))
    }

    pub fn kind(&self, old: usize) -> Option<usize> {
        *self.kinds.get(old)?
    }

    pub fn public_id(&self, kind: &KindInfo, old: u32) -> Option<u32> {
        let created =
            || Some(self.faction(old as usize)? as u32).filter(|&it| it < kind.public_count());
        let listed = self.public_ids[kind.index].get(old as usize).copied();
        listed.or_else(|| kind.stands_for_factions.then(created)?)
    }

    /// Handles of spawned entities follow the public ids, and so move up with them.
    pub fn handle(&self, kind: &KindInfo, old: u32) -> u32 {
        let named = if kind.stands_for_factions {
            self.scenario_factions as u32
        } else {
            kind.public_count()
        };
        let added = named - self.public_ids[kind.index].len() as u32;
        self.public_id(kind, old).unwrap_or(old.saturating_add(added))
    }

    /// The game's key for a saved one; `None` for a scenario entity that the save does not list.
    pub fn key(&self, kind: &KindInfo, old: Key) -> Option<Key> {
        old.public_index().map_or(Some(old), |it| kind.public_key(self.public_id(kind, it)?))
    }

    /// A value with its numbers checked and translated. Unpacking does both to whatever comes from
    /// outside, and puts collections in order, so the value is packed and unpacked.
    pub fn apply<T: Codec>(&self, value: &T, schema: &Schema) -> Result<T, String> {
        let mut copy = None;
        self.repack(schema, &|out| value.write(Span::ANY, out), &mut |input| {
            T::read(Span::ANY, input).map(|it| copy = Some(it))
        })?;
        Ok(copy.expect("it has been read"))
    }

    /// The part of [`Self::apply`] that is compiled only once.
    #[inline(never)]
    fn repack(
        &self,
        schema: &Schema,
        write: &dyn Fn(&mut BitWriter),
        read: &mut dyn FnMut(&mut BitReader<'_>) -> Result<(), DecodeError>,
    ) -> Result<(), String> {
        let mut out = BitWriter::default();
        write(&mut out);
        let bytes = out.into_bytes();
        read(&mut BitReader::new(&bytes, schema).through(self)).map_err(|it| it.to_string())
    }
}
