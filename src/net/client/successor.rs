//! The client's side of host migration: standing by as the successor, and deciding when to take over.
//!
//! A successor cannot tell a dead host from an outage of its own. In such an outage the host will have
//! dropped it, and answered commands that it lacks. So it takes over by itself only with evidence that it is
//! still the successor. Any of these is enough:
//!
//! - The host has said that it is quitting.
//! - Enough players have connected to vote for it, which they do only if never told that it was dropped.
//! - There are no other players, and the host's port closed while the lease still ran.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use super::reconnector::SILENCE_TIMEOUT;
use super::{Client, ClientEvent, ClientStatus, WorldCopy};
use crate::ecs::{Faction, Outlined};
use crate::net::SharedLink;
use crate::net::identity::Binding;
use crate::net::protocol::{Checkpoint, Confirmation, Hello, JoinKind, LEASE, Request, ToServer};
use crate::net::protocol::{VOTE_TIME, Voter, votes_needed};
use crate::net::server::MigrationState;
use crate::net::{Link, LinkEvent, PeerId, Role, Server};
use crate::sim::Ruleset;

/// How long a peer that has connected to the listener waits for a takeover before it is disconnected.
const PEER_WAIT_TIME: Duration = Duration::from_secs(10);
/// How long a successor with enough votes first dials the host, in case the host has restarted.
const TIME_TO_DIAL: Duration = Duration::from_millis(1_500);
/// How long a successor first dials the host if there are no voters.
const TIME_ALONE: Duration = Duration::from_millis(3_500);
/// How long after losing its host a successor that is unsure asks for the operator.
const TIME_TO_ASK: Duration = Duration::from_secs(6);
/// How long a host that has quit with a state folder is given to restart.
const RESTART_TIME: Duration = Duration::from_secs(5);
/// How often a successor confirms even when it is not asked, so that it finds a closed port within the
/// lease.
const TIME_BETWEEN_CONFIRMATIONS: Duration = Duration::from_millis(250);

/// What a client knows as the successor of one term.
struct Appointment {
    state: MigrationState,
    /// Whether the client is still the successor. This ends when it is told so, or is admitted again.
    is_named: bool,
    /// If the host has quit, the time at which to take over without votes.
    take_over_at: Option<Duration>,
    can_host_return: bool,
    checkpoint: u64,
    next_confirmation: Duration,
    lease_until: Duration,
    has_host_died_in_lease: bool,
    /// When each seat's player last connected to vote.
    votes: HashMap<Faction, Duration>,
}

type WaitingPeers = BTreeMap<PeerId, (Duration, Option<Vec<u8>>)>;

/// A replica that has offered to host.
pub(super) struct Candidate {
    listener: SharedLink,
    has_asked: bool,
    /// The latest appointment. It is kept after the successor is dropped, so that an operator can force a
    /// takeover.
    appointment: Option<Appointment>,
    /// The peers that have connected to the listener: when each did, and its hello if that has arrived.
    waiting_peers: Outlined<WaitingPeers>,
    last_update: Duration,
    is_told_to_take_over: bool,
    has_asked_operator: bool,
}

impl Candidate {
    pub fn new(listener: SharedLink, has_asked: bool) -> Self {
        Self {
            listener,
            has_asked,
            appointment: None,
            waiting_peers: Outlined::default(),
            last_update: Duration::ZERO,
            is_told_to_take_over: false,
            has_asked_operator: false,
        }
    }

    pub fn offer(&self) -> Option<Request> {
        self.listener.invitation().map(|it| Request::Offer(it, self.has_asked))
    }

    pub fn read_state(&mut self, state: MigrationState) {
        if let Some(appointment) = self.named() {
            appointment.state = state;
            return;
        }
        self.appointment = Some(Appointment {
            state,
            is_named: true,
            take_over_at: None,
            can_host_return: true,
            checkpoint: 0,
            next_confirmation: Duration::ZERO,
            lease_until: Duration::ZERO,
            has_host_died_in_lease: false,
            votes: HashMap::new(),
        });
    }

    fn named(&mut self) -> Option<&mut Appointment> {
        self.appointment.as_mut().filter(|it| it.is_named)
    }

    pub fn resign(&mut self) {
        self.named().into_iter().for_each(|it| it.is_named = false);
        (self.is_told_to_take_over, self.has_asked_operator) = (false, false);
    }

    pub fn read_checkpoint(&mut self, Checkpoint { number, lease_from }: Checkpoint) {
        let Some(appointment) = self.named() else { return };
        (appointment.checkpoint, appointment.next_confirmation) = (number, Duration::ZERO);
        appointment.lease_until = lease_from.map_or(Duration::ZERO, |it| it.saturating_add(LEASE));
    }

    /// Schedules the takeover from a host that has quit. A host with a state folder is given time to
    /// restart.
    pub fn note_host_quit(&mut self, can_host_return: bool, now: Duration) {
        let Some(appointment) = self.named() else { return };
        let wait = if can_host_return { RESTART_TIME } else { Duration::ZERO };
        appointment.take_over_at.get_or_insert(now + wait);
        appointment.can_host_return = can_host_return;
    }

    pub fn note_closed_port(&mut self, now: Duration) {
        self.named().into_iter().for_each(|it| it.has_host_died_in_lease |= now < it.lease_until);
    }

    fn take_confirmation(&mut self, now: Duration) -> Option<Request> {
        let appointment = self.named().filter(|it| now >= it.next_confirmation)?;
        appointment.next_confirmation = now + TIME_BETWEEN_CONFIRMATIONS;
        Some(Request::Confirm(Confirmation { number: appointment.checkpoint, sent: now }))
    }

