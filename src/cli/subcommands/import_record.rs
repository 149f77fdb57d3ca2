//! `fogline import-record`: the last step of `tools/upgrade-record`.

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;

use crate::cli::support::terminal::print;
use crate::sim::{GameError, Record};

/// Write a record from the saves that tools/upgrade-record sends to standard input
#[derive(Args)]
pub(crate) struct ImportRecord {
    /// The new record
    file: PathBuf,
}

impl ImportRecord {
    pub fn execute(self) -> Result<(), GameError> {
        if std::io::stdin().is_terminal() {
            return Err("to convert a record of 0.1.0, run `tools/upgrade-record OLD NEW`".into());
        }
        Record::import(std::io::stdin().lock(), &self.file)?;
        Ok(print(format_args!("wrote {}", self.file.display()))?)
    }
}
