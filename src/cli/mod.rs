//! The command line, for any [`Game`].
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     fogline::cli::main::<fogline::strategy::Strategy>()
//! }
//! ```

// No files import each other in a cycle, as `tests/layers.rs` checks. From the bottom up, the order is
// `support`; `hosting` and `playing`; `subcommands`; `browser` and `help`; this file.
#[cfg(feature = "viewer")]
mod browser;
mod help;
mod hosting;
mod logging;
mod playing;
mod subcommands;
mod support;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::sync::LazyLock;

use crate::script::ScriptError;
use crate::sim::{Game, GameError};
use subcommands::Arguments;
use support::game::GameLoader;
pub use support::hook::ServerHook;
use support::line_queue::{STDERR, STDOUT};
pub use support::relay::Relay;

/// Parses the process's arguments, sets up logging, and runs the command that they name.
///
/// The status is 0 for success, 1 for a reported failure, and 2 for wrong usage.
pub fn main<G: Game>() -> ExitCode {
    main_with::<G, ()>()
}

/// Like [`main`], with a hook in each server that the process runs.
pub fn main_with<G: Game, H: ServerHook + Default + 'static>() -> ExitCode {
    run(GameLoader::of::<G>().with_hook(|| Box::new(H::default())))
}

/// Like [`main_with`], with a [`Relay`] for `--relay`.
pub fn main_with_relay<G: Game, H: ServerHook + Default + 'static, R: Relay + 'static>() -> ExitCode
{
    run(GameLoader::of::<G>().with_hook(|| Box::new(H::default())).with_relay::<R>())
}

/// The body of [`main`]. It is not generic, so a game's crate does not compile it again.
fn run(loader: GameLoader) -> ExitCode {
    #[cfg(feature = "viewer")]
    let (execute, has_viewer) = (browser::execute, || browser::can_draw(loader));
    #[cfg(not(feature = "viewer"))]
    let (execute, has_viewer) = (subcommands::Subcommand::execute, || false);

    let arguments = Vec::from_iter(std::env::args_os());
    let Arguments { subcommand, log_json } =
        help::parse(&arguments, has_viewer).unwrap_or_else(|error| error.exit());
    let subcommand = subcommand.unwrap_or_default();
    let stderr: fn() -> Box<dyn Write> = if subcommand.has_network() {
        || Box::new(&*STDERR)
    } else {
        || Box::new(std::io::stderr())
    };
    logging::start(log_json, stderr);
    let result = execute(subcommand, loader);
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
