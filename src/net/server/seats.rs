//! Giving a client its role, and taking it back.

use super::accounts::{Access, Account};
use super::attendee::{Attendee, Feed, Stage};
use super::door::Applicant;
use super::inbox::Inbox;
use super::replica::Replica;
use super::viewer::Viewer;
use super::{Server, ServerEvent};
use crate::ecs::Faction;
use crate::net::protocol::{Entrance, Farewell, ToClient, Welcome, pack};
use crate::net::{Delivery, Dismissal, Link, PeerId, Role};
use crate::sim::Receipt;

impl Server {
    pub(super) fn holder_of(&self, seat: Faction) -> Option<PeerId> {
        self.attendees.iter().find(|it| it.1.member.role == Role::Player(seat)).map(|it| *it.0)
    }

    pub(super) fn let_in(&mut self, peer: PeerId, mut applicant: Applicant) {
        let (client, role) = (applicant.hello.mark(), applicant.member.role);
        let is_switch = self.attendees.contains_key(&peer);
        let is_own = |it: &(&PeerId, &Attendee)| {
            if is_switch { *it.0 == peer } else { it.1.client == client }
        };
        let own = self.attendees.iter().find(is_own).map(|it| *it.0);
        let former = own.and_then(|it| self.attendees.remove(&it));
        if let Some((earlier, former)) = own.zip(former.as_ref()) {
            applicant.member.id = former.member.id;
            self.succeed(former, role);
            if earlier != peer {
                self.link.close(earlier);
            }
        }
        if let Some(rival) = role.seat().and_then(|seat| self.holder_of(seat)) {
            self.dismiss(rival, Some(Farewell::Final(Dismissal::Displaced)));
        }
        if role != Role::Visitor {
            self.accounts.set_guest(client, role.seat().is_none().then_some(role));
        }
        let receipt = role.seat().map(|seat| self.take_seat(seat, &applicant));
        let (sequence, outcomes) = receipt.map_or((0, Vec::new()), |it| (it.next, it.outcomes));
        let viewed = role.faction().filter(|_| !applicant.is_replica);
        let entities = viewed.map_or(0, |faction| self.sim.view(faction).entity_count() as u32);
        let Applicant { member, hello, address, is_replica, .. } = applicant;
        let welcome = Welcome { id: member.id, role, is_replica, entities, sequence, outcomes };
        self.tell(peer, ToClient::Welcome, &pack(&welcome));
        let feed = match viewed {
            Some(faction) => {
                let scripts = hello.game.compare(self.sim.ruleset(), false).unwrap_or_default();
                let feed = self.replicator.add(&self.sim, faction);
                Feed::View(Viewer::new(faction, feed, scripts, hello.has_cache).into())
            }
            None if is_replica => Feed::Replica(Replica::default()),
            None => Feed::Lobby(Stage::Joining),
        };
        let inbox = Inbox::new(role.seat(), client, sequence);
        let attendee = Attendee::new(member, client, address, inbox, feed, is_switch);
        self.attendees.insert(peer, former.into_iter().fold(attendee, Attendee::following));
    }

    /// Ends what a client was, as it becomes `role`. The AI gets no turn in a seat that it keeps.
    fn succeed(&mut self, former: &Attendee, role: Role) {
        if former.member.role == role {
            return self.stop_feed(former);
        }
        self.vacate(former);
        let Some(seat) = former.member.role.seat() else { return };
        self.sim.note_receipt(seat, None);
        let has_started = self.accounts.has_started;
        let account = self.accounts.seat_mut(self.sim.ruleset().faction_name(seat));
        if !has_started {
            *account = Account::default();
        } else if role.seat().is_none() && role != Role::Visitor {
            account.access = Some(Access::Barred);
        }
    }

    /// Returns the client's receipt.
    fn take_seat(&mut self, seat: Faction, applicant: &Applicant) -> Receipt {
        let client = applicant.hello.mark();
        if self.sim.set_ai(seat, false) {
            self.taken_from_ai.insert(seat);
        }
        self.sim.set_player(seat, true);
        let earlier = self.sim.receipts.of(seat, client).cloned();
        let receipt = match (&applicant.hello.entrance, earlier) {
            (&Entrance::Return { oldest }, Some(it)) => Receipt { next: it.next.max(oldest), ..it },
            _ => {
                let account = Account { password: applicant.password.clone(), access: None };
                *self.accounts.seat_mut(self.sim.ruleset().faction_name(seat)) = account;
                self.sim.note_receipt(seat, None);
                Receipt {
                    client,
                    next: self.sim.commands.next_sequence(seat),
                    outcomes: Vec::new(),
                }
            }
        };
        self.sim.note_receipt(seat, Some(Receipt { outcomes: Vec::new(), ..receipt }));
        receipt
    }

    fn stop_feed(&mut self, attendee: &Attendee) {
        if let Feed::View(viewer) = &attendee.feed {
            self.replicator.remove(viewer.feed);
        }
    }

    pub(super) fn vacate(&mut self, attendee: &Attendee) {
        self.stop_feed(attendee);
        let Some(seat) = attendee.member.role.seat() else { return };
        self.sim.set_ai(seat, self.taken_from_ai.remove(&seat));
        self.sim.set_player(seat, false);
        self.accounts.is_unsent |= self.timer.paused_by.take_if(|it| *it == seat).is_some();
        if attendee.stage() == Stage::Playing {
            self.events.push(ServerEvent::Left(seat));
        }
    }

    /// Closes a connection. Whatever it still sends is ignored.
    pub(super) fn dismiss(&mut self, peer: PeerId, farewell: Option<Farewell>) {
        farewell.iter().for_each(|it| self.tell(peer, ToClient::Farewell, &pack(it)));
        self.link.close(peer);
        self.forget(peer);
    }

    pub(super) fn forget(&mut self, peer: PeerId) {
        self.door.silent.remove(&peer);
        self.door.applicants.remove(&peer);
        self.attendees.remove(&peer).iter().for_each(|attendee| self.vacate(attendee));
    }

    /// If it cannot be queued the peer is gone or stalled, and the link will say so.
    pub(super) fn tell(&mut self, peer: PeerId, kind: ToClient, body: &[u8]) {
        _ = self.link.send(peer, Delivery::Ordered, &kind.message(self.sim.now().tick(), body));
    }
}
