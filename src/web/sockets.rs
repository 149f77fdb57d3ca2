//! A link's WebSockets, as a wire: one for a client, or one for each client of a server.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use crate::net::link_limits::{CLOSE_TIME, TIMEOUT};
use crate::net::{DisconnectReason, Endpoint, Wire, origin_of};

/// The most bytes that may wait in a socket, in either direction. A link's window is far smaller.
pub(super) const BUFFERED_BYTES: usize = 512 << 10;
/// Sockets that have no connection yet, or none any longer. A newcomer displaces the oldest.
pub(super) const STRANGERS: usize = 256;
const STRANGERS_PER_ORIGIN: usize = 128;

/// The socket has closed, or its other end has broken the protocol or a limit.
pub(crate) struct Closed;

/// One WebSocket. No method waits.
pub(crate) trait Socket: Send {
    /// Queues a binary message, even if the socket is not open yet.
    fn send(&mut self, message: &[u8]);

    /// Copies the next message into `buffer`, and returns its length.
    fn receive(&mut self, buffer: &mut [u8]) -> Result<Option<usize>, Closed>;

    fn flush(&mut self);
}

struct Open {
    socket: Box<dyn Socket>,
    /// When to drop the socket. It is `None` while the socket has a connection.
    deadline: Option<Duration>,
}

#[derive(Default)]
pub(super) struct Sockets {
    open: BTreeMap<SocketAddr, Open>,
    /// The sockets that this poll has not read to the end. They take turns, so that none starves another.
    unread: Option<VecDeque<SocketAddr>>,
    closed: Vec<SocketAddr>,
}

impl Sockets {
    pub fn of_client(server: SocketAddr, socket: Box<dyn Socket>) -> Self {
        Self { open: [(server, Open { socket, deadline: None })].into(), ..Self::default() }
    }

    pub fn accept(
        &mut self,
        (address, socket): (SocketAddr, Box<dyn Socket>),
        endpoint: &mut Endpoint,
        now: Duration,
    ) {
        endpoint.abort(address, DisconnectReason::Replaced);
        self.closed.retain(|&it| it != address);
        self.open.remove(&address);
        let strangers = || self.open.iter().filter_map(|(&at, it)| Some((it.deadline?, at)));
        let neighbours = || strangers().filter(|it| origin_of(it.1) == origin_of(address));
        let displaced = match neighbours().count() >= STRANGERS_PER_ORIGIN {
            true => neighbours().min(),
            false => strangers().min().filter(|_| strangers().count() >= STRANGERS),
        };
        if let Some((_, oldest)) = displaced {
            self.open.remove(&oldest);
            endpoint.abort(oldest, DisconnectReason::Cut);
        }
        self.open.insert(address, Open { socket, deadline: Some(now + TIMEOUT) });
    }

    /// Ends the connections whose sockets have closed.
    pub fn report_closed(&mut self, endpoint: &mut Endpoint) -> bool {
        let is_any = !self.closed.is_empty();
        for address in self.closed.drain(..) {
            let was_connected = endpoint.is_connected_to(address);
            endpoint.abort(
                address,
                if was_connected { DisconnectReason::Cut } else { DisconnectReason::NoAnswer },
            );
        }
        is_any
    }

    /// Transmits, and drops the sockets that are of no more use. One whose connection has ended stays for a
    /// moment, so that its last frames arrive.
    pub fn flush(&mut self, endpoint: &Endpoint, now: Duration) {
        self.open.retain(|&address, open| {
            open.socket.flush();
            let has_connection = endpoint.is_talking_to(address);
            open.deadline = open.deadline.or(Some(now + CLOSE_TIME)).filter(|_| !has_connection);
            open.deadline.is_none_or(|it| now < it)
        });
    }
}

impl Wire for Sockets {
    fn transmit(&mut self, to: SocketAddr, datagram: &[u8]) {
        self.open.get_mut(&to).into_iter().for_each(|it| it.socket.send(datagram));
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        let unread = self.unread.get_or_insert_with(|| self.open.keys().copied().collect());
        while let Some(address) = unread.pop_front() {
            match self.open.get_mut(&address).map(|it| it.socket.receive(buffer)) {
                Some(Ok(Some(length))) => {
                    unread.push_back(address);
                    return Some((length, address));
                }
                Some(Err(Closed)) => {
                    self.open.remove(&address);
                    self.closed.push(address);
                }
                Some(Ok(None)) | None => {}
            }
        }
        self.unread = None;
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::{Carrier, ServerKey};

    struct Silent;

    impl Socket for Silent {
        fn send(&mut self, _: &[u8]) {}

        fn receive(&mut self, _: &mut [u8]) -> Result<Option<usize>, Closed> {
            Ok(None)
        }

        fn flush(&mut self) {}
    }

    #[test]
    fn sockets_that_say_nothing_are_few_and_do_not_last() {
        let mut endpoint =
            Endpoint::server(&ServerKey::from_bytes([1; 32]), Carrier::WEB_SOCKET).unwrap();
        let mut sockets = Sockets::default();
        let counts = [1, 2, 3].map(|machine| {
            for port in 0..200 {
                let newcomer = (([192, 0, 2, machine], port).into(), Box::new(Silent) as _);
                sockets.accept(newcomer, &mut endpoint, Duration::ZERO);
            }
            sockets.open.len()
        });
        assert_eq!(counts, [STRANGERS_PER_ORIGIN, STRANGERS, STRANGERS]);
        sockets.flush(&endpoint, TIMEOUT - Duration::from_millis(1));
        assert_eq!(sockets.open.len(), STRANGERS);
        sockets.flush(&endpoint, TIMEOUT);
        assert_eq!(sockets.open.len(), 0);
    }
}
