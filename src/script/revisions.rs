//! The reloads that a match's scripts have been through, and what saves keep of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sources::{Patch, Sources};
use super::{Names, Scripts};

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
    /// What the state hash covers in place of the latest digest, if that reload was stored in format 1.
    #[serde(default)]
    pub text_digest: Option<[u8; 32]>,
}

impl Revisions {
    pub fn starting(digest: [u8; 32]) -> Self {
        Self { first: digest, later: Vec::new(), originals: BTreeMap::new(), text_digest: None }
    }

    /// Returns these revisions with one more, which `patch` makes of `before`.
    pub fn followed_by(&self, before: &Sources, patch: &Patch, digest: [u8; 32]) -> Self {
        let mut all = Self { text_digest: None, ..self.clone() };
        for name in patch.names() {
            all.originals.entry(name.clone()).or_insert_with(|| before.digest_of(name));
        }
        all.later.push(Revision { digest, changed: patch.names().cloned().collect() });
        all
    }

    pub fn first(&self) -> [u8; 32] {
        self.first
    }

    pub fn latest(&self) -> usize {
        self.later.len()
    }

    #[inline]
    pub fn digest(&self) -> [u8; 32] {
        self.later.last().map_or(self.first, |it| it.digest)
    }

    /// The latest revision whose files have this digest.
    pub fn find(&self, digest: [u8; 32]) -> Option<usize> {
        let later = self.later.iter().rposition(|it| it.digest == digest);
        later.map(|it| it + 1).or((self.first == digest).then_some(0))
    }

    /// Whether `files` has the original text of a file that a reload has changed.
    pub fn is_original(&self, name: &str, files: &Sources) -> bool {
        self.originals.get(name) == Some(&files.digest_of(name))
    }

    /// Converts revisions of format 1, whose digests cover exact texts. The first and the latest get digests
    /// of the scripts' tokens.
    fn upgraded(&self, files: &Sources, digest: [u8; 32]) -> Self {
        let mut all = self.clone();
        match all.later.last_mut() {
            None => all.first = digest,
            Some(last) => {
                all.text_digest = Some(std::mem::replace(&mut last.digest, digest));
                if all.first == files.text_digest() {
                    all.first = files.digests().all;
                }
            }
        }
        all
    }

    /// The names of the files that later revisions changed. A name may repeat.
    pub fn changed_since(&self, revision: usize) -> impl Iterator<Item = &String> {
        self.later.iter().skip(revision).flat_map(|it| &it.changed)
    }
}

/// What a save holds of its match's scripts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredScripts {
    /// The names in order of their ids, which the world's flags and events use.
    names: Vec<Arc<str>>,
    revisions: Revisions,
    patch: Patch,
    /// Whether the patch overrules files that have been edited since.
    #[serde(skip)]
    is_pinned: bool,
    /// Whether the patch has every file of the match, so that any other file must have been added since.
    #[serde(skip)]
    is_whole: bool,
}

impl StoredScripts {
    pub fn of(scripts: &Scripts, names: &Names) -> Self {
        Self {
            names: names.texts().to_vec(),
            revisions: scripts.revisions().clone(),
            patch: scripts.patch_since(0),
            is_pinned: false,
            is_whole: false,
        }
    }

    pub fn digest(&self) -> [u8; 32] {
        self.revisions.digest()
    }

    /// Makes the match's own texts override the files on disk, as a replay needs. `replaced` is what its
    /// later reloads replaced, in order. `copy` has every file, as of the save or of some reload before it.
    pub fn pin(&mut self, replaced: impl Iterator<Item = Patch>, copy: Option<Patch>) {
        (self.is_pinned, self.is_whole) = (true, copy.is_some());
        replaced.chain(copy).for_each(|texts| self.patch.fill_from(texts));
    }

    /// Takes the names of a later state of the same match, which begin with these.
    pub fn take_names_of(&mut self, later: Self) {
        if later.names.starts_with(&self.names) {
            self.names = later.names;
        }
    }

    pub(super) fn names(&self) -> Names {
        Names::of(&self.names)
    }

    /// The part of the patch that applies to `files`. A file that has been edited since the match began keeps
    /// its text on disk, unless the patch is pinned.
    pub(super) fn patch_for(&self, files: &Sources) -> Patch {
        let is_kept = |name: &str| self.is_pinned || self.revisions.is_original(name, files);
        let mut patch = self.patch.filtered(is_kept);
        patch.remove_others(files.names().filter(|_| self.is_whole));
        patch
    }

    /// The revisions of the scripts that `patch` makes of `files`.
    pub(super) fn revisions(&self, files: &Sources, patch: &Patch, digest: [u8; 32]) -> Revisions {
        if digest == self.digest() {
            self.revisions.clone()
        } else if files.patched(patch).text_digest() == self.digest() {
            self.revisions.upgraded(files, digest)
        } else if patch.is_empty() {
            Revisions::starting(digest)
        } else {
            Revisions::starting(files.digests().all).followed_by(files, patch, digest)
        }
    }
}
