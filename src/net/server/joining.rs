//! Admitting a client: checking its hello and passwords, deciding on its role, and giving it a seat.

use super::accounts::{Access, Claim, ClaimResult};
use super::admission::{Applicant, VISITORS};
use super::clock::Phase;
use super::login::{Login, LoginResult};
use super::session::{FeedRequest, Session};
use super::{Server, ServerEvent};
use crate::ecs::{Faction, FactionStatus};

use crate::net::protocol::{DisconnectNotice, Hello, JoinKind, ToClient, Welcome, pack};
use crate::net::{Address, Dismissal, JoinRefusal, Member, Password, PeerId, Role};
use crate::sim::Receipt;

impl Server {
    pub(super) fn read_hello(&mut self, peer: PeerId, hello: Result<Box<Hello>, JoinRefusal>) {
        let applicant = match hello.and_then(|hello| self.check_hello(peer, hello)) {
            Ok(applicant) => applicant,
            Err(refusal) => return self.refuse(peer, refusal),
        };
        let context =
            (&*self.accounts, &self.sessions, self.sim.ruleset(), self.replaced_by().is_some());
        if login_of(peer, &applicant, context).is_trivial() {
            self.finish_login(peer, applicant, Ok(None));
        } else {
            self.admission.queue_login(peer, applicant, self.updates.now);
        }
    }

    fn check_hello(&mut self, peer: PeerId, hello: Box<Hello>) -> Result<Applicant, JoinRefusal> {
        let (link, ruleset) = (self.connections.link(), self.sim.ruleset());
        let named = |name: &String| ruleset.faction(name).unwrap_or(Faction::new(u16::MAX));
        let role =
            hello.faction.as_ref().map_or(hello.role, |it| hello.role.for_faction(named(it)));
        let address = link.address(peer);
        let is_host = address == Some(Address::Local);
        let can_replicate = hello.game.layout.is_some();
        let needs_replica = matches!(role, Role::Overseer | Role::Standby);
        let is_replica = can_replicate
            && (needs_replica || self.options.lockstep && role.seat().is_some() && !is_host);
        let mismatch = hello.game.compare(ruleset, is_replica).err();
        if !hello.proof.is_valid_for(self.connections.binding(peer)) {
            return Err(JoinRefusal::WrongProof);
        } else if mismatch.is_none() && !role.is_in(ruleset) {
            return Err(JoinRefusal::NoSuchFaction);
        } else if needs_replica && !can_replicate {
            return Err(JoinRefusal::NoReplica);
        }
        let (id, name, is_ready) = (self.admission.next_id(), hello.name.clone(), hello.is_ready);
        let (key, keeps_key, client) = (hello.proof.player, hello.keeps_key, hello.client_id());
        Ok(Applicant {
            member: Member { id, name, role, is_ready, is_host },
            claim: Claim { key, keeps_key, client, password: None },
            hello,
            address,
            is_replica,
            mismatch,
            has_consent: false,
        })
    }

    pub(super) fn poll_applicants(&mut self) {
        let (now, is_quick) = (self.updates.now, self.options.quick_passwords);
        let context =
            (&*self.accounts, &self.sessions, self.sim.ruleset(), self.replaced_by().is_some());
        let login = |peer, applicant: &Applicant| login_of(peer, applicant, context);
        if let Some((peer, applicant, login_result)) =
            self.admission.poll_logins(now, is_quick, login)
        {
            self.finish_login(peer, applicant, login_result);
        }
        while let Some((peer, refusal)) = self.admission.overdue(now) {
            match refusal {
                Some(refusal) => self.refuse(peer, refusal),
                None => self.dismiss(peer, None),
            }
        }
    }

    fn finish_login(&mut self, peer: PeerId, mut applicant: Applicant, login_result: LoginResult) {
        let is_unproved = matches!(applicant.hello.join_kind, JoinKind::Return { .. })
            && self.accounts.password().is_some();
        match (login_result, applicant.mismatch) {
            (Err(refusal), _) => self.refuse(peer, refusal),
            (_, Some(_)) if is_unproved => self.refuse(peer, JoinRefusal::Forgotten),
            (_, Some(mismatch)) => {
                tracing::info!("a client with another game was turned away");
                let parts = mismatch.parts(self.sim.ruleset());
                self.send_at_once(peer, ToClient::Mismatch, &pack(&(mismatch, parts)));
                self.dismiss(peer, None);
            }
            (Ok(password), None) => {
                applicant.claim.password = password;
                self.decide(peer, applicant);
            }
        }
    }

