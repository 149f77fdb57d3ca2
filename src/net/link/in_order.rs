//! The reliable channels over a carrier that loses and reorders nothing, such as a WebSocket.
//!
//! Nothing is resent. Chunks are still acknowledged: otherwise a slow client's diffs would grow old in the
//! system's buffers, where they can no longer merge.

use std::collections::VecDeque;
use std::time::Duration;

use super::channels::{Channels, KEEP_ALIVE};
use super::chunks::{Packer, Unpacker};
use super::frame::{Ack, Channel, Chunk, Violation};
use super::limits::CHUNKS_IN_FLIGHT;
use super::pacing::Pacer;
use super::rate_limit::RateLimit;

pub struct InOrder {
    packer: Packer,
    /// The chunk that is being transmitted.
    sending: Vec<u8>,
    /// The time of sending and the size of each chunk in flight, oldest first.
    unacked: VecDeque<(Duration, usize)>,
    next_sequence: u16,
    /// When a chunk was last acknowledged, or else when the wait for an acknowledgement began.
    last_progress: Duration,
    next_keep_alive: Duration,

    expected: u16,
    chunks_to_ack: usize,
    unpacker: Unpacker,
}

impl InOrder {
    pub fn new(now: Duration, incoming_limit: usize) -> Self {
        Self {
            packer: Packer::default(),
            sending: Vec::new(),
            unacked: VecDeque::new(),
            next_sequence: 0,
            last_progress: now,
            next_keep_alive: now,
            expected: 0,
            chunks_to_ack: 0,
            unpacker: Unpacker::new(incoming_limit),
        }
    }

    fn bytes_in_flight(&self) -> usize {
        self.unacked.iter().map(|it| it.1).sum()
    }
}

impl Channels for InOrder {
    fn queue(&mut self, _: Channel, message: &[u8]) {
        self.packer.push(message);
    }

    fn backlog(&self) -> usize {
        self.packer.bytes() + self.bytes_in_flight()
    }

    fn silence(&self, now: Duration) -> Duration {
        if self.unacked.is_empty() {
            Duration::ZERO
        } else {
            now.saturating_sub(self.last_progress)
        }
    }

    fn next_to_send(
        &mut self,
        now: Duration,
        pacer: &mut Pacer,
        rate_limit: &mut RateLimit,
    ) -> Option<(Option<Ack>, Chunk<'_>)> {
        let has_room =
            pacer.has_room(self.bytes_in_flight()) && self.unacked.len() < CHUNKS_IN_FLIGHT;
        let is_idle = self.unacked.is_empty() && now >= self.next_keep_alive;
        let size = self.packer.next_size().or(is_idle.then_some(0)).filter(|_| has_room);
        let is_allowed = rate_limit.allows_chunk(size);
        let size = size.filter(|_| is_allowed)?;
        if self.unacked.is_empty() {
            self.last_progress = now;
        }
        self.unacked.push_back((now, size));
        (self.sending, self.next_keep_alive) =
            (self.packer.pop().unwrap_or_default(), now + KEEP_ALIVE);
        let (sequence, ack) = (self.next_sequence, self.take_ack());
        self.next_sequence = sequence.wrapping_add(1);
        Some((
            ack,
            Chunk { channel: Channel::Ordered, sequence, id: sequence, bytes: &self.sending },
        ))
    }

    fn read_ack(&mut self, now: Duration, ack: Ack, pacer: &mut Pacer) -> Result<(), Violation> {
        let later = usize::from(self.next_sequence.wrapping_sub(ack.newest).wrapping_sub(1));
        let count = self.unacked.len().checked_sub(later).filter(|&it| it > 0).ok_or(Violation)?;
        pacer.measure(now, now.saturating_sub(self.unacked[count - 1].0));
        self.unacked.drain(..count);
        self.last_progress = now;
        Ok(())
    }

    fn read_chunk(
        &mut self,
        chunk: Chunk,
        deliver: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), Violation> {
        if (chunk.channel, chunk.sequence) != (Channel::Ordered, self.expected) {
            return Err(Violation);
        }
        (self.expected, self.chunks_to_ack) =
            (self.expected.wrapping_add(1), self.chunks_to_ack + 1);
        self.unpacker.read(chunk.bytes, deliver)
    }

    fn chunks_to_ack(&self) -> usize {
        self.chunks_to_ack
    }

    /// No acknowledgement is lost, so none is repeated.
    fn take_ack(&mut self) -> Option<Ack> {
        let ack = Ack { newest: self.expected.wrapping_sub(1), earlier: u32::MAX, is_first: true };
        (std::mem::take(&mut self.chunks_to_ack) > 0).then_some(ack)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Duration = Duration::ZERO;

    #[test]
    fn a_chunk_that_is_missing_or_repeated_is_a_violation() {
        let chunk =
            |sequence| Chunk { channel: Channel::Ordered, sequence, id: sequence, bytes: &[] };
        for (sequences, is_valid) in [([0, 1], true), ([0, 2], false), ([0, 0], false)] {
            let mut channels = InOrder::new(NOW, 100);
            let read =
                sequences.into_iter().try_for_each(|it| channels.read_chunk(chunk(it), &mut drop));
            assert_eq!(read.is_ok(), is_valid, "{sequences:?}");
        }
    }

    #[test]
    fn only_a_chunk_in_flight_can_be_acknowledged_and_numbers_wrap() {
        let (mut channels, mut pacer) = (InOrder::new(NOW, 100), Pacer::new(NOW));
        for round in 0..70_000_u32 {
            channels.queue(Channel::Ordered, b"a");
            assert!(channels.next_to_send(NOW, &mut pacer, &mut RateLimit::default()).is_some());
            let answers = [round + 1, round, round].map(|newest| {
                let ack = Ack { newest: newest as u16, earlier: u32::MAX, is_first: true };
                channels.read_ack(NOW, ack, &mut pacer).is_ok()
            });
            assert_eq!((answers, channels.backlog()), ([false, true, false], 0));
        }
    }
}
