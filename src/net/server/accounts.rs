//! The accounts: who owns each seat, whom the operator has admitted or kicked, and who may claim a seat.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::net::JoinRefusal;
use crate::net::identity::PlayerId;
use crate::num::Tick;
use crate::sim::ClientId;

/// How many guests, and how many kicked players, are remembered.
const PEOPLE_KEPT: usize = 256;

/// What the operator has said about a seat's next claim.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Access {
    /// The next claim needs no consent, unless another player owns the seat.
    Open,
    /// The next claim needs consent, even if the seat's owner makes it.
    Barred,
}

/// The credentials of a seat's owner. With neither a key nor a password, the seat has no known owner.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Owner {
    pub key: Option<PlayerId>,
    /// An argon2 hash.
    pub password: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Account {
    pub owner: Owner,
    pub access: Option<Access>,
    /// The client that has picked the seat in the lobby. Its credentials replace `owner` only as the match
    /// starts.
    pub choice: Option<(ClientId, Owner)>,
    /// The seat had a player as of the last tick. A resumed match waits for that player.
    pub is_occupied: bool,
    /// The name under which the owner claimed it.
    pub name: String,
    /// When the AI took it over from its last player, unless it has a player again.
    pub ai_since: Option<Tick>,
}

/// Someone whom the operator has admitted to watch.
#[derive(Clone, Serialize, Deserialize)]
struct Guest {
    key: PlayerId,
    client: ClientId,
    /// The role as text, which stays valid if a change of mods renumbers the factions.
    role: String,
    /// A standby's machine may have players with the same key, so only the standby's own client is kept from
    /// seats.
    is_standby: bool,
}

/// The credentials with which a client asks for a role.
pub(super) struct Claim {
    pub key: PlayerId,
    pub keeps_key: bool,
    pub client: ClientId,
    /// The hash that the client's seat password has matched, or a new hash of it; `None` if the client gave
    /// none.
    pub password: Option<String>,
}

/// Whether a client may have a role.
pub(super) enum ClaimResult {
    Allowed,
    /// The operator must consent. A client that will not wait is sent this refusal.
    NeedsConsent(JoinRefusal),
    /// The seat has another owner. The operator must consent explicitly, even if the client is the hosting
    /// player.
    TakesOwnedSeat(JoinRefusal),
    Refused(JoinRefusal),
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Accounts {
    has_started: bool,
    /// The argon2 hash of the server's own password.
    password: Option<String>,
    /// Each seat's account, by its faction's name, which stays valid if a change of mods renumbers the
    /// factions.
    seats: BTreeMap<String, Account>,
    guests: VecDeque<Guest>,
    kicked: VecDeque<PlayerId>,
    /// Grows with each change, so that holders of copies can tell when theirs are stale.
    #[serde(skip)]
    revision: u64,
}

impl Owner {
    /// Whether a claim comes from this owner. An owner who has set a password must give it even with the
    /// right key, since people may share an installation.
    pub fn is_proved_by(&self, claim: &Claim) -> bool {
        match &self.password {
            Some(own) => claim.password.as_ref() == Some(own),
            None => self.key == Some(claim.key),
        }
    }

    /// The seat's owner once a claim has been allowed. An owner keeps any key or password that the claim
    /// omits.
    pub fn after(&self, claim: &Claim) -> Self {
        let kept = if self.is_proved_by(claim) { self.clone() } else { Self::default() };
        let key = claim.keeps_key.then_some(claim.key).or(kept.key);
        Self { key, password: claim.password.clone().or(kept.password) }
    }
}

impl Account {
    /// The owner that a claim is checked against. A choice in the lobby counts only while its player holds
    /// the seat.
    pub fn present_owner(&self, is_held: bool) -> &Owner {
        self.choice.as_ref().filter(|_| is_held).map_or(&self.owner, |(_, owner)| owner)
    }
}

impl Accounts {
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether the match has ever started, under this server or another.
    pub fn has_started(&self) -> bool {
        self.has_started
    }

    pub fn note_start(&mut self) {
        self.change().has_started = true;
    }

    pub fn password(&self) -> Option<&String> {
        self.password.as_ref()
    }

    pub fn set_password(&mut self, hash: Option<String>) {
        self.change().password = hash;
    }

    /// Replaces the accounts with stored ones. A password that this server was given overrides the stored
    /// password.
    pub fn replace_with(&mut self, stored: Self) {
        let password = self.password.take().or(stored.password);
        *self = Self { password, revision: self.revision + 1, ..stored };
    }

    pub fn seat(&self, name: &str) -> Account {
        self.seats.get(name).cloned().unwrap_or_default()
    }

    /// The seats that have owners, each with its faction's name.
    pub fn owned_seats(&self) -> impl Iterator<Item = (&String, &Account)> {
        self.seats.iter().filter(|(_, it)| it.owner != Owner::default())
    }

    pub fn seat_mut(&mut self, name: &str) -> &mut Account {
        self.change().seats.entry(name.into()).or_default()
    }