    /// Admits an applicant whose passwords have been checked, or refuses it, or has it wait.
    pub(super) fn decide(&mut self, peer: PeerId, applicant: Applicant) {
        let (result, member) = (self.check_claim(&applicant), applicant.member.clone());
        let is_return = matches!(applicant.hello.join_kind, JoinKind::Return { .. });
        if let Some(new_host) = self.replaced_by()
            && (!is_return || matches!(result, ClaimResult::Allowed))
        {
            return self.dismiss(peer, Some(DisconnectNotice::Final(Dismissal::Moved(new_host))));
        }
        let waits =
            matches!(applicant.hello.join_kind, JoinKind::New { waits_for_consent: true, .. })
                || !matches!(member.role, Role::Visitor | Role::Player(_));
        match result {
            ClaimResult::Refused(refusal) => self.refuse(peer, refusal),
            ClaimResult::Allowed => self.complete_join(peer, applicant),
            _ if applicant.has_consent => self.complete_join(peer, applicant),
            ClaimResult::NeedsConsent(_) if member.is_host => self.complete_join(peer, applicant),
            ClaimResult::NeedsConsent(refusal) | ClaimResult::TakesOwnedSeat(refusal) if !waits => {
                self.refuse(peer, refusal);
            }
            _ if self.admission.queue_for_consent(peer, applicant, self.updates.now) => {
                self.send_to(peer, ToClient::Waiting, &pack(&member.id));
                self.updates.events.push(ServerEvent::Applied(member));
            }
            _ => self.refuse(peer, JoinRefusal::Busy),
        }
    }

    fn check_claim(&self, applicant: &Applicant) -> ClaimResult {
        let (Applicant { claim, address, .. }, role) = (applicant, applicant.member.role);
        let (ruleset, is_kicked) = (self.sim.ruleset(), self.admission.is_kicked(*address));
        let is_guest = || self.accounts.is_guest(claim.key, &role.describe(ruleset));
        let visitors = self.sessions.by_peer.values().filter(|it| it.member.role == Role::Visitor);
        let phase = Some(self.clock.phase()).filter(|_| self.replaced_by().is_none());
        match (&applicant.hello.join_kind, phase, role) {
            (_, Some(Phase::Over), _) | (JoinKind::New { .. }, Some(Phase::Ending(_)), _) => {
                ClaimResult::Refused(JoinRefusal::Over)
            }
            (join_kind, _, Role::Player(seat)) if self.is_unplayable(seat, claim, join_kind) => {
                ClaimResult::Refused(JoinRefusal::NotPlayable)
            }
            (JoinKind::Return { .. }, _, Role::Player(seat))
                if self.has_chosen(seat, claim)
                    || self.sim.receipts.of(seat, claim.client).is_some() =>
            {
                ClaimResult::Allowed
            }
            (.., Role::Observer(_) | Role::Overseer | Role::Standby) if is_guest() => {
                ClaimResult::Allowed
            }
            (JoinKind::Return { .. }, ..) => ClaimResult::Refused(JoinRefusal::Forgotten),
            (.., Role::Player(seat)) => {
                let seat = (ruleset.faction_name(seat), self.sessions.holder_of(seat).is_some());
                self.accounts.check_seat_claim(seat, claim, is_kicked, self.options.open_seats)
            }
            (.., Role::Visitor) if !VISITORS.has_room(*address, visitors.map(|it| it.address)) => {
                ClaimResult::Refused(JoinRefusal::Busy)
            }
            (.., Role::Visitor) if !is_kicked && !self.accounts.is_kicked(claim.key) => {
                ClaimResult::Allowed
            }
            _ => ClaimResult::NeedsConsent(JoinRefusal::Barred),
        }
    }

    /// The owner of an eliminated faction may come back to watch.
    fn is_unplayable(&self, seat: Faction, claim: &Claim, join_kind: &JoinKind) -> bool {
        let ruleset = self.sim.ruleset();
        match (ruleset.faction_status(seat), join_kind) {
            (FactionStatus::Playable, _) | (FactionStatus::Eliminated, JoinKind::Return { .. }) => {
                false
            }
            (FactionStatus::Eliminated, _) => {
                !self.accounts.seat(ruleset.faction_name(seat)).owner.is_proved_by(claim)
            }
            (FactionStatus::NotPlayable, _) => true,
        }
    }

