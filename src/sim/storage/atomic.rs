//! Replacing a file all at once, so that a full disk or a kill leaves the old one whole.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Starts the name of a file that is still being written.
pub(super) const UNFINISHED: &str = ".fogline-unfinished-";

/// A file that takes its place once it is finished. Only its owner can read it, as befits secrets.
pub(crate) enum AtomicFile {
    Beside(NamedTempFile, PathBuf),
    /// A device or a pipe, which must not be replaced.
    Direct(File),
}

impl AtomicFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return File::options().write(true).open(path).map(Self::Direct);
        }
        // Through any link, which is to stay one.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        let file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(folder);
        // Without the name of the temporary file, which would only puzzle.
        let reworded = |error: io::Error| match error.kind() {
            kind @ io::ErrorKind::NotFound => io::Error::new(kind, "its folder does not exist"),
            kind => kind.into(),
        };
        Ok(Self::Beside(file.map_err(reworded)?, path))
    }

    fn file(&mut self) -> &mut File {
        match self {
            Self::Beside(file, _) => file.as_file_mut(),
            Self::Direct(file) => file,
        }
    }

    pub fn finish(self) -> io::Result<()> {
        let Self::Beside(file, path) = self else { return Ok(()) };
        file.as_file().sync_all()?;
        file.persist(&path)?;
        path.parent().into_iter().for_each(sync_folder);
        Ok(())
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
    file.finish()
}

/// Makes a new name in a folder outlast a power cut, on the systems that can.
pub(super) fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}