    pub fn drop_choices(&mut self) {
        self.change().seats.values_mut().for_each(|it| it.choice = None);
        self.seats
            .retain(|_, it| it.is_occupied || it.access.is_some() || it.owner != Owner::default());
    }

    /// Decides a claim of a seat. `is_kicked` says whether a member was kicked from the claimant's address.
    pub fn check_seat_claim(
        &self,
        (seat, is_held): (&str, bool),
        claim: &Claim,
        is_kicked: bool,
        open_seats: bool,
    ) -> ClaimResult {
        let account = self.seat(seat);
        let owner = account.present_owner(is_held);
        let (is_owner, is_open) = (owner.is_proved_by(claim), account.access == Some(Access::Open));
        if !is_owner {
            match (&owner.password, &claim.password) {
                (Some(_), given) if is_held || given.is_some() => {
                    return ClaimResult::Refused(JoinRefusal::WrongPassword);
                }
                (Some(_), _) => return ClaimResult::TakesOwnedSeat(JoinRefusal::WrongPassword),
                _ if is_held => return ClaimResult::Refused(JoinRefusal::SeatTaken),
                _ if owner.key.is_some() => {
                    return ClaimResult::TakesOwnedSeat(JoinRefusal::Owned);
                }
                _ => {}
            }
        }
        let is_kept_out = !is_open && (self.is_kicked(claim.key) || is_kicked && !is_owner);
        if is_kept_out || self.has_watched(claim) || account.access == Some(Access::Barred) {
            ClaimResult::NeedsConsent(JoinRefusal::Barred)
        } else if self.has_started && !(is_owner || is_open || open_seats) {
            ClaimResult::NeedsConsent(JoinRefusal::Started)
        } else {
            ClaimResult::Allowed
        }
    }

    fn has_watched(&self, claim: &Claim) -> bool {
        let is_claimant = |it: &Guest| !it.is_standby || it.client == claim.client;
        self.guests.iter().any(|it| it.key == claim.key && is_claimant(it))
    }

    pub fn is_guest(&self, key: PlayerId, role: &str) -> bool {
        self.guests.iter().any(|it| it.key == key && it.role == role)
    }

    pub fn add_guest(&mut self, claim: &Claim, role: String, is_standby: bool) {
        self.change().guests.retain(|it| it.key != claim.key || it.role != role);
        let guest = Guest { key: claim.key, client: claim.client, role, is_standby };
        keep_latest(&mut self.guests, guest);
    }

    /// Stops treating the claimant as a guest, once the operator has let it take a seat.
    pub fn remove_guest(&mut self, claim: &Claim) {
        if self.has_watched(claim) {
            self.change().guests.retain(|it| it.key != claim.key);
        }
    }

    pub fn is_kicked(&self, key: PlayerId) -> bool {
        self.kicked.contains(&key)
    }

    pub fn set_kicked(&mut self, key: PlayerId, is_kicked: bool) {
        if is_kicked && !self.is_kicked(key) {
            self.change().guests.retain(|it| it.key != key);
            keep_latest(&mut self.kicked, key);
        } else if !is_kicked && self.is_kicked(key) {
            self.change().kicked.retain(|it| *it != key);
        }
    }

    /// The accounts as a save holds them: without lobby choices or the server's password.
    pub fn for_save(&self) -> Vec<u8> {
        let mut saved = Self { password: None, ..self.clone() };
        saved.drop_choices();
        serde_json::to_vec(&saved).expect("accounts always serialize")
    }

    /// The accounts for a replica's saves. They hold no password at all, since the replica may be a rival's.
    pub fn for_replica(&self) -> Vec<u8> {
        let mut public = self.clone();
        public.seats.values_mut().for_each(|it| it.owner.password = None);
        public.for_save()
    }

    /// Reads what `for_save` or `for_replica` wrote. If that is missing or unreadable, no seat has an owner.
    pub fn from_save(saved: Option<&[u8]>) -> Self {
        let read = saved.map(serde_json::from_slice).transpose().inspect_err(|error| {
            tracing::error!("the save's accounts cannot be read, so no seat has an owner: {error}");
        });
        read.ok().flatten().unwrap_or_default()
    }

    fn change(&mut self) -> &mut Self {
        self.revision += 1;
        self
    }
}

fn keep_latest<T>(latest: &mut VecDeque<T>, item: T) {
    latest.drain(..(latest.len() + 1).saturating_sub(PEOPLE_KEPT));
    latest.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_guests_and_kicked_keys_are_kept() {
        let key = |number: u16| PlayerId(*blake3::hash(&number.to_le_bytes()).as_bytes());
        let mut accounts = Accounts::default();
        for number in 0..257 {
            let claim = Claim {
                key: key(number),
                keeps_key: true,
                client: Default::default(),
                password: None,
            };
            accounts.add_guest(&claim, "all".into(), false);
            accounts.set_kicked(key(1_000 + number), true);
        }
        let is_kept = |it| [accounts.is_guest(key(it), "all"), accounts.is_kicked(key(1_000 + it))];
        assert_eq!([0, 1, 256].map(is_kept), [[false; 2], [true; 2], [true; 2]]);
    }
}
