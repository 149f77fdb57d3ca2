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
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|it| &it.1)
    }

    /// Keeps the record, unless there is no step to file it under because nothing is being logged.
    #[inline]
    pub fn note(&mut self, step: Option<u64>, record: impl FnOnce() -> T) {
        if let Some(step) = step {
            self.0.push_back((step, record()));
        }
    }

    /// Drops the records of this step and earlier ones.
    pub fn forget_until(&mut self, step: u64) {
        while self.0.front().is_some_and(|(its, _)| *its <= step) {
            self.0.pop_front();
        }
    }

    /// Passes each record of a later step to `undo`, and then drops them. This compiles to far less code
    /// than [`take_after`](Self::take_after).
    pub fn undo_oldest_first(&mut self, step: u64, mut undo: impl FnMut(&mut T)) {
        let mut kept = self.0.len();
        while kept > 0 && self.0[kept - 1].0 > step {
            kept -= 1;
        }
        for index in kept..self.0.len() {
            undo(&mut self.0[index].1);
        }
        while self.0.len() > kept {
            self.0.pop_back();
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
