//! Results on stdout, progress on stderr, and the pace of a network loop.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::script::ScriptError;

/// Prints a line at once. Unlike `println!`, it does not panic if the reader has gone.
pub(super) fn print(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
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
