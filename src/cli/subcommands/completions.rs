//! `fogline completions`: prints a completion script for a shell.

use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::cli::support::terminal::print;
use crate::sim::GameError;

/// Print a script with which a shell completes these commands
#[derive(Args)]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self, mut command: Command) -> Result<(), GameError> {
        // A user's game has a name of its own.
        let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let name = program.file_stem().map_or("fogline".into(), |it| it.to_string_lossy());
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        Ok(print(String::from_utf8_lossy(&script).trim_end())?)
    }
}
