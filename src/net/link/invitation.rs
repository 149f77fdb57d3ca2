//! Peers' addresses, and invitations that say how to reach a server.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::PublicKey;

/// Where a peer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Address {
    /// A socket.
    Udp(SocketAddr),
    /// A WebSocket. A client that knows its server only by name has the unspecified address here.
    Web(SocketAddr),
    /// A Steam account, by its 64-bit id.
    Steam(u64),
    /// An iroh endpoint, by its public key. See the crate `fogline-iroh`.
    Iroh(PublicKey),
    /// The server's own process.
    Local,
}

/// The IPv4 address of a socket, or its IPv6 /64 network, since one person can easily own a whole /64.
pub(crate) fn origin_of(socket: SocketAddr) -> IpAddr {
    match socket.ip().to_canonical() {
        // The lowest network holds only loopback, and the aliases of links that are not UDP.
        IpAddr::V6(ip) if ip.to_bits() >> 64 != 0 => {
            Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into()
        }
        ip => ip,
    }
}

impl Address {
    /// The address without the parts that one person can easily vary: the port, and the host within an
    /// IPv6 network, and the sort of socket. Limits are counted by origin.
    pub(crate) fn origin(self) -> Self {
        let (Self::Udp(socket) | Self::Web(socket)) = self else { return self };
        Self::Udp((origin_of(socket), 0).into())
    }

    /// Whether the address is a loopback one, and so of no use to another machine.
    pub(crate) fn is_loopback(self) -> bool {
        matches!(self, Self::Udp(socket) | Self::Web(socket) if socket.ip().to_canonical().is_loopback())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Udp(socket) => socket.fmt(f),
            Self::Web(socket) => write!(f, "ws://{socket}"),
            Self::Steam(id) => write!(f, "steam:{id}"),
            Self::Iroh(id) => write!(f, "iroh:{id}"),
            Self::Local => f.write_str("local"),
        }
    }
}

/// A server's address, and the key that it must prove. It prints and parses as `KEY@ADDRESS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Invitation {
    /// The address at which the server is reached.
    pub address: Address,
    /// The key that the server must prove. With `None`, any server at the address is accepted.
    pub key: Option<PublicKey>,
}

impl Invitation {
    /// An invitation to the server at `address`.
    pub fn new(address: Address, key: Option<PublicKey>) -> Self {
        Self { address, key }
    }

    /// This invitation, with its IP address or account replaced by that of `seen`, the address that the
    /// peer's packets come from. Only the port is taken on trust, so that a peer cannot send others to a
    /// third party. Returns `None` if the two addresses are of different sorts, or if the server listens
    /// only on a loopback address other than `seen`.
    pub(crate) fn at(self, seen: Address) -> Option<Self> {
        let address = match (self.address, seen) {
            (Address::Udp(said), Address::Udp(seen))
                if !said.ip().is_loopback() || said.ip() == seen.ip().to_canonical() =>
            {
                Address::Udp((seen.ip().to_canonical(), said.port()).into())
            }
            (Address::Steam(_), Address::Steam(_)) => seen,
            // A listener is an endpoint of its own. A third party would fail to prove the key.
            (Address::Iroh(_), Address::Iroh(_)) => self.address,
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

impl FromStr for Invitation {
    type Err = ParseInvitationError;

    /// It looks up no names, so a socket must be written in numbers.
    fn from_str(text: &str) -> Result<Self, ParseInvitationError> {
        let (key, place) =
            text.trim().split_once('@').map_or((None, text.trim()), |it| (Some(it.0), it.1));
        let address = match place.split_once(':') {
            Some(("iroh", id)) => id.parse().ok().map(Address::Iroh),
            Some(("steam", id)) => id.parse().ok().map(Address::Steam),
            Some(("ws", socket)) => socket.trim_matches('/').parse().ok().map(Address::Web),
            _ => place.parse().ok().map(Address::Udp),
        };
        let key = key.map(str::parse).transpose().map_err(|_| ParseInvitationError::Key)?;
        Ok(Self { address: address.ok_or(ParseInvitationError::Address)?, key })
    }
}

/// The text is not an [`Invitation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseInvitationError {
    /// What stands before the `@` is no key.
    #[error("before the @: a public key is 64 hexadecimal digits")]
    Key,
    /// The address is cut short, or of no known sort.
    #[error(
        "the address is not IP:PORT, ws://IP:PORT, steam:ACCOUNT or iroh: with 64 hexadecimal digits"
    )]
    Address,
}
