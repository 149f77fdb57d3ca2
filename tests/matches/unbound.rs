//! A link that cannot tell one connection from another, so that a client's hello can be sent again.

use std::time::Duration;

use fogline::net::*;

pub struct Unbound<L>(pub L);

impl<L: Link> Link for Unbound<L> {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.0.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.0.receive(now)
    }

    fn flush(&mut self, now: Duration) {
        self.0.flush(now);
    }

    fn backlog(&self, peer: PeerId) -> usize {
        self.0.backlog(peer)
    }

    fn stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.0.stats(peer)
    }

    fn close(&mut self, peer: PeerId) {
        self.0.close(peer);
    }
}
