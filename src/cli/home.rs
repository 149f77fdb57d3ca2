//! What a client keeps on disk: caches of its views, and dumps of its repairs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::sim::write_atomically;

/// In each folder, older files than these are removed.
const FILES_KEPT: usize = 32;

/// `FOGLINE_HOME`, or else `.fogline` in the user's home.
pub(super) fn home() -> Option<PathBuf> {
    let given = std::env::var_os("FOGLINE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    given.or_else(|| Some(std::env::home_dir()?.join(".fogline")))
}

/// One seat's files.
pub(super) struct SeatFiles {
    home: PathBuf,
    name: String,
}

impl SeatFiles {
    /// A cache is offered only to the address that it came from, since its digests tell of its contents.
    pub fn new(server: std::net::SocketAddr, faction: &str) -> Option<Self> {
        let name = blake3::hash(format!("{server} {}", faction.to_lowercase()).as_bytes()).to_hex()
            [..16]
            .into();
        Some(Self { home: home()?, name })
    }

    pub fn read_cache(&self) -> Option<Vec<u8>> {
        let path = self.home.join("caches").join(&self.name);
        path.metadata()
            .ok()
            .filter(|it| it.is_file() && it.len() < 1 << 30)
            .and_then(|_| fs::read(path).ok())
    }

    pub fn write_cache(&self, cache: &[u8]) {
        self.write("caches", &self.name, cache);
    }

    pub fn write_dumps(&self, tick: u32, extension: &str, [client, server]: [&[u8]; 2]) {
        let paths = [("client", client), ("server", server)].map(|(side, dump)| {
            self.write("repairs", &format!("{}-{tick}-{side}.{extension}", self.name), dump)
        });
        if let [Some(client), Some(server)] = paths {
            tracing::warn!("to see what was wrong, run: fogline diff {client:?} {server:?}");
        }
    }

    /// A replica may have the only copy of a match whose host has gone.
    pub fn write_rescue(&self, tick: u32, save: &[u8]) {
        if let Some(path) = self.write("rescued", &format!("{}-{tick}.fog", self.name), save) {
            tracing::warn!("to go on with the match, run: fogline serve --load {path:?}");
        }
    }

    /// A match goes on without these files, so a failure is only logged.
    fn write(&self, folder: &str, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        let folder = self.home.join(folder);
        let path = folder.join(name);
        let written = fs::create_dir_all(&folder)
            .and_then(|()| write_atomically(&path, bytes))
            .and_then(|()| tidy(&folder));
        written
            .map_err(|error| tracing::warn!("cannot write {}: {error}", path.display()))
            .ok()
            .map(|()| path)
    }
}

fn tidy(folder: &Path) -> io::Result<()> {
    let is_ours = |entry: &fs::DirEntry| {
        entry
            .file_name()
            .as_encoded_bytes()
            .first_chunk::<16>()
            .is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit))
    };
    let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut files =
        Vec::from_iter(fs::read_dir(folder)?.flatten().filter(is_ours).filter_map(dated));
    files.sort();
    // Another client may be removing the same ones.
    files.iter().rev().skip(FILES_KEPT).for_each(|(_, path)| _ = fs::remove_file(path));
    Ok(())
}
