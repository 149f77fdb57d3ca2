//! A digest of each named part of a game, so that an error can say in which parts two games differ.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Ruleset;
use crate::ecs::{BitWriter, Field, SharedSort, Span};

/// A short digest of each part, by its name.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct PartDigests(BTreeMap<String, u64>);

impl PartDigests {
    pub fn add(&mut self, name: impl Into<String>, identity: &[u8]) {
        let digest = self.0.entry(name.into()).or_default();
        let hash = blake3::Hasher::new().update(&digest.to_le_bytes()).update(identity).finalize();
        *digest = u64::from_le_bytes(*hash.as_bytes().first_chunk().expect("a hash is longer"));
    }

    fn add_value(&mut self, name: impl Into<String>, value: &impl Field) {
        let mut out = BitWriter::default();
        value.write(Span::ANY, &mut out);
        self.add(name, &out.into_bytes());
    }

    /// The sorted names of the parts that only one side has, or whose digests differ.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let names = self.0.keys().chain(other.0.keys());
        let mut names = Vec::from_iter(names.filter(|&it| self.0.get(it) != other.0.get(it)));
        names.shared_sort_by(Ord::cmp);
        names.dedup();
        names.into_iter().cloned().collect()
    }
}

impl Ruleset {
    /// The parts that the fingerprint covers. `with_hidden` adds the components that are never sent, which
    /// the layout's digest covers too.
    pub(crate) fn rule_parts(&self, with_hidden: bool) -> PartDigests {
        let (mut parts, schema) = (PartDigests::default(), &*self.schema);
        parts.add_value("the factions", &schema.scenario_factions().to_vec());
        let settings = self.settings().iter().map(|it| (it.key.to_owned(), it.allowed.to_owned()));
        parts.add_value("the settings", &Vec::from_iter(settings));
        parts.add_value("the levels", &schema.levels);
        for kind in &schema.kinds {
            parts.add_value(
                format!("kind {}", kind.name),
                &(schema.scenario_names(kind).len() as u32, kind.floor.0),
            );
        }
        for it in schema.components.iter().filter(|it| with_hidden || it.shown_index.is_some()) {
            parts
                .add_value(format!("component {}", it.name), &(it.shape.layout, it.fog.thresholds));
        }
        for command in self.commands.all() {
            parts.add_value(format!("command {}", command.name), &command.layouts);
        }
        parts
    }

    pub(crate) fn extension_parts(&self) -> PartDigests {
        let mut parts = PartDigests::default();
        for (name, extension) in self.named_extensions() {
            let mut digests = extension.part_digests();
            digests.extend(digests.is_empty().then(|| (name.into(), extension.digest())));
            digests.into_iter().for_each(|(name, digest)| parts.add(name, &digest));
        }
        parts
    }
}
