//! The reliable channels over datagrams: laminar, with the timer, windows and duplicate check that it lacks.

use std::collections::VecDeque;
use std::time::Duration;

use super::channels::{Channels, KEEP_ALIVE};
use super::chunks::{Packer, Unpacker, WHOLE_MESSAGE_BYTES};
use super::frame::{Ack, Channel, Chunk, Violation};
use super::laminar::{Emitted, Laminar, RESEND_DISTANCE, STALE_DISTANCE};
use super::limits::{CHUNK_BYTES, CHUNK_SPAN, CHUNKS_IN_FLIGHT};
use super::pacing::Pacer;
use super::rate_limit::RateLimit;
use super::sequence::{SequenceWindow, widen};

/// How many send times are kept. They outlast a resend, because otherwise the round trip of a path that
/// has slowed down could never be measured.
const SEND_TIMES: usize = 256;
/// A chunk of this size is acknowledged twice. One lost acknowledgement would otherwise have a whole burst resent, which can use
/// up a second of the peer's byte budget.
const LARGE_CHUNK_BYTES: usize = CHUNK_BYTES / 2;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Sent(Duration),
    Overdue,
}

/// A chunk that laminar keeps until it is acknowledged.
struct Unacked {
    chunk: Emitted,
    progress: Progress,
}

#[derive(Default)]
struct Outgoing {
    packer: Packer,
    next_id: u16,
}

pub struct Reliable {
    laminar: Laminar,
    /// Indexed by [`Channel`].
    outgoing: [Outgoing; 2],
    /// In order of sequence number, which is also the order of sending.
    unacked: VecDeque<Unacked>,
    send_times: VecDeque<(u64, Duration)>,
    /// When a chunk was last acknowledged, or else when the wait for an acknowledgement began.
    last_progress: Duration,
    next_keep_alive: Duration,
    laminar_may_resend: bool,
    resends: u64,

    arrived: SequenceWindow,
    last_acked: Option<u64>,
    chunks_to_ack: usize,
    owes_second_ack: bool,
    unordered_ids: SequenceWindow,
    next_ordered_id: u16,
    ordered: Unpacker,
}

impl Reliable {
    pub fn new(now: Duration, incoming_limit: usize) -> Self {
        Self {
            laminar: Laminar::new(),
            outgoing: Default::default(),
            unacked: VecDeque::new(),
            send_times: VecDeque::new(),
            last_progress: now,
            next_keep_alive: now,
            laminar_may_resend: false,
            resends: 0,
            arrived: SequenceWindow::default(),
            last_acked: None,
            chunks_to_ack: 0,
            owes_second_ack: false,
            unordered_ids: SequenceWindow::default(),
            next_ordered_id: 0,
            ordered: Unpacker::new(incoming_limit),
        }
    }

    /// Hands laminar one new chunk, if there is one that the peer is sure to have room for.
    fn enqueue_chunk(&mut self, now: Duration) {
        if self.unacked.len() >= CHUNKS_IN_FLIGHT {
            return;
        }
        // The channels take turns, so that neither can starve the other.
        let mut channels = [Channel::Unordered, Channel::Ordered];
        channels.rotate_left((self.laminar.next_sequence() % 2) as usize);
        let queued = channels.into_iter().find_map(|channel| {
            let Outgoing { packer, next_id } = &mut self.outgoing[channel as usize];
            let is_far_ahead = self.unacked.iter().any(|Unacked { chunk, .. }| {
                chunk.channel == channel && next_id.wrapping_sub(chunk.id) >= CHUNK_SPAN
            });
            if is_far_ahead { None } else { Some((channel, packer.pop()?)) }
        });
        let is_idle = self.unacked.is_empty() && now >= self.next_keep_alive;
        let Some((channel, bytes)) = queued.or(is_idle.then_some((Channel::Unordered, Vec::new())))
        else {
            return;
        };
        if self.unacked.is_empty() {
            self.last_progress = now;
        }
        let next_id = &mut self.outgoing[channel as usize].next_id;
        let emitted = self.laminar.send(channel, *next_id, bytes);
        *next_id = next_id.wrapping_add(1);
        self.unacked.extend(
            emitted.into_iter().map(|chunk| Unacked { chunk, progress: Progress::Waiting }),
        );
    }
}

impl Channels for Reliable {
    fn queue(&mut self, channel: Channel, message: &[u8]) {
        if channel == Channel::Unordered && message.len() <= WHOLE_MESSAGE_BYTES {
            self.outgoing[Channel::Unordered as usize].packer.push_whole(message);
        } else {
            // A long unordered message goes on the ordered channel, which saves a second reassembly
            // buffer.
            self.outgoing[Channel::Ordered as usize].packer.push(message);
        }
    }

    fn backlog(&self) -> usize {
        let queued = self.outgoing.iter().map(|channel| channel.packer.bytes());
        queued.chain(self.unacked.iter().map(|unacked| unacked.chunk.bytes.len())).sum()
    }

    fn resends(&self) -> u64 {
        self.resends
    }

    fn silence(&self, now: Duration) -> Duration {
        if self.unacked.is_empty() {
            Duration::ZERO
        } else {
            now.saturating_sub(self.last_progress)
        }
    }

