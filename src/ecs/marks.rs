//! Which rows of each column may have changed, and which did.

use std::ops::Index;

use super::{Slot, SlotSet};

/// The marks of one column.
#[derive(Clone, Default)]
pub(crate) struct ColumnMarks {
    /// Whether any row may have been written.
    pub all_touched: bool,
    /// The rows that may have been written, and have yet to be compared with their shadows.
    pub touched: SlotSet,
    /// The rows that changed since the world last settled.
    pub fresh: SlotSet,
    /// The rows that changed in this step.
    pub step: SlotSet,
    /// Those of them whose change may show at the level at which every faction knows the kind.
    pub common: SlotSet,
    /// Whether the last scan found hecs's rows out of the order of their slots, which makes a scan slow.
    pub is_scattered: bool,
}

impl ColumnMarks {
    /// Whether a row's live value may differ from its shadow.
    #[inline]
    pub fn is_touched(&self, slot: Slot) -> bool {
        self.all_touched || self.touched.contains(slot)
    }
}

/// The marks of every column. It also lists the columns that have any, so that settling the world after a
/// command costs nothing for the columns that the command left alone.
#[derive(Clone)]
pub(crate) struct Marks {
    pub(super) columns: Vec<ColumnMarks>,
    /// The indexes of the columns with touched rows.
    pub(super) touched: SlotSet,
    /// The indexes of the columns with fresh rows.
    pub(super) fresh: SlotSet,
}

impl Marks {
    pub fn new(columns: usize) -> Self {
        let columns = (0..columns).map(|_| ColumnMarks::default()).collect();
        Self { columns, touched: SlotSet::default(), fresh: SlotSet::default() }
    }

    #[inline]
    pub fn touch(&mut self, column: usize, slot: Slot) {
        self.touched_mut(column).insert(slot);
    }

    pub fn touch_all(&mut self, column: usize) {
        self.touched.insert(column);
        self.columns[column].all_touched = true;
    }

    /// A column's touched rows, to add to.
    #[inline]
    pub fn touched_mut(&mut self, column: usize) -> &mut SlotSet {
        self.touched.insert(column);
        &mut self.columns[column].touched
    }

    /// How many rows have changed since the world last settled, in all columns.
    pub fn fresh_rows(&self) -> usize {
        self.fresh.iter().map(|it| self.columns[it].fresh.len()).sum()
    }

    /// Whether a column has any touched or fresh row.
    #[inline]
    pub fn is_unsettled(&self, column: usize) -> bool {
        self.touched.contains(column) || self.fresh.contains(column)
    }

    /// The indexes of the columns with fresh rows.
    pub fn fresh_columns(&self) -> impl Iterator<Item = usize> {
        self.fresh.iter()
    }

    pub fn iter(&self) -> impl Iterator<Item = &ColumnMarks> {
        self.columns.iter()
    }
}

impl Index<usize> for Marks {
    type Output = ColumnMarks;

    #[inline]
    fn index(&self, column: usize) -> &ColumnMarks {
        &self.columns[column]
    }
}
