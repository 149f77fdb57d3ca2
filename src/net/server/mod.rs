//! Hosting a match: the server's parts, the order of things within an update, and the end.

mod accounts;
mod admission;
mod budget;
mod checks;
mod clock;
mod connections;
mod entry;
mod former_hosts;
mod inbox;
mod inputs;
mod lobby_feed;
mod login;
mod messages;
mod operator;
mod options;
mod replica_feed;
mod seats;
mod session;
mod sessions;
mod storage;
mod succession;
mod view_feed;

use std::time::Duration;

use accounts::Accounts;
use admission::Admission;
use clock::{MatchClock, Phase};
use connections::Connections;
use former_hosts::{FORMER_HOSTS_KEPT, FormerHost, TakeoverNotifier};
use lobby_feed::LobbyFeed;
pub use operator::MemberReport;
pub use options::ServerOptions;
use seats::Seats;
use session::{Feed, Stage};
use sessions::Sessions;
use storage::{HostState, Revision, Storage};
pub(super) use succession::MigrationState;
use succession::Succession;

use super::protocol::Farewell;
use super::{Chat, Clock, Dismissal, Invitation, Link, Lobby, LocalLink, Member};
use crate::ecs::{BuildError, Faction, Kind};
use crate::num::Tick;
use crate::sim::{SaveError, Sim, StateFolder};
use crate::visibility::Filter;

pub(crate) const SENDS_PER_SECOND: u32 = 10;

/// Something that happened during an [`update`](Server::update), or since the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A player has its seat and, unless it is kept in the lobby, its view.
    Joined(Faction),
    /// A player has gone. If the AI had the seat before, it has it again from the next tick.
    Left(Faction),
    /// Someone waits for the operator to [admit](Server::admit) it.
    Applied(Member),
    /// The clock has started.
    Started,
    /// A player has asked for the clock to stop (`true`) or to go on.
    PauseAsked(Faction, bool),
    /// Someone has said something.
    Chat(Chat),
    /// A member's copy of its view, or of the match, is wrong.
    Repairing(Member),
    /// Its copy is right again.
    Repaired(Member),
    /// A replica has fallen too far behind, and is disconnected.
    Dropped(Member),
    /// This member will take over if the host goes.
    Successor(Member),
    /// The successor has left or fallen silent, or a better one has come. Members are told.
    SuccessorDropped,
    /// The match may be going on at this dropped successor, so it [stands still](Server::is_in_doubt) here.
    InDoubt(Invitation),
    /// The match has gone on at another host. This server has stopped, and sends its callers there.
    Replaced(Invitation),
    /// This server has taken over from one that still hosts players too. Stop one of the two.
    RivalHost(Invitation),
}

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
    connections: Connections,
    admission: Admission,
    accounts: Accounts,
    sessions: Sessions,
    seats: Seats,
    clock: MatchClock,
    lobby_feed: LobbyFeed,
    succession: Succession,
    notifier: Option<TakeoverNotifier>,
    storage: Storage,
    updates: Updates,
}

/// What one update leaves for the next.
#[derive(Default)]
struct Updates {
    /// The time of the latest.
    now: Duration,
    next_send: Duration,
    events: Vec<ServerEvent>,
    /// How many of the events the latest has returned.
    reported: usize,
    /// The revision of the accounts that the match has for its saves.
    saved_accounts: u64,
    /// Once the server has stopped, what anyone is told.
    farewell: Option<Farewell>,
}

impl Server {
    /// Hosts `sim` on `link`. A match that was loaded keeps the owners of its seats.
    pub fn new(sim: Sim, link: impl Link + 'static, options: ServerOptions) -> Self {
        Self::on(sim, Box::new(link), options)
    }

    fn on(mut sim: Sim, link: Box<dyn Link>, mut options: ServerOptions) -> Self {
        options.bytes_per_second = options.bytes_per_second.max(1_000);
        sim.drop_undo_log();
        let mut accounts = Accounts::from_save(sim.hosting.accounts.as_deref());
        accounts.set_password(std::mem::take(&mut options.password).hash(options.quick_passwords));
        let (mut clock, seated) =
            (MatchClock::new(options.days_per_second), Vec::from_iter(sim.seated()));
        if sim.hosting.is_loaded && (!seated.is_empty() || sim.now().tick() > Tick(0)) {
            accounts.note_start();
        }
        if !seated.is_empty() {
            clock.expect_back(seated);
        }
        Self {
            connections: Connections::new(link),
            admission: Admission::default(),
            sessions: Sessions::new(&sim),
            seats: Seats::new(&sim),
            lobby_feed: LobbyFeed::default(),
            succession: Succession::default(),
            notifier: None,
            storage: Storage::default(),
            updates: Updates::default(),
            sim,
            options,
            accounts,
            clock,
        }
    }

