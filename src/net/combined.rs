//! All the links of one server, as one link.

use std::time::Duration;

use super::identity::Binding;
use super::{Address, Delivery, Invitation, Link, LinkEvent, LinkStats, LocalLink};
use super::{PeerId, SendError, SharedLink};

/// Where the place of a remote link begins in the ids of its peers. Local ids count down from `u64::MAX`.
const PLACE_SHIFT: u32 = 56;

#[derive(Default)]
pub(super) struct CombinedLink {
    remotes: Vec<SharedLink>,
    /// The place of the remote link that is being read.
    reading: usize,
    locals: Vec<LocalLink>,
    locals_made: u64,
}

impl CombinedLink {
    pub fn add_remote(&mut self, link: SharedLink) {
        assert!(self.remotes.len() < 255, "a server has at most 255 links");
        self.remotes.push(link);
    }

    pub fn add_local(&mut self) -> LocalLink {
        let [near, far] = LocalLink::pair(PeerId(u64::MAX - self.locals_made));
        self.locals_made += 1;
        self.locals.push(near);
        far
    }

    pub fn invitations(&self) -> impl Iterator<Item = Invitation> {
        self.remotes.iter().filter_map(Link::invitation)
    }

    /// What identifies a peer's connection. Each link may have a key of its own.
    pub fn binding(&self, peer: PeerId) -> Binding {
        self.to(peer).map(|(link, peer)| Binding::of(link, peer)).unwrap_or_default()
    }

    /// The place of a peer's remote link, and the id that it has there. A lone link may use any ids.
    fn split(&self, peer: PeerId) -> (usize, PeerId) {
        let place = if self.remotes.len() > 1 { peer.0 >> PLACE_SHIFT } else { 0 };
        (place as usize, PeerId(peer.0 ^ place << PLACE_SHIFT))
    }

    fn to(&self, peer: PeerId) -> Option<(&dyn Link, PeerId)> {
        let (place, id) = self.split(peer);
        match self.locals.iter().find(|it| it.peer() == peer) {
            Some(local) => Some((local, peer)),
            None => Some((self.remotes.get(place)?, id)),
        }
    }

    fn to_mut(&mut self, peer: PeerId) -> Option<(&mut dyn Link, PeerId)> {
        let (place, id) = self.split(peer);
        match self.locals.iter_mut().find(|it| it.peer() == peer) {
            Some(local) => Some((local, peer)),
            None => Some((self.remotes.get_mut(place)?, id)),
        }
    }
}

impl Link for CombinedLink {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let (link, peer) = self.to_mut(peer).ok_or(SendError::NotConnected)?;
        link.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.locals.retain(|local| !local.has_ended());
        if let Some(event) = self.locals.iter_mut().find_map(|it| it.receive(now)) {
            return Some(event);
        }
        let count = self.remotes.len();
        // A link that has run dry is not read again until all have, or a flood on it could outlast any poll.
        while self.reading < count {
            if let Some(mut event) = self.remotes[self.reading].receive(now) {
                let (LinkEvent::Connected(peer)
                | LinkEvent::Message(peer, _)
                | LinkEvent::Disconnected(peer, _)) = &mut event;
                peer.0 |= (self.reading as u64) << PLACE_SHIFT;
                return Some(event);
            }
            self.reading += 1;
        }
        self.reading = 0;
        None
    }

    fn flush(&mut self, now: Duration) {
        self.remotes.iter_mut().for_each(|link| link.flush(now));
    }

    fn backlog(&self, peer: PeerId) -> usize {
        self.to(peer).map_or(0, |(link, peer)| link.backlog(peer))
    }

    fn stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.to(peer).and_then(|(link, peer)| link.stats(peer))
    }

    fn close(&mut self, peer: PeerId) {
        self.to_mut(peer).into_iter().for_each(|(link, peer)| link.close(peer));
    }

    fn address(&self, peer: PeerId) -> Option<Address> {
        self.to(peer).and_then(|(link, peer)| link.address(peer))
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.to_mut(peer)
            .into_iter()
            .for_each(|(link, peer)| link.limit_rate(peer, bytes_per_second));
    }

    fn invitation(&self) -> Option<Invitation> {
        self.remotes.first()?.invitation()
    }

    fn invitation_text(&self) -> Option<String> {
        self.remotes.first()?.invitation_text()
    }
}
