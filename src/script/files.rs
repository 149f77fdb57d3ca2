//! The files of a game and its mods, seen as one folder in which letter case does not matter.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use super::{Diagnostic, Document, Severity, decode};

/// The folders that are looked into. A mod's pictures and sounds are never listed.
pub(super) const FOLDERS: [&str; 7] = [
    "common",
    "customizable_localization",
    "decisions",
    "events",
    "history",
    "localisation",
    "map",
];
const MAX_FOLDER_DEPTH: usize = 4;
const MAX_LISTED: usize = 500_000;

/// Why a file or folder could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The operating system refused the operation.
    #[error("cannot use {path:?}: {cause}")]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is too large, or there are too many files.
    #[error("{0}")]
    TooLarge(Diagnostic),
}

fn refused(path: &Path) -> impl Fn(io::Error) -> FileError {
    move |cause| FileError::Io { path: path.to_owned(), cause }
}

/// A path in lower case, with one `/` between its parts.
fn normal(path: &str) -> String {
    Vec::from_iter(path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")))
        .join("/")
        .to_lowercase()
}

#[derive(Clone)]
enum Content {
    Disk(PathBuf),
    Memory(Arc<[u8]>),
}

/// One of the [`Files`].
#[derive(Clone)]
pub struct File {
    name: String,
    pub(super) layer: u32,
    content: Content,
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("File").field(&self.name).finish()
    }
}

impl File {
    /// The path from the top of the game or mod, with `/` between its parts.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's path on disk, or `None` if it is built in.
    pub fn path(&self) -> Option<&Path> {
        match &self.content {
            Content::Disk(path) => Some(path),
            Content::Memory(_) => None,
        }
    }

    /// Reads the file's bytes.
    ///
    /// # Errors
    /// If the file cannot be read, or has more than `max_bytes`.
    pub fn read(&self, max_bytes: usize) -> Result<Vec<u8>, FileError> {
        let check = |size: u64| {
            let message = || format!("the file is over the limit of {} MiB", max_bytes >> 20);
            let refusal =
                || FileError::TooLarge(Diagnostic::new(Severity::Error, &self.name, message()));
            (size <= max_bytes as u64).then_some(size).ok_or_else(refusal)
        };
        let path = match &self.content {
            Content::Memory(bytes) => return check(bytes.len() as u64).map(|_| bytes.to_vec()),
            Content::Disk(path) => path,
        };
        let file = fs::File::open(path).map_err(refused(path))?;
        let size = check(file.metadata().map_err(refused(path))?.len())?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).map_err(refused(path))?;
        Ok(bytes)
    }
}

/// The order in which files load: by layer, and then by the bytes of their own names.
pub(super) fn load_order(layer: u32, name: &str) -> (u32, &str) {
    (layer, name.rsplit('/').next().unwrap_or(name))
}

/// Each `replace_path` of a folder's descriptors.
pub(super) fn replaced_paths(root: &Path) -> Result<HashSet<String>, FileError> {
    let is_descriptor = |path: &PathBuf| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("mod")) && path.is_file()
    };
    let entries = fs::read_dir(root).map_err(refused(root))?;
    let mut replaced = HashSet::new();
    for path in entries.flatten().map(|it| it.path()).filter(is_descriptor) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let file = File { name, layer: 0, content: Content::Disk(path) };
        let (descriptor, _) = Document::parse(file.name(), &file.read(Document::MAX_BYTES)?);
        let paths = descriptor.root().entries().filter(|it| it.has_key("replace_path"));
        replaced.extend(paths.filter_map(|it| Some(normal(it.value().scalar()?.raw()))));
    }
    Ok(replaced)
}

#[derive(Clone, Debug)]
pub(super) enum Layer {
    Folder(PathBuf),
    Texts(String, Vec<File>),
}

/// Layers of files, each laid over the last: a file replaces an earlier one of the same name.
///
/// Each `replace_path` in a folder's `descriptor.mod` hides the earlier files that are at that path or directly in it.
///
/// Only `common`, `customizable_localization`, `decisions`, `events`, `history`, `localisation` and `map` are listed.
#[derive(Clone, Debug, Default)]
pub struct Files {
    pub(super) layers: Vec<Layer>,
    /// The files, by name in lower case.
    by_name: BTreeMap<String, File>,
    /// Each file that replaced an earlier one, and the earlier file's layer.
    replaced: Vec<(File, u32)>,
    listed: usize,
}

impl Files {
    /// Lays a folder over the files so far.
    ///
    /// # Errors
    /// If the folder or a listed folder inside it cannot be read, or if the layers hold more than 500,000
    /// entries.
    pub fn add_folder(&mut self, root: impl AsRef<Path>) -> Result<(), FileError> {
        // The path is made absolute, so that files can be read again after the working folder changes.
        let root = std::path::absolute(&root).map_err(refused(root.as_ref()))?;
        self.add_layer(Layer::Folder(root), &FOLDERS)
    }

