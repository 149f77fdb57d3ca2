//! A match's compiled scripts, and how one revision of them leads to the next.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::definitions::Definitions;
use super::lexicon::Lexicon;
use super::localisation::Localisation;
use super::problems::{Problem, Weight};
use super::report::Findings;
use super::revisions::Revisions;
use super::sources::{Digests, Patch, Sources, Stamps};
use super::{Diagnostic, Files, Names, ScriptError, Setup, Severity, files, limits};
use crate::ecs::Schema;

/// What brings a client's scripts up to date.
#[derive(Serialize, Deserialize)]
pub(crate) struct Update {
    patch: Patch,
    digest: [u8; 32],
    /// How many of the client's names stay, and those that follow them.
    names: (u32, Vec<Arc<str>>),
}

/// A client's files as it loaded them, to go back to if a new host never had a reload.
pub(crate) struct Edition {
    sources: Sources,
    pub digest: [u8; 32],
}

/// A game's compiled scripts, which worlds and views reach as content. A reload replaces them.
pub struct Scripts {
    pub(super) setup: Arc<Setup>,
    sources: Sources,
    file_digests: Vec<(String, [u8; 32])>,
    pub(super) revisions: Revisions,
    pub(super) lexicon: Lexicon,
    pub(super) definitions: Definitions,
    localisation: Localisation,
    pub(super) findings: Findings,
}

impl Scripts {
    pub(super) fn new(
        setup: Arc<Setup>,
        (sources, digests): (Sources, Digests),
        lexicon: Lexicon,
        definitions: Definitions,
        localisation: Localisation,
        findings: Findings,
    ) -> Self {
        let (revisions, file_digests) = (Revisions::starting(digests.all), digests.files);
        Self {
            setup,
            sources,
            file_digests,
            revisions,
            lexicon,
            definitions,
            localisation,
            findings,
        }
    }

    /// The text that `localisation` has for a key.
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

    /// The files that they were first loaded from.
    pub fn files(&self) -> &Files {
        &self.setup.files
    }

    /// How many reloads have led to them.
    pub fn revision(&self) -> usize {
        self.revisions.latest()
    }

    /// What the state hash covers of them, once they have been reloaded.
    pub(crate) fn hashed_digest(&self) -> [u8; 32] {
        self.revisions.text_digest.unwrap_or(self.digest())
    }

    /// That of their exact texts, by which format 1 knows them.
    pub(crate) fn text_digest(&self) -> [u8; 32] {
        self.sources.text_digest()
    }

    /// The patch that gives every file its present text.
    pub(crate) fn copy(&self) -> Patch {
        self.sources.patch_of(self.sources.names())
    }

    /// That of what they mean to the rules.
    #[inline]
    pub(crate) fn digest(&self) -> [u8; 32] {
        self.revisions.digest()
    }

    pub(crate) fn edition(&self) -> Edition {
        Edition { sources: self.sources.clone(), digest: self.digest() }
    }

    pub(crate) fn file_digests(&self) -> impl Iterator<Item = (&str, [u8; 32])> {
        self.file_digests.iter().map(|(name, digest)| (name.as_str(), *digest))
    }

