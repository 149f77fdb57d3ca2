//! The state machine of one connection, in unencrypted frames: what to send when, and how it ends.

use std::collections::VecDeque;
use std::time::Duration;

use super::channels::Channels;
use super::cipher::SEAL_BYTES;
use super::frame::{Body, Channel, Frame, Violation};
use super::limits::{self, MessageLimits};
use super::pacing::Pacer;
use super::rate_limit::RateLimit;

use super::{Carrier, Delivery, DisconnectReason, SendError};

/// An acknowledgement covers 33 packets, so at this rate three in a row can be lost unnoticed.
const CHUNKS_PER_ACK: usize = 8;
const CLOSE_RETRY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    /// Delivering what is queued. `close` is not given the time, so the next flush sets the deadline.
    Draining {
        until: Option<Duration>,
    },
    /// Repeating the close frame until the peer confirms it, or the deadline passes.
    Closing {
        until: Duration,
        next_close: Duration,
    },
}

pub struct Connection {
    limits: MessageLimits,
    phase: Phase,
    reliable: Box<dyn Channels>,
    unreliable: VecDeque<Vec<u8>>,
    pacer: Pacer,
    rate_limit: RateLimit,
}

impl Connection {
    pub fn new(now: Duration, limits: MessageLimits, carrier: Carrier) -> Self {
        Self {
            limits,
            phase: Phase::Open,
            reliable: (carrier.channels)(now, limits.incoming),
            unreliable: VecDeque::new(),
            pacer: Pacer::new(now),
            rate_limit: RateLimit::default(),
        }
    }

    pub fn send(&mut self, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let size = message.len();
        let (limit, is_full) = match delivery {
            Delivery::Unreliable => {
                (limits::CHUNK_BYTES, self.unreliable.len() >= limits::UNRELIABLE_QUEUE)
            }
            _ => (self.limits.outgoing, self.backlog() + size >= self.limits.backlog()),
        };
        if self.phase != Phase::Open {
            return Err(SendError::NotConnected);
        } else if size > limit {
            return Err(SendError::TooLarge { size, limit });
        } else if is_full {
            return Err(SendError::QueueFull);
        }
        match delivery {
            Delivery::Unreliable => self.unreliable.push_back(message.to_vec()),
            Delivery::Unordered => self.reliable.queue(Channel::Unordered, message),
            Delivery::Ordered => self.reliable.queue(Channel::Ordered, message),
        }
        Ok(())
    }

    pub fn close(&mut self) {
        if self.phase == Phase::Open {
            self.phase = Phase::Draining { until: None };
        }
    }

    pub fn limit_rate(&mut self, bytes_per_second: Option<u32>) {
        self.rate_limit.set(bytes_per_second);
    }

    pub fn is_throttled(&self) -> bool {
        self.rate_limit.is_chunk_waiting()
    }

    pub fn backlog(&self) -> usize {
        self.reliable.backlog()
    }

    pub fn round_trip(&self) -> Duration {
        self.pacer.round_trip()
    }

    pub fn resends(&self) -> u64 {
        self.reliable.resends()
    }

    /// Handles an authenticated frame. An error means that the connection has ended.
    pub fn read(
        &mut self,
        now: Duration,
        frame: &[u8],
        deliver: &mut impl FnMut(Vec<u8>),
        transmit: &mut impl FnMut(&[u8]),
    ) -> Result<(), DisconnectReason> {
        let body = self.process_frame(now, frame, deliver).map_err(|Violation| {
            transmit(&self.frame(Body::CloseForViolation));
            DisconnectReason::ProtocolViolation
        })?;
        match (body, self.phase) {
            (Body::Close, Phase::Open) => {
                transmit(&self.frame(Body::Close));
                return Err(DisconnectReason::ClosedByPeer);
            }
            (Body::Close, Phase::Closing { .. }) => {
                transmit(&self.frame(Body::Close));
                return Err(DisconnectReason::Closed);
            }
            (Body::CloseForViolation, _) => return Err(DisconnectReason::ProtocolViolation),
            (Body::CloseForFullServer, _) => return Err(DisconnectReason::ServerFull),
            // If both sides close at once, one that is still draining ignores the other's close frame,
            // which will be repeated.
            _ => {}
        }
        if self.reliable.chunks_to_ack() >= CHUNKS_PER_ACK {
            self.acknowledge(now, transmit);
        }
        Ok(())
    }

