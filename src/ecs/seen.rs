//! Storage for components as a faction sees them: its memories, and a client's copy of its view.

use serde_json::Value;

use super::seen_column::{AnySeenColumn, ChangeWriter, SeenColumn};
use super::{BitReader, BitWriter, Column, Component, DecodeError, Faction, KeepReference};
use super::{ComponentInfo, Entities, KindInfo, Lens, Level, Schema, Slot, object_of, ones};
use super::{Key, Observer, RowError, SaveProblem, StoredValues, Translation};

/// The most columns for which a change has a bit each. With more, it lists those that changed.
const MASKED_COLUMNS: usize = 8;

/// The bits that list a column after `skipped` others, and their count: a one, and then a Golomb code of scale 1.
#[inline]
fn listed(skipped: usize) -> (u32, u32) {
    let shifted = skipped as u32 + 2;
    let top = shifted.ilog2();
    (1 | 1 << top | (shifted - (1 << top)) << (top + 1), 2 * top + 1)
}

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
            Self::Stored(rows, row) => rows.get::<T>(info, row).cloned(),
        }
    }

    /// The entity's owner, if its `#[owner]` field is shown.
    pub fn owner(self, schema: &Schema, kind: &KindInfo) -> Option<Faction> {
        let info = &schema.components[kind.owner_component?];
        (info.shown_owner)(self, info)
    }
}

/// A faction's level for an entity has fallen, and what it saw is to be kept in `row`.
pub(crate) struct LevelDrop {
    pub key: Key,
    pub slot: u32,
    pub row: u32,
    pub faction: Faction,
    pub from: Level,
    pub to: Level,
    /// Set if the lower level shows less of some remembered component.
    pub is_loss: bool,
}

/// Rows of seen values for one kind: a column for each component that can leave the server.
#[derive(Default)]
pub(crate) struct SeenRows {
    /// Each column, with its component's index in the schema.
    columns: Vec<(usize, Box<dyn AnySeenColumn>)>,
    /// A bit for each column.
    all: u64,
    /// A bit for each column that can hold a reference.
    referring: u64,
    /// A bit for each column that a memory leaves out.
    unremembered: u64,
    /// By level, a bit for each column that the level does not show.
    hidden: [u64; Level::LIMIT + 1],
    /// A bit for each column that shows each faction something of its own.
    personal: u64,
    free: Vec<u32>,
    length: u32,
}

impl SeenRows {
    pub fn new(schema: &Schema, kind: &KindInfo) -> Self {
        let shown = || kind.shown.iter().map(|&index| &schema.components[index]);
        let those = |test: &dyn Fn(&ComponentInfo) -> bool| {
            shown().rev().fold(0, |bits, info| bits << 1 | u64::from(test(info)))
        };
        Self {
            columns: shown().map(|info| (info.index, (info.new_seen_column)())).collect(),
            all: those(&|_| true),
            referring: those(&|info| info.shape.has_ids),
            unremembered: those(&|info| !info.fog.remember),
            hidden: std::array::from_fn(|at| those(&|info| usize::from(info.fog.level.0) > at)),
            personal: those(&|info| info.shape.is_personal),
            free: Vec::new(),
            length: 0,
        }
    }

    #[inline]
    pub fn get<T: Component>(&self, info: &ComponentInfo, row: u32) -> Option<&T::Seen> {
        SeenColumn::<T>::from_any(&*self.columns[info.shown_index?].1).get(row)
    }

    /// A bit for each column that can hold a reference.
    pub fn referring(&self) -> u64 {
        self.referring
    }

    /// A bit for each column in which a new memory can differ from what was last seen.
    pub fn altered_by_remembering(&self) -> u64 {
        self.referring | self.unremembered
    }

    /// A copy of the values, only for reading.
    pub fn settled_copy(&self) -> Self {
        let columns = self.columns.iter().map(|(index, it)| (*index, it.settled_copy())).collect();
        Self { columns, free: Vec::new(), ..*self }
    }

    pub fn fork(&self) -> Self {
        Self { free: self.free.clone(), ..self.settled_copy() }
    }

