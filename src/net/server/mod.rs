//! Hosting a match: the order of things within an update, and the end.

mod accounts;
mod attendee;
mod budget;
mod bulletins;
mod checks;
mod clock;
mod door;
mod guard;
mod helms;
mod inbox;
mod operating;
mod options;
mod peers;
mod replica;
mod seats;
mod succession;
mod viewer;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use accounts::Accounts;
use attendee::{Attendee, Feed, Outlet, Stage};
use bulletins::Board;
use clock::{Phase, Timer};
use door::Door;
use helms::Helms;
pub use operating::MemberReport;
pub use options::ServerOptions;
use replica::Broadcast;
pub(super) use succession::Charter;

use super::local::Switchboard;
use super::protocol::Farewell;
use super::{Chat, Dismissal, Invitation, Link, LocalLink, Member, PeerId, Replicator};
use crate::ecs::{BuildError, Faction, Kind};
use crate::sim::{SaveError, Sim, StateFolder};
use crate::visibility::Filter;

pub(crate) const SENDS_PER_SECOND: u32 = 10;

/// Something that happened during an [`update`](Server::update), or since the one before.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A player is synchronised.
    Joined(Faction),
    /// A player has gone. If the AI had the seat before, it has it again.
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
    link: Switchboard,
    options: ServerOptions,
    timer: Timer,
    next_send: Duration,
    /// All that the link has, those that are being closed included.
    connections: BTreeSet<PeerId>,
    /// Once it has stopped, what anyone is told.
    farewell: Option<Farewell>,
    door: Door,
    accounts: Accounts,
    attendees: BTreeMap<PeerId, Attendee>,
    taken_from_ai: BTreeSet<Faction>,
    replicator: Replicator,
    broadcast: Broadcast,
    board: Board,
    events: Vec<ServerEvent>,
    /// How many of them the last update returned.
    reported: usize,
    folder: Option<StateFolder>,
    failure: Option<SaveError>,
}

impl Server {
    /// Hosts `sim` on `link`.
    pub fn new(sim: Sim, link: impl Link + 'static, options: ServerOptions) -> Self {
        Self::on(sim, Box::new(link), options)
    }

    fn on(mut sim: Sim, link: Box<dyn Link>, mut options: ServerOptions) -> Self {
        options.bytes_per_second = options.bytes_per_second.max(1_000);
        options.days_per_second = options.days_per_second.max(0.0);
        sim.drop_undo_log();
        let awaited = Vec::from_iter(sim.seated());
        Self {
            accounts: Accounts::of_save(&awaited, sim.ruleset()),
            timer: Timer::awaiting(awaited),
            door: Door::new(std::mem::take(&mut options.password).hash(options.quick_passwords)),
            replicator: Replicator::new(&sim),
            link: Switchboard::new(link),
            sim,
            options,
            next_send: Duration::ZERO,
            connections: BTreeSet::new(),
            farewell: None,
            attendees: BTreeMap::new(),
            taken_from_ai: BTreeSet::new(),
            broadcast: Broadcast::default(),
            board: Board::default(),
            events: Vec::new(),
            reported: 0,
            folder: None,
            failure: None,
        }
    }

    /// Journals the match in the folder that it was [resumed](StateFolder::resume) from, before any
    /// client hears of a step, and keeps its accounts there. If writing fails the match stops, and
    /// [`close`](Self::close) says why.
    pub fn keep_in(&mut self, folder: StateFolder) -> Result<(), SaveError> {
        if let Some(accounts) = Accounts::read(&folder)? {
            self.accounts = accounts;
        }
        (self.folder, self.accounts.is_unwritten) = (Some(folder), true);
        Ok(())
    }

    /// A link for a client in this process, which is sent a view like any other. It needs neither
    /// consent nor the server's password.
    pub fn local_link(&mut self) -> LocalLink {
        self.link.add_local()
    }

    /// How to reach it, if its link can say.
    pub fn invitation(&self) -> Option<Invitation> {
        self.link.invitation()
    }

    /// Stops the match where it is, and saves to any state folder. With one, clients wait for it to
    /// restart; with a successor, they go there if it does not.
    ///
    /// For them to hear that, go on updating while it [has connections](Self::has_connections).
    pub fn close(&mut self, now: Duration) -> Result<(), SaveError> {
        if !self.is_finished() {
            self.write_journal();
            self.send(now);
        }
        self.stop();
        self.link.flush(now);
        let saved = self.folder.take().map_or(Ok(()), |mut folder| folder.save(&mut self.sim));
        self.failure.take().map_or(saved, Err)
    }

    /// Whether any connection is open, or still closing.
    pub fn has_connections(&self) -> bool {
        !self.connections.is_empty()
    }

    /// Seats are not vacated, so that a resumed match finds them as they were.
    fn stop(&mut self) {
        let farewell = match (self.board.successor, &self.folder) {
            _ if self.is_finished() => Farewell::Final(Dismissal::HostQuit),
            (None, None) => Farewell::Final(Dismissal::HostQuit),
            (None, Some(_)) => Farewell::ComeBack,
            (Some(_), None) => Farewell::GoToSuccessor,
            (Some(_), Some(_)) => Farewell::ComeBackOrGoOn,
        };
        let farewell = *self.farewell.get_or_insert(farewell);
        self.timer.phase = Phase::Over;
        for peer in std::mem::take(&mut self.attendees).into_keys() {
            self.dismiss(peer, Some(farewell));
        }
        self.turn_all_away(farewell);
    }