    fn process_frame<'a>(
        &mut self,
        now: Duration,
        frame: &'a [u8],
        deliver: &mut impl FnMut(Vec<u8>),
    ) -> Result<Body<'a>, Violation> {
        let Frame { ack, body } = Frame::decode(frame)?;
        if let Some(ack) = ack {
            self.reliable.read_ack(now, ack, &mut self.pacer)?;
        }
        match body {
            Body::Unreliable(message) => deliver(message.to_vec()),
            Body::Reliable(chunk) => self.reliable.read_chunk(chunk, deliver)?,
            _ => {}
        }
        Ok(body)
    }

    /// Runs the timers and transmits. An error means that the connection has ended.
    pub fn flush(
        &mut self,
        now: Duration,
        transmit: &mut impl FnMut(&[u8]),
    ) -> Result<(), DisconnectReason> {
        let silence = self.reliable.silence(now);
        self.rate_limit.expire(now);
        if silence >= limits::TIMEOUT {
            return Err(DisconnectReason::TimedOut);
        }
        if let Phase::Draining { until } = &mut self.phase {
            let is_late = now >= *until.get_or_insert(now + limits::DRAIN_TIME);
            if is_late || (self.backlog() == 0 && self.unreliable.is_empty()) {
                let until = now + limits::CLOSE_TIME;
                self.phase = Phase::Closing { until, next_close: now };
            }
        }
        match self.phase {
            Phase::Closing { until, .. } if now >= until => return Err(DisconnectReason::Closed),
            Phase::Closing { until, next_close } if now >= next_close => {
                self.phase = Phase::Closing { until, next_close: now + CLOSE_RETRY };
                transmit(&self.frame(Body::Close));
            }
            Phase::Closing { .. } => {}
            Phase::Open | Phase::Draining { .. } => {
                self.pacer.refill(now, silence);
                self.reliable.resend_overdue(now, self.pacer.resend_timeout(silence));
                self.transmit_messages(now, transmit);
            }
        }
        if self.reliable.chunks_to_ack() > 0 {
            self.acknowledge(now, transmit);
        }
        Ok(())
    }

    fn acknowledge(&mut self, now: Duration, transmit: &mut impl FnMut(&[u8])) {
        if self.rate_limit.allows(0) {
            let frame = self.frame(Body::Empty);
            self.rate_limit.record(now, frame.len() + SEAL_BYTES);
            transmit(&frame);
        }
    }

    /// Reliable and unreliable frames take turns, so that neither can starve the other.
    fn transmit_messages(&mut self, now: Duration, transmit: &mut impl FnMut(&[u8])) {
        while self.pacer.has_credit() {
            let reliable = (self.reliable.next_to_send(now, &mut self.pacer, &mut self.rate_limit))
                .map(|(ack, chunk)| Frame { ack, body: Body::Reliable(chunk) }.encode())
                .inspect(|frame| self.transmit_paced(now, frame, transmit));
            let unreliable = (self.unreliable)
                .pop_front_if(|message| self.rate_limit.allows_unreliable(message.len()))
                .map(|message| self.frame(Body::Unreliable(&message)))
                .inspect(|frame| self.transmit_paced(now, frame, transmit));
            if reliable.is_none() && unreliable.is_none() {
                break;
            }
        }
    }

    fn transmit_paced(&mut self, now: Duration, frame: &[u8], transmit: &mut impl FnMut(&[u8])) {
        self.pacer.spend(frame.len());
        self.rate_limit.record(now, frame.len() + SEAL_BYTES);
        transmit(frame);
    }

    fn frame(&mut self, body: Body) -> Vec<u8> {
        Frame { ack: self.reliable.take_ack(), body }.encode()
    }
}

