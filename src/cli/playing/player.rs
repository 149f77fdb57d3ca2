//! A player's flags, and the player who sits in a server's own process.

use std::time::Duration;

use clap::Args;

use super::console::Console;
use super::screen::Screen;
use crate::cli::support::keys::{player_key, seat_password};
use crate::cli::support::terminal::Reporter;
use crate::net::{Client, ClientError, Password, Role, Server};
use crate::num::Seed;
use crate::sim::GameError;

/// The flags that say who a client is.
#[derive(Args, Clone)]
pub(crate) struct ClientFlags {
    /// A name for the lobby
    #[arg(long, default_value = "", hide_default_value = true)]
    pub name: String,
    /// Let the AI play the seat, from this client's view
    #[arg(long)]
    bot: bool,
    /// Ask for the seat's password, which opens it from another machine too
    #[arg(long)]
    password: bool,
}

impl ClientFlags {
    pub fn password(&self) -> Result<Password, GameError> {
        seat_password(self.password)
    }

    pub fn apply(&self, client: Client, password: &Password) -> Result<Client, GameError> {
        let client = player_key()?.into_iter().fold(client, Client::with_key);
        let client = client.named(&self.name).with_password(password.clone());
        Ok(if self.bot { client.played_by_ai(Seed::from_os()?) } else { client })
    }
}

/// The flags of the player in a server's own process.
#[derive(Args, Clone)]
pub(crate) struct PlayerFlags {
    /// The nation to play; left out, pick one in the lobby
    #[arg(long = "as", value_name = "TAG")]
    pub faction: Option<String>,
    #[command(flatten)]
    client_flags: ClientFlags,
}

impl PlayerFlags {
    pub fn is_bot(&self) -> bool {
        self.client_flags.bot
    }

    pub fn take_seat(
        self,
        server: &mut Server,
        screen: &mut dyn Screen,
        reporter: Reporter,
    ) -> Result<HostingPlayer, GameError> {
        let ruleset = server.sim().ruleset().clone();
        let named =
            self.faction.map(|tag| ruleset.faction(&tag).ok_or(format!("{tag:?} is no nation")));
        let (named, has_map) = (named.transpose()?, screen.draws(&ruleset));
        let password = self.client_flags.password()?;
        // If a save has several players, nothing says which of them this is.
        let saved = Vec::from_iter(server.sim().seated());
        let seat = named.or(saved.first().copied().filter(|_| has_map && saved.len() == 1));
        if has_map {
            screen.begin(&ruleset, &password)?;
        }
        let client =
            Client::in_role(ruleset, server.local_link(), seat.map_or(Role::Visitor, Role::Player));
        // A page can consent to its own player taking another's seat.
        let client = if has_map { client.waiting_for_consent() } else { client };
        let mut client = self.client_flags.apply(client, &password)?;
        client.set_ready(self.client_flags.bot);
        let console = (!has_map).then(|| Console::open(password, reporter.with_prefix("player_")));
        Ok(HostingPlayer { client: Some(client), console })
    }
}

pub(crate) struct HostingPlayer {
    /// `None` once the player is out of the match, which goes on without them.
    client: Option<Client>,
    console: Option<Console>,
}

impl HostingPlayer {
    /// Updates the player's client. A refusal is an error, since nobody would then be at the screen.
    pub fn update(
        &mut self,
        server: &mut Server,
        screen: &mut dyn Screen,
        now: Duration,
    ) -> Result<(), String> {
        let Some(client) = &mut self.client else {
            screen.idle();
            return Ok(());
        };
        match screen.poll((client, Some(server)), now) {
            Ok(events) => {
                if let Some(console) = &self.console {
                    console.update((client, Some(server)), &events, now);
                }
            }
            Err(ClientError::Refused(refusal)) => return Err(refusal.to_string()),
            Err(error) => {
                tracing::error!("the hosting player is out: {error}");
                self.client = None;
            }
        }
        Ok(())
    }
}