    /// Goes on with a match whose host has gone. `seat` is the successor's own. `former` is that host,
    /// unless it has quit for good.
    pub(super) fn take_over(
        mut sim: Sim,
        listener: Box<dyn Link>,
        (state, seat): (MigrationState, Option<Faction>),
        former: Option<Invitation>,
    ) -> Self {
        let MigrationState { mut options, host, without_ai, is_in_lobby, voters, token } = state;
        without_ai.into_iter().for_each(|faction| _ = sim.set_ai(faction, false));
        let mut returning = Vec::from_iter(sim.seated());
        if !is_in_lobby {
            (options.wait_for, returning) =
                (0, voters.iter().map(|it| it.seat).chain(seat).collect());
        }
        let mut server = Self::on(sim, listener, options);
        let mut former_hosts = host.succession.former_hosts.clone();
        former_hosts.extend(former.map(|invitation| FormerHost { invitation, token }));
        former_hosts.drain(..former_hosts.len().saturating_sub(FORMER_HOSTS_KEPT));
        server.succession = Succession::inherit(host.succession, former_hosts);
        server.clock.restore(host.clock, false);
        server.adopt(host.accounts, returning);
        server
    }

    fn adopt(&mut self, accounts: Accounts, returning: Vec<Faction>) {
        self.accounts.replace_with(accounts);
        if self.accounts.has_started() {
            self.clock.expect_back(returning);
        }
        self.pass_accounts_to_saves();
    }

    /// Journals the match in the folder that it was [resumed](StateFolder::resume) from, before any
    /// client hears of a step. The folder also keeps the accounts, the password, the speed and any pause.
    /// If writing fails the match stops, clients wait for a restart, and [`close`](Self::close) says why.
    ///
    /// # Errors
    /// If the folder's `accounts.json` cannot be read.
    pub fn keep_in(&mut self, folder: StateFolder) -> Result<(), SaveError> {
        let Some(stored) = self.storage.open(folder, self.clock.settings)? else { return Ok(()) };
        let is_speed_given = self.options.is_speed_given
            || self.options.days_per_second != ServerOptions::default().days_per_second;
        self.clock.restore(stored.clock, is_speed_given);
        self.adopt(stored.accounts, self.sim.seated().collect());
        self.succession = Succession::restore(stored.succession, &mut self.connections);
        self.succession.replaced_by().into_iter().for_each(|new_host| self.step_down(new_host));
        Ok(())
    }

    /// The latest host that this one has taken over from, if that may come back.
    pub fn former_host(&self) -> Option<Invitation> {
        self.succession.record().former_hosts.last().map(|it| it.invitation)
    }

    /// Gives it a client's link, with which it tells its [former hosts](Self::former_host) that they are
    /// replaced. A successor does that by itself, and needs this only after restarting from its folder.
    pub fn notify_former_hosts(&mut self, link: impl Link + 'static) {
        self.notify_through(Box::new(link));
    }

    pub(super) fn notify_through(&mut self, link: Box<dyn Link>) {
        self.notifier = Some(TakeoverNotifier::new(link, &self.succession.record().former_hosts));
    }

    /// A link for a client in this process, which is sent a view like any other. It needs neither the
    /// server's password nor consent, except to take a seat that another owns.
    pub fn local_link(&mut self) -> LocalLink {
        self.connections.add_local()
    }

    /// How to reach it, if its link can say.
    pub fn invitation(&self) -> Option<Invitation> {
        self.connections.link().invitation()
    }

