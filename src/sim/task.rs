//! Work that must not hold up the match's thread.

use std::io;
use std::thread::JoinHandle;

pub(crate) enum Task<T> {
    Running(JoinHandle<T>),
    Done(io::Result<T>),
}

impl<T: Send + 'static> Task<T> {
    /// Starts the work on a thread of its own. With `is_inline` it is done at once, on this one.
    pub fn start(is_inline: bool, work: impl FnOnce() -> T + Send + 'static) -> Self {
        if is_inline {
            return Self::Done(Ok(work()));
        }
        std::thread::Builder::new().spawn(work).map_or_else(|it| Self::Done(Err(it)), Self::Running)
    }

    pub fn is_finished(&self) -> bool {
        !matches!(self, Self::Running(thread) if !thread.is_finished())
    }

    /// It is an error if no thread could be started, or the work has panicked.
    pub fn wait(self) -> io::Result<T> {
        match self {
            Self::Running(thread) => {
                thread.join().map_err(|_| io::Error::other("a thread has panicked"))
            }
            Self::Done(result) => result,
        }
    }
}
