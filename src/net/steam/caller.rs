//! A client's wire, which shows its ticket until the server answers.

use std::net::SocketAddr;
use std::time::Duration;

use super::Steam;
use super::packet::{Packet, alias, unwrap_datagram};
use super::platform::{Socket, Ticket};
use crate::net::{DisconnectReason, Endpoint, Wire};

/// Between connections to a host that is not listening yet, as a new one may not be.
const RETRY: Duration = Duration::from_secs(1);
/// Closing a Steam connection discards what is unsent, so last words are given this long.
const LINGER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Awaited,
    Admitted,
    Refused,
}

/// A ticket is good once, so each connection has its own.
struct Line {
    socket: Box<dyn Socket>,
    ticket: Box<dyn Ticket>,
}

pub struct Caller {
    steam: Steam,
    host: u64,
    line: Option<Line>,
    answer: Answer,
    next_attempt: Duration,
    last_needed: Duration,
}

impl Caller {
    pub fn new(steam: &Steam, host: u64) -> Self {
        Self {
            steam: steam.clone(),
            host,
            line: None,
            answer: Answer::Awaited,
            next_attempt: Duration::ZERO,
            last_needed: Duration::ZERO,
        }
    }

    /// Holds a connection and a ticket for as long as the endpoint has a use for them.
    pub fn tend(&mut self, now: Duration, endpoint: &mut Endpoint) {
        if self.answer == Answer::Refused {
            endpoint.abort(alias(self.host), DisconnectReason::Unauthenticated);
        }
        if !endpoint.is_talking_to(alias(self.host)) {
            self.line.take_if(|_| now >= self.last_needed + LINGER);
            return;
        }
        self.last_needed = now;
        if self.answer == Answer::Awaited
            && now >= self.next_attempt
            && self.line.as_mut().is_none_or(|line| line.socket.is_broken())
        {
            self.next_attempt = now + RETRY;
            self.line = None;
            let platform = &self.steam.platform;
            self.line = (platform.connect(self.host))
                .map(|socket| Line { socket, ticket: platform.issue_ticket(self.host) });
        }
    }
}

impl Wire for Caller {
    fn transmit(&mut self, _: SocketAddr, datagram: &[u8]) {
        let Some(Line { socket, ticket }) = &mut self.line else { return };
        // The endpoint repeats its hello, and so the ticket needs no timer of its own.
        if self.answer == Answer::Awaited {
            Packet::Ticket(ticket.bytes()).send(&mut **socket);
        }
        Packet::Datagram(datagram).send(&mut **socket);
    }

    fn poll(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        let length = self.line.as_mut()?.socket.receive(buffer)?;
        match Packet::decode(&buffer[..length]) {
            Some(Packet::Datagram(_)) if self.answer != Answer::Refused => {
                self.answer = Answer::Admitted;
                return Some((unwrap_datagram(buffer, length), alias(self.host)));
            }
            Some(Packet::Refusal) => self.answer = Answer::Refused,
            _ => {}
        }
        // As an empty datagram, it counts towards the endpoint's limit on reading.
        Some((0, alias(self.host)))
    }
}
