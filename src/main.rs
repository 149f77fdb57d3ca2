//! The `fogline` command: the starter game on Fogline's command line.

fn main() -> std::process::ExitCode {
    fogline::cli::main::<fogline::strategy::Strategy>()
}
