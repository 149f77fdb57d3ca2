//! The packets of a Steam connection, and the socket addresses that stand for accounts in an endpoint.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use super::platform::Socket;

const DATAGRAM: u8 = 0;
const TICKET: u8 = 1;
const REFUSAL: u8 = 2;

pub enum Packet<'a> {
    /// A datagram of the link's own protocol.
    Datagram(&'a [u8]),
    Ticket(&'a [u8]),
    /// The server does not accept the ticket, or no longer does.
    Refusal,
}

impl<'a> Packet<'a> {
    pub fn send(self, socket: &mut dyn Socket) {
        let (kind, body) = match self {
            Self::Datagram(body) => (DATAGRAM, body),
            Self::Ticket(body) => (TICKET, body),
            Self::Refusal => (REFUSAL, &[][..]),
        };
        socket.send(&[&[kind], body].concat());
    }

    pub fn decode(message: &'a [u8]) -> Option<Self> {
        match message {
            [DATAGRAM, body @ ..] => Some(Self::Datagram(body)),
            [TICKET, body @ ..] => Some(Self::Ticket(body)),
            [REFUSAL] => Some(Self::Refusal),
            _ => None,
        }
    }
}

/// Moves the datagram in a packet of `length` bytes to the front of `buffer`, and returns the datagram's
/// length.
pub fn unwrap_datagram(buffer: &mut [u8], length: usize) -> usize {
    buffer.copy_within(1..length, 0);
    length - 1
}

/// A made-up socket address for an account, since an endpoint identifies peers by address. It is never
/// given to a real socket.
pub fn alias(account: u64) -> SocketAddr {
    (Ipv6Addr::from_bits(account.into()), 0).into()
}

pub fn account_of(alias: SocketAddr) -> u64 {
    let IpAddr::V6(ip) = alias.ip() else { unreachable!("{alias} is not an alias") };
    ip.to_bits() as u64
}
