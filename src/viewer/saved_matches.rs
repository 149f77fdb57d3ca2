//! The folder of saves and replays that the page can list, write and open. It can reach no other file.

use std::fs;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;

/// The prefix that is reserved for the names of automatic saves and records.
const AUTOMATIC: &str = "auto-";
const AUTOMATIC_KEPT: usize = 16;
const MAX_NAME_LENGTH: usize = 60;

#[derive(Clone, Copy, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(crate) enum FileType {
    Save,
    Replay,
}

impl FileType {
    pub const ALL: [Self; 2] = [Self::Save, Self::Replay];

    fn extension(self) -> &'static str {
        match self {
            Self::Save => "fog",
            Self::Replay => "record",
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct SavedFile {
    sort: FileType,
    name: String,
    /// In milliseconds since 1970.
    written: u64,
}

fn milliseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// The folder of saved matches; `None` if the user has no home folder.
#[derive(Clone, Default)]
pub(crate) struct SavedMatches(pub Option<PathBuf>);

impl SavedMatches {
    /// Where a file of this name is, or would be.
    pub fn path(&self, sort: FileType, name: &str) -> Result<PathBuf, String> {
        let is_fit = |it: char| it.is_alphanumeric() || " -_.,()'".contains(it);
        if !(1..=MAX_NAME_LENGTH).contains(&name.chars().count()) || !name.chars().all(is_fit) {
            return Err(format!(
                "a name has 1 to {MAX_NAME_LENGTH} letters, digits, spaces and dashes"
            ));
        }
        let folder = self.0.as_ref().ok_or("there is no home folder; set FOGLINE_HOME")?;
        fs::create_dir_all(folder)
            .map_err(|it| format!("cannot make {}: {it}", folder.display()))?;
        Ok(folder.join(format!("{name}.{}", sort.extension())))
    }

    /// Lists the files, newest first.
    pub(super) fn list(&self) -> Vec<SavedFile> {
        let entry = |file: fs::DirEntry| {
            let (path, written) =
                (file.path(), milliseconds(file.metadata().ok()?.modified().ok()?));
            let extension = path.extension()?;
            let sort = FileType::ALL.into_iter().find(|it| extension == it.extension())?;
            Some(SavedFile { sort, name: path.file_stem()?.to_str()?.into(), written })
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
        self.path(FileType::Save, name.trim())
    }

    /// Where to keep a save and a record of a match that is about to be hosted.
    pub fn automatic(&self) -> Result<[PathBuf; 2], String> {
        let name = format!("{AUTOMATIC}{}", milliseconds(SystemTime::now()));
        Ok([self.path(FileType::Save, &name)?, self.path(FileType::Replay, &name)?])
    }

    /// Removes all but the newest automatic saves and records.
    pub fn prune(&self) {
        let automatic = self.list().into_iter().filter(|it| it.name.starts_with(AUTOMATIC));
        let old = automatic.skip(AUTOMATIC_KEPT * FileType::ALL.len());
        old.flat_map(|it| self.path(it.sort, &it.name)).for_each(|path| _ = fs::remove_file(path));
    }
}
