//! Choosing the member that will take over, and making sure that a dropped successor cannot.
//!
//! While a successor is named, answers are held until it has confirmed a later checkpoint. To drop it, the
//! host tells every member, and goes on holding answers until the successor is *fenced*, which means that it
//! can no longer take over. A successor is fenced in either of two ways:
//!
//! - It has acknowledged being dropped.
//! - Its lease has run out, and so many players have acknowledged that too few are left to vote for it.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::connections::Connections;
use super::former_hosts::FormerHost;
use super::session::{Session, Stage};
use super::sessions::Sessions;
use super::storage::{HostState, Revision};
use super::{ServerEvent, ServerOptions};
use crate::ecs::{Faction, SharedSort};
use crate::net::protocol::{Checkpoint, Confirmation, LEASE, SuccessorNotice, ToClient, Token};
use crate::net::protocol::{VOTE_TIME, Voter, pack, votes_needed};
use crate::net::{Address, Delivery, Invitation, PeerId, Role, random_bytes};
use crate::num::Tick;
use crate::sim::ClientId;

/// A replica that is this far behind is not named.
const MAX_LAG: Duration = Duration::from_secs(1);
/// A restarted host gives a successor that has taken over this long to say so.
const TIME_TO_HEAR_OF_TAKEOVER: Duration = Duration::from_secs(10);
/// If a dropped successor is still not fenced after this long, the clock stops.
const TIME_TO_FENCE: Duration = Duration::from_secs(5);
/// How long a vote may have been on its way.
const VOTE_SLACK: Duration = Duration::from_secs(2);

/// All that a successor needs beside the match itself.
#[derive(Serialize, Deserialize)]
pub(in crate::net) struct MigrationState {
    pub(super) options: ServerOptions,
    pub(super) host: HostState,
    pub(super) without_ai: Vec<Faction>,
    /// The host is still waiting for its players, so the successor must too.
    pub(super) is_in_lobby: bool,
    pub voters: Vec<Voter>,
    pub token: Token,
}

/// A successor that is not yet fenced.
#[derive(Clone, Serialize, Deserialize)]
struct Appointment {
    invitation: Invitation,
    #[serde(with = "serde_bytes")]
    client: ClientId,
    /// Each list of voters that the successor may be using, with the first checkpoint sent after that list.
    voters: Vec<(u64, Vec<Voter>)>,
    /// The successor needed no votes to take over while this host was down, so no player can fence it.
    needs_no_votes: bool,
}

/// The state of the succession that outlasts a restart.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SuccessionRecord {
    /// How many successors have been named, by this host and those before it.
    term: u64,
    /// The secret from which each term's token is derived.
    #[serde(with = "serde_bytes")]
    secret: [u8; 32],
    appointment: Option<Appointment>,
    /// Where the match has gone on without this host.
    replaced_by: Option<Invitation>,
    pub former_hosts: Vec<FormerHost>,
}

impl Default for SuccessionRecord {
    fn default() -> Self {
        let (term, appointment, replaced_by, former_hosts) = Default::default();
        Self { term, secret: random_bytes(), appointment, replaced_by, former_hosts }
    }
}

/// The present successor.
struct Named {
    peer: PeerId,
    /// Each checkpoint that the successor has yet to confirm, and when it was due to be sent.
    unconfirmed: VecDeque<(u64, Duration)>,
    /// The time in the successor's latest confirmation, by the successor's own clock.
    lease_from: Option<Duration>,
    /// The revision of the host state that the successor was last sent.
    sent: Option<Revision>,
}

#[derive(Default)]
enum State {
    #[default]
    Vacant,
    Named(Named),
    /// The record was restored from a state folder with a successor in it, and has not been reviewed yet.
    Restarted,
    /// The successor is dropped. If it is not fenced by this time, the state becomes `InDoubt`.
    Fencing(Duration),
    /// The clock is stopped until the dropped successor is fenced.
    InDoubt,
}

#[derive(Default)]
pub(super) struct Succession {
    record: SuccessionRecord,
    revision: u64,
    state: State,
    checkpoints_sent: u64,
    lease_until: Duration,
    /// For each voter that has withdrawn, the time from which no vote of its can still count.
    withdrawn: HashMap<ClientId, Duration>,
    /// Whether the successor has acknowledged that it is dropped, or has left.
    has_resigned: bool,
}

