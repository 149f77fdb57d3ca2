//! Why a scenario could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

use crate::Date;
use crate::script::{Diagnostic, FileError, Severity};

/// Why a scenario could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ScenarioError {
    /// The system refused a file or folder.
    #[error("cannot use {path:?}: {cause}")]
    Io {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file is missing, or has an error that loading cannot skip.
    #[error("{0}")]
    Invalid(Diagnostic),
    /// The start date that was asked for is not in the calendar.
    #[error("cannot start on {0}: the calendar has no such day")]
    NoSuchDay(Date),
    /// A synthetic scenario cannot have the numbers that were asked for.
    #[error("{0}")]
    Impossible(String),
    /// A synthetic scenario would mix with files that are already there.
    #[error("{0:?} is not empty; name a new or empty folder")]
    NotEmpty(PathBuf),
}

impl ScenarioError {
    pub(super) fn invalid(file: &str, message: impl Into<String>) -> Self {
        Self::Invalid(Diagnostic::new(Severity::Error, file, message))
    }

    pub(super) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl From<FileError> for ScenarioError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Io { path, cause } => Self::Io { path, cause },
            other => Self::Invalid(other.into()),
        }
    }
}

pub(super) type Result<T> = std::result::Result<T, ScenarioError>;