    fn has_chosen(&self, seat: Faction, claim: &Claim) -> bool {
        let account = self.accounts.seat(self.sim.ruleset().faction_name(seat));
        account.choice.is_some_and(|(client, _)| client == claim.client)
    }

    fn complete_join(&mut self, peer: PeerId, applicant: Applicant) {
        let Applicant { mut member, hello, claim, address, is_replica, .. } = applicant;
        let is_return = matches!(hello.join_kind, JoinKind::Return { .. });
        if is_return {
            // The welcome reports commands that have run, so their steps must be on the disk first.
            self.store_journal(true);
        }
        if let Some(disconnect_notice) = self.updates.disconnect_notice {
            return self.dismiss(peer, Some(disconnect_notice));
        }
        let (role, is_switch) = (member.role, self.sessions.by_peer.contains_key(&peer));
        let former = self.end_former_session(peer, &claim, role);
        member.id = former.as_ref().map_or(member.id, |it| it.member.id);
        let account = |seat| self.accounts.seat(self.sim.ruleset().faction_name(seat));
        let ai_since = role.seat().and_then(|seat| account(seat).ai_since);
        let (receipt, is_earned) = match role.seat() {
            Some(seat) => self.give_seat(seat, (&claim, &member.name), &hello.join_kind),
            None => (None, false),
        };
        if !is_return {
            self.accounts.set_kicked(claim.key, false);
            if !matches!(role, Role::Visitor | Role::Player(_)) {
                let name = role.describe(self.sim.ruleset());
                self.accounts.add_guest(&claim, name, role == Role::Standby);
            }
        }
        let oldest = if let JoinKind::Return { oldest, .. } = hello.join_kind { oldest } else { 0 };
        let (sequence, outcomes) =
            receipt.map_or((oldest, Vec::new()), |it| (it.next, it.outcomes));
        let (id, mut session) =
            (member.id, Session::new(member, &claim, address, sequence, self.updates.now));
        let extensions = hello.game.compare(self.sim.ruleset(), false).unwrap_or_default();
        let request = FeedRequest { is_replica, extensions, has_cache: hello.has_cache };
        (session.withheld, session.has_returned, session.is_switching) =
            (Some(request.clone()), is_return, is_switch);
        session.record_sent = (hello.wants_record && role != Role::Visitor).then_some(0);
        former.iter().for_each(|former| session.inherit_limits(former));
        self.sessions.by_peer.insert(peer, session);

        // A lockstep match has no secrets, and a standby must be able to take a lobby over.
        let is_exempt =
            matches!(role, Role::Visitor | Role::Standby) || is_replica && self.options.lockstep;
        let has_feed = self.clock.phase() != Phase::Lobby || is_earned || is_exempt;
        let feed = has_feed.then(|| self.sessions.start_feed(peer, request, &self.sim));
        let status = self.sim.world.schema.status.stored.clone();
        let welcome = pack(&Welcome { id, role, status, feed, sequence, outcomes, ai_since });
        self.store_state();
        self.connections.hold(peer);
        _ = self
            .connections
            .send_barrier(peer, &ToClient::Welcome.message(self.sim.now().tick(), &welcome));
    }

    /// Removes and returns any session that the same client has, on this connection or an earlier one.
    fn end_former_session(&mut self, peer: PeerId, claim: &Claim, role: Role) -> Option<Session> {
        let own = Some(peer).filter(|it| self.sessions.by_peer.contains_key(it));
        let earlier =
            own.or_else(|| self.sessions.find(|it| it.client == claim.client).map(|it| it.0))?;
        let former = self.sessions.remove(earlier)?;
        if earlier != peer {
            self.connections.close(earlier);
        }
        if let Some(seat) = former.member.role.seat().filter(|_| former.member.role != role) {
            self.vacate(&former);
            self.release_seat(seat);
            let account = self.accounts.seat_mut(self.sim.ruleset().faction_name(seat));
            let was_only_chosen = account.choice.take().is_some();
            if !was_only_chosen {
                if !matches!(role, Role::Visitor | Role::Player(_)) {
                    account.access = Some(Access::Barred);
                }
                self.sim.note_receipt(seat, None);
            }
        }
        Some(former)
    }

