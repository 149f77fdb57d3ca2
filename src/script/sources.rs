//! The text of every script, and the patches that reloads make to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::files::load_order;
use super::lexicon::{VOCABULARY, paths_named_in};
use super::problems::{ProblemKind, Problems};
use super::syntax::digest;
use super::{Diagnostic, Document, File, FileError, Files, Severity, decode, limits, lower_case};
use crate::ecs::SharedSort;

pub(super) const LOCALISATION: &str = "localisation";
pub(super) const DEFINED_TEXTS: &str = "customizable_localization";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Source {
    pub name: Arc<str>,
    layer: u32,
    pub text: Arc<str>,
}

/// The text of every script file, by name in lower case.
#[derive(Clone, Default)]
pub(super) struct Sources(BTreeMap<String, Source>);

/// The files that an edit changed: each one's new text, or that it is gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Patch(BTreeMap<String, Option<Source>>);

impl Patch {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub(super) fn filtered(&self, is_kept: impl Fn(&str) -> bool) -> Self {
        let mut kept = Self::default();
        for (name, source) in self.0.iter().filter(|it| is_kept(it.0)) {
            kept.0.insert(name.clone(), source.clone());
        }
        kept
    }

    /// Adds the entries of `other` for files that this patch does not mention.
    pub(super) fn fill_from(&mut self, other: Self) {
        other.0.into_iter().for_each(|(name, source)| _ = self.0.entry(name).or_insert(source));
    }

    /// Marks each of these files as deleted, unless the patch already mentions it.
    pub(super) fn remove_others<'n>(&mut self, names: impl Iterator<Item = &'n String>) {
        names.for_each(|name| _ = self.0.entry(name.clone()).or_default());
    }

    pub(super) fn bytes(&self) -> usize {
        self.0.iter().map(|(name, it)| name.len() + it.as_ref().map_or(0, |it| it.text.len())).sum()
    }
}

impl From<FileError> for Diagnostic {
    fn from(error: FileError) -> Self {
        match error {
            FileError::TooLarge(refusal) => refusal,
            FileError::Io { path, cause } => {
                Self::new(Severity::Error, path.display().to_string(), cause.to_string())
            }
        }
    }
}

