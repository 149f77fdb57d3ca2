//! A small 4X in space, on Fogline's public API alone.
//!
//! ```sh
//! cargo run --release --example space -- fly                        # watch a ship being flown
//! cargo run --release --example space -- demo                       # or any of Fogline's commands
//! cargo run --release --example space -- audit --as Terra --days 60
//! ```

mod cockpit;
mod game;

use std::process::ExitCode;

fn main() -> ExitCode {
    if std::env::args().nth(1).as_deref() != Some("fly") {
        return fogline::cli::main::<game::Space>();
    }
    cockpit::fly().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
