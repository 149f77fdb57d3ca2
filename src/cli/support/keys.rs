//! A server's key, a player's, the keys that a client has pinned, and passwords.

use std::io;

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::home::home;
use crate::net::{Address, Password, PlayerKey, PublicKey, ServerKey, key_file};
use crate::sim::{GameError, write_atomically};

/// Reads the secret in a file of this folder, or creates it. Returns `None` if it cannot be created.
fn load_secret(folder: Option<PathBuf>, name: &str) -> io::Result<Option<[u8; 32]>> {
    let Some(path) = folder.map(|it| it.join(name)) else { return Ok(None) };
    match key_file::load_or_create(&path) {
        Err(error) if !path.exists() => {
            tracing::warn!("the next run will have another key: {error}");
            Ok(None)
        }
        secret => secret.map(Some),
    }
}

/// The key in this state folder, or else in the user's home. The first server makes it.
pub(crate) fn server_key(state: Option<&Path>) -> io::Result<ServerKey> {
    let kept = load_secret(state.map(Path::to_owned).or_else(home), "server.key")?;
    kept.map_or_else(ServerKey::generate, |secret| Ok(ServerKey::from_bytes(secret)))
}

/// The key in the user's home. The first client makes it.
pub(crate) fn player_key() -> io::Result<Option<PlayerKey>> {
    Ok(load_secret(home(), "player.key")?.map(PlayerKey::from_bytes))
}

/// The file that pins a server's key: the key that the server had when it was first joined.
pub(crate) struct Pin(Option<PathBuf>);

impl Pin {
    pub fn of(server: Address) -> Self {
        let name =
            server.to_string().replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
        Self(home().map(|home| home.join("servers").join(name)))
    }

    pub fn read(&self) -> Result<Option<PublicKey>, String> {
        let Some(path) = &self.0 else { return Ok(None) };
        let pinned = key_file::read(path).map_err(|error| format!("{error}; remove it"))?;
        Ok(pinned.map(PublicKey::from_bytes))
    }

    pub fn write(&self, key: PublicKey) {
        let Some(path) = self.0.as_ref().filter(|_| self.read() != Ok(Some(key))) else { return };
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        if let Err(error) =
            made.and_then(|()| write_atomically(path, format!("{key}\n").as_bytes()))
        {
            tracing::warn!(
                "the server's key is not pinned: cannot write {}: {error}",
                path.display()
            );
        }
    }

    pub fn advice(&self) -> String {
        let removal = self.0.iter().map(|path| format!(", or remove {}", path.display()));
        format!(
            "Someone may be posing as the server. If its operator has changed the key, join by the new invitation{}",
            String::from_iter(removal)
        )
    }
}

fn from_environment(name: &str) -> Result<Option<Password>, String> {
    let text =
        env::var_os(name).map(|it| it.into_string().map_err(|_| format!("{name} is not Unicode")));
    Ok(text.transpose()?.map(Password::from))
}

pub(crate) fn server_password() -> Result<Password, String> {
    Ok(from_environment("FOGLINE_SERVER_PASSWORD")?.unwrap_or_default())
}

/// The seat's password: from a prompt if `asks`, and otherwise from the environment.
pub(crate) fn seat_password(asks: bool) -> Result<Password, GameError> {
    match asks {
        true => prompt("The seat's password: "),
        false => Ok(from_environment("FOGLINE_PASSWORD")?.unwrap_or_default()),
    }
}

/// The new password for `admin password`: from the environment, or else from a prompt.
pub(crate) fn new_server_password() -> Result<Password, GameError> {
    from_environment("FOGLINE_SERVER_PASSWORD")?
        .map_or_else(|| prompt("The server's password: "), Ok)
}

fn prompt(question: &str) -> Result<Password, GameError> {
    let typed = rpassword::prompt_password(question);
    Ok(typed.map_err(|error| format!("cannot ask for the password: {error}"))?.into())
}
