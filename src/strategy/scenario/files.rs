//! The files of a scenario and its mods, seen as one folder in which letter case does not matter.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use include_dir::{Dir, DirEntry};
use rayon::prelude::*;

use super::error::{Result, ScenarioError};
use super::report::Report;
use crate::script::Document;

/// The folders that are looked into. A mod's pictures and sounds are never listed.
const FOLDERS: [&str; 3] = ["common", "history", "map"];
const MAX_FOLDER_DEPTH: usize = 4;
const MAX_LISTED: usize = 500_000;

#[derive(Clone, Debug)]
enum Content {
    Disk(PathBuf),
    Embedded(&'static [u8]),
}

#[derive(Clone, Debug)]
pub(super) struct File {
    /// The path from the top of the scenario or mod, with `/` between its parts.
    pub name: String,
    content: Content,
}

impl File {
    pub fn read(&self, max_bytes: usize, report: &mut Report) -> Result<Cow<'static, [u8]>> {
        let bytes: Cow<[u8]> = match &self.content {
            Content::Embedded(bytes) => Cow::Borrowed(*bytes),
            Content::Disk(path) => {
                let failed = ScenarioError::io(path);
                let file = fs::File::open(path).map_err(&failed)?;
                let size = file.metadata().map_err(&failed)?.len();
                if size > max_bytes as u64 {
                    let message = format!("the file is over the limit of {} MiB", max_bytes >> 20);
                    return Err(ScenarioError::invalid(&self.name, message));
                }
                let mut bytes = Vec::with_capacity(size as usize);
                file.take(size).read_to_end(&mut bytes).map_err(&failed)?;
                bytes.into()
            }
        };
        report.digests.insert(self.name.to_lowercase(), blake3::hash(&bytes));
        Ok(bytes)
    }

    pub fn script(&self, report: &mut Report) -> Result<Document> {
        let (document, problems) =
            Document::parse(&self.name, &self.read(Document::MAX_BYTES, report)?);
        report.script_files += 1;
        report.accept(problems)?;
        Ok(document)
    }
}

/// A file's name without its folders and extension.
pub(super) fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Files by their names in lower case. One added later replaces one of the same name.
#[derive(Default)]
pub(super) struct Files {
    by_name: BTreeMap<String, File>,
    listed: usize,
}

impl Files {
    pub fn add_folder(&mut self, root: &Path) -> Result<()> {
        // Absolute, so that the image can be read again after the working folder changes.
        let root = std::path::absolute(root).map_err(ScenarioError::io(root))?;
        self.walk(&root, "", 0)
    }

    pub fn add_embedded(&mut self, folder: &Dir<'static>) {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => self.add_embedded(inner),
                DirEntry::File(file) => {
                    let name = file.path().to_string_lossy().replace('\\', "/");
                    self.add(name, Content::Embedded(file.contents()));
                }
            }
        }
    }

    fn walk(&mut self, folder: &Path, prefix: &str, depth: usize) -> Result<()> {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let mut entries = entries.map_err(ScenarioError::io(folder))?;
        self.listed += entries.len();
        if self.listed > MAX_LISTED {
            return Err(ScenarioError::invalid(prefix, format!("more than {MAX_LISTED} files")));
        }
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in entries {
            let own_name = crate::script::decode(entry.file_name().as_encoded_bytes()).into_owned();
            let is_wanted = depth > 0 || FOLDERS.contains(&own_name.to_lowercase().as_str());
            if !is_wanted || own_name.starts_with('.') {
                continue;
            }
            let (path, name) = (entry.path(), format!("{prefix}{own_name}"));
            // Pipes and devices are left out, since reading one may never end.
            if entry.file_type().is_ok_and(|kind| kind.is_file()) || path.is_file() {
                self.add(name, Content::Disk(path));
            } else if depth < MAX_FOLDER_DEPTH && path.is_dir() {
                self.walk(&path, &format!("{name}/"), depth + 1)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, content: Content) {
        self.by_name.insert(name.to_lowercase(), File { name, content });
    }

    /// Only listed files can be found, so no name reaches outside the scenario and its mods.
    pub fn find(&self, name: &str) -> Option<&File> {
        let parts = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
        self.by_name.get(&parts.collect::<Vec<_>>().join("/").to_lowercase())
    }

    /// The `.txt` files directly in a folder, parsed, in byte order of their names.
    pub fn scripts_in(&self, folder: &str, report: &mut Report) -> Result<Vec<Document>> {
        let prefix = format!("{folder}/");
        let mut files: Vec<&File> = (self.by_name.range(prefix.clone()..))
            .map_while(|(name, file)| Some((name.strip_prefix(&prefix)?, file)))
            .filter(|(name, _)| name.ends_with(".txt") && !name.contains('/'))
            .map(|(_, file)| file)
            .collect();
        files.sort_by_key(|file| file.name.rsplit('/').next());
        parse_all(&files, report)
    }
}

/// Parses in parallel. Results, and the choice among errors, follow the order of `files`.
pub(super) fn parse_all(files: &[&File], report: &mut Report) -> Result<Vec<Document>> {
    let parse = |file: &&File| {
        let mut report = Report::default();
        (file.script(&mut report), report)
    };
    let parsed: Vec<_> = files.par_iter().map(parse).collect();
    let merge = |(document, own_report)| {
        report.merge(own_report);
        document
    };
    parsed.into_iter().map(merge).collect()
}
