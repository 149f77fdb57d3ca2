//! `fogline join`: takes part in a match as a client.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use serde_json::json;

use crate::cli::hosting::listening::Transport;
use crate::cli::hosting::takeover::Takeover;
use crate::cli::playing::client_loop::play_to_end;
use crate::cli::playing::console::Console;
use crate::cli::playing::event_printer::EventPrinter;
use crate::cli::playing::player::ClientFlags;
use crate::cli::playing::screen::{Screen, Terminal};
use crate::cli::support::arguments::{
    Destination, NO_VIEWER, Overrides, ViewerFlags, address, invitation,
};
use crate::cli::support::game::GameLoader;
use crate::cli::support::home::{SeatFiles, rescue};
use crate::cli::support::keys::{Pin, server_password};
use crate::cli::support::outputs::{cannot_write, check_writable, save_or_rescue};
use crate::cli::support::reports::result_json;
use crate::cli::support::signals::Interruption;
use crate::cli::support::terminal::{BackgroundBar, LINGER_TIME, Reporter, join_bar};
use crate::net::{Client, ClientError, ClientEvent, ClientStatus, DisconnectReason};
use crate::net::{Invitation, JoinRefusal, Password, Role, SharedLink};
use crate::sim::{GameError, GameSource, Record, Ruleset, Task, write_atomically};

const CACHE_INTERVAL: Duration = Duration::from_secs(10);

/// Take part in a match until it ends. A seat belongs to this installation's key, and to any FOGLINE_PASSWORD
#[derive(Args)]
#[command(group(ArgGroup::new("role")))]
#[command(group(
    ArgGroup::new("purpose").args(["faction", "lobby", "observe", "standby", "view"]).multiple(true).required(true)
))]
pub(crate) struct Join {
    /// The server: HOST:PORT, a port on loopback, or the invitation that it has printed
    #[arg(value_name = "ADDR", value_parser = invitation)]
    server: Destination,
    /// Reach the server through this relay, in place of any that the invitation names
    #[arg(long, value_name = "URL")]
    relay: Option<String>,
    /// The nation to play
    #[arg(long = "as", value_name = "TAG", group = "role")]
    faction: Option<String>,
    /// Go into the lobby, and pick a nation there
    #[arg(long, group = "role")]
    lobby: bool,
    /// Ask to watch one nation's view, or `all`
    #[arg(long, value_name = "TAG", group = "role")]
    observe: Option<String>,
    /// Ask to hold the whole match, and to take over if the host goes
    #[arg(long, group = "role", conflicts_with = "no_host")]
    standby: bool,
    /// The server's scenario; left out, the built-in one
    #[arg(long, value_name = "DIR")]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    client_flags: ClientFlags,
    #[command(flatten)]
    pub viewer_flags: ViewerFlags,
    /// If the seat needs the operator's consent, wait for it, as --view always does
    #[arg(long)]
    ask: bool,
    /// Show the lobby and the chat, and read lines from stdin
    #[arg(long)]
    console: bool,
    /// How long to look for a host that is lost
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    patience: u32,
    /// In lockstep, show commands at once and run this many ticks ahead of the host
    #[arg(long, value_name = "TICKS", value_parser = clap::value_parser!(u32).range(..=30))]
    run_ahead: Option<u32>,
    /// Where a replica listens in case it takes over; left out, on a free port
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,
    /// Never take over, so that no other player learns this address
    #[arg(long, conflicts_with_all = ["listen", "state"])]
    no_host: bool,
    /// A new state folder, for if it takes over
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// A replica saves the match here at the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Write the view here as JSON when the match ends
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Neither read nor write a cache of the view
    #[arg(long)]
    no_cache: bool,
    /// Print each event as a line of JSON
    #[arg(long)]
    pub json: bool,
}

impl Join {
    /// The server looks up a name that the game lacks, since its rules may have created the faction.
    fn client(&self, ruleset: Ruleset, link: SharedLink) -> Client {
        match (&self.faction, &self.observe) {
            (Some(name), _) => Client::new(ruleset, link, name),
            (_, Some(all)) if all == "all" => Client::in_role(ruleset, link, Role::Overseer),
            (_, Some(name)) => Client::observing(ruleset, link, name),
            _ => Client::in_role(
                ruleset,
                link,
                if self.standby { Role::Standby } else { Role::Visitor },
            ),
        }
    }

