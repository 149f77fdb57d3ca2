//! Where a peer is, and how to reach a server.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use serde::{Deserialize, Serialize};

use super::PublicKey;

/// Where a peer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Address {
    /// A socket.
    Udp(SocketAddr),
    /// A Steam account, by its 64-bit id.
    Steam(u64),
    /// The server's own process.
    Local,
}

/// An IPv4 address, or the network of an IPv6 one: one person easily has all of a /64.
pub(super) fn origin_of(socket: SocketAddr) -> IpAddr {
    match socket.ip().to_canonical() {
        // The lowest network holds only loopback, and the aliases of links that are not UDP.
        IpAddr::V6(ip) if ip.to_bits() >> 64 != 0 => {
            Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into()
        }
        ip => ip,
    }
}

impl Address {
    /// What all the addresses that one person can easily use have in common.
    pub(crate) fn origin(self) -> Self {
        let Self::Udp(socket) = self else { return self };
        Self::Udp((origin_of(socket), 0).into())
    }

    /// Whether it means something only on this machine.
    pub(crate) fn is_loopback(self) -> bool {
        matches!(self, Self::Udp(socket) if socket.ip().to_canonical().is_loopback())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Udp(socket) => socket.fmt(f),
            Self::Steam(id) => write!(f, "steam:{id}"),
            Self::Local => f.write_str("local"),
        }
    }
}

/// A server's address, and the key that it must prove. It prints as `KEY@ADDRESS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Invitation {
    /// Where it listens.
    pub address: Address,
    /// With none, whoever answers is believed.
    pub key: Option<PublicKey>,
}

impl Invitation {
    /// An invitation to the server at `address`.
    pub fn new(address: Address, key: Option<PublicKey>) -> Self {
        Self { address, key }
    }

    /// The same server, on the machine that `seen` is of. A peer's word is taken only for its port,
    /// so that it cannot send others to a third party.
    pub(crate) fn at(self, seen: Address) -> Option<Self> {
        let address = match (self.address, seen) {
            (Address::Udp(said), Address::Udp(seen))
                if !said.ip().is_loopback() || said.ip() == seen.ip().to_canonical() =>
            {
                Address::Udp((seen.ip().to_canonical(), said.port()).into())
            }
            (Address::Steam(_), Address::Steam(_)) => seen,
            _ => return None,
        };
        Some(Self { address, ..self })
    }
}

impl fmt::Display for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.key.iter().try_for_each(|key| write!(f, "{key}@"))?;
        self.address.fmt(f)
    }
}
