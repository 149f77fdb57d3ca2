//! Traits for every call that is made to Steam. A resource that must be released is a handle that does so
//! on drop.

use super::{FriendLobby, LobbyAccess, LobbyId};

/// Steam, as one signed-in account sees it.
pub trait Platform: Sockets + Tickets + Lobbies + Send + Sync {}

impl<T: Sockets + Tickets + Lobbies + Send + Sync> Platform for T {}

pub trait Sockets {
    fn listen(&self) -> Option<Box<dyn Listener>>;

    fn connect(&self, host: u64) -> Option<Box<dyn Socket>>;
}

pub trait Listener: Send {
    /// The next new connection, and the account that Steam says it is from.
    fn accept(&mut self) -> Option<(u64, Box<dyn Socket>)>;

    /// How many connections died while they were being made. steamworks gives no handle to close
    /// one by, so they stay open until the listener and all its sockets are dropped.
    fn abandoned(&self) -> usize;

    /// Whether a connection is being made.
    fn is_connecting(&self) -> bool;
}

/// One end of a connection, which Steam encrypts.
pub trait Socket: Send {
    /// Sends unreliably. Until the connection is made, everything is lost.
    fn send(&mut self, message: &[u8]);

    /// Copies the next message into `buffer`, truncated if need be, and returns its length.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<usize>;

    /// Whether the connection has failed, or the other end has closed it.
    fn is_broken(&mut self) -> bool;
}

pub trait Tickets {
    /// A ticket that `host` alone can use, once.
    fn issue_ticket(&self, host: u64) -> Box<dyn Ticket>;

    /// Starts checking a ticket. Returns `None` if the ticket is plainly bad, or if the account has a
    /// session already.
    fn begin_session(&self, account: u64, ticket: &[u8]) -> Option<Box<dyn Session>>;
}

pub trait Ticket: Send {
    fn bytes(&self) -> &[u8];
}

pub trait Session: Send {
    /// Steam's latest verdict on the ticket, or `None` until it has given one.
    fn verdict(&self) -> Option<Verdict>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Valid,
    /// The player cancelled the ticket or went offline, as everyone does who leaves.
    Lapsed,
    Invalid,
}

/// A callback that is given the lobby that was entered, or `None` if Steam refused.
pub type OnEntry = Box<dyn FnOnce(Option<LobbyId>) + Send>;

pub trait Lobbies {
    /// Asks for a new lobby. Panics if `max_members` is above 250.
    fn create_lobby(&self, access: LobbyAccess, max_members: u32, then: OnEntry);

    fn join_lobby(&self, lobby: LobbyId, then: OnEntry);

    fn leave_lobby(&self, lobby: LobbyId);

    fn lobby_owner(&self, lobby: LobbyId) -> Option<u64>;

    fn lobby_members(&self, lobby: LobbyId) -> Vec<u64>;

    fn lobby_data(&self, lobby: LobbyId, key: &str) -> Option<String>;

    /// Returns whether the value was set. Only the lobby's owner can set one.
    fn set_lobby_data(&self, lobby: LobbyId, key: &str, value: &str) -> bool;

    fn open_invite_dialog(&self, lobby: LobbyId);

    fn friend_lobbies(&self) -> Vec<FriendLobby>;

    fn take_join_request(&self) -> Option<LobbyId>;
}
