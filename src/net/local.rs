//! A link within one process, for the hosting player.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Address, Delivery, DisconnectReason, Invitation, Link, LinkEvent, LinkStats};
use super::{PeerId, SendError};
use crate::net::SharedLink;

/// A [`Link`] to a server in the same process, from [`Server::local_link`](super::Server::local_link).
pub struct LocalLink {
    peer: PeerId,
    /// The sending half. Dropping it closes the connection.
    outgoing: Option<Sender<Vec<u8>>>,
    /// The receiving half. It is dropped once the disconnection has been reported.
    incoming: Option<Mutex<Receiver<Vec<u8>>>>,
    /// The bytes that this end has sent and the other has not read, and then the reverse.
    unread: [Arc<AtomicUsize>; 2],
    is_announced: bool,
    handshake_hash: [u8; 32],
}

impl LocalLink {
    fn pair(peer: PeerId) -> [Self; 2] {
        let ((to_second, from_first), (to_first, from_second)) = (channel(), channel());
        let [first, second]: [Arc<AtomicUsize>; 2] = Default::default();
        let handshake_hash = super::random_bytes();
        let end = |outgoing, incoming, unread| Self {
            peer,
            outgoing: Some(outgoing),
            incoming: Some(Mutex::new(incoming)),
            unread,
            is_announced: false,
            handshake_hash,
        };
        [
            end(to_second, from_second, [first.clone(), second.clone()]),
            end(to_first, from_first, [second, first]),
        ]
    }
}

impl Link for LocalLink {
    fn send(&mut self, _: PeerId, _: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.unread[0].fetch_add(message.len(), Ordering::Relaxed);
        let sent = self.outgoing.as_ref().and_then(|it| it.send(message.to_vec()).ok());
        sent.ok_or(SendError::NotConnected)
    }

    fn receive(&mut self, _: Duration) -> Option<LinkEvent> {
        if !std::mem::replace(&mut self.is_announced, true) {
            return Some(LinkEvent::Connected(self.peer));
        }
        let reason = match (self.incoming.as_mut()?.get_mut().ok()?.try_recv(), &self.outgoing) {
            (_, None) => DisconnectReason::Closed,
            (Err(TryRecvError::Disconnected), _) => DisconnectReason::ClosedByPeer,
            (Err(TryRecvError::Empty), _) => return None,
            (Ok(message), _) => {
                self.unread[1].fetch_sub(message.len(), Ordering::Relaxed);
                return Some(LinkEvent::Message(self.peer, message));
            }
        };
        (self.outgoing, self.incoming) = (None, None);
        Some(LinkEvent::Disconnected(self.peer, reason))
    }

    fn flush(&mut self, _: Duration) {}

    fn backlog(&self, _: PeerId) -> usize {
        self.unread[0].load(Ordering::Relaxed)
    }

    fn stats(&self, _: PeerId) -> Option<LinkStats> {
        None
    }

    fn close(&mut self, _: PeerId) {
        self.outgoing = None;
    }

    fn address(&self, _: PeerId) -> Option<Address> {
        Some(Address::Local)
    }

    fn handshake_hash(&self, _: PeerId) -> Option<[u8; 32]> {
        Some(self.handshake_hash)
    }
}

/// A server's remote link combined with its local links. Local peer ids count down from `u64::MAX`.
pub(super) struct CombinedLink {
    remote: SharedLink,
    locals: Vec<LocalLink>,
    locals_made: u64,
}

impl CombinedLink {
    pub fn new(remote: SharedLink) -> Self {
        Self { remote, locals: Vec::new(), locals_made: 0 }
    }

    pub fn add_local(&mut self) -> LocalLink {
        let [near, far] = LocalLink::pair(PeerId(u64::MAX - self.locals_made));
        self.locals_made += 1;
        self.locals.push(near);
        far
    }

    fn to(&self, peer: PeerId) -> &dyn Link {
        self.locals.iter().find(|it| it.peer == peer).map_or(&self.remote, |local| local)
    }

    fn to_mut(&mut self, peer: PeerId) -> &mut dyn Link {
        self.locals.iter_mut().find(|it| it.peer == peer).map_or(&mut self.remote, |local| local)
    }
}

impl Link for CombinedLink {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.to_mut(peer).send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.locals.retain(|local| local.incoming.is_some());
        self.locals.iter_mut().find_map(|it| it.receive(now)).or_else(|| self.remote.receive(now))
    }

    fn flush(&mut self, now: Duration) {
        self.remote.flush(now);
    }

    fn backlog(&self, peer: PeerId) -> usize {
        self.to(peer).backlog(peer)
    }

    fn stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.to(peer).stats(peer)
    }

    fn close(&mut self, peer: PeerId) {
        self.to_mut(peer).close(peer);
    }

    fn address(&self, peer: PeerId) -> Option<Address> {
        self.to(peer).address(peer)
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.to_mut(peer).limit_rate(peer, bytes_per_second);
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        self.to(peer).handshake_hash(peer)
    }

    fn invitation(&self) -> Option<Invitation> {
        self.remote.invitation()
    }
}