impl Succession {
    /// Restores the succession of a server that has restarted. A successor that it had may have taken over
    /// since.
    pub fn restore(record: SuccessionRecord, connections: &mut Connections) -> Self {
        let mut restored = Self { record, ..Self::default() };
        if let (Some(appointment), None) =
            (&mut restored.record.appointment, restored.record.replaced_by)
        {
            // With no voters, the closed port of this host was enough.
            appointment.needs_no_votes |= appointment.voters.iter().any(|it| it.1.is_empty());
            restored.state = State::Restarted;
            connections.require(1, None);
        }
        restored
    }

    /// Starts the succession of a server that takes over. `record` is the old host's.
    pub fn inherit(record: SuccessionRecord, former_hosts: Vec<FormerHost>) -> Self {
        let record = SuccessionRecord { term: record.term, former_hosts, ..Default::default() };
        Self { record, ..Self::default() }
    }

    pub fn record(&self) -> &SuccessionRecord {
        &self.record
    }

    /// The record without its secret, with which a successor could work out the tokens of later successors.
    pub fn record_for_successor(&self) -> SuccessionRecord {
        SuccessionRecord { secret: [0; 32], appointment: None, ..self.record.clone() }
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn is_named(&self) -> bool {
        matches!(self.state, State::Named(_))
    }

    /// Whether the match must stand still, since it may be going on at a dropped successor.
    pub fn is_in_doubt(&self) -> bool {
        matches!(self.state, State::Restarted | State::InDoubt)
    }

    pub fn replaced_by(&self) -> Option<Invitation> {
        self.record.replaced_by
    }

    pub fn note_replacement(&mut self, new_host: Invitation) {
        (self.change().replaced_by, self.state) = (Some(new_host), State::Vacant);
    }

    fn change(&mut self) -> &mut SuccessionRecord {
        self.revision += 1;
        &mut self.record
    }

    fn token(&self, term: u64) -> Token {
        Token { term, secret: blake3::keyed_hash(&self.record.secret, &term.to_le_bytes()).into() }
    }

    /// Returns whether a token's holder is fenced, or `None` if this host did not issue the token.
    pub fn check_token(&self, token: Token) -> Option<bool> {
        // Hashes compare in constant time.
        let is_own = blake3::Hash::from(self.token(token.term).secret) == token.secret;
        is_own.then_some(token.term != self.record.term || self.record.appointment.is_none())
    }

    /// Treats the successor as fenced and sends all held answers. The operator and the end of the match can
    /// force this.
    pub fn fence(&mut self, connections: &mut Connections) {
        (self.change().appointment, self.state) = (None, State::Vacant);
        self.withdrawn.clear();
        self.has_resigned = false;
        connections.release_all();
    }

    pub fn read_confirmation(
        &mut self,
        (peer, confirmation): (PeerId, Confirmation),
        connections: &mut Connections,
        now: Duration,
    ) {
        let State::Named(named) = &mut self.state else { return };
        if named.peer != peer {
            return;
        }
        let confirmed = confirmation.number.min(self.checkpoints_sent);
        (named.lease_from, self.lease_until) = (Some(confirmation.sent), now + LEASE);
        named.unconfirmed.retain(|it| it.0 > confirmed);
        connections.release(confirmed);
        let Some(Appointment { voters, .. }) = &mut self.record.appointment else { return };
        let outdated = voters.iter().filter(|it| it.0 <= confirmed).count().saturating_sub(1);
        if outdated > 0 {
            voters.drain(..outdated);
            let is_listed =
                |client| voters.iter().flat_map(|it| &it.1).any(|it| it.client == client);
            self.withdrawn.retain(|&client, _| is_listed(client));
            self.revision += 1;
        }
    }

    /// Records a member's acknowledgement that the successor of this term is dropped.
    pub fn read_acknowledgement(&mut self, session: &Session, term: u64) {
        if term == self.record.term && !self.is_named() {
            self.note_withdrawal(session, true);
        }
    }

    /// Records that a member has itself left for good, and so will neither vote nor take over.
    pub fn note_departure(&mut self, session: &Session) {
        self.note_withdrawal(session, false);
    }

    /// Records that a member will neither vote nor take over. With `speaks_for_seat`, a player's new process
    /// also withdraws the vote of the process that had its seat before.
    fn note_withdrawal(&mut self, session: &Session, speaks_for_seat: bool) {
        let Some(appointment) = &self.record.appointment else { return };
        self.has_resigned |= session.client == appointment.client;
        for voter in appointment.voters.iter().flat_map(|it| &it.1) {
            let is_same = voter.client == session.client;
            if is_same || speaks_for_seat && session.member.role == Role::Player(voter.seat) {
                let may_have_voted = session.has_returned || !is_same;
                let wait = if may_have_voted { VOTE_TIME + VOTE_SLACK } else { Duration::ZERO };
                self.withdrawn.entry(voter.client).or_insert(session.since + wait);
            }
        }
    }

    /// The host is quitting, and tells its successor to take over.
    pub fn note_handover(&mut self) {
        self.change().appointment.iter_mut().for_each(|it| it.needs_no_votes = true);
    }

    /// Where the match may go on without this host: at a successor that is not fenced, or has taken over.
    pub fn other_host(&self) -> Option<Invitation> {
        self.record.replaced_by.or(self.record.appointment.as_ref().map(|it| it.invitation))
    }

    fn is_fenced(&self, now: Duration) -> bool {
        let may_vote = |it: &&Voter| self.withdrawn.get(&it.client).is_none_or(|&it| now < it);
        let is_blocked = |(_, voters): &(u64, Vec<Voter>)| {
            voters.is_empty() || voters.iter().filter(may_vote).count() < votes_needed(voters.len())
        };
        let mut lists = self.record.appointment.iter().flat_map(|it| &it.voters);
        let needs_votes = self.record.appointment.as_ref().is_none_or(|it| !it.needs_no_votes);
        self.has_resigned || needs_votes && now >= self.lease_until && lists.all(is_blocked)
    }

    /// Drops, fences and names successors. What it changes must be stored before the next send.
    pub fn review(
        &mut self,
        sessions: &mut Sessions,
        connections: &mut Connections,
        now: Duration,
        events: &mut Vec<ServerEvent>,
    ) {
        if let State::Restarted = self.state {
            self.lease_until = now + TIME_TO_HEAR_OF_TAKEOVER;
            self.state = State::InDoubt;
            events.extend(self.doubt());
        }
        if let State::Named(named) = &self.state {
            let is_silent = named.unconfirmed.front().is_some_and(|it| now > it.1 + LEASE);
            if is_silent || best_candidate(sessions, Some(named.peer), now) != Some(named.peer) {
                let session = sessions.by_peer.get(&named.peer);
                let has_finished = session.is_some_and(|it| it.stage() == Stage::Released);
                self.has_resigned |= has_finished;
                self.state = State::Fencing(now + TIME_TO_FENCE);
                connections.require(self.checkpoints_sent + 1, None);
                if !has_finished {
                    sessions.by_peer.values_mut().for_each(|it| it.knows_successor = false);
                    events.push(ServerEvent::SuccessorDropped);
                }
                // Members are told before anyone else is named.
                return;
            }
        }
        match self.state {
            State::Fencing(_) | State::InDoubt if self.is_fenced(now) => self.fence(connections),
            State::Fencing(deadline) if now >= deadline => {
                self.state = State::InDoubt;
                events.extend(self.doubt());
            }
            _ => {}
        }
        if let (State::Vacant, Some(peer)) = (&self.state, best_candidate(sessions, None, now)) {
            self.name(peer, sessions, events);
        }
        self.list_voters(sessions, connections);
    }

    fn doubt(&self) -> Option<ServerEvent> {
        self.record.appointment.as_ref().map(|it| ServerEvent::InDoubt(it.invitation))
    }

    fn name(&mut self, peer: PeerId, sessions: &mut Sessions, events: &mut Vec<ServerEvent>) {
        let Session { offer: Some((invitation, _)), client, ref member, .. } =
            sessions.by_peer[&peer]
        else {
            return;
        };
        events.push(ServerEvent::Successor(member.clone()));
        let record = self.change();
        record.term += 1;
        record.appointment =
            Some(Appointment { invitation, client, voters: Vec::new(), needs_no_votes: false });
        let (unconfirmed, lease_from, sent) = Default::default();
        self.state = State::Named(Named { peer, unconfirmed, lease_from, sent });
        sessions.by_peer.values_mut().for_each(|it| it.knows_successor = false);
    }

    /// Updates the list of voters. The host's own player would be lost with the host, and so has no vote.
    fn list_voters(&mut self, sessions: &Sessions, connections: &mut Connections) {
        let (State::Named(named), Some(appointment)) = (&self.state, &mut self.record.appointment)
        else {
            return;
        };
        let others = sessions.players().filter(|it| it.1.client != appointment.client);
        let remote = others.filter(|it| !it.1.member.is_host);
        let mut voters = Vec::from_iter(remote.map(|(seat, it)| Voter { seat, client: it.client }));
        voters.shared_sort_by_key(|it| it.seat);
        if appointment.voters.last().is_none_or(|it| it.1 != voters) {
            appointment.voters.push((self.checkpoints_sent + 1, voters));
            self.revision += 1;
        }
        connections.require(self.checkpoints_sent + 1, Some(named.peer));
    }

    /// Tells each member that does not know who the successor is, or that it has been dropped.
    pub fn announce(&self, sessions: &mut Sessions, connections: &mut Connections, tick: Tick) {
        let term = self.record.term;
        for (&peer, session) in sessions.by_peer.iter_mut() {
            if std::mem::replace(&mut session.knows_successor, true) || term == 0 {
                continue;
            }
            let message = |successor, is_recipient| {
                ToClient::Successor
                    .message(tick, &pack(&SuccessorNotice { term, successor, is_recipient }))
            };
            _ = match (&self.state, &self.record.appointment) {
                (State::Named(_), _) if session.member.role == Role::Visitor => Ok(()),
                (State::Named(named), Some(it)) => {
                    connections.send_ahead(peer, &message(Some(it.invitation), named.peer == peer))
                }
                // This notice overtakes held messages, since a held welcome waits for its acknowledgement.
                _ => connections.send_now(peer, Delivery::Ordered, &message(None, false)),
            };
        }
    }

    /// Sends the successor any change to the host's state, and a checkpoint. Call it after the steps have
    /// been sent.
    pub fn send_checkpoint(
        &mut self,
        (sessions, connections): (&Sessions, &mut Connections),
        (now, tick): (Duration, Tick),
        revision: Revision,
        state: impl FnOnce(&Self, Vec<Voter>, Token) -> MigrationState,
    ) {
        let (State::Named(named), Some((_, voters))) =
            (&self.state, self.record.appointment.as_ref().and_then(|it| it.voters.last()))
        else {
            return;
        };
        let (peer, number) = (named.peer, self.checkpoints_sent + 1);
        let replica = sessions.by_peer.get(&peer).and_then(Session::replica);
        let is_sent = replica.is_some_and(|it| it.has_every_step());
        if is_sent {
            if named.sent != Some(revision) {
                let state = state(self, voters.clone(), self.token(self.record.term));
                _ = connections.send(peer, &ToClient::MigrationState.message(tick, &pack(&state)));
            }
            let checkpoint = Checkpoint { number, lease_from: named.lease_from };
            _ = connections.send(peer, &ToClient::Checkpoint.message(tick, &pack(&checkpoint)));
            self.checkpoints_sent = number;
            connections.require(number + 1, Some(peer));
        }
        if let State::Named(named) = &mut self.state {
            named.sent = if is_sent { Some(revision) } else { named.sent };
            named.unconfirmed.push_back((number, now));
        }
    }
}

/// Chooses the successor. In order of preference that is a standby, a member that has asked to host, the
/// present successor, and the member that joined first.
fn best_candidate(sessions: &Sessions, present: Option<PeerId>, now: Duration) -> Option<PeerId> {
    let is_far =
        |it: &Session| it.address.is_some_and(|at| at != Address::Local && !at.is_loopback());
    let is_anyone_far = sessions.by_peer.values().any(is_far);
    let candidates = sessions.by_peer.iter().filter_map(|(&peer, session)| {
        let ((_, has_asked), replica) = (session.offer?, session.replica()?);
        let (is_present, role) = (present == Some(peer), session.member.role);
        let is_fit = replica.stage == Stage::Playing
            && (is_present || replica.lag(now) < MAX_LAG && replica.has_every_step())
            && role != Role::Overseer
            && (is_far(session) || !is_anyone_far);
        is_fit
            .then_some(((role != Role::Standby, !has_asked, !is_present, session.member.id), peer))
    });
    candidates.min().map(|(_, peer)| peer)
}
