//! A problem in a file, and where it is.

use std::fmt;

use serde::Serialize;

use crate::ecs::Escaped;

/// How bad a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// Reading went on, in the way that the message states.
    Warning,
    /// The input cannot be used.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// A problem in a file. It prints as `file:line:column: warning: message`, with control
/// characters escaped so that a mod cannot write to the terminal.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the input is still usable.
    pub severity: Severity,
    /// The file's name.
    pub file: String,
    /// The line, from 1. A problem with the whole file is at line 1, column 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// What is wrong, and what was done about it.
    pub message: String,
}

impl Diagnostic {
    /// Creates a diagnostic for the whole of `file`.
    pub fn new(severity: Severity, file: impl Into<String>, message: impl Into<String>) -> Self {
        Self { severity, file: file.into(), line: 1, column: 1, message: message.into() }
    }

    /// Moves the diagnostic to this line and column.
    #[must_use]
    pub fn at(self, line: u32, column: u32) -> Self {
        Self { line, column, ..self }
    }
}

/// Diagnostics sort by file and position.
impl Ord for Diagnostic {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        let key = |it: &Self| (it.line, it.column, it.severity);
        (&self.file, key(self), &self.message).cmp(&(&other.file, key(other), &other.message))
    }
}

impl PartialOrd for Diagnostic {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { severity, file, line, column, message } = self;
        write!(f, "{}:{line}:{column}: {severity}: {}", Escaped(file), Escaped(message))
    }
}
