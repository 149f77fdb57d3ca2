//! A server's key, the keys that a client has pinned, and passwords.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::home::home;
use crate::net::{Password, PublicKey, ServerKey};
use crate::script::decode;
use crate::sim::{GameError, write_atomically};

/// Starts a secret key's file, so that nobody takes it for the public one.
const SECRET: &str = "SECRET";

fn read_key(path: &Path) -> io::Result<Option<PublicKey>> {
    let text = match path.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Ok(found) if found.len() > 1024 => String::new(),
        _ => decode(&fs::read(path)?).into(),
    };
    let key = text
        .trim()
        .trim_start_matches(SECRET)
        .trim()
        .parse()
        .map_err(|_| io::Error::other("it does not hold 64 hexadecimal digits"));
    key.map(Some)
}

/// The key in this state folder, or else in the user's home. The first server makes it.
pub(super) fn server_key(state: Option<&Path>) -> Result<ServerKey, GameError> {
    let fresh = ServerKey::generate()?;
    let Some(folder) = state.map(Path::to_owned).or_else(home) else { return Ok(fresh) };
    let path = folder.join("server.key");
    // Its digits are written as a public key's are.
    let read =
        || read_key(&path).map_err(|error| format!("cannot read {}: {error}", path.display()));
    if read()?.is_none() {
        let written = fs::create_dir_all(&folder).and_then(|()| {
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            writeln!(file, "{SECRET} {}", PublicKey::from_bytes(fresh.to_bytes()))?;
            file.as_file().sync_all()?;
            Ok(file.persist_noclobber(&path)?)
        });
        if let Some(error) = written.err().filter(|it| it.kind() != ErrorKind::AlreadyExists) {
            tracing::warn!(
                "cannot write {}, so the next run will have another key: {error}",
                path.display()
            );
        }
    }
    Ok(read()?.map_or(fresh, |secret| ServerKey::from_bytes(secret.to_bytes())))
}

/// The file that holds the key which a server proved at first.
pub(super) struct Pin(Option<PathBuf>);

impl Pin {
    pub fn of(server: SocketAddr) -> Self {
        let name =
            server.to_string().replace(|it: char| !it.is_ascii_alphanumeric() && it != '.', "_");
        Self(home().map(|home| home.join("servers").join(name)))
    }

    pub fn read(&self) -> Result<Option<PublicKey>, String> {
        let Some(path) = &self.0 else { return Ok(None) };
        read_key(path)
            .map_err(|error| format!("cannot read {}: {error}; remove it", path.display()))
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

pub(super) fn server_password() -> Result<Password, String> {
    Ok(from_environment("FOGLINE_SERVER_PASSWORD")?.unwrap_or_default())
}

/// Asks nobody.
pub(super) fn quiet_seat_password() -> Result<Password, String> {
    Ok(from_environment("FOGLINE_PASSWORD")?.unwrap_or_default())
}

pub(super) fn seat_password() -> Result<Password, GameError> {
    match from_environment("FOGLINE_PASSWORD")? {
        Some(password) => Ok(password),
        None if io::stdin().is_terminal() && io::stderr().is_terminal() => {
            Ok(rpassword::prompt_password("The seat's password (its first claim sets it): ")?
                .into())
        }
        None => {
            tracing::warn!(
                "FOGLINE_PASSWORD is not set, so this client has no password for its seat"
            );
            Ok(Password::default())
        }
    }
}
