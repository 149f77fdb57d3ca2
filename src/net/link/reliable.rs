//! The reliable channels: laminar, with the timer, windows and duplicate check that it lacks.

use std::collections::VecDeque;
use std::time::Duration;

use super::chunks::{Packer, Unpacker, WHOLE_MESSAGE_BYTES};
use super::frame::{Ack, Channel, Chunk, Violation};
use super::laminar::{Emitted, LONG_GONE, Laminar, RESEND_DISTANCE};
use super::limits::{CHUNK_SPAN, CHUNKS_IN_FLIGHT};
use super::pace::Pace;
use super::seen::{Seen, widen};

/// An idle connection sends an empty chunk this often, to prove the peer and time the path.
const KEEP_ALIVE: Duration = Duration::from_secs(1);
/// Departures are remembered past a resend, or a path that slows down could never be measured.
const DEPARTURES: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Sent(Duration),
    Overdue,
}

/// A packet that laminar holds for want of an acknowledgement.
struct Held {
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
    /// In order of sequence number, which is also the order of departure.
    held: VecDeque<Held>,
    departures: VecDeque<(u64, Duration)>,
    /// When a chunk was last acknowledged, or else when the wait for one began.
    last_progress: Duration,
    next_keep_alive: Duration,
    laminar_may_resend: bool,
    resends: u64,

    arrived: Seen,
    reported: Option<u64>,
    unreported_chunks: usize,
    unordered_ids: Seen,
    next_ordered_id: u16,
    ordered: Unpacker,
}

impl Reliable {
    pub fn new(now: Duration, incoming_limit: usize) -> Self {
        Self {
            laminar: Laminar::new(),
            outgoing: Default::default(),
            held: VecDeque::new(),
            departures: VecDeque::new(),
            last_progress: now,
            next_keep_alive: now,
            laminar_may_resend: false,
            resends: 0,
            arrived: Seen::default(),
            reported: None,
            unreported_chunks: 0,
            unordered_ids: Seen::default(),
            next_ordered_id: 0,
            ordered: Unpacker::new(incoming_limit),
        }
    }

    pub fn queue(&mut self, channel: Channel, message: &[u8]) {
        if channel == Channel::Unordered && message.len() <= WHOLE_MESSAGE_BYTES {
            self.outgoing[Channel::Unordered as usize].packer.push_whole(message);
        } else {
            // Order is allowed where it is not asked for, and saves a second reassembly buffer.
            self.outgoing[Channel::Ordered as usize].packer.push(message);
        }
    }

    pub fn backlog(&self) -> usize {
        let queued = self.outgoing.iter().map(|channel| channel.packer.bytes());
        queued.chain(self.held.iter().map(|held| held.chunk.bytes.len())).sum()
    }

    pub fn resends(&self) -> u64 {
        self.resends
    }

    /// How long the peer has owed an acknowledgement without giving any.
    pub fn silence(&self, now: Duration) -> Duration {
        if self.held.is_empty() { Duration::ZERO } else { now.saturating_sub(self.last_progress) }
    }

    /// Makes laminar resend what has gone unacknowledged for `patience`.
    ///
    /// It would wait for the acknowledgement of a packet 33 newer, so it is given one, for a
    /// sequence number under which it holds nothing. That takes no datagram and no round trip.
    pub fn resend_overdue(&mut self, now: Duration, patience: Duration) {
        for held in &mut self.held {
            if matches!(held.progress, Progress::Sent(at) if now >= at + patience) {
                held.progress = Progress::Overdue;
            }
        }
        if let Some(oldest) = self.held.front().filter(|held| held.progress == Progress::Overdue) {
            let first_in_time = (self.held.iter().find(|held| held.progress != Progress::Overdue))
                .map_or(self.laminar.next_sequence(), |held| held.chunk.sequence);
            let vacant = (oldest.chunk.sequence..first_in_time)
                .map(|sequence| sequence + RESEND_DISTANCE)
                .rfind(|&sequence| self.held.iter().all(|held| held.chunk.sequence != sequence));
            // With none vacant, enough newer packets are under way to cause the resend themselves.
            if let Some(sequence) = vacant {
                self.laminar.acknowledge(sequence as u16, 0);
                self.laminar_may_resend = true;
            }
        }
        if std::mem::take(&mut self.laminar_may_resend) {
            for chunk in self.laminar.resend() {
                self.held
                    .retain(|old| (old.chunk.channel, old.chunk.id) != (chunk.channel, chunk.id));
                self.held.push_back(Held { chunk, progress: Progress::Waiting });
                self.resends += 1;
            }
        }
    }

