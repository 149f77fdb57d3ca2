//! A server's state folder: the journal, and `accounts.json`, which holds all else that outlasts a restart.

use std::collections::BTreeMap;
use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use super::accounts::{Access, Accounts};
use super::clock::ClockSettings;
use super::succession::SuccessionRecord;
use super::turns::TurnRecord;
use crate::ecs::SaveProblem;
use crate::sim::{InFile, SaveError, Sim, StateFolder, read_text, write_atomically};

const FILE: &str = "accounts.json";
const FORMAT: u32 = 2;
const LIMIT_MIB: usize = 16;

/// The state that a server keeps beside the match itself.
#[derive(Serialize, Deserialize)]
pub(super) struct HostState {
    pub accounts: Accounts,
    pub clock: ClockSettings,
    pub succession: SuccessionRecord,
    #[serde(default)]
    pub turn: TurnRecord,
}

/// A value that changes whenever the [`HostState`] does, and is cheap to make and compare.
pub(super) type Revision = (u64, ClockSettings, u64, u64);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    contents: T,
}

/// `accounts.json` in format 1. Its guests are not read: they used an earlier protocol, and cannot
/// reconnect.
#[derive(Deserialize)]
struct Format1 {
    has_started: bool,
    is_paused: bool,
    seats: BTreeMap<String, Format1Account>,
}

#[derive(Deserialize)]
struct Format1Account {
    password: Option<String>,
    access: Option<Format1Access>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format1Access {
    Open,
    /// A loaded seat that anyone could claim until the start. Having no owner, it now needs consent.
    Awaited,
    Barred,
}

impl Format1 {
    fn upgrade(self, clock: ClockSettings) -> HostState {
        let mut accounts = Accounts::default();
        if self.has_started {
            accounts.note_start();
        }
        for (name, Format1Account { password, access }) in self.seats {
            let account = accounts.seat_mut(&name);
            account.owner.password = password;
            account.access = match access {
                Some(Format1Access::Open) => Some(Access::Open),
                Some(Format1Access::Barred) => Some(Access::Barred),
                Some(Format1Access::Awaited) | None => None,
            };
        }
        let clock = ClockSettings { is_paused: self.is_paused, ..clock };
        HostState {
            accounts,
            clock,
            succession: SuccessionRecord::default(),
            turn: TurnRecord::default(),
        }
    }
}

/// Reads `accounts.json`; `None` in a new folder. `clock` supplies the settings that an older format lacks.
fn read(folder: &StateFolder, clock: ClockSettings) -> Result<Option<HostState>, SaveError> {
    let path = folder.path().join(FILE);
    let read = || {
        let text = match read_text(&path, (LIMIT_MIB as u64) << 20) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                return Err(SaveProblem::TooLarge { limit_mib: LIMIT_MIB });
            }
            text => text?,
        };
        let state = serde_json::from_str(&text).and_then(|it: Versioned<()>| match it.format {
            ..=1 => serde_json::from_str(&text).map(|it: Format1| Ok(it.upgrade(clock))),
            FORMAT => serde_json::from_str(&text).map(Ok),
            found => Ok(Err(SaveProblem::Newer { found, known: FORMAT })),
        });
        state.map_err(|error| SaveProblem::unusable("the accounts", error))?.map(Some)
    };
    read().in_file(&*path)
}

/// A server's access to its state folder. Without a folder, writes do nothing.
#[derive(Default)]
pub(super) struct Storage {
    folder: Option<StateFolder>,
    written: Option<Revision>,
    /// Whether the server was given a folder. This stays set after a failed write, since the folder can
    /// still be resumed.
    is_resumable: bool,
    failure: Option<SaveError>,
}

impl Storage {
    /// Takes a folder into use, and returns the host state that it holds.
    pub fn open(
        &mut self,
        folder: StateFolder,
        clock: ClockSettings,
    ) -> Result<Option<HostState>, SaveError> {
        let stored = read(&folder, clock)?;
        *self = Self { folder: Some(folder), is_resumable: true, ..Self::default() };
        Ok(stored)
    }

    pub fn folder_mut(&mut self) -> Option<&mut StateFolder> {
        self.folder.as_mut()
    }

    pub fn is_resumable(&self) -> bool {
        self.is_resumable
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Writes the steps since the last call. With `syncs` it waits until they are on the disk.
    pub fn write_journal(&mut self, sim: &mut Sim, syncs: bool, is_inline: bool) {
        let written = self.folder.as_mut().map(|it| it.append(sim, syncs, is_inline));
        self.note(written.unwrap_or(Ok(())));
    }

    pub fn is_behind(&self, revision: Revision) -> bool {
        self.folder.is_some() && self.written != Some(revision)
    }

    pub fn write_state(&mut self, state: HostState, revision: Revision) {
        let Some(folder) = &self.folder else { return };
        let text = serde_json::to_vec_pretty(&Versioned { format: FORMAT, contents: state });
        let path = folder.path().join(FILE);
        self.written = Some(revision);
        self.note(write_atomically(&path, &text.expect("it always serializes")).in_file(&*path));
    }

    fn note(&mut self, written: Result<(), SaveError>) {
        if let Err(error) = written {
            (self.folder, self.failure) = (None, Some(error));
        }
    }

    /// Releases the folder, after a last autosave of `sim` if that is given. Returns any earlier write's
    /// error.
    pub fn close(&mut self, sim: Option<&mut Sim>) -> Result<(), SaveError> {
        let saved = self.folder.take().zip(sim).map_or(Ok(()), |(mut it, sim)| it.save(sim));
        self.failure.take().map_or(saved, Err)
    }
}
