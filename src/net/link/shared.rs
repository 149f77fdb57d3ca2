//! A link in a mutex, so that a server or client can be shared between threads whatever link it has.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{Address, Delivery, Invitation, Link, LinkEvent, LinkStats, PeerId, SendError};

pub(crate) struct SharedLink(Mutex<Box<dyn Link>>);

impl SharedLink {
    pub fn new(link: impl Link + 'static) -> Self {
        Self(Mutex::new(Box::new(link)))
    }

    #[cfg(feature = "cli")]
    pub fn from_box(link: Box<dyn Link>) -> Self {
        Self(Mutex::new(link))
    }

    fn lock(&self) -> MutexGuard<'_, Box<dyn Link>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn own(&mut self) -> &mut dyn Link {
        &mut **self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Link for SharedLink {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.own().send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.own().receive(now)
    }

    fn flush(&mut self, now: Duration) {
        self.own().flush(now);
    }

    fn backlog(&self, peer: PeerId) -> usize {
        self.lock().backlog(peer)
    }

    fn stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.lock().stats(peer)
    }

    fn close(&mut self, peer: PeerId) {
        self.own().close(peer);
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.own().limit_rate(peer, bytes_per_second);
    }

    fn address(&self, peer: PeerId) -> Option<Address> {
        self.lock().address(peer)
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        self.lock().handshake_hash(peer)
    }

    fn invitation(&self) -> Option<Invitation> {
        self.lock().invitation()
    }

    fn invitation_text(&self) -> Option<String> {
        self.lock().invitation_text()
    }

    fn dial(&mut self, server: Invitation) -> bool {
        self.own().dial(server)
    }
}
