//! A fake of the calls that are made to Steam, written from Valve's documentation.

mod lobbies;
mod sockets;
mod tickets;

use std::collections::BTreeMap;
use std::fmt;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Network;
use crate::net::steam::Steam;

/// Real ids of people start here.
const FIRST_ACCOUNT: u64 = 76_561_197_960_265_729;

/// Steam without Steam: accounts, sockets, tickets and lobbies. A clone is another handle to it.
///
/// Messages between accounts meet the conditions of a [`Network`], whose clock it uses. It follows
/// them by [recording](Network::record), so that network can make no recording for you.
/// [`net::steam`](crate::net::steam) has an example.
#[derive(Clone)]
pub struct FakeSteam {
    network: Network,
    state: Arc<Mutex<State>>,
}

/// What becomes of an account's tickets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    /// They are accepted.
    #[default]
    Good,
    /// It makes up its own.
    Forger,
    /// They are found invalid, even those that were accepted before.
    Banned,
    /// Steam reports them cancelled, although the account plays on.
    Cancelled,
    /// Steam never gives a verdict.
    Unanswered,
}

/// What an account holds and has yet to give back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SteamUsage {
    /// Its open ends of connections.
    pub sockets: usize,
    /// Its tickets that are not cancelled.
    pub tickets: usize,
    /// Its sessions that check the tickets of others.
    pub sessions: usize,
}

#[derive(Default)]
struct State {
    names: BTreeMap<u64, String>,
    sockets: sockets::Exchange,
    tickets: tickets::Office,
    lobbies: lobbies::Community,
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

    /// The account's machine, for [`Network::partition`]. That cuts its messages and nothing else.
    pub fn machine(&self, user: &Steam) -> IpAddr {
        sockets::place(user.account()).ip()
    }

    /// What the account holds.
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
