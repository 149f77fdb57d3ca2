//! Results on stdout, progress on stderr, signals, and the pace of a network loop.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::script::{ScriptError, write_escaped};

/// How long a client or server that is done stays, so that its peers hear it go.
pub(super) const FAREWELL_TIME: Duration = Duration::from_secs(1);

/// Prints a line at once. Unlike `println!`, it does not panic if the reader has gone.
pub(super) fn print(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Prints a line that holds text from a file, with its control characters spelt out.
pub(super) fn print_escaped(line: &str) -> io::Result<()> {
    let mut escaped = String::new();
    _ = write_escaped(&mut escaped, line);
    print(escaped)
}

/// Prints a match's events, as text or as JSON.
#[derive(Clone, Copy, Default)]
pub(super) struct Reporter {
    pub is_json: bool,
    prefix: &'static str,
}

impl Reporter {
    pub fn new(is_json: bool) -> Self {
        Self { is_json, prefix: "" }
    }

    /// Sets these events' names apart, in a process that is both server and client.
    pub fn with_prefix(self, prefix: &'static str) -> Self {
        Self { prefix, ..self }
    }

    /// A match does not end because nobody reads what is printed any more.
    pub fn report(self, event: &str, text: impl std::fmt::Display, mut keys: Value) {
        keys["event"] = format!("{}{event}", self.prefix).into();
        _ = if self.is_json { print(keys) } else { print_escaped(&text.to_string()) };
    }
}

/// Whether the process has been asked to end, by SIGINT or SIGTERM.
pub(super) struct Interruption(Arc<AtomicBool>);

impl Interruption {
    /// From now on a signal only sets this, so that the match can be saved first.
    pub fn catch() -> Self {
        Self::of(&[SIGINT, SIGTERM])
    }

    /// The closing of the terminal too. A server leaves that alone, for `nohup` to ignore.
    #[cfg(feature = "viewer")]
    pub fn catch_with_hangup() -> Self {
        #[cfg(unix)]
        return Self::of(&[SIGINT, SIGTERM, signal_hook::consts::SIGHUP]);
        #[cfg(not(unix))]
        Self::catch()
    }

    fn of(signals: &[std::ffi::c_int]) -> Self {
        let has_come = Arc::new(AtomicBool::new(false));
        for &signal in signals {
            if let Err(error) = signal_hook::flag::register(signal, has_come.clone()) {
                tracing::warn!("a signal will end the process without saving: {error}");
            }
        }
        Self(has_come)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub(super) fn log_broken_edit(error: &ScriptError) {
    error.diagnostics().iter().for_each(|problem| tracing::error!("{problem}"));
    tracing::error!("the edit is not reloaded, and the old scripts go on");
}

/// A bar of days, drawn only if stderr is a terminal.
pub(super) fn day_bar(days: u32) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:>11} {wide_bar} {pos}/{len} days");
    ProgressBar::new(days.into()).with_style(style.expect("the template is valid"))
}

/// A bar out of 100, drawn once it moves and only if stderr is a terminal.
pub(super) fn join_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("joining {wide_bar} {pos}%");
    ProgressBar::new(100).with_style(style.expect("the template is valid"))
}

/// The clock of a loop that calls a server or a client.
pub(super) struct Pacer {
    start: Instant,
    last: Duration,
}

impl Pacer {
    const INTERVAL: Duration = Duration::from_millis(1);

    pub fn new() -> Self {
        Self { start: Instant::now(), last: Duration::ZERO }
    }

    /// Waits out what is left of the interval since the last call, and returns the time.
    pub fn next(&mut self) -> Duration {
        std::thread::sleep((self.last + Self::INTERVAL).saturating_sub(self.start.elapsed()));
        self.last = self.start.elapsed();
        self.last
    }
}
