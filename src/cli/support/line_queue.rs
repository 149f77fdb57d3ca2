//! Output that never holds up a match: lines wait in a bounded queue for a thread that writes them.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// When the queue holds more bytes than this, its oldest lines are dropped.
const MAX_BYTES: usize = 4 << 20;
/// At the end, how long a reader may take nothing before the process exits without it.
const STALL_TIME: Duration = Duration::from_secs(3);

pub(crate) static STDOUT: LazyLock<LineQueue> = LazyLock::new(|| LineQueue::to(io::stdout()));
pub(crate) static STDERR: LazyLock<LineQueue> = LazyLock::new(|| LineQueue::to(io::stderr()));

#[derive(Default)]
struct Lines {
    waiting: VecDeque<Vec<u8>>,
    /// The size of the waiting lines, and of the line that is being written.
    bytes: usize,
    dropped: u64,
}

#[derive(Clone, Default)]
pub(crate) struct LineQueue(Arc<(Mutex<Lines>, Condvar)>);

impl LineQueue {
    fn to(mut out: impl Write + Send + 'static) -> Self {
        let queue = Self::default();
        let own = queue.clone();
        std::thread::spawn(move || {
            loop {
                let (line, dropped) = own.next();
                // A match does not end because nobody reads what is printed any more.
                _ = out.write_all(&line).and_then(|()| out.flush());
                if dropped > 0 {
                    tracing::warn!(
                        "{dropped} lines of output were dropped, since nothing read them"
                    );
                }
                own.lines().bytes -= line.len();
                own.0.1.notify_all();
            }
        });
        queue
    }

    fn lines(&self) -> MutexGuard<'_, Lines> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a line, and returns it with the number that were dropped before it.
    fn next(&self) -> (Vec<u8>, u64) {
        let lines = self.0.1.wait_while(self.lines(), |it| it.waiting.is_empty());
        let mut lines = lines.unwrap_or_else(PoisonError::into_inner);
        (lines.waiting.pop_front().unwrap_or_default(), std::mem::take(&mut lines.dropped))
    }

    /// Queues a line, which must include its newline.
    pub fn push(&self, line: impl Into<Vec<u8>>) {
        let (line, mut lines) = (line.into(), self.lines());
        lines.bytes += line.len();
        while lines.bytes > MAX_BYTES
            && let Some(oldest) = lines.waiting.pop_front()
        {
            (lines.bytes, lines.dropped) = (lines.bytes - oldest.len(), lines.dropped + 1);
        }
        lines.waiting.push_back(line);
        self.0.1.notify_all();
    }

    /// Waits until all is written, or the reader has stalled.
    pub fn drain(&self) {
        let mut lines = self.lines();
        while lines.bytes > 0 {
            match self.0.1.wait_timeout(lines, STALL_TIME) {
                Ok((guard, waited)) if !waited.timed_out() => lines = guard,
                _ => return,
            }
        }
    }
}

/// The logger writes each event with one call.
impl Write for &LineQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.push(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn output_that_nobody_reads_is_bounded_and_keeps_its_newest_lines() {
    use std::io::BufRead;
    let (reader, writer) = io::pipe().unwrap();
    let queue = LineQueue::to(writer);
    (0..20_000).for_each(|number| queue.push(format!("{number:999}\n")));
    assert!(queue.lines().bytes <= MAX_BYTES);
    let numbers = io::BufReader::new(reader).lines().map(|it| it.unwrap().trim().parse().unwrap());
    let read: Vec<u32> = numbers.take_while(|&it| it != 19_999).collect();
    assert!(read.is_sorted() && (4_000..5_000).contains(&read.len()), "{}", read.len());
}
