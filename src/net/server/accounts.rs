//! Who may have which seat. A state folder keeps this as `accounts.json`.

use std::collections::{BTreeMap, VecDeque};
use std::io::{ErrorKind, Read};

use serde::{Deserialize, Serialize};

use crate::ecs::{Faction, SaveProblem};
use crate::net::Role;
use crate::script::decode;
use crate::sim::{ClientMark, InFile, Ruleset, SaveError, StateFolder, write_atomically};

const FILE: &str = "accounts.json";
const FORMAT: u32 = 1;
const LIMIT_MIB: usize = 16;
const GUESTS_KEPT: usize = 256;

/// What the operator has said about a seat's next claim.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Access {
    /// It needs no consent.
    Open,
    /// The same until the clock starts, since it had a player in a save.
    Awaited,
    /// It needs consent, even with the password.
    Barred,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Account {
    /// An argon2 hash.
    pub password: Option<String>,
    pub access: Option<Access>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Accounts {
    format: u32,
    pub has_started: bool,
    /// By the host.
    pub is_paused: bool,
    /// Where the match may have gone on, if this host has stopped.
    pub successor: Option<String>,
    /// By name, which outlives a change of mods.
    seats: BTreeMap<String, Account>,
    /// The clients that the operator has admitted to watch, and which may come back unasked.
    guests: VecDeque<(ClientMark, Role)>,
    #[serde(skip)]
    pub is_unwritten: bool,
    /// The successor's charter is out of date.
    #[serde(skip)]
    pub is_unsent: bool,
}

impl Accounts {
    /// A save has no passwords, so its players' seats are open until the clock starts.
    pub fn of_save(seated: &[Faction], ruleset: &Ruleset) -> Self {
        let open = Account { password: None, access: Some(Access::Awaited) };
        let seats = seated.iter().map(|&it| (ruleset.faction_name(it).into(), open.clone()));
        Self {
            format: FORMAT,
            has_started: !seated.is_empty(),
            seats: seats.collect(),
            ..Self::default()
        }
    }

    pub fn change(&mut self) -> &mut Self {
        (self.is_unwritten, self.is_unsent) = (true, true);
        self
    }

    pub fn seat(&self, name: &str) -> Account {
        self.seats.get(name).cloned().unwrap_or_default()
    }

    pub fn seat_mut(&mut self, name: &str) -> &mut Account {
        self.change().seats.entry(name.into()).or_default()
    }

    pub fn guest(&self, client: ClientMark) -> Option<Role> {
        self.guests.iter().find(|it| it.0 == client).map(|it| it.1)
    }

    pub fn set_guest(&mut self, client: ClientMark, role: Option<Role>) {
        if self.guest(client) != role {
            self.change().guests.retain(|it| it.0 != client);
            self.guests.extend(role.map(|role| (client, role)));
            self.guests.drain(..self.guests.len().saturating_sub(GUESTS_KEPT));
        }
    }

    pub fn read(folder: &StateFolder) -> Result<Option<Self>, SaveError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let (path, mut bytes) = (folder.path().join(FILE), Vec::new());
        let mut read = || {
            match std::fs::File::open(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                file => file?.take((LIMIT_MIB as u64) << 20).read_to_end(&mut bytes)?,
            };
            if bytes.len() == LIMIT_MIB << 20 {
                return Err(SaveProblem::TooLarge { limit_mib: LIMIT_MIB });
            }
            let (text, unusable) = (decode(&bytes), |it| SaveProblem::unusable("the accounts", it));
            match serde_json::from_str::<Header>(&text).map_err(unusable)?.format {
                ..=FORMAT => serde_json::from_str(&text).map(Some).map_err(unusable),
                found => Err(SaveProblem::Newer { found, known: FORMAT }),
            }
        };
        read().in_file(&*path)
    }

    pub fn write_if_changed(&mut self, folder: &StateFolder) -> Result<(), SaveError> {
        if !std::mem::take(&mut self.is_unwritten) {
            return Ok(());
        }
        let (path, text) = (folder.path().join(FILE), serde_json::to_vec_pretty(self));
        write_atomically(&path, &text.expect("accounts always serialize")).in_file(&*path)
    }
}
