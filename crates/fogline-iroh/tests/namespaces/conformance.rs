//! Every link's promises, over real iroh endpoints on loopback. The checks run on a virtual clock, so each datagram is
//! first awaited in real time, and then lost, doubled or delayed as the simulated network says.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fogline::net::{Address, DatagramLink, Datagrams, Invitation, ServerKey};
use fogline::testing::Network;
use fogline_iroh::{IrohSocket, Relay};

use crate::from_script;
use crate::pair::internet;
use crate::processes::RelayServer;
use crate::promises::{Rig, every_promise};

/// How long a datagram that has been sent is awaited. QUIC may drop one.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
struct OverIroh {
    network: Network,
    relay: Relay,
    /// How many datagrams are on their way to each address.
    awaited: Arc<Mutex<BTreeMap<Address, usize>>>,
}

struct Conditioned {
    rig: OverIroh,
    socket: IrohSocket,
    /// By virtual time of arrival.
    arrived: Vec<(Duration, Address, Vec<u8>)>,
}

impl Conditioned {
    fn await_sent(&mut self) {
        let (mut buffer, network, start) = ([0; 1200], &self.rig.network, Instant::now());
        let mut awaited =
            self.rig.awaited.lock().unwrap().remove(&self.socket.address()).unwrap_or(0);
        while awaited > 0 && start.elapsed() < PATIENCE {
            let Some((length, from)) = self.socket.receive(&mut buffer) else {
                std::thread::sleep(Duration::from_micros(100));
                continue;
            };
            network.record();
            network.inject(
                ([127, 0, 0, 1], 1).into(),
                ([127, 0, 0, 1], 2).into(),
                &buffer[..length],
            );
            self.arrived.extend(
                network.take_recording()[0]
                    .arrivals
                    .iter()
                    .map(|&at| (at, from, buffer[..length].into())),
            );
            awaited -= 1;
        }
        self.arrived.sort_by_key(|it| it.0);
    }
}

impl Datagrams for Conditioned {
    fn send(&mut self, to: Address, datagram: &[u8]) {
        *self.rig.awaited.lock().unwrap().entry(to).or_default() += 1;
        self.socket.send(to, datagram);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, Address)> {
        self.await_sent();
        self.arrived.first().filter(|it| it.0 <= self.rig.network.now())?;
        let (_, from, datagram) = self.arrived.remove(0);
        buffer[..datagram.len()].copy_from_slice(&datagram);
        Some((datagram.len(), from))
    }

    fn address(&self) -> Address {
        self.socket.address()
    }

    fn dial(&mut self, server: Address) -> bool {
        let has_dialled = self.socket.dial(server);
        self.arrived.retain(|_| !has_dialled);
        has_dialled
    }
}

impl Rig for OverIroh {
    type Link = DatagramLink<Conditioned>;

    const KEEPS_ADDRESS: bool = false;

    fn network(&self) -> &Network {
        &self.network
    }

    fn listen(&self) -> Self::Link {
        let key = ServerKey::generate().unwrap();
        let socket = IrohSocket::server(&self.relay, &key, 0).unwrap();
        DatagramLink::listen(Conditioned { rig: self.clone(), socket, arrived: vec![] }, &key)
            .unwrap()
    }

    fn connect(&self, server: Invitation) -> (Self::Link, Address) {
        let socket = IrohSocket::client(&self.relay).unwrap();
        let link = DatagramLink::connect(
            Conditioned { rig: self.clone(), socket, arrived: vec![] },
            server,
        )
        .unwrap();
        let address = link.datagrams().address();
        (link, address)
    }
}

fn with_relay(check: fn(OverIroh)) {
    // Each test's relay takes the same ports.
    static PORTS: Mutex<()> = Mutex::new(());
    let _ports = PORTS.lock();
    let _server = RelayServer::start(|program| std::process::Command::new(program), "127.0.0.1");
    let relay = Relay::new("https://127.0.0.1")
        .unwrap()
        .trusting(from_script("FOGLINE_RELAY_CERT"))
        .unwrap();
    check(OverIroh { network: Network::new(1, internet()), relay, awaited: Arc::default() });
}

macro_rules! conformance {
    ($($check:ident,)*) => {
        $(#[test]
        #[ignore = "`.ci/routers` runs it"]
        fn $check() {
            with_relay(crate::promises::$check);
        })*
    };
}

every_promise!(conformance);
