//! A client's wire over Steam, which repeats its ticket until the server answers.

use std::net::SocketAddr;
use std::time::Duration;

use super::Steam;
use super::packet::{Packet, alias, unwrap_datagram};
use super::platform::{Socket, Ticket};
use crate::net::{DisconnectReason, Endpoint, Wire};

/// The wait between attempts to connect. A new host may not be listening yet.
const RETRY: Duration = Duration::from_secs(1);
/// Closing a Steam connection discards what is unsent, so it stays open this long for its last messages.
const LINGER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Awaited,
    Admitted,
    Refused,
}

/// A Steam connection and its ticket. A ticket can be used only once, so each connection has its own.
struct Connection {
    socket: Box<dyn Socket>,
    ticket: Box<dyn Ticket>,
}

pub struct ClientWire {
    steam: Steam,
    host: u64,
    connection: Option<Connection>,
    answer: Answer,
    next_attempt: Duration,
    last_needed: Duration,
}

impl ClientWire {
    pub fn new(steam: &Steam, host: u64) -> Self {
        Self {
            steam: steam.clone(),
            host,
            connection: None,
            answer: Answer::Awaited,
            next_attempt: Duration::ZERO,
            last_needed: Duration::ZERO,
        }
    }

    /// Holds a connection and a ticket for as long as the endpoint has a use for them.
    pub fn update(&mut self, now: Duration, endpoint: &mut Endpoint) {
        if self.answer == Answer::Refused {
            endpoint.abort(alias(self.host), DisconnectReason::Unauthenticated);
        }
        if !endpoint.is_talking_to(alias(self.host)) {
            self.connection.take_if(|_| now >= self.last_needed + LINGER);
            return;
        }
        self.last_needed = now;
        if self.answer == Answer::Awaited
            && now >= self.next_attempt
            && self.connection.as_mut().is_none_or(|connection| connection.socket.is_broken())
        {
            self.next_attempt = now + RETRY;
            self.connection = None;
            let platform = &self.steam.platform;
            self.connection = (platform.connect(self.host))
                .map(|socket| Connection { socket, ticket: platform.issue_ticket(self.host) });
        }
    }
}

impl Wire for ClientWire {
    fn transmit(&mut self, _: SocketAddr, datagram: &[u8]) {
        let Some(Connection { socket, ticket }) = &mut self.connection else { return };
        // The endpoint repeats its hello, and so the ticket needs no timer of its own.
        if self.answer == Answer::Awaited {
            Packet::Ticket(ticket.bytes()).send(&mut **socket);
        }
        Packet::Datagram(datagram).send(&mut **socket);
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        let length = self.connection.as_mut()?.socket.receive(buffer)?;
        match Packet::decode(&buffer[..length]) {
            Some(Packet::Datagram(_)) if self.answer != Answer::Refused => {
                self.answer = Answer::Admitted;
                return Some((unwrap_datagram(buffer, length), alias(self.host)));
            }
            Some(Packet::Refusal) => self.answer = Answer::Refused,
            _ => {}
        }
        // Any other packet is returned as an empty datagram, so that it counts towards the endpoint's read
        // limit.
        Some((0, alias(self.host)))
    }
}