/// Tests of frames that a hostile peer with the keys could send, but that the public API cannot produce.
#[cfg(test)]
mod tests {
    use super::super::frame::{Ack, Chunk};
    use super::*;
    use crate::{Seed, Tick};

    const VIOLATION: Result<(), DisconnectReason> = Err(DisconnectReason::ProtocolViolation);

    fn chunk(channel: Channel, id: u16, bytes: &[u8]) -> Vec<u8> {
        let body = Body::Reliable(Chunk { channel, sequence: id, id, bytes });
        Frame { ack: None, body }.encode()
    }

    fn server_reads(frames: impl IntoIterator<Item = Vec<u8>>) -> Result<(), DisconnectReason> {
        let mut server = Connection::new(Duration::ZERO, MessageLimits::SERVER, Carrier::DATAGRAMS);
        let mut read = |frame: Vec<u8>| server.read(Duration::ZERO, &frame, &mut drop, &mut |_| {});
        frames.into_iter().try_for_each(&mut read)
    }

    #[test]
    fn a_gap_in_the_ordered_stream_buffers_one_span_at_most() {
        let after_gap = |end| (1..end).map(|id| chunk(Channel::Ordered, id, &[0; 1024]));
        assert_eq!(server_reads(after_gap(limits::CHUNK_SPAN)), Ok(()));
        assert_eq!(server_reads(after_gap(limits::CHUNK_SPAN + 1)), VIOLATION);
    }

    #[test]
    fn lengths_are_checked_before_anything_is_buffered() {
        assert_eq!(server_reads([chunk(Channel::Ordered, 0, &[0x80, 0x80, 0x40])]), Ok(()));
        assert_eq!(server_reads([chunk(Channel::Ordered, 0, &[0x81, 0x80, 0x40])]), VIOLATION);
        assert_eq!(server_reads([chunk(Channel::Ordered, 0, &[0x80; 20])]), VIOLATION);
        assert_eq!(server_reads([chunk(Channel::Ordered, 0, &[0; 1025])]), VIOLATION);
        assert_eq!(server_reads([chunk(Channel::Unordered, 0, &[5, 1, 2])]), VIOLATION);
    }

    #[test]
    fn acknowledging_what_was_never_sent_is_a_violation() {
        let ack = Some(Ack { newest: 0, earlier: 0, is_first: true });
        assert_eq!(server_reads([Frame { ack, body: Body::Empty }.encode()]), VIOLATION);
    }

    #[test]
    fn random_frames_end_a_busy_connection_or_leave_it_within_its_limits() {
        let mut dice = Seed::from(1).dice(Tick(0), "frames", 0_u64);
        let mut survived = 0;
        for _ in 0..200 {
            let mut server =
                Connection::new(Duration::ZERO, MessageLimits::SERVER, Carrier::DATAGRAMS);
            server.send(Delivery::Ordered, &[7; 200_000]).unwrap();
            for step in 0..100 {
                let now = Duration::from_millis(step * 40);
                server.flush(now, &mut |_| {}).unwrap();
                let (newest, earlier) = (dice.below(step + 1) as u16, dice.bits() as u32);
                let ack = Some(Ack { newest, earlier, is_first: true });
                let (sequence, id) = (dice.bits() as u16, dice.below(8) as u16);
                let bytes = &dice.bits().to_le_bytes().map(|byte| byte % 130);
                let body = Body::Reliable(Chunk { channel: Channel::Ordered, sequence, id, bytes });
                let mut frame = Frame { ack, body }.encode();
                if dice.below(10) == 0 {
                    frame[0] = dice.bits() as u8;
                    frame.truncate(dice.below(24) as usize);
                }
                if server.read(now, &frame, &mut drop, &mut |_| {}).is_err() {
                    break;
                }
                assert!(server.backlog() <= 200_003);
                survived += 1;
            }
        }
        assert!(survived > 1000, "only {survived} frames got past the checks");
    }
}
