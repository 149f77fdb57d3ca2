//! A link whose peer says what an input has it say.

use std::collections::VecDeque;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use fogline::net::*;

pub const MOST_MESSAGES: usize = 120;
const PEER: PeerId = PeerId(0);
/// Where the client is, since a successor is named only if it has an address. No socket is opened.
pub const CLIENT: IpAddr = IpAddr::V4(Ipv4Addr::new(127, 9, 9, 9));
const ADDRESS: Address = Address::Udp(SocketAddr::new(CLIENT, 1));

/// A link that delivers one of its messages in each update, and discards whatever is sent on it. An empty
/// message stands for an update in which nothing comes.
#[derive(Default)]
pub struct Playback {
    events: VecDeque<LinkEvent>,
    has_delivered: bool,
}

impl Playback {
    pub fn of(messages: &[&[u8]]) -> Self {
        let said =
            messages.iter().take(MOST_MESSAGES).map(|it| LinkEvent::Message(PEER, it.to_vec()));
        Self {
            events: [LinkEvent::Connected(PEER)].into_iter().chain(said).collect(),
            has_delivered: false,
        }
    }
}

impl Link for Playback {
    fn send(&mut self, _: PeerId, _: Delivery, _: &[u8]) -> Result<(), SendError> {
        Ok(())
    }

    fn receive(&mut self, _: Duration) -> Option<LinkEvent> {
        let next = self.events.pop_front_if(|_| !std::mem::replace(&mut self.has_delivered, true));
        next.filter(|it| !matches!(it, LinkEvent::Message(_, message) if message.is_empty()))
    }

    fn flush(&mut self, _: Duration) {
        self.has_delivered = false;
    }

    fn backlog(&self, _: PeerId) -> usize {
        0
    }

    fn stats(&self, _: PeerId) -> Option<LinkStats> {
        None
    }

    fn close(&mut self, _: PeerId) {
        self.events.clear();
    }

    fn address(&self, _: PeerId) -> Option<Address> {
        Some(ADDRESS)
    }

    fn invitation(&self) -> Option<Invitation> {
        Some(Invitation::new(ADDRESS, None))
    }
}
