//! `fogline play`.

use std::time::Duration;

use clap::Args;

use super::console::Console;
use super::keys::seat_password;
use super::serve::Serve;
use super::terminal::Reporter;
use crate::net::{Client, ClientError, Password, Role, Server};
use crate::num::Seed;
use crate::sim::{Game, GameError};

/// Host a match that friends can join, and take part in it
#[derive(Args)]
pub(super) struct Play {
    #[command(flatten)]
    serve: Serve,
    /// The nation to play; left out, pick one in the lobby
    #[arg(long = "as", value_name = "TAG")]
    faction: Option<String>,
    #[command(flatten)]
    persona: Persona,
}

/// Who a client is.
#[derive(Args)]
pub(super) struct Persona {
    /// A name for the lobby
    #[arg(long, default_value = "", hide_default_value = true)]
    name: String,
    /// Let the AI play the seat, from this client's view
    #[arg(long)]
    bot: bool,
}

impl Persona {
    pub fn apply(&self, client: Client, password: &Password) -> Result<Client, GameError> {
        let client = client.named(&self.name).with_password(password.clone());
        Ok(if self.bot { client.played_by_ai(Seed::from_os()?) } else { client })
    }
}

/// The client in a server's own process.
pub(super) struct HostingPlayer {
    /// Until it is out of the match, which goes on without it.
    client: Option<Client>,
    console: Console,
}

impl HostingPlayer {
    /// It is an error if the player is refused, since nobody would then be at the console.
    pub fn attend(&mut self, now: Duration) -> Result<(), String> {
        let Some(client) = &mut self.client else { return Ok(()) };
        match client.update(now) {
            Ok(_) => self.console.attend(client),
            Err(ClientError::Refused(refusal)) => return Err(refusal.to_string()),
            Err(error) => {
                tracing::error!("the hosting player is out: {error}");
                self.client = None;
            }
        }
        Ok(())
    }
}

impl Play {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let (Self { mut serve, faction, persona }, password) = (self, seat_password()?);
        serve.wait_for.get_or_insert(1);
        let is_ready = persona.bot;
        serve.host::<G>(|server: &mut Server, reporter: Reporter| {
            let ruleset = server.sim().ruleset().clone();
            let seat =
                faction.map(|tag| ruleset.faction(&tag).ok_or(format!("{tag:?} is no nation")));
            let role = seat.transpose()?.map_or(Role::Visitor, Role::Player);
            let mut client =
                persona.apply(Client::in_role(ruleset, server.local_link(), role), &password)?;
            client.set_ready(is_ready);
            let console = Console::open(password, reporter.with_prefix("player_"));
            Ok(Some(HostingPlayer { client: Some(client), console }))
        })
    }
}