    /// Makes laminar resend the chunks that have gone unacknowledged for `resend_timeout`.
    ///
    /// laminar resends a packet only once a packet 33 newer is acknowledged. So this fakes such an
    /// acknowledgement, for a sequence number under which laminar holds nothing. That takes no datagram
    /// and no round trip.
    fn resend_overdue(&mut self, now: Duration, resend_timeout: Duration) {
        for unacked in &mut self.unacked {
            if matches!(unacked.progress, Progress::Sent(at) if now >= at + resend_timeout) {
                unacked.progress = Progress::Overdue;
            }
        }
        if let Some(oldest) =
            self.unacked.front().filter(|unacked| unacked.progress == Progress::Overdue)
        {
            let first_in_time =
                (self.unacked.iter().find(|unacked| unacked.progress != Progress::Overdue))
                    .map_or(self.laminar.next_sequence(), |unacked| unacked.chunk.sequence);
            let vacant = (oldest.chunk.sequence..first_in_time)
                .map(|sequence| sequence + RESEND_DISTANCE)
                .rfind(|&sequence| {
                    self.unacked.iter().all(|unacked| unacked.chunk.sequence != sequence)
                });
            // If no number is vacant, enough newer packets are in flight to cause the resend themselves.
            if let Some(sequence) = vacant {
                self.laminar.acknowledge(sequence as u16, 0);
                self.laminar_may_resend = true;
            }
        }
        if std::mem::take(&mut self.laminar_may_resend) {
            for chunk in self.laminar.resend() {
                self.unacked
                    .retain(|old| (old.chunk.channel, old.chunk.id) != (chunk.channel, chunk.id));
                self.unacked.push_back(Unacked { chunk, progress: Progress::Waiting });
                self.resends += 1;
            }
        }
    }

    /// Resends go first.
    fn next_to_send(
        &mut self,
        now: Duration,
        pacer: &mut Pacer,
        rate_limit: &mut RateLimit,
    ) -> Option<(Option<Ack>, Chunk<'_>)> {
        let in_flight =
            self.unacked.iter().filter(|unacked| matches!(unacked.progress, Progress::Sent(_)));
        if !pacer.has_room(in_flight.map(|unacked| unacked.chunk.bytes.len()).sum()) {
            return None;
        }
        if self.unacked.back().is_none_or(|unacked| unacked.progress != Progress::Waiting) {
            self.enqueue_chunk(now);
        }
        let index = self.unacked.iter().position(|unacked| unacked.progress == Progress::Waiting);
        let is_allowed =
            rate_limit.allows_chunk(index.map(|it| self.unacked[it].chunk.bytes.len()));
        let index = index.filter(|_| is_allowed)?;
        let ack = self.take_ack();
        let Unacked { chunk, progress } = &mut self.unacked[index];
        *progress = Progress::Sent(now);
        if self.send_times.len() == SEND_TIMES {
            self.send_times.pop_front();
        }
        self.send_times.push_back((chunk.sequence, now));
        self.next_keep_alive = now + KEEP_ALIVE;
        let Emitted { sequence, channel, id, ref bytes } = *chunk;
        Some((ack, Chunk { channel, sequence: sequence as u16, id, bytes }))
    }

    fn read_ack(&mut self, now: Duration, ack: Ack, pacer: &mut Pacer) -> Result<(), Violation> {
        let next_sequence = self.laminar.next_sequence();
        let newest = widen(ack.newest.into(), 16, next_sequence);
        if newest >= next_sequence {
            return Err(Violation);
        }
        if next_sequence - newest > STALE_DISTANCE {
            return Ok(());
        }
        if ack.is_first
            && let Ok(index) = self.send_times.binary_search_by_key(&newest, |&(it, _)| it)
        {
            pacer.measure(now, now.saturating_sub(self.send_times[index].1));
        }
        let unacked_before = self.unacked.len();
        self.unacked.retain(|unacked| match newest.checked_sub(unacked.chunk.sequence) {
            Some(0) => false,
            Some(distance @ 1..=32) => ack.earlier & (1 << (distance - 1)) == 0,
            _ => true,
        });
        if self.unacked.len() < unacked_before {
            self.laminar.acknowledge(ack.newest, ack.earlier);
            (self.last_progress, self.laminar_may_resend) = (now, true);
        }
        Ok(())
    }

    fn read_chunk(
        &mut self,
        chunk: Chunk,
        deliver: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), Violation> {
        self.arrived.insert(self.arrived.widen(chunk.sequence.into(), 16));
        self.chunks_to_ack += 1;
        self.owes_second_ack |= chunk.bytes.len() >= LARGE_CHUNK_BYTES;
        match chunk.channel {
            // Duplicates are dropped here, since laminar would deliver an unordered chunk again with every
            // resend.
            Channel::Unordered => {
                if self.unordered_ids.insert(self.unordered_ids.widen(chunk.id.into(), 16)) {
                    let mut unpacker = Unpacker::new(WHOLE_MESSAGE_BYTES);
                    unpacker.read(chunk.bytes, deliver)?;
                    return unpacker.is_between_messages().then_some(()).ok_or(Violation);
                }
            }
            Channel::Ordered => {
                let ahead = chunk.id.wrapping_sub(self.next_ordered_id);
                let is_delivered = ahead.cast_signed() < 0;
                if ahead < CHUNK_SPAN {
                    for packet in self.laminar.receive_ordered(chunk.id, chunk.bytes) {
                        self.next_ordered_id = self.next_ordered_id.wrapping_add(1);
                        self.ordered.read(packet.payload(), deliver)?;
                    }
                } else if !is_delivered {
                    return Err(Violation);
                }
            }
        }
        Ok(())
    }

    fn chunks_to_ack(&self) -> usize {
        self.chunks_to_ack.max(self.owes_second_ack.into())
    }

    /// laminar's own acknowledgements are not used: they travel only on reliable packets, which would need
    /// acknowledging in their turn.
    fn take_ack(&mut self) -> Option<Ack> {
        let newest = self.arrived.newest()?;
        self.owes_second_ack &= std::mem::take(&mut self.chunks_to_ack) > 0;
        let is_first = self.last_acked.replace(newest) != Some(newest);
        Some(Ack { newest: newest as u16, earlier: self.arrived.before_newest(), is_first })
    }
}