    fn write_journal(&mut self) {
        let Some(folder) = &mut self.folder else { return };
        let is_acknowledging = self.attendees.values().any(|it| it.inbox.has_answers());
        let written = folder.append(&mut self.sim, is_acknowledging);
        if let Err(error) = written.and_then(|()| self.accounts.write_if_changed(folder)) {
            (self.folder, self.failure) = (None, Some(error));
            self.stop();
        }
    }

    /// Receives, simulates and sends whatever is due. Call it every few milliseconds, with the time
    /// since any fixed start. It never blocks.
    pub fn update(&mut self, now: Duration) -> &[ServerEvent] {
        self.events.drain(..self.reported);
        self.receive(now);
        let is_sending = now >= self.next_send;
        if self.take_due_tick(now) {
            self.tick();
        } else if is_sending && matches!(self.timer.phase, Phase::Gathering | Phase::Running) {
            self.simulate(|sim| {
                if sim.commands.has_waiting() {
                    sim.step();
                }
            });
        }
        if is_sending {
            let interval = Duration::from_secs(1) / SENDS_PER_SECOND;
            // Sends are never made up for, which would overspend the budget.
            self.next_send = (self.next_send + interval).max(now + interval / 2);
            self.write_journal();
            self.send(now);
        }
        self.link.flush(now);
        self.reported = self.events.len();
        &self.events
    }

    /// What the last update returned.
    pub fn events(&self) -> &[ServerEvent] {
        &self.events[..self.reported]
    }

    fn receive(&mut self, now: Duration) {
        while let Some(event) = self.link.receive(now) {
            self.handle(event, now);
        }
        self.attend_door(now);
        self.change_phase(now);
    }

    /// Receives and ticks whatever the time, and sends nothing, for the leak check to act in between.
    pub(crate) fn tick_now(&mut self, now: Duration) {
        self.events.clear();
        self.receive(now);
        self.tick();
    }

    /// Makes every fogged client's check due.
    pub(crate) fn check_soon(&mut self) {
        for attendee in self.attendees.values_mut() {
            if let Feed::View(viewer) = &mut attendee.feed {
                viewer.checks.hasten();
            }
        }
    }

    /// How often the slow comparison of clients' copies with their views has found a change that was
    /// never noted. Each has been logged and sent, and is a bug in Fogline.
    pub fn missed_changes(&self) -> u64 {
        self.replicator.missed_changes
    }

    /// The match.
    pub fn sim(&self) -> &Sim {
        &self.sim
    }

    /// The match, for the host to act on between updates.
    pub fn sim_mut(&mut self) -> &mut Sim {
        &mut self.sim
    }

    /// Adds a replication link during the match. It is not saved, or passed to a successor.
    pub fn filter<K: Kind>(&mut self, link: Filter<K>) -> Result<(), BuildError> {
        self.replicator.filter(&self.sim, link)
    }

    /// The factions whose players are synchronised.
    pub fn players(&self) -> impl Iterator<Item = Faction> {
        let joined = self.attendees.values().filter(|it| it.stage() != Stage::Joining);
        joined.filter_map(|it| it.member.role.seat())
    }

    fn tick(&mut self) {
        self.for_seated_helms(Helms::submit);
        self.simulate(Sim::tick);
        self.for_seated_helms(|helms, seat, sim| helms.compare(seat, sim));
    }

    fn for_seated_helms(&mut self, act: impl Fn(&mut Helms, Faction, &mut Sim)) {
        for attendee in self.attendees.values_mut() {
            if let Some(seat) = attendee.member.role.seat() {
                act(&mut attendee.helms, seat, &mut self.sim);
            }
        }
    }

    fn simulate(&mut self, advance: impl FnOnce(&mut Sim)) {
        self.attendees.values_mut().for_each(|it| it.inbox.submit(&mut self.sim));
        let steps = self.sim.steps();
        advance(&mut self.sim);
        if self.sim.steps() != steps {
            if !self.options.keeps_log {
                self.sim.commands.log.clear();
            }
            self.replicator.note_step(&self.sim);
            self.attendees.values_mut().for_each(|it| it.inbox.collect(&mut self.sim));
        }
    }

    pub(crate) fn send(&mut self, now: Duration) {
        self.drop_laggards(now);
        self.publish(now);
        let is_ending = matches!(self.timer.phase, Phase::Ending(_));
        let news = self.broadcast.next(&mut self.sim, &self.attendees, (now, is_ending));
        let (mut failed, bytes_per_second) = (Vec::new(), self.options.bytes_per_second);
        for (&peer, attendee) in &mut self.attendees {
            let (sim, link) = (&self.sim, &mut self.link);
            let mut outlet = Outlet { sim, link, peer, now, bytes_per_second, is_ending };
            let was_joining = attendee.stage() == Stage::Joining;
            if let Err(error) = attendee.send(&mut self.replicator, &news, &mut outlet) {
                tracing::warn!(member = attendee.member.id.0, %error, "a client cannot be sent to");
                failed.push(peer);
            } else if was_joining && attendee.stage() != Stage::Joining {
                self.events.extend(attendee.member.role.seat().map(ServerEvent::Joined));
            }
        }
        failed.into_iter().for_each(|peer| self.dismiss(peer, None));
    }
}
