//! One component's column of seen values.

use std::any::Any;
use std::mem::needs_drop;

use prefetch_index::prefetch_index;
use serde_json::Value;

use super::row_index::RowIndex;
use super::{AnyColumn, BitReader, BitWriter, Column, Component, DecodeError, Field, LevelDrop};
use super::{Codec, Fogged, Inspect, Interpolate, StoredValues, Translation};
use super::{KeepReference, Lens, Observer, RowError, SaveProblem, Schema, Slot, SlotSet, Span};

/// Where a column writes a change, and the bits that go before it to say which column it is.
pub(crate) struct ChangeWriter<'a> {
    pub out: &'a mut BitWriter,
    pub prefix: u32,
    pub prefix_bits: u32,
}

pub(crate) struct SeenColumn<T: Component> {
    index: RowIndex,
    cells: Vec<Option<T::Seen>>,
    /// What syncing has written, for reports of traffic.
    bits_written: u64,
    /// Values that no cell holds any more, kept for their allocations. Types that do not allocate have none.
    spares: Vec<T::Seen>,
    /// Where a value that allocates is built before it is compared.
    draft: Option<T::Seen>,
}

impl<T: Component> Default for SeenColumn<T> {
    fn default() -> Self {
        let (index, cells, spares) = Default::default();
        Self { index, cells, bits_written: 0, spares, draft: None }
    }
}

impl<T: Component> SeenColumn<T> {
    #[inline]
    pub fn from_any(column: &dyn AnySeenColumn) -> &Self {
        (column as &dyn Any).downcast_ref().expect("columns are made from the schema")
    }

    #[inline]
    pub fn get(&self, row: u32) -> Option<&T::Seen> {
        self.cell_or_none(row).as_ref()
    }

    #[inline]
    fn cell(&mut self, row: u32) -> &mut Option<T::Seen> {
        let mut place = self.index.cell(row);
        if place >= self.cells.len() {
            place = self.add_cell(row);
        }
        &mut self.cells[place]
    }

    #[inline(never)]
    fn typed(cell: &dyn Any) -> &Option<T::Seen> {
        cell.downcast_ref().expect("columns are made from the schema")
    }

    #[inline(never)]
    fn shift_cell(cell: &mut Option<T::Seen>, from: &dyn Any, to: &Option<T::Seen>, share: f64) {
        cell.shift(Self::typed(from), to, share);
    }

    #[cold]
    #[inline(never)]
    fn add_cell(&mut self, row: u32) -> usize {
        let length = self.index.add(row, self.cells.len());
        super::lengthen(&mut self.cells, length, || None);
        self.index.cell(row)
    }

    /// Calls `work` with a value as a lens shows it.
    #[inline(always)]
    fn with_seen<R>(
        &mut self,
        (value, lens): (Option<&T>, &Lens<'_>),
        work: impl FnOnce(&mut Self, &Option<T::Seen>) -> R,
    ) -> R {
        if !needs_drop::<T::Seen>() {
            return work(self, &lens.see(value));
        }
        let mut draft = self.draft.take();
        let is_shown = lens.see_into(value, &mut draft);
        let result = work(self, if is_shown { &draft } else { &None });
        self.draft = draft;
        result
    }

    #[inline(always)]
    fn set(&mut self, row: u32, seen: &Option<T::Seen>) {
        if seen.is_none() && self.index.cell(row) >= self.cells.len() {
            return;
        } else if !needs_drop::<T::Seen>() {
            return self.cell(row).clone_from(seen);
        }
        let mut held = self.cell(row).take();
        match seen {
            None => self.spares.extend(held),
            Some(_) => {
                held = held.or_else(|| self.spares.pop());
                held.assign(seen);
                *self.cell(row) = held;
            }
        }
    }

    /// One compiled copy of [`Self::set`] for the callers that are not in replication's inner loop.
    #[inline(never)]
    fn set_outlined(&mut self, row: u32, seen: &Option<T::Seen>) {
        self.set(row, seen);
    }

    #[inline(always)]
    fn sync(&mut self, row: u32, seen: &Option<T::Seen>, to: ChangeWriter<'_>) -> bool {
        let differs = seen != self.cell_or_none(row);
        if differs {
            self.write_change(row, seen, to);
        }
        differs
    }

    #[inline(never)]
    fn write_change(&mut self, row: u32, seen: &Option<T::Seen>, to: ChangeWriter<'_>) {
        let ChangeWriter { out, prefix, prefix_bits } = to;
        out.bits(prefix.into(), prefix_bits);
        let start = out.position();
        seen.write_change(self.cell_or_none(row), Span::ANY, out);
        self.bits_written += (out.position() - start) as u64;
        self.set(row, seen);
    }

    #[inline]
    fn cell_or_none(&self, row: u32) -> &Option<T::Seen> {
        self.cells.get(self.index.cell(row)).unwrap_or(&None)
    }
}

pub(crate) trait AnySeenColumn: Any + Send + Sync {
    /// A column with the same values.
    fn settled_copy(&self) -> Box<dyn AnySeenColumn>;

