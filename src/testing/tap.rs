//! Recording what a link is given to send, before any encryption.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::net::{Address, Delivery, Invitation, Link, LinkEvent, LinkStats, PeerId, SendError};

type Sent = Vec<(PeerId, Vec<u8>)>;

/// The plaintext that has passed through a [`Tap`].
#[derive(Clone, Debug, Default)]
pub struct Transcript(Arc<Mutex<Sent>>);

impl Transcript {
    /// Each message since the last call, with its recipient, in order of sending.
    pub fn take(&self) -> Vec<(PeerId, Vec<u8>)> {
        std::mem::take(&mut self.messages())
    }

    fn messages(&self) -> MutexGuard<'_, Sent> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A link that records every message that is sent through it, so that a test can check for leaks.
pub struct Tap<L> {
    link: L,
    transcript: Transcript,
}

impl<L: Link> Tap<L> {
    /// Wraps a link. Returns the wrapper, and the transcript that it writes to.
    pub fn new(link: L) -> (Self, Transcript) {
        let transcript = Transcript::default();
        (Self { link, transcript: transcript.clone() }, transcript)
    }
}

impl<L: Link> Link for Tap<L> {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.transcript.messages().push((peer, message.to_vec()));
        self.link.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.link.receive(now)
    }

    fn flush(&mut self, now: Duration) {
        self.link.flush(now);
    }

    fn backlog(&self, peer: PeerId) -> usize {
        self.link.backlog(peer)
    }

    fn stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.link.stats(peer)
    }

    fn close(&mut self, peer: PeerId) {
        self.link.close(peer);
    }

    fn address(&self, peer: PeerId) -> Option<Address> {
        self.link.address(peer)
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.link.limit_rate(peer, bytes_per_second);
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        self.link.handshake_hash(peer)
    }

    fn invitation(&self) -> Option<Invitation> {
        self.link.invitation()
    }

    fn dial(&mut self, server: Invitation) -> bool {
        self.link.dial(server)
    }
}
