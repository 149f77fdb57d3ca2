//! [`DatagramLink`]: the usual protocol, over datagrams that another crate carries.

use std::collections::HashMap;
use std::net::{Ipv6Addr, SocketAddr};
use std::time::Duration;
use std::{fmt, io};

use super::{
    Address, Carrier, Delivery, Endpoint, Invitation, Link, LinkEvent, LinkStats, PeerId,
    SendError, ServerKey, Wire,
};
use crate::ecs::Outlined;

/// A carrier of datagrams of up to 1,100 bytes, which may lose, double and reorder them. No method may wait.
pub trait Datagrams: Send {
    /// Sends a datagram, or drops it.
    fn send(&mut self, to: Address, datagram: &[u8]);

    /// Copies the next datagram into `buffer`, cut short if need be, and returns its length and its sender.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, Address)>;

    /// Where peers see this end.
    fn address(&self) -> Address;

    /// Makes a client's carrier ready to send to `server` in place of any other, and returns whether it can.
    fn dial(&mut self, server: Address) -> bool;

    /// An invitation with whatever else a player needs to use it.
    fn invitation_text(&self, invitation: Invitation) -> String {
        invitation.to_string()
    }
}

/// A [`Link`] with the encryption, promises and limits of [`UdpLink`](super::UdpLink), over any [`Datagrams`].
pub struct DatagramLink<D> {
    wire: Aliased<D>,
    /// A client's server.
    server: Option<Address>,
    endpoint: Outlined<Endpoint>,
}

/// An endpoint tells peers apart by socket, so each other address gets one from its hash.
struct Aliased<D> {
    datagrams: D,
    addresses: HashMap<SocketAddr, Address>,
}

impl<D> Aliased<D> {
    fn alias(&mut self, address: Address) -> SocketAddr {
        let alias = match address {
            Address::Udp(socket) => socket,
            _ => {
                let hash = blake3::hash(&crate::net::protocol::pack(&address));
                (Ipv6Addr::from(std::array::from_fn::<u8, 16, _>(|it| hash.as_bytes()[it])), 1)
                    .into()
            }
        };
        self.addresses.insert(alias, address);
        alias
    }
}

impl<D: Datagrams> Wire for Aliased<D> {
    fn transmit(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.addresses.get(&to).inspect(|&&to| self.datagrams.send(to, datagram));
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        self.datagrams.receive(buffer).map(|(length, from)| (length, self.alias(from)))
    }
}

impl<D: Datagrams> DatagramLink<D> {
    /// Starts a server.
    ///
    /// # Errors
    /// If the operating system supplies no randomness.
    pub fn listen(datagrams: D, key: &ServerKey) -> io::Result<Self> {
        let endpoint = Endpoint::server(key, Carrier::DATAGRAMS)?.into();
        Ok(Self { wire: Aliased { datagrams, addresses: HashMap::new() }, server: None, endpoint })
    }

    /// Creates a client, which starts its handshake at the first flush.
    ///
    /// # Errors
    /// If the carrier cannot dial that sort of address, or the operating system supplies no randomness.
    pub fn connect(mut datagrams: D, server: Invitation) -> io::Result<Self> {
        if !datagrams.dial(server.address) {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                format!("this link cannot dial {}", server.address),
            ));
        }
        let mut wire = Aliased { datagrams, addresses: HashMap::new() };
        let endpoint =
            Endpoint::client(wire.alias(server.address), server.key, Carrier::DATAGRAMS)?.into();
        Ok(Self { wire, server: Some(server.address), endpoint })
    }

    /// The carrier.
    pub fn datagrams(&self) -> &D {
        &self.wire.datagrams
    }
}

impl<D: Datagrams> Link for DatagramLink<D> {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.endpoint.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        self.endpoint.receive(now, &mut self.wire)
    }

    fn flush(&mut self, now: Duration) {
        self.endpoint.flush(now, &mut self.wire);
        self.wire.addresses.retain(|&alias, _| self.endpoint.is_talking_to(alias));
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
        let Address::Udp(alias) = self.endpoint.address(peer)? else { return None };
        self.wire.addresses.get(&alias).copied()
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.endpoint.limit_rate(peer, bytes_per_second);
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        self.endpoint.handshake_hash(peer)
    }

    fn invitation(&self) -> Option<Invitation> {
        Some(Invitation::new(
            self.server.unwrap_or_else(|| self.datagrams().address()),
            self.endpoint.expected_key(),
        ))
    }

    fn invitation_text(&self) -> Option<String> {
        self.invitation().map(|it| self.datagrams().invitation_text(it))
    }

    fn dial(&mut self, server: Invitation) -> bool {
        let endpoint = self.endpoint.redialled(self.wire.alias(server.address), server.key);
        let Some(endpoint) = endpoint.filter(|_| self.wire.datagrams.dial(server.address)) else {
            return false;
        };
        (*self.endpoint, self.server) = (endpoint, Some(server.address));
        true
    }
}

impl<D> fmt::Debug for DatagramLink<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DatagramLink").field("server", &self.server).finish_non_exhaustive()
    }
}
