//! The polite ways of ending a process, each of which lets its match be saved first.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

static HAS_COME: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let has_come = Arc::default();
    if let Err(error) = listen(&has_come) {
        tracing::warn!("a signal will end the process without saving: {error}");
    }
    has_come
});

/// Whether the process has been asked to end.
pub(super) struct Interruption(&'static AtomicBool);

impl Interruption {
    /// From now on such a request only sets this.
    pub fn catch() -> Self {
        Self(&HAS_COME)
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[cfg(unix)]
fn listen(has_come: &Arc<AtomicBool>) -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    // `nohup` has the hangup ignored, and a handler would undo that.
    let hangup =
        Some(SIGHUP).filter(|it| ignored_signals().is_none_or(|mask| mask >> (it - 1) & 1 == 0));
    let mut signals = [SIGINT, SIGTERM].into_iter().chain(hangup);
    signals.try_for_each(|signal| signal_hook::flag::register(signal, has_come.clone()).map(drop))
}

/// A bit for each. Asking `sigaction` would take `unsafe`.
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
fn listen(has_come: &Arc<AtomicBool>) -> std::io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut interrupt, mut stop, mut close, mut shutdown) = {
        let _context = runtime.enter();
        (ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?)
    };
    let has_come = has_come.clone();
    let watch = move |context: &mut std::task::Context<'_>| {
        let polls = [
            interrupt.poll_recv(context),
            stop.poll_recv(context),
            close.poll_recv(context),
            shutdown.poll_recv(context),
        ];
        has_come.fetch_or(polls.iter().any(|it| it.is_ready()), Ordering::Relaxed);
        std::task::Poll::<()>::Pending
    };
    std::thread::Builder::new()
        .spawn(move || runtime.block_on(std::future::poll_fn(watch)))
        .map(drop)
}
