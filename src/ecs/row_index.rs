//! Where a column that few rows use keeps their cells.

const PAGE: usize = 4;
/// A column stays a plain array while no row skips more than this many.
const LONGEST_GAP: usize = 16;
const ABSENT: u32 = u32::MAX;

/// Maps rows to cells. A client holds a row for every entity that it knows of, but most components show
/// on few of them. The first rows are their own cells; each later page of rows has cells once it needs them.
#[derive(Clone, Default)]
pub(super) struct RowIndex {
    direct: usize,
    /// For each page of the later rows, its first cell.
    pages: Vec<u32>,
}

impl RowIndex {
    /// The row's cell. If it has none, the result is beyond any cell.
    #[inline]
    pub fn cell(&self, row: u32) -> usize {
        let Some(later) = (row as usize).checked_sub(self.direct) else { return row as usize };
        let first = self.pages.get(later / PAGE).copied().unwrap_or(ABSENT);
        (first as usize).saturating_add(later % PAGE)
    }

    /// Gives a cell to a row that has none, where there are `cells` so far. Returns how many there must be.
    pub fn add(&mut self, row: u32, cells: usize) -> usize {
        let later = row as usize - self.direct;
        if self.pages.is_empty() && later <= LONGEST_GAP {
            self.direct = (row as usize + 1).next_multiple_of(PAGE);
            return self.direct;
        }
        super::lengthen(&mut self.pages, later / PAGE + 1, || ABSENT);
        self.pages[later / PAGE] = cells as u32;
        cells + PAGE
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::RowIndex;

    fn cells_for(rows: &[u32]) -> usize {
        let (mut index, mut cells) = (RowIndex::default(), 0);
        for &row in rows {
            if index.cell(row) >= cells {
                cells = index.add(row, cells);
            }
        }
        let used = BTreeSet::from_iter(rows.iter().map(|&row| index.cell(row)));
        assert!(used.len() == rows.len() && used.last() < Some(&cells));
        cells
    }

    #[test]
    fn each_row_has_its_own_cell_and_distant_rows_take_a_page_each() {
        assert_eq!(cells_for(&Vec::from_iter(0..1_000)), 1_000);
        assert_eq!(cells_for(&[0, 1, 9_000, 500, 501, 7, 3]), 16);
    }
}
