//! The subcommands, one in each file.

mod admin;
mod audit;
mod check;
mod completions;
mod demo;
mod diff;
mod eval;
mod generate;
mod import_record;
mod inspect;
pub(super) mod join;
mod key;
mod keywords;
mod map;
pub(super) mod play;
pub(super) mod replay;
mod run;
mod serve;

use clap::{CommandFactory, Parser};

use crate::cli::support::arguments::parsed;
use crate::cli::support::game::GameLoader;
use crate::sim::GameError;

/// Deterministic strategy simulations, served under fog of war.
///
/// With no command, it is `play`. RUST_LOG sets how much is logged.
#[derive(Parser)]
#[command(version)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub subcommand: Option<Subcommand>,
    /// Write each line of the log as JSON
    #[arg(long, global = true)]
    pub log_json: bool,
}

#[derive(clap::Subcommand)]
pub(crate) enum Subcommand {
    Demo(demo::Demo),
    Run(run::Run),
    Serve(serve::Serve),
    Join(join::Join),
    Play(play::Play),
    Admin(admin::Admin),
    Key(key::Key),
    Inspect(inspect::Inspect),
    Map(map::Map),
    Replay(replay::Replay),
    #[command(hide = true)]
    ImportRecord(import_record::ImportRecord),
    Diff(diff::Diff),
    Audit(audit::Audit),
    Check(check::Check),
    Eval(eval::Eval),
    Keywords(keywords::Keywords),
    Generate(generate::Generate),
    Completions(completions::Completions),
}

impl Default for Subcommand {
    fn default() -> Self {
        Self::Play(parsed(["play"]))
    }
}

impl Subcommand {
    /// Returns whether the subcommand runs a network loop, which must never wait for its output.
    pub fn has_network(&self) -> bool {
        matches!(self, Self::Demo(_) | Self::Serve(_) | Self::Join(_) | Self::Play(_))
    }

    /// Runs the subcommand in the terminal. Showing a match in the browser is the job of `cli::browser`.
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        match self {
            Self::Demo(command) => command.execute(loader),
            Self::Run(command) => command.execute(loader),
            Self::Serve(command) => command.execute(loader),
            Self::Join(command) => command.execute(loader),
            Self::Play(command) => command.execute(loader),
            Self::Admin(command) => command.execute(),
            Self::Key(command) => command.execute(),
            Self::Inspect(command) => command.execute(loader),
            Self::Map(command) => command.execute(loader),
            Self::Replay(command) => command.execute(loader),
            Self::ImportRecord(command) => command.execute(),
            Self::Diff(command) => command.execute(loader),
            Self::Audit(command) => command.execute(loader),
            Self::Check(command) => command.execute(loader),
            Self::Eval(command) => command.execute(loader),
            Self::Keywords(command) => command.execute(loader),
            Self::Generate(command) => command.execute(loader),
            Self::Completions(command) => command.execute(Arguments::command()),
        }
    }
}
