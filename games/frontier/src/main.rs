//! Frontier, with Fogline's command line.

fn main() -> std::process::ExitCode {
    fogline::cli::main::<frontier::Frontier>()
}
