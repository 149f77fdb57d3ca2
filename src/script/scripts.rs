//! A match's compiled scripts, and how one revision of them leads to the next.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::definitions::Definitions;
use super::extension::{Edit, pack};
use super::lexicon::Lexicon;
use super::problems::{Problem, ProblemKind};
use super::report::Findings;
use super::revisions::Revisions;
use super::sources::{Digests, Patch, Sources, Stamps};
use super::text::Localisation;
use super::{Diagnostic, Files, Names, ScriptError, Setup, Severity, files, limits};
use crate::ecs::Schema;
use crate::sim::{Extension, GameError};

/// What brings a client's scripts up to date.
#[derive(Serialize, Deserialize)]
pub(super) struct Update {
    patch: Patch,
    /// The digest that the scripts must then have, unless the update only renumbers names.
    digest: Option<[u8; 32]>,
    /// How many of the client's names stay, and those that follow them.
    names: (u32, Vec<Arc<str>>),
}

/// A game's compiled scripts, which worlds and views reach as content. A reload replaces them.
pub struct Scripts {
    pub(super) setup: Arc<Setup>,
    pub(super) sources: Sources,
    /// On a client that has been updated, its own files, to go back to if a new host never had a reload.
    own_sources: Option<Sources>,
    /// These two are worked out when a save or a connection first needs them, since that reads every script again.
    digests: OnceLock<Digests>,
    pub(super) revisions: OnceLock<Revisions>,
    pub(super) lexicon: Lexicon,
    pub(super) definitions: Definitions,
    pub(super) localisation: Localisation,
    pub(super) findings: Findings,
}

impl Scripts {
    pub(super) fn new(
        setup: Arc<Setup>,
        sources: Sources,
        lexicon: Lexicon,
        definitions: Definitions,
        localisation: Localisation,
        findings: Findings,
    ) -> Self {
        let (digests, revisions) = Default::default();
        Self {
            setup,
            sources,
            own_sources: None,
            digests,
            revisions,
            lexicon,
            definitions,
            localisation,
            findings,
        }
    }

    pub(super) fn digests(&self) -> &Digests {
        self.digests.get().unwrap_or_else(|| {
            // Not under the cell's lock, since a thread that waits for rayon takes up other work, which might need it.
            let digests = self.sources.digests();
            self.digests.get_or_init(|| digests)
        })
    }

    #[inline]
    pub(super) fn revisions(&self) -> &Revisions {
        self.revisions.get().unwrap_or_else(|| {
            let first = self.digests().all;
            self.revisions.get_or_init(|| Revisions::starting(first))
        })
    }

    /// The text that `localisation` has for a key, as it is written. [`View::text`](crate::View::text) fills it in.
    pub fn text(&self, key: &str) -> Option<String> {
        self.localisation.text(key)
    }

    /// The names of the effects in a folder of [switches](super::Keywords::switches), apart from
    /// those that are switched off for a fault.
    pub fn switches_in(&self, folder: &str) -> impl Iterator<Item = &str> {
        let family = self.setup.keywords.families.iter().position(|it| it.folder == folder);
        let names = family.into_iter().flat_map(|family| &self.definitions.families[family].1);
        names.filter_map(|&name| Some(&*self.definitions.effects.get(name)?.template))
    }

    /// The files that the scripts were first loaded from.
    pub fn files(&self) -> &Files {
        &self.setup.files
    }

    /// How many reloads have led to these scripts.
    pub fn revision(&self) -> usize {
        self.revisions.get().map_or(0, Revisions::latest)
    }

    /// The patch that gives every file its present text.
    pub(crate) fn copy(&self) -> Patch {
        self.sources.patch_of(self.sources.names())
    }

