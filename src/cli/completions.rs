//! `fogline completions`.

use std::path::PathBuf;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::arguments::Arguments;
use super::terminal::print;
use crate::sim::GameError;

/// Print a script with which a shell completes these commands
#[derive(Args)]
pub(super) struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<(), GameError> {
        // A user's game has a name of its own.
        let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
        let name = program.file_stem().map_or("fogline".into(), |it| it.to_string_lossy());
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), name, &mut script);
        Ok(print(String::from_utf8_lossy(&script).trim_end())?)
    }
}
