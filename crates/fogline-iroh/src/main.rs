//! The `fogline` program, with `--relay`.

fn main() -> std::process::ExitCode {
    fogline::cli::main_with_relay::<fogline::strategy::Strategy, (), fogline_iroh::Relay>()
}
