//! [`IrohSocket`]: an iroh endpoint, as a carrier of datagrams that never waits.

use std::sync::Arc;
use std::{fmt, io};

use bytes::Bytes;
use fogline::net::{Address, Datagrams, Invitation, PublicKey, ServerKey};
use iroh::{EndpointId, SecretKey};
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};

use crate::relay::Relay;
use crate::tasks::{self, Peers};

/// An endpoint that runs in the background until this is dropped.
struct Running {
    id: EndpointId,
    server: Option<EndpointId>,
    peers: Arc<Peers>,
    unread: mpsc::Receiver<(EndpointId, Bytes)>,
    _stop: oneshot::Sender<()>,
}

/// What an [`IrohLink`](crate::IrohLink) sends its datagrams through. Make one only to wrap it.
pub struct IrohSocket {
    relay: Relay,
    runtime: &'static Runtime,
    running: Option<Running>,
}

fn address_of(id: EndpointId) -> Address {
    Address::Iroh(PublicKey::from_bytes(*id.as_bytes()))
}

fn id_of(address: Address) -> Option<EndpointId> {
    let Address::Iroh(key) = address else { return None };
    EndpointId::from_bytes(&key.to_bytes()).ok()
}

impl IrohSocket {
    /// A server's socket; see [`Relay::listen`].
    ///
    /// # Errors
    /// If no thread can be started.
    pub fn server(relay: &Relay, key: &ServerKey, number: u16) -> io::Result<Self> {
        let secret = blake3::derive_key(
            "fogline-iroh endpoint 1",
            &[&key.to_bytes()[..], &number.to_le_bytes()].concat(),
        );
        let mut socket = Self::client(relay)?;
        socket.start(SecretKey::from_bytes(&secret), None);
        Ok(socket)
    }

    /// A client's socket, which does nothing until it dials.
    ///
    /// # Errors
    /// If no thread can be started.
    pub fn client(relay: &Relay) -> io::Result<Self> {
        Ok(Self { relay: relay.clone(), runtime: tasks::runtime()?, running: None })
    }

    fn start(&mut self, secret: SecretKey, server: Option<EndpointId>) {
        let ((peers, unread), (stop, stopped)) = (Peers::new(), oneshot::channel());
        self.running = Some(Running {
            id: secret.public(),
            server,
            peers: peers.clone(),
            unread,
            _stop: stop,
        });
        self.runtime.spawn(tasks::run(self.relay.clone(), (secret, server), peers, stopped));
    }
}

impl Datagrams for IrohSocket {
    fn send(&mut self, to: Address, datagram: &[u8]) {
        if let (Some(running), Address::Iroh(key)) = (&self.running, to) {
            running.peers.send(key.to_bytes(), Bytes::copy_from_slice(datagram));
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, Address)> {
        let (from, datagram) = self.running.as_mut()?.unread.try_recv().ok()?;
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        Some((length, address_of(from)))
    }

    fn address(&self) -> Address {
        self.running.as_ref().map_or(Address::Local, |it| address_of(it.id))
    }

    /// A connection that is lost is replaced with its endpoint, whose sockets or paths may be what has failed.
    fn dial(&mut self, server: Address) -> bool {
        let Some(server) = id_of(server) else { return false };
        let is_still_trying = |it: &Running| it.server == Some(server) && !it.peers.has_connected();
        if !self.running.as_ref().is_some_and(is_still_trying) {
            self.start(SecretKey::generate(), Some(server));
        }
        true
    }

    fn invitation_text(&self, invitation: Invitation) -> String {
        format!("{invitation}?relay={}", self.relay.url)
    }
}

impl fmt::Debug for IrohSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IrohSocket").field("address", &self.address()).finish_non_exhaustive()
    }
}
