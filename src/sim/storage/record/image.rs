//! The image: a match's whole state as rows of bytes, which needs no game to read or write. A record holds the
//! changes to it. A keyframe is the changes that make it from nothing.

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use serde::{Deserialize, Serialize};

use super::super::frames::{LIMIT_MIB, too_large};
use super::edits::{self, read_number, write_number};
use crate::ecs::{RowBatch, SaveProblem, Section, Table, TableOfRows, Tables};

/// What a row and a key count for in the image's size, apart from the value.
const ROW_OVERHEAD: usize = size_of::<Vec<u8>>();
/// The most [work](Image::work) that a reader does, since a few bytes can ask for a large row again and again. A writer
/// starts a keyframe after an eighth of that.
pub(super) const MOST_WORK: usize = (LIMIT_MIB << 20) * 4 - 1;
const MOST_TABLES: usize = 1 << 16;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct TableName {
    section: Section,
    kind: u16,
    name: String,
    version: u32,
}

impl TableName {
    /// A row's part of a checksum.
    fn hash_of(&self, key: u64, value: &[u8]) -> u64 {
        // A host may queue orders between loading a match and recording it.
        let counts = !value.is_empty() && self.section != Section::Waiting;
        if counts {
            FixedState::default().hash_one((self.section, self.kind, &self.name, key, value))
        } else {
            0
        }
    }
}

/// The keys of some tables, numbered as they first appear. Most are random, and would not compress.
#[derive(Default)]
struct Keys {
    all: Vec<u64>,
    numbers: foldhash::HashMap<u64, usize>,
}

struct TableRows {
    name: TableName,
    /// The index of its [`Keys`].
    keys: usize,
    /// By the number of the key. A value is never empty, so an empty one is a row that is not there.
    rows: Vec<Vec<u8>>,
    /// The last row that was added. A new row is stored as it differs from this.
    model: Vec<u8>,
}

/// What some steps do to one table. For each step, `numbers` has the changed rows in order, and then a zero.
#[derive(Default, Serialize, Deserialize)]
struct TableChanges {
    #[serde(with = "serde_bytes")]
    numbers: Vec<u8>,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    /// While writing, the steps that have their zero. While reading, how much of each stream has been read.
    #[serde(skip)]
    done: [usize; 2],
}

/// What some steps do to an image.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Changes {
    new_tables: Vec<TableName>,
    /// For each set of keys, the new ones, in eight bytes each.
    new_keys: Vec<serde_bytes::ByteBuf>,
    tables: Vec<TableChanges>,
    /// While writing, how many steps there are.
    #[serde(skip)]
    steps: usize,
}

impl Changes {
    pub fn size(&self) -> usize {
        let keys = self.new_keys.iter().map(|it| it.len());
        self.tables.iter().map(|it| it.numbers.len() + it.bytes.len()).chain(keys).sum::<usize>()
    }
}

fn at<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    list.resize_with(list.len().max(index + 1), T::default);
    &mut list[index]
}

#[derive(Default)]
pub(super) struct Image {
    tables: Vec<TableRows>,
    by_name: HashMap<TableName, usize>,
    keys: Vec<Keys>,
    keys_by_name: HashMap<(Section, u16), usize>,
    size: usize,
    /// A sum over all rows, by which two images are compared. It is never stored, and is kept only [if wanted](Self::compared).
    pub checksum: Option<u64>,
    pub row_count: usize,
    /// How many times a row has been set, which is a measure of the time that reading takes.
    pub writes: usize,
    /// The bytes that have been unpacked and copied since the keyframe began.
    pub work: usize,
}

impl Image {
    /// An empty image that keeps a checksum.
    pub fn compared() -> Self {
        Self { checksum: Some(0), ..Self::default() }
    }

    fn grow(&mut self, bytes: usize) -> Result<(), SaveProblem> {
        self.size += bytes;
        if self.size > LIMIT_MIB << 20 { Err(too_large()) } else { Ok(()) }
    }

    pub fn check_work(&self) -> Result<(), SaveProblem> {
        if self.work > MOST_WORK {
            Err(SaveProblem::TooLarge { limit_mib: LIMIT_MIB * 4 })
        } else {
            Ok(())
        }
    }

    fn add_table(&mut self, name: TableName) -> Result<usize, SaveProblem> {
        let index = self.tables.len();
        if index == MOST_TABLES || self.by_name.insert(name.clone(), index).is_some() {
            return Err(SaveProblem::unusable("its tables", "one repeats, or there are too many"));
        }
        self.grow(name.name.len())?;
        let keys = *self
            .keys_by_name
            .entry((name.section.keyed_as(), name.kind))
            .or_insert(self.keys.len());
        at(&mut self.keys, keys);
        self.tables.push(TableRows { name, keys, rows: Vec::new(), model: Vec::new() });
        Ok(index)
    }

    fn add_key(&mut self, keys: usize, key: u64) -> Result<usize, SaveProblem> {
        self.grow(ROW_OVERHEAD)?;
        let Keys { all, numbers } = self.keys.get_mut(keys).ok_or_else(malformed)?;
        all.push(key);
        numbers.insert(key, all.len() - 1).map_or(Ok(all.len() - 1), |_| Err(malformed()))
    }