    fn listen(&mut self, ruleset: &Ruleset, now: Duration) {
        // If the process was suspended, a message that is read now may be old. So a vote is dated to the
        // previous update.
        let earliest = std::mem::replace(&mut self.last_update, now);
        while let Some(event) = self.listener.receive(now) {
            match event {
                LinkEvent::Connected(peer) => _ = self.waiting_peers.insert(peer, (now, None)),
                LinkEvent::Disconnected(peer, _) => _ = self.waiting_peers.remove(&peer),
                LinkEvent::Message(peer, message) => {
                    let Some((_, kept @ None)) = self.waiting_peers.get_mut(&peer) else {
                        continue;
                    };
                    let Ok(ToServer::Hello(Ok(hello))) = ToServer::read(&message, ruleset) else {
                        continue;
                    };
                    *kept = Some(message);
                    if hello.proof.is_valid_for(Binding::of(&self.listener, peer)) {
                        self.named().into_iter().for_each(|it| it.count_vote(&hello, earliest));
                    }
                }
            }
        }
        for (peer, _) in
            self.waiting_peers.extract_if(.., |_, (since, _)| now > *since + PEER_WAIT_TIME)
        {
            self.listener.close(peer);
        }
        self.listener.flush(now);
    }
}

impl Appointment {
    fn count_vote(&mut self, hello: &Hello, at: Duration) {
        let (JoinKind::Return { term, .. }, Some(seat)) = (&hello.join_kind, hello.role.seat())
        else {
            return;
        };
        let is_voter = self.state.voters.contains(&Voter { seat, client: hello.client_id() });
        if is_voter && *term == Some(self.state.token.term) {
            self.votes.insert(seat, at);
        }
    }

    /// Whether there is enough evidence to take over without the operator.
    fn is_sure(&self, lost_since: Duration, now: Duration) -> bool {
        let is_fresh = |&at: &Duration| at + SILENCE_TIMEOUT > lost_since && now < at + VOTE_TIME;
        let has_voted = |it: &&Voter| self.votes.get(&it.seat).is_some_and(is_fresh);
        let voters = &self.state.voters;
        match self.take_over_at {
            _ if !self.is_named => false,
            Some(due) => now >= due,
            None if voters.is_empty() => {
                self.has_host_died_in_lease && now >= lost_since + TIME_ALONE
            }
            None => {
                now >= lost_since + TIME_TO_DIAL
                    && voters.iter().filter(has_voted).count() >= votes_needed(voters.len())
            }
        }
    }
}

/// Taking over.
impl Client {
    /// Whether the client has lost its host, and has what it needs to [take over](Self::take_over).
    pub fn can_take_over(&self) -> bool {
        let has_state = self.candidate.as_ref().is_some_and(|it| it.appointment.is_some());
        has_state
            && self.reconnector.lost_since().is_some()
            && self.sim().is_some()
            && !self.is_done()
    }

    /// Makes the client take over in its next update, because the operator knows that the host is gone.
    /// Returns whether it [can](Self::can_take_over). Whatever the host did after losing this client is
    /// lost, except for the commands of players who reconnect and send them again.
    pub fn take_over(&mut self) -> bool {
        let can = self.can_take_over();
        self.candidate.iter_mut().for_each(|it| it.is_told_to_take_over = can);
        can
    }

    /// The address at which the client would host, if it has offered to.
    pub fn listening_at(&self) -> Option<crate::net::Invitation> {
        self.candidate.as_ref()?.listener.invitation()
    }

    pub(super) fn update_candidate(&mut self, now: Duration) {
        let can_take_over = self.can_take_over();
        let Some(candidate) = &mut *self.candidate else { return };
        candidate.listen(&self.ruleset, now);
        let Some(lost_since) = self.reconnector.lost_since() else {
            if let Some(confirmation) = candidate.take_confirmation(now) {
                _ = self.send(&ToServer::request(&confirmation));
            }
            return;
        };
        let is_sure = candidate.appointment.as_ref().is_some_and(|it| it.is_sure(lost_since, now));
        if can_take_over && (is_sure || candidate.is_told_to_take_over) {
            self.become_host(now);
        } else if can_take_over
            && now >= lost_since + TIME_TO_ASK
            && !std::mem::replace(&mut candidate.has_asked_operator, true)
        {
            self.events.push(ClientEvent::TakeoverNeedsOperator);
        }
    }

    fn become_host(&mut self, now: Duration) {
        let (
            Some(Candidate { listener, appointment: Some(appointment), waiting_peers, .. }),
            WorldCopy::Replica(replica),
        ) = (self.candidate.take(), std::mem::take(&mut self.world_copy))
        else {
            return;
        };
        let Some(follower) = replica.into_inner().follower else { return };
        let former = self.reconnector.host.filter(|_| appointment.can_host_return);
        let state = (appointment.state, self.role.seat());
        let mut server = Server::take_over(follower.into_sim(), listener, state, former);
        for (peer, (_, hello)) in waiting_peers.into_inner() {
            server.inherit_event(LinkEvent::Connected(peer), now);
            hello
                .into_iter()
                .for_each(|it| server.inherit_event(LinkEvent::Message(peer, it), now));
        }
        if self.role == Role::Standby {
            self.role = Role::Visitor;
        }
        self.reconnector.arrive(None, now);
        let link = std::mem::replace(&mut self.link, SharedLink::new(server.local_link()));
        server.notify_through(link);
        (self.peer, self.membership) = (None, None);
        (*self.hosted, self.status) = (Some(server.into()), ClientStatus::Reconnecting);
        self.events.push(ClientEvent::Hosting);
    }
}