    pub fn source(&self) -> GameSource {
        self.overrides.clone().source(self.scenario.clone())
    }

    /// The arguments for joining the lobby at an address that was typed into the page.
    #[cfg(feature = "viewer")]
    pub fn from_page(
        address: &str,
        source: GameSource,
        name: String,
        reporter: Reporter,
    ) -> Result<Self, String> {
        let server = invitation(address.trim()).map_err(|it| format!("{address:?}: {it}"))?;
        let crate::cli::support::arguments::Content { scenario, overrides } = source.into();
        let mut join: Self = crate::cli::support::arguments::parsed(["join", "0", "--view"]);
        join.client_flags.name = name;
        Ok(Self { server, scenario, overrides, json: reporter.is_json, ..join })
    }

    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        if self.viewer_flags.view {
            return Err(NO_VIEWER.into());
        }
        self.take_part(loader, &mut Terminal, None)
    }

    /// Plays the match to its end.
    /// `given_password` is the server's password, if it is not to come from the environment.
    pub fn take_part(
        self,
        loader: GameLoader,
        screen: &mut dyn Screen,
        given_password: Option<Password>,
    ) -> Result<(), GameError> {
        let (Invitation { address, key: invited, .. }, reporter) =
            (self.server.server, Reporter::new(self.json));
        let transport =
            Transport::new(loader, self.relay.as_deref().or(self.server.relay.as_deref()))?;
        let source = self.source();
        let game = loader.load(&source)?;
        let ruleset = game.builder().ruleset()?;
        let pin = Pin::of(address);
        self.dump.iter().chain(&self.save).try_for_each(|path| check_writable(path))?;
        let key = invited.map_or_else(|| pin.read(), |key| Ok(Some(key)))?;
        let (link, own) = transport.connect(Invitation::new(address, key))?;
        let state = (self.state.as_deref(), &source);
        let takeover = (!self.no_host).then(|| {
            Takeover::new((self.listen, own), transport, state, loader.new_hook, reporter)
        });
        let mut takeover = takeover.transpose()?;
        let console = self.console || self.lobby && !self.viewer_flags.view;
        let password = self.client_flags.password()?;
        screen.begin(&ruleset, &password)?;
        let wants_record = screen.draws(&ruleset);
        let client = self.client(ruleset, link);
        let client = if wants_record { client.wanting_record() } else { client };
        let role = client.role();
        let created =
            self.faction.as_ref().or(self.observe.as_ref()).filter(|_| role == Role::Visitor);
        let who =
            created.map_or_else(|| role.describe(client.ruleset()), |name| format!("{name:?}"));
        let files = SeatFiles::new(address, &who);
        let mut client = (self.client_flags.apply(client, &password)?)
            .with_server_password(given_password.map_or_else(server_password, Ok)?)
            .with_patience(Duration::from_secs(self.patience.into()))
            .replicating(move || game.builder().source(&source));
        client = self.run_ahead.into_iter().fold(client, Client::running_ahead);
        client =
            if self.ask || self.viewer_flags.view { client.waiting_for_consent() } else { client };
        // A cache belongs to one role at one address.
        let cache_files = files.as_ref().filter(|_| !self.no_cache);
        client = cache_files
            .and_then(SeatFiles::read_cache)
            .iter()
            .fold(client, |it, cache| it.with_cache(cache));
        let start_caching = |client: &Client| {
            let (files, cache) =
                (cache_files.filter(|_| client.role() == role)?.clone(), client.cache()?);
            Some(Task::start(false, move || files.write_cache(&cache)))
        };

        let console = console.then(|| Console::open(password, reporter));
        let mut printer =
            EventPrinter { reporter, files: files.as_ref(), has_joined: false, is_away: false };
        let (mut bar, interruption) = (BackgroundBar::new(join_bar()), Interruption::catch());
        let (mut caching, mut next_cache, mut is_pinned) = (None, Duration::ZERO, false);
        let mut last = Duration::ZERO;
        let ended = play_to_end(&mut client, screen, |client, events, now| {
            last = now;
            if interruption.is_requested() {
                client.leave();
            }
            // The key of a host that the match has moved to is pinned under its own address.
            is_pinned |= events.iter().any(|it| matches!(it, ClientEvent::Migrated(_)));
            if !is_pinned
                && let Some(key) = client.id().and(client.invitation()).and_then(|it| it.key)
            {
                pin.write(key);
                is_pinned = true;
            }
            if client.status() == ClientStatus::Joining {
                bar.set((client.progress() * 100.0) as u64, "");
            } else if client.status() == ClientStatus::Playing && now >= next_cache {
                next_cache = now + CACHE_INTERVAL;
                bar.finish();
                caching = caching
                    .take()
                    .filter(|it: &Task<()>| !it.is_finished())
                    .or_else(|| start_caching(client));
            }
            events.iter().for_each(|event| printer.print(event, client));
            console.iter().for_each(|console| console.update((client, None), events, now));
            takeover.iter_mut().for_each(|it| it.update(client, events, now));
        });
        bar.finish();
        match client.record().map(|it| Record::with_source(it, Some(&self.source()))) {
            Some(Ok(record)) => screen.keep_record(&record),
            Some(Err(error)) => tracing::warn!("the host's record cannot be read: {error}"),
            None => {}
        }
        let closed = client.server_mut().map_or(Ok(()), |server| server.close(last + LINGER_TIME));
        takeover.iter_mut().for_each(|it| it.stop(&client));
        let sim = client.server().map(|server| server.sim()).or(client.sim());
        let kept = client.server().and_then(|_| screen.autosave_paths()).map(|[save, _]| save);
        // Whoever hosts, or has lost its host, may have the only copy.
        let is_only_copy = match client.server() {
            Some(_) => ended.is_err() && (self.state.is_none() || closed.is_err()),
            None => printer.is_away,
        };
        let is_latest = client.server().is_none_or(|it| it.replaced_by().is_none());
        match (self.save.as_ref().or(kept.as_ref()).filter(|_| is_latest), sim) {
            (Some(path), Some(sim)) => save_or_rescue(sim, path)?,
            (None, Some(sim)) if is_only_copy => {
                rescue(sim, client.server().and_then(|it| it.other_host()))?
            }
            _ => {}
        }
        caching.into_iter().for_each(|it| _ = it.wait());
        start_caching(&client).into_iter().for_each(|it| _ = it.wait());
        closed?;
        if interruption.is_requested() && ended.is_err() {
            return Err("interrupted; the seat is given up".into());
        } else if screen.is_left() {
            return Ok(());
        }
        ended.map_err(|error| format!("{address}, as {who}: {error}{}", advice(&error, &pin)))?;

        let view = client.view();
        if let Some(path) = &self.dump {
            let dump = view.map(|it| it.to_json()).or_else(|| Some(sim?.world().to_json()));
            let dump = dump.ok_or("the match ended before this client had a view to dump")?;
            write_atomically(path, format!("{dump}\n").as_bytes())
                .map_err(|it| cannot_write(path, &it))?;
        }
        if self.save.is_some() && sim.is_none() {
            return Err("only a replica can save the match, and this client was none".into());
        }
        let now = view.map(|it| it.now()).or(sim.map(|it| it.now()));
        let text = now.map_or("finished".into(), |it| {
            format!("finished on {}, as the server has it", it.date())
        });
        let mut keys =
            json!({ "tick": now.map(|it| it.tick().0), "repairs": client.traffic().repairs });
        keys["result"] = result_json(client.ruleset());
        sim.iter().for_each(|sim| keys["hash"] = sim.hash().to_string().into());
        reporter.report("finished", text, keys);
        Ok(())
    }
}

fn advice(error: &ClientError, pin: &Pin) -> String {
    match error {
        ClientError::Disconnected(DisconnectReason::KeyChanged { .. }) => {
            format!(". {}", pin.advice())
        }
        ClientError::Refused(JoinRefusal::Started | JoinRefusal::Barred | JoinRefusal::Owned) => {
            "; wait for it with --ask".into()
        }
        ClientError::Refused(JoinRefusal::WrongPassword) => {
            "; give it with --password or FOGLINE_PASSWORD".into()
        }
        ClientError::Refused(JoinRefusal::WrongServerPassword) => {
            "; set FOGLINE_SERVER_PASSWORD".into()
        }
        _ => String::new(),
    }
}
