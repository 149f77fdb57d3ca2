//! `fogline play`.

use std::time::Duration;

use clap::Args;

use super::console::Console;
use super::keys::{player_key, seat_password};
use super::screen::{Screen, Terminal};
use super::serve::Serve;
use super::terminal::Reporter;
use crate::net::{Client, ClientError, Password, Role, Server};
use crate::num::Seed;
use crate::sim::{Game, GameError};

/// Host a match that friends can join, and play it on a map in the browser
#[derive(Args, Clone)]
pub(super) struct Play {
    #[command(flatten)]
    serve: Serve,
    #[command(flatten)]
    player: Player,
    /// Print the map's address, but start no browser
    #[arg(long)]
    no_open: bool,
    /// Have a console in place of the map, as a game or a scenario without one does
    #[arg(long)]
    no_view: bool,
}

/// Who a client is.
#[derive(Args, Clone)]
pub(super) struct Persona {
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

impl Persona {
    pub fn password(&self) -> Result<Password, GameError> {
        seat_password(self.password)
    }

    pub fn apply(&self, client: Client, password: &Password) -> Result<Client, GameError> {
        let client = player_key()?.into_iter().fold(client, Client::with_key);
        let client = client.named(&self.name).with_password(password.clone());
        Ok(if self.bot { client.played_by_ai(Seed::from_os()?) } else { client })
    }
}

/// The player in a server's own process.
#[derive(Args, Clone)]
pub(super) struct Player {
    /// The nation to play; left out, pick one in the lobby
    #[arg(long = "as", value_name = "TAG")]
    faction: Option<String>,
    #[command(flatten)]
    persona: Persona,
}

impl Player {
    pub fn is_bot(&self) -> bool {
        self.persona.bot
    }

    pub fn sit(
        self,
        server: &mut Server,
        screen: &mut dyn Screen,
        reporter: Reporter,
    ) -> Result<HostingPlayer, GameError> {
        let ruleset = server.sim().ruleset().clone();
        let named =
            self.faction.map(|tag| ruleset.faction(&tag).ok_or(format!("{tag:?} is no nation")));
        let (named, has_map) = (named.transpose()?, screen.draws(&ruleset));
        let password = self.persona.password()?;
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
        let mut client = self.persona.apply(client, &password)?;
        client.set_ready(self.persona.bot);
        let console = (!has_map).then(|| Console::open(password, reporter.with_prefix("player_")));
        Ok(HostingPlayer { client: Some(client), console })
    }
}

pub(super) struct HostingPlayer {
    /// Until it is out of the match, which goes on without it.
    client: Option<Client>,
    console: Option<Console>,
}

impl HostingPlayer {
    /// It is an error if the player is refused, since nobody would then be at the screen.
    pub fn attend(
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
            Ok(events) => self.console.iter().for_each(|console| console.attend(client, &events)),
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
        #[cfg(feature = "viewer")]
        if !self.no_view {
            let opening = (Reporter::new(self.serve.json), !self.no_open);
            return super::browser::Browser::run::<G>(&self, opening, |it| {
                self.clone().host::<G>(it)
            });
        }
        self.host::<G>(&mut Terminal)
    }

    pub fn host<G: Game>(self, screen: &mut dyn Screen) -> Result<(), GameError> {
        self.serve.host::<G>(screen, Some(self.player))
    }
}

/// What a page asks for.
#[cfg(feature = "viewer")]
impl Play {
    pub fn of(source: crate::sim::GameSource, is_json: bool) -> Self {
        let mut play: Self = super::arguments::parsed(["play"]);
        (play.serve.content, play.serve.json) = (source.into(), is_json);
        play
    }

    pub fn source(&self) -> crate::sim::GameSource {
        self.serve.content.clone().source()
    }

    pub fn again(&self, save: Option<std::path::PathBuf>, is_public: bool) -> Self {
        let player = Player { faction: None, ..self.player.clone() };
        Self { serve: self.serve.again(save, is_public), player, ..*self }
    }
}
