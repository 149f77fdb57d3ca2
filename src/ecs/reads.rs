//! Which columns a function has read, so that it can be skipped until one of them changes.

use std::sync::atomic::{AtomicU64, Ordering};

/// A set of columns. Some share a bit, so it may seem to hold more than it does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct ColumnSet(u64);

impl ColumnSet {
    pub const ALL: Self = Self(u64::MAX);

    #[inline]
    pub fn of(columns: impl IntoIterator<Item = usize>) -> Self {
        Self(columns.into_iter().fold(0, |bits, column| bits | 1 << (column % 64)))
    }

    /// Stands for which entities of a kind a faction owns. It counts from the other end than columns do.
    #[cfg(feature = "script")]
    #[inline]
    pub fn ownership(kind: usize) -> Self {
        Self(1 << (63 - kind % 64))
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The columns that have been read, on any thread.
#[derive(Default)]
pub(crate) struct Reads(AtomicU64);

impl Reads {
    #[inline]
    pub fn note(&self, ColumnSet(bits): ColumnSet) {
        if self.0.load(Ordering::Relaxed) & bits != bits {
            self.0.fetch_or(bits, Ordering::Relaxed);
        }
    }

    #[inline]
    pub fn columns(&self) -> ColumnSet {
        ColumnSet(self.0.load(Ordering::Relaxed))
    }
}
