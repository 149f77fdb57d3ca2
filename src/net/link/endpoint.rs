//! One end of a link: routes datagrams to handshakes and connections, and queues the resulting events.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use super::cipher::{Cipher, is_sealed};
use super::connection::Connection;
use super::frame::{Body, Frame};
use super::handshake::{Acceptor, Attempt, Dialer};
use super::invitation::origin_of;
use super::limits::{self, MessageLimits};
use super::{
    Address, Carrier, Delivery, DisconnectReason, Invitation, LinkEvent, LinkStats, PeerId,
    PublicKey, SendError, ServerKey,
};

/// A non-blocking carrier of datagrams: a UDP socket, Steam, WebSockets or the simulated network.
pub(crate) trait Wire {
    fn transmit(&mut self, to: SocketAddr, datagram: &[u8]);

    /// Copies the next datagram into `buffer`, truncated if need be, and returns its length and sender.
    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)>;

    /// How many datagrams have been answered with "port unreachable" since the last call.
    fn take_port_refusals(&mut self) -> u64 {
        0
    }
}

enum Role {
    Server(Acceptor),
    Client { server: SocketAddr, dialer: Option<Box<Dialer>>, pinned: Option<PublicKey> },
}

/// The address and keys with which a connection's frames are sent, and its traffic counts.
struct Route {
    address: SocketAddr,
    cipher: Cipher,
    traffic: LinkStats,
}

impl Route {
    fn transmit(&mut self, frame: &[u8], wire: &mut impl Wire) {
        let datagram = self.cipher.seal(frame);
        self.traffic.bytes_sent += datagram.len() as u64;
        self.traffic.datagrams_sent += 1;
        wire.transmit(self.address, &datagram);
    }
}

struct Peer {
    route: Route,
    connection: Connection,
    /// On a server, the handshake by which this client connected.
    attempt: Option<Attempt>,
    /// Whether `Connected` has been reported. A client first waits for a frame from the server, which may
    /// be a refusal.
    is_announced: bool,
}

/// The protocol logic that every link shares. The caller supplies the [`Wire`].
pub(crate) struct Endpoint {
    role: Role,
    carrier: Carrier,
    server_key: Option<PublicKey>,
    peers: BTreeMap<PeerId, Peer>,
    by_address: HashMap<SocketAddr, PeerId>,
    pub peer_limit: usize,
    next_id: PeerId,
    events: VecDeque<LinkEvent>,
    polled: usize,
}

impl Endpoint {
    pub fn server(key: &ServerKey, carrier: Carrier) -> io::Result<Self> {
        Ok(Self::new(Role::Server(Acceptor::new(key)?), carrier, Some(key.public())))
    }

    pub fn client(
        server: SocketAddr,
        pinned: Option<PublicKey>,
        carrier: Carrier,
    ) -> io::Result<Self> {
        let dialer = Some(Box::new(Dialer::new(server)?));
        Ok(Self::new(Role::Client { server, dialer, pinned }, carrier, None))
    }

    /// A fresh client endpoint to replace this one, with peer ids that this one has not used. Returns
    /// `None` on a server, or if no handshake can be started.
    pub fn redialled(&self, server: SocketAddr, pinned: Option<PublicKey>) -> Option<Self> {
        let Role::Client { .. } = self.role else { return None };
        Some(Self {
            next_id: PeerId(self.next_id.0 + 1),
            ..Self::client(server, pinned, self.carrier).ok()?
        })
    }

    pub fn invitation(&self, own: SocketAddr) -> Invitation {
        let address = if let Role::Client { server, .. } = self.role { server } else { own };
        Invitation::new((self.carrier.address)(address), self.expected_key())
    }

    /// The server's key as far as it is known: its own, proved or pinned.
    pub fn expected_key(&self) -> Option<PublicKey> {
        let pinned = if let Role::Client { pinned, .. } = self.role { pinned } else { None };
        self.server_key.or(pinned)
    }

    pub fn address(&self, id: PeerId) -> Option<Address> {
        Some((self.carrier.address)(self.peers.get(&id)?.route.address))
    }

    pub fn handshake_hash(&self, id: PeerId) -> Option<[u8; 32]> {
        Some(self.peers.get(&id)?.route.cipher.handshake_hash)
    }

