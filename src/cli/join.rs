//! `fogline join`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::arguments::{Overrides, address};
use super::home::SeatFiles;
use super::outputs::{cannot_write, check_writable};
use super::terminal::{Interruption, Pacer, print};
use crate::net::{Client, ClientError, ClientEvent, ClientStatus, UdpLink};
use crate::num::Seed;
use crate::sim::{Game, GameError, write_atomically};

/// How long a client that is done stays, so that the server hears it go.
const FAREWELL_TIME: Duration = Duration::from_secs(1);
const CACHE_INTERVAL: Duration = Duration::from_secs(10);

/// Take a seat in a match, and keep its view until the match ends
#[derive(Args)]
pub(super) struct Join {
    /// The server: HOST:PORT, or a port on loopback
    #[arg(value_name = "ADDR", value_parser = address)]
    address: SocketAddr,
    /// The nation to play
    #[arg(long = "as", value_name = "TAG")]
    faction: String,
    /// The server's scenario; left out, the built-in one
    #[arg(long, value_name = "DIR")]
    scenario: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// Let the AI play the seat, from this client's view
    #[arg(long)]
    bot: bool,
    /// Write the view here as JSON when the match ends
    #[arg(long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Neither read nor write a cache of the view
    #[arg(long)]
    no_cache: bool,
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

/// Updates a client until its match ends, and gives it to `watch` after each update.
pub(super) fn play_to_end(
    client: &mut Client,
    mut watch: impl FnMut(&mut Client, Duration),
) -> Result<(), ClientError> {
    let mut pacer = Pacer::new();
    let result = loop {
        let now = pacer.next();
        let result = client.update(now).map(drop);
        watch(client, now);
        if result.is_err() || client.status() == ClientStatus::Finished {
            break result;
        }
    };
    let deadline = pacer.next() + FAREWELL_TIME;
    while let Some(now) = Some(pacer.next()).filter(|&now| now < deadline && client.is_connected())
    {
        _ = client.update(now);
    }
    result
}

impl Join {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let Self { address, faction, dump, json, .. } = self;
        let ruleset = self.overrides.load::<G>(self.scenario)?.builder().ruleset()?;
        dump.iter().try_for_each(|path| check_writable(path))?;
        let link = UdpLink::connect(address, None)
            .map_err(|error| format!("cannot reach {address}: {error}"))?;
        let mut client = Client::new(ruleset, link, &faction);
        if self.bot {
            client = client.played_by_ai(Seed::from_os()?);
        }

        let files = SeatFiles::new(address, &faction);
        let cache_files = files.as_ref().filter(|_| !self.no_cache);
        client = cache_files
            .and_then(SeatFiles::read_cache)
            .iter()
            .fold(client, |it, cache| it.with_cache(cache));
        let keep_cache = |client: &Client| {
            if let (Some(files), Some(cache)) = (cache_files, client.cache()) {
                files.write_cache(&cache);
            }
        };

        let (mut printed, mut next_cache, interruption) = (Ok(()), None, Interruption::catch());
        let ended = play_to_end(&mut client, |client, time| {
            if interruption.has_come() {
                client.leave();
            }
            let has_joined =
                matches!(client.status(), ClientStatus::Playing | ClientStatus::Finished);
            let Some(now) = client.view().filter(|_| has_joined).map(|view| view.now()) else {
                return;
            };
            let is_first = next_cache.is_none();
            if next_cache.is_none_or(|due| time >= due) {
                next_cache = Some(time + CACHE_INTERVAL);
                keep_cache(client);
            }
            let mut report =
                |text: String, event| printed = if json { print(event) } else { print(text) };
            if is_first {
                let bytes = client.traffic().join_bytes;
                report(
                    format!("joined on {}", now.date()),
                    json!({ "event": "joined", "tick": now.tick().0, "bytes": bytes }),
                );
            }
            for event in client.events() {
                let ClientEvent::Repaired(repair) = event else { continue };
                files.iter().for_each(|files| files.write_repair(now.tick().0, repair));
                report(
                    format!("repaired on {}", now.date()),
                    json!({ "event": "repaired", "tick": now.tick().0 }),
                );
            }
        });
        keep_cache(&client);
        if interruption.has_come() && ended.is_err() {
            return Err("interrupted; the seat is given up".into());
        }
        ended.map_err(|error| format!("{address}, as {faction:?}: {error}"))?;

        let view = client.view().ok_or("the match ended before this client had a seat")?;
        if let Some(path) = &dump {
            write_atomically(path, format!("{}\n", view.to_json()).as_bytes())
                .map_err(|error| cannot_write(path, &error))?;
        }
        printed?;
        if json {
            print(
                json!({ "event": "finished", "tick": view.now().tick().0, "repairs": client.traffic().repairs }),
            )?;
        } else {
            print(format_args!("finished on {}, with the server's view", view.now().date()))?;
        }
        Ok(())
    }
}
