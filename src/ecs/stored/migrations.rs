//! What a game says about its older saves.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::de::DeserializeOwned;

use super::deserializer::Input;

type Upgrade = Box<dyn Fn(&mut Input<'_>) -> Result<Box<dyn Any>, String> + Send + Sync>;

/// A game's migrations, renames and retired names. They are kept in the schema's content.
#[derive(Default)]
pub(crate) struct Migrations {
    /// By the type that each makes, and the version that it reads.
    upgrades: HashMap<(TypeId, u32), Upgrade>,
    pub renamed: BTreeMap<String, String>,
    pub retired: BTreeSet<String>,
}

impl Migrations {
    pub fn add<Old: DeserializeOwned, New: Any>(
        &mut self,
        version: u32,
        upgrade: impl Fn(Old) -> New + Send + Sync + 'static,
    ) {
        let read =
            move |input: &mut Input<'_>| Ok(Box::new(upgrade(input.read()?)) as Box<dyn Any>);
        self.add_erased((TypeId::of::<New>(), version), Box::new(read));
    }

    fn add_erased(&mut self, to_and_from: (TypeId, u32), upgrade: Upgrade) {
        self.upgrades.insert(to_and_from, upgrade);
    }

    /// A type's present version: 1, or one more than the last that it has a migration from.
    pub(super) fn version(&self, of: TypeId) -> u32 {
        let last = self.upgrades.keys().filter(|it| it.0 == of).map(|it| it.1).max();
        last.map_or(1, |version| version.saturating_add(1))
    }

    pub(super) fn upgrade(&self, to: TypeId, version: u32) -> Option<&Upgrade> {
        self.upgrades.get(&(to, version))
    }

    /// Looks a stored name up with `named`, following any renames.
    pub fn find<T>(&self, stored: &str, named: impl Fn(&str) -> Option<T>) -> Option<T> {
        let names = std::iter::successors(Some(stored), |&it| Some(self.renamed.get(it)?));
        names.take(self.renamed.len() + 1).find_map(named)
    }
}