    fn new(role: Role, carrier: Carrier, server_key: Option<PublicKey>) -> Self {
        Self {
            role,
            carrier,
            server_key,
            peers: BTreeMap::new(),
            by_address: HashMap::new(),
            peer_limit: limits::PEERS,
            next_id: PeerId(0),
            events: VecDeque::new(),
            polled: 0,
        }
    }

    pub fn server_key(&self) -> Option<PublicKey> {
        self.server_key
    }

    pub fn send(
        &mut self,
        id: PeerId,
        delivery: Delivery,
        message: &[u8],
    ) -> Result<(), SendError> {
        let peer = self.peers.get_mut(&id).filter(|peer| peer.is_announced);
        peer.ok_or(SendError::NotConnected)?.connection.send(delivery, message)
    }

    pub fn backlog(&self, id: PeerId) -> usize {
        self.peers.get(&id).map_or(0, |peer| peer.connection.backlog())
    }

    pub fn stats(&self, id: PeerId) -> Option<LinkStats> {
        let Peer { route, connection, .. } = self.peers.get(&id)?;
        let (round_trip, resends) = (connection.round_trip(), connection.resends());
        let datagrams_lost = route.cipher.sent_by_peer - route.traffic.datagrams_received;
        let is_throttled = connection.is_throttled();
        Some(LinkStats { round_trip, resends, datagrams_lost, is_throttled, ..route.traffic })
    }

