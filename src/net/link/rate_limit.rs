//! A cap on the bytes that one connection sends in any second, resends and overhead included.

use std::collections::VecDeque;
use std::time::Duration;

use super::limits::DATAGRAM_OVERHEAD;

const SECOND: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct RateLimit {
    bytes_per_second: Option<usize>,
    /// The time and size of each datagram of the last second. Nothing is recorded while there is no cap.
    sent: VecDeque<(Duration, usize)>,
    total: usize,
    /// Whether a chunk was refused at the last attempt.
    is_chunk_waiting: bool,
}

impl RateLimit {
    pub fn set(&mut self, bytes_per_second: Option<u32>) {
        self.bytes_per_second = bytes_per_second.map(|it| it as usize);
    }

    pub fn expire(&mut self, now: Duration) {
        while let Some((_, bytes)) = self.sent.pop_front_if(|it| now >= it.0 + SECOND) {
            self.total -= bytes;
        }
    }

    /// Whether a datagram with this much payload may leave now. One that is larger than half the cap needs
    /// only that half to be free, or under a low cap it could wait for ever.
    pub fn allows(&self, payload: usize) -> bool {
        let fits = |cap| self.total + (payload + DATAGRAM_OVERHEAD).min(cap / 2) <= cap;
        self.bytes_per_second.is_none_or(fits)
    }

    /// Whether the next reliable chunk, if there is one, may leave now.
    pub fn allows_chunk(&mut self, bytes: Option<usize>) -> bool {
        self.is_chunk_waiting = bytes.is_some_and(|bytes| !self.allows(bytes));
        !self.is_chunk_waiting
    }

    /// Whether an unreliable message may leave now. Small ones would otherwise keep taking the room that a
    /// waiting chunk needs.
    pub fn allows_unreliable(&self, bytes: usize) -> bool {
        !self.is_chunk_waiting && self.allows(bytes)
    }

    pub fn is_chunk_waiting(&self) -> bool {
        self.is_chunk_waiting
    }

    pub fn record(&mut self, now: Duration, datagram_bytes: usize) {
        if self.bytes_per_second.is_some() {
            self.sent.push_back((now, datagram_bytes));
            self.total += datagram_bytes;
        }
    }
}
