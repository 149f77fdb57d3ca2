//! A server's connections. Messages that reveal a command's result are held here until the successor has
//! confirmed that it has the command's step.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::Duration;

use crate::net::SharedLink;
use crate::net::combined::CombinedLink;
use crate::net::identity::Binding;
use crate::net::{Delivery, Invitation, Link, LinkEvent, LocalLink, PeerId, SendError};

/// The most bytes that may be held for one peer, which is as much as a link would queue.
const HELD_BYTES: usize = 68 << 20;

struct HeldMessage {
    /// The checkpoint whose confirmation releases the message.
    checkpoint: u64,
    bytes: Vec<u8>,
    /// Whether even [`Connections::send_ahead`] must queue behind this message.
    is_barrier: bool,
}

#[derive(Default)]
struct Held {
    /// The checkpoint for which anything that is sent now must wait.
    checkpoint: u64,
    messages: VecDeque<HeldMessage>,
    bytes: usize,
    /// Whether to close the connection once the held messages have been sent.
    is_closing: bool,
}

#[derive(Default)]
pub(super) struct Connections {
    link: CombinedLink,
    /// Every connection that the link has, including those that are being closed.
    open: HashSet<PeerId>,
    held: BTreeMap<PeerId, Held>,
    /// The checkpoint that new answers wait for; `None` while nobody could take over, and so nothing is
    /// held.
    next_checkpoint: Option<u64>,
    /// The successor's connection. Nothing is held for it, since it is sent each step before that step's
    /// answers.
    successor: Option<PeerId>,
}

impl Connections {
    pub fn add_remote(&mut self, link: SharedLink) {
        self.link.add_remote(link);
    }

    /// The link, for asking about peers. Send messages through the other methods, so that they can be held.
    pub fn link(&self) -> &dyn Link {
        &self.link
    }

    pub fn binding(&self, peer: PeerId) -> Binding {
        self.link.binding(peer)
    }

    pub fn invitations(&self) -> impl Iterator<Item = Invitation> {
        self.link.invitations()
    }

    pub fn add_local(&mut self) -> LocalLink {
        self.link.add_local()
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        let event = self.link.receive(now)?;
        self.note(&event);
        Some(event)
    }

    /// Updates the set of connections for an event. That includes events from before this server had the
    /// link.
    pub fn note(&mut self, event: &LinkEvent) {
        match event {
            LinkEvent::Connected(peer) => _ = self.open.insert(*peer),
            LinkEvent::Disconnected(peer, _) => {
                _ = (self.open.remove(peer), self.held.remove(peer))
            }
            LinkEvent::Message(..) => {}
        }
    }

    pub fn flush(&mut self, now: Duration) {
        self.link.flush(now);
    }

    pub fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.link.limit_rate(peer, bytes_per_second);
    }

    /// The bytes that are on their way to a peer, or wait to be.
    pub fn backlog(&self, peer: PeerId) -> usize {
        self.link.backlog(peer) + self.held.get(&peer).map_or(0, |it| it.bytes)
    }

    /// Makes what a peer is sent from now on wait until a successor has confirmed the next checkpoint.
    pub fn hold(&mut self, peer: PeerId) {
        if let Some(checkpoint) = self.next_checkpoint.filter(|_| self.successor != Some(peer)) {
            self.held.entry(peer).or_default().checkpoint = checkpoint;
        }
    }

    pub fn is_holding(&self, peer: PeerId) -> bool {
        self.held.contains_key(&peer)
    }

    /// Sends a message in order.
    pub fn send(&mut self, peer: PeerId, message: &[u8]) -> Result<(), SendError> {
        self.queue(peer, message, false)
    }

    /// Sends a message in order, as a barrier that [`send_ahead`](Self::send_ahead) cannot overtake.
    pub fn send_barrier(&mut self, peer: PeerId, message: &[u8]) -> Result<(), SendError> {
        self.queue(peer, message, true)
    }

    /// Sends a message that may overtake held answers. It stays in order with barriers, and with other
    /// messages that are sent this way.
    pub fn send_ahead(&mut self, peer: PeerId, message: &[u8]) -> Result<(), SendError> {
        match self.held.get(&peer).is_some_and(|it| it.messages.iter().any(|it| it.is_barrier)) {
            true => self.send_barrier(peer, message),
            false => self.send_now(peer, Delivery::Ordered, message),
        }
    }

    /// Sends a message at once, ahead of all held messages.
    pub fn send_now(
        &mut self,
        peer: PeerId,
        delivery: Delivery,
        message: &[u8],
    ) -> Result<(), SendError> {
        self.link.send(peer, delivery, message)
    }

    fn queue(&mut self, peer: PeerId, message: &[u8], is_barrier: bool) -> Result<(), SendError> {
        let Some(held) = self.held.get_mut(&peer) else {
            return self.link.send(peer, Delivery::Ordered, message);
        };
        if held.bytes + message.len() > HELD_BYTES {
            return Err(SendError::QueueFull);
        }
        held.bytes += message.len();
        let (checkpoint, bytes) = (held.checkpoint, message.to_vec());
        held.messages.push_back(HeldMessage { checkpoint, bytes, is_barrier });
        Ok(())
    }

    /// Closes a connection once all that is held for it has gone out.
    pub fn close_when_sent(&mut self, peer: PeerId) {
        match self.held.get_mut(&peer) {
            Some(held) => held.is_closing = true,
            None => self.link.close(peer),
        }
    }

    /// Closes a connection, and drops what is held for it.
    pub fn close(&mut self, peer: PeerId) {
        self.held.remove(&peer);
        self.link.close(peer);
    }

    /// Makes later answers wait for `next_checkpoint`, except the answers to the successor itself.
    pub fn require(&mut self, next_checkpoint: u64, successor: Option<PeerId>) {
        (self.next_checkpoint, self.successor) = (Some(next_checkpoint), successor);
    }

    /// Sends all held messages and stops holding, for when nobody can take over.
    pub fn release_all(&mut self) {
        (self.next_checkpoint, self.successor) = (None, None);
        self.release(u64::MAX);
    }

    /// Sends what has waited for this checkpoint or an earlier one.
    pub fn release(&mut self, confirmed: u64) {
        self.held.retain(|&peer, held| {
            while let Some(message) = held.messages.pop_front_if(|it| it.checkpoint <= confirmed) {
                held.bytes -= message.bytes.len();
                if self.link.send(peer, Delivery::Ordered, &message.bytes).is_err() {
                    // The peer could make nothing of what follows a gap.
                    self.link.close(peer);
                    return false;
                }
            }
            if held.checkpoint <= confirmed && held.is_closing {
                self.link.close(peer);
            }
            held.checkpoint > confirmed
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{ServerKey, UdpLink};

    #[test]
    fn only_so_much_waits_for_a_successor() {
        let link = UdpLink::listen(([127, 0, 0, 1], 0).into(), &ServerKey::from_bytes([1; 32]));
        let mut connections = Connections::default();
        connections.add_remote(SharedLink::new(link.unwrap()));
        let (peer, message) = (PeerId(0), vec![0; 1 << 20]);
        connections.require(1, None);
        connections.hold(peer);
        assert_eq!((0..99).take_while(|_| connections.send(peer, &message).is_ok()).count(), 68);
    }
}
