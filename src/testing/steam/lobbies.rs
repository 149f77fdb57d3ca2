//! The fake's lobbies and friends, and what a player does in the overlay.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{FakeSteam, User};
use crate::net::steam::platform::{Lobbies, OnEntry};
use crate::net::steam::{FriendLobby, LobbyAccess, LobbyId, Steam};

#[derive(Default)]
pub struct LobbyState {
    by_id: BTreeMap<LobbyId, FakeLobby>,
    created: u64,
    /// Each friendship is stored in both directions.
    friendships: BTreeSet<(u64, u64)>,
    invite_dialogs: HashMap<u64, LobbyId>,
    join_requests: HashMap<u64, LobbyId>,
    answers: Vec<(OnEntry, Option<LobbyId>)>,
}

struct FakeLobby {
    access: LobbyAccess,
    max_members: usize,
    /// The first member is the owner.
    members: Vec<u64>,
    invited: HashSet<u64>,
    data: BTreeMap<String, String>,
}

impl LobbyState {
    fn joined_lobby(&mut self, member: u64, lobby: LobbyId) -> Option<&mut FakeLobby> {
        self.by_id.get_mut(&lobby).filter(|joined| joined.members.contains(&member))
    }

    fn enter(&mut self, account: u64, lobby: LobbyId) -> Option<LobbyId> {
        let joined = self.by_id.get_mut(&lobby)?;
        if !joined.members.contains(&account) {
            let is_friend = |&member: &u64| self.friendships.contains(&(account, member));
            let is_welcome = joined.invited.contains(&account)
                || joined.access == LobbyAccess::Public
                || (joined.access == LobbyAccess::Friends && joined.members.iter().any(is_friend));
            if !is_welcome || joined.members.len() >= joined.max_members {
                return None;
            }
            joined.members.push(account);
        }
        Some(lobby)
    }

    fn leave(&mut self, account: u64, is_left: impl Fn(LobbyId) -> bool) {
        self.by_id.retain(|&id, joined| {
            joined.members.retain(|&member| member != account || !is_left(id));
            !joined.members.is_empty()
        });
    }
}

impl FakeSteam {
    /// Answers every request to create or join a lobby, as steamworks' call of this name would.
    pub fn run_callbacks(&self) {
        let answers = std::mem::take(&mut self.state().lobbies.answers);
        answers.into_iter().for_each(|(then, lobby)| then(lobby));
    }

    /// Makes two accounts friends.
    pub fn befriend(&self, one: &Steam, other: &Steam) {
        let (one, other) = (one.account(), other.account());
        self.state().lobbies.friendships.extend([(one, other), (other, one)]);
    }

    /// Has `user` pick `friend` in the invite dialog, and `friend` accept. Returns whether they could:
    /// they must be friends, and the dialog must be open.
    pub fn accept_invite(&self, user: &Steam, friend: &Steam) -> bool {
        let (user, friend, lobbies) = (user.account(), friend.account(), &mut self.state().lobbies);
        if lobbies.friendships.contains(&(user, friend))
            && let Some(&lobby) = lobbies.invite_dialogs.get(&user)
            && let Some(joined) = lobbies.joined_lobby(user, lobby)
        {
            joined.invited.insert(friend);
            lobbies.join_requests.insert(friend, lobby);
            return true;
        }
        false
    }

    /// Takes an account out of its lobbies, as Steam does when the account goes offline.
    pub fn drop_from_lobbies(&self, user: &Steam) {
        self.state().lobbies.leave(user.account(), |_| true);
    }
}

impl User {
    fn with_lobby<T>(&self, lobby: LobbyId, act: impl FnOnce(&mut FakeLobby) -> T) -> Option<T> {
        self.fake.state().lobbies.joined_lobby(self.account, lobby).map(act)
    }
}

impl Lobbies for User {
    fn create_lobby(&self, access: LobbyAccess, max_members: u32, then: OnEntry) {
        assert!(max_members <= 250, "steamworks panics here");
        let lobbies = &mut self.fake.state().lobbies;
        lobbies.created += 1;
        let lobby = LobbyId(lobbies.created);
        let (max_members, members) = (max_members as usize, vec![self.account]);
        let joined =
            FakeLobby { access, max_members, members, invited: [].into(), data: [].into() };
        lobbies.by_id.insert(lobby, joined);
        lobbies.answers.push((then, Some(lobby)));
    }

    fn join_lobby(&self, lobby: LobbyId, then: OnEntry) {
        let lobbies = &mut self.fake.state().lobbies;
        let entered = lobbies.enter(self.account, lobby);
        lobbies.answers.push((then, entered));
    }

    fn leave_lobby(&self, lobby: LobbyId) {
        self.fake.state().lobbies.leave(self.account, |id| id == lobby);
    }

    fn lobby_owner(&self, lobby: LobbyId) -> Option<u64> {
        self.with_lobby(lobby, |joined| joined.members[0])
    }

    fn lobby_members(&self, lobby: LobbyId) -> Vec<u64> {
        self.with_lobby(lobby, |joined| joined.members.clone()).unwrap_or_default()
    }

    fn lobby_data(&self, lobby: LobbyId, key: &str) -> Option<String> {
        self.with_lobby(lobby, |joined| joined.data.get(key).cloned())?
    }

    fn set_lobby_data(&self, lobby: LobbyId, key: &str, value: &str) -> bool {
        self.lobby_owner(lobby) == Some(self.account)
            && self
                .with_lobby(lobby, |joined| joined.data.insert(key.into(), value.into()))
                .is_some()
    }

    fn open_invite_dialog(&self, lobby: LobbyId) {
        self.fake.state().lobbies.invite_dialogs.insert(self.account, lobby);
    }

    fn friend_lobbies(&self) -> Vec<FriendLobby> {
        let state = self.fake.state();
        let friends = state.lobbies.friendships.iter().filter(|it| it.0 == self.account);
        let in_lobby = friends.filter_map(|&(_, account)| {
            let (&lobby, _) = state.lobbies.by_id.iter().find(|(_, joined)| {
                joined.access != LobbyAccess::Invited && joined.members.contains(&account)
            })?;
            Some(FriendLobby { account, name: state.names.get(&account)?.clone(), lobby })
        });
        in_lobby.collect()
    }

    fn take_join_request(&self) -> Option<LobbyId> {
        self.fake.state().lobbies.join_requests.remove(&self.account)
    }
}
