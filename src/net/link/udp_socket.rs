//! A UDP socket as a wire, and what differs between a machine's addresses.

use std::collections::HashMap;
use std::io::{self, ErrorKind, IoSliceMut};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::ops::Range;

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};
use socket2::{Domain, Type};

use super::Wire;

pub(super) struct Socket {
    udp: UdpSocket,
    is_connected: bool,
    refusals: u64,
    wildcard: Option<Box<Wildcard>>,
}

/// The state of a server's socket that is bound to all of the machine's addresses. Left to itself, the system
/// would answer from the address that it prefers, and the client or its router would drop that answer.
struct Wildcard {
    state: UdpSocketState,
    /// Each peer as the system writes it, and the address that it has dialled.
    routes: HashMap<SocketAddr, (SocketAddr, Option<IpAddr>)>,
    /// The system may hand over several datagrams of one sender at once.
    batch: Vec<u8>,
    meta: RecvMeta,
    unread: Range<usize>,
}

impl Socket {
    pub fn listen(address: SocketAddr) -> io::Result<Self> {
        let socket = socket2::Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
        // Systems differ in their default.
        if address.ip() == Ipv6Addr::UNSPECIFIED {
            socket.set_only_v6(false)?;
        }
        socket.bind(&address.into())?;
        let mut socket = Self::new(socket.into())?;
        if address.ip().is_unspecified() {
            let (state, batch) = (UdpSocketState::new((&socket.udp).into())?, vec![0; 1 << 16]);
            socket.wildcard = Some(Box::new(Wildcard {
                state,
                routes: HashMap::new(),
                batch,
                meta: RecvMeta::default(),
                unread: 0..0,
            }));
        }
        Ok(socket)
    }

    pub fn connect(local: IpAddr, server: SocketAddr) -> io::Result<Self> {
        let mut socket = Self::new(UdpSocket::bind((local, 0))?)?;
        // Only a connected socket is told that the server's port is closed. Connecting fails while there
        // is no route, and the link then works without those reports.
        socket.is_connected = socket.udp.connect(server).is_ok();
        Ok(socket)
    }

    fn new(udp: UdpSocket) -> io::Result<Self> {
        udp.set_nonblocking(true)?;
        Ok(Self { udp, is_connected: false, refusals: 0, wildcard: None })
    }

    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.udp.local_addr()
    }

    /// Forgets strangers, who have had their answers by now.
    pub fn keep_routes(&mut self, is_peer: impl Fn(SocketAddr) -> bool) {
        self.wildcard.iter_mut().for_each(|it| it.routes.retain(|&peer, _| is_peer(peer)));
    }

    /// Counts the error if it means that the peer's port is closed.
    fn count_refusal(&mut self, error: &io::Error) {
        // Windows reports a closed port as a reset.
        self.refusals += u64::from(matches!(
            error.kind(),
            ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset
        ));
    }
}

impl Wildcard {
    fn send(&self, udp: &UdpSocket, to: SocketAddr, contents: &[u8]) -> io::Result<()> {
        let (destination, src_ip) = self.routes.get(&to).copied().unwrap_or((to, None));
        self.state.try_send(
            udp.into(),
            &Transmit { destination, ecn: None, contents, segment_size: None, src_ip },
        )
    }

    fn receive(&mut self, udp: &UdpSocket, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        if self.unread.is_empty() {
            self.state.recv(
                udp.into(),
                &mut [IoSliceMut::new(&mut self.batch)],
                std::slice::from_mut(&mut self.meta),
            )?;
            self.unread = 0..self.meta.len;
        }
        let RecvMeta { addr, stride, dst_ip, .. } = self.meta;
        let datagram = &self.batch[self.unread.clone()][..stride.max(1).min(self.unread.len())];
        self.unread.start += datagram.len();
        let length = datagram.len().min(buffer.len());
        buffer[..length].copy_from_slice(&datagram[..length]);
        let peer = Some(addr.ip().to_canonical())
            .filter(IpAddr::is_ipv4)
            .map_or(addr, |ip| (ip, addr.port()).into());
        // The first route holds, or a forged datagram could turn a peer's answers aside.
        self.routes.entry(peer).or_insert((addr, dst_ip));
        Ok((length, peer))
    }
}

/// Socket errors count as packet loss: most are temporary, and a lasting one ends in a timeout.
impl Wire for Socket {
    fn transmit(&mut self, to: SocketAddr, datagram: &[u8]) {
        let sent = match &self.wildcard {
            Some(wildcard) => wildcard.send(&self.udp, to, datagram),
            None if self.is_connected => self.udp.send(datagram).map(drop),
            None => self.udp.send_to(datagram, to).map(drop),
        };
        if let Err(error) = sent {
            tracing::trace!(%to, %error, "datagram not sent");
            self.count_refusal(&error);
        }
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        let received = match &mut self.wildcard {
            Some(wildcard) => wildcard.receive(&self.udp, buffer),
            None => self.udp.recv_from(buffer),
        };
        match received {
            Ok(received) => Some(received),
            Err(error) if error.kind() == ErrorKind::WouldBlock => None,
            // Closed ports are reported here, and on Windows so are oversized datagrams. Returning an
            // empty datagram keeps the endpoint reading, so the error does not delay the datagrams behind it.
            Err(error) => {
                self.count_refusal(&error);
                Some((0, (Ipv4Addr::UNSPECIFIED, 0).into()))
            }
        }
    }

    fn take_port_refusals(&mut self) -> u64 {
        std::mem::take(&mut self.refusals)
    }
}

/// Where others can reach a socket. For a wildcard that is the address of the default route, or else of any
/// interface. IPv4 is preferred, since every peer has it.
pub(crate) fn reachable(bound: SocketAddr) -> SocketAddr {
    if !bound.ip().is_unspecified() {
        return bound;
    }
    // Connecting sends nothing, and only looks the route up. These addresses are kept for documentation.
    let by_route = |(local, far): (IpAddr, IpAddr)| {
        let socket = UdpSocket::bind((local, 0)).ok()?;
        socket.connect((far, 9)).and_then(|()| socket.local_addr()).ok().map(|it| it.ip())
    };
    let routes = [
        (Ipv4Addr::UNSPECIFIED.into(), Ipv4Addr::new(192, 0, 2, 1).into()),
        (Ipv6Addr::UNSPECIFIED.into(), Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1).into()),
    ];
    let interfaces =
        if_addrs::get_if_addrs().unwrap_or_default().into_iter().filter(|it| !it.is_link_local());
    let all = routes.into_iter().filter_map(by_route).chain(interfaces.map(|it| it.ip()));
    let best = all
        .filter(|it| !it.is_loopback() && (it.is_ipv4() || bound.is_ipv6()))
        .min_by_key(IpAddr::is_ipv6);
    (best.unwrap_or(Ipv4Addr::LOCALHOST.into()), bound.port()).into()
}
