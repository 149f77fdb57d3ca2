//! `SaveError`: a problem with a stored file, together with the file's path.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::ecs::SaveProblem;

/// Why a save, a record or a state folder cannot be written or used.
#[derive(Debug, thiserror::Error)]
pub struct SaveError {
    file: Option<PathBuf>,
    problem: SaveProblem,
}

impl SaveError {
    /// The file, if there is one.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// What is wrong.
    pub fn problem(&self) -> &SaveProblem {
        &self.problem
    }
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.iter().try_for_each(|file| write!(f, "{}: ", file.display()))?;
        self.problem.fmt(f)
    }
}

impl From<SaveProblem> for SaveError {
    fn from(problem: SaveProblem) -> Self {
        Self { file: None, problem }
    }
}

impl From<std::io::Error> for SaveError {
    fn from(error: std::io::Error) -> Self {
        SaveProblem::from(error).into()
    }
}

/// Attaches a file's path to an error.
pub(crate) trait InFile<T> {
    fn in_file<'p>(self, file: impl Into<Option<&'p Path>>) -> Result<T, SaveError>;
}

impl<T, E: Into<SaveProblem>> InFile<T> for Result<T, E> {
    fn in_file<'p>(self, file: impl Into<Option<&'p Path>>) -> Result<T, SaveError> {
        self.map_err(|it| SaveError { file: file.into().map(Path::to_owned), problem: it.into() })
    }
}