    /// Stops the match where it is, and saves to any state folder. With one, clients wait for it to
    /// restart; with a successor, they go there if it does not.
    ///
    /// For them to hear that, go on updating while it [has connections](Self::has_connections).
    ///
    /// # Errors
    /// If the state folder cannot be written, or could not be earlier.
    pub fn close(&mut self, now: Duration) -> Result<(), SaveError> {
        if self.clock.phase() != Phase::Over {
            self.store_and_send(now);
        }
        self.stop();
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
    /// [replaced](Self::replaced_by) is not finished until it is closed, since callers still come.
    pub fn is_finished(&self) -> bool {
        self.clock.phase() == Phase::Over
            && (self.replaced_by().is_none() || self.updates.farewell.is_some())
    }

    /// Where the match has gone on, if a successor has taken over from this server.
    pub fn replaced_by(&self) -> Option<Invitation> {
        self.succession.replaced_by()
    }

    /// Whether the match stands still, because this server has lost its successor and too many of its
    /// players to know that it is still the host. It goes on when they are back, or on
    /// [`stay_host`](Self::stay_host).
    pub fn is_in_doubt(&self) -> bool {
        self.succession.is_in_doubt()
    }

    fn stop(&mut self) {
        let is_over = self.clock.phase() == Phase::Over;
        let farewell = match (self.succession.is_named(), self.storage.is_resumable()) {
            _ if is_over => {
                Farewell::Final(self.replaced_by().map_or(Dismissal::HostQuit, Dismissal::Moved))
            }
            (false, false) => Farewell::Final(Dismissal::HostQuit),
            (false, true) => Farewell::ComeBack,
            (true, false) => Farewell::GoToSuccessor,
            (true, true) => Farewell::ComeBackOrGoOn,
        };
        let farewell = *self.updates.farewell.get_or_insert(farewell);
        self.dismiss_all(farewell);
    }

    /// Stops for a host that has taken over. Unlike [`stop`](Self::stop), it goes on reading hellos.
    fn step_down(&mut self, new_host: Invitation) {
        self.succession.note_replacement(new_host);
        self.store_state();
        self.notifier = None;
        self.dismiss_all(Farewell::Final(Dismissal::Moved(new_host)));
        self.updates.events.push(ServerEvent::Replaced(new_host));
    }

    /// Receives, simulates and sends whatever is due. Call it every few milliseconds, with the time
    /// since any fixed start. It waits for nothing but a state folder's disk, before it acknowledges a
    /// command or a change of accounts.
    pub fn update(&mut self, now: Duration) -> &[ServerEvent] {
        self.updates.events.drain(..self.updates.reported);
        self.receive(now);
        let (is_sending, is_in_doubt) = (now >= self.updates.next_send, self.is_in_doubt());
        let game = (&self.sim, &self.options);
        if self.clock.take_due_tick(game, &mut self.sessions, is_in_doubt, now) {
            self.tick();
        } else if is_sending && !is_in_doubt {
            self.step();
        }
        if is_sending && self.clock.phase() != Phase::Over {
            let interval = Duration::from_secs(1) / SENDS_PER_SECOND;
            // Sends are never made up for, which would overspend the budget.
            self.updates.next_send = (self.updates.next_send + interval).max(now + interval / 2);
            self.store_and_send(now);
        }
        self.store_state();
        self.call_former_hosts(now);
        self.connections.flush(now);
        self.updates.reported = self.updates.events.len();
        &self.updates.events
    }

    /// What the last update returned.
    pub fn events(&self) -> &[ServerEvent] {
        &self.updates.events[..self.updates.reported]
    }

    fn receive(&mut self, now: Duration) {
        self.updates.now = now;
        while let Some(event) = self.connections.receive(now) {
            self.handle(event);
        }
        self.attend_to_applicants();
        while !self.is_in_doubt()
            && let Some(phase) = self.clock.advance((&self.sim, &self.options), &self.sessions, now)
        {
            match phase {
                Phase::Starting(_) => self.fix_seats(),
                Phase::Running => self.updates.events.push(ServerEvent::Started),
                Phase::Over => self.succession.fence(&mut self.connections),
                Phase::Lobby | Phase::Ending(_) => {}
            }
        }
    }

    fn tick(&mut self) {
        self.seats.hand_vacant_to_ai(&mut self.sim);
        self.sessions.tick(&mut self.sim);
        self.trim_log();
    }

    fn step(&mut self) {
        match self.clock.phase() {
            Phase::Running => self.sessions.step(&mut self.sim),
            // Or those who have loaded the edited files could not come into the lobby.
            Phase::Lobby if self.sim.has_only_reloads_waiting() => {
                self.sim.step();
                self.sessions.note_step(&mut self.sim);
            }
            _ => return,
        }
        self.trim_log();
    }

    fn trim_log(&mut self) {
        if !self.options.keeps_log {
            self.sim.commands.log.clear();
        }
    }

    fn store_and_send(&mut self, now: Duration) {
        while let Some((peer, late)) =
            self.sessions.find(|it| it.replica().is_some_and(|it| it.is_too_late(now)))
        {
            self.updates.events.push(ServerEvent::Dropped(late.member.clone()));
            self.dismiss(peer, Some(Farewell::ComeBack));
        }
        let Self { succession, sessions, connections, updates, .. } = self;
        succession.review(sessions, connections, now, &mut updates.events);
        self.store_journal(self.sessions.by_peer.values().any(|it| it.inbox.has_answers()));
        self.store_state();
        self.send(now);
    }

    fn store_journal(&mut self, syncs: bool) {
        self.storage.write_journal(&mut self.sim, syncs, self.options.quick_passwords);
        self.stop_if_storage_failed();
    }

    fn revision(&self) -> Revision {
        (self.accounts.revision(), self.clock.settings, self.succession.revision())
    }

    fn store_state(&mut self) {
        self.pass_accounts_to_saves();
        if self.storage.is_behind(self.revision()) {
            let (accounts, succession) = (self.accounts.clone(), self.succession.record().clone());
            let state = HostState { accounts, clock: self.clock.settings, succession };
            self.storage.write_state(state, self.revision());
            self.stop_if_storage_failed();
        }
    }

    fn pass_accounts_to_saves(&mut self) {
        let revision = self.accounts.revision();
        if std::mem::replace(&mut self.updates.saved_accounts, revision) != revision {
            self.sim.hosting.accounts = Some(self.accounts.for_save().into());
        }
    }

    fn stop_if_storage_failed(&mut self) {
        if self.storage.has_failed() {
            self.stop();
        }
    }

    pub(crate) fn send(&mut self, now: Duration) {
        let (tick, revision) = (self.sim.now().tick(), self.revision());
        let is_ending = matches!(self.clock.phase(), Phase::Ending(_));
        let Self { sim, options, connections, accounts, sessions, seats, clock, .. } = self;
        self.lobby_feed.send(sessions, connections, (clock.public(), tick));
        self.succession.announce(sessions, connections, tick);
        let events = &mut self.updates.events;
        let failed = sessions.send((sim, accounts, options), connections, (now, is_ending), events);
        let state = |own: &Succession, voters, token| {
            let (accounts, succession) = (accounts.clone(), own.record_for_successor());
            let host = HostState { accounts, clock: clock.settings, succession };
            let (options, without_ai) = (options.clone(), seats.without_ai(sim));
            let is_in_lobby = clock.phase() == Phase::Lobby;
            MigrationState { options, host, without_ai, is_in_lobby, voters, token }
        };
        self.succession.send_checkpoint((sessions, connections), (now, tick), revision, state);
        failed.into_iter().for_each(|peer| self.dismiss(peer, None));
    }

    fn call_former_hosts(&mut self, now: Duration) {
        let (own, is_running) = (self.invitation(), self.clock.phase() != Phase::Over);
        let calling = self.notifier.as_mut().zip(own).filter(|_| is_running);
        match calling.and_then(|(notifier, own)| notifier.update(own, now)) {
            Some(rival) if self.sessions.players().next().is_none() => self.step_down(rival),
            Some(rival) => self.updates.events.push(ServerEvent::RivalHost(rival)),
            None => {}
        }
    }

    /// Receives and ticks whatever the time, and sends nothing, for the leak check to act in between.
    pub(crate) fn tick_now(&mut self, now: Duration) {
        self.updates.events.clear();
        self.receive(now);
        self.tick();
    }

    /// Makes every fogged client's check due.
    pub(crate) fn check_soon(&mut self) {
        for session in self.sessions.by_peer.values_mut() {
            if let Feed::View(view) = &mut session.feed {
                view.checks.hasten();
            }
        }
    }

    /// How often the slow comparison of clients' copies with their views has found a change that was
    /// never noted. Each has been logged and sent, and is a bug in Fogline.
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

    /// Adds a replication link during the match. It is not saved, or passed to a successor.
    ///
    /// # Errors
    /// If the link is for a component that the game has not registered.
    pub fn filter<K: Kind>(&mut self, link: Filter<K>) -> Result<(), BuildError> {
        self.sessions.replicator.filter(&self.sim, link)
    }

    /// The factions whose players have [joined](ServerEvent::Joined).
    pub fn players(&self) -> impl Iterator<Item = Faction> {
        self.sessions.players().filter(|it| it.1.stage() != Stage::Joining).map(|it| it.0)
    }

    /// The members, and the clock.
    pub fn lobby(&self) -> Lobby {
        lobby_feed::lobby_of(&self.sessions, self.clock())
    }

    /// How the clock runs, as clients are told.
    pub fn clock(&self) -> Clock {
        self.clock.public()
    }
}
