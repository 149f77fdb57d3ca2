//! What the operator can see and do.

use std::time::Duration;

use super::Server;
use super::accounts::{Access, Account};
use super::attendee::Stage;
use crate::ecs::Faction;
use crate::net::lobby::clipped;
use crate::net::protocol::Farewell;
use crate::net::{
    Address, Chat, Dismissal, JoinRefusal, Link, LinkStats, Member, MemberId, PeerId,
};

use crate::sim::SaveError;

/// How one member is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemberReport {
    /// Who it is.
    pub member: Member,
    /// Where it is. No other member is told that.
    pub address: Option<Address>,
    /// Whether it has finished joining.
    pub is_synchronised: bool,
    /// Its round trip, loss and bytes; zero for a local client.
    pub link: LinkStats,
    /// What it was sent in the last second.
    pub bytes_per_second: u64,
    /// How often its copy has been repaired or resynchronised.
    pub repairs: u64,
    /// How many of its reports of what it steers were wrong.
    pub corrections: u64,
    /// For a replica, how long ago the oldest steps that it has not played were sent.
    pub lag: Option<Duration>,
}

/// Operating.
impl Server {
    /// How each member is doing.
    pub fn reports(&self, now: Duration) -> impl Iterator<Item = MemberReport> {
        self.attendees.iter().map(move |(&peer, it)| MemberReport {
            member: it.member.clone(),
            address: it.address,
            is_synchronised: it.stage() != Stage::Joining,
            link: self.link.stats(peer).unwrap_or_default(),
            bytes_per_second: it.bytes_per_second,
            repairs: it.repairs,
            corrections: it.helms.corrections,
            lag: it.replica().map(|replica| replica.lag(now)),
        })
    }

    /// The bytes of every diff that it has sent, by component, the most first.
    pub fn traffic(&mut self) -> Vec<crate::net::ComponentTraffic> {
        self.replicator.traffic(&self.sim)
    }

    /// Those who wait to be admitted, each with where it is.
    pub fn applicants(&self) -> impl Iterator<Item = (&Member, Option<Address>)> {
        self.door.waiting().map(|(_, it)| (&it.member, it.address))
    }

    fn waiting_peer(&self, id: MemberId) -> Option<PeerId> {
        self.door.waiting().find(|(_, it)| it.member.id == id).map(|it| it.0)
    }

    /// Consents to an applicant, and says whether it is now in. Its seat may have been taken meanwhile.
    pub fn admit(&mut self, id: MemberId) -> bool {
        let Some(peer) = self.waiting_peer(id) else { return false };
        let role = self.door.applicants[&peer].member.role;
        self.door.applicants.entry(peer).and_modify(|it| it.has_consent = true);
        self.decide(peer);
        self.attendees.get(&peer).is_some_and(|it| it.member.role == role)
    }

    /// Consents to the next claim of a seat, whoever makes it. It still needs any password.
    pub fn open_seat(&mut self, seat: Faction) {
        self.accounts.seat_mut(self.sim.ruleset().faction_name(seat)).access = Some(Access::Open);
    }

    /// Makes the next claim of a seat need consent, even if it is by a player who is coming back.
    pub fn bar_seat(&mut self, seat: Faction) {
        self.accounts.seat_mut(self.sim.ruleset().faction_name(seat)).access = Some(Access::Barred);
        self.sim.note_receipt(seat, None);
    }

    /// Sends a member or an applicant away, and says whether there was one with that id. A kicked
    /// player's seat then needs consent, even with its password.
    pub fn kick(&mut self, id: MemberId) -> bool {
        if let Some(peer) = self.waiting_peer(id) {
            self.refuse(peer, JoinRefusal::NotAdmitted);
            return true;
        }
        let Some((&peer, attendee)) = self.attendees.iter().find(|it| it.1.member.id == id) else {
            return false;
        };
        self.accounts.set_guest(attendee.client, None);
        attendee.member.role.seat().into_iter().for_each(|seat| self.bar_seat(seat));
        self.dismiss(peer, Some(Farewell::Final(Dismissal::Kicked)));
        true
    }

    /// Sends a seat's player away and forgets its password. The next claim, which needs no
    /// consent, sets another.
    pub fn reset_seat(&mut self, seat: Faction) {
        if let Some(peer) = self.holder_of(seat) {
            self.dismiss(peer, Some(Farewell::Final(Dismissal::Kicked)));
        }
        self.sim.note_receipt(seat, None);
        let account = Account { password: None, access: Some(Access::Open) };
        *self.accounts.seat_mut(self.sim.ruleset().faction_name(seat)) = account;
    }

    /// Says something to every member, cut to [`Chat::TEXT_LIMIT`].
    pub fn say(&mut self, text: &str) {
        self.post(Chat { from: None, text: clipped(text, Chat::TEXT_LIMIT) });
    }

    /// Autosaves now, and says whether it has a state folder for that.
    pub fn autosave(&mut self) -> Result<bool, SaveError> {
        self.folder.as_mut().map_or(Ok(false), |folder| folder.save(&mut self.sim).map(|()| true))
    }
}
