//! The client's side of being a replica: loading a snapshot, playing the host's steps and running ahead.

use std::sync::Arc;

use super::repair::Repairs;
use super::{Check, ClientError, ClientEvent, Resync};
use crate::commands::Packed;
use crate::ecs::{DecodeError, Faction};
use crate::sim::{ClientId, Follower, Save, SaveError, SimBuilder};

const SNAPSHOT_LIMIT: usize = 64 << 20;

pub(super) type MakeGame = Arc<dyn Fn() -> SimBuilder + Send + Sync>;

impl From<SaveError> for ClientError {
    fn from(error: SaveError) -> Self {
        Self::Replica(error.to_string())
    }
}

#[derive(Default)]
pub(super) struct Replica {
    pub follower: Option<Follower>,
    /// Whether a whole snapshot has arrived on this connection.
    is_current: bool,
    has_diverged: bool,
    /// The bytes of a snapshot that have arrived so far, and the snapshot's full length.
    arriving: (Vec<u8>, usize),
    /// How many commands the latest prediction used; `None` if the host's steps have been played since.
    predicted: Option<usize>,
}

impl Replica {
    /// Resets the replica for a new connection. Its match stays readable until the next snapshot has
    /// arrived.
    pub fn restarted(self) -> Self {
        Self { follower: self.follower, ..Self::default() }
    }

    pub fn progress(&self) -> f64 {
        if self.is_current {
            1.0
        } else {
            self.arriving.0.len() as f64 / self.arriving.1.max(1) as f64
        }
    }

    /// Reads a piece of a snapshot. Returns whether the snapshot is complete, and so has been loaded.
    pub fn read_piece(
        &mut self,
        body: &[u8],
        game: impl FnOnce() -> SimBuilder,
        repairs: &mut Repairs,
    ) -> Result<bool, ClientError> {
        let (&length, piece) = body.split_first_chunk().ok_or(DecodeError::Truncated)?;
        self.arriving.0.extend(piece);
        self.arriving.1 = u32::from_le_bytes(length) as usize;
        if self.arriving.1 > SNAPSHOT_LIMIT {
            return Err(DecodeError::Invalid("snapshot's size").into());
        } else if self.arriving.0.len() < self.arriving.1 {
            return Ok(false);
        }
        let snapshot = Save::from_bytes(&std::mem::take(&mut self.arriving).0)?;
        let diverged = self.follower.as_mut().filter(|_| self.has_diverged);
        let before = diverged.map(|it| it.confirmed().save()).transpose()?;
        if !self.follower.as_mut().map_or(Ok(false), |it| it.restore(&snapshot))? {
            self.follower = Some(Follower::new(game(), &snapshot)?);
        }
        (self.is_current, self.has_diverged, self.predicted) = (true, false, None);
        if let Some(before) = before {
            tracing::warn!("this replica had diverged, and has been resynchronised");
            let after = snapshot.with_source_of(Some(&before)).to_bytes()?;
            repairs
                .events
                .push(ClientEvent::Resynced(Resync { before: before.to_bytes()?, after }.into()));
            repairs.count += 1;
        }
        Ok(true)
    }

    /// Plays a batch of steps, and returns whether the replica still agrees with its host.
    pub fn read_steps(&mut self, batch: &[u8], repairs: &mut Repairs) -> Result<bool, ClientError> {
        let follower = self.follower.as_mut().filter(|_| self.is_current);
        follower.ok_or(DecodeError::Invalid("message type"))?.play(
            batch,
            |tick, expected, found| {
                repairs.note(Check { tick, expected, found });
                if found != expected && !std::mem::replace(&mut self.has_diverged, true) {
                    repairs.events.push(ClientEvent::Resyncing);
                }
            },
        )?;
        self.predicted = None;
        Ok(!self.has_diverged)
    }

    /// Predicts again if there are new steps or commands, and returns whether it did. `from` gives the
    /// client's commands from a sequence number on.
    pub fn run_ahead<'c, I: Iterator<Item = &'c Packed>>(
        &mut self,
        (seat, client): (Faction, ClientId),
        from: impl Fn(u64) -> I,
        ticks: u32,
    ) -> bool {
        let Some(follower) = &mut self.follower else { return false };
        // Outcomes arrive after their steps, so only the receipt can say which commands are still pending.
        let Some(next) = follower.sim.receipts.of(seat, client).map(|it| it.next) else {
            return false;
        };
        let count = from(next).count();
        let is_stale = self.predicted.replace(count) != Some(count);
        if is_stale {
            follower.run_ahead(from(next).map(|command| (seat, command.clone())), ticks);
        }
        is_stale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_that_claims_too_much_is_refused_at_its_first_piece() {
        let begin = |length: usize| {
            let piece = (length as u32).to_le_bytes();
            Replica::default().read_piece(&piece, crate::Sim::builder, &mut Repairs::default()).ok()
        };
        assert_eq!([SNAPSHOT_LIMIT, SNAPSHOT_LIMIT + 1].map(begin), [Some(false), None]);
    }
}
