//! The command line, for any [`Game`].
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     fogline::cli::main::<fogline::strategy::Strategy>()
//! }
//! ```

mod arguments;
mod audit;
mod check;
mod demo;
mod diff;
mod eval;
mod generate;
mod home;
mod inspect;
mod join;
mod keywords;
mod outputs;
mod replay;
mod reports;
mod run;
mod serve;
mod terminal;

use std::io::{ErrorKind, IsTerminal};
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::script::ScriptError;
use crate::sim::{Game, GameError};
use arguments::{Arguments, Task};

/// Parses the process's arguments, sets up logging, and runs the command that they name.
///
/// The status is 0 for success, 1 for a reported failure, and 2 for wrong usage.
pub fn main<G: Game>() -> ExitCode {
    let task =
        Arguments::parse().task.unwrap_or_else(|| Task::Demo(demo::Demo::parse_from(["demo"])));
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    // This fails only if the game has set up logging of its own, which then stands.
    _ = logs.with_ansi(std::io::stderr().is_terminal()).with_target(false).try_init();
    let result = match task {
        Task::Demo(task) => task.execute::<G>(),
        Task::Run(task) => task.execute::<G>(),
        Task::Serve(task) => task.execute::<G>(),
        Task::Join(task) => task.execute::<G>(),
        Task::Inspect(task) => task.execute::<G>(),
        Task::Replay(task) => task.execute::<G>(),
        Task::Diff(task) => task.execute::<G>(),
        Task::Audit(task) => task.execute::<G>(),
        Task::Check(task) => task.execute::<G>(),
        Task::Eval(task) => task.execute::<G>(),
        Task::Keywords(task) => task.execute::<G>(),
        Task::Generate(task) => task.execute::<G>(),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    if error.is::<ScriptError>() {
        // Each of its lines already says that it is an error.
        eprintln!("{error}");
    } else if !is_closed_pipe(&error) {
        eprintln!("error: {error}");
    }
    ExitCode::FAILURE
}

fn is_closed_pipe(error: &GameError) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe)
}
