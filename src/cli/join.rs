//! `fogline join`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;

use super::arguments::{Overrides, address};
use super::outputs::{cannot_write, check_writable};
use super::terminal::{Pacer, print};
use crate::net::{Client, ClientError, ClientStatus, UdpLink};
use crate::num::Seed;
use crate::sim::{Game, GameError, write_atomically};

/// How long a client that is done stays, so that the server hears it go.
const FAREWELL_TIME: Duration = Duration::from_secs(1);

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
    /// Print each event as a line of JSON
    #[arg(long)]
    json: bool,
}

/// Updates a client until its match ends, calling `joined` once it has its view.
pub(super) fn play_to_end(
    client: &mut Client,
    mut joined: impl FnMut(&Client),
) -> Result<(), ClientError> {
    let (mut pacer, mut has_joined) = (Pacer::new(), false);
    let result = loop {
        let result = client.update(pacer.next()).map(drop);
        if !has_joined && matches!(client.status(), ClientStatus::Playing | ClientStatus::Finished)
        {
            has_joined = true;
            joined(client);
        }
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

        let mut printed = Ok(());
        play_to_end(&mut client, |client| {
            let Some(now) = client.view().map(|view| view.now()) else { return };
            printed = if json {
                print(json!({ "event": "joined", "tick": now.tick().0 }))
            } else {
                print(format_args!("joined on {}", now.date()))
            };
        })
        .map_err(|error| format!("{address}, as {faction:?}: {error}"))?;

        let view = client.view().ok_or("the match ended before this client had a seat")?;
        if let Some(path) = &dump {
            write_atomically(path, format!("{}\n", view.to_json()).as_bytes())
                .map_err(|error| cannot_write(path, &error))?;
        }
        printed?;
        if json {
            // A view that differs is an error, and is never mended, so there are no repairs.
            print(json!({ "event": "finished", "tick": view.now().tick().0, "repairs": 0 }))?;
        } else {
            print(format_args!("finished on {}, with the server's view", view.now().date()))?;
        }
        Ok(())
    }
}
