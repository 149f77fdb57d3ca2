//! `fogline serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};

use super::arguments::{Content, address, speed};
use super::outputs::Outputs;
use super::terminal::{Interruption, Pacer, log_broken_edit, print};
use crate::net::{Server, ServerEvent, ServerKey, ServerOptions, UdpLink};
use crate::sim::{Game, GameError, Save, StateFolder, Watcher};

/// Host a match as a dedicated server
#[derive(Args)]
pub(super) struct Serve {
    #[command(flatten)]
    content: Content,
    /// HOST:PORT, or a port on loopback; port 0 picks a free one
    #[arg(long, value_name = "ADDR", value_parser = address, default_value = "127.0.0.1:7777")]
    listen: SocketAddr,
    /// The seed of the dice; left out, a secret one from the operating system
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Let anyone take a vacant nation, also after the clock has started
    #[arg(long)]
    open_seats: bool,
    /// Start the clock once this many players are in
    #[arg(long, value_name = "N", default_value_t = 0)]
    wait_for: usize,
    /// End the match when it is this many days old
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// The speed
    #[arg(long, value_name = "N", value_parser = speed, default_value_t = 10.0)]
    days_per_second: f64,
    /// Go on from this save, unless the state folder already holds a match
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    /// Keep autosaves and a journal in this folder, and resume the match that it holds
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
    json: bool,
}

pub(super) fn listen(address: SocketAddr, key: &ServerKey) -> Result<UdpLink, GameError> {
    Ok(UdpLink::listen(address, key)
        .map_err(|error| format!("cannot listen on {address}: {error}"))?)
}

impl Serve {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let Self { open_seats, wait_for, days, days_per_second, json, .. } = self;
        // A match does not end because nobody reads what is printed any more.
        let report = |text: String, event: Value| _ = if json { print(event) } else { print(text) };
        let interruption = Interruption::catch();
        let folder = self.state.map(StateFolder::open).transpose()?;
        let mut folder = folder.map(|it| it.autosave_every(self.autosave_days));
        let autosave = folder.as_ref().and_then(StateFolder::autosave);
        let (is_resumed, loaded) = (autosave.is_some(), self.load.filter(|_| autosave.is_none()));
        let save = loaded.as_ref().map(Save::read).transpose()?;
        let (_, builder) = self.content.game::<G>(autosave.or(save.as_ref()))?;
        let builder = self.seed.into_iter().fold(builder, |it, seed| it.seed(seed));
        let link = listen(self.listen, &ServerKey::generate()?)?;
        let mut sim = match (save, &mut folder) {
            (Some(save), _) => builder.load(&save)?,
            (None, Some(folder)) if is_resumed => folder.resume(builder)?,
            (None, _) => builder.build()?,
        };
        let ruleset = sim.ruleset().clone();
        if wait_for > ruleset.factions().len() {
            let seats = ruleset.factions().len();
            return Err(format!("--wait-for is {wait_for}, but the match has {seats} seats").into());
        }
        let (mut writing, address) =
            (self.outputs.start(&mut sim, loaded.as_deref())?, link.local_address());
        if let Some(folder) = folder.as_mut().filter(|_| !is_resumed) {
            folder.save(&mut sim)?;
        }
        report(
            format!("listening on {address}"),
            json!({ "event": "listening", "address": address }),
        );
        if is_resumed {
            let now = sim.now();
            report(
                format!("resumed on {}", now.date()),
                json!({ "event": "resumed", "tick": now.tick().0 }),
            );
        }
        if wait_for == 0 && !open_seats {
            tracing::warn!(
                "the clock starts at once, so nobody can join without --open-seats or --wait-for"
            );
        }

        let pause_for_major_events = self.pause_for_major.map(|it| Duration::from_secs(it.into()));
        let options = ServerOptions {
            days_per_second,
            wait_for,
            open_seats,
            days,
            pause_for_major_events,
            ..Default::default()
        };
        let mut watcher = self.watch.then(Watcher::default);
        let mut server = folder.into_iter().fold(Server::new(sim, link, options), Server::keeping);
        let mut pacer = Pacer::new();
        while !server.is_finished() && !interruption.has_come() {
            writing.update();
            let now = pacer.next();
            match watcher.as_mut().map(|watcher| watcher.update(server.sim_mut(), now)) {
                Some(Ok(true)) => {
                    report("reloaded the scripts".into(), json!({ "event": "reloaded" }))
                }
                Some(Err(error)) => {
                    log_broken_edit(&error);
                    let event =
                        json!({ "event": "reload_failed", "diagnostics": error.diagnostics() });
                    report("the edit was not reloaded".into(), event);
                }
                _ => {}
            }
            for event in server.update(now) {
                let (name, faction, what) = match *event {
                    ServerEvent::Joined(faction) => ("joined", Some(faction), "joined"),
                    ServerEvent::Left(faction) => ("left", Some(faction), "left"),
                    ServerEvent::Repairing(faction) => {
                        ("repairing", Some(faction), "has a wrong copy")
                    }
                    ServerEvent::Repaired(faction) => {
                        ("repaired", Some(faction), "has been repaired")
                    }
                    ServerEvent::Started => ("started", None, "has started"),
                };
                let faction = faction.map(|it| ruleset.faction_name(it));
                let text = format!("{} {what}", faction.unwrap_or("the clock"));
                report(text, json!({ "event": name, "faction": faction }));
            }
        }
        let ending = if server.is_finished() { "finished" } else { "stopped" };
        let closed = server.close(pacer.next());
        writing.finish(server.sim())?;
        closed?;
        let (now, hash) = (server.sim().now(), server.sim().hash().to_string());
        let text = format!("{ending} on {} with hash {hash}", now.date());
        report(text, json!({ "event": ending, "tick": now.tick().0, "hash": hash }));
        Ok(())
    }
}
