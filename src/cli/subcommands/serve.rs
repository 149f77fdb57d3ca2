//! `fogline serve`: hosts a match.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use crate::cli::hosting::agones::Agones;
use crate::cli::hosting::content_copy;
use crate::cli::hosting::idleness::{EmptyTimer, poll_interval};
use crate::cli::hosting::listening::{Listener, Transport, listen, report_listening};
use crate::cli::hosting::metrics::Metrics;
use crate::cli::hosting::supervisor::Supervisor;
use crate::cli::playing::player::PlayerFlags;
use crate::cli::playing::screen::{Screen, Terminal};
use crate::cli::support::arguments::{ChosenSettings, Content, address, duration, speed};
use crate::cli::support::game::GameLoader;
use crate::cli::support::home::rescue;
use crate::cli::support::keys::{server_key, server_password};
use crate::cli::support::outputs::Outputs;
use crate::cli::support::reports::{describe_settings, result_json};
use crate::cli::support::signals::Interruption;
use crate::cli::support::terminal::{LINGER_TIME, Pacer, Reporter, log_broken_edit};
use crate::net::{Invitation, Server, ServerKey, ServerOptions};
use crate::script::Watcher;
use crate::sim::{GameError, Save, Sim, StateFolder};

const DEFAULT_PORT: u16 = 7777;
const DEFAULT_SPEED: f64 = 10.0;
/// The default speed when a map is shown, slow enough for a person to follow.
const SPEED_WITH_A_MAP: f64 = 2.0;

/// Host a match as a dedicated server. FOGLINE_SERVER_PASSWORD gives it a password
#[derive(Args, Clone)]
pub(crate) struct Serve {
    #[command(flatten)]
    pub content: Content,
    #[command(flatten)]
    settings: ChosenSettings,
    /// HOST:PORT, or a port on loopback; port 0 picks a free one [default: 127.0.0.1:7777]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// The address to put in the invitation, if a router forwards a port from there
    #[arg(long, value_name = "ADDR", value_parser = address, conflicts_with = "relay")]
    public_address: Option<SocketAddr>,
    /// Take players from anywhere through this relay, with no forwarded port
    #[arg(long, value_name = "URL")]
    relay: Option<String>,
    #[cfg(feature = "websocket")]
    #[command(flatten)]
    web: crate::cli::hosting::web::WebFlags,
    /// The seed of the dice; left out, a secret one from the operating system
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Let anyone take a nation that has no owner, also after the match has started
    #[arg(long)]
    open_seats: bool,
    /// Start the clock once this many players are in, and all are ready [default: 0, or 1 with turns]
    #[arg(long, value_name = "N")]
    wait_for: Option<usize>,
    /// Start the clock only on `admin start`
    #[arg(long, conflicts_with = "wait_for")]
    manual_start: bool,
    /// Send every player the whole match to run: cheap, and with no secrets
    #[arg(long)]
    lockstep: bool,
    /// Only report a player's request for a pause
    #[arg(long)]
    no_player_pauses: bool,
    /// Serve /metrics and /health over HTTP here
    #[arg(long, value_name = "ADDR", value_parser = address)]
    metrics: Option<SocketAddr>,
    /// End the match when it is this many days old
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Stop once no player has been in for this long [default: never, or on Agones 5m]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    empty_time: Option<Duration>,
    /// The speed; a state folder keeps its own until this changes [default: 10, or 2 with a map]
    #[arg(long, value_name = "N", value_parser = speed)]
    days_per_second: Option<f64>,
    /// Advance when every player has ended the turn, as a turn-based game does by default
    #[arg(long)]
    turns: bool,
    /// How long a turn may take, such as 90s, 15m, 12h or 3d; the AI plays for whoever is late
    #[arg(long, value_name = "TIME", value_parser = duration)]
    turn_time: Option<Duration>,
    /// Advance by the clock, even in a turn-based game
    #[arg(long, conflicts_with_all = ["turns", "turn_time"])]
    real_time: bool,
    /// Go on from this save, unless the state folder already holds a match
    #[arg(long, value_name = "FILE", conflicts_with = "set")]
    load: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    /// Keep autosaves, a journal and accounts in this folder, and resume the match that it holds
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The days between autosaves
    #[arg(long, value_name = "N", default_value_t = 90, requires = "state")]
    autosave_days: u32,
    /// Reload scripts whenever their files are saved
    #[arg(long)]
    watch: bool,
    /// Stop the clock for up to this many seconds while a player has a major event to answer
    #[arg(long, value_name = "SECONDS")]
    pause_for_major: Option<u32>,
    /// Print each event as a line of JSON
    #[arg(long)]
    pub json: bool,
}

