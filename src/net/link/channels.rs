//! What a connection needs of its reliable channels, whatever carries their frames.

use std::time::Duration;

use super::frame::{Ack, Channel, Chunk, Violation};
use super::pacing::Pacer;
use super::rate_limit::RateLimit;

/// An idle connection sends an empty chunk this often, to check that the peer is alive and to measure the
/// round trip.
pub const KEEP_ALIVE: Duration = Duration::from_secs(1);

/// Both reliable channels of one connection, in both directions.
pub trait Channels: Send {
    fn queue(&mut self, channel: Channel, message: &[u8]);

    /// The bytes that are queued, or not yet acknowledged.
    fn backlog(&self) -> usize;

    /// How long chunks have been outstanding without any of them being acknowledged.
    fn silence(&self, now: Duration) -> Duration;

    /// The next chunk to transmit, with the acknowledgement to go with it.
    fn next_to_send(
        &mut self,
        now: Duration,
        pacer: &mut Pacer,
        rate_limit: &mut RateLimit,
    ) -> Option<(Option<Ack>, Chunk<'_>)>;

    fn read_ack(&mut self, now: Duration, ack: Ack, pacer: &mut Pacer) -> Result<(), Violation>;

    fn read_chunk(
        &mut self,
        chunk: Chunk,
        deliver: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), Violation>;

    fn chunks_to_ack(&self) -> usize;

    /// The acknowledgement for a frame that is about to leave.
    fn take_ack(&mut self) -> Option<Ack>;

    /// Queues again the chunks that have gone unacknowledged for too long.
    fn resend_overdue(&mut self, _now: Duration, _resend_timeout: Duration) {}

    fn resends(&self) -> u64 {
        0
    }
}
