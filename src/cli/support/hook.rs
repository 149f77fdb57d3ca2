//! How a game takes part in the stock server.

use std::path::PathBuf;
use std::time::Duration;

use crate::net::{Server, ServerOptions};
use crate::sim::GameError;

/// A game's own part in each server that the [command line](crate::cli::main_with) runs: `serve`, `play`, and a `join`
/// that has taken over. The server keeps its `admin`, metrics and recovery.
///
/// Every method runs in the match's loop, and so must not wait. Change the match only by
/// [commands](crate::Sim::submit), which the journal holds. The hook's own state is not saved.
///
/// ```no_run
/// use std::time::Duration;
/// use fogline::cli::ServerHook;
/// use fogline::net::{Server, ServerEvent};
///
/// #[derive(Default)]
/// struct Greeter { greeted: u32 }
///
/// impl ServerHook for Greeter {
///     fn update(&mut self, server: &mut Server, _now: Duration) {
///         if server.events().iter().any(|it| matches!(it, ServerEvent::Joined(_))) {
///             server.say("Welcome!");
///             self.greeted += 1;
///         }
///     }
///
///     fn metrics(&self, _: &Server) -> Vec<(&'static str, f64)> {
///         vec![("greetings_total", self.greeted.into())]
///     }
/// }
///
/// fn main() -> std::process::ExitCode {
///     fogline::cli::main_with::<fogline::strategy::Strategy, Greeter>()
/// }
/// ```
#[expect(unused_variables, reason = "each method does nothing by default")]
pub trait ServerHook {
    /// Changes the options that the flags have given. A successor has its former host's instead.
    fn configure(&mut self, options: &mut ServerOptions) {}

    /// The folder of the game's wasm client, which `--web` serves unless `--web-client` names another.
    ///
    /// # Errors
    /// An error stops `serve`. Use it to say how the client is built.
    fn web_client(&self) -> Result<Option<PathBuf>, GameError> {
        Ok(None)
    }

    /// Runs once, after any recovery and before the first update. Add [filters](Server::filter) here.
    ///
    /// # Errors
    /// An error stops `serve` or `play`. A successor logs it, and goes on.
    fn start(&mut self, server: &mut Server) -> Result<(), GameError> {
        Ok(())
    }

    /// Runs after each [update](Server::update), whose [events](Server::events) it can read.
    fn update(&mut self, server: &mut Server, now: Duration) {}

    /// Carries out `admin game WORD…`, and returns the answer to print.
    ///
    /// # Errors
    /// `admin` prints the error, and fails.
    fn admin(&mut self, server: &mut Server, words: &[String]) -> Result<String, GameError> {
        Err("this game has no orders of its own".into())
    }

    /// Figures for `/metrics`, where each name gets the prefix `game_`. One that ends in `_total` is a counter.
    fn metrics(&self, server: &Server) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Runs once as the process stops hosting, after the server has been closed.
    fn stop(&mut self, server: &Server) {}
}

/// A server with no part of the game's own.
impl ServerHook for () {}