    /// One more than the highest row.
    pub fn len(&self) -> u32 {
        self.length
    }

    /// Allocates an empty row.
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

    /// A bit for each column that memories have.
    pub fn remembered(&self) -> u64 {
        self.all & !self.unremembered
    }

    /// Copies the columns that memories have.
    pub fn copy_remembered(&mut self, from: u32, to: u32) {
        ones(self.remembered()).for_each(|place| self.columns[place].1.copy(Some(from), to));
    }

    /// Empties the columns that a memory leaves out.
    pub fn keep_remembered(&mut self, row: u32) {
        self.empty(row, self.unremembered);
    }

    /// Empties the columns that a level does not show.
    pub fn keep_shown_at(&mut self, level: Level, row: u32) {
        self.empty(row, self.hidden[usize::from(level.0)]);
    }

    fn empty(&mut self, row: u32, columns: u64) {
        ones(columns).for_each(|place| self.columns[place].1.copy(None, row));
    }

    /// Copies a memory, less what means something only to the faction that has it.
    pub fn copy_for_another(&mut self, from: u32, to: u32) {
        self.copy_row(from, to);
        self.empty(to, self.personal);
        self.retain_references(to, &mut |_, _| false);
    }

    /// How many columns there are.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, place: usize) -> &dyn AnySeenColumn {
        &*self.columns[place].1
    }

    pub fn column_mut(&mut self, place: usize) -> &mut dyn AnySeenColumn {
        &mut *self.columns[place].1
    }

    pub fn write_column(&self, place: usize, row: u32, out: &mut BitWriter) {
        self.columns[place].1.write(row, out);
    }

    pub fn read_column(
        &mut self,
        place: usize,
        row: u32,
        input: &mut BitReader<'_>,
    ) -> Result<(), DecodeError> {
        self.columns[place].1.read(row, input)
    }

    /// Makes a row equal to `source`.
    pub fn fill(&mut self, row: u32, source: Source<'_>) {
        for (place, (index, column)) in self.columns.iter_mut().enumerate() {
            match source {
                Source::World(world, slot, lens) => {
                    column.see(row, &*world.columns[*index], slot, lens)
                }
                Source::Stored(rows, from) => {
                    _ = column.assign(row, rows.columns[place].1.any(from))
                }
            }
        }
    }

    /// Whether a row is equal to one of other rows of the same kind.
    pub fn equals(&self, row: u32, other: &Self, its_row: u32) -> bool {
        self.columns
            .iter()
            .zip(&other.columns)
            .all(|(own, its)| own.1.equals(row, its.1.any(its_row)))
    }

    /// Frees a row without emptying it. Only for tables in which every row is filled by [`Self::remember`].
    #[inline]
    pub fn abandon_row(&mut self, row: u32) {
        self.free.push(row);
    }

    /// Fills each drop's row with the remembered components, as they were before the latest changes.
    pub fn remember(
        &mut self,
        level_drops: &mut [LevelDrop],
        world: &Entities,
        observer: &dyn Observer,
    ) {
        for (index, column) in &mut self.columns {
            column.remember(
                level_drops,
                &*world.columns[*index],
                &world.marks[*index].fresh,
                observer,
            );
        }
    }

    /// Starts fetching what [`Self::sync`] will read, for each slot, row and mask of columns.
    pub fn prefetch(&self, world: &Entities, wanted: &[(u32, u32, u64)]) {
        for (place, (index, column)) in self.columns.iter().enumerate() {
            column.prefetch(&*world.columns[*index], wanted, place);
        }
    }

    /// Makes the `dirty` columns of a row equal to `source`. Writes which columns changed and how, and returns
    /// whether any did.
    #[inline(always)]
    pub fn sync(&mut self, row: u32, dirty: u64, source: Source<'_>, out: &mut BitWriter) -> bool {
        let (count, mut passed) = (self.columns.len(), 0);
        let is_listed = count > MASKED_COLUMNS;
        for place in ones(dirty & self.all) {
            let (prefix, prefix_bits) = match is_listed {
                true => listed(place - passed),
                false => (1 << (place - passed), 1 + (place - passed) as u32),
            };
            let ((index, column), to) =
                (&mut self.columns[place], ChangeWriter { out, prefix, prefix_bits });
            let differs = match source {
                Source::World(world, slot, lens) => {
                    column.sync_with_world(row, &*world.columns[*index], slot, lens, to)
                }
                Source::Stored(rows, from) => {
                    column.sync_with_stored(row, &*rows.columns[place].1, from, to)
                }
            };
            passed = if differs { place + 1 } else { passed };
        }
        out.bits(0, if is_listed { 1 } else { (count - passed) as u32 });
        passed > 0
    }

    /// Makes the changes that [`Self::sync`] wrote.
    pub fn apply(&mut self, row: u32, input: &mut BitReader<'_>) -> Result<(), DecodeError> {
        let count = self.columns.len();
        if count <= MASKED_COLUMNS {
            let mut columns = self.columns.iter_mut();
            return columns.try_for_each(|(_, column)| match input.flag()? {
                true => column.apply(row, input),
                false => Ok(()),
            });
        }
        let mut columns = self.columns.iter_mut();
        while input.flag()? {
            let column = columns.nth(input.golomb(1)? as usize);
            column.ok_or(DecodeError::Invalid("component"))?.1.apply(row, input)?;
        }
        Ok(())
    }

    pub fn retain_references(&mut self, row: u32, keep: &mut KeepReference<'_>) {
        ones(self.referring).for_each(|place| self.columns[place].1.retain_references(row, keep));
    }

    pub fn write(&self, row: u32, out: &mut BitWriter) {
        self.columns.iter().for_each(|(_, column)| column.write(row, out));
    }

    /// These rows of the columns that memories have.
    pub fn store(&self, rows: &[u32], schema: &Schema) -> Result<Vec<StoredValues>, SaveProblem> {
        ones(self.remembered()).map(|it| self.columns[it].1.store(rows, schema)).collect()
    }

    /// Fills in one component of these memories, if the game still remembers it.
    pub fn restore(
        &mut self,
        stored: &StoredValues,
        rows: &[u32],
        game @ (schema, _): (&Schema, &Translation),
    ) -> Result<Result<(), RowError>, SaveProblem> {
        let named =
            |name: &str| self.columns.iter().position(|it| schema.components[it.0].name == name);
        let place = stored.reader("remembered component", schema, named)?;
        let place = place.filter(|place| self.unremembered >> place & 1 == 0);
        Ok(place.map_or(Ok(()), |place| self.columns[place].1.restore(stored, rows, game)))
    }

    pub fn inspect(&self, row: u32, schema: &Schema) -> Value {
        let name = |index: usize| schema.components[index].name;
        object_of(
            self.columns.iter().map(|(index, cells)| (name(*index), cells.inspect(row, schema))),
        )
    }
}

impl Lens<'_> {
    /// The one place that decides whether a component is something that a faction may know.
    #[inline]
    fn if_shown<'v, T: Component>(&self, value: Option<&'v T>) -> Option<&'v T> {
        value.filter(|_| T::FOG.is_shown() && self.reaches(T::FOG.level))
    }

    #[inline]
    pub(crate) fn see<T: Component>(&self, value: Option<&T>) -> Option<T::Seen> {
        self.if_shown(value).map(|value| value.seen(self)).filter(|seen| !T::shows_nothing(seen))
    }

    /// Writes what [`Self::see`] would return into `draft`, reusing its allocations. Returns whether anything
    /// is shown; if not, `draft` is meaningless.
    #[inline]
    pub(super) fn see_into<T: Component>(
        &self,
        value: Option<&T>,
        draft: &mut Option<T::Seen>,
    ) -> bool {
        self.if_shown(value).is_some_and(|value| {
            super::see_optional_into(Some(value), self, draft);
            draft.as_ref().is_some_and(|seen| !T::shows_nothing(seen))
        })
    }
}
