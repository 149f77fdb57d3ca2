//! WebSockets on the simulated network. A lost segment is sent again, and holds up all that follows it.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tungstenite::protocol::Role;

use super::Network;
use super::medium::{Medium, NEEDS_RANDOMNESS};
use super::pipe::{Pipe, Segment, SharedPipe};
use crate::net::ServerKey;
use crate::web::{Framed, ServerUrl, Socket, WebSocketLink};

const SEGMENT_BYTES: usize = 1400;
/// Linux's least timeout.
const RESEND_TIME: Duration = Duration::from_millis(200);

/// WebSockets. A link that is dropped tells its peers nothing, as if its machine had failed.
impl Network {
    /// A WebSocket server with a new address and key.
    pub fn listen_web(&self) -> WebSocketLink {
        let address = self.medium().new_address();
        self.listen_web_on(address)
    }

    /// A WebSocket server on a given address. It has the key of any other server on that address.
    #[expect(clippy::missing_panics_doc, reason = "the operating system supplies randomness")]
    pub fn listen_web_on(&self, address: SocketAddr) -> WebSocketLink {
        let (key, network) = (self.medium().key_of(address), self.clone());
        self.medium().unaccepted.insert(address, Default::default());
        let accept = move || {
            let [incoming, outgoing] =
                network.medium().unaccepted.get_mut(&address)?.pop_front()?;
            let client = lock(&incoming).from;
            Some((
                client,
                Stream { network: network.clone(), incoming, outgoing }.framed(Role::Server),
            ))
        };
        WebSocketLink::server((address, &key), usize::MAX, accept).expect(NEEDS_RANDOMNESS)
    }

    /// A WebSocket client with a new address, which is returned too. It pins the key of any server that has
    /// listened at `server`.
    #[expect(clippy::missing_panics_doc, reason = "the operating system supplies randomness")]
    pub fn connect_web(&self, server: SocketAddr) -> (WebSocketLink, SocketAddr) {
        let (address, network) = (self.medium().new_address(), self.clone());
        let pinned = self.medium().keys.get(&server).map(ServerKey::public);
        let dial = move |url: &ServerUrl| {
            let pipe =
                |(from, to)| Arc::new(Mutex::new(Pipe { from, to, segments: Default::default() }));
            let [outgoing, incoming] = [(address, url.address), (url.address, address)].map(pipe);
            if let Some(queue) = network.medium().unaccepted.get_mut(&url.address) {
                queue.push_back([outgoing.clone(), incoming.clone()]);
            }
            Ok(Stream { network: network.clone(), incoming, outgoing }.framed(Role::Client))
        };
        (
            WebSocketLink::client((ServerUrl::of(server), pinned), dial).expect(NEEDS_RANDOMNESS),
            address,
        )
    }
}

fn lock(pipe: &SharedPipe) -> MutexGuard<'_, Pipe> {
    pipe.lock().unwrap_or_else(PoisonError::into_inner)
}

fn transmit(
    medium: &mut Medium,
    (from, to): (SocketAddr, SocketAddr),
    size: usize,
) -> Result<Duration, Duration> {
    medium.carry(from, to, size).into_iter().min().ok_or(medium.now + RESEND_TIME)
}

struct Stream {
    network: Network,
    incoming: SharedPipe,
    outgoing: SharedPipe,
}

impl Stream {
    fn framed(self, role: Role) -> Box<dyn Socket> {
        Box::new(Framed::new(self, Vec::new(), role))
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (mut medium, mut pipe) = (self.network.medium(), lock(&self.incoming));
        let (now, path) = (medium.now, (pipe.from, pipe.to));
        for lost in pipe.segments.iter_mut().filter(|it| it.fate.is_err_and(|due| due <= now)) {
            lost.fate = transmit(&mut medium, path, lost.bytes.len());
        }
        let first =
            pipe.segments.front_mut().filter(|it| it.fate.is_ok_and(|arrival| arrival <= now));
        let length = first.ok_or(ErrorKind::WouldBlock)?.bytes.read(buffer)?;
        pipe.segments.pop_front_if(|it| it.bytes.is_empty());
        Ok(length)
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (mut medium, mut pipe) = (self.network.medium(), lock(&self.outgoing));
        for part in bytes.chunks(SEGMENT_BYTES) {
            let fate = transmit(&mut medium, (pipe.from, pipe.to), part.len());
            pipe.segments.push_back(Segment { bytes: part.to_vec().into(), fate });
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
