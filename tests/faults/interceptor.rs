//! A wrapper around a client's or server's link, which inspects, garbles or drops its messages.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fogline::Dice;
use fogline::net::*;

use super::games::SECRET;
use super::plan::Bug;

/// The first byte of a successor's notice to its former host.
const TAKEOVER: u8 = 10;

#[derive(Default)]
pub struct State {
    /// The mark of each secret that has come.
    pub secrets: std::collections::BTreeSet<u8>,
    /// Its process is dying, and nothing leaves it any more.
    pub is_mute: bool,
    /// It is never told that it has been replaced.
    pub is_deaf_to_successors: bool,
    pub garbling: Option<Dice>,
    pub bug: Option<Bug>,
}

pub type Shared = Arc<Mutex<State>>;

pub struct Interceptor {
    link: Box<dyn Link>,
    state: Shared,
    received: u64,
    repeat: Option<LinkEvent>,
    hoard: Vec<Vec<u8>>,
}

impl Interceptor {
    pub fn new(link: Box<dyn Link>, state: State) -> (Self, Shared) {
        let state = Arc::new(Mutex::new(state));
        (Self::sharing(link, &state), state)
    }

    /// Another link of the same process.
    pub fn sharing(link: Box<dyn Link>, state: &Shared) -> Self {
        Self { link, state: state.clone(), received: 0, repeat: None, hoard: Vec::new() }
    }
}

/// The marks of the secrets in a message, starting at any bit.
fn secrets_in(message: &[u8]) -> impl Iterator<Item = u8> {
    (0..8).flat_map(move |shift| {
        let byte = move |pair: &[u8]| {
            (u16::from_le_bytes([pair[0], *pair.get(1).unwrap_or(&0)]) >> shift) as u8
        };
        let at = move |place: usize| message.get(place..).filter(|it| !it.is_empty()).map(byte);
        let is_secret = move |&start: &usize| {
            (start..).zip(SECRET.bytes()).all(|(place, it)| at(place) == Some(it))
        };
        (0..message.len()).filter(is_secret).filter_map(move |start| at(start + SECRET.len()))
    })
}

fn garble(message: &[u8], dice: &mut Dice) -> Vec<u8> {
    let (mut bytes, place) = (message.to_vec(), dice.below(message.len() as u64) as usize);
    match dice.below(20) {
        0 => bytes[place] ^= 1 << dice.below(8),
        1 => bytes[place] = dice.bits() as u8,
        2 => bytes.truncate(place),
        3 => bytes.extend((0..dice.below(3_000)).map(|_| dice.bits() as u8)),
        4 => bytes[place..].fill(0xff),
        _ => {}
    }
    bytes
}

impl Link for Interceptor {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        match &mut self.state.lock().unwrap().garbling {
            Some(dice) => self.link.send(peer, delivery, &garble(message, dice)),
            None => self.link.send(peer, delivery, message),
        }
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        let mut state = self.state.lock().unwrap();
        let event = self.repeat.take().or_else(|| self.link.receive(now))?;
        if let LinkEvent::Message(peer, message) = &event {
            state.secrets.extend(secrets_in(message));
            self.received += 1;
            if state.is_deaf_to_successors && message.first() == Some(&TAKEOVER) {
                return None;
            }
            match state.bug {
                Some(Bug::LinkRepeatsMessages) if self.received.is_multiple_of(25) => {
                    self.repeat = Some(LinkEvent::Message(*peer, message.clone()));
                }
                Some(Bug::LinkHoardsMessages) => self.hoard.push(Vec::with_capacity(1 << 16)),
                _ => {}
            }
        }
        Some(event)
    }

    fn flush(&mut self, now: Duration) {
        if !self.state.lock().unwrap().is_mute {
            self.link.flush(now);
        }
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
