//! The rows of many tables in a few buffers. Sending a buffer for each table to another thread would have the two
//! threads contend in the allocator.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::tokens::MAX_DEPTH;
use super::{Rows, SaveProblem, Section};

/// Which table some rows are of.
#[derive(Clone, Copy)]
pub(crate) struct TableOfRows<'a> {
    pub section: Section,
    pub kind: u16,
    pub name: &'a str,
    pub version: u32,
}

type Visit<'v, 'a> = dyn FnMut(TableOfRows<'a>, &[(u64, &'a [u8])]) -> Result<(), SaveProblem> + 'v;

#[derive(Clone, Default)]
pub(crate) struct RowBatch {
    /// For each table: its section, kind and version, and its share of each of the four buffers.
    tables: Vec<(Section, u16, u32, [usize; 4])>,
    names: String,
    keys: Vec<u64>,
    gaps: Vec<u32>,
    values: Vec<u8>,
}

impl RowBatch {
    pub fn push(&mut self, Rows { section, kind, keys, values }: Rows) {
        let lengths = [values.name.len(), keys.len(), values.gaps.len(), values.values.len()];
        self.tables.push((section, kind, values.version, lengths));
        self.names += &values.name;
        self.keys.extend(keys);
        self.gaps.extend(values.gaps);
        self.values.extend(values.values);
    }

    pub fn extend(&mut self, all: impl Iterator<Item = Rows>) {
        all.for_each(|rows| self.push(rows));
    }

    pub fn clear(&mut self) {
        self.tables.clear();
        self.names.clear();
        self.keys.clear();
        self.gaps.clear();
        self.values.clear();
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.values.len() + self.keys.len() * 12 + self.tables.len() * 64
    }

    /// Visits each table with its keys and their packed values. A key that is not in the table has an empty one.
    pub fn for_each_table<'a>(&'a self, visit: &mut Visit<'_, 'a>) -> Result<(), SaveProblem> {
        let (mut starts, mut rows) = ([0; 4], Vec::new());
        for &(section, kind, version, lengths) in &self.tables {
            let [name, keys, gaps, values] =
                std::array::from_fn(|it| starts[it]..starts[it] + lengths[it]);
            starts = [name.end, keys.end, gaps.end, values.end];
            let (name, mut decoder) =
                (&self.names[name], rmp_serde::Deserializer::new(&self.values[values]));
            decoder.set_max_depth(MAX_DEPTH);
            rows.clear();
            rows.extend(self.keys[keys].iter().map(|&key| (key, &[][..])));
            let mut unfilled = rows.iter_mut();
            for &gap in &self.gaps[gaps] {
                let rest: &[u8] = decoder.get_ref();
                let row = unfilled
                    .nth(gap as usize)
                    .filter(|_| IgnoredAny::deserialize(&mut decoder).is_ok());
                let malformed = || {
                    SaveProblem::unusable(
                        format!("`{name}`"),
                        "a value is malformed, or nests too deep",
                    )
                };
                row.ok_or_else(malformed)?.1 = &rest[..rest.len() - decoder.get_ref().len()];
            }
            visit(TableOfRows { section, kind, name, version }, &rows)?;
        }
        Ok(())
    }
}
