//! A server's wire, which passes only the datagrams of accounts that Steam vouches for.
//!
//! Tickets are checked below the endpoint, so a stranger never costs one of its 2 MB connections.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use super::Steam;
use super::packet::{Packet, account_of, alias, unwrap_datagram};
use super::platform::{Listener, Session, Socket, Verdict};
use crate::net::{DisconnectReason, Endpoint, Wire};

/// Steam connections in any stage: twice the endpoint's peers, so that it can say that it is full.
const GUESTS: usize = 1024;
/// For the ticket and Steam's verdict. Less than a client dials for, so that it hears the refusal.
const TICKET_TIME: Duration = Duration::from_secs(10);
/// For an admitted guest to become a peer.
const HANDSHAKE_TIME: Duration = Duration::from_secs(15);
/// Closing a Steam connection discards what is unsent, so last words are given this long.
const LINGER: Duration = Duration::from_secs(2);
/// At this many handles of dead connections, closing them is worth making every player redial.
const ABANDONED: usize = 4096;
const REFUSAL_RETRY: Duration = Duration::from_millis(100);

enum Stage {
    AwaitingTicket,
    Checking(Box<dyn Session>),
    Admitted(Box<dyn Session>),
    /// Steam would not begin a session.
    BadTicket,
    Refused {
        next_word: Duration,
    },
}

struct Guest {
    socket: Box<dyn Socket>,
    stage: Stage,
    deadline: Duration,
}

impl Guest {
    /// Says whether to keep the connection.
    fn tend(&mut self, now: Duration, address: SocketAddr, endpoint: &mut Endpoint) -> bool {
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
            // The peer is left to end as closed, replaced or timed out: leaving is no offence.
            (Stage::Admitted(_), Some(Verdict::Lapsed)) => self.refuse(now),
            (stage @ Stage::Refused { .. }, _) => stage,
            // A verdict names only the account, so a lapse may be that of an earlier ticket.
            (stage, None | Some(Verdict::Lapsed)) if !is_late => stage,
            _ => {
                endpoint.abort(address, DisconnectReason::Unauthenticated);
                self.refuse(now)
            }
        };
        if let Stage::Refused { next_word } = &mut self.stage
            && now >= *next_word
        {
            *next_word = now + REFUSAL_RETRY;
            Packet::Refusal.send(&mut *self.socket);
        }
        now < self.deadline
    }

    fn refuse(&mut self, now: Duration) -> Stage {
        self.deadline = now + LINGER;
        Stage::Refused { next_word: now }
    }
}

pub struct Porter {
    steam: Steam,
    /// One for each account, because Steam allows each one session.
    guests: BTreeMap<u64, Guest>,
    /// Those who may have more to read. They take turns, so that a flood starves nobody.
    turns: VecDeque<u64>,
    /// Missing only while Steam refuses to open it again.
    listener: Option<Box<dyn Listener>>,
}

impl Porter {
    pub fn new(steam: &Steam) -> Option<Self> {
        let listener = Some(steam.platform.listen()?);
        Some(Self { steam: steam.clone(), guests: [].into(), turns: [].into(), listener })
    }

    /// Takes new connections, and acts on verdicts and deadlines.
    pub fn tend(&mut self, now: Duration, endpoint: &mut Endpoint) {
        self.guests.retain(|&account, guest| guest.tend(now, alias(account), endpoint));
        self.close_abandoned();
        let Some(listener) = &mut self.listener else { return };
        for (account, socket) in std::iter::from_fn(|| listener.accept()).take(GUESTS) {
            self.guests.remove(&account);
            if self.guests.len() < GUESTS {
                let (stage, deadline) = (Stage::AwaitingTicket, now + TICKET_TIME);
                self.guests.insert(account, Guest { socket, stage, deadline });
            }
        }
    }

    /// Opens the listener afresh, which is the only way to close what it has abandoned.
    fn close_abandoned(&mut self) {
        let is_due = self.listener.as_ref().is_none_or(|it| {
            let is_idle = self.guests.is_empty() && !it.is_connecting();
            it.abandoned() >= if is_idle { 1 } else { ABANDONED }
        });
        if is_due {
            self.guests.clear();
            // The port is not free until the old one is dropped.
            self.listener = None;
            self.listener = self.steam.platform.listen();
        }
    }
}

impl Wire for Porter {
    fn transmit(&mut self, to: SocketAddr, datagram: &[u8]) {
        if let Some(Guest { socket, stage: Stage::Admitted(_), .. }) =
            self.guests.get_mut(&account_of(to))
        {
            Packet::Datagram(datagram).send(&mut **socket);
        }
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        if self.turns.is_empty() {
            self.turns.extend(self.guests.keys());
        }
        loop {
            let account = self.turns.pop_front()?;
            let Some(guest) = self.guests.get_mut(&account) else { continue };
            // Asked first, so that what came before the break is read.
            let is_broken = guest.socket.is_broken();
            let Some(length) = guest.socket.receive(buffer) else {
                if is_broken {
                    self.guests.remove(&account);
                }
                continue;
            };
            self.turns.push_back(account);
            match (Packet::decode(&buffer[..length]), &guest.stage) {
                (Some(Packet::Datagram(_)), Stage::Admitted(_)) => {
                    return Some((unwrap_datagram(buffer, length), alias(account)));
                }
                (Some(Packet::Ticket(ticket)), Stage::AwaitingTicket) => {
                    let session = self.steam.platform.begin_session(account, ticket);
                    guest.stage = session.map_or(Stage::BadTicket, Stage::Checking);
                }
                _ => {}
            }
            // As an empty datagram, it counts towards the endpoint's limit on reading.
            return Some((0, alias(account)));
        }
    }
}
