//! A link within one process, for the hosting player.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::{Address, Delivery, DisconnectReason, Link, LinkEvent, LinkStats};
use super::{PeerId, SendError};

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
    pub(super) fn peer(&self) -> PeerId {
        self.peer
    }

    /// Whether the end of the connection has been reported.
    pub(super) fn has_ended(&self) -> bool {
        self.incoming.is_none()
    }

    pub(super) fn pair(peer: PeerId) -> [Self; 2] {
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
