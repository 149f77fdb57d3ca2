//! The `Server` type: the parts that it is made of, and how it starts and stops.

mod accounts;
mod admission;
mod assignment;
mod budget;
mod checks;
mod clock;
mod connections;
mod event;
mod former_hosts;
mod inbox;
mod inputs;
mod joining;
mod leaving;
mod lobby_feed;
mod login;
mod messages;
mod migration;
mod operator;
mod options;
mod persistence;
mod replica_feed;
mod seats;
mod session;
mod sessions;
mod storage;
mod succession;
mod turns;
mod update;
mod view_feed;

use std::time::Duration;

use accounts::Accounts;
use admission::Admission;
use clock::{MatchClock, Phase};
use connections::Connections;
pub use event::ServerEvent;
use former_hosts::TakeoverNotifier;
use lobby_feed::LobbyFeed;
pub use operator::{MemberReport, SeatReport};
pub use options::ServerOptions;
use seats::Seats;
use session::Stage;
use sessions::Sessions;
use storage::Storage;
pub(super) use succession::MigrationState;
use succession::Succession;
use turns::Turns;

use super::protocol::DisconnectNotice;
use super::{Clock, Dismissal, Invitation, Link, Lobby, LocalLink};
use crate::ecs::{BuildError, Faction, Kind, Outlined};
use crate::net::SharedLink;
use crate::num::Tick;
use crate::sim::{SaveError, Sim};
use crate::visibility::Filter;

pub(crate) const SENDS_PER_SECOND: u32 = 10;

/// An authoritative server. It sends each client its faction's view, and nothing else.
///
/// ```
/// use std::time::Duration;
/// use fogline::Sim;
/// use fogline::net::{Client, ClientStatus, Server, ServerOptions};
/// use fogline::testing::{Conditions, Network};
///
/// let game = || Sim::builder().factions(["Ur", "Kish"]);
/// let network = Network::new(1, Conditions::default().loss(0.2));
/// let link = network.listen();
/// let mut client = Client::new(game().ruleset()?, network.connect(&link), "Ur");
/// let mut options = ServerOptions::default();
/// (options.wait_for, options.days) = (1, Some(30));
/// let mut server = Server::new(game().build()?, link, options);
///
/// while client.status() != ClientStatus::Finished {
///     network.advance(Duration::from_millis(5));
///     server.update(network.now());
///     client.update(network.now())?;
/// }
/// assert_eq!(client.view().unwrap().now().date().to_string(), "1.1.31");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Server {
    sim: Sim,
    options: ServerOptions,
    connections: Outlined<Connections>,
    admission: Outlined<Admission>,
    accounts: Outlined<Accounts>,
    sessions: Sessions,
    seats: Outlined<Seats>,
    clock: MatchClock,
    turns: Outlined<Turns>,
    lobby_feed: Outlined<LobbyFeed>,
    succession: Outlined<Succession>,
    notifier: Option<TakeoverNotifier>,
    storage: Outlined<Storage>,
    updates: Updates,
}

/// The state that one update leaves for the next.
#[derive(Default)]
struct Updates {
    /// The time of the latest update.
    now: Duration,
    next_send: Duration,
    events: Vec<ServerEvent>,
    /// How many of `events` the latest update has returned.
    reported: usize,
    /// The revision of the accounts that were last copied into the match for its saves.
    saved_accounts: u64,
    /// The notice that every peer is sent once the server has stopped.
    disconnect_notice: Option<DisconnectNotice>,
}

impl Server {
    /// Hosts `sim` on `link`. A match that was loaded keeps the owners of its seats. One that was
    /// [built for a lobby](crate::SimBuilder::build_for_lobby) is generated as it starts.
    pub fn new(sim: Sim, link: impl Link + 'static, options: ServerOptions) -> Self {
        Self::on(sim, SharedLink::new(link), options)
    }

    fn on(sim: Sim, link: SharedLink, options: ServerOptions) -> Self {
        let mut server = Self::offline(sim, options);
        server.connections.add_remote(link);
        server
    }

    /// Hosts `sim` for [local links](Self::local_link) only, as for one player. It opens no socket, and so runs in a
    /// browser too.
    pub fn offline(mut sim: Sim, mut options: ServerOptions) -> Self {
        sim.fit_to_rules();
        sim.hosting.is_served = true;
        options.bytes_per_second = options.bytes_per_second.max(1_000);
        sim.drop_undo_log();
        sim.keeps_whole_log |= options.keeps_log;
        let mut accounts = Accounts::from_save(sim.hosting.accounts.as_deref());
        accounts.set_password(std::mem::take(&mut options.password).hash(options.quick_passwords));
        let has_turns = options.turns.unwrap_or(sim.ruleset().is_turn_based());
        let (mut clock, seated) = (
            MatchClock::new(options.days_per_second, has_turns),
            seats::occupied_seats(&sim, &accounts),
        );
        if sim.hosting.is_loaded && (!seated.is_empty() || sim.now().tick() > Tick(0)) {
            accounts.note_start();
        }
        let mut seats = Seats::default();
        seated.iter().for_each(|&seat| seats.resume(seat, has_turns, &mut sim, &accounts));
        if !seated.is_empty() {
            clock.expect_back(seated);
        }
        Self {
            connections: Outlined::default(),
            admission: Outlined::default(),
            sessions: Sessions::new(&sim),
            seats: seats.into(),
            lobby_feed: Outlined::default(),
            succession: Outlined::default(),
            notifier: None,
            turns: Outlined::default(),
            storage: Outlined::default(),
            updates: Updates::default(),
            sim,
            options,
            accounts: accounts.into(),
            clock,
        }
    }

