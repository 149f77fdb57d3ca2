//! [`WebSocketLink`]: a link over WebSockets.

use std::net::SocketAddr;
use std::time::Duration;
use std::{fmt, io};

use super::sockets::{STRANGERS, Socket, Sockets};
use super::url::ServerUrl;
use crate::ecs::Outlined;
use crate::net::{
    Address, Carrier, Delivery, Endpoint, Invitation, Link, LinkEvent, LinkStats, PeerId,
    PublicKey, SendError, ServerKey,
};

type Accept = Box<dyn FnMut() -> Option<(SocketAddr, Box<dyn Socket>)> + Send>;
type Dial = Box<dyn FnMut(&ServerUrl) -> io::Result<Box<dyn Socket>> + Send>;

enum Side {
    Server(SocketAddr, Accept),
    Client(ServerUrl, Dial),
}

/// An encrypted [`Link`] over WebSockets. Its client runs in a browser too. See [the module](super) for an example.
///
/// TCP loses nothing, so unreliable messages all arrive, and one lost segment holds up all that follows it.
pub struct WebSocketLink {
    side: Side,
    sockets: Sockets,
    endpoint: Outlined<Endpoint>,
}

impl WebSocketLink {
    pub(crate) fn server(
        (address, key): (SocketAddr, &ServerKey),
        peer_limit: usize,
        accept: impl FnMut() -> Option<(SocketAddr, Box<dyn Socket>)> + Send + 'static,
    ) -> io::Result<Self> {
        let mut endpoint = Endpoint::server(key, Carrier::WEB_SOCKET)?;
        endpoint.peer_limit = endpoint.peer_limit.min(peer_limit);
        Ok(Self {
            side: Side::Server(address, Box::new(accept)),
            sockets: Sockets::default(),
            endpoint: endpoint.into(),
        })
    }

    pub(crate) fn client(
        (url, pinned): (ServerUrl, Option<PublicKey>),
        mut dial: impl FnMut(&ServerUrl) -> io::Result<Box<dyn Socket>> + Send + 'static,
    ) -> io::Result<Self> {
        Ok(Self {
            endpoint: Endpoint::client(url.address, pinned, Carrier::WEB_SOCKET)?.into(),
            sockets: Sockets::of_client(url.address, dial(&url)?),
            side: Side::Client(url, Box::new(dial)),
        })
    }

    /// Creates a client of the server at `url`, such as `ws://127.0.0.1:8080`. The URL of the server's page will do
    /// too. With no `pinned` key it accepts any server.
    ///
    /// # Errors
    /// If the URL is malformed, or is `wss:` outside a browser. A server that cannot be reached is reported later,
    /// as [`LinkEvent::Disconnected`].
    pub fn connect(url: &str, pinned: Option<PublicKey>) -> io::Result<Self> {
        #[cfg(target_family = "wasm")]
        use super::browser::dial;
        #[cfg(not(target_family = "wasm"))]
        use super::native::dial;
        Self::client((ServerUrl::parse(url)?, pinned), dial)
    }

    /// The address of the server, which may be this link. In place of a wildcard, it is one that others can use.
    pub fn server_address(&self) -> SocketAddr {
        match &self.side {
            Side::Server(address, _) => *address,
            Side::Client(url, _) => url.address,
        }
    }
}

impl Link for WebSocketLink {
    fn send(&mut self, peer: PeerId, delivery: Delivery, message: &[u8]) -> Result<(), SendError> {
        self.endpoint.send(peer, delivery, message)
    }

    fn receive(&mut self, now: Duration) -> Option<LinkEvent> {
        let event = self.endpoint.receive(now, &mut self.sockets);
        if event.is_none() && self.sockets.report_closed(&mut self.endpoint) {
            return self.endpoint.receive(now, &mut self.sockets);
        }
        event
    }

    fn flush(&mut self, now: Duration) {
        self.endpoint.flush(now, &mut self.sockets);
        self.sockets.flush(&self.endpoint, now);
        if let Side::Server(_, accept) = &mut self.side {
            for newcomer in std::iter::from_fn(accept).take(STRANGERS) {
                self.sockets.accept(newcomer, &mut self.endpoint, now);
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
        self.endpoint.address(peer)
    }

    fn limit_rate(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.endpoint.limit_rate(peer, bytes_per_second);
    }

    fn handshake_hash(&self, peer: PeerId) -> Option<[u8; 32]> {
        self.endpoint.handshake_hash(peer)
    }

    fn invitation(&self) -> Option<Invitation> {
        Some(self.endpoint.invitation(self.server_address()))
    }

    fn dial(&mut self, server: Invitation) -> bool {
        let (Side::Client(url, dial), Address::Web(address)) = (&mut self.side, server.address)
        else {
            return false;
        };
        // The URL may have a name and a path, which an address lacks.
        let next = if url.address == address { url.clone() } else { ServerUrl::of(address) };
        let Some(endpoint) = self.endpoint.redialled(address, server.key) else { return false };
        let Ok(socket) = dial(&next) else { return false };
        (*self.endpoint, self.sockets, *url) =
            (endpoint, Sockets::of_client(address, socket), next);
        true
    }
}

impl fmt::Debug for WebSocketLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebSocketLink")
            .field("server", &self.server_address())
            .finish_non_exhaustive()
    }
}
