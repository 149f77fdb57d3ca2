//! The options of a server, and their defaults.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::net::Password;

/// How a [`Server`](super::Server) runs its match.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ServerOptions {
    /// The speed; 10 by default. A server runs at most one tick in each [`update`](super::Server::update).
    /// A match that resumes from a state folder keeps its speed, unless this has been given a new value.
    pub days_per_second: f64,
    /// Whether the clock advances by turns, of a tick each: once every seated player, connected or not, has
    /// [ended the turn](crate::net::Client::end_turn). By default that is as [the game says](crate::SimBuilder::turn_based).
    pub turns: Option<bool>,
    /// How long a turn may take; for ever by default. The AI plays for those who miss the deadline. Time in a pause, or
    /// while the server is down, does not count.
    pub turn_time: Option<Duration>,
    /// The clock starts once this many players are in, and every player is ready; none by default.
    /// With `usize::MAX` it waits for [`start`](super::Server::start).
    pub wait_for: usize,
    /// Lets anyone take a seat that has no owner, and so learn its secrets, after the match has started.
    pub open_seats: bool,
    /// The match ends when it is this many days old.
    pub days: Option<u32>,
    /// The bytes that each client may be sent in a second once it has joined; 5,000 by default, and 1,000 at
    /// least. A new turn is sent as fast as the link allows.
    pub bytes_per_second: u32,
    /// Keeps every command in the match's [log](crate::Sim::log), and turns the log's limit off. Clients can
    /// then grow the log without bound, unless the host [takes](crate::Sim::take_log) it. By default the log
    /// is emptied after each step.
    pub keeps_log: bool,
    /// Stops the clock while a player has a `major` event to answer, for at most this long. By
    /// default it never does, since a pause tells everyone that something has happened.
    pub pause_for_major_events: Option<Duration>,
    /// Makes a replica of every player that can be one. The match then has no secrets.
    pub lockstep: bool,
    /// The password that every client must give, whatever its role. If it is empty, any state folder's is
    /// used.
    #[serde(skip)]
    pub password: Password,
    /// Lets a player's request stop and restart the clock, as by default. Otherwise it is only an event.
    pub grants_pauses: bool,
    /// For tests on a virtual clock: passwords are hashed weakly, and no work goes to another thread.
    pub quick_passwords: bool,
    /// Whether the speed was given explicitly, even if it equals the default.
    #[serde(skip)]
    pub(crate) is_speed_given: bool,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            days_per_second: 10.0,
            turns: None,
            turn_time: None,
            wait_for: 0,
            open_seats: false,
            days: None,
            bytes_per_second: 5_000,
            keeps_log: false,
            pause_for_major_events: None,
            lockstep: false,
            password: Password::default(),
            grants_pauses: true,
            quick_passwords: false,
            is_speed_given: false,
        }
    }
}