    /// Lays built-in files, each with its name, over the files so far. `label` names the layer in messages.
    #[expect(clippy::missing_panics_doc, reason = "listing files in memory cannot fail")]
    pub fn add_texts(
        &mut self,
        label: &str,
        files: impl IntoIterator<Item = (impl Into<String>, impl AsRef<[u8]>)>,
    ) {
        let layer = self.layers.len() as u32;
        let file = |name: String, bytes: &[u8]| File {
            name,
            layer,
            content: Content::Memory(bytes.into()),
        };
        let files =
            files.into_iter().map(|(name, bytes)| file(name.into(), bytes.as_ref())).collect();
        self.add_layer(Layer::Texts(label.into(), files), &FOLDERS)
            .expect("memory can always be listed");
    }

    /// The file with this name. Only listed files are found, so no name reaches outside.
    pub fn find(&self, name: &str) -> Option<&File> {
        self.by_name.get(&normal(name))
    }

    /// The `.txt` files directly in a folder, in the order in which they load: layer by layer, and
    /// within one in byte order of their names.
    pub fn scripts_in(&self, folder: &str) -> Vec<&File> {
        let is_script = |(name, _): &(&str, _)| name.ends_with(".txt") && !name.contains('/');
        let mut files: Vec<&File> =
            self.under(folder).filter(is_script).map(|(_, file)| file).collect();
        // No two files of a folder have the same name, so there are no ties.
        files.sort_unstable_by_key(|&file| load_order(file.layer, &file.name));
        files
    }

    /// A warning for each file that replaces another.
    pub fn replacements(&self) -> impl Iterator<Item = Diagnostic> {
        self.replaced.iter().map(|(file, earlier)| {
            let [later, earlier] =
                [file.layer, *earlier].map(|layer| match &self.layers[layer as usize] {
                    Layer::Folder(root) => root.display().to_string(),
                    Layer::Texts(label, _) => label.clone(),
                });
            let message = format!("this file of {later} replaces the one of {earlier}");
            Diagnostic::new(Severity::Warning, &file.name, message)
        })
    }

    /// Every file below a folder, with its name from there in lower case.
    pub(super) fn under(&self, folder: &str) -> impl Iterator<Item = (&str, &File)> + use<'_> {
        let prefix = format!("{}/", folder.to_lowercase());
        let later = self.by_name.range(prefix.clone()..);
        later.map_while(move |(name, file)| Some((name.strip_prefix(&prefix)?, file)))
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &File> {
        self.by_name.values()
    }

    /// Lists the same layers again, keeping only what is in or at these lower-case paths.
    pub(super) fn relisted(&self, wanted: &[&str]) -> Result<Self, FileError> {
        let mut files = Self::default();
        self.layers.iter().try_for_each(|layer| files.add_layer(layer.clone(), wanted))?;
        Ok(files)
    }

    fn add_layer(&mut self, layer: Layer, wanted: &[&str]) -> Result<(), FileError> {
        let result = match &layer {
            Layer::Folder(root) => {
                self.hide_replaced(root).and_then(|()| self.walk(root, "", wanted))
            }
            Layer::Texts(_, files) => {
                files.iter().for_each(|file| self.add(file.clone()));
                Ok(())
            }
        };
        self.layers.push(layer);
        result
    }

    fn hide_replaced(&mut self, root: &Path) -> Result<(), FileError> {
        let hidden = replaced_paths(root)?;
        let folder_of = |name: &str| name.rsplit_once('/').map_or(0, |it| it.0.len());
        self.by_name
            .retain(|name, _| !hidden.contains(name) && !hidden.contains(&name[..folder_of(name)]));
        Ok(())
    }

    fn walk(&mut self, folder: &Path, prefix: &str, wanted: &[&str]) -> Result<(), FileError> {
        let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let mut entries = entries.map_err(refused(folder))?;
        self.listed += entries.len();
        if self.listed > MAX_LISTED {
            let message = format!("more than {MAX_LISTED} files");
            return Err(FileError::TooLarge(Diagnostic::new(Severity::Error, prefix, message)));
        }
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let is_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        for entry in entries {
            let name = format!("{prefix}{}", decode(entry.file_name().as_encoded_bytes()));
            let lower = name.to_lowercase();
            let is_wanted =
                wanted.iter().any(|path| is_within(&lower, path) || is_within(path, &lower));
            if !is_wanted || name[prefix.len()..].starts_with('.') {
                continue;
            }
            // Pipes and devices are left out, since reading one may never end.
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_file()) || path.is_file() {
                self.add(File {
                    name,
                    layer: self.layers.len() as u32,
                    content: Content::Disk(path),
                });
            } else if prefix.matches('/').count() < MAX_FOLDER_DEPTH && path.is_dir() {
                self.walk(&path, &format!("{name}/"), wanted)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, file: File) {
        let name = file.name.to_lowercase();
        if let Some(earlier) = self.by_name.get(&name) {
            self.replaced.push((file.clone(), earlier.layer));
        }
        self.by_name.insert(name, file);
    }
}
