//! Storage for components as a faction sees them: its memories, and a client's copy of its view.

use std::any::Any;

use serde_json::Value;

use super::column::AnyColumn;
use super::{BitReader, BitWriter, Column, Component, DecodeError, Faction, Field, KeepReference};
use super::{ComponentInfo, Entities, KindInfo, Lens, Level, Schema, Slot, Span, object_of, ones};

/// Where the seen values of one entity come from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// The world, through a faction's lens.
    World(&'a Entities, Slot, &'a Lens<'a>),
    /// A row that was stored earlier.
    Stored(&'a SeenRows, u32),
}

impl Source<'_> {
    #[inline]
    pub fn get<T: Component>(self, info: &ComponentInfo) -> Option<T::Seen> {
        match self {
            Self::World(world, slot, lens) => {
                lens.see(Column::<T>::from_any(&*world.columns[info.index]).now(slot))
            }
            Self::Stored(rows, row) => {
                SeenColumn::<T>::from_any(&*rows.columns[info.shown_index?].1).get(row).cloned()
            }
        }
    }

    /// The entity's owner, if its `#[owner]` field is shown.
    pub fn owner(self, schema: &Schema, kind: &KindInfo) -> Option<Faction> {
        let info = &schema.components[kind.owner_component?];
        (info.shown_owner)(self, info)
    }
}

/// Rows of seen values for one kind: a column for each component that can leave the server.
#[derive(Default)]
pub(crate) struct SeenRows {
    /// Each column, with its component's index in the schema.
    columns: Vec<(usize, Box<dyn AnySeenColumn>)>,
    /// A bit for each column that can hold a reference.
    referring: u64,
    free: Vec<u32>,
    length: u32,
}

impl SeenRows {
    pub fn new(schema: &Schema, kind: &KindInfo) -> Self {
        let shown = || kind.shown.iter().map(|&index| &schema.components[index]);
        Self {
            columns: shown().map(|info| (info.index, (info.new_seen_column)())).collect(),
            referring: shown()
                .rev()
                .fold(0, |bits, info| bits << 1 | u64::from(info.shape.has_ids)),
            free: Vec::new(),
            length: 0,
        }
    }

    /// A bit for each column that can hold a reference.
    pub fn referring(&self) -> u64 {
        self.referring
    }

    /// One more than the highest row.
    pub fn len(&self) -> u32 {
        self.length
    }

    /// An empty row.
    #[inline]
    pub fn add_row(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.length += 1;
            self.length - 1
        })
    }

    pub fn free_row(&mut self, row: u32) {
        self.columns.iter_mut().for_each(|(_, column)| column.copy(None, row));
        self.free.push(row);
    }

    pub fn copy_row(&mut self, from: u32, to: u32) {
        self.columns.iter_mut().for_each(|(_, column)| column.copy(Some(from), to));
    }

    /// Makes a row equal to `source`.
    pub fn fill(&mut self, row: u32, source: Source<'_>) {
        self.sync(row, u64::MAX, source, &mut BitWriter::default());
    }

    /// Fills a row with the remembered components as they were before the latest changes, and
    /// says whether the `lower` level would have shown less of them.
    pub fn remember(
        &mut self,
        row: u32,
        world: &Entities,
        slot: Slot,
        lens: &Lens<'_>,
        lower: Level,
    ) -> bool {
        self.columns.iter_mut().fold(false, |any, (index, column)| {
            let has_changed = world.marks[*index].fresh.contains(slot);
            column.remember(row, &*world.columns[*index], slot, has_changed, lens, lower) | any
        })
    }

    /// Makes the `nominated` columns of a row equal to `source`. Writes a bit for every column and
    /// after it any change, and says whether there was one.
    #[inline]
    pub fn sync(
        &mut self,
        row: u32,
        nominated: u64,
        source: Source<'_>,
        out: &mut BitWriter,
    ) -> bool {
        let mut any = false;
        for (place, (index, column)) in self.columns.iter_mut().enumerate() {
            any |= match source {
                _ if nominated >> place & 1 == 0 => out.flag(false),
                Source::World(world, slot, lens) => {
                    column.sync_with_world(row, &*world.columns[*index], slot, lens, out)
                }
                Source::Stored(rows, from) => {
                    column.sync_with_stored(row, &*rows.columns[place].1, from, out)
                }
            };
        }
        any
    }

    /// Makes the changes that [`Self::sync`] wrote.
    pub fn apply(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        self.columns.iter_mut().try_for_each(|(_, column)| column.apply(row, input))
    }

    pub fn retain_references(&mut self, row: u32, keep: &mut KeepReference<'_>) {
        ones(self.referring).for_each(|place| self.columns[place].1.retain_references(row, keep));
    }

    pub fn write(&self, row: u32, out: &mut BitWriter) {
        self.columns.iter().for_each(|(_, column)| column.write(row, out));
    }

    pub fn inspect(&self, row: u32, schema: &Schema) -> Value {
        let name = |index: usize| schema.components[index].name;
        object_of(
            self.columns.iter().map(|(index, cells)| (name(*index), cells.inspect(row, schema))),
        )
    }
}