    /// Copies one row to another, or empties it.
    fn copy(&mut self, from: Option<u32>, to: u32);

    /// A cell, which is an `Option` of the seen type. Methods that take a `dyn Any` expect such a cell.
    fn any(&self, row: u32) -> &dyn Any;

    fn equals(&self, row: u32, cell: &dyn Any) -> bool;

    /// Sets a row to a cell, and returns whether that changed the row.
    fn assign(&mut self, row: u32, cell: &dyn Any) -> bool;

    fn shift(&mut self, row: u32, from: &dyn Any, to: &dyn Any, share: f64);

    /// Moves one row by the distance from a cell to another row.
    fn shift_as_far_as(&mut self, row: u32, from: &dyn Any, to: u32);

    fn any_mut(&mut self, row: u32) -> &mut dyn Any;

    fn is_filled(&self, row: u32) -> bool;
    /// The bits of changes that syncing has written since this was last asked.
    fn take_bits_written(&mut self) -> u64;

    fn remember(
        &mut self,
        level_drops: &mut [LevelDrop],
        column: &dyn AnyColumn,
        fresh: &SlotSet,
        observer: &dyn Observer,
    );

    fn prefetch(&self, column: &dyn AnyColumn, wanted: &[(u32, u32, u64)], place: usize);
    fn see(&mut self, row: u32, column: &dyn AnyColumn, slot: Slot, lens: &Lens<'_>);

    fn sync_with_world(
        &mut self,
        row: u32,
        column: &dyn AnyColumn,
        slot: Slot,
        lens: &Lens<'_>,
        to: ChangeWriter<'_>,
    ) -> bool;

    fn sync_with_stored(
        &mut self,
        row: u32,
        column: &dyn AnySeenColumn,
        from: u32,
        to: ChangeWriter<'_>,
    ) -> bool;

    fn apply(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError>;

    fn retain_references(&mut self, row: u32, keep: &mut KeepReference<'_>);

    fn write(&self, row: u32, out: &mut BitWriter);

    fn read(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError>;

    fn inspect(&self, row: u32, schema: &Schema) -> Option<Value>;

    fn store(&self, rows: &[u32], schema: &Schema) -> Result<StoredValues, SaveProblem>;

    fn restore(
        &mut self,
        stored: &StoredValues,
        rows: &[u32],
        game: (&Schema, &Translation),
    ) -> Result<(), RowError>;
}

impl<T: Component> AnySeenColumn for SeenColumn<T> {
    fn settled_copy(&self) -> Box<dyn AnySeenColumn> {
        Box::new(Self { index: self.index.clone(), cells: self.cells.clone(), ..Self::default() })
    }

    fn copy(&mut self, from: Option<u32>, to: u32) {
        let Some(from) = from.filter(|&it| self.is_filled(it)) else {
            return self.set_outlined(to, &None);
        };
        let source = self.cell(from).take();
        self.set_outlined(to, &source);
        *self.cell(from) = source;
    }

    fn any(&self, row: u32) -> &dyn Any {
        self.cell_or_none(row)
    }

    fn equals(&self, row: u32, cell: &dyn Any) -> bool {
        self.get(row) == Self::typed(cell).as_ref()
    }

    fn assign(&mut self, row: u32, cell: &dyn Any) -> bool {
        let differs = !self.equals(row, cell);
        if differs {
            self.set_outlined(row, Self::typed(cell));
        }
        differs
    }

    fn shift(&mut self, row: u32, from: &dyn Any, to: &dyn Any, share: f64) {
        Self::shift_cell(self.cell(row), from, Self::typed(to), share);
    }

    fn shift_as_far_as(&mut self, row: u32, from: &dyn Any, to: u32) {
        if let Ok([cell, to]) =
            self.cells.get_disjoint_mut([self.index.cell(row), self.index.cell(to)])
        {
            Self::shift_cell(cell, from, to, 1.0);
        }
    }

    fn any_mut(&mut self, row: u32) -> &mut dyn Any {
        self.cell(row)
    }

    fn see(&mut self, row: u32, column: &dyn AnyColumn, slot: Slot, lens: &Lens<'_>) {
        let value = Column::<T>::from_any(column).now(slot);
        self.with_seen((value, lens), |column, seen| column.set_outlined(row, seen));
    }

    fn take_bits_written(&mut self) -> u64 {
        std::mem::take(&mut self.bits_written)
    }

    fn is_filled(&self, row: u32) -> bool {
        self.get(row).is_some()
    }

    fn remember(
        &mut self,
        level_drops: &mut [LevelDrop],
        column: &dyn AnyColumn,
        fresh: &SlotSet,
        observer: &dyn Observer,
    ) {
        if const { !T::FOG.remember } {
            return;
        }
        let column = Column::<T>::from_any(column);
        for level_drop in level_drops.iter() {
            column.prefetch(level_drop.slot as Slot);
            prefetch_index(&self.cells, self.index.cell(level_drop.row));
        }
        for level_drop in level_drops {
            let slot = level_drop.slot as Slot;
            let value = if fresh.contains(slot) { column.before(slot) } else { column.now(slot) };
            let lens = Lens {
                faction: level_drop.faction,
                level: level_drop.from,
                key: &level_drop.key,
                observer,
            };
            self.with_seen((value, &lens), |column, seen| column.set(level_drop.row, seen));
            level_drop.is_loss = level_drop.is_loss
                || self.with_seen(
                    (value, &Lens { level: level_drop.to, ..lens }),
                    |column, lesser| column.cell_or_none(level_drop.row) != lesser,
                );
        }
    }

    fn prefetch(&self, column: &dyn AnyColumn, wanted: &[(u32, u32, u64)], place: usize) {
        let column = Column::<T>::from_any(column);
        for &(slot, row, columns) in wanted {
            // Fetching entry zero in place of the unwanted ones avoids an unpredictable branch.
            let is_wanted = (columns >> place & 1) as u32;
            column.prefetch((slot * is_wanted) as Slot);
            prefetch_index(&self.cells, self.index.cell(row * is_wanted));
        }
    }

    fn sync_with_world(
        &mut self,
        row: u32,
        column: &dyn AnyColumn,
        slot: Slot,
        lens: &Lens<'_>,
        to: ChangeWriter<'_>,
    ) -> bool {
        let value = Column::<T>::from_any(column).now(slot);
        self.with_seen((value, lens), |column, seen| column.sync(row, seen, to))
    }

    fn sync_with_stored(
        &mut self,
        row: u32,
        column: &dyn AnySeenColumn,
        from: u32,
        to: ChangeWriter<'_>,
    ) -> bool {
        self.sync(row, Self::from_any(column).cell_or_none(from), to)
    }

    fn apply(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        self.cell(row).read_change(Span::ANY, input)
    }

    fn retain_references(&mut self, row: u32, keep: &mut KeepReference<'_>) {
        if self.is_filled(row) {
            self.cell(row).retain_references(keep);
        }
    }

    fn write(&self, row: u32, out: &mut BitWriter) {
        self.cell_or_none(row).write(Span::ANY, out);
    }

    fn read(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        Codec::read(Span::ANY, input).map(|seen| self.set_outlined(row, &seen))
    }

    fn inspect(&self, row: u32, schema: &Schema) -> Option<Value> {
        Some(self.get(row)?.inspect(schema))
    }

    fn store(&self, rows: &[u32], schema: &Schema) -> Result<StoredValues, SaveProblem> {
        // The constant keeps the serde code of other views from being compiled.
        if const { !T::FOG.remember } {
            unreachable!("only remembered components are stored");
        }
        StoredValues::of(T::NAME, rows.iter().map(|&row| self.get(row)), schema)
    }

    fn restore(
        &mut self,
        stored: &StoredValues,
        rows: &[u32],
        game: (&Schema, &Translation),
    ) -> Result<(), RowError> {
        if const { !T::FOG.remember } {
            unreachable!("only remembered components are restored");
        }
        stored.read(rows.len(), game, &mut |row, seen| *self.cell(rows[row]) = Some(seen))
    }
}
