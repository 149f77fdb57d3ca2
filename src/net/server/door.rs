//! From a hello to a role: the same game, the right passwords, and the operator's consent.

use std::collections::BTreeMap;
use std::time::Duration;

use super::accounts::Access;
use super::clock::Phase;
use super::guard::{Guard, Login, Suspect, Verdict};
use super::{Server, ServerEvent};
use crate::ecs::Faction;
use crate::net::protocol::{Entrance, Farewell, Hello, Mismatch, ToClient, pack};
use crate::net::{Address, JoinRefusal, Link, Member, MemberId, Password, PeerId, Role};

/// How long a connection may last without asking for a role.
const HELLO_TIME: Duration = Duration::from_secs(10);
const LOGIN_TIME: Duration = Duration::from_secs(60);
const CONSENT_TIME: Duration = Duration::from_secs(600);
const MOST_WAITING: usize = 32;
const MOST_VISITORS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Awaits {
    Guard,
    Verdict,
    Consent,
}

pub(super) struct Applicant {
    pub member: Member,
    pub hello: Box<Hello>,
    pub address: Option<Address>,
    pub is_replica: bool,
    /// It is told of that only once it has given the server's password.
    mismatch: Option<Mismatch>,
    /// The hash that its seat's password has opened or made.
    pub password: Option<String>,
    pub awaits: Awaits,
    pub has_consent: bool,
    deadline: Duration,
}

impl Applicant {
    fn suspects(&self) -> [Suspect; 2] {
        [Suspect::Origin(self.address.map(Address::origin)), Suspect::Seat(self.member.role.seat())]
    }
}

pub(super) struct Door {
    /// When each connection that has said nothing was made.
    pub silent: BTreeMap<PeerId, Duration>,
    pub applicants: BTreeMap<PeerId, Applicant>,
    /// The hash of the server's own.
    pub password: Option<String>,
    guard: Guard,
    next_id: u64,
}

impl Door {
    pub fn new(password: Option<String>) -> Self {
        let (silent, applicants, guard) = Default::default();
        Self { silent, applicants, password, guard, next_id: 1 }
    }

    pub fn waiting(&self) -> impl Iterator<Item = (PeerId, &Applicant)> {
        let all = self.applicants.iter().map(|(&peer, applicant)| (peer, applicant));
        all.filter(|(_, applicant)| applicant.awaits == Awaits::Consent)
    }
}

impl Server {
    pub(super) fn greet(
        &mut self,
        peer: PeerId,
        hello: Result<Box<Hello>, JoinRefusal>,
        now: Duration,
    ) {
        self.door.silent.remove(&peer);
        let hello = match hello {
            Ok(hello) => hello,
            Err(refusal) => return self.refuse(peer, refusal),
        };
        let (address, role) = (self.link.address(peer), hello.role);
        let is_host = address == Some(Address::Local);
        let can_replicate = hello.game.layout.is_some();
        let needs_replica = matches!(role, Role::Overseer | Role::Standby);
        let is_replica = can_replicate
            && (needs_replica || self.options.lockstep && role.seat().is_some() && !is_host);
        let mismatch = hello.game.compare(self.sim.ruleset(), is_replica).err();
        if mismatch.is_none() && !role.is_in(self.sim.ruleset()) {
            return self.refuse(peer, JoinRefusal::NoSuchFaction);
        } else if needs_replica && !can_replicate {
            return self.refuse(peer, JoinRefusal::NoReplica);
        }
        let (id, name, is_ready) =
            (MemberId(self.door.next_id), hello.name.clone(), hello.is_ready);
        self.door.next_id += 1;
        let applicant = Applicant {
            member: Member { id, name, role, is_ready, is_host },
            hello,
            address,
            is_replica,
            mismatch,
            password: None,
            awaits: Awaits::Guard,
            has_consent: is_host,
            deadline: now + LOGIN_TIME,
        };
        let login = self.login_of(peer, &applicant);
        self.door.applicants.insert(peer, applicant);
        if login.is_trivial() {
            self.settle(peer, Ok(None), now);
        }
    }

    fn login_of(&self, peer: PeerId, applicant: &Applicant) -> Login {
        let none = || (Password::default(), None);
        let Entrance::New { seat, server, .. } = &applicant.hello.entrance else {
            return Login { server: none(), seat: none() };
        };
        let is_in = applicant.member.is_host || self.attendees.contains_key(&peer);
        let hash_of = |it| self.accounts.seat(self.sim.ruleset().faction_name(it)).password;
        Login {
            server: (server.clone(), self.door.password.clone().filter(|_| !is_in)),
            seat: applicant
                .member
                .role
                .seat()
                .filter(|_| applicant.mismatch.is_none())
                .map_or_else(none, |it| (seat.clone(), hash_of(it))),
        }
    }

