//! [`SimulatedLink`]: a link over the simulated network.

use std::fmt;
use std::net::SocketAddr;
use std::time::Duration;

use super::Network;
use super::medium::NEEDS_RANDOMNESS;
use crate::ecs::Outlined;
use crate::net::{
    Address, Carrier, Delivery, Endpoint, Invitation, Link, LinkEvent, LinkStats, PeerId,
    PublicKey, SendError, ServerKey, Wire,
};

/// A [`Link`] on a [`Network`]. Dropping it simulates a crash of its process: its peers are told nothing,
/// but its machine reports the closed port. To simulate a failed machine, [partition](Network::partition)
/// it too.
pub struct SimulatedLink {
    port: Port,
    role: Role,
    endpoint: Outlined<Endpoint>,
}

/// The settings that survive a restart of the process.
enum Role {
    Server(ServerKey),
    Client(SocketAddr, Option<PublicKey>),
}

impl Role {
    fn start(&self) -> Endpoint {
        let endpoint = match self {
            Self::Server(key) => Endpoint::server(key, Carrier::DATAGRAMS),
            Self::Client(server, pinned) => Endpoint::client(*server, *pinned, Carrier::DATAGRAMS),
        };
        endpoint.expect(NEEDS_RANDOMNESS)
    }
}

impl SimulatedLink {
    /// A server, which has the key of any earlier server on that address.
    pub(super) fn server(network: &Network, address: SocketAddr) -> Self {
        let key = network.medium().key_of(address);
        Self::new(network, address, Role::Server(key))
    }

    pub(super) fn client(network: &Network, address: SocketAddr, server: SocketAddr) -> Self {
        let key = network.medium().keys.get(&server).map(ServerKey::public);
        Self::new(network, address, Role::Client(server, key))
    }

    fn new(network: &Network, address: SocketAddr, role: Role) -> Self {
        let is_free = network.medium().inboxes.insert(address, Default::default()).is_none();
        assert!(is_free, "another link is on {address}");
        Self {
            port: Port { network: network.clone(), address },
            endpoint: role.start().into(),
            role,
        }
    }

    /// The link's address, which means nothing outside its network.
    pub fn local_address(&self) -> SocketAddr {
        self.port.address
    }

    /// A server's own key. For a client, the key that its server has proved, or `None` until then.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.endpoint.server_key()
    }

    /// The link that a process would have after crashing and starting again on the same address.
    /// A server keeps its key, and a client connects anew.
    #[must_use]
    pub fn restart(self) -> Self {
        Self { endpoint: self.role.start().into(), ..self }
    }
}

impl Link for SimulatedLink {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.endpoint.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.endpoint.receive(now, &mut self.port)
    }

    fn flush(&mut self, now: Duration) {
        self.endpoint.flush(now, &mut self.port);
    }

    fn backlog(&self, peer: PeerId) -> usize {
        self.endpoint.backlog(peer)
    }

    fn stats(&self, peer: PeerId) -> Option<LinkStats> {
        self.endpoint.stats(peer)
    }

    fn close(&mut self, peer: PeerId) {
        self.endpoint.close(peer);
    }

    fn address(&self, peer: PeerId) -> Option<Address> {
        self.endpoint.address(peer)
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.endpoint.limit_rate(peer, bytes_per_second);
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        self.endpoint.handshake_hash(peer)
    }

    fn invitation(&self) -> Option<Invitation> {
        Some(self.endpoint.invitation(self.port.address))
    }

    fn dial(&mut self, server: Invitation) -> bool {
        let Address::Udp(address) = server.address else { return false };
        self.port.network.medium().forget_refusal(self.port.address);
        self.endpoint.redialled(address, server.key).map(|it| *self.endpoint = it).is_some()
    }
}

impl fmt::Debug for SimulatedLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SimulatedLink").field("address", &self.port.address).finish_non_exhaustive()
    }
}

struct Port {
    network: Network,
    address: SocketAddr,
}

impl Wire for Port {
    fn transmit(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.network.inject(self.address, to, datagram);
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        let (from, datagram) = self.network.medium().next_arrival(self.address)?;
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Some((length, from))
    }

    fn take_port_refusals(&mut self) -> u64 {
        self.network.medium().take_refusal(self.address).into()
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        self.network.medium().inboxes.remove(&self.address);
    }
}