    /// The entity that scripts call this, such as a tag.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub(crate) fn subject(&self, name: &str) -> Option<super::Subject> {
        self.lexicon.subject(&super::lower_case(name))
    }

    /// The errors, with which a match cannot start.
    pub(crate) fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        let all = self.findings.problems.all.iter().map(|problem| &problem.diagnostic);
        all.filter(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Whether anything happens as an effect of this template starts or ends.
    pub(super) fn has_effect_hooks(&self, template: &str) -> bool {
        let Definitions { controlled, hooks, .. } = &self.definitions;
        controlled.contains_key(template) || hooks.iter().any(|hook| *hook.0 == *template)
    }

    /// The files and folders that the scripts are read from.
    pub(crate) fn paths(&self) -> Vec<String> {
        self.setup.folders().into_iter().chain(self.sources.named_paths()).collect()
    }

    pub(crate) fn stamps(&self, paths: &[String]) -> Stamps {
        Stamps::of(&self.setup.files, paths)
    }

    /// Reads the files again, and returns how they differ.
    pub(crate) fn edits(&self) -> Result<Patch, ScriptError> {
        let folders: Vec<&str> = files::FOLDERS.into_iter().filter(|&it| it != "history").collect();
        let files =
            self.setup.files.relisted(&folders).map_err(|error| ScriptError(vec![error.into()]))?;
        self.patch_to(&files)
    }

    /// The patch from these scripts to those in `files`.
    pub(crate) fn patch_to(&self, files: &Files) -> Result<Patch, ScriptError> {
        Ok(self.sources.patch_to(&self.read(files)?))
    }

    /// The patch from these scripts to those that a save of this match would load with. It is empty if both
    /// have the same digest.
    pub(crate) fn edits_since_start(&self) -> Result<Patch, ScriptError> {
        let files = self.read(&self.setup.files)?;
        let reloaded = self.patch_since(0).filtered(|it| self.revisions().is_original(it, &files));
        let wanted = files.patched(&reloaded);
        let patch = Some(self.sources.patch_to(&wanted)).filter(|it| !it.is_empty());
        Ok(patch.filter(|_| wanted.digests().all != self.digest()).unwrap_or_default())
    }

    fn read(&self, files: &Files) -> Result<Sources, ScriptError> {
        let mut errors = Vec::new();
        let sources = Sources::read(files, &self.setup.folders(), &mut errors);
        if errors.is_empty() { Ok(sources) } else { Err(ScriptError(errors)) }
    }

    /// Compiles these scripts with a patch, and leaves the new names and templates in `schema`.
    fn patched(
        &self,
        schema: &mut Arc<Schema>,
        patch: &Patch,
        names: Names,
    ) -> Result<Self, ScriptError> {
        let compiled = self.setup.clone().compile(
            Arc::make_mut(schema),
            self.sources.patched(patch),
            names,
            None,
        );
        let mut new = compiled.map_err(|error| ScriptError::of("the game", error.to_string()))?;
        new.findings.history_writes = self.findings.history_writes.clone();
        new.revisions = self.revisions().followed_by(&self.sources, patch, new.digest()).into();
        Ok(new)
    }

    /// Compiles these scripts with a patch, and fails if that adds any mistake. With `hashes_text` the state
    /// hash covers their exact texts, as in format 1.
    pub(super) fn reloaded(
        &self,
        schema: &mut Arc<Schema>,
        patch: &Patch,
        hashes_text: bool,
    ) -> Result<Self, ScriptError> {
        let names = schema.content::<Names>().clone();
        let mut new = self.patched(schema, patch, names)?;
        let text_digest = hashes_text.then(|| new.sources.text_digest());
        new.revisions.get_mut().into_iter().for_each(|it| it.text_digest = text_digest);
        if new.patch_since(0).bytes() > limits::PATCH_BYTES {
            let message = format!(
                "reloads have changed over {} MiB of files; restart",
                limits::PATCH_BYTES >> 20
            );
            return Err(ScriptError::of(patch.names().next().map_or("", |name| name), message));
        }
        let mut known = HashMap::<_, usize>::new();
        self.mistakes().for_each(|it| *known.entry(it.identity()).or_default() += 1);
        let mistakes = new.render(new.mistakes().filter(|it| {
            known.get_mut(&it.identity()).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        }));
        if mistakes.is_empty() { Ok(new) } else { Err(ScriptError(mistakes)) }
    }

    fn mistakes(&self) -> impl Iterator<Item = &Problem> {
        self.findings.problems.all.iter().filter(|problem| problem.kind == ProblemKind::Mistake)
    }

    pub(super) fn patch_since(&self, revision: usize) -> Patch {
        self.sources.patch_of(self.revisions().changed_since(revision))
    }

    /// The edit that applies a patch, or `None` if the patch is empty.
    pub(super) fn edit_for(&self, patch: Patch) -> Option<Vec<u8>> {
        let replaced = self.sources.patch_of(patch.names());
        (!patch.is_empty()).then(|| pack(&Edit::Edit(patch, replaced)))
    }

    /// The update for a client that has the files of `revision`, and the first `shared` of the match's names.
    pub(super) fn update_since(&self, revision: usize, names: &Names, shared: u32) -> Update {
        let names = (shared, names.texts()[shared as usize..].to_vec());
        Update { patch: self.patch_since(revision), digest: Some(self.digest()), names }
    }

    /// The update that numbers a client's names as these are numbered.
    pub(super) fn renumbering(names: &Names) -> Update {
        Update { patch: Patch::default(), digest: None, names: (0, names.texts().to_vec()) }
    }

    /// Applies an update on a client. The patch may be relative to the client's current scripts, or to the
    /// files that it first loaded. Returns `None` if nothing changes.
    pub(super) fn apply_update(
        &self,
        schema: &mut Arc<Schema>,
        update: Update,
    ) -> Result<Option<Self>, GameError> {
        let (old, Update { patch, digest, names: (shared, later) }) = (schema.clone(), update);
        let texts = old.content::<Names>().texts();
        if digest.is_none() && later == texts {
            return Ok(None);
        }
        let kept =
            texts.get(..shared as usize).ok_or("the update keeps names that are not there")?;
        let own = self.own_sources.as_ref().unwrap_or(&self.sources);
        let mut attempt = |patch: &Patch| {
            let new = self.patched(schema, patch, Names::of(kept.iter().chain(&later))).ok();
            new.filter(|it| digest.is_none_or(|wanted| it.digest() == wanted))
        };
        let new = attempt(&patch).or_else(|| attempt(&self.sources.patch_to(&own.patched(&patch))));
        let new = new.ok_or("the update does not give the server's scripts")?;
        Ok(Some(Self { own_sources: Some(own.clone()), ..new }))
    }
}

impl Problem {
    /// Identifies a problem across edits that move it: its file, and its message without any position.
    fn identity(&self) -> (&str, String) {
        let mut message = self.diagnostic.message.clone();
        if let Some((start, length)) =
            message.find(" (in ").and_then(|it| Some((it, message[it..].find(')')?)))
        {
            message.replace_range(start..start + length, "");
        }
        (&self.diagnostic.file, message)
    }
}
