//! The client's side of replication.

use serde_bytes::ByteBuf;

use super::format::Cursor;
use crate::ecs::{BitReader, DecodeError, Faction, MatchStatus};
use crate::net::protocol::{ToClient, unpack};
use crate::num::Tick;
use crate::sim::Ruleset;
use crate::visibility::{View, ViewCopy};

/// A client's copy of its faction's view, kept up by the diffs of a
/// [`Replicator`](super::Replicator).
pub struct Mirror {
    pub(super) copy: ViewCopy,
    /// The kind and handle of each entity in the last diff.
    pub(crate) changed: Vec<(usize, u32)>,
    /// Whether the last diff removed an entity, which may have made references unknown in any other
    /// entity.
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

    /// Applies the next diff.
    ///
    /// # Errors
    /// If the bytes are not a well-formed diff. The copy is then incomplete, and the client must rejoin.
    pub fn apply(&mut self, diff: &[u8]) -> Result<(), DecodeError> {
        let (ToClient::Status, tick, body) = ToClient::split(diff)? else {
            return self.apply_changes(diff);
        };
        let (status, changes): (MatchStatus, ByteBuf) = unpack(body)?;
        self.copy.schema =
            self.copy.schema.with_status(&status).map_err(|_| DecodeError::Invalid("status"))?;
        self.advance_to(tick);
        if changes.is_empty() { Ok(()) } else { self.apply_changes(&changes) }
    }

    fn apply_changes(&mut self, diff: &[u8]) -> Result<(), DecodeError> {
        let (ToClient::Diff, tick, body) = ToClient::split(diff)? else {
            return Err(DecodeError::Invalid("message type"));
        };
        self.advance_to(tick);
        self.changed.clear();
        let mut input = BitReader::new(body, &self.copy.schema).of_diff(tick);
        let (mut cursor, mut has_removals) = (Cursor::new(self.copy.kinds.len()), false);
        while let Some(net_id) = cursor.read_net_id(&mut input)? {
            self.changed.push((net_id.kind(), net_id.handle()));
            let copy = &mut self.copy.kinds[net_id.kind()];
            let mut record = copy.record(net_id.handle());
            let state = cursor.read_state(record.state, tick, &mut input)?;
            if state != record.state {
                copy.change_state(&mut record, state);
                copy.store(net_id.handle(), record);
                has_removals |= !state.is_known();
            }
            if state.has_memory() && input.flag()? {
                copy.rows.apply(record.memory_row(), &mut input)?;
            }
            if state.is_live() {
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

    /// Switches to the same game's new ruleset, after its scripts or the match's status have changed.
    pub(in crate::net) fn adopt(&mut self, ruleset: &Ruleset) {
        self.copy.schema = ruleset.schema.clone();
    }

    /// Sets the tick for a new connection. It may go back, since a new server may be behind the previous
    /// one.
    pub(in crate::net) fn start_at(&mut self, tick: Tick) {
        self.tick = tick;
    }

    /// Moves the tick forward. An earlier tick is ignored, since heartbeats can overtake diffs.
    pub(in crate::net) fn advance_to(&mut self, tick: Tick) {
        self.tick = self.tick.max(tick);
    }
}
