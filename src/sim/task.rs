//! Background tasks, for slow work that must not hold up the match's thread.

use std::any::Any;
use std::io;
use std::thread::JoinHandle;

/// A result with its type erased, so that the code that starts and joins a thread is compiled only once.
type AnyResult = Box<dyn Any + Send>;

/// Work that gives a `T`, and that may still be running on another thread.
pub(crate) enum Task<T> {
    Running(JoinHandle<AnyResult>),
    Done(io::Result<T>),
}

fn spawn(work: Box<dyn FnOnce() -> AnyResult + Send>) -> io::Result<JoinHandle<AnyResult>> {
    std::thread::Builder::new().spawn(work)
}

fn join(thread: JoinHandle<AnyResult>) -> io::Result<AnyResult> {
    thread.join().map_err(|_| io::Error::other("a thread has panicked"))
}

impl<T: Send + 'static> Task<T> {
    /// Starts the work on a new thread. With `is_inline`, or in a browser, the work is done at once.
    pub fn start(is_inline: bool, work: impl FnOnce() -> T + Send + 'static) -> Self {
        if is_inline || cfg!(target_family = "wasm") {
            return Self::Done(Ok(work()));
        }
        match spawn(Box::new(|| -> AnyResult { Box::new(work()) })) {
            Ok(thread) => Self::Running(thread),
            Err(error) => Self::Done(Err(error)),
        }
    }

    pub fn is_finished(&self) -> bool {
        !matches!(self, Self::Running(thread) if !thread.is_finished())
    }

    /// Waits for the result. It is an error if no thread could be started, or the work has panicked.
    pub fn wait(self) -> io::Result<T> {
        match self {
            Self::Running(thread) => Ok(*join(thread)?.downcast().expect("the work returns a `T`")),
            Self::Done(result) => result,
        }
    }
}
