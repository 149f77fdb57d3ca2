//! The saves and replays that a page can list, write and open. It names no file elsewhere.

use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;

/// Starts the names of files that are written unasked, and of no others.
const AUTOMATIC: &str = "auto-";
const AUTOMATIC_KEPT: usize = 16;
const LONGEST_NAME: usize = 60;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Stored {
    Save,
    Replay,
}

impl Stored {
    pub const ALL: [Self; 2] = [Self::Save, Self::Replay];

    fn extension(self) -> &'static str {
        match self {
            Self::Save => "fog",
            Self::Replay => "record",
        }
    }
}

#[derive(Serialize)]
pub(super) struct Entry {
    sort: Stored,
    name: String,
    /// In milliseconds since 1970.
    written: u64,
}

fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// A folder, if the user has a home for one.
#[derive(Clone, Default)]
pub(crate) struct Shelf(pub Option<PathBuf>);

impl Shelf {
    /// Where a file of this name is, or would be.
    pub fn path(&self, sort: Stored, name: &str) -> Result<PathBuf, String> {
        let is_fit = |it: char| it.is_alphanumeric() || " -_.,()'".contains(it);
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) || !name.chars().all(is_fit) {
            return Err(format!(
                "a name has 1 to {LONGEST_NAME} letters, digits, spaces and dashes"
            ));
        }
        let folder = self.0.as_ref().ok_or("there is no home folder; set FOGLINE_HOME")?;
        fs::create_dir_all(folder)
            .map_err(|it| format!("cannot make {}: {it}", folder.display()))?;
        Ok(folder.join(format!("{name}.{}", sort.extension())))
    }

    /// Newest first.
    pub(super) fn list(&self) -> Vec<Entry> {
        let entry = |file: fs::DirEntry| {
            let (path, written) =
                (file.path(), milliseconds(file.metadata().ok()?.modified().ok()?));
            let extension = path.extension()?;
            let sort = Stored::ALL.into_iter().find(|it| extension == it.extension())?;
            Some(Entry { sort, name: path.file_stem()?.to_str()?.into(), written })
        };
        let files = self.0.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut entries = Vec::from_iter(files.filter_map(entry));
        entries.sort_by_key(|it| std::cmp::Reverse(it.written));
        entries
    }

    /// Where a save that the player has named goes.
    pub(super) fn path_for_named(&self, name: &str) -> Result<PathBuf, String> {
        if name.trim().starts_with(AUTOMATIC) {
            return Err(format!("names that start with {AUTOMATIC} are kept only for a while"));
        }
        self.path(Stored::Save, name.trim())
    }

    /// Where to keep a save and a record of a match that is about to be hosted.
    pub fn automatic(&self) -> Result<[PathBuf; 2], String> {
        let name = format!("{AUTOMATIC}{}", milliseconds(SystemTime::now()));
        Ok([self.path(Stored::Save, &name)?, self.path(Stored::Replay, &name)?])
    }

    /// Removes the oldest of those.
    pub fn tidy(&self) {
        let automatic = self.list().into_iter().filter(|it| it.name.starts_with(AUTOMATIC));
        let old = automatic.skip(AUTOMATIC_KEPT * Stored::ALL.len());
        old.flat_map(|it| self.path(it.sort, &it.name)).for_each(|path| _ = fs::remove_file(path));
    }
}
