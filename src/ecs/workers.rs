//! Sharing work among threads.

use std::sync::Arc;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::BuildError;

const THREAD_LIMIT: usize = 1024;
/// Up to this many jobs are shared out without allocating.
const USUAL_JOBS: usize = 32;

type ErasedJob<'a> = &'a mut (dyn FnMut() + Send);

/// A function that runs a job on any thread so that it logs where this thread does.
fn caller_s_log() -> impl Fn(ErasedJob<'_>) + Sync {
    let (log, span) = (tracing::dispatcher::get_default(Clone::clone), tracing::Span::current());
    move |job| tracing::dispatcher::with_default(&log, || span.in_scope(job))
}

/// The threads that a match may use.
#[derive(Clone)]
pub(crate) enum Workers {
    /// The caller's thread alone.
    One,
    /// Rayon's global pool, or the pool that the caller is in.
    Shared,
    Own(Arc<rayon::ThreadPool>),
}

impl Workers {
    pub fn new(threads: Option<usize>) -> Result<Self, BuildError> {
        let Some(threads) = threads else { return Ok(Self::Shared) };
        BuildError::unless_within("threads", threads, THREAD_LIMIT)?;
        if threads <= 1 || cfg!(target_family = "wasm") {
            return Ok(Self::One);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map(|it| Self::Own(it.into()))
            .map_err(|error| BuildError::Invalid(format!("no threads: {error}")))
    }

    pub fn threads(&self) -> usize {
        match self {
            Self::One => 1,
            Self::Shared => rayon::current_num_threads(),
            Self::Own(pool) => pool.current_num_threads(),
        }
    }

    /// These threads if a job is large, and otherwise the caller's alone.
    pub fn if_large(&self, is_large: bool) -> &Self {
        if is_large { self } else { &Self::One }
    }

    /// Runs `work` on one of the threads. Jobs that it shares out then start at once, and not when a thread
    /// has woken.
    pub fn enter(&self, work: ErasedJob<'_>) {
        if self.threads() == 1 {
            return work();
        }
        let log = caller_s_log();
        let mut work = || log(work);
        match self {
            Self::Own(pool) => pool.install(work),
            _ => rayon::scope(|_| work()),
        }
    }

    /// Jobs are erased, so that rayon's iterator is compiled once.
    fn run(&self, jobs: &mut [ErasedJob<'_>]) {
        if jobs.len() == 1 || self.threads() == 1 {
            return jobs.iter_mut().for_each(|job| job());
        }
        let log = caller_s_log();
        let mut share = || jobs.par_iter_mut().with_max_len(1).for_each(|job| log(*job));
        match self {
            Self::Own(pool) => pool.install(share),
            _ => share(),
        }
    }

    /// Calls `work` on every item.
    pub fn for_each<I: Iterator<Item: Send>>(&self, items: I, work: impl Fn(I::Item) + Sync) {
        if self.threads() == 1 {
            return items.for_each(work);
        }
        // Collecting would be twice the code, for each caller.
        let (work, mut jobs) = (&work, SmallVec::<[_; USUAL_JOBS]>::new());
        for item in items {
            let mut item = Some(item);
            jobs.push(move || _ = item.take().map(work));
        }
        let mut erased = SmallVec::<[ErasedJob<'_>; USUAL_JOBS]>::new();
        for job in &mut jobs {
            erased.push(job);
        }
        self.run(&mut erased);
    }

    /// Runs two jobs, side by side if there is a second thread.
    pub fn join<A: Send, B: Send>(
        &self,
        first: impl Fn() -> A + Sync,
        second: impl Fn() -> B + Sync,
    ) -> (A, B) {
        let (mut a, mut b) = (None, None);
        self.run(&mut [&mut || a = Some(first()), &mut || b = Some(second())]);
        a.zip(b).expect("both jobs have run")
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::Workers;

    #[test]
    fn sharing_jobs_out_allocates_nothing() {
        let (workers, sum) = (Workers::new(Some(2)).unwrap(), AtomicUsize::new(0));
        let share = || workers.for_each(1..=20, |it| _ = sum.fetch_add(it, Ordering::Relaxed));
        workers.enter(&mut || {
            // Rayon registers each thread once, when it first looks for work.
            let fewest = (0..3).map(|_| allocation_counter::measure(share).count_total).min();
            assert_eq!(fewest, Some(0));
        });
        assert_eq!(sum.into_inner(), 3 * 210);
    }
}