    /// The latest revision whose files have this digest.
    pub(crate) fn revision_with(&self, digest: [u8; 32]) -> Option<usize> {
        self.revisions.find(digest)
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
    pub(super) fn has_consequences(&self, template: &str) -> bool {
        let Definitions { controlled, hooks, .. } = &self.definitions;
        controlled.contains_key(template) || hooks.iter().any(|hook| *hook.0 == *template)
    }

    /// The files and folders that they are read from.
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

    /// What turns them into the scripts among these files.
    pub(crate) fn patch_to(&self, files: &Files) -> Result<Patch, ScriptError> {
        Ok(self.sources.patch_to(&self.read(files)?))
    }

    /// What turns them into the scripts that a save of this match would load with. It is empty if those
    /// mean the same.
    pub(crate) fn edits_since_start(&self) -> Result<Patch, ScriptError> {
        let files = self.read(&self.setup.files)?;
        let reloaded = self.patch_since(0).filtered(|it| self.revisions.is_original(it, &files));
        let wanted = files.patched(&reloaded);
        let patch = Some(self.sources.patch_to(&wanted)).filter(|it| !it.is_empty());
        Ok(patch.filter(|_| wanted.digests().all != self.digest()).unwrap_or_default())
    }

    fn read(&self, files: &Files) -> Result<Sources, ScriptError> {
        let mut errors = Vec::new();
        let sources = Sources::read(files, &self.setup.folders(), &mut errors);
        if errors.is_empty() { Ok(sources) } else { Err(ScriptError(errors)) }
    }

    fn compile(
        schema: &Schema,
        patch: &Patch,
        names: Names,
    ) -> Result<(Schema, Self), ScriptError> {
        let (old, mut schema) = (schema.content::<Self>(), schema.clone());
        let compiled =
            old.setup.clone().compile(&mut schema, old.sources.patched(patch), names, None);
        let mut new = compiled.map_err(|error| ScriptError::of("the game", error.to_string()))?;
        new.revisions = old.revisions.followed_by(&old.sources, patch, new.digest());
        Ok((schema, new))
    }

    /// The schema with its scripts patched, unless that brings in any mistake that was not there.
    /// With `hashes_text` the state hash covers their exact texts, as in format 1.
    pub(crate) fn reload(
        schema: &Schema,
        patch: &Patch,
        hashes_text: bool,
    ) -> Result<Schema, ScriptError> {
        let (mut reloaded, mut new) =
            Self::compile(schema, patch, schema.content::<Names>().clone())?;
        new.revisions.text_digest = hashes_text.then(|| new.text_digest());
        if new.patch_since(0).bytes() > limits::PATCH_BYTES {
            let message = format!(
                "reloads have changed over {} MiB of files; restart",
                limits::PATCH_BYTES >> 20
            );
            return Err(ScriptError::of(patch.names().next().map_or("", |name| name), message));
        }
        let mut known = HashMap::<_, usize>::new();
        schema
            .content::<Self>()
            .mistakes()
            .for_each(|it| *known.entry(it.identity()).or_default() += 1);
        let mistakes = new.render(new.mistakes().filter(|it| {
            known.get_mut(&it.identity()).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        }));
        if !mistakes.is_empty() {
            return Err(ScriptError(mistakes));
        }
        reloaded.set_content(new);
        Ok(reloaded)
    }

    fn mistakes(&self) -> impl Iterator<Item = &Problem> {
        self.findings.problems.all.iter().filter(|problem| problem.weight == Weight::Mistake)
    }

    pub(super) fn patch_since(&self, revision: usize) -> Patch {
        self.sources.patch_of(self.revisions.changed_since(revision).into_iter())
    }

    /// The patch that would take this one back.
    pub(crate) fn undo_of(&self, patch: &Patch) -> Patch {
        self.sources.patch_of(patch.names())
    }

    /// For a client that has the files of `revision`, and the first so many of the match's names.
    pub(crate) fn update_for(schema: &Schema, revision: usize, names: usize) -> Update {
        let (scripts, later) =
            (schema.content::<Self>(), &schema.content::<Names>().texts()[names..]);
        Update {
            patch: scripts.patch_since(revision),
            digest: scripts.digest(),
            names: (names as u32, later.to_vec()),
        }
    }

    /// The texts of a schema's names, in order.
    pub(crate) fn names_in(schema: &Schema) -> Vec<Arc<str>> {
        schema.find_content::<Names>().map(|names| names.texts().to_vec()).unwrap_or_default()
    }

    /// A client's schema with names numbered as a match had them; empty if they already are.
    pub(crate) fn renumbered(schema: &Schema, names: Vec<Arc<str>>) -> Option<Schema> {
        let digest =
            schema.find_content::<Self>().filter(|_| names != Self::names_in(schema))?.digest();
        Self::updated(schema, &Update { patch: Patch::default(), digest, names: (0, names) })
    }

    /// A client's schema after an update; empty if that does not give it the server's scripts.
    pub(crate) fn updated(schema: &Schema, update: &Update) -> Option<Schema> {
        let kept = schema.find_content::<Names>()?.texts().get(..update.names.0 as usize)?;
        let names = Names::of(kept.iter().chain(&update.names.1));
        let (mut updated, scripts) = Self::compile(schema, &update.patch, names).ok()?;
        let is_right = scripts.digest() == update.digest;
        updated.set_content(scripts);
        is_right.then_some(updated)
    }

    /// The same, for an update that is meant for an earlier edition of the client's files.
    pub(crate) fn updated_from(
        edition: &Edition,
        schema: &Schema,
        update: Update,
    ) -> Option<Schema> {
        let wanted = edition.sources.patched(&update.patch);
        let patch = schema.find_content::<Self>()?.sources.patch_to(&wanted);
        Self::updated(schema, &Update { patch, ..update })
    }
}

impl Problem {
    /// What stays the same when an edit moves it: its file, and its message without a place.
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
