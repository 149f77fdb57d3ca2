//! Every link's promises, asked of each kind of link and of some that are broken on purpose.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use fogline::net::Delivery::{self, Ordered, Unordered};
use fogline::net::DisconnectReason::TimedOut;
use fogline::net::steam::SteamLink;
use fogline::net::{Address, Invitation, Link, LinkEvent, LinkStats, PeerId, SendError, ServerKey};
use fogline::testing::{FakeSteam, Network, SimulatedLink};
use fogline::web::WebSocketLink;

use super::pair::internet;
use super::promises::{self, Rig, every_promise};

struct Simulated(Network);

fn simulated() -> Simulated {
    Simulated(Network::new(1, internet()))
}

impl Rig for Simulated {
    type Link = SimulatedLink;

    fn network(&self) -> &Network {
        &self.0
    }

    fn listen(&self) -> SimulatedLink {
        self.0.listen()
    }

    fn connect(&self, server: Invitation) -> (SimulatedLink, Address) {
        let Address::Udp(server) = server.address else { panic!("{server} is not a socket") };
        let link = self.0.connect_to(server);
        let address = Address::Udp(link.local_address());
        (link, address)
    }
}

struct OnSteam(Network, FakeSteam);

fn steam() -> OnSteam {
    let network = Network::new(1, internet());
    OnSteam(network.clone(), FakeSteam::new(&network))
}

impl Rig for OnSteam {
    type Link = SteamLink;

    fn network(&self) -> &Network {
        &self.0
    }

    fn listen(&self) -> SteamLink {
        SteamLink::listen(&self.1.sign_in("host"), &ServerKey::generate().unwrap()).unwrap()
    }

    fn connect(&self, server: Invitation) -> (SteamLink, Address) {
        let user = self.1.sign_in("guest");
        (SteamLink::connect(&user, server).unwrap(), Address::Steam(user.account()))
    }
}

struct OnTheWeb(Network);

fn web() -> OnTheWeb {
    OnTheWeb(Network::new(1, internet()))
}

impl Rig for OnTheWeb {
    type Link = WebSocketLink;

    const IS_LOSSLESS: bool = true;

    fn network(&self) -> &Network {
        &self.0
    }

    fn listen(&self) -> WebSocketLink {
        self.0.listen_web()
    }

    fn connect(&self, server: Invitation) -> (WebSocketLink, Address) {
        let Address::Web(server) = server.address else { panic!("{server} is not a WebSocket") };
        let (link, address) = self.0.connect_web(server);
        (link, Address::Web(address))
    }
}

macro_rules! conformance {
    ($($check:ident,)*) => {
        $(mod $check {
            #[test]
            fn simulated() {
                crate::link::promises::$check(super::simulated());
            }

            #[test]
            fn steam() {
                crate::link::promises::$check(super::steam());
            }

            #[test]
            fn web() {
                crate::link::promises::$check(super::web());
            }
        })*

        const CHECKS: &[fn(Faulty<Simulated>)] = &[$(promises::$check),*];
    };
}

every_promise!(conformance);

#[derive(Clone, Copy, Debug)]
enum Fault {
    Reorders,
    Doubles,
    Truncates,
    HidesFullQueues,
    NeverCloses,
    HidesTimeouts,
    OnlyPretendsToDial,
    MisplacesPeers,
    RepeatsHashes,
}

/// A link with a fault, or a rig that makes such links.
struct Faulty<T>(T, Option<Fault>);

impl<R: Rig> Rig for Faulty<R> {
    type Link = Faulty<R::Link>;

    fn network(&self) -> &Network {
        self.0.network()
    }

    fn listen(&self) -> Self::Link {
        Faulty(self.0.listen(), self.1)
    }

    fn connect(&self, server: Invitation) -> (Self::Link, Address) {
        let (link, address) = self.0.connect(server);
        (Faulty(link, self.1), address)
    }
}

impl<L: Link> Link for Faulty<L> {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        let mut send = |delivery, message| self.0.send(peer, delivery, message);
        match (self.1, delivery) {
            (Some(Fault::Reorders), Ordered) => send(Unordered, message),
            (Some(Fault::Doubles), Unordered) => {
                send(delivery, message).and(send(delivery, message))
            }
            (Some(Fault::Truncates), _) => send(delivery, &message[..message.len().min(512 << 10)]),
            (Some(Fault::HidesFullQueues), _) => match send(delivery, message) {
                Err(SendError::QueueFull) => Ok(()),
                outcome => outcome,
            },
            _ => send(delivery, message),
        }
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        match (self.1, self.0.receive(now)?) {
            (Some(Fault::HidesTimeouts), LinkEvent::Disconnected(_, TimedOut)) => None,
            (_, event) => Some(event),
        }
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
        if !matches!(self.1, Some(Fault::NeverCloses)) {
            self.0.close(peer);
        }
    }

    fn address(&self, peer: PeerId) -> Option<Address> {
        self.0.address(if let Some(Fault::MisplacesPeers) = self.1 { PeerId(0) } else { peer })
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.0.limit_rate(peer, bytes_per_second);
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        if let Some(Fault::RepeatsHashes) = self.1 {
            Some([0; 32])
        } else {
            self.0.handshake_hash(peer)
        }
    }

    fn invitation(&self) -> Option<Invitation> {
        self.0.invitation()
    }

    fn dial(&mut self, server: Invitation) -> bool {
        matches!(self.1, Some(Fault::OnlyPretendsToDial)) || self.0.dial(server)
    }
}

#[test]
fn every_planted_fault_is_caught() {
    use Fault::*;
    let conforms = |fault| {
        let run =
            |check: &fn(_)| catch_unwind(AssertUnwindSafe(|| check(Faulty(simulated(), fault))));
        CHECKS.iter().all(|check| run(check).is_ok())
    };
    assert!(conforms(None), "the wrapper alone breaks nothing");
    let in_messages = [Reorders, Doubles, Truncates, HidesFullQueues];
    let in_connections =
        [NeverCloses, HidesTimeouts, OnlyPretendsToDial, MisplacesPeers, RepeatsHashes];
    for fault in in_messages.into_iter().chain(in_connections) {
        assert!(!conforms(Some(fault)), "{fault:?} went unnoticed");
    }
}
