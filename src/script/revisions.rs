//! The reloads that a match's scripts have been through, and what saves keep of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sources::{Patch, Sources};
use super::{Names, Scripts};
use crate::ecs::Schema;

/// One state of the scripts in the life of a match.
#[derive(Clone, Serialize, Deserialize)]
struct Revision {
    digest: [u8; 32],
    /// The files that differ from the revision before.
    changed: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Revisions {
    first: [u8; 32],
    later: Vec<Revision>,
    /// For each file that has been changed, the digest of its first text, if it had one.
    originals: BTreeMap<String, Option<[u8; 32]>>,
}

impl Revisions {
    pub fn starting(digest: [u8; 32]) -> Self {
        Self { first: digest, later: Vec::new(), originals: BTreeMap::new() }
    }

    /// These, and then the one that `patch` makes of `before`.
    pub fn followed_by(&self, before: &Sources, patch: &Patch, digest: [u8; 32]) -> Self {
        let mut all = self.clone();
        for name in patch.names() {
            all.originals.entry(name.clone()).or_insert_with(|| before.digest_of(name));
        }
        all.later.push(Revision { digest, changed: patch.names().cloned().collect() });
        all
    }

    pub fn latest(&self) -> usize {
        self.later.len()
    }

    #[inline]
    pub fn digest(&self) -> [u8; 32] {
        self.later.last().map_or(self.first, |it| it.digest)
    }

    /// The latest whose files have this digest.
    pub fn find(&self, digest: [u8; 32]) -> Option<usize> {
        let later = self.later.iter().rposition(|it| it.digest == digest);
        later.map(|it| it + 1).or((self.first == digest).then_some(0))
    }

    pub fn changed_since(&self, revision: usize) -> BTreeSet<&String> {
        self.later.iter().skip(revision).flat_map(|it| &it.changed).collect()
    }
}

/// What a save holds of its match's scripts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredScripts {
    /// In order of their ids, which the world's flags and events use.
    names: Vec<Arc<str>>,
    revisions: Revisions,
    patch: Patch,
    /// Whether the patch overrules files that have been edited since.
    #[serde(skip)]
    is_pinned: bool,
}

impl StoredScripts {
    pub fn of(schema: &Schema) -> Option<Self> {
        let scripts = schema.find_content::<Scripts>()?;
        let (names, revisions) =
            (schema.content::<Names>().texts().to_vec(), scripts.revisions.clone());
        Some(Self { names, revisions, patch: scripts.patch_since(0), is_pinned: false })
    }

    pub fn digest(&self) -> [u8; 32] {
        self.revisions.digest()
    }

    pub fn is_of(&self, schema: &Schema) -> bool {
        schema.find_content::<Scripts>().is_some_and(|it| it.revision() == self.revisions.latest())
            && schema.content::<Names>().texts() == self.names
    }

    /// Insists on the texts that the match had, as a replay must. `undos` are what its later reloads
    /// replaced, in order; by now those are probably gone from the disk.
    pub fn pin(&mut self, undos: impl IntoIterator<Item = Patch>) {
        undos.into_iter().for_each(|undo| self.patch.fill_from(undo));
        self.is_pinned = true;
    }

    pub(super) fn names(&self) -> Names {
        Names::of(&self.names)
    }

    /// The part of its patch that applies to `files`. One that has been edited since the match
    /// began is as its author wants it.
    pub(super) fn patch_for(&self, files: &Sources) -> Patch {
        let is_original =
            |name: &str| self.revisions.originals.get(name) == Some(&files.digest_of(name));
        self.patch.filtered(|name| self.is_pinned || is_original(name))
    }

    /// The revisions of the scripts that `patch` makes of `files`.
    pub(super) fn revisions(&self, files: &Sources, patch: &Patch, digest: [u8; 32]) -> Revisions {
        if digest == self.digest() {
            self.revisions.clone()
        } else if patch.is_empty() {
            Revisions::starting(digest)
        } else {
            Revisions::starting(files.digest()).followed_by(files, patch, digest)
        }
    }
}