pub(crate) struct SeenColumn<T: Component>(Vec<Option<T::Seen>>);

impl<T: Component> Default for SeenColumn<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Component> SeenColumn<T> {
    #[inline]
    fn from_any(column: &dyn AnySeenColumn) -> &Self {
        (column as &dyn Any).downcast_ref().expect("columns are made from the schema")
    }

    #[inline]
    fn get(&self, row: u32) -> Option<&T::Seen> {
        self.0.get(row as usize)?.as_ref()
    }

    #[inline]
    fn cell(&mut self, row: u32) -> &mut Option<T::Seen> {
        if row as usize >= self.0.len() {
            self.0.resize((row as usize + 1).next_multiple_of(16), None);
        }
        &mut self.0[row as usize]
    }

    #[inline]
    fn sync(&mut self, row: u32, seen: Option<T::Seen>, out: &mut BitWriter) -> bool {
        let held = self.cell(row);
        let differs = out.flag(seen != *held);
        if differs {
            seen.write_change(held, Span::ANY, out);
            *held = seen;
        }
        differs
    }
}

impl Lens<'_> {
    /// The one place where a component becomes something that a faction may know.
    #[inline]
    pub(crate) fn see<T: Component>(&self, value: Option<&T>) -> Option<T::Seen> {
        let is_shown = T::FOG.level != Level::UNKNOWN && self.reaches(T::FOG.level);
        value
            .filter(|_| is_shown)
            .map(|value| value.seen(self))
            .filter(|seen| !T::shows_nothing(seen))
    }
}

pub(crate) trait AnySeenColumn: Any + Send + Sync {
    /// Copies one row to another, or empties it.
    fn copy(&mut self, from: Option<u32>, to: u32);

    fn remember(
        &mut self,
        row: u32,
        column: &dyn AnyColumn,
        slot: Slot,
        has_changed: bool,
        lens: &Lens<'_>,
        lower: Level,
    ) -> bool;

    fn sync_with_world(
        &mut self,
        row: u32,
        column: &dyn AnyColumn,
        slot: Slot,
        lens: &Lens<'_>,
        out: &mut BitWriter,
    ) -> bool;

    fn sync_with_stored(
        &mut self,
        row: u32,
        column: &dyn AnySeenColumn,
        from: u32,
        out: &mut BitWriter,
    ) -> bool;

    fn apply(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError>;

    fn retain_references(&mut self, row: u32, keep: &mut KeepReference<'_>);

    fn write(&self, row: u32, out: &mut BitWriter);

    fn inspect(&self, row: u32, schema: &Schema) -> Option<Value>;
}

impl<T: Component> AnySeenColumn for SeenColumn<T> {
    fn copy(&mut self, from: Option<u32>, to: u32) {
        *self.cell(to) = from.and_then(|from| self.get(from)).cloned();
    }

    fn remember(
        &mut self,
        row: u32,
        column: &dyn AnyColumn,
        slot: Slot,
        has_changed: bool,
        lens: &Lens<'_>,
        lower: Level,
    ) -> bool {
        if !T::FOG.remember {
            return false;
        }
        let column = Column::<T>::from_any(column);
        let value = if has_changed { column.before(slot) } else { column.now(slot) };
        let cell = self.cell(row);
        *cell = lens.see(value);
        *cell != Lens { level: lower, ..*lens }.see(value)
    }

    fn sync_with_world(
        &mut self,
        row: u32,
        column: &dyn AnyColumn,
        slot: Slot,
        lens: &Lens<'_>,
        out: &mut BitWriter,
    ) -> bool {
        self.sync(row, lens.see(Column::<T>::from_any(column).now(slot)), out)
    }

    fn sync_with_stored(
        &mut self,
        row: u32,
        column: &dyn AnySeenColumn,
        from: u32,
        out: &mut BitWriter,
    ) -> bool {
        self.sync(row, Self::from_any(column).get(from).cloned(), out)
    }

    fn apply(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        super::read_if_changed(self.cell(row), Span::ANY, input)
    }

    fn retain_references(&mut self, row: u32, keep: &mut KeepReference<'_>) {
        self.cell(row).retain_references(keep);
    }

    fn write(&self, row: u32, out: &mut BitWriter) {
        self.0.get(row as usize).unwrap_or(&None).write(Span::ANY, out);
    }

    fn inspect(&self, row: u32, schema: &Schema) -> Option<Value> {
        Some(self.get(row)?.inspect(schema))
    }
}
