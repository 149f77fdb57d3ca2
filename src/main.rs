//! The `fogline` command: the starter game on Fogline's command line.

/// A large mod loads a tenth sooner with this than with the system's allocator.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    fogline::cli::main::<fogline::strategy::Strategy>()
}