    /// Gives a seat to a client, and disconnects any other holder. Returns the client's receipt, and whether
    /// the client owns the seat. In the lobby, a seat that the client does not own already is only recorded
    /// as its choice.
    fn give_seat(
        &mut self,
        seat: Faction,
        (claim, name): (&Claim, &str),
        join_kind: &JoinKind,
    ) -> (Option<Receipt>, bool) {
        let rival = self.sessions.holder_of(seat);
        let earlier = self.sim.receipts.of(seat, claim.client).cloned();
        let (is_lobby, has_started) =
            (self.clock.phase() == Phase::Lobby, self.accounts.has_started());
        self.accounts.remove_guest(claim);
        let account = self.accounts.seat_mut(self.sim.ruleset().faction_name(seat));
        let receipt = match (join_kind, earlier) {
            (&JoinKind::Return { oldest, .. }, Some(it)) => {
                account.choice = None;
                Some(Receipt { next: it.next.max(oldest), ..it })
            }
            (JoinKind::Return { .. }, None) => None,
            _ if is_lobby && !(has_started && account.owner.is_proved_by(claim)) => {
                let owner = account.present_owner(rival.is_some()).after(claim);
                account.choice = Some((claim.client, owner));
                None
            }
            _ => {
                (account.owner, account.access, account.choice) =
                    (account.owner.after(claim), None, None);
                account.name = name.into();
                self.sim.note_receipt(seat, None);
                let next = self.sim.commands.next_sequence(seat);
                Some(Receipt { client: claim.client, next, outcomes: Vec::new() })
            }
        };
        if let Some(rival) = rival {
            self.dismiss(rival, Some(DisconnectNotice::Final(Dismissal::Displaced)));
        }
        if let Some(receipt) = &receipt {
            self.sim.note_receipt(seat, Some(Receipt { outcomes: Vec::new(), ..*receipt }));
        }
        if !is_lobby {
            self.seats.take(seat, &mut self.sim, &mut self.accounts);
        }
        let is_own = receipt.is_some();
        (receipt, is_own)
    }

    /// Makes each player the owner of its seat and starts each member's feed. This runs as the match starts.
    pub(super) fn fix_seats(&mut self) {
        for (seat, session) in self.sessions.players() {
            let account = self.accounts.seat_mut(self.sim.ruleset().faction_name(seat));
            if let Some((_, owner)) = account.choice.take() {
                (account.owner, account.access) = (owner, None);
                account.name.clone_from(&session.member.name);
                self.sim.note_receipt(seat, None);
                self.sim.note_receipt(seat, Some(session.inbox.receipt()));
            }
            self.seats.take(seat, &mut self.sim, &mut self.accounts);
        }
        self.accounts.drop_choices();
        self.accounts.note_start();
        // From here on a player reconnects by its receipt, so the receipts must be on the disk.
        self.store_journal(true);
        self.store_state();
        while let Some((peer, request)) =
            self.sessions.by_peer.iter().find_map(|(&peer, it)| Some((peer, it.withheld.clone()?)))
        {
            let start = pack(&self.sessions.start_feed(peer, request, &self.sim));
            self.connections.hold(peer);
            let message = ToClient::FeedStart.message(self.sim.now().tick(), &start);
            _ = self.connections.send_barrier(peer, &message);
        }
    }
}

/// The accounts, the members, the game, and whether the server has been replaced.
type LoginContext<'a> = (&'a super::Accounts, &'a super::Sessions, &'a crate::sim::Ruleset, bool);

/// Pairs the passwords that an applicant has given with the hashes that they must match.
fn login_of(peer: PeerId, applicant: &Applicant, context: LoginContext<'_>) -> Login {
    let (accounts, sessions, ruleset, is_replaced) = context;
    let none = || (Password::default(), None);
    let JoinKind::New { seat: given, server, .. } = &applicant.hello.join_kind else {
        return Login { server: none(), seat: none() };
    };
    let is_in = applicant.member.is_host || sessions.by_peer.contains_key(&peer);
    let seat =
        applicant.member.role.seat().filter(|_| applicant.mismatch.is_none() && !is_replaced);
    let seat = seat.map_or_else(none, |seat| {
        let account = accounts.seat(ruleset.faction_name(seat));
        (given.clone(), account.present_owner(sessions.holder_of(seat).is_some()).password.clone())
    });
    Login { server: (server.clone(), accounts.password().filter(|_| !is_in).cloned()), seat }
}
