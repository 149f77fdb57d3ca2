//! A client's connection: saying hello, sending queued messages, and reacting to the loss of the host.

use std::time::Duration;

use super::{Client, ClientError, ClientEvent, ClientStatus, WorldCopy};
use crate::net::Link;
use crate::net::identity::Binding;
use crate::net::protocol::{GameDigests, Hello, JoinKind, ToServer};
use crate::net::{Delivery, DisconnectReason, LinkEvent, Password, PeerId, Role, SendError};

impl Client {
    pub(super) fn is_done(&self) -> bool {
        self.status == ClientStatus::Finished || self.failure.is_some()
    }

    /// Whether the client is reconnecting to a role that it has had. A visitor has nothing to resume, so it
    /// always joins as a new client.
    pub(super) fn is_returning(&self) -> bool {
        self.was_admitted && self.membership.is_none() && self.role != Role::Visitor
    }

    pub(super) fn hello(&mut self, peer: PeerId, role: Role, seat: Password) -> Hello {
        let proof = self.credentials.prove(Binding::of(&self.link, peer));
        let has_copy = self.is_returning() && matches!(self.world_copy, WorldCopy::View(_));
        Hello {
            game: GameDigests::of(&self.ruleset, self.game.is_some()),
            proof,
            keeps_key: self.credentials.kept_key.is_some(),
            instance: self.credentials.instance,
            name: self.name.clone(),
            role: self.wanted_by_name.as_ref().map_or(role, |it| it.0),
            faction: self.wanted_by_name.as_ref().map(|it| it.1.clone()),
            join_kind: match self.is_returning() {
                true => {
                    JoinKind::Return { oldest: self.outbox.oldest, term: self.reconnector.term() }
                }
                false => JoinKind::New {
                    seat,
                    server: self.credentials.server_password.clone(),
                    waits_for_consent: self.waits_for_consent,
                },
            },
            is_ready: self.is_ready,
            has_cache: has_copy || self.cached.is_some() && role == self.role,
            wants_record: self.record.is_some(),
        }
    }

    pub(super) fn handle(&mut self, event: LinkEvent, now: Duration) -> Result<(), ClientError> {
        let is_lost = self.reconnector.lost_since().is_some();
        match event {
            LinkEvent::Connected(peer) => {
                self.peer = Some(peer);
                self.failure.clone().map_or(Ok(()), Err)?;
                let hello = self.hello(peer, self.role, self.credentials.seat_password.clone());
                self.is_listening = true;
                self.send(&ToServer::hello(&hello, false)).map(drop)
            }
            LinkEvent::Message(..) if self.is_done() || !self.is_listening => Ok(()),
            LinkEvent::Message(_, message) => {
                self.reconnector.hear(now);
                self.read(&message, now)
            }
            LinkEvent::Disconnected(_, reason) => {
                self.peer = None;
                match reason {
                    _ if self.is_done() => {}
                    DisconnectReason::KeyChanged { .. } => return Err(reason.into()),
                    _ if is_lost => {}
                    DisconnectReason::TimedOut
                    | DisconnectReason::Cut
                    | DisconnectReason::Replaced
                        if self.reconnector.host.is_some() =>
                    {
                        self.lose_host(now);
                    }
                    _ => return Err(reason.into()),
                }
                Ok(())
            }
        }
    }

    pub(super) fn lose_host(&mut self, now: Duration) {
        if std::mem::replace(&mut self.status, ClientStatus::Reconnecting)
            != ClientStatus::Reconnecting
        {
            self.events.push(ClientEvent::Reconnecting);
        }
        (self.membership, self.is_listening) = (None, false);
        self.requested_roles.clear();
        self.reconnector.lose(now);
    }

    pub(super) fn keep_connected(&mut self, now: Duration) -> Result<(), ClientError> {
        if let Some(stats) = self.peer.and_then(|peer| self.link.stats(peer)) {
            let earlier = std::mem::replace(&mut self.traffic.link, stats);
            if stats.port_refusals > earlier.port_refusals
                && self.reconnector.lost_since().is_none()
            {
                self.candidate.iter_mut().for_each(|it| it.note_closed_port(now));
            }
            if self.reconnector.has_fallen_silent(stats, now) {
                self.lose_host(now);
            }
        }
        if self.reconnector.has_given_up(now) {
            return Err(DisconnectReason::NoAnswer.into());
        } else if let Some(server) = self.reconnector.next_dial(now) {
            // A browser cannot reach a successor's UDP port, but its host may yet come back.
            let host = self.reconnector.host.filter(|&it| it != server);
            let has_dialled = self.link.dial(server) || host.is_some_and(|it| self.link.dial(it));
            has_dialled.then_some(()).ok_or(DisconnectReason::TimedOut)?;
            self.peer = None;
        }
        Ok(())
    }

    /// Sends an ordered message, and returns whether the link has queued it. `false` is not an error: either
    /// the queue will drain, or the link will report why it has closed.
    pub(super) fn send(&mut self, message: &[u8]) -> Result<bool, ClientError> {
        let Some(peer) = self.peer else { return Ok(false) };
        match self.link.send(peer, Delivery::Ordered, message) {
            Ok(()) => Ok(true),
            Err(SendError::QueueFull | SendError::NotConnected) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn send_waiting(&mut self) -> Result<(), ClientError> {
        while let Some(request) = self.requests.front().filter(|_| self.membership.is_some())
            && self.send(&ToServer::request(request))?
        {
            self.requests.pop_front();
        }
        let (first, commands) = self.outbox.batch(&self.ruleset);
        let has_feed = self.membership.as_ref().is_some_and(|it| it.entities.is_some());
        if self.status == ClientStatus::Playing && has_feed && !commands.is_empty() {
            let (count, batch) =
                (commands.len(), ToServer::commands(first, commands, &self.ruleset));
            if self.send(&batch)? {
                self.outbox.note_sent(count);
            }
        }
        Ok(())
    }

    /// If `result` is an error, closes the connection. The first such error is the client's final one.
    pub(super) fn fail_on(&mut self, result: Result<(), ClientError>) {
        if let Err(error) = result {
            self.failure.get_or_insert(error);
            self.peer.into_iter().for_each(|peer| self.link.close(peer));
        }
    }
}
