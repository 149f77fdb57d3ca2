//! Replacing a file all at once, so that a full disk or a kill leaves the old one whole.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::NamedTempFile;

/// The prefix of the name of a file that is still being written.
const UNFINISHED: &str = ".fogline-unfinished-";
/// How long an empty temporary file is left alone. A writer locks its new file far sooner than this.
const TIME_TO_LOCK: Duration = Duration::from_secs(10);

/// A file that replaces its target only once it is finished. Only its owner can read it, since it may hold
/// secrets.
pub(crate) enum AtomicFile {
    /// A temporary file in the target's folder, and the target's path.
    Beside(NamedTempFile, PathBuf),
    /// A device or a pipe, which must not be replaced.
    Direct(File),
}

impl AtomicFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return File::options().write(true).open(path).map(Self::Direct);
        }
        // Symbolic links are resolved, so that the link's target is replaced and the link stays.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        remove_abandoned(folder);
        let file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder);
        let file = file.inspect(|file| _ = file.as_file().try_lock());
        // The error leaves out the temporary file's name, which would only confuse the user.
        let reworded = |error: io::Error| match error.kind() {
            kind @ io::ErrorKind::NotFound => io::Error::new(kind, "its folder does not exist"),
            kind => kind.into(),
        };
        Ok(Self::Beside(file.map_err(reworded)?, path))
    }

    pub(super) fn file(&mut self) -> &mut File {
        match self {
            Self::Beside(file, _) => file.as_file_mut(),
            Self::Direct(file) => file,
        }
    }

    /// Syncs the file and moves it to its target. Returns the open file, for any later writes.
    pub fn finish(self) -> io::Result<File> {
        let (file, path) = match self {
            Self::Beside(file, path) => (file, path),
            Self::Direct(file) => return Ok(file),
        };
        file.as_file().sync_all()?;
        let file = file.persist(&path)?;
        _ = file.unlock();
        path.parent().into_iter().for_each(sync_folder);
        Ok(file)
    }
}

/// Removes what killed writers have left in a folder. A living writer holds a lock on its file.
pub(super) fn remove_abandoned(folder: &Path) {
    let is_abandoned = |path: &Path| {
        let (file, found) = File::open(path).and_then(|it| Ok((it, path.metadata()?))).ok()?;
        let is_new = found.len() == 0 && found.modified().ok()?.elapsed().ok()? < TIME_TO_LOCK;
        Some(!is_new && file.try_lock().is_ok())
    };
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_unfinished = entry.file_name().as_encoded_bytes().starts_with(UNFINISHED.as_bytes())
            && entry.file_type().is_ok_and(|it| it.is_file());
        if is_unfinished && is_abandoned(&entry.path()) == Some(true) {
            _ = std::fs::remove_file(entry.path());
        }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes)?;
    file.finish().map(drop)
}

/// Syncs a folder, so that a new name in it survives a power cut. This does nothing on systems that cannot.
pub(super) fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

#[test]
fn a_write_removes_a_killed_writer_s_file_and_not_a_living_one_s() {
    let folder = tempfile::tempdir().unwrap();
    let mut living = AtomicFile::create(&folder.path().join("slow")).unwrap();
    living.write_all(b"half").unwrap();
    std::fs::write(folder.path().join(format!("{UNFINISHED}killed")), "half").unwrap();
    write_atomically(&folder.path().join("quick"), b"whole").unwrap();
    living.finish().unwrap();
    let mut names =
        Vec::from_iter(folder.path().read_dir().unwrap().map(|it| it.unwrap().file_name()));
    names.sort();
    assert_eq!(names, ["quick", "slow"]);
}
