//! Sets up the log, with the filter that `RUST_LOG` gives.

use std::io::{IsTerminal, Write};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

/// Reads directives such as `debug` or `fogline::net=trace,warn`. If there are none, or they are
/// malformed, the level is `info`.
fn filter(directives: &str) -> Targets {
    // `Targets` would read an empty directive as the level `error`, and a space as part of a target.
    let directives =
        Vec::from_iter(directives.split(',').map(str::trim).filter(|it| !it.is_empty()));
    let parsed =
        Some(directives.join(",")).filter(|it| !it.is_empty()).and_then(|it| it.parse().ok());
    parsed.unwrap_or_else(|| Targets::new().with_default(Level::INFO))
}

/// Starts logging to `stderr`, unless the game has already set up logging of its own.
pub(super) fn start(is_json: bool, stderr: fn() -> Box<dyn Write>) {
    let filter = filter(&std::env::var("RUST_LOG").unwrap_or_default());
    let registry = tracing_subscriber::registry().with(filter);
    let format = tracing_subscriber::fmt::layer().with_writer(stderr).with_target(false);
    _ = if is_json {
        registry.with(format.json().flatten_event(true)).try_init()
    } else {
        registry.with(format.with_ansi(std::io::stderr().is_terminal())).try_init()
    };
}

#[test]
fn rust_log_sets_a_level_for_everything_or_for_a_module() {
    let most_detailed = |directives| {
        let levels = [Level::TRACE, Level::DEBUG, Level::INFO, Level::WARN, Level::ERROR];
        ["fogline::net::server", "fogline::cli"]
            .map(|target| levels.into_iter().find(|it| filter(directives).would_enable(target, it)))
    };
    assert_eq!(most_detailed("debug"), [Some(Level::DEBUG); 2]);
    for directives in ["fogline::net=trace,warn", "fogline::net=trace, warn,"] {
        assert_eq!(most_detailed(directives), [Some(Level::TRACE), Some(Level::WARN)]);
    }
    for directives in ["", "fogline=loud"] {
        assert_eq!(most_detailed(directives), [Some(Level::INFO); 2]);
    }
}
