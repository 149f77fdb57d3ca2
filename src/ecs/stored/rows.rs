//! A match's state as tables of rows, which is how a record holds it. A row is a key and a value in the form
//! that a save gives it, so that it passes through the same migrations.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{SaveProblem, StoredValues, from_message_pack};

/// What a table holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Section {
    /// By key, nothing: the rows are the living entities.
    Entities,
    Component,
    Revealed,
    Levels,
    /// By faction and handle, the entity, and the date and level of any memory.
    Contacts,
    Memory,
    /// By faction, its next handle.
    Handles,
    /// By date and place among that date's timers, the event.
    Timers,
    /// By issuer, how many commands have run.
    Executed,
    /// One row, which counts this tick's rolls and spawns.
    Causes,
    /// One row, of the commands that wait for the next step.
    Waiting,
}

impl Section {
    /// The section whose keys this one shares.
    pub fn keyed_as(self) -> Self {
        match self {
            Self::Component | Self::Revealed | Self::Levels => Self::Entities,
            Self::Memory => Self::Contacts,
            other => other,
        }
    }
}

/// Some rows of one table. A key that has no value is not in the table.
pub(crate) struct Rows {
    pub section: Section,
    pub kind: u16,
    pub keys: Vec<u64>,
    /// The name and version are a component's or an event's, in the sections that have a table for each.
    pub values: StoredValues,
}

impl Rows {
    pub fn new(section: Section, kind: usize, keys: Vec<u64>, values: StoredValues) -> Self {
        Self { section, kind: kind as u16, keys, values }
    }

    /// Rows of the engine's own data.
    pub fn of<T: Serialize>(
        section: Section,
        kind: usize,
        rows: impl Iterator<Item = (u64, Option<T>)>,
    ) -> Self {
        let mut keys = Vec::with_capacity(rows.size_hint().0.max(128));
        let values = StoredValues::plain(rows.map(|(key, value)| {
            keys.push(key);
            value
        }));
        Self::new(section, kind, keys, values)
    }
}

/// A whole table, in order of its keys.
pub(crate) struct Table<'a> {
    pub name: &'a str,
    pub version: u32,
    pub rows: Vec<(u64, &'a [u8])>,
}

impl Table<'_> {
    /// The values for some keys, which must be in order.
    pub fn values_for(&self, keys: &[u64]) -> StoredValues {
        let rows = self
            .rows
            .iter()
            .filter_map(|(key, bytes)| Some((keys.binary_search(key).ok()?, *bytes)));
        StoredValues::packed(self.name, self.version, rows)
    }
}

/// A whole state, by section and kind.
#[derive(Default)]
pub(crate) struct Tables<'a>(pub BTreeMap<(Section, u16), Vec<Table<'a>>>);

impl<'a> Tables<'a> {
    pub fn of(&self, section: Section, kind: usize) -> &[Table<'a>] {
        let found = u16::try_from(kind).ok().and_then(|kind| self.0.get(&(section, kind)));
        found.map_or(&[], |it| it)
    }

    /// Reads a table of the engine's own data.
    pub fn read<T: DeserializeOwned>(
        &self,
        section: Section,
        kind: usize,
    ) -> Result<Vec<(u64, T)>, SaveProblem> {
        let mut rows = Vec::new();
        for &(key, bytes) in self.of(section, kind).first().map_or(&[][..], |it| &it.rows) {
            rows.push((key, from_message_pack(bytes).map_err(|it| unreadable(section, it))?));
        }
        Ok(rows)
    }

    /// Reads a table that has one row.
    pub fn single<T: DeserializeOwned + Default>(
        &self,
        section: Section,
    ) -> Result<T, SaveProblem> {
        Ok(self.read(section, 0)?.pop().map(|it| it.1).unwrap_or_default())
    }
}

fn unreadable(section: Section, cause: String) -> SaveProblem {
    SaveProblem::unusable(format!("its table of {section:?}"), cause)
}
