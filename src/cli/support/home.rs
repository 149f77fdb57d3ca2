//! What is kept in the user's home: caches of views, dumps of repairs, and matches that have no other save.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::terminal::program;
use crate::ecs::SharedSort;
use crate::net::Invitation;
use crate::sim::{GameError, Sim, write_atomically};

/// How many of the newest files are kept in each folder.
const FILES_KEPT: usize = 32;

/// `FOGLINE_HOME`, or else `.fogline` in the user's home.
pub(crate) fn home() -> Option<PathBuf> {
    let given = std::env::var_os("FOGLINE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    given.or_else(|| Some(std::env::home_dir()?.join(".fogline")))
}

/// Saves a match of which this process may have the only copy. `other_host` is where it may have gone on.
pub(crate) fn rescue(sim: &Sim, other_host: Option<Invitation>) -> Result<(), GameError> {
    let home = home().ok_or("the match is not saved: there is no home folder; set FOGLINE_HOME")?;
    let save = sim.save()?;
    let name = format!("{:.16}-{}.fog", save.hash().to_string(), sim.now().tick().0);
    let path = write_in(&home.join("rescued"), &name, &save.to_bytes()?)
        .map_err(|error| format!("the match is not saved: {error}"))?;
    match other_host {
        None => tracing::warn!("to go on with the match, run: {} serve --load {path:?}", program()),
        Some(host) => tracing::warn!(
            "the match should be going on at {}. Only if it is not, run: {} serve --load {path:?}",
            host.address,
            program()
        ),
    }
    Ok(())
}

fn write_in(folder: &Path, name: &str, bytes: &[u8]) -> Result<PathBuf, String> {
    let path = folder.join(name);
    let written = fs::create_dir_all(folder)
        .and_then(|()| write_atomically(&path, bytes))
        .and_then(|()| prune(folder));
    written.map_err(|error| format!("cannot write {}: {error}", path.display())).map(|()| path)
}

/// The cache and the repair dumps of one seat on one server.
#[derive(Clone)]
pub(crate) struct SeatFiles {
    home: PathBuf,
    name: String,
}

impl SeatFiles {
    /// A cache is offered only to the address that it came from, since its digests reveal its contents.
    pub fn new(server: crate::net::Address, faction: &str) -> Option<Self> {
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
            tracing::warn!("to see what was wrong, run: {} diff {client:?} {server:?}", program());
        }
    }

    /// A match goes on without these files, so a failure is only logged.
    fn write(&self, folder: &str, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        write_in(&self.home.join(folder), name, bytes).inspect_err(|it| tracing::warn!("{it}")).ok()
    }
}

fn prune(folder: &Path) -> io::Result<()> {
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
    files.shared_sort_by(Ord::cmp);
    // Another client may be removing the same ones.
    files.iter().rev().skip(FILES_KEPT).for_each(|(_, path)| _ = fs::remove_file(path));
    Ok(())
}
