//! What the operator can see and do.

use std::time::Duration;

use super::accounts::{Access, Account};
use super::session::Stage;
use super::{Server, ServerEvent};
use crate::ecs::{Faction, SaveProblem, SettingError};
use crate::net::lobby::truncated;
use crate::net::protocol::{DisconnectNotice, RecordPiece};
use crate::net::{Address, Chat, ComponentTraffic, Dismissal, JoinRefusal, LinkStats};
use crate::net::{Member, MemberId, Password, PeerId};
use crate::sim::{Record, SaveError, Task};

/// How one member is doing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemberReport {
    /// The member that the report is about.
    pub member: Member,
    /// The member's address. No other member is told it.
    pub address: Option<Address>,
    /// Whether the member has finished joining.
    pub is_synchronised: bool,
    /// The round trip, loss and bytes of the member's connection; all zero for a local client.
    pub link: LinkStats,
    /// The bytes that the member was sent in the last second.
    pub bytes_per_second: u64,
    /// How often the member's copy has been repaired or resynchronised.
    pub repairs: u64,
    /// How many of the poses that the member predicted for steered entities were wrong.
    pub corrections: u64,
    /// For a replica, how long ago the oldest steps that it has not played were sent.
    pub lag: Option<Duration>,
}

/// A seat that has an owner.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SeatReport {
    /// The seat.
    pub faction: Faction,
    /// The name under which its owner claimed it. This is any text, perhaps empty.
    pub name: String,
    /// Whether a player is connected to it.
    pub is_held: bool,
}

/// Operating.
impl Server {
    /// How each member is doing.
    pub fn reports(&self, now: Duration) -> impl Iterator<Item = MemberReport> {
        self.sessions.by_peer.iter().map(move |(&peer, it)| MemberReport {
            member: it.member.clone(),
            address: it.address,
            is_synchronised: it.stage() != Stage::Joining,
            link: self.connections.link().stats(peer).unwrap_or_default(),
            bytes_per_second: it.bytes_per_second,
            repairs: it.repairs,
            corrections: it.inputs.corrections,
            lag: it.replica().map(|replica| replica.lag(now)),
        })
    }

    /// The seats that have owners, connected or not.
    pub fn owned_seats(&self) -> impl Iterator<Item = SeatReport> {
        self.accounts.owned_seats().filter_map(|(faction, account)| {
            let (faction, name) = (self.sim.ruleset().faction(faction)?, account.name.clone());
            Some(SeatReport { faction, name, is_held: self.sessions.holder_of(faction).is_some() })
        })
    }

    /// Whether the rules have ended the match, and a member [wants](crate::net::Client::wanting_record) a record that
    /// has yet to be [shared](Self::share_record). Ask after each update, since members are soon released.
    pub fn is_record_wanted(&self) -> bool {
        self.sim.result().is_some()
            && self.sessions.record.is_none()
            && self.sessions.by_peer.values().any(|it| it.record_sent.is_some())
    }

    /// Sends the file of the match's finished [`Record`] to the members that want it, without this machine's paths.
    /// A record holds every secret, so this returns `false`, and sends nothing, until the rules have ended the match.
    ///
    /// # Errors
    /// If the bytes are not a whole record, or are over 256 MiB.
    pub fn share_record(&mut self, record: &[u8]) -> Result<bool, SaveError> {
        if record.len() > RecordPiece::MAX_TOTAL {
            return Err(SaveProblem::TooLarge { limit_mib: RecordPiece::MAX_TOTAL >> 20 }.into());
        } else if self.sim.result().is_some() && self.sessions.record.is_none() {
            self.sessions.record = Some(Record::with_source(record, None)?);
        }
        Ok(self.sessions.record.is_some())
    }

    /// The bytes of all diffs that the server has sent, by component, largest first.
    pub fn traffic(&mut self) -> Vec<ComponentTraffic> {
        self.sessions.replicator.traffic(&self.sim)
    }

    /// Starts the match, whoever is missing or not ready. The clock runs once the players have their views.
    pub fn start(&mut self) {
        self.clock.start();
    }

    /// Changes a setting of a match that was [built for a lobby](crate::SimBuilder::build_for_lobby). Members are told.
    ///
    /// # Errors
    /// If the key or the value is wrong, or the world has been generated.
    pub fn set_setting(&mut self, key: &str, value: &str) -> Result<(), SettingError> {
        self.sim.set_setting(key, value)?;
        self.sessions.replicator.note_step(&self.sim);
        self.store_journal(true);
        Ok(())
    }

    /// Sets the speed. Returns `false`, and changes nothing, unless the speed is finite and above zero.
    pub fn set_speed(&mut self, days_per_second: f64) -> bool {
        let is_speed = days_per_second.is_finite() && days_per_second > 0.0;
        if is_speed {
            self.clock.settings.days_per_second = days_per_second;
            self.store_state();
        }
        is_speed
    }

    /// Stops or restarts the clock; players cannot undo that. Commands still run while it is stopped.
    pub fn set_paused(&mut self, paused: bool) {
        (self.clock.settings.is_paused, self.clock.settings.paused_by) = (paused, None);
        self.store_state();
    }

    /// Ends the match now, as reaching [`days`](super::ServerOptions::days) does: every client is
    /// brought fully up to date, and then released.
    pub fn finish(&mut self) {
        self.options.days = Some(0);
        self.start();
    }

