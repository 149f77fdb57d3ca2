//! Lobbies, through which players find the host of a match.

use std::ffi::OsStr;
use std::sync::{Arc, OnceLock, PoisonError};

use super::{Steam, SteamError};
use crate::net::{Address, Invitation};

/// The key of the lobby data that holds the host's invitation, as text.
const HOST: &str = "fogline_host";

/// Steam's 64-bit id of a lobby.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LobbyId(pub u64);

impl LobbyId {
    /// Finds `+connect_lobby ID`, with which Steam starts a game for a player who joins a friend.
    pub fn from_arguments(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<Self> {
        let id = arguments.into_iter().skip_while(|it| it.as_ref() != "+connect_lobby").nth(1)?;
        id.as_ref().to_str()?.parse().ok().map(Self)
    }
}

/// Who may join a lobby. It does not limit who may connect to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LobbyAccess {
    /// Only invited players.
    Invited,
    /// Invited players, and the friends of members.
    Friends,
    /// Anyone.
    Public,
}

/// The progress of creating or joining a lobby.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LobbyStatus {
    /// Steam has yet to answer.
    Entering,
    /// The account is a member.
    Inside(LobbyId),
    /// Steam could not be reached, or the lobby is full, gone or closed to this account.
    Refused,
    /// Steam has dropped the account from the lobby, as it does when an account goes offline. Join again.
    Lost(LobbyId),
}

/// Membership of a Steam lobby. Dropping it leaves the lobby, even if Steam has yet to answer.
#[derive(Debug)]
#[must_use = "dropping a lobby leaves it"]
pub struct SteamLobby {
    /// Steam's answer, which holds `None` for a refusal. It is shared with Steam's callback until that has
    /// run.
    entry: Arc<OnceLock<Option<Membership>>>,
}

impl SteamLobby {
    /// The most members that Steam allows.
    pub const MAX_MEMBERS: u32 = 250;

    /// Asks for a new lobby, which this account will own.
    ///
    /// # Errors
    /// [`SteamError::LobbySize`] if `max_members` is zero or above [`MAX_MEMBERS`](Self::MAX_MEMBERS).
    pub fn create(
        steam: &Steam,
        access: LobbyAccess,
        max_members: u32,
    ) -> Result<Self, SteamError> {
        if !(1..=Self::MAX_MEMBERS).contains(&max_members) {
            return Err(SteamError::LobbySize(max_members));
        }
        let entry = Arc::new(OnceLock::new());
        let (answer, owner) = (entry.clone(), steam.clone());
        let then = move |id: Option<_>| drop(answer.set(id.map(|id| Membership::new(&owner, id))));
        steam.platform.create_lobby(access, max_members, Box::new(then));
        Ok(Self { entry })
    }

    /// Asks to join a lobby.
    pub fn join(steam: &Steam, id: LobbyId) -> Self {
        let entry = Arc::new(OnceLock::new());
        // The membership is counted before Steam answers. Otherwise dropping an older value for the same
        // lobby would undo the request.
        let (answer, membership) = (entry.clone(), Membership::new(steam, id));
        let then = move |id: Option<_>| drop(answer.set(id.map(|_| membership)));
        steam.platform.join_lobby(id, Box::new(then));
        Self { entry }
    }

    /// Whether the account is in the lobby.
    pub fn status(&self) -> LobbyStatus {
        match self.entry.get() {
            None => LobbyStatus::Entering,
            Some(None) => LobbyStatus::Refused,
            Some(Some(Membership { steam, id })) if self.members().contains(&steam.account()) => {
                LobbyStatus::Inside(*id)
            }
            Some(Some(Membership { id, .. })) => LobbyStatus::Lost(*id),
        }
    }

    /// The accounts in the lobby. Only a member can see them.
    pub fn members(&self) -> Vec<u64> {
        self.membership().map_or_else(Vec::new, |it| it.steam.platform.lobby_members(it.id))
    }

    /// The invitation to the match, once the lobby's owner has published it. It changes when the host
    /// does.
    pub fn host(&self) -> Option<Invitation> {
        let Membership { steam, id } = self.membership()?;
        parse_host(&steam.platform.lobby_data(*id, HOST)?)
    }

    /// Publishes the invitation to the match, if this account owns the lobby and the address is on Steam.
    /// Returns whether the lobby names that host afterwards.
    ///
    /// When an owner leaves, Steam picks the next, who need not be the next host. So every member
    /// should call this regularly with the host that it is connected to. Repeating it sends nothing.
    pub fn set_host(&self, host: Invitation) -> bool {
        let Some(Membership { steam, id }) = self.membership() else { return false };
        self.host() == Some(host)
            || (matches!(host.address, Address::Steam(_))
                && steam.platform.lobby_owner(*id) == Some(steam.account())
                && steam.platform.set_lobby_data(*id, HOST, &host.to_string()))
    }

    /// Opens the overlay's list of friends to invite. It does nothing until the lobby is entered.
    pub fn invite_friends(&self) {
        if let Some(Membership { steam, id }) = self.membership() {
            steam.platform.open_invite_dialog(*id);
        }
    }

    fn membership(&self) -> Option<&Membership> {
        self.entry.get()?.as_ref()
    }
}

/// Parses a published invitation. Only a Steam address is accepted, so that an owner cannot aim members at
/// a third party's socket.
fn parse_host(text: &str) -> Option<Invitation> {
    let (key, address) = match text.split_once('@') {
        Some((key, address)) => (Some(key.parse().ok()?), address),
        None => (None, text),
    };
    Some(Invitation::new(Address::Steam(address.strip_prefix("steam:")?.parse().ok()?), key))
}

/// A counted reference to a lobby. Dropping the last one leaves the lobby.
#[derive(Debug)]
struct Membership {
    steam: Steam,
    id: LobbyId,
}

impl Membership {
    fn new(steam: &Steam, id: LobbyId) -> Self {
        let mut counts = steam.memberships.lock().unwrap_or_else(PoisonError::into_inner);
        *counts.entry(id).or_default() += 1;
        Self { steam: steam.clone(), id }
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        let mut counts = self.steam.memberships.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(count @ 2..) = counts.get_mut(&self.id) {
            *count -= 1;
        } else {
            counts.remove(&self.id);
            self.steam.platform.leave_lobby(self.id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_that_is_garbled_or_not_on_steam_is_ignored() {
        assert_eq!(parse_host("steam:7"), Some(Invitation::new(Address::Steam(7), None)));
        for text in ["", "steam:", "steam:-7", "abc@steam:7", "@", "127.0.0.1:1", "local"] {
            assert_eq!(parse_host(text), None, "{text}");
        }
    }
}
