//! A seeded network with a virtual clock, carrying the same protocol as real links.

mod conditions;
mod link;
mod medium;
#[cfg(feature = "websocket")]
mod pipe;
#[cfg(feature = "websocket")]
mod web;

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub use conditions::Conditions;
pub use link::SimulatedLink;
pub use medium::Datagram;
use medium::Medium;

/// A simulated network. The same seed and calls give datagrams of the same sizes at the same
/// times. A clone is another handle to the same network.
///
/// ```
/// use std::time::Duration;
/// use fogline::net::{Delivery, Link, LinkEvent};
/// use fogline::testing::{Conditions, Network};
///
/// let network = Network::new(7, Conditions::default().loss(0.2).delay(Duration::from_millis(50)));
/// let mut server = network.listen();
/// let mut client = network.connect(&server);
/// let mut heard = Vec::new();
/// while network.now() < Duration::from_secs(10) {
///     network.advance(Duration::from_millis(5));
///     let now = network.now();
///     while let Some(event) = client.receive(now) {
///         if let LinkEvent::Connected(peer) = event {
///             client.send(peer, Delivery::Ordered, b"march")?;
///         }
///     }
///     while let Some(event) = server.receive(now) {
///         if let LinkEvent::Message(_, message) = event {
///             heard.push(message);
///         }
///     }
///     client.flush(now);
///     server.flush(now);
/// }
/// assert_eq!(heard, [b"march"]);
/// # Ok::<(), fogline::net::SendError>(())
/// ```
#[derive(Clone)]
pub struct Network(Arc<Mutex<Medium>>);

impl Network {
    /// An empty network at time zero.
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        Self(Arc::new(Mutex::new(Medium::new(seed.into(), conditions))))
    }

    /// The virtual time, to be passed to the links.
    pub fn now(&self) -> Duration {
        self.medium().now
    }

    /// Moves the clock. The links do nothing until they are called.
    pub fn advance(&self, time: Duration) {
        self.medium().now += time;
    }

    /// Changes what happens to datagrams sent from now on.
    pub fn set_conditions(&self, conditions: Conditions) {
        self.medium().conditions = conditions;
    }

    /// A server with a new address and key.
    pub fn listen(&self) -> SimulatedLink {
        let address = self.medium().new_address();
        self.listen_on(address)
    }

    /// A server on a given address. It has the key of any earlier server on that address.
    ///
    /// # Panics
    /// If another link is on `address`.
    pub fn listen_on(&self, address: SocketAddr) -> SimulatedLink {
        SimulatedLink::server(self, address)
    }

    /// A client of `server` with a new address. It pins the server's key.
    pub fn connect(&self, server: &SimulatedLink) -> SimulatedLink {
        self.connect_to(server.local_address())
    }

    /// A client with a new address, of the server at `server`. It pins the key of any server that has
    /// listened there.
    pub fn connect_to(&self, server: SocketAddr) -> SimulatedLink {
        let address = self.medium().new_address();
        self.connect_from(address, server)
    }

    /// A client at `address` of the server at `server`, for example to put several clients on one machine.
    ///
    /// # Panics
    /// If another link is on `address`.
    pub fn connect_from(&self, address: SocketAddr, server: SocketAddr) -> SimulatedLink {
        SimulatedLink::client(self, address, server)
    }

    /// Cuts these machines off from all others, in place of any earlier partition.
    pub fn partition(&self, machines: impl IntoIterator<Item = IpAddr>) {
        self.medium().cut_off = machines.into_iter().collect();
    }

    /// Makes others see a link at a new address, as when its NAT rebinds. The link is not told.
    pub fn change_address(&self, link: SocketAddr) {
        let mut medium = self.medium();
        let outer = medium.new_address();
        medium.outer_addresses.insert(link, outer);
    }

    /// Loses the next `count` datagrams that `sender` transmits.
    pub fn drop_next(&self, sender: &SimulatedLink, count: usize) {
        self.medium().to_drop.insert(sender.local_address(), count);
    }

    /// Sends any bytes under any sender's address, subject to the conditions.
    pub fn inject(&self, from: SocketAddr, to: SocketAddr, datagram: &[u8]) {
        self.medium().transmit(from, to, datagram);
    }

    /// Starts a new recording of every datagram sent.
    pub fn record(&self) {
        self.medium().recording = Some(Vec::new());
    }

    /// Ends the recording, and returns it in order of sending.
    pub fn take_recording(&self) -> Vec<Datagram> {
        self.medium().recording.take().unwrap_or_default()
    }

    fn medium(&self) -> MutexGuard<'_, Medium> {
        // Links are dropped while a failed test unwinds, and must not panic again.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Network").field("now", &self.now()).finish_non_exhaustive()
    }
}
