//! A server's wire over Steam, which passes on only the datagrams of accounts whose tickets Steam has
//! accepted.
//!
//! Tickets are checked below the endpoint, so an unauthenticated client never costs one of the endpoint's
//! 2 MB connections.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use super::Steam;
use super::packet::{Packet, account_of, alias, unwrap_datagram};
use super::platform::{Listener, Session, Socket, Verdict};
use crate::net::link::limits::PEERS;
use crate::net::{DisconnectReason, Endpoint, Wire};

/// The most Steam connections, in any stage. It is twice the endpoint's peer limit, so that a full
/// endpoint can still tell a client so.
const MAX_CONNECTIONS: usize = 2 * PEERS;
/// The time allowed for the ticket and Steam's verdict. It is shorter than a client's own timeout, so that
/// the client hears the refusal.
const TICKET_TIME: Duration = Duration::from_secs(10);
/// The time allowed for an admitted client to finish the link's handshake.
const HANDSHAKE_TIME: Duration = Duration::from_secs(15);
/// Closing a Steam connection discards what is unsent, so it stays open this long for its last messages.
const LINGER: Duration = Duration::from_secs(2);
/// With this many handles of dead connections, the listener is reopened to free them, although every
/// player must then redial.
const MAX_ABANDONED: usize = 4096;
const REFUSAL_RETRY: Duration = Duration::from_millis(100);

enum Stage {
    AwaitingTicket,
    Checking(Box<dyn Session>),
    Admitted(Box<dyn Session>),
    /// Steam would not begin a session.
    BadTicket,
    Refused {
        next_refusal: Duration,
    },
}

struct ClientConnection {
    socket: Box<dyn Socket>,
    stage: Stage,
    deadline: Duration,
}

impl ClientConnection {
    /// Acts on Steam's verdict and on the deadline. Returns whether to keep the connection.
    fn update(&mut self, now: Duration, address: SocketAddr, endpoint: &mut Endpoint) -> bool {
        let verdict = match &self.stage {
            Stage::Checking(session) | Stage::Admitted(session) => session.verdict(),
            Stage::BadTicket => Some(Verdict::Invalid),
            Stage::AwaitingTicket | Stage::Refused { .. } => None,
        };
        let is_late = now >= self.deadline;
        self.stage = match (std::mem::replace(&mut self.stage, Stage::BadTicket), verdict) {
            (Stage::Checking(session), Some(Verdict::Valid)) => {
                self.deadline = now + HANDSHAKE_TIME;
                Stage::Admitted(session)
            }
            (Stage::Admitted(session), Some(Verdict::Valid)) => {
                if endpoint.is_talking_to(address) {
                    self.deadline = self.deadline.max(now + LINGER);
                }
                Stage::Admitted(session)
            }
            // A player who leaves cancels their ticket. So the peer is not aborted as unauthenticated, but
            // left to end as closed, replaced or timed out.
            (Stage::Admitted(_), Some(Verdict::Lapsed)) => self.refuse(now),
            (stage @ Stage::Refused { .. }, _) => stage,
            // A verdict names only the account, so a lapse may be that of an earlier ticket.
            (stage, None | Some(Verdict::Lapsed)) if !is_late => stage,
            _ => {
                endpoint.abort(address, DisconnectReason::Unauthenticated);
                self.refuse(now)
            }
        };
        if let Stage::Refused { next_refusal } = &mut self.stage
            && now >= *next_refusal
        {
            *next_refusal = now + REFUSAL_RETRY;
            Packet::Refusal.send(&mut *self.socket);
        }
        now < self.deadline
    }

    fn refuse(&mut self, now: Duration) -> Stage {
        self.deadline = now + LINGER;
        Stage::Refused { next_refusal: now }
    }
}

pub struct ServerWire {
    steam: Steam,
    /// One connection for each account, because Steam allows each account one session.
    clients: BTreeMap<u64, ClientConnection>,
    /// The accounts that may have more to read. They are read in turn, so that a flood starves nobody.
    read_queue: VecDeque<u64>,
    /// `None` only while Steam refuses to reopen the listener.
    listener: Option<Box<dyn Listener>>,
}

impl ServerWire {
    pub fn new(steam: &Steam) -> Option<Self> {
        let listener = Some(steam.platform.listen()?);
        Some(Self { steam: steam.clone(), clients: [].into(), read_queue: [].into(), listener })
    }

    /// Takes new connections, and acts on verdicts and deadlines.
    pub fn update(&mut self, now: Duration, endpoint: &mut Endpoint) {
        self.clients.retain(|&account, client| client.update(now, alias(account), endpoint));
        self.close_abandoned();
        let Some(listener) = &mut self.listener else { return };
        for (account, socket) in std::iter::from_fn(|| listener.accept()).take(MAX_CONNECTIONS) {
            self.clients.remove(&account);
            if self.clients.len() < MAX_CONNECTIONS {
                let (stage, deadline) = (Stage::AwaitingTicket, now + TICKET_TIME);
                self.clients.insert(account, ClientConnection { socket, stage, deadline });
            }
        }
    }

    /// Reopens the listener when that is due, which is the only way to close its abandoned connections.
    fn close_abandoned(&mut self) {
        let is_due = self.listener.as_ref().is_none_or(|it| {
            let is_idle = self.clients.is_empty() && !it.is_connecting();
            it.abandoned() >= if is_idle { 1 } else { MAX_ABANDONED }
        });
        if is_due {
            self.clients.clear();
            // The port is not free until the old one is dropped.
            self.listener = None;
            self.listener = self.steam.platform.listen();
        }
    }
}

impl Wire for ServerWire {
    fn transmit(&mut self, to: SocketAddr, datagram: &[u8]) {
        if let Some(ClientConnection { socket, stage: Stage::Admitted(_), .. }) =
            self.clients.get_mut(&account_of(to))
        {
            Packet::Datagram(datagram).send(&mut **socket);
        }
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        if self.read_queue.is_empty() {
            self.read_queue.extend(self.clients.keys());
        }
        loop {
            let account = self.read_queue.pop_front()?;
            let Some(client) = self.clients.get_mut(&account) else { continue };
            // This is checked before reading, so that messages from before the break are not lost.
            let is_broken = client.socket.is_broken();
            let Some(length) = client.socket.receive(buffer) else {
                if is_broken {
                    self.clients.remove(&account);
                }
                continue;
            };
            self.read_queue.push_back(account);
            match (Packet::decode(&buffer[..length]), &client.stage) {
                (Some(Packet::Datagram(_)), Stage::Admitted(_)) => {
                    return Some((unwrap_datagram(buffer, length), alias(account)));
                }
                (Some(Packet::Ticket(ticket)), Stage::AwaitingTicket) => {
                    let session = self.steam.platform.begin_session(account, ticket);
                    client.stage = session.map_or(Stage::BadTicket, Stage::Checking);
                }
                _ => {}
            }
            // Any other packet is returned as an empty datagram, so that it counts towards the endpoint's
            // read limit.
            return Some((0, alias(account)));
        }
    }
}
