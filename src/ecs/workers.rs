//! Sharing work among threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::BuildError;

const THREAD_LIMIT: usize = 1024;
/// How many times the caller checks whether its helpers are done before it sleeps: some tens of microseconds.
const SPIN_LIMIT: u32 = 4_000;

/// The threads that a match may use. The caller's is always one of them, so that work starts at once
/// and not when a helper has woken.
pub(crate) enum Workers {
    One,
    /// The caller's thread, with helpers from rayon's global pool.
    Shared,
    Own(rayon::ThreadPool),
}

impl Workers {
    pub fn new(threads: Option<usize>) -> Result<Self, BuildError> {
        let Some(threads) = threads else { return Ok(Self::Shared) };
        BuildError::unless_within("threads", threads, THREAD_LIMIT)?;
        if threads <= 1 {
            return Ok(Self::One);
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads - 1).build();
        pool.map(Self::Own).map_err(|error| BuildError::Invalid(format!("no threads: {error}")))
    }

    pub fn threads(&self) -> usize {
        match self {
            Self::One => 1,
            Self::Shared => rayon::current_num_threads(),
            Self::Own(pool) => pool.current_num_threads() + 1,
        }
    }

    /// These threads if a job is large, and otherwise the caller's alone.
    pub fn if_large(&self, is_large: bool) -> &Self {
        if is_large { self } else { &Self::One }
    }

    /// Runs `job` once on each of so many threads at most, and returns what the caller's run does.
    pub fn share<R>(&self, most: usize, job: impl Fn() -> R + Sync) -> R {
        // Erased, so that rayon's scope is compiled once and the job once, not both for every system.
        let (job, mut result): (&(dyn Fn() -> R + Sync), _) = (&job, None);
        self.run_with_helpers(most, &|| _ = job(), &mut || result = Some(job()));
        result.expect("the caller's job always runs")
    }

    #[inline(never)]
    fn run_with_helpers(&self, most: usize, helper: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
        let helpers = self.threads().min(most).saturating_sub(1);
        let unfinished = &AtomicUsize::new(helpers);
        match self {
            _ if helpers == 0 => own(),
            Self::Own(pool) => pool.in_place_scope(|scope| lead(scope, helper, own, unfinished)),
            _ => rayon::in_place_scope(|scope| lead(scope, helper, own, unfinished)),
        }
    }

    /// Runs two jobs, side by side if there is a second thread.
    pub fn join<A: Send, B: Send>(
        &self,
        first: impl Fn() -> A + Sync,
        second: impl Fn() -> B + Sync,
    ) -> (A, B) {
        let (mut a, mut b) = (None, None);
        let jobs: [&mut (dyn FnMut() + Send); 2] =
            [&mut || a = Some(first()), &mut || b = Some(second())];
        self.for_each(jobs.into_iter(), |job| job());
        a.zip(b).expect("both jobs have run")
    }

    /// Calls `work` on every item. Each thread takes the next item whenever it is free.
    pub fn for_each<I: ExactSizeIterator + Send>(&self, items: I, work: impl Fn(I::Item) + Sync) {
        let (count, items) = (items.len(), Mutex::new(items));
        self.share(count, || taken_from(&items).for_each(&work));
    }
}

/// The items of an iterator that no other thread takes first.
#[inline]
pub(crate) fn taken_from<I: Iterator>(shared: &Mutex<I>) -> impl Iterator<Item = I::Item> {
    std::iter::from_fn(|| shared.lock().unwrap_or_else(PoisonError::into_inner).next())
}

/// Starts the helpers, runs the caller's own job, and spins briefly so as not to sleep on the last helper.
fn lead<'s>(
    scope: &rayon::Scope<'s>,
    helper: &'s (dyn Fn() + Sync),
    own: &mut dyn FnMut(),
    unfinished: &'s AtomicUsize,
) {
    for _ in 0..unfinished.load(Ordering::Relaxed) {
        scope.spawn(move |_| {
            helper();
            unfinished.fetch_sub(1, Ordering::Relaxed);
        });
    }
    own();
    (0..SPIN_LIMIT)
        .take_while(|_| unfinished.load(Ordering::Relaxed) > 0)
        .for_each(|_| std::hint::spin_loop());
}
