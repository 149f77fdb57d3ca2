//! Connections that have no role yet. Each waits for its hello, a password check or the operator's consent.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::accounts::Claim;
use super::login::{Login, LoginResult, LoginThrottle, ThrottleKey};
use crate::net::protocol::{Hello, Mismatch};
use crate::net::{Address, JoinRefusal, Member, MemberId, PeerId};

/// How long a connection may last without asking for a role.
const HELLO_TIME: Duration = Duration::from_secs(10);
const LOGIN_TIME: Duration = Duration::from_secs(60);
const CONSENT_TIME: Duration = Duration::from_secs(600);
const WAITING: Quota = Quota { in_all: 64, per_origin: 32 };
pub(super) const VISITORS: Quota = Quota { in_all: 256, per_origin: 64 };
const KICKED_ORIGINS_KEPT: usize = 256;

/// A limit on how many clients may be in some state at once, in all and from one address. The limit for one
/// address is high enough for a LAN party behind it.
pub(super) struct Quota {
    in_all: usize,
    per_origin: usize,
}

impl Quota {
    pub fn has_room(
        &self,
        newcomer: Option<Address>,
        present: impl Iterator<Item = Option<Address>>,
    ) -> bool {
        let origin = newcomer.filter(|&it| it != Address::Local).map(Address::origin);
        let (mut all, mut neighbours) = (0, 0);
        for address in present {
            all += 1;
            neighbours += usize::from(origin.is_some() && address.map(Address::origin) == origin);
        }
        all < self.in_all && neighbours < self.per_origin
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaits {
    TurnToLogIn,
    LoginResult,
    Consent,
}

/// A client that has asked for a role.
pub(super) struct Applicant {
    pub member: Member,
    pub hello: Box<Hello>,
    pub claim: Claim,
    pub address: Option<Address>,
    pub is_replica: bool,
    /// How the client's game differs from the server's. The client is told only once it has given the
    /// server's password.
    pub mismatch: Option<Mismatch>,
    pub has_consent: bool,
}

struct Queued {
    applicant: Applicant,
    awaits: Awaits,
    deadline: Duration,
}

impl Queued {
    fn throttle_keys(&self) -> [ThrottleKey; 2] {
        let Applicant { address, member, .. } = &self.applicant;
        [ThrottleKey::Origin(address.map(Address::origin)), ThrottleKey::Seat(member.role.seat())]
    }
}

#[derive(Default)]
pub(super) struct Admission {
    /// When each connection that has said nothing was made.
    silent: BTreeMap<PeerId, Duration>,
    queue: BTreeMap<PeerId, Queued>,
    throttle: LoginThrottle,
    /// The addresses of kicked members. They are never stored or sent, since no member may learn another's
    /// address.
    kicked_origins: VecDeque<Address>,
    ids_given: u64,
}

impl Admission {
    pub fn expect_hello(&mut self, peer: PeerId, now: Duration) {
        self.silent.insert(peer, now);
    }

    /// Stops waiting for a peer's first message. Returns whether the server was waiting for one.
    pub fn take_silent(&mut self, peer: PeerId) -> bool {
        self.silent.remove(&peer).is_some()
    }

    pub fn next_id(&mut self) -> MemberId {
        self.ids_given += 1;
        MemberId(self.ids_given)
    }

    pub fn peers(&self) -> impl Iterator<Item = PeerId> {
        self.silent.keys().chain(self.queue.keys()).copied()
    }

    pub fn is_applying(&self, peer: PeerId) -> bool {
        self.queue.contains_key(&peer)
    }

    pub fn remove(&mut self, peer: PeerId) -> Option<Applicant> {
        self.silent.remove(&peer);
        self.queue.remove(&peer).map(|it| it.applicant)
    }

    pub fn queue_login(&mut self, peer: PeerId, applicant: Applicant, now: Duration) {
        let (awaits, deadline) = (Awaits::TurnToLogIn, now + LOGIN_TIME);
        self.queue.insert(peer, Queued { applicant, awaits, deadline });
    }

    /// Starts the next check of passwords that is due, and returns an applicant whose check has ended.
    pub fn poll_logins(
        &mut self,
        now: Duration,
        is_quick: bool,
        login_of: impl FnOnce(PeerId, &Applicant) -> Login,
    ) -> Option<(PeerId, Applicant, LoginResult)> {
        let queue = self.queue.iter_mut().filter(|(_, it)| it.awaits == Awaits::TurnToLogIn);
        let due = queue.filter_map(|it| Some((self.throttle.rank(it.1.throttle_keys(), now)?, it)));
        if let Some((_, (&peer, first))) = due.min_by_key(|it| it.0) {
            first.awaits = Awaits::LoginResult;
            let login = login_of(peer, &first.applicant);
            self.throttle.begin(first.applicant.member.id, first.throttle_keys(), login, is_quick);
        }
        let (id, login_result) = self.throttle.poll(now)?;
        let (&peer, _) = self.queue.iter().find(|it| it.1.applicant.member.id == id)?;
        Some((peer, self.remove(peer)?, login_result))
    }

    /// Queues an applicant for the operator, and returns whether there was room.
    pub fn queue_for_consent(&mut self, peer: PeerId, applicant: Applicant, now: Duration) -> bool {
        let has_room = WAITING.has_room(applicant.address, self.waiting().map(|it| it.1.address));
        if has_room {
            let (awaits, deadline) = (Awaits::Consent, now + CONSENT_TIME);
            self.queue.insert(peer, Queued { applicant, awaits, deadline });
        }
        has_room
    }

    /// The applicants that wait for the operator.
    pub fn waiting(&self) -> impl Iterator<Item = (PeerId, &Applicant)> {
        let waiting = self.queue.iter().filter(|(_, it)| it.awaits == Awaits::Consent);
        waiting.map(|(&peer, it)| (peer, &it.applicant))
    }

    /// A peer that has waited too long, with the refusal to send it if it has asked for a role.
    pub fn overdue(&self, now: Duration) -> Option<(PeerId, Option<JoinRefusal>)> {
        let silent = self.silent.iter().find(|it| now > *it.1 + HELLO_TIME);
        silent.map(|(&peer, _)| (peer, None)).or_else(|| {
            let (&peer, late) = self.queue.iter().find(|it| now > it.1.deadline)?;
            let is_unasked = late.awaits == Awaits::Consent;
            Some((
                peer,
                Some(if is_unasked { JoinRefusal::NotAdmitted } else { JoinRefusal::Busy }),
            ))
        })
    }

    /// Records a kicked member's address. Anyone can make a new key, so newcomers from that address need
    /// consent too. The operator's own machine is exempt.
    pub fn note_kick(&mut self, address: Option<Address>) {
        let remote = address.filter(|&it| it != Address::Local && !it.is_loopback());
        self.kicked_origins.extend(remote.map(Address::origin));
        self.kicked_origins.drain(..self.kicked_origins.len().saturating_sub(KICKED_ORIGINS_KEPT));
    }

    pub fn is_kicked(&self, address: Option<Address>) -> bool {
        address.is_some_and(|it| self.kicked_origins.contains(&it.origin()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(last: u8, port: u16) -> Option<Address> {
        Some(Address::Udp(([192, 0, 2, last], port).into()))
    }

    #[test]
    fn a_kick_covers_its_address_whatever_the_port() {
        let mut admission = Admission::default();
        let own = Some(Address::Udp(([127, 0, 0, 1], 1).into()));
        [at(1, 1), own, Some(Address::Local)].into_iter().for_each(|it| admission.note_kick(it));
        assert_eq!(
            [at(1, 2), at(2, 1), own].map(|it| admission.is_kicked(it)),
            [true, false, false]
        );
    }

    #[test]
    fn only_the_latest_kicked_addresses_are_kept() {
        let address =
            |number: u32| Some(Address::Udp(((0x0a00_0000 + number).to_be_bytes(), 1).into()));
        let mut admission = Admission::default();
        (0..257).for_each(|it| admission.note_kick(address(it)));
        assert_eq!([0, 1, 256].map(|it| admission.is_kicked(address(it))), [false, true, true]);
    }
}
