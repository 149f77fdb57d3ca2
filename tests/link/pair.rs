//! A server and a client on a simulated network, and what each has been told.

use std::time::Duration;

use fogline::net::{Delivery, DisconnectReason, Link, LinkEvent, LinkStats, PeerId};
use fogline::testing::{Conditions, Network, SimulatedLink};

pub const STEP: Duration = ms(5);

pub const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// A round trip of 100 ms.
pub fn internet() -> Conditions {
    Conditions::default().delay(ms(50))
}

/// Bytes that differ with the message and with the position in it.
pub fn message(number: usize, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&number.to_le_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

pub struct Side<L = SimulatedLink> {
    pub link: L,
    pub connected: Vec<PeerId>,
    pub messages: Vec<Vec<u8>>,
    pub arrivals: Vec<Duration>,
    pub ended: Vec<DisconnectReason>,
}

impl<L: Link> Side<L> {
    pub fn new(link: L) -> Self {
        Self { link, connected: vec![], messages: vec![], arrivals: vec![], ended: vec![] }
    }

    pub fn peer(&self) -> PeerId {
        *self.connected.last().expect("connected")
    }

    pub fn send(&mut self, delivery: Delivery, message: &[u8]) {
        self.link.send(self.peer(), delivery, message).unwrap();
    }

    pub fn close(&mut self) {
        self.link.close(self.peer());
    }

    pub fn backlog(&self) -> usize {
        self.link.backlog(self.peer())
    }

    pub fn stats(&self) -> LinkStats {
        self.link.stats(self.peer()).expect("still connected")
    }

    pub fn poll(&mut self, now: Duration) {
        while let Some(event) = self.link.receive(now) {
            match event {
                LinkEvent::Connected(peer) => self.connected.push(peer),
                LinkEvent::Message(peer, message) => {
                    assert!(self.connected.contains(&peer));
                    self.messages.push(message);
                    self.arrivals.push(now);
                }
                LinkEvent::Disconnected(_, reason) => self.ended.push(reason),
                other => panic!("unexpected {other:?}"),
            }
        }
        self.link.flush(now);
    }
}

pub struct Pair {
    pub network: Network,
    pub server: Side,
    pub client: Side,
    seed: u64,
}

impl Pair {
    pub fn dialling(seed: u64, conditions: Conditions) -> Self {
        let network = Network::new(seed, conditions);
        let server = network.listen();
        let client = network.connect(&server);
        Self { network, server: Side::new(server), client: Side::new(client), seed }
    }

    pub fn connected(seed: u64, conditions: Conditions) -> Self {
        let mut pair = Self::dialling(seed, conditions);
        pair.run_until(|pair| !pair.client.connected.is_empty());
        pair
    }

    pub fn run(&mut self, time: Duration) {
        for _ in 0..time.as_millis() / STEP.as_millis() {
            self.server.poll(self.network.now());
            self.client.poll(self.network.now());
            self.network.advance(STEP);
        }
    }

    /// Returns the virtual time that it took.
    #[track_caller]
    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) -> Duration {
        let start = self.network.now();
        while !is_done(self) {
            let ended = (&self.server.ended, &self.client.ended);
            assert!(self.network.now() - start < ms(120_000), "seed {}: {ended:?}", self.seed);
            self.run(STEP);
        }
        self.network.now() - start
    }

    /// Runs until everything reliable has been acknowledged.
    #[track_caller]
    pub fn settle(&mut self) -> Duration {
        let time = self.run_until(|pair| pair.server.backlog() + pair.client.backlog() == 0);
        self.run(STEP);
        assert_eq!([&self.server.ended[..], &self.client.ended].concat(), [], "seed {}", self.seed);
        time
    }
}
