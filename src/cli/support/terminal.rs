//! Results on stdout, progress on stderr, and the pace of a network loop.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

use super::line_queue::STDOUT;
use crate::ecs::{Escaped, needs_escape};
use crate::script::ScriptError;

/// How long a client or server that is done stays, so that its peers hear it go.
pub(crate) const LINGER_TIME: Duration = Duration::from_secs(1);

/// Prints a line at once. Unlike `println!`, it does not panic if the reader has gone.
pub(crate) fn print(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(io::stdout(), "{line}")
}

/// Prints a line that holds text from a file, with its control characters spelt out.
pub(crate) fn print_escaped(line: &str) -> io::Result<()> {
    print(Escaped(line))
}

/// JSON allows a few raw characters that would rearrange a terminal's text.
fn escaped_json(value: &Value) -> String {
    let escape = |it: char| match needs_escape(it) {
        true => format!("\\u{:04x}", it as u32),
        false => it.into(),
    };
    value.to_string().chars().map(escape).collect()
}

pub(crate) fn print_json(value: &Value) -> io::Result<()> {
    print(escaped_json(value))
}

/// Prints a match's events, as text or as JSON.
#[derive(Clone, Copy, Default)]
pub(crate) struct Reporter {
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

    /// Prints an event, without ever waiting for the reader.
    pub fn report(self, event: &str, text: impl std::fmt::Display, mut keys: Value) {
        keys["event"] = format!("{}{event}", self.prefix).into();
        let line =
            if self.is_json { escaped_json(&keys) } else { Escaped(&text.to_string()).to_string() };
        STDOUT.push(line + "\n");
    }
}

pub(crate) fn log_broken_edit(error: &ScriptError) {
    error.diagnostics().iter().for_each(|problem| tracing::error!("{problem}"));
    tracing::error!("the edit is not reloaded, and the old scripts go on");
}

/// A bar of days, drawn only if stderr is a terminal.
pub(crate) fn day_bar(days: u32) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:>11} {wide_bar} {pos}/{len} days");
    ProgressBar::new(days.into()).with_style(style.expect("the template is valid"))
}

/// A bar out of 100, drawn once it moves and only if stderr is a terminal.
pub(crate) fn join_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("joining {wide_bar} {pos}%");
    ProgressBar::new(100).with_style(style.expect("the template is valid"))
}

/// A bar for a network loop. Another thread draws it, since a terminal can be stopped.
pub(crate) struct BackgroundBar {
    /// The position and message; dropped to finish.
    updates: Option<SyncSender<(u64, String)>>,
    drawing: JoinHandle<()>,
}

impl BackgroundBar {
    pub fn new(bar: ProgressBar) -> Self {
        let (sender, updates) = sync_channel::<(u64, String)>(1);
        let drawing = std::thread::spawn(move || {
            for (position, message) in updates {
                bar.set_message(message);
                bar.set_position(position);
                std::thread::sleep(Duration::from_millis(50));
            }
            bar.finish_and_clear();
        });
        Self { updates: Some(sender), drawing }
    }

    pub fn set(&self, position: u64, message: impl ToString) {
        self.updates.iter().for_each(|it| _ = it.try_send((position, message.to_string())));
    }

    /// Tells the drawing thread to clear the bar, and does not wait.
    pub fn finish(&mut self) {
        self.updates = None;
    }

    /// Clears the bar, and waits until that is done.
    pub fn join(mut self) {
        self.finish();
        _ = self.drawing.join();
    }
}

/// The clock of a loop that calls a server or a client.
pub(crate) struct Pacer {
    start: Instant,
    last: Duration,
}

impl Pacer {
    pub const INTERVAL: Duration = Duration::from_millis(1);

    pub fn new() -> Self {
        Self { start: Instant::now(), last: Duration::ZERO }
    }

    /// Waits out what is left of the interval since the last call, and returns the time.
    pub fn next(&mut self) -> Duration {
        self.next_after(Self::INTERVAL)
    }

    pub fn next_after(&mut self, interval: Duration) -> Duration {
        std::thread::sleep((self.last + interval).saturating_sub(self.start.elapsed()));
        self.last = self.start.elapsed();
        self.last
    }
}

/// This program's name, for advice that quotes a command. Each game has a program of its own.
pub(crate) fn program() -> String {
    let path = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    path.file_stem().map_or("fogline".into(), |it| it.to_string_lossy().into())
}
