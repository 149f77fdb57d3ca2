//! The client's side of replication.

use super::format::{Cursor, read_standing};
use crate::ecs::{BitReader, DecodeError, Faction};
use crate::net::protocol::ToClient;
use crate::num::Tick;
use crate::sim::Ruleset;
use crate::visibility::{View, ViewCopy};

/// A client's copy of its faction's view, kept up by the diffs of a
/// [`Replicator`](super::Replicator).
pub struct Mirror {
    pub(super) copy: ViewCopy,
    /// The kind and handle of each entity in the last diff.
    pub(crate) changed: Vec<(usize, u32)>,
    /// That diff may also have made references unknown, in any entity.
    pub(in crate::net) has_removals: bool,
    faction: Faction,
    tick: Tick,
}

impl Mirror {
    /// An empty copy.
    pub fn new(ruleset: &Ruleset, faction: Faction) -> Self {
        Self {
            copy: ViewCopy::new(ruleset.schema.clone()),
            changed: Vec::new(),
            has_removals: false,
            faction,
            tick: Tick(0),
        }
    }

    /// What the client knows.
    pub fn view(&self) -> View<'_> {
        View::of_copy(&self.copy, self.faction, self.tick)
    }

    /// Applies the next diff. After an error the copy is incomplete, and the client must rejoin.
    pub fn apply(&mut self, diff: &[u8]) -> Result<(), DecodeError> {
        let (ToClient::Diff, tick, body) = ToClient::split(diff)? else {
            return Err(DecodeError::Invalid("message type"));
        };
        self.advance_to(tick);
        self.changed.clear();
        let mut input = BitReader::new(body, &self.copy.schema);
        let (mut cursor, mut has_removals) = (Cursor::new(self.copy.kinds.len()), false);
        while let Some(place) = cursor.read_place(&mut input)? {
            self.changed.push((place.kind(), place.handle()));
            let copy = &mut self.copy.kinds[place.kind()];
            let mut record = copy.record(place.handle());
            let standing = read_standing(record.standing, tick, &mut input)?;
            if standing != record.standing {
                copy.restate(&mut record, standing);
                copy.store(place.handle(), record);
                has_removals |= !standing.is_known();
            }
            if standing.has_memory() && input.flag()? {
                copy.rows.apply(record.memory_row(), &mut input)?;
            }
            if standing.is_live() {
                copy.rows.apply(record.live_row, &mut input)?;
            }
        }
        input.finish()?;
        self.has_removals = has_removals;
        if has_removals {
            self.copy.drop_lost_references();
        }
        Ok(())
    }

    /// Takes the content of the same game, after its scripts have been reloaded.
    pub(in crate::net) fn adopt(&mut self, ruleset: &Ruleset) {
        self.copy.schema = ruleset.schema.clone();
    }

    /// For a new connection, whose server may be behind the last.
    pub(in crate::net) fn start_at(&mut self, tick: Tick) {
        self.tick = tick;
    }

    /// Heartbeats can overtake diffs, so the date never goes back.
    pub(in crate::net) fn advance_to(&mut self, tick: Tick) {
        self.tick = self.tick.max(tick);
    }
}