    /// What a row is stored against: its old value, or the table's model.
    fn base(&self, table: usize, number: usize) -> &[u8] {
        let TableRows { rows, model, .. } = &self.tables[table];
        rows.get(number).filter(|it| !it.is_empty()).unwrap_or(model)
    }

    /// Sets a row, or with an empty value removes it.
    fn set(&mut self, table: usize, number: usize, value: &[u8]) -> Result<(), SaveProblem> {
        let added = (number + 1).saturating_sub(self.tables[table].rows.len());
        self.grow(added * ROW_OVERHEAD + value.len())?;
        let TableRows { name, keys, rows, model } = &mut self.tables[table];
        let (key, row) = (self.keys[*keys].all[number], at(rows, number));
        let hash = |value: &[u8]| name.hash_of(key, value);
        self.checksum =
            self.checksum.map(|it| it.wrapping_add(hash(value)).wrapping_sub(hash(row)));
        self.row_count =
            self.row_count + usize::from(!value.is_empty()) - usize::from(!row.is_empty());
        (self.size, self.writes) = (self.size - row.len(), self.writes + 1);
        self.work = self.work.saturating_add(value.len() + ROW_OVERHEAD);
        if row.is_empty() {
            // The model only counts as far as it has ever grown, since it keeps its room.
            self.size += value.len().saturating_sub(model.capacity());
            model.reserve_exact(value.len().saturating_sub(model.len()));
            value.clone_into(model);
        }
        if value.len() < row.capacity() / 2 {
            *row = value.into()
        } else {
            value.clone_into(row)
        }
        Ok(())
    }

    /// Applies one step's rows, and adds what they change to `out`. With `is_whole`, all other rows are removed.
    pub fn write_step(
        &mut self,
        step: &RowBatch,
        is_whole: bool,
        out: &mut Changes,
    ) -> Result<(), SaveProblem> {
        let mut unlisted = vec![is_whole; self.tables.len()];
        step.for_each_table(&mut |TableOfRows { section, kind, name, version }, rows| {
            let name = TableName { section, kind, name: name.into(), version };
            *at(&mut unlisted, self.write_table(name, rows, is_whole, out)?) = false;
            Ok(())
        })?;
        for table in (0..unlisted.len()).filter(|&it| unlisted[it]) {
            self.write_table(self.tables[table].name.clone(), &[], true, out)?;
        }
        out.steps += 1;
        Ok(())
    }

    /// The checksum that [`write_step`](Self::write_step) would lead to.
    pub fn checksum_after(
        &self,
        step: &RowBatch,
        is_whole: bool,
    ) -> Result<Option<u64>, SaveProblem> {
        let (mut sum, mut distinct) =
            (self.checksum.filter(|_| !is_whole).unwrap_or(0), Vec::new());
        step.for_each_table(&mut |TableOfRows { section, kind, name, version }, rows| {
            let name = TableName { section, kind, name: name.into(), version };
            let table = self.by_name.get(&name).filter(|_| !is_whole).map(|&it| &self.tables[it]);
            rows.clone_into(&mut distinct);
            distinct.sort_unstable_by_key(|it| it.0);
            distinct.dedup_by_key(|it| it.0);
            for &(key, value) in &distinct {
                let old = table.and_then(|it| it.rows.get(*self.keys[it.keys].numbers.get(&key)?));
                sum = sum
                    .wrapping_add(name.hash_of(key, value))
                    .wrapping_sub(old.map_or(0, |it| name.hash_of(key, it)));
            }
            Ok(())
        })?;
        Ok(self.checksum.map(|_| sum))
    }

    fn write_table(
        &mut self,
        name: TableName,
        rows: &[(u64, &[u8])],
        is_whole: bool,
        out: &mut Changes,
    ) -> Result<usize, SaveProblem> {
        let table = match self.by_name.get(&name) {
            Some(&table) => table,
            None => self.add_table(out.new_tables.push_mut(name).clone())?,
        };
        let (keys, mut numbered) = (self.tables[table].keys, Vec::with_capacity(rows.len()));
        for &(key, value) in rows {
            match self.keys[keys].numbers.get(&key) {
                Some(&number) => numbered.push((number, value)),
                None if value.is_empty() => {}
                None => {
                    at(&mut out.new_keys, keys).extend(key.to_le_bytes());
                    numbered.push((self.add_key(keys, key)?, value));
                }
            }
        }
        numbered.extend(
            (0..self.tables[table].rows.len()).take_while(|_| is_whole).map(|it| (it, &[][..])),
        );
        // The sort is stable, so a listed row wins over its removal.
        numbered.sort_by_key(|it| it.0);
        numbered.dedup_by_key(|it| it.0);

        let TableChanges { numbers, bytes, done: [ended, _] } = at(&mut out.tables, table);
        let mut next = 0;
        for (number, value) in numbered {
            if self.tables[table].rows.get(number).map_or(&[][..], |it| it) == value {
                continue;
            }
            numbers.resize(numbers.len() + out.steps - std::mem::replace(ended, out.steps), 0);
            write_number(1 + (number - next) as u64 * 2 + u64::from(value.is_empty()), numbers);
            if !value.is_empty() {
                edits::write(self.base(table, number), value, numbers, bytes);
            }
            self.set(table, number, value)?;
            next = number + 1;
        }
        Ok(table)
    }