/// The scripts in these folders or with these names.
fn files_at(files: &Files, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<&File> {
    let at = |path: &str| match path {
        LOCALISATION => {
            files.under(path).filter(|it| it.0.ends_with(".yml")).map(|it| it.1).collect()
        }
        _ => files.find(path).map_or_else(|| files.scripts_in(path), |file| vec![file]),
    };
    paths.into_iter().flat_map(|path| at(path.as_ref())).collect()
}

impl Sources {
    /// Reads the scripts in these folders, and in those that vocabulary files name.
    pub fn read(files: &Files, folders: &[String], errors: &mut Vec<Diagnostic>) -> Self {
        let mut sources = Self::default();
        sources.add(files_at(files, folders), errors);
        let mut named = files_at(files, sources.named_paths());
        named.retain(|file| !sources.0.contains_key(&file.name().to_lowercase()));
        sources.add(named, errors);
        sources
    }

    /// The further files and folders that its vocabulary files read.
    pub fn named_paths(&self) -> BTreeSet<String> {
        let vocabulary = self.0.iter().filter(|(name, _)| is_within(name, VOCABULARY));
        let documents: Vec<_> = vocabulary.map(|(_, source)| source.parse().0).collect();
        let mut paths = BTreeSet::new();
        paths.extend(documents.iter().flat_map(paths_named_in));
        paths
    }

    fn add(&mut self, files: Vec<&File>, errors: &mut Vec<Diagnostic>) {
        let total = AtomicUsize::new(self.0.values().map(|source| source.text.len()).sum());
        // Reading stops at the limit, so that little more than that is ever in memory.
        let read = |file: &&File| {
            let text = file.read(Document::MAX_BYTES).map(|bytes| Arc::<str>::from(decode(&bytes)));
            let size = text.as_ref().map_or(0, |it| it.len());
            if total.fetch_add(size, Ordering::Relaxed) + size > limits::SOURCE_BYTES {
                let message =
                    format!("the scripts are over {} MiB in all", limits::SOURCE_BYTES >> 20);
                return Err(Diagnostic::new(Severity::Error, file.name(), message));
            }
            Ok(text.map(|text| Source { name: file.name().into(), layer: file.layer, text }))
        };
        let all = files.par_iter().map(read).collect::<Result<Vec<_>, _>>();
        let Ok(all) = all.map_err(|refusal| errors.push(refusal)) else {
            // Parsing what was read would only delay the refusal, and double its memory.
            return self.0.clear();
        };
        for result in all {
            match result {
                Ok(source) => _ = self.0.insert(source.name.to_lowercase(), source),
                Err(error) => errors.push(error.into()),
            }
        }
    }

    fn in_order(&self) -> Vec<(&str, &Source)> {
        let mut all: Vec<_> = self.0.iter().map(|(name, source)| (name.as_str(), source)).collect();
        all.sort_by_cached_key(|&(name, source)| (load_order(source.layer, &source.name), name));
        all
    }

    /// The files by folder, and within a folder in the order of loading. Only that order affects the rules.
    fn by_folder(&self) -> Vec<(&str, &Source)> {
        let mut all = self.in_order();
        all.shared_sort_by_key(|(name, _)| name.rsplit_once('/').map(|(folder, _)| folder));
        all
    }

    /// Digests of the scripts' tokens, which encoding, layout, layers and translations do not change.
    pub fn digests(&self) -> Digests {
        let all = self.by_folder();
        let scripts = all.par_iter().filter(|(name, _)| !is_localisation(name));
        let digest = |(name, it): &(&str, &Source)| Some((name.to_string(), digest(&it.text)?));
        Digests::of(scripts.filter_map(digest).collect())
    }

    /// The digest of the exact texts, by which format 1 identifies scripts.
    pub fn text_digest(&self) -> [u8; 32] {
        let digest = |(name, it): &(&str, &Source)| (name.to_string(), it.text_digest());
        Digests::of(self.by_folder().par_iter().map(digest).collect()).all
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// The digest of one file's exact text, if there is such a file.
    pub fn digest_of(&self, name: &str) -> Option<[u8; 32]> {
        self.0.get(name).map(Source::text_digest)
    }

    /// The files of texts in a folder, in the order of loading. Those in a `replace` folder come last.
    pub fn texts_in(&self, folder: &str) -> Vec<Source> {
        let mut files = self.in_order();
        files.retain(|(name, _)| is_localisation(name) && name.starts_with(folder));
        files.shared_sort_by_key(|(name, _)| name.contains("/replace/"));
        files.into_iter().map(|(_, source)| source.clone()).collect()
    }

    /// The scripts, each of which is parsed when it is first asked for.
    pub fn parsed(&self) -> Parsed {
        let scripts = self.in_order().into_iter().filter(|(name, _)| !is_localisation(name));
        let script = |(name, source): (&str, &Source)| Script {
            name: name.into(),
            source: source.clone(),
            tree: OnceLock::new(),
        };
        Parsed(scripts.map(script).collect())
    }

    /// The patch from these sources to `new`.
    pub fn patch_to(&self, new: &Self) -> Patch {
        let names = self.0.keys().chain(new.0.keys());
        new.patch_of(names.filter(|name| self.0.get(*name) != new.0.get(*name)))
    }

    /// The patch that gives the files with these names their current text.
    pub fn patch_of<'n>(&self, names: impl Iterator<Item = &'n String>) -> Patch {
        let mut patch = Patch::default();
        for name in names {
            patch.0.insert(name.clone(), self.0.get(name).cloned());
        }
        patch
    }

    pub fn patched(&self, patch: &Patch) -> Self {
        let mut sources = self.clone();
        for (name, source) in &patch.0 {
            match source {
                Some(source) => sources.0.insert(name.clone(), source.clone()),
                None => sources.0.remove(name),
            };
        }
        sources
    }
}

/// The digest of each file, and of them all.
pub(super) struct Digests {
    pub files: Vec<(String, [u8; 32])>,
    pub all: [u8; 32],
}

impl Digests {
    fn of(files: Vec<(String, [u8; 32])>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for (name, digest) in &files {
            hasher.update(name.as_bytes()).update(&[0]).update(digest);
        }
        Self { files, all: hasher.finalize().into() }
    }
}

impl Source {
    fn text_digest(&self) -> [u8; 32] {
        blake3::hash(self.text.as_bytes()).into()
    }

    pub fn parse(&self) -> (Document, Vec<Diagnostic>) {
        Document::parse_shared(&*self.name, self.text.clone())
    }
}

/// Whether a file holds only texts, on which no rule depends.
fn is_localisation(name: &str) -> bool {
    name.starts_with(LOCALISATION) && name.ends_with(".yml") || name.starts_with(DEFINED_TEXTS)
}

/// Whether a file is the one at `path`, or directly in that folder.
fn is_within(name: &str, path: &str) -> bool {
    let is_file = |rest: &str| rest.strip_prefix('/').is_some_and(|file| !file.contains('/'));
    name.strip_prefix(path).is_some_and(|rest| rest.is_empty() || is_file(rest))
}

/// Every script's tree, in the order of loading.
pub(super) struct Parsed(Vec<Script>);

struct Script {
    name: String,
    source: Source,
    tree: OnceLock<(Document, Vec<Diagnostic>)>,
}

impl Script {
    fn tree(&self) -> &(Document, Vec<Diagnostic>) {
        self.tree.get_or_init(|| self.source.parse())
    }
}

impl Parsed {
    /// Parses in parallel what has not been asked for yet.
    pub fn parse_ahead(&self) {
        self.0.par_iter().for_each(|script| _ = script.tree());
    }

    pub fn problems(&self) -> Problems {
        let mut problems = Problems::default();
        for fault in self.0.iter().flat_map(|script| &script.tree().1) {
            problems.add(fault.clone(), ProblemKind::Mistake, None);
        }
        problems
    }

    /// The document at `path`, or those directly in that folder. `path` must be in lower case.
    pub fn within<'p>(&'p self, path: &str) -> impl Iterator<Item = &'p Document> + use<'p> {
        let path = path.trim_end_matches('/').to_owned();
        self.0.iter().filter(move |it| is_within(&it.name, &path)).map(|it| &it.tree().0)
    }

    pub fn all(&self) -> impl Iterator<Item = &Document> {
        self.0.iter().map(|it| &it.tree().0)
    }

    pub fn is_in(document: &Document, folder: &str) -> bool {
        is_within(&lower_case(document.file()), &lower_case(folder))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// The size and date of each script on disk, which show cheaply that none has been saved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamps(Vec<(PathBuf, Option<(u64, SystemTime)>)>);

impl Stamps {
    pub(super) fn of(files: &Files, paths: &[String]) -> Self {
        let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
        let stamp = |path: &std::path::Path| {
            let found = path.metadata().and_then(|it| Ok((it.len(), it.modified()?)));
            (path.to_owned(), found.ok())
        };
        let listed = files.relisted(&paths).unwrap_or_default();
        Self(listed.all().filter_map(File::path).map(stamp).collect())
    }
}
