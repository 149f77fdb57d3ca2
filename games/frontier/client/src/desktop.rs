//! Starting on a desktop: the command line, the player's key, and the folder of a hosted match.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use bevy::prelude::App;
use bevy_fogline::Session;
use clap::Parser;
use fogline::net::{Client, PlayerKey, Role, Server, ServerKey, ServerOptions, UdpLink};
use fogline::{Faction, Game, GameError, GameSource, Sim, StateFolder};
use frontier::Frontier;

/// Plays Frontier. By default it hosts, and goes on with the last match if that has not ended
#[derive(Parser)]
struct Flags {
    /// Join the match at HOST:PORT, or at KEY@HOST:PORT as its host's invitation says
    #[arg(long, value_name = "INVITATION")]
    join: Option<String>,
    /// Where to wait for friends, such as 0.0.0.0:7777
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0", conflicts_with = "join")]
    listen: SocketAddr,
    /// Put the last match aside, and host a new one
    #[arg(long, conflicts_with = "join")]
    new: bool,
    /// The seed of a new match; left out, a secret one
    #[arg(long, value_name = "N", conflicts_with = "join")]
    seed: Option<u64>,
    /// Your name in the lobby
    #[arg(long, default_value = "")]
    name: String,
    /// A folder of scripts to lay over the game's; may be repeated
    #[arg(long = "mod", value_name = "DIR")]
    mods: Vec<PathBuf>,
    /// Where keys and matches are kept [default: `frontier` in the user's data folder]
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
}

pub fn add(_: &mut App) {}

pub fn report(error: &str) {
    eprintln!("error: {error}");
}

pub fn start() -> Result<Session, GameError> {
    let flags = Flags::parse();
    let home = flags.home.clone().or_else(|| Some(dirs::data_dir()?.join("frontier")));
    let home = home.ok_or("there is no data folder; give --home")?;
    let mut source = GameSource::default();
    source.mods.clone_from(&flags.mods);
    let (game, key) =
        (Frontier::load(&source)?, PlayerKey::load_or_create(home.join("player.key"))?);
    let introduce = |client: Client| client.with_key(key).named(&flags.name).waiting_for_consent();
    Ok(match &flags.join {
        Some(invitation) => Session::join(introduce(Client::in_role(
            game.builder().ruleset()?,
            dial(invitation)?,
            Role::Visitor,
        ))),
        None => Session::host_with(host(&game, &flags, &home)?, |server| {
            // Nothing says which of several players of a resumed match this is.
            let role = match Vec::from_iter(server.sim().seated())[..] {
                [] => Role::Player(Faction::new(0)),
                [only] => Role::Player(only),
                _ => Role::Visitor,
            };
            introduce(Client::in_role(server.sim().ruleset().clone(), server.local_link(), role))
        }),
    })
}

fn dial(invitation: &str) -> Result<UdpLink, GameError> {
    let (key, place) = invitation
        .trim()
        .split_once('@')
        .map_or((None, invitation.trim()), |it| (Some(it.0), it.1));
    let found =
        place.to_socket_addrs().map_err(|error| format!("{place}: {error}; write HOST:PORT"))?;
    let address =
        found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| format!("{place} has no address"))?;
    Ok(UdpLink::connect(address, key.map(str::parse).transpose()?)?)
}

fn host(game: &Frontier, flags: &Flags, home: &Path) -> Result<Server, GameError> {
    let key = ServerKey::load_or_create(home.join("server.key"))?;
    let link = UdpLink::listen(flags.listen, &key)
        .map_err(|error| format!("cannot listen on {}: {error}", flags.listen))?;
    let (folder, sim) = open_match(game, flags, &home.join("match"))?;
    let mut options = ServerOptions::default();
    options.wait_for = usize::MAX;
    let mut server = Server::new(sim, link, options);
    server.keep_in(folder)?;
    server.invitation().inspect(|it| println!("the invitation is {it}"));
    Ok(server)
}

/// Resumes the match in the folder, or else begins one. An earlier match is renamed, and never deleted.
fn open_match(
    game: &Frontier,
    flags: &Flags,
    path: &Path,
) -> Result<(StateFolder, Sim), GameError> {
    let mut folder = StateFolder::open(path)?;
    if folder.autosave().is_some() {
        let resumed = (!flags.new).then(|| folder.resume(game.builder())).transpose();
        let resumed = resumed.map_err(|error| format!("{error}; --new puts that match aside"))?;
        if let Some(sim) = resumed.filter(|it| it.ruleset().result().is_none()) {
            return Ok((folder, sim));
        }
        drop(folder);
        std::fs::rename(path, path.with_extension(UNIX_EPOCH.elapsed()?.as_millis().to_string()))?;
        folder = StateFolder::open(path)?;
    }
    let mut sim =
        flags.seed.into_iter().fold(game.builder(), |it, seed| it.seed(seed)).build_for_lobby()?;
    folder.save(&mut sim)?;
    Ok((folder, sim))
}
