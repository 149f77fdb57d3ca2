//! Hosting a match: seats, the clock, and the end.

mod options;
mod peers;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use options::ServerOptions;

use super::player::{Outlet, Player, SENDS_PER_SECOND, Stage};
use super::{Link, PeerId, Replicator};
use crate::ecs::Faction;
use crate::num::Tick;
use crate::script::play;
use crate::sim::{SaveError, Sim, StateFolder};

/// How long a connection may last without asking for a seat.
const HELLO_TIME: Duration = Duration::from_secs(10);
/// How long a finished match waits for its slowest client.
const ENDING_TIME: Duration = Duration::from_secs(60);
/// A clock that falls further behind than this slows down; it does not race to catch up.
const CATCH_UP_TIME: Duration = Duration::from_millis(250);

/// Something that happened during an [`update`](Server::update).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ServerEvent {
    /// A player holds its faction's whole view.
    Joined(Faction),
    /// A player has gone. If the AI had the seat before, it has it again.
    Left(Faction),
    /// Enough players are in, and the clock has started.
    Started,
    /// A player's copy of its view is wrong. It is sent no changes until that is mended.
    Repairing(Faction),
    /// Its copy is right again.
    Repaired(Faction),
}

enum Peer {
    /// Connected at this time, and yet to ask for a seat.
    Greeting(Duration),
    Seated(Box<Player>),
    /// Being closed; whatever it sends is ignored.
    Dismissed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Gathering,
    Running,
    /// Since this time.
    Ending(Duration),
    Over,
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
    link: Box<dyn Link>,
    options: ServerOptions,
    replicator: Replicator,
    peers: BTreeMap<PeerId, Peer>,
    taken_from_ai: BTreeSet<Faction>,
    phase: Phase,
    is_paused: bool,
    next_tick: Duration,
    next_send: Duration,
    events: Vec<ServerEvent>,
    /// The seats that had players when the match was saved. Until the clock starts, their events
    /// wait, and no other seat can be taken unless seats are open.
    awaited: Vec<Faction>,
    folder: Option<StateFolder>,
    failure: Option<SaveError>,
}

impl Server {
    /// Hosts `sim` on `link`.
    pub fn new(mut sim: Sim, link: impl Link + 'static, mut options: ServerOptions) -> Self {
        options.bytes_per_second = options.bytes_per_second.max(1_000);
        sim.drop_undo_log();
        let awaited = Vec::from_iter(sim.seated());
        if !options.open_seats && !awaited.is_empty() {
            options.wait_for = options.wait_for.min(awaited.len());
        }
        Self {
            awaited,
            folder: None,
            failure: None,
            replicator: Replicator::new(&sim),
            sim,
            link: Box::new(link),
            options,
            peers: BTreeMap::new(),
            taken_from_ai: BTreeSet::new(),
            phase: Phase::Gathering,
            is_paused: false,
            next_tick: Duration::ZERO,
            next_send: Duration::ZERO,
            events: Vec::new(),
        }
    }

    /// Journals the match in the folder that it was [resumed](StateFolder::resume) from, before any
    /// client hears of a step. If that fails the match stops, and [`close`](Self::close) says why.
    #[must_use]
    pub fn keeping(self, folder: StateFolder) -> Self {
        Self { folder: Some(folder), ..self }
    }

    /// Stops the match where it is, hangs up on every client, and saves to any state folder.
    pub fn close(&mut self, now: Duration) -> Result<(), SaveError> {
        self.stop();
        self.link.flush(now);
        let saved = self.folder.take().map_or(Ok(()), |mut folder| folder.save(&mut self.sim));
        self.failure.take().map_or(saved, Err)
    }

    /// Seats are not vacated, so that a resumed match finds them as they were.
    fn stop(&mut self) {
        self.phase = Phase::Over;
        for (&peer, state) in &mut self.peers {
            self.link.close(peer);
            *state = Peer::Dismissed;
        }
    }

    fn write_journal(&mut self) {
        let is_acknowledging = self.seated().any(Player::has_outcomes);
        if let Some(folder) = &mut self.folder
            && let Err(error) = folder.append(&mut self.sim, is_acknowledging)
        {
            (self.folder, self.failure) = (None, Some(error));
            self.stop();
        }
    }