    /// Makes the same image anew, without the keys of rows that have gone, and returns the keyframe for it.
    pub fn restart(&mut self) -> Result<Changes, SaveProblem> {
        let (old, mut keyframe) = (std::mem::take(self), Changes::default());
        for table in &old.tables {
            self.write_table(table.name.clone(), &old.rows_of(table), false, &mut keyframe)?;
        }
        (self.writes, self.work) = (0, 0);
        Ok(keyframe)
    }

    /// Takes in the tables and keys that some changes add. Call it once, before their first step is read.
    pub fn begin_reading(&mut self, changes: &mut Changes) -> Result<(), SaveProblem> {
        changes.new_tables.drain(..).try_for_each(|name| self.add_table(name).map(drop))?;
        for (keys, new) in changes.new_keys.drain(..).enumerate() {
            for key in new.as_chunks().0 {
                self.add_key(keys, u64::from_le_bytes(*key))?;
            }
        }
        if changes.tables.len() > self.tables.len() { Err(malformed()) } else { Ok(()) }
    }

    /// Applies the next step of some changes.
    pub fn read_step(&mut self, changes: &mut Changes) -> Result<(), SaveProblem> {
        let mut value = Vec::new();
        for (table, TableChanges { numbers, bytes, done }) in changes.tables.iter_mut().enumerate()
        {
            let mut rest = (&numbers[done[0]..], &bytes[done[1]..]);
            let (keys, mut next) = (self.keys[self.tables[table].keys].all.len() as u64, 0_u64);
            while !rest.0.is_empty()
                && let Some(code) = read_number(&mut rest.0).ok_or_else(malformed)?.checked_sub(1)
            {
                let number =
                    next.checked_add(code / 2).filter(|&it| it < keys).ok_or_else(malformed)?;
                value.clear();
                if code % 2 == 0 {
                    let base = self.base(table, number as usize);
                    edits::read(base, (&mut rest.0, &mut rest.1), &mut value)
                        .ok_or_else(malformed)?;
                }
                self.check_work()?;
                self.set(table, number as usize, &value)?;
                next = number + 1;
            }
            *done = [numbers.len() - rest.0.len(), bytes.len() - rest.1.len()];
        }
        Ok(())
    }

    fn rows_of<'a>(&self, table: &'a TableRows) -> Vec<(u64, &'a [u8])> {
        let rows = self.keys[table.keys].all.iter().zip(&table.rows).filter(|it| !it.1.is_empty());
        let mut rows = Vec::from_iter(rows.map(|(&key, value)| (key, &value[..])));
        rows.sort_unstable_by_key(|it| it.0);
        rows
    }

    pub fn tables(&self) -> Tables<'_> {
        let mut tables = Tables::default();
        for table in &self.tables {
            let TableName { section, kind, ref name, version } = table.name;
            let whole = Table { name, version, rows: self.rows_of(table) };
            tables.0.entry((section, kind)).or_default().push(whole);
        }
        tables
    }
}

fn malformed() -> SaveProblem {
    SaveProblem::unusable("its changes", "they do not fit the state before them")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ecs::Rows;

    /// An image with a row of 8 MiB, and keys for more.
    fn with_a_large_row() -> Image {
        let large = serde_bytes::ByteBuf::from(vec![0; 8 << 20]);
        let (mut rows, mut image) = (RowBatch::default(), Image::default());
        rows.push(Rows::of(Section::Component, 0, [(0, Some(large))].into_iter()));
        image.write_step(&rows, true, &mut Changes::default()).unwrap();
        (1..70).for_each(|key| _ = image.add_key(0, key).unwrap());
        image
    }

    #[test]
    fn a_record_has_only_so_many_tables() {
        let mut image = Image::default();
        let table =
            |version| TableName { section: Section::Component, kind: 0, name: "a".into(), version };
        assert_eq!(
            (0..70_000).take_while(|&it| image.add_table(table(it)).is_ok()).count(),
            1 << 16
        );
    }

    #[test]
    fn a_few_bytes_cannot_ask_for_rows_without_end() {
        // Each step makes a whole copy of the large row: in a new row, or in its own place.
        for (rows_apart, limit, steps) in [(1, 512, 62), (0, 2048, 256)] {
            let mut image = with_a_large_row();
            let mut copy = |step: u64| {
                let mut changes = TableChanges::default();
                [1 + step * rows_apart * 2, 0]
                    .into_iter()
                    .for_each(|it| write_number(it, &mut changes.numbers));
                image.read_step(&mut Changes { tables: vec![changes], ..Changes::default() })
            };
            let refusal = (1..300).find_map(|step| Some((step, copy(step).err()?)));
            assert!(
                matches!(refusal, Some((step, SaveProblem::TooLarge { limit_mib })) if (step, limit_mib) == (steps, limit)),
                "{refusal:?}"
            );
        }
    }
}
