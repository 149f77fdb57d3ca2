//! Sharing work among threads.

use std::sync::Arc;

use rayon::prelude::*;

use super::BuildError;

const THREAD_LIMIT: usize = 1024;

type Job<'a> = &'a mut (dyn FnMut() + Send);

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
        if threads <= 1 {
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
    /// has woken. It logs where the caller does.
    pub fn enter(&self, work: Job<'_>) {
        if self.threads() == 1 {
            return work();
        }
        let (log, span) =
            (tracing::dispatcher::get_default(Clone::clone), tracing::Span::current());
        let mut work = || tracing::dispatcher::with_default(&log, || span.in_scope(&mut *work));
        match self {
            Self::Own(pool) => pool.install(work),
            _ => rayon::scope(|_| work()),
        }
    }

    /// Jobs are erased, so that rayon's iterator is compiled once.
    fn run(&self, jobs: &mut [Job<'_>]) {
        let mut share = || jobs.par_iter_mut().with_max_len(1).for_each(|job| job());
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
        let work = &work;
        let mut jobs =
            Vec::from_iter(items.map(Some).map(|mut it| move || _ = it.take().map(work)));
        self.run(&mut Vec::from_iter(jobs.iter_mut().map(|it| it as Job<'_>)));
    }

    /// Runs `job` once for each thread.
    pub fn on_each_thread(&self, job: &(dyn Fn() + Sync)) {
        self.for_each(0..self.threads(), |_| job());
    }

    /// Runs two jobs, side by side if there is a second thread.
    pub fn join<A: Send, B: Send>(
        &self,
        first: impl Fn() -> A + Sync,
        second: impl Fn() -> B + Sync,
    ) -> (A, B) {
        let (mut a, mut b) = (None, None);
        let jobs: [Job<'_>; 2] = [&mut || a = Some(first()), &mut || b = Some(second())];
        self.for_each(jobs.into_iter(), |job| job());
        a.zip(b).expect("both jobs have run")
    }
}