    /// Resumes a match that is [in doubt](Self::is_in_doubt), because the operator knows that the successor
    /// has not taken over. Returns whether the match was in doubt.
    pub fn stay_host(&mut self) -> bool {
        let was_in_doubt = self.is_in_doubt();
        if was_in_doubt {
            self.succession.fence(&mut self.connections);
            self.store_state();
        }
        was_in_doubt
    }

    /// Sets the password that newcomers must give. An empty password removes the requirement.
    pub fn set_password(&mut self, password: impl Into<Password>) {
        self.accounts.set_password(password.into().hash(self.options.quick_passwords));
        self.store_state();
    }

    /// The clients that wait to be admitted, each with its address.
    pub fn applicants(&self) -> impl Iterator<Item = (&Member, Option<Address>)> {
        self.admission.waiting().map(|(_, it)| (&it.member, it.address))
    }

    fn waiting_peer(&self, id: MemberId) -> Option<PeerId> {
        self.admission.waiting().find(|(_, it)| it.member.id == id).map(|it| it.0)
    }

    /// Admits an applicant, and returns whether it has got its role. That fails if its seat has been taken
    /// meanwhile. A seat that had an owner passes to the applicant.
    pub fn admit(&mut self, id: MemberId) -> bool {
        let Some(peer) = self.waiting_peer(id) else { return false };
        let Some(mut applicant) = self.admission.remove(peer) else { return false };
        let role = applicant.member.role;
        applicant.has_consent = true;
        self.decide(peer, applicant);
        self.sessions.by_peer.get(&peer).is_some_and(|it| it.member.role == role)
    }

    fn change_account(&mut self, seat: Faction, change: impl FnOnce(&mut Account)) {
        change(self.accounts.seat_mut(self.sim.ruleset().faction_name(seat)));
        self.store_state();
    }

    /// Consents in advance to the next claim of a seat. A seat that has an owner opens only for that owner;
    /// to pass it on, [admit](Self::admit) the claimant or [reset](Self::reset_seat) the seat.
    pub fn open_seat(&mut self, seat: Faction) {
        self.change_account(seat, |it| it.access = Some(Access::Open));
    }

    /// Makes the next claim of a seat need consent, even if it is by a player who is coming back.
    pub fn bar_seat(&mut self, seat: Faction) {
        self.sim.note_receipt(seat, None);
        self.change_account(seat, |it| it.access = Some(Access::Barred));
        self.release_seat(seat);
    }

    /// Disconnects a member or refuses an applicant, and returns whether there was one with that id. A
    /// kicked member then needs consent to come back in any role, and so does anyone who claims its seat.
    pub fn kick(&mut self, id: MemberId) -> bool {
        if let Some(peer) = self.waiting_peer(id) {
            self.refuse(peer, JoinRefusal::NotAdmitted);
            return true;
        }
        let Some((peer, session)) = self.sessions.find(|it| it.member.id == id) else {
            return false;
        };
        self.accounts.set_kicked(session.key, true);
        self.admission.note_kick(session.address);
        let seat = session.member.role.seat();
        if let Some(seat) = seat {
            let account = self.accounts.seat_mut(self.sim.ruleset().faction_name(seat));
            // A seat that the member had only chosen in the lobby is not barred.
            if account.choice.take().is_none() {
                self.bar_seat(seat);
            }
        }
        self.dismiss(peer, Some(DisconnectNotice::Final(Dismissal::Kicked)));
        seat.into_iter().for_each(|seat| self.release_seat(seat));
        self.store_state();
        true
    }

    /// Sends a seat's player away and forgets its owner. The next claim needs no consent, and owns it.
    pub fn reset_seat(&mut self, seat: Faction) {
        if let Some(peer) = self.sessions.holder_of(seat) {
            self.dismiss(peer, Some(DisconnectNotice::Final(Dismissal::Kicked)));
        }
        self.release_seat(seat);
        self.sim.note_receipt(seat, None);
        self.change_account(seat, |it| {
            *it = Account { access: Some(Access::Open), ..Account::default() }
        });
    }

    /// Sends a line of chat to every member. The text is cut to [`Chat::TEXT_LIMIT`].
    pub fn say(&mut self, text: &str) {
        self.post(Chat { from: None, text: truncated(text, Chat::TEXT_LIMIT) });
    }

    pub(super) fn post(&mut self, chat: Chat) {
        self.updates.events.push(ServerEvent::Chat(chat.clone()));
        self.lobby_feed.post(chat);
    }

    /// Writes an autosave and waits for it. Returns `false`, and saves nothing, if there is no state folder.
    ///
    /// # Errors
    /// If the save cannot be written.
    pub fn autosave(&mut self) -> Result<bool, SaveError> {
        let folder = self.storage.folder_mut();
        folder.map_or(Ok(false), |folder| folder.save(&mut self.sim).map(|()| true))
    }

    /// Starts an autosave on another thread. Returns `None` if there is no state folder.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn start_autosave(&mut self) -> Option<Task<Result<(), SaveError>>> {
        let started = self.storage.folder_mut()?.start_autosave(&mut self.sim, false);
        Some(started.unwrap_or_else(|error| Task::start(true, || Err(error))))
    }
}
