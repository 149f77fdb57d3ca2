//! Catches the signals that ask a process to end, so that its match can be saved first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static IS_REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let is_requested = Arc::default();
    if let Err(error) = listen(&is_requested) {
        tracing::warn!("a signal will end the process without saving: {error}");
    }
    is_requested
});

/// Whether the process has been asked to end.
pub(crate) struct Interruption(&'static AtomicBool);

impl Interruption {
    /// Installs the handlers. After this call, a signal only sets the flag.
    pub fn catch() -> Self {
        Self(&IS_REQUESTED)
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[cfg(unix)]
fn listen(is_requested: &Arc<AtomicBool>) -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    // `nohup` has the hangup ignored, and a handler would undo that.
    let hangup =
        Some(SIGHUP).filter(|it| ignored_signals().is_none_or(|mask| mask >> (it - 1) & 1 == 0));
    let mut signals = [SIGINT, SIGTERM].into_iter().chain(hangup);
    signals
        .try_for_each(|signal| signal_hook::flag::register(signal, is_requested.clone()).map(drop))
}

/// The mask of the signals that this process ignores. Asking `sigaction` would need `unsafe`.
#[cfg(unix)]
fn ignored_signals() -> Option<u64> {
    let mask = if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?.to_owned()
    } else {
        let mut ps = std::process::Command::new("ps");
        ps.args(["-o", "sigignore=", "-p", &std::process::id().to_string()]);
        String::from_utf8(ps.output().ok()?.stdout).ok()?
    };
    u64::from_str_radix(mask.trim(), 16).ok()
}

/// Windows ends a process as soon as its handler returns from a closing console. tokio's never does, which
/// leaves the match the few seconds that Windows allows.
#[cfg(windows)]
fn listen(is_requested: &Arc<AtomicBool>) -> std::io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut stop, mut close, mut shutdown) = {
        let _context = runtime.enter();
        (ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?)
    };
    let is_requested = is_requested.clone();
    let watch = move |context: &mut std::task::Context<'_>| {
        let polls = [
            interrupt.poll_recv(context),
            stop.poll_recv(context),
            close.poll_recv(context),
            shutdown.poll_recv(context),
        ];
        is_requested.fetch_or(polls.iter().any(|it| it.is_ready()), Ordering::Relaxed);
        std::task::Poll::<()>::Pending
    };
    std::thread::Builder::new()
        .spawn(move || runtime.block_on(std::future::poll_fn(watch)))
        .map(drop)
}