    /// Receives, simulates and sends whatever is due. Call it every few milliseconds, with the time
    /// since any fixed start. It never blocks.
    pub fn update(&mut self, now: Duration) -> &[ServerEvent] {
        self.receive(now);
        let is_sending = now >= self.next_send;
        let is_stopped = self.is_paused | self.awaits_major_event(now);
        if self.phase == Phase::Running && !is_stopped && now >= self.next_tick {
            self.next_tick = after(self.next_tick, self.tick_time(), now);
            self.simulate(Sim::tick);
        } else if is_sending && matches!(self.phase, Phase::Gathering | Phase::Running) {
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
        &self.events
    }

    fn receive(&mut self, now: Duration) {
        self.events.clear();
        while let Some(event) = self.link.receive(now) {
            self.handle(event, now);
        }
        self.change_phase(now);
    }

    /// Receives and ticks whatever the time, and sends nothing, for the leak check to act in between.
    pub(crate) fn tick_now(&mut self, now: Duration) {
        self.receive(now);
        self.simulate(Sim::tick);
    }

    /// Makes every client's check due.
    pub(crate) fn check_soon(&mut self) {
        players_mut(&mut self.peers).for_each(|(_, player)| player.checks.hasten());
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

    /// Stops or restarts the clock. Commands still run while it is stopped.
    pub fn set_paused(&mut self, paused: bool) {
        self.is_paused = paused;
    }

    /// Ends the match now, as reaching [`ServerOptions::days`] does: every client is brought fully
    /// up to date, and then released.
    pub fn finish(&mut self) {
        self.options.days = Some(0);
        self.options.wait_for = 0;
    }

    /// Whether the match has ended and every client has been released.
    pub fn is_finished(&self) -> bool {
        self.phase == Phase::Over
    }

    /// The factions whose players have joined.
    pub fn players(&self) -> impl Iterator<Item = Faction> {
        self.seated().filter(|player| player.stage != Stage::Joining).map(|player| player.faction)
    }

    fn seated(&self) -> impl Iterator<Item = &Player> {
        self.peers.values().filter_map(|peer| match peer {
            Peer::Seated(player) => Some(&**player),
            _ => None,
        })
    }

    fn awaits_major_event(&mut self, now: Duration) -> bool {
        let Some(patience) = self.options.pause_for_major_events else { return false };
        players_mut(&mut self.peers).fold(false, |awaits, (_, player)| {
            let Some(event) = play::major_event_of(&self.sim.world, player.faction) else {
                return awaits;
            };
            player.paused_for.take_if(|(earlier, _)| *earlier < event);
            let (_, since) = *player.paused_for.get_or_insert((event, now));
            awaits || now < since.saturating_add(patience)
        })
    }

    fn tick_time(&self) -> Duration {
        let per_second =
            self.options.days_per_second * f64::from(self.sim.now().calendar().ticks_in(1));
        Duration::try_from_secs_f64(per_second.recip()).unwrap_or(Duration::MAX)
    }

    fn change_phase(&mut self, now: Duration) {
        if self.phase == Phase::Gathering && self.players().count() >= self.options.wait_for {
            (self.phase, self.next_tick) = (Phase::Running, now.saturating_add(self.tick_time()));
            self.events.push(ServerEvent::Started);
            for faction in std::mem::take(&mut self.awaited) {
                if self.seated().all(|player| player.faction != faction) {
                    self.sim.set_player(faction, false);
                }
            }
        }
        let age = self.sim.now().days_since(Tick(0));
        if self.phase == Phase::Running && self.options.days.is_some_and(|days| age >= days) {
            self.phase = Phase::Ending(now);
        }
        if let Phase::Ending(since) = self.phase
            && (self.seated().next().is_none() || now > since + ENDING_TIME)
        {
            self.phase = Phase::Over;
        }
    }

    fn simulate(&mut self, advance: impl FnOnce(&mut Sim)) {
        players_mut(&mut self.peers).for_each(|(_, player)| player.submit_commands(&mut self.sim));
        let steps = self.sim.steps();
        advance(&mut self.sim);
        if self.sim.steps() != steps {
            if !self.options.keeps_log {
                self.sim.commands.log.clear();
            }
            self.replicator.note_step(&self.sim);
            players_mut(&mut self.peers).for_each(|(_, player)| player.collect_outcomes(&self.sim));
        }
    }

    pub(crate) fn send(&mut self, now: Duration) {
        let mut outlet = Outlet {
            sim: &self.sim,
            link: &mut *self.link,
            bytes_per_second: self.options.bytes_per_second,
            is_ending: matches!(self.phase, Phase::Ending(_)),
        };
        let mut failed = Vec::new();
        for (peer, player) in
            players_mut(&mut self.peers).filter(|it| it.1.stage != Stage::Released)
        {
            let was_joining = player.stage == Stage::Joining;
            if let Err(error) = player.send(&mut self.replicator, &mut outlet) {
                tracing::warn!(peer = peer.0, %error, "a client cannot be sent its view");
                failed.push(peer);
            } else if was_joining && player.stage != Stage::Joining {
                self.events.push(ServerEvent::Joined(player.faction));
            }
        }
        let is_silent =
            |peer: &Peer| matches!(peer, Peer::Greeting(since) if now > *since + HELLO_TIME);
        failed.extend(self.peers.iter().filter(|(_, peer)| is_silent(peer)).map(|(&id, _)| id));
        failed.into_iter().for_each(|peer| self.dismiss(peer));
    }
}

fn players_mut(peers: &mut BTreeMap<PeerId, Peer>) -> impl Iterator<Item = (PeerId, &mut Player)> {
    peers.iter_mut().filter_map(|(&id, peer)| match peer {
        Peer::Seated(player) => Some((id, &mut **player)),
        _ => None,
    })
}

/// When a tick is next due, after one that was due at `due`.
fn after(due: Duration, interval: Duration, now: Duration) -> Duration {
    due.saturating_add(interval).max(now.saturating_sub(CATCH_UP_TIME))
}
