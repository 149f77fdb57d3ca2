//! The datagrams under way in a simulated network, and its clock.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use super::conditions::{Conditions, Path};
use crate::net::ServerKey;
use crate::{Seed, Tick};

pub(super) const NEEDS_RANDOMNESS: &str = "the operating system supplies randomness";

/// A datagram that a [`Network`](super::Network) recorded.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Datagram {
    /// The sender.
    pub from: SocketAddr,
    /// The receiver.
    pub to: SocketAddr,
    /// When it was sent.
    pub sent: Duration,
    /// When the datagram arrives: never if it was lost, and twice if it was duplicated.
    pub arrivals: Vec<Duration>,
    /// The UDP payload. Keys are fresh in every run, so only the length is the same from run to run.
    pub bytes: Vec<u8>,
}

/// Senders and payloads by time of arrival, and then by order of sending.
type Inbox = BTreeMap<(Duration, u64), (SocketAddr, Vec<u8>)>;

pub(super) struct Medium {
    pub now: Duration,
    pub conditions: Conditions,
    pub recording: Option<Vec<Datagram>>,
    /// How many of each sender's next datagrams to lose.
    pub to_drop: HashMap<SocketAddr, usize>,
    pub inboxes: HashMap<SocketAddr, Inbox>,
    pub keys: HashMap<SocketAddr, ServerKey>,
    /// By server, the streams that it has not accepted yet.
    #[cfg(feature = "websocket")]
    pub unaccepted: HashMap<SocketAddr, std::collections::VecDeque<[super::pipe::SharedPipe; 2]>>,
    pub cut_off: HashSet<IpAddr>,
    /// For each link behind a simulated NAT, by its own address, the address that others see.
    pub outer_addresses: BTreeMap<SocketAddr, SocketAddr>,
    /// By sender, when it is next told "port unreachable".
    refusals: HashMap<SocketAddr, Duration>,
    seed: Seed,
    paths: HashMap<(SocketAddr, SocketAddr), Path>,
    addresses_given: u32,
    copies_sent: u64,
}

impl Medium {
    pub fn new(seed: Seed, conditions: Conditions) -> Self {
        Self {
            now: Duration::ZERO,
            conditions,
            recording: None,
            to_drop: HashMap::new(),
            inboxes: HashMap::new(),
            keys: HashMap::new(),
            #[cfg(feature = "websocket")]
            unaccepted: HashMap::new(),
            cut_off: HashSet::new(),
            outer_addresses: BTreeMap::new(),
            refusals: HashMap::new(),
            seed,
            paths: HashMap::new(),
            addresses_given: 0,
            copies_sent: 0,
        }
    }

    pub fn new_address(&mut self) -> SocketAddr {
        self.addresses_given += 1;
        let [_, high, middle, low] = self.addresses_given.to_be_bytes();
        ([127, high, middle, low], 1).into()
    }

    /// The key of every server on this address.
    pub fn key_of(&mut self, server: SocketAddr) -> ServerKey {
        self.keys
            .entry(server)
            .or_insert_with(|| ServerKey::generate().expect(NEEDS_RANDOMNESS))
            .clone()
    }

    /// When each copy of a packet arrives.
    pub fn carry(&mut self, from: SocketAddr, to: SocketAddr, size: usize) -> Vec<Duration> {
        if self.cut_off.contains(&from.ip()) != self.cut_off.contains(&to.ip()) {
            Vec::new()
        } else if let Some(left @ 1..) = self.to_drop.get_mut(&from) {
            *left -= 1;
            Vec::new()
        } else {
            let dice = || self.seed.dice(Tick(0), &format!("{from} to {to}"), 0_u64);
            let path = self.paths.entry((from, to)).or_insert_with(|| Path::new(dice()));
            path.carry(&self.conditions, self.now, size)
        }
    }

    pub fn transmit(&mut self, from: SocketAddr, to: SocketAddr, bytes: &[u8]) {
        let inner = self.outer_addresses.iter().find(|it| *it.1 == to).map(|it| *it.0);
        let (has_moved, to) = (self.outer_addresses.contains_key(&to), inner.unwrap_or(to));
        let arrivals = if has_moved { Vec::new() } else { self.carry(from, to, bytes.len()) };
        if let (false, Some(&arrival)) = (self.inboxes.contains_key(&to), arrivals.first()) {
            self.refusals.entry(from).or_insert(arrival + (arrival - self.now));
        }
        let from = self.outer_addresses.get(&from).copied().unwrap_or(from);
        if let Some(inbox) = self.inboxes.get_mut(&to) {
            for &arrival in &arrivals {
                self.copies_sent += 1;
                inbox.insert((arrival, self.copies_sent), (from, bytes.to_vec()));
            }
        }
        if let Some(recording) = &mut self.recording {
            recording.push(Datagram { from, to, sent: self.now, arrivals, bytes: bytes.to_vec() });
        }
    }

    /// Drops a pending "port unreachable". A client that dials again has a new socket, which would not
    /// receive it.
    pub fn forget_refusal(&mut self, at: SocketAddr) {
        self.refusals.remove(&at);
    }

    pub fn take_refusal(&mut self, at: SocketAddr) -> bool {
        self.refusals.get(&at).is_some_and(|&due| due <= self.now)
            && self.refusals.remove(&at).is_some()
    }

    pub fn next_arrival(&mut self, at: SocketAddr) -> Option<(SocketAddr, Vec<u8>)> {
        let first = self.inboxes.get_mut(&at)?.first_entry()?;
        (first.key().0 <= self.now).then(|| first.remove())
    }
}