    pub(super) fn attend_door(&mut self, now: Duration) {
        let Door { applicants, guard, .. } = &self.door;
        let queue = applicants.iter().filter(|(_, it)| it.awaits == Awaits::Guard);
        let first =
            queue.filter_map(|(&peer, it)| Some((guard.rank(it.suspects(), now)?, peer))).min();
        if let Some((_, peer)) = first {
            let login = self.login_of(peer, &applicants[&peer]);
            let applicant = self.door.applicants.get_mut(&peer).expect("it was just found");
            applicant.awaits = Awaits::Verdict;
            self.door.guard.begin(
                applicant.member.id,
                applicant.suspects(),
                login,
                self.options.quick_passwords,
            );
        }
        if let Some((id, verdict)) = self.door.guard.verdict(now)
            && let Some((&peer, _)) = self.door.applicants.iter().find(|it| it.1.member.id == id)
        {
            self.settle(peer, verdict, now);
        }
        while let Some((&peer, _)) = self.door.silent.iter().find(|it| now > *it.1 + HELLO_TIME) {
            self.dismiss(peer, None);
        }
        while let Some((&peer, late)) = self.door.applicants.iter().find(|it| now > it.1.deadline) {
            let was_unasked = late.awaits == Awaits::Consent;
            self.refuse(
                peer,
                if was_unasked { JoinRefusal::NotAdmitted } else { JoinRefusal::Busy },
            );
        }
    }

    fn settle(&mut self, peer: PeerId, verdict: Verdict, now: Duration) {
        let Some(applicant) = self.door.applicants.get_mut(&peer) else { return };
        applicant.deadline = now + CONSENT_TIME;
        let is_unproved = matches!(applicant.hello.entrance, Entrance::Return { .. })
            && self.door.password.is_some();
        match (verdict, applicant.mismatch) {
            (Err(refusal), _) => self.refuse(peer, refusal),
            (_, Some(_)) if is_unproved => self.refuse(peer, JoinRefusal::Forgotten),
            (_, Some(mismatch)) => {
                tracing::info!("a client with another game was turned away");
                self.tell(
                    peer,
                    ToClient::Mismatch,
                    &pack(&(mismatch, mismatch.parts(self.sim.ruleset()))),
                );
                self.dismiss(peer, None);
            }
            (Ok(password), None) => {
                applicant.password = password;
                self.decide(peer);
            }
        }
    }

    /// Admits an applicant whose passwords have been checked, or refuses it, or has it wait.
    pub(super) fn decide(&mut self, peer: PeerId) {
        let Some(mut applicant) = self.door.applicants.remove(&peer) else { return };
        match self.may_enter(&applicant) {
            Ok(true) => self.let_in(peer, applicant),
            Ok(false) if self.door.waiting().count() < MOST_WAITING => {
                self.tell(peer, ToClient::Waiting, &pack(&applicant.member.id));
                self.events.push(ServerEvent::Applied(applicant.member.clone()));
                applicant.awaits = Awaits::Consent;
                self.door.applicants.insert(peer, applicant);
            }
            Ok(false) => self.refuse(peer, JoinRefusal::Busy),
            Err(refusal) => self.refuse(peer, refusal),
        }
    }

    /// `false` if it is to wait for the operator.
    fn may_enter(&self, applicant: &Applicant) -> Result<bool, JoinRefusal> {
        let (client, role) = (applicant.hello.mark(), applicant.member.role);
        let is_known = role.seat().map_or(self.accounts.guest(client) == Some(role), |seat| {
            self.sim.receipts.of(seat, client).is_some()
        });
        let visitors = self.attendees.values().filter(|it| it.member.role == Role::Visitor);
        match (&applicant.hello.entrance, self.timer.phase, role) {
            (_, Phase::Over, _) | (Entrance::New { .. }, Phase::Ending(_), _) => {
                Err(JoinRefusal::Over)
            }
            (Entrance::Return { .. }, ..) => is_known.then_some(true).ok_or(JoinRefusal::Forgotten),
            (.., Role::Visitor) => {
                (visitors.count() < MOST_VISITORS).then_some(true).ok_or(JoinRefusal::Busy)
            }
            (&Entrance::New { waits_for_consent, .. }, _, Role::Player(seat)) => {
                match self.need_for_consent(seat, applicant)?.filter(|_| !applicant.has_consent) {
                    Some(refusal) if !waits_for_consent => Err(refusal),
                    need => Ok(need.is_none()),
                }
            }
            _ => Ok(applicant.has_consent),
        }
    }

    fn need_for_consent(
        &self,
        seat: Faction,
        applicant: &Applicant,
    ) -> Result<Option<JoinRefusal>, JoinRefusal> {
        let account = self.accounts.seat(self.sim.ruleset().faction_name(seat));
        let is_owner = account.password.is_some() && account.password == applicant.password;
        let has_watched = self.accounts.guest(applicant.hello.mark()).is_some();
        match account.access {
            _ if !is_owner && account.password.is_some() => Err(JoinRefusal::WrongPassword),
            _ if !is_owner && self.holder_of(seat).is_some() => Err(JoinRefusal::SeatTaken),
            access if has_watched || access == Some(Access::Barred) => {
                Ok(Some(JoinRefusal::Barred))
            }
            None if !is_owner && self.accounts.has_started && !self.options.open_seats => {
                Ok(Some(JoinRefusal::Started))
            }
            _ => Ok(None),
        }
    }

    /// A member that asked for another role keeps the one that it has.
    pub(super) fn refuse(&mut self, peer: PeerId, refusal: JoinRefusal) {
        tracing::info!(%refusal, "a client was turned away");
        self.door.applicants.remove(&peer);
        self.tell(peer, ToClient::Refused, &pack(&refusal));
        if !self.attendees.contains_key(&peer) {
            self.dismiss(peer, None);
        }
    }

    pub(super) fn turn_all_away(&mut self, farewell: Farewell) {
        for peer in
            Vec::from_iter(self.door.silent.keys().chain(self.door.applicants.keys()).copied())
        {
            self.dismiss(peer, Some(farewell));
        }
    }
}