    /// The next chunk to transmit, resends first, with the acknowledgement to go with it.
    pub fn depart(&mut self, now: Duration, pace: &mut Pace) -> Option<(Option<Ack>, Chunk<'_>)> {
        let in_flight = self.held.iter().filter(|held| matches!(held.progress, Progress::Sent(_)));
        if !pace.has_room(in_flight.map(|held| held.chunk.bytes.len()).sum()) {
            return None;
        }
        if self.held.back().is_none_or(|held| held.progress != Progress::Waiting) {
            self.admit(now);
        }
        let index = self.held.iter().position(|held| held.progress == Progress::Waiting)?;
        let ack = self.report();
        let Held { chunk, progress } = &mut self.held[index];
        *progress = Progress::Sent(now);
        if self.departures.len() == DEPARTURES {
            self.departures.pop_front();
        }
        self.departures.push_back((chunk.sequence, now));
        self.next_keep_alive = now + KEEP_ALIVE;
        let Emitted { sequence, channel, id, ref bytes } = *chunk;
        Some((ack, Chunk { channel, sequence: sequence as u16, id, bytes }))
    }

    /// Hands laminar one new chunk, if there is one that the peer is sure to have room for.
    fn admit(&mut self, now: Duration) {
        if self.held.len() >= CHUNKS_IN_FLIGHT {
            return;
        }
        // The channels take turns, so that neither can starve the other.
        let mut channels = [Channel::Unordered, Channel::Ordered];
        channels.rotate_left((self.laminar.next_sequence() % 2) as usize);
        let queued = channels.into_iter().find_map(|channel| {
            let Outgoing { packer, next_id } = &mut self.outgoing[channel as usize];
            let is_far_ahead = self.held.iter().any(|Held { chunk, .. }| {
                chunk.channel == channel && next_id.wrapping_sub(chunk.id) >= CHUNK_SPAN
            });
            if is_far_ahead { None } else { Some((channel, packer.pop()?)) }
        });
        let is_idle = self.held.is_empty() && now >= self.next_keep_alive;
        let Some((channel, bytes)) = queued.or(is_idle.then_some((Channel::Unordered, Vec::new())))
        else {
            return;
        };
        if self.held.is_empty() {
            self.last_progress = now;
        }
        let next_id = &mut self.outgoing[channel as usize].next_id;
        let emitted = self.laminar.send(channel, *next_id, bytes);
        *next_id = next_id.wrapping_add(1);
        self.held
            .extend(emitted.into_iter().map(|chunk| Held { chunk, progress: Progress::Waiting }));
    }

    pub fn read_ack(&mut self, now: Duration, ack: Ack, pace: &mut Pace) -> Result<(), Violation> {
        let next_sequence = self.laminar.next_sequence();
        let newest = widen(ack.newest.into(), 16, next_sequence);
        if newest >= next_sequence {
            return Err(Violation);
        }
        if next_sequence - newest > LONG_GONE {
            return Ok(());
        }
        if ack.is_prompt
            && let Ok(index) = self.departures.binary_search_by_key(&newest, |&(it, _)| it)
        {
            pace.measure(now, now.saturating_sub(self.departures[index].1));
        }
        let held_before = self.held.len();
        self.held.retain(|held| match newest.checked_sub(held.chunk.sequence) {
            Some(0) => false,
            Some(distance @ 1..=32) => ack.earlier & (1 << (distance - 1)) == 0,
            _ => true,
        });
        if self.held.len() < held_before {
            self.laminar.acknowledge(ack.newest, ack.earlier);
            (self.last_progress, self.laminar_may_resend) = (now, true);
        }
        Ok(())
    }

    pub fn read_chunk(
        &mut self,
        chunk: Chunk,
        deliver: &mut impl FnMut(Vec<u8>),
    ) -> Result<(), Violation> {
        self.arrived.insert(self.arrived.widen(chunk.sequence.into(), 16));
        self.unreported_chunks += 1;
        match chunk.channel {
            // laminar would deliver these again with every resend.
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
                    for packet in self.laminar.arrange(chunk.id, chunk.bytes) {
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

    pub fn unreported_chunks(&self) -> usize {
        self.unreported_chunks
    }

    /// The acknowledgement for a frame that is about to leave.
    ///
    /// laminar's own ride only on reliable packets, which would need acknowledging in their turn.
    pub fn report(&mut self) -> Option<Ack> {
        let newest = self.arrived.newest()?;
        self.unreported_chunks = 0;
        let is_prompt = self.reported.replace(newest) != Some(newest);
        Some(Ack { newest: newest as u16, earlier: self.arrived.before_newest(), is_prompt })
    }
}
