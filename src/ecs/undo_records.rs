//! `UndoRecords`: one part of the undo log, which rollback reads.

use std::collections::VecDeque;
use std::collections::vec_deque::Drain;

/// Records of what changed, oldest first, each with the step that changed it. Its buffer is reused.
pub(crate) struct UndoRecords<T>(VecDeque<(u64, T)>);

impl<T> Default for UndoRecords<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> UndoRecords<T> {
    /// Keeps the record, unless there is no step to file it under because nothing is being logged.
    #[inline]
    pub fn note(&mut self, step: Option<u64>, record: impl FnOnce() -> T) {
        if let Some(step) = step {
            self.0.push_back((step, record()));
        }
    }

    /// Takes out the records of this step and earlier ones.
    pub fn take_until(&mut self, step: u64) -> Drain<'_, (u64, T)> {
        let count = self.0.iter().take_while(|(its, _)| *its <= step).count();
        self.0.drain(..count)
    }

    /// Takes out the records of later steps.
    pub fn take_after(&mut self, step: u64) -> Drain<'_, (u64, T)> {
        let kept = self.0.partition_point(|(its, _)| *its <= step);
        self.0.drain(kept..)
    }
}
