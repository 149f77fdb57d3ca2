//! The signed-in account, and its friends.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::LobbyId;
use super::platform::Platform;

/// A handle to Steam, for the account that is signed in. Clones share their state.
///
/// It comes from `Steam::new`, or from [`FakeSteam`](crate::testing::FakeSteam) in tests.
#[derive(Clone)]
pub struct Steam {
    account: u64,
    pub(super) platform: Arc<dyn Platform>,
    /// How many `SteamLobby` values stand for each lobby, since Steam does not count.
    pub(super) memberships: Arc<Mutex<HashMap<LobbyId, usize>>>,
}

/// A friend who is in one of this game's lobbies.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FriendLobby {
    /// The friend's account.
    pub account: u64,
    /// The friend's display name.
    pub name: String,
    /// The lobby that the friend is in.
    pub lobby: LobbyId,
}

impl Steam {
    pub(crate) fn on(account: u64, platform: impl Platform + 'static) -> Self {
        Self { account, platform: Arc::new(platform), memberships: Arc::default() }
    }

    /// The account's 64-bit id.
    pub fn account(&self) -> u64 {
        self.account
    }

    /// The friends who are in a lobby that this account can see.
    pub fn friend_lobbies(&self) -> Vec<FriendLobby> {
        self.platform.friend_lobbies()
    }

    /// The lobby that the player last asked to join in Steam's own interface, by accepting an invite
    /// or by choosing "Join game". If that started the game, see [`LobbyId::from_arguments`].
    pub fn take_join_request(&self) -> Option<LobbyId> {
        self.platform.take_join_request()
    }
}

impl fmt::Debug for Steam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Steam").field("account", &self.account).finish_non_exhaustive()
    }
}