    /// Takes clients from one more link, such as browsers beside players on UDP. A successor does not inherit it.
    ///
    /// # Panics
    /// If the server has 255 links already.
    pub fn add_link(&mut self, link: impl Link + 'static) {
        self.connections.add_remote(SharedLink::new(link));
    }

    /// A link for a client in this process, which is sent a view like any other. It needs neither the
    /// server's password nor consent, except to take a seat that another owns.
    pub fn local_link(&mut self) -> LocalLink {
        self.connections.add_local()
    }

    /// The address and key with which clients can reach the server, if its first link knows them.
    pub fn invitation(&self) -> Option<Invitation> {
        self.connections.link().invitation()
    }

    /// The [invitation](Self::invitation) as one string for a player to paste, with any relay.
    pub fn invitation_text(&self) -> Option<String> {
        self.connections.link().invitation_text()
    }

    /// The invitation of each link that has one, in the order in which the links were added.
    pub fn invitations(&self) -> impl Iterator<Item = Invitation> {
        self.connections.invitations()
    }

    /// Stops the match where it is, and saves to any state folder. With one, clients wait for it to
    /// restart; with a successor, they go there if it does not.
    ///
    /// To deliver that notice, go on updating the server while it [has connections](Self::has_connections).
    ///
    /// # Errors
    /// If the state folder cannot be written, or could not be earlier.
    pub fn close(&mut self, now: Duration) -> Result<(), SaveError> {
        if self.clock.phase() != Phase::Over {
            self.store_and_send(now);
        }
        self.stop();
        self.turns.store_time();
        self.store_state();
        self.connections.flush(now);
        let is_replaced = self.replaced_by().is_some();
        self.storage.close(Some(&mut self.sim).filter(|_| !is_replaced))
    }

    /// Whether any connection is open, or still closing.
    pub fn has_connections(&self) -> bool {
        !self.connections.is_empty()
    }

    /// Whether the match has ended or been closed, and every client has been released. A server that is
    /// [replaced](Self::replaced_by) is not finished until it is closed, since it still redirects clients.
    pub fn is_finished(&self) -> bool {
        self.clock.phase() == Phase::Over
            && (self.replaced_by().is_none() || self.updates.disconnect_notice.is_some())
    }

    /// Where the match may go on once this server has stopped.
    pub(crate) fn other_host(&self) -> Option<Invitation> {
        self.succession.other_host()
    }

    fn stop(&mut self) {
        let is_over = self.clock.phase() == Phase::Over;
        let disconnect_notice = match (self.succession.is_named(), self.storage.is_resumable()) {
            _ if is_over => DisconnectNotice::Final(
                self.replaced_by().map_or(Dismissal::HostQuit, Dismissal::Moved),
            ),
            (false, false) => DisconnectNotice::Final(Dismissal::HostQuit),
            (false, true) => DisconnectNotice::ComeBack,
            (true, false) => DisconnectNotice::GoToSuccessor,
            (true, true) => DisconnectNotice::ComeBackOrGoOn,
        };
        if !is_over && self.succession.is_named() {
            self.succession.note_handover();
        }
        let disconnect_notice = *self.updates.disconnect_notice.get_or_insert(disconnect_notice);
        self.dismiss_all(disconnect_notice);
    }

    /// How many changes the slow comparison of clients' copies with their views has found that had no dirty
    /// mark. Each has been logged and sent, and is a bug in Fogline.
    pub fn missed_changes(&self) -> u64 {
        self.sessions.replicator.missed_changes
    }

    /// The match. Its [saves](Sim::save) hold who owns each seat.
    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The match, for the host to act on between updates.
    pub fn sim_mut(&mut self) -> &mut Sim {
        &mut self.sim
    }

    /// Adds a replication filter during the match. The filter is not saved, or passed to a successor.
    ///
    /// # Errors
    /// If the filter is for a component that the game has not registered.
    pub fn filter<K: Kind>(&mut self, filter: Filter<K>) -> Result<(), BuildError> {
        self.sessions.replicator.filter(&self.sim, filter)
    }

    /// The factions whose players have [joined](ServerEvent::Joined).
    pub fn players(&self) -> impl Iterator<Item = Faction> {
        self.sessions.players().filter(|it| it.1.stage() != Stage::Joining).map(|it| it.0)
    }

    /// The members, and the clock.
    pub fn lobby(&self) -> Lobby {
        lobby_feed::lobby_of(&self.sessions, (self.clock(), self.public_turn()))
    }

    /// The state of the clock, as clients are told it.
    pub fn clock(&self) -> Clock {
        self.clock.public()
    }
}
