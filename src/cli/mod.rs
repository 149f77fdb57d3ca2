//! The command line, for any [`Game`].
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     fogline::cli::main::<fogline::strategy::Strategy>()
//! }
//! ```

mod admin;
mod arguments;
mod audit;
#[cfg(feature = "viewer")]
mod browser;
mod check;
mod completions;
mod console;
mod control;
mod demo;
mod diff;
mod eval;
mod generate;
mod home;
mod inspect;
mod join;
mod kept_files;
mod keys;
mod keywords;
mod line_queue;
mod map;
mod metrics;
mod narrator;
mod operator;
mod outputs;
mod play;
mod profile;
mod replay;
mod reports;
mod run;
mod screen;
mod serve;
mod signals;
mod takeover;
mod terminal;

use std::io::{ErrorKind, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::LazyLock;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::script::ScriptError;
use crate::sim::{Game, GameError};
use arguments::{Arguments, Task};
use line_queue::{STDERR, STDOUT};

/// Parses the process's arguments, sets up logging, and runs the command that they name.
///
/// The status is 0 for success, 1 for a reported failure, and 2 for wrong usage.
pub fn main<G: Game>() -> ExitCode {
    let Arguments { task, log_json } = Arguments::parse();
    let task = task.unwrap_or_else(|| Task::Play(arguments::parsed(["play"])));
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info"));
    let has_network =
        matches!(task, Task::Demo(_) | Task::Serve(_) | Task::Join(_) | Task::Play(_));
    let stderr = move || -> Box<dyn Write> {
        if has_network { Box::new(&*STDERR) } else { Box::new(std::io::stderr()) }
    };
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    // This fails only if the game has set up logging of its own, which then stands.
    _ = match logs.with_target(false) {
        logs if log_json => logs.json().flatten_event(true).try_init(),
        logs => logs.with_ansi(std::io::stderr().is_terminal()).try_init(),
    };
    let result = match task {
        Task::Demo(task) => task.execute::<G>(),
        Task::Run(task) => task.execute::<G>(),
        Task::Serve(task) => task.execute::<G>(),
        Task::Join(task) => task.execute::<G>(),
        Task::Play(task) => task.execute::<G>(),
        Task::Admin(task) => task.execute(),
        Task::Inspect(task) => task.execute::<G>(),
        Task::Map(task) => task.execute::<G>(),
        Task::Replay(task) => task.execute::<G>(),
        Task::Diff(task) => task.execute::<G>(),
        Task::Audit(task) => task.execute::<G>(),
        Task::Check(task) => task.execute::<G>(),
        Task::Eval(task) => task.execute::<G>(),
        Task::Keywords(task) => task.execute::<G>(),
        Task::Generate(task) => task.execute::<G>(),
        Task::Completions(task) => task.execute(),
    };
    let message = match &result {
        Err(error) if log_json => {
            tracing::error!("{error}");
            None
        }
        // Each of its lines already says that it is an error.
        Err(error) if error.is::<ScriptError>() => Some(format!("{error}\n")),
        Err(error) if !is_closed_pipe(error) => Some(format!("error: {error}\n")),
        _ => None,
    };
    message.into_iter().for_each(|it| _ = stderr().write_all(it.as_bytes()));
    [&STDOUT, &STDERR].into_iter().filter_map(LazyLock::get).for_each(|it| it.drain());
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn is_closed_pipe(error: &GameError) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe)
}
