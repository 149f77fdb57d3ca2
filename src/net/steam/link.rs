//! [`SteamLink`]: a link over Steam's networking sockets.
//!
//! It runs the usual endpoint over unreliable messages. Steam's reliable ones would save encrypting
//! twice, but stop at 512 KiB and would need a second set of limits.

use std::fmt;
use std::time::Duration;

use super::client_wire::ClientWire;
use super::packet::{account_of, alias};
use super::server_wire::ServerWire;
use super::{Steam, SteamError};
use crate::net::{
    Address, Carrier, Delivery, Endpoint, Invitation, Link, LinkEvent, LinkStats, PeerId,
    SendError, ServerKey,
};

/// A [`Link`] between Steam accounts, with the promises and limits of
/// [`UdpLink`](crate::net::UdpLink).
///
/// A server hears of a client only once Steam has accepted its ticket, so the
/// [`address`](Link::address) of a peer is an account that may play the game. An account may have one
/// link that listens, beside any that dial.
pub struct SteamLink {
    steam: Steam,
    side: Side,
    endpoint: Endpoint,
}

enum Side {
    Server(ServerWire),
    Client(ClientWire),
}

impl SteamLink {
    /// Starts a server at the account's own address.
    ///
    /// # Errors
    /// [`SteamError::CannotListen`] if Steam gives no listening socket, as when the account is listening
    /// already. [`SteamError::Io`] if the operating system supplies no randomness.
    pub fn listen(steam: &Steam, key: &ServerKey) -> Result<Self, SteamError> {
        let side = Side::Server(ServerWire::new(steam).ok_or(SteamError::CannotListen)?);
        Ok(Self {
            steam: steam.clone(),
            side,
            endpoint: Endpoint::server(key, Carrier::DATAGRAMS)?,
        })
    }

    /// Creates a client, which starts to connect at the first flush. Steam proves the server's account, so
    /// the invitation needs no key.
    ///
    /// # Errors
    /// [`SteamError::NotSteam`] if the invitation's address is not a Steam account. [`SteamError::Io`] if
    /// the operating system supplies no randomness.
    pub fn connect(steam: &Steam, server: Invitation) -> Result<Self, SteamError> {
        let Address::Steam(host) = server.address else {
            return Err(SteamError::NotSteam(server.address));
        };
        let endpoint = Endpoint::client(alias(host), server.key, Carrier::DATAGRAMS)?;
        Ok(Self {
            steam: steam.clone(),
            side: Side::Client(ClientWire::new(steam, host)),
            endpoint,
        })
    }
}

fn on_steam(address: Address) -> Address {
    match address {
        Address::Udp(alias) => Address::Steam(account_of(alias)),
        other => other,
    }
}

impl Link for SteamLink {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.endpoint.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        match &mut self.side {
            Side::Server(wire) => self.endpoint.receive(now, wire),
            Side::Client(wire) => self.endpoint.receive(now, wire),
        }
    }

    fn flush(&mut self, now: Duration) {
        match &mut self.side {
            Side::Server(wire) => {
                wire.update(now, &mut self.endpoint);
                self.endpoint.flush(now, wire);
            }
            Side::Client(wire) => {
                wire.update(now, &mut self.endpoint);
                self.endpoint.flush(now, wire);
            }
        }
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
        self.endpoint.address(peer).map(on_steam)
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.endpoint.limit_rate(peer, bytes_per_second);
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        self.endpoint.handshake_hash(peer)
    }

    fn invitation(&self) -> Option<Invitation> {
        let Invitation { address, key } = self.endpoint.invitation(alias(self.steam.account()));
        Some(Invitation::new(on_steam(address), key))
    }

    fn dial(&mut self, server: Invitation) -> bool {
        let Address::Steam(host) = server.address else { return false };
        let Some(endpoint) = self.endpoint.redialled(alias(host), server.key) else { return false };
        (self.endpoint, self.side) = (endpoint, Side::Client(ClientWire::new(&self.steam, host)));
        true
    }
}

impl fmt::Debug for SteamLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SteamLink").field("account", &self.steam.account()).finish_non_exhaustive()
    }
}
