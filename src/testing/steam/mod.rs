//! A fake of the calls that are made to Steam, written from Valve's documentation.

mod lobbies;
mod sockets;
mod tickets;

use std::collections::HashMap;
use std::fmt;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Network;
use crate::net::steam::Steam;

/// The first id that Steam gives to a person's account.
const FIRST_ACCOUNT: u64 = 76_561_197_960_265_729;

/// A fake Steam with accounts, sockets, tickets and lobbies. Clones share their state.
///
/// Messages between accounts meet the conditions of a [`Network`], whose clock the fake uses. The fake
/// [records](Network::record) that network to learn when they arrive, so you cannot record it yourself.
/// [`net::steam`](crate::net::steam) has an example.
#[derive(Clone)]
pub struct FakeSteam {
    network: Network,
    state: Arc<Mutex<State>>,
}

/// How the fake treats an account's tickets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AccountStatus {
    /// The tickets are accepted.
    #[default]
    Good,
    /// The account forges its tickets.
    Forger,
    /// The tickets are found invalid, even those that were accepted before.
    Banned,
    /// Steam reports the tickets cancelled, although the account plays on.
    Cancelled,
    /// Steam never gives a verdict.
    Unanswered,
}

/// The Steam resources that an account has yet to release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SteamUsage {
    /// The account's open ends of connections.
    pub sockets: usize,
    /// The account's tickets that are not cancelled.
    pub tickets: usize,
    /// The account's sessions that check the tickets of others.
    pub sessions: usize,
}

#[derive(Default)]
struct State {
    names: HashMap<u64, String>,
    sockets: sockets::SocketState,
    tickets: tickets::TicketState,
    lobbies: lobbies::LobbyState,
}

/// The fake, as one account calls it.
#[derive(Clone)]
struct User {
    fake: FakeSteam,
    account: u64,
}

impl FakeSteam {
    /// A Steam with no accounts.
    pub fn new(network: &Network) -> Self {
        Self { network: network.clone(), state: Arc::default() }
    }

    /// A new account that owns the game, on a machine of its own.
    pub fn sign_in(&self, name: &str) -> Steam {
        let mut state = self.state();
        let account = FIRST_ACCOUNT + state.names.len() as u64;
        state.names.insert(account, name.to_owned());
        Steam::on(account, User { fake: self.clone(), account })
    }

    /// The account's machine, for [`Network::partition`]. A partition cuts the account's messages, but not
    /// its tickets or lobbies.
    pub fn machine(&self, user: &Steam) -> IpAddr {
        sockets::address_of(user.account()).ip()
    }

    /// The resources that the account has yet to release.
    pub fn usage(&self, user: &Steam) -> SteamUsage {
        let (state, account) = (self.state(), user.account());
        SteamUsage {
            sockets: state.sockets.held_by(account),
            tickets: state.tickets.tickets_of(account),
            sessions: state.tickets.sessions_of(account),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        // Handles are dropped while a failed test unwinds, and must not panic again.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for FakeSteam {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FakeSteam").field("network", &self.network).finish_non_exhaustive()
    }
}