impl Serve {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        self.host(loader, &mut Terminal, None)
    }

    /// The flags for a later match of this process, which must not write over the files of the first.
    #[cfg(feature = "viewer")]
    pub fn again(&self, load: Option<PathBuf>, is_public: bool) -> Self {
        let content = if load.is_some() { Content::default() } else { self.content.clone() };
        let host = if is_public { [0, 0, 0, 0] } else { [127, 0, 0, 1] };
        let port = self.listen.map(|it| it.port()).or(is_public.then_some(DEFAULT_PORT));
        let kept = self.listen.filter(|it| it.ip().is_loopback() != is_public);
        let listen = kept.or(port.map(|port| (host, port).into()));
        let (outputs, state, days) = Default::default();
        Self { content, listen, load, outputs, state, days, ..self.clone() }
    }

    fn open_folder(&self) -> Result<Option<StateFolder>, GameError> {
        let folder = self.state.as_ref().map(StateFolder::open).transpose()?;
        Ok(folder.map(|it| it.autosave_every(self.autosave_days)))
    }

    fn listener(
        &self,
        transport: &Transport,
        key: &ServerKey,
        has_player: bool,
    ) -> Result<Listener, GameError> {
        let on_loopback = |port| SocketAddr::from(([127, 0, 0, 1], port));
        let link = match listen(self.listen.unwrap_or(on_loopback(DEFAULT_PORT)), key) {
            // A player who has named no port does not mind which it is.
            Err(_) if self.listen.is_none() && has_player => listen(on_loopback(0), key)?,
            link => link?,
        };
        transport.listener(
            self.public_address.into_iter().fold(link, |it, public| it.with_public_address(public)),
            key,
        )
    }

    /// A new match, or that of `--load`.
    fn begin(&self, loader: GameLoader) -> Result<Sim, GameError> {
        let save = self.load.as_ref().map(Save::read).transpose()?;
        let (_, builder) = self.content.clone().game(loader, save.as_ref())?;
        Ok(match save {
            Some(save) => builder.load(&save)?,
            None => self
                .seed
                .into_iter()
                .fold(self.settings.apply(builder), |it, seed| it.seed(seed))
                .build_for_lobby()?,
        })
    }

    /// The match in the state folder. If the files have changed since a crash, its journal is first
    /// played with the folder's copy of them.
    fn resume(
        &self,
        loader: GameLoader,
        folder: &mut Option<StateFolder>,
    ) -> Result<Sim, GameError> {
        let attempt = |folder: &mut Option<StateFolder>| -> Result<Sim, GameError> {
            let folder = folder.as_mut().ok_or("there is no state folder")?;
            let (_, builder) = self.content.clone().game(loader, folder.autosave())?;
            Ok(folder.resume(builder)?)
        };
        attempt(folder).or_else(|error| {
            let crashed = folder.take_if(|it| it.has_unplayed_steps());
            if crashed.is_none_or(|mut it| content_copy::play_journal(loader, &mut it).is_err()) {
                return Err(error);
            }
            tracing::info!(
                "the journal has been played with the files as they were before the crash"
            );
            *folder = self.open_folder()?;
            attempt(folder)
        })
    }

    pub fn host(
        self,
        loader: GameLoader,
        screen: &mut dyn Screen,
        player: Option<PlayerFlags>,
    ) -> Result<(), GameError> {
        let (reporter, mut hook) = (Reporter::new(self.json), (loader.new_hook)());
        let metrics = self.metrics.map(Metrics::listen).transpose()?;
        let interruption = Interruption::catch();
        let mut folder = self.open_folder()?;
        let is_resumed = folder.as_ref().is_some_and(|it| it.autosave().is_some());
        let loaded = self.load.clone().filter(|_| !is_resumed);
        let (key, transport) =
            (server_key(self.state.as_deref())?, Transport::new(loader, self.relay.as_deref())?);
        let Listener { bound, main, spare } = self.listener(&transport, &key, player.is_some())?;
        let mut agones = if player.is_none() { Agones::from_environment()? } else { None };
        #[cfg(feature = "websocket")]
        let web = self.web.listen(&key, &*hook)?;
        let mut sim = match is_resumed {
            true => self.resume(loader, &mut folder)?,
            false => self.begin(loader)?,
        };
        let has_turns = !self.real_time
            && (self.turns || self.turn_time.is_some() || sim.ruleset().is_turn_based());
        let wait_for =
            self.wait_for.unwrap_or((player.is_some() || has_turns || agones.is_some()).into());
        let seats = sim.ruleset().factions().len();
        if wait_for > seats {
            return Err(format!("--wait-for is {wait_for}, but the match has {seats} seats").into());
        }
        let has_map = screen.draws(sim.ruleset());
        // The page has a start button, and other players may still be picking their nations.
        let is_started_by_page =
            has_map && self.wait_for.is_none() && player.as_ref().is_some_and(|it| !it.is_bot());
        if is_started_by_page && sim.is_in_lobby() && !is_resumed && loaded.is_none() {
            let mut usual = screen.usual_settings().iter().filter(|it| !self.settings.has(it.0));
            usual.try_for_each(|(key, value)| sim.set_setting(key, value))?;
        }
        let autosave_paths = has_map.then(|| screen.autosave_paths()).flatten();
        let mut writing = autosave_paths
            .into_iter()
            .fold(self.outputs, Outputs::or)
            .start(&mut sim, loaded.as_deref())?;
        writing.record.iter().for_each(|it| screen.note_record(it));
        if let Some(folder) = folder.as_mut().filter(|_| !is_resumed) {
            folder.save(&mut sim)?;
        }
        folder.iter().zip(sim.source()).for_each(|(it, source)| content_copy::update(it, source));
        if wait_for == 0 && !(self.open_seats || self.manual_start || is_resumed) {
            tracing::warn!(
                "the clock starts at once, so each player will need `admin admit`; see --wait-for and --open-seats"
            );
        }
        let mut options = ServerOptions {
            turns: Some(has_turns),
            turn_time: self.turn_time,
            days_per_second: self.days_per_second.unwrap_or(if has_map {
                SPEED_WITH_A_MAP
            } else {
                DEFAULT_SPEED
            }),
            wait_for: if self.manual_start || is_started_by_page { usize::MAX } else { wait_for },
            open_seats: self.open_seats,
            days: self.days,
            pause_for_major_events: self.pause_for_major.map(|it| Duration::from_secs(it.into())),
            lockstep: self.lockstep,
            password: server_password()?,
            grants_pauses: !self.no_player_pauses,
            is_speed_given: self.days_per_second.is_some(),
            ..Default::default()
        };
        hook.configure(&mut options);
        let mut empty = EmptyTimer::new(self.empty_time, agones.is_some(), options.turn_time);
        let mut server = Server::new(sim, main, options);
        spare.into_iter().for_each(|link| server.add_link(link));
        folder.into_iter().try_for_each(|folder| server.keep_in(folder))?;
        // A former host that was reached through a relay cannot be told without one.
        if let Some(Ok((link, _))) =
            server.former_host().map(|it| transport.connect(Invitation::new(it.address, None)))
        {
            server.notify_former_hosts(link);
        }
        hook.start(&mut server)?;
        let seated_here = player.filter(|_| server.replaced_by().is_none());
        let mut player =
            seated_here.map(|it| it.take_seat(&mut server, screen, reporter)).transpose()?;
        let scraped = metrics.as_ref().map(|it| it.address);
        let mut supervisor = Supervisor::new(bound.port(), (None, metrics), hook, reporter);
        report_listening(reporter, "listening", &server, [Some(bound), scraped]);
        #[cfg(feature = "websocket")]
        web.into_iter().for_each(|it| it.add_to(&mut server, reporter));
        if !server.sim().ruleset().settings().are_default() {
            let (text, keys) = describe_settings(server.sim().ruleset());
            reporter.report("settings", text, keys);
        }
        if is_resumed {
            let now = server.sim().now();
            reporter.report(
                "resumed",
                format!("resumed on {}", now.date()),
                json!({ "tick": now.tick().0 }),
            );
        }

        let (mut watcher, mut pacer) = (self.watch.then(Watcher::default), Pacer::new());
        let (mut seated, mut is_empty) = (Ok(()), false);
        while !server.is_finished()
            && !interruption.is_requested()
            && seated.is_ok()
            && !is_empty
            && !screen.is_left()
        {
            let now = if player.is_some() {
                pacer.next()
            } else {
                pacer.next_after(poll_interval(&server))
            };
            writing.update(now);
            match watcher.as_mut().map(|watcher| watcher.update(server.sim_mut(), now)) {
                Some(Ok(true)) => reporter.report("reloaded", "reloaded the scripts", json!({})),
                Some(Err(error)) => {
                    log_broken_edit(&error);
                    let keys = json!({ "diagnostics": error.diagnostics() });
                    reporter.report("reload_failed", "the edit was not reloaded", keys);
                }
                _ => {}
            }
            // Until it is allocated, a server may be scaled down at any time, and so reads nothing from players.
            let is_open =
                agones.as_mut().map_or(Ok(true), |it| it.update(&mut server, reporter, now));
            if matches!(is_open, Ok(true)) {
                server.update(now);
                writing.share_record(&mut server);
                is_empty = empty.has_expired(&server, now);
            }
            supervisor.update(&mut server, now);
            seated = is_open.and_then(|_| {
                Ok(player
                    .iter_mut()
                    .try_for_each(|player| player.update(&mut server, screen, now))?)
            });
        }
        if is_empty {
            reporter.report("empty", "no player is left", json!({}));
        }
        let (is_finished, is_latest) = (server.is_finished(), server.replaced_by().is_none());
        let is_unsaved = !is_latest || !is_finished && !writing.has_save();
        let has_started = server.clock().has_started;
        let closed = server.close(pacer.next());
        supervisor.stop(&server);
        let needs_rescue = has_started && is_unsaved && (self.state.is_none() || closed.is_err());
        screen.finish_saving();
        // Files are written before clients are told, since a system that is shutting down may allow only seconds.
        let written = writing.finish(server.sim(), is_latest);
        let rescued = if needs_rescue { rescue(server.sim(), server.other_host()) } else { Ok(()) };
        let deadline = pacer.next() + LINGER_TIME;
        while let Some(now) =
            Some(pacer.next()).filter(|&now| now < deadline && server.has_connections())
        {
            server.update(now);
        }
        written.and(rescued)?;
        closed?;
        seated?;
        let ending = if is_finished { "finished" } else { "stopped" };
        let (now, hash) = (server.sim().now(), server.sim().hash().to_string());
        let text = format!("{ending} on {} with hash {hash}", now.date());
        reporter.report(ending, text, json!({ "tick": now.tick().0, "hash": hash, "result": result_json(server.sim().ruleset()) }));
        Ok(())
    }
}