    pub fn close(&mut self, id: PeerId) {
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.connection.close();
        }
    }

    pub fn limit_rate(&mut self, id: PeerId, bytes_per_second: Option<u32>) {
        if let Some(peer) = self.peers.get_mut(&id) {
            peer.connection.limit_rate(bytes_per_second);
        }
    }

    /// Whether `address` belongs to a peer that has been reported as connected.
    #[cfg(feature = "websocket")]
    pub fn is_connected_to(&self, address: SocketAddr) -> bool {
        self.by_address.get(&address).is_some_and(|id| self.peers[id].is_announced)
    }

    /// Whether `address` belongs to a peer, or is being dialled.
    pub fn is_talking_to(&self, address: SocketAddr) -> bool {
        self.by_address.contains_key(&address)
            || matches!(&self.role, Role::Client { dialer: Some(it), .. } if it.server == address)
    }

    /// Ends any connection or attempt with `address` at once. Nothing is sent: the wire must tell the
    /// peer.
    pub fn abort(&mut self, address: SocketAddr, reason: DisconnectReason) {
        if let Some(&id) = self.by_address.get(&address) {
            self.disconnect(id, reason);
        } else if let Role::Client { dialer, .. } = &mut self.role
            && dialer.take_if(|dialer| dialer.server == address).is_some()
        {
            self.disconnect(self.next_id, reason);
        }
    }

    /// Returns the next event. The wire is read only while no event is queued, so that unread input stays
    /// in the wire's bounded buffer.
    pub fn receive(&mut self, now: Duration, wire: &mut impl Wire) -> Option<LinkEvent> {
        let mut buffer = [0; limits::DATAGRAM_BYTES];
        while self.events.is_empty() && self.polled < limits::DATAGRAMS_PER_POLL {
            let Some((length, from)) = wire.poll(&mut buffer) else { break };
            self.polled += 1;
            match &buffer[..length] {
                datagram if is_sealed(datagram) => self.read_sealed(now, from, datagram, wire),
                datagram => self.read_handshake(now, from, datagram, wire),
            }
        }
        if self.events.is_empty() {
            self.polled = 0;
            if let Role::Client { .. } = self.role {
                let refusals = wire.take_port_refusals();
                self.peers.values_mut().for_each(|it| it.route.traffic.port_refusals += refusals);
            }
        }
        self.events.pop_front()
    }

    pub fn flush(&mut self, now: Duration, wire: &mut impl Wire) {
        match &mut self.role {
            Role::Server(acceptor) => acceptor.forget_expired(now),
            Role::Client { dialer, .. } => {
                if dialer.take_if(|dialer| dialer.has_expired(now)).is_some() {
                    self.disconnect(self.next_id, DisconnectReason::NoAnswer);
                } else if let Some(dialer) = dialer
                    && let Some(hello) = dialer.hello(now)
                {
                    wire.transmit(dialer.server, &hello);
                }
            }
        }
        let mut ended = Vec::new();
        for (&id, Peer { route, connection, is_announced, .. }) in &mut self.peers {
            if let Err(reason) = connection.flush(now, &mut |frame| route.transmit(frame, wire)) {
                ended.push((id, if *is_announced { reason } else { DisconnectReason::NoAnswer }));
            }
        }
        for (id, reason) in ended {
            self.disconnect(id, reason);
        }
    }

    fn read_handshake(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
        wire: &mut impl Wire,
    ) {
        match &mut self.role {
            Role::Server(acceptor) => {
                let connected = self.by_address.get(&from).and_then(|id| self.peers[id].attempt);
                if let Some(answer) = acceptor.answer(now, from, datagram, connected) {
                    wire.transmit(from, &answer);
                }
            }
            Role::Client { dialer, pinned, .. } => {
                let addressed = dialer.as_mut().filter(|dialer| dialer.server == from);
                let Some(found) = addressed.and_then(|dialer| dialer.read(datagram)) else {
                    return;
                };
                let Some(cipher) = dialer.take().and_then(|dialer| dialer.finish()) else { return };
                if let Some(pinned) = pinned.filter(|&pinned| pinned != found) {
                    self.disconnect(self.next_id, DisconnectReason::KeyChanged { pinned, found });
                } else {
                    self.server_key = Some(found);
                    self.add_peer(
                        from,
                        cipher,
                        Connection::new(now, MessageLimits::CLIENT, self.carrier),
                        None,
                    );
                }
            }
        }
    }

    fn read_sealed(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
        wire: &mut impl Wire,
    ) {
        let known = self.by_address.get(&from).copied();
        let opened = known
            .and_then(|id| Some((id, self.peers.get_mut(&id)?.route.cipher.open(datagram)?)))
            .or_else(|| self.admit(now, from, datagram, wire));
        let Some((id, frame)) = opened else { return };
        let Some(Peer { route, connection, is_announced, .. }) = self.peers.get_mut(&id) else {
            return;
        };
        route.traffic.bytes_received += datagram.len() as u64;
        route.traffic.datagrams_received += 1;
        if !*is_announced
            && Frame::decode(&frame).is_ok_and(|it| it.body != Body::CloseForFullServer)
        {
            *is_announced = true;
            self.events.push_back(LinkEvent::Connected(id));
        }
        let deliver = &mut |message| self.events.push_back(LinkEvent::Message(id, message));
        let outcome = connection.read(now, &frame, deliver, &mut |it| route.transmit(it, wire));
        if let Err(reason) = outcome {
            self.disconnect(id, reason);
        }
    }

    /// Confirms the handshake whose keys decrypt this datagram, and adds its client as a peer if there is
    /// room.
    fn admit(
        &mut self,
        now: Duration,
        from: SocketAddr,
        datagram: &[u8],
        wire: &mut impl Wire,
    ) -> Option<(PeerId, Vec<u8>)> {
        let Role::Server(acceptor) = &mut self.role else { return None };
        let (mut handshake, frame) = acceptor.confirm(from, datagram)?;
        let neighbours = self.by_address.keys().filter(|&&it| origin_of(it) == origin_of(from));
        let share = match from.ip().to_canonical().is_loopback() {
            true => limits::PEERS_ON_LOOPBACK,
            false => limits::PEERS_PER_ORIGIN,
        };
        let is_full = self.peers.len() >= self.peer_limit || neighbours.count() >= share;
        if let Some(&former) = self.by_address.get(&from) {
            self.disconnect(former, DisconnectReason::Replaced);
        } else if is_full {
            let refusal = Frame { ack: None, body: Body::CloseForFullServer }.encode();
            wire.transmit(from, &handshake.cipher.seal(&refusal));
            acceptor.keep(handshake);
            return None;
        }
        let connection = Connection::new(now, MessageLimits::SERVER, self.carrier);
        Some((self.add_peer(from, handshake.cipher, connection, Some(handshake.attempt)), frame))
    }

    fn add_peer(
        &mut self,
        address: SocketAddr,
        cipher: Cipher,
        connection: Connection,
        attempt: Option<Attempt>,
    ) -> PeerId {
        let id = self.next_id;
        self.next_id.0 += 1;
        let route = Route { address, cipher, traffic: LinkStats::default() };
        self.peers.insert(id, Peer { route, connection, attempt, is_announced: false });
        self.by_address.insert(address, id);
        id
    }

    fn disconnect(&mut self, id: PeerId, reason: DisconnectReason) {
        let peer = self.peers.remove(&id);
        if let Some(peer) = &peer {
            self.by_address.remove(&peer.route.address);
        }
        // A server reports no disconnection of a client whose connection it never reported.
        if matches!(self.role, Role::Client { .. }) || peer.is_some_and(|peer| peer.is_announced) {
            self.events.push_back(LinkEvent::Disconnected(id, reason));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Duration = Duration::ZERO;
    const SERVER: PeerId = PeerId(0);

    /// A wire whose other end is the test.
    struct TestWire {
        remote: SocketAddr,
        incoming: VecDeque<Vec<u8>>,
        outgoing: VecDeque<Vec<u8>>,
    }

    impl TestWire {
        fn new(port: u16) -> Self {
            Self { remote: ([127, 0, 0, 1], port).into(), incoming: [].into(), outgoing: [].into() }
        }

        fn turn_around(&mut self) {
            self.incoming = std::mem::take(&mut self.outgoing);
        }
    }

    impl Wire for TestWire {
        fn transmit(&mut self, _: SocketAddr, datagram: &[u8]) {
            self.outgoing.push_back(datagram.to_vec());
        }

        fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
            let datagram = self.incoming.pop_front()?;
            buffer[..datagram.len()].copy_from_slice(&datagram);
            Some((datagram.len(), self.remote))
        }
    }

    fn server() -> Endpoint {
        Endpoint::server(&ServerKey::from_bytes([1; 32]), Carrier::DATAGRAMS).unwrap()
    }

    fn connect(server: &mut Endpoint, from: SocketAddr) -> Option<LinkEvent> {
        let mut wire = TestWire { remote: from, ..TestWire::new(0) };
        let mut client = Endpoint::client(wire.remote, None, Carrier::DATAGRAMS).unwrap();
        (0..3).find_map(|_| {
            client.flush(NOW, &mut wire);
            wire.turn_around();
            while server.receive(NOW, &mut wire).is_some() {}
            server.flush(NOW, &mut wire);
            wire.turn_around();
            client.receive(NOW, &mut wire)
        })
    }

    const CONNECTED: Option<LinkEvent> = Some(LinkEvent::Connected(SERVER));
    const REFUSED: Option<LinkEvent> =
        Some(LinkEvent::Disconnected(SERVER, DisconnectReason::ServerFull));

    /// The peer limit is lowered, since the real one would take gigabytes to reach.
    #[test]
    fn a_full_server_says_so() {
        let mut server = Endpoint { peer_limit: 2, ..server() };
        let outcomes = [1, 2, 3].map(|it| connect(&mut server, ([127, 0, 0, it], 1).into()));
        assert_eq!(outcomes, [CONNECTED, CONNECTED, REFUSED]);
    }

    #[test]
    fn one_network_has_only_a_share_of_the_connections() {
        let mut server = server();
        let mut connect = |network: u16, machine: u16| {
            connect(&mut server, ([0x2001, 0xdb8, 0, network, 0, 0, 0, machine], 1).into())
        };
        assert!((0..128).all(|machine| connect(1, machine) == CONNECTED));
        assert_eq!([connect(1, 128), connect(2, 1)], [REFUSED, CONNECTED]);
    }

    #[test]
    fn a_flood_does_not_hold_the_caller() {
        let (mut server, mut wire) = (server(), TestWire::new(1));
        wire.incoming = vec![vec![0]; limits::DATAGRAMS_PER_POLL + 1].into();
        for left in [1, 0] {
            assert_eq!(server.receive(NOW, &mut wire), None);
            assert_eq!(wire.incoming.len(), left);
        }
    }
}
