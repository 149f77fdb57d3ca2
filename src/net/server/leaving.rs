//! Refusing and disconnecting clients, and freeing their seats.

use super::clock::Phase;
use super::session::{Session, Stage};
use super::{Server, ServerEvent};
use crate::ecs::{Faction, FactionStatus};
use crate::net::protocol::{DisconnectNotice, ToClient, pack};
use crate::net::{Delivery, Departure, Dismissal, JoinRefusal, PeerId};

impl Server {
    /// Refuses a request for a role. A newcomer is disconnected, and a member keeps the role that it has.
    pub(super) fn refuse(&mut self, peer: PeerId, refusal: JoinRefusal) {
        tracing::info!(%refusal, "a client was turned away");
        self.admission.remove(peer);
        self.send_to(peer, ToClient::Refused, &pack(&refusal));
        if !self.sessions.by_peer.contains_key(&peer) {
            self.dismiss(peer, None);
        }
    }

    /// Closes a connection, after sending any notice. Later messages from the peer are ignored.
    pub(super) fn dismiss(&mut self, peer: PeerId, disconnect_notice: Option<DisconnectNotice>) {
        disconnect_notice
            .iter()
            .for_each(|it| self.send_at_once(peer, ToClient::DisconnectNotice, &pack(it)));
        self.connections.close(peer);
        let is_for_good = matches!(disconnect_notice, Some(DisconnectNotice::Final(_)));
        self.forget(peer, if is_for_good { Departure::Removed } else { Departure::Disconnected });
    }

    /// Sends away the players whose factions the rules have made the AI's alone.
    pub(super) fn dismiss_unplayable(&mut self) {
        while let Some((peer, _)) = self.sessions.find(|it| {
            it.member.role.seat().is_some_and(|it| {
                self.sim.ruleset().faction_status(it) == FactionStatus::NotPlayable
            })
        }) {
            self.dismiss(peer, Some(DisconnectNotice::Final(Dismissal::NotPlayable)));
        }
    }

    /// Gives a seat to the AI with the next tick, unless a player is connected to it.
    pub(super) fn release_seat(&mut self, seat: Faction) {
        if self.seats.held().any(|it| it == seat) && self.sessions.holder_of(seat).is_none() {
            self.seats.vacate(seat);
        }
    }

    /// Stops the clock and disconnects everyone. Seats are not vacated, so a resumed match finds them as
    /// they were.
    pub(super) fn dismiss_all(&mut self, disconnect_notice: DisconnectNotice) {
        self.clock.stop();
        let members = std::mem::take(&mut *self.sessions.by_peer).into_keys();
        // Peers that have not logged in are not told where the match has moved.
        let is_moved = matches!(disconnect_notice, DisconnectNotice::Final(Dismissal::Moved(_)));
        let waiting = Vec::from_iter(self.admission.waiting().map(|it| it.0));
        let others =
            Vec::from_iter(self.admission.peers().filter(|it| !is_moved || waiting.contains(it)));
        members.chain(others).for_each(|peer| self.dismiss(peer, Some(disconnect_notice)));
    }

    /// Removes a peer's session and vacates its seat.
    pub(super) fn forget(&mut self, peer: PeerId, why: Departure) {
        self.admission.remove(peer);
        let Some(session) = self.sessions.remove(peer) else { return };
        self.vacate(&session);
        let why = if session.stage() == Stage::Released { Departure::Left } else { why };
        self.lobby_feed.note_departure(session.member.id, why);
        // One that is cut off or sent away may not know it, and may already have gone over to the successor.
        if why == Departure::Left {
            self.succession.note_departure(&session);
        }
    }

    pub(super) fn vacate(&mut self, session: &Session) {
        let Some(seat) = session.member.role.seat() else { return };
        // A match of turns keeps the seat for its player until a deadline is missed.
        if self.clock.phase() != Phase::Lobby && !self.clock.has_turns {
            self.seats.vacate(seat);
        }
        self.clock.settings.paused_by.take_if(|it| *it == seat);
        if session.has_joined && session.stage() != Stage::Released {
            self.updates.events.push(ServerEvent::Left(seat));
        }
    }

    /// Sends a message in order. A failure is ignored: the peer is gone or stalled, and the link will report
    /// that.
    pub(super) fn send_to(&mut self, peer: PeerId, kind: ToClient, body: &[u8]) {
        _ = self.connections.send(peer, &kind.message(self.sim.now().tick(), body));
    }

    /// Sends a message ahead of all held messages. This is for the last message before a connection is
    /// closed.
    pub(super) fn send_at_once(&mut self, peer: PeerId, kind: ToClient, body: &[u8]) {
        let message = kind.message(self.sim.now().tick(), body);
        _ = self.connections.send_now(peer, Delivery::Ordered, &message);
    }
}
