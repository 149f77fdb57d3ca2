//! [`UdpLink`]: a link over a real UDP socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;
use std::{fmt, io};

use super::udp_socket::{Socket, reachable};
use super::{
    Address, Carrier, Delivery, Endpoint, Invitation, Link, LinkEvent, LinkStats, PeerId,
    PublicKey, SendError, ServerKey,
};
use crate::ecs::Outlined;

/// An encrypted [`Link`] over UDP. It has no thread, and works only while it is called.
///
/// ```
/// use fogline::net::{Delivery, Link, LinkEvent, ServerKey, UdpLink};
///
/// let key = ServerKey::generate()?;
/// let mut server = UdpLink::listen("127.0.0.1:0".parse()?, &key)?;
/// let mut client = UdpLink::connect(server.local_address(), Some(key.public()))?;
///
/// let start = std::time::Instant::now();
/// let greeting = 'talk: loop {
///     let now = start.elapsed();
///     while let Some(event) = server.receive(now) {
///         if let LinkEvent::Connected(peer) = event {
///             server.send(peer, Delivery::Ordered, b"welcome")?;
///         }
///     }
///     while let Some(event) = client.receive(now) {
///         match event {
///             LinkEvent::Message(_, message) => break 'talk message,
///             LinkEvent::Disconnected(_, reason) => return Err(reason.into()),
///             _ => {}
///         }
///     }
///     server.flush(now);
///     client.flush(now);
///     std::thread::sleep(std::time::Duration::from_millis(2));
/// };
/// assert_eq!(greeting, b"welcome");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct UdpLink {
    socket: Socket,
    address: SocketAddr,
    /// The address in the invitation of a server.
    public: SocketAddr,
    endpoint: Outlined<Endpoint>,
}

impl UdpLink {
    /// Starts a server on `address`. With port zero, the system picks a port.
    ///
    /// On `0.0.0.0` it answers from whichever of the machine's addresses was dialled, and `[::]` takes IPv4 too. Its
    /// invitation then names the address from which the machine reaches others.
    ///
    /// # Errors
    /// If the socket cannot be bound, or the operating system supplies no randomness.
    pub fn listen(address: SocketAddr, key: &ServerKey) -> io::Result<Self> {
        let mut link =
            Self::on(Socket::listen(address)?, Endpoint::server(key, Carrier::DATAGRAMS)?)?;
        link.public = reachable(link.address);
        Ok(link)
    }

    /// Sets the address in a server's invitation, for when a router forwards a port to it.
    #[must_use]
    pub fn with_public_address(self, public: SocketAddr) -> Self {
        Self { public, ..self }
    }

    /// Creates a client, which starts its handshake at the first flush. With no `pinned` key it accepts
    /// any server; store [`server_key`](Self::server_key) to pin that server next time.
    ///
    /// An unspecified address, such as a server on `0.0.0.0` reports, stands for loopback.
    ///
    /// # Errors
    /// If no local socket can be bound, or the operating system supplies no randomness. A server that
    /// cannot be reached is reported later, as [`LinkEvent::Disconnected`].
    pub fn connect(mut server: SocketAddr, pinned: Option<PublicKey>) -> io::Result<Self> {
        match server.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => server.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => server.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        let local: IpAddr = match server.ip() {
            IpAddr::V4(ip) if ip.is_loopback() => Ipv4Addr::LOCALHOST.into(),
            IpAddr::V6(ip) if ip.to_canonical().is_loopback() => ip.into(),
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        Self::on(
            Socket::connect(local, server)?,
            Endpoint::client(server, pinned, Carrier::DATAGRAMS)?,
        )
    }

    fn on(socket: Socket, endpoint: Endpoint) -> io::Result<Self> {
        let address = socket.local_address()?;
        Ok(Self { socket, address, public: address, endpoint: endpoint.into() })
    }

    /// The address that the socket is bound to.
    pub fn local_address(&self) -> SocketAddr {
        self.address
    }

    /// A server's own key. For a client, the key that its server has proved, or `None` until then.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.endpoint.server_key()
    }
}

impl Link for UdpLink {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.endpoint.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.endpoint.receive(now, &mut self.socket)
    }

    fn flush(&mut self, now: Duration) {
        self.endpoint.flush(now, &mut self.socket);
        self.socket.keep_routes(|peer| self.endpoint.is_talking_to(peer));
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
        Some(self.endpoint.invitation(self.public))
    }

    /// Opens a new socket, since the old one may be bound to an interface that has gone.
    fn dial(&mut self, server: Invitation) -> bool {
        let Address::Udp(address) = server.address else { return false };
        let Some(endpoint) = self.endpoint.redialled(address, server.key) else { return false };
        if let Ok(fresh) = Self::connect(address, server.key) {
            *self = fresh;
        }
        *self.endpoint = endpoint;
        true
    }
}

impl fmt::Debug for UdpLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UdpLink").field("address", &self.address).finish_non_exhaustive()
    }
}
