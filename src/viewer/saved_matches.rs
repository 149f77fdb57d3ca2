//! The folder of saves and replays that the page can list, write and open. It can reach no other file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::Serialize;

use super::summary::Summary;
use crate::Save;
use crate::ecs::SharedSort;
use crate::sim::write_atomically;

/// The prefix that is reserved for the names of automatic saves and records.
const AUTOMATIC: &str = "auto-";
const AUTOMATIC_KEPT: usize = 16;
const MAX_NAME_LENGTH: usize = 60;
/// The extension of the file that holds the summary of the save and the record with its name.
const SUMMARY: &str = "summary";
const MAX_SUMMARY_BYTES: u64 = 256 << 10;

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
    summary: Option<Summary>,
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

    /// Lists the files with their summaries, newest first.
    pub(super) fn list(&self) -> Vec<SavedFile> {
        let describe = |file: SavedFile| {
            let summary =
                self.path(FileType::Save, &file.name).ok().and_then(|it| read_summary(&it));
            SavedFile { summary, ..file }
        };
        self.files().into_iter().map(describe).collect()
    }

    fn files(&self) -> Vec<SavedFile> {
        let entry = |file: fs::DirEntry| {
            let (path, written) =
                (file.path(), milliseconds(file.metadata().ok()?.modified().ok()?));
            let extension = path.extension()?;
            let sort = FileType::ALL.into_iter().find(|it| extension == it.extension())?;
            Some(SavedFile {
                sort,
                name: path.file_stem()?.to_str()?.into(),
                written,
                summary: None,
            })
        };
        let files = self.0.iter().flat_map(fs::read_dir).flatten().flatten();
        let mut entries = Vec::from_iter(files.filter_map(entry));
        entries.shared_sort_by_key(|it| std::cmp::Reverse(it.written));
        entries
    }

    /// Where a save that the player has named goes. It replaces one whose name differs only in letter case.
    pub(super) fn path_for_named(&self, name: &str) -> Result<PathBuf, String> {
        if name.trim().starts_with(AUTOMATIC) {
            return Err(format!("names that start with {AUTOMATIC} are kept only for a while"));
        }
        let is_same = |it: &SavedFile| {
            matches!(it.sort, FileType::Save)
                && it.name.to_lowercase() == name.trim().to_lowercase()
        };
        self.path(
            FileType::Save,
            self.files().iter().find(|it| is_same(it)).map_or(name.trim(), |it| &it.name),
        )
    }

    /// Where to keep a save and a record of a match that is about to be hosted.
    pub fn automatic(&self) -> Result<[PathBuf; 2], String> {
        let name = format!("{AUTOMATIC}{}", milliseconds(SystemTime::now()));
        Ok([self.path(FileType::Save, &name)?, self.path(FileType::Replay, &name)?])
    }

    /// Removes all but the newest automatic saves and records.
    pub fn prune(&self) {
        let automatic = self.files().into_iter().filter(|it| it.name.starts_with(AUTOMATIC));
        let old = automatic.skip(AUTOMATIC_KEPT * FileType::ALL.len());
        old.flat_map(|it| self.path(it.sort, &it.name)).for_each(|path| remove(&path));
    }
}

/// Removes a save or a record, and its summary unless the other still needs that.
pub(crate) fn remove(path: &Path) {
    _ = fs::remove_file(path);
    if !FileType::ALL.iter().any(|it| path.with_extension(it.extension()).exists()) {
        _ = fs::remove_file(path.with_extension(SUMMARY));
    }
}

/// Keeps a summary beside a save or a record. The match does not need it, so a failure is only logged.
pub(super) fn write_summary(path: &Path, summary: &Summary) {
    let json = serde_json::to_vec(summary).expect("a summary has no maps");
    if let Err(error) = write_atomically(&path.with_extension(SUMMARY), &json) {
        tracing::warn!("cannot describe {}: {error}", path.display());
    }
}

fn read_summary(save: &Path) -> Option<Summary> {
    let path = Some(save.with_extension(SUMMARY))
        .filter(|it| it.metadata().is_ok_and(|it| it.len() <= MAX_SUMMARY_BYTES));
    let kept = path.and_then(|it| serde_json::from_slice(&fs::read(it).ok()?).ok());
    kept.or_else(|| Some(Summary::of_date(Save::read(save).ok()?.date())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_summary_that_is_too_large_is_passed_over() {
        let folder = tempfile::tempdir().unwrap();
        let (save, summary) =
            (folder.path().join("a"), Summary::of_date("1444.11.11".parse().unwrap()));
        let is_read = |bytes: usize| {
            let json = serde_json::to_string(&summary).unwrap();
            fs::write(save.with_extension(SUMMARY), " ".repeat(bytes - json.len()) + &json)
                .unwrap();
            read_summary(&save).is_some()
        };
        assert_eq!([256 << 10, (256 << 10) + 1].map(is_read), [true, false]);
    }
}
