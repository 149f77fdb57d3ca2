//! The warnings and digests that loading collects, and readers of values that warn if a value is wrong.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::error::ScenarioError;
use super::setup::{nation_index, province_index};
use super::{NationSetup, ProvinceSetup};
use crate::script::{Block, Diagnostic, Entry, Severity, Value};
use crate::{Date, Decimal};

/// Beyond this many warnings, further ones are only counted.
const MAX_WARNINGS: usize = 10_000;

#[derive(Default)]
pub(super) struct Report {
    warnings: Vec<Diagnostic>,
    omitted: usize,
    /// The files that were refused, and read as if they were empty.
    pub errors: Vec<Diagnostic>,
    pub unused_keys: BTreeMap<String, usize>,
    /// The hash of each file's parsed content, by the file's name in lower case.
    pub digests: BTreeMap<String, blake3::Hash>,
    /// The hash of each file's bytes, by the file's name in lower case.
    pub byte_digests: BTreeMap<String, blake3::Hash>,
    pub script_files: usize,
}

/// The start of `text`, short enough for a message.
pub(super) fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}

pub(super) fn refuse(entry: Entry, message: String) -> ScenarioError {
    ScenarioError::Invalid(entry.document().diagnostic(
        Severity::Error,
        entry.span().start,
        message,
    ))
}

/// The key in lower case; empty for a value alone.
pub(super) fn keyword(entry: Entry) -> String {
    entry.key().map_or_else(String::new, |key| key.raw().to_lowercase())
}

impl Report {
    fn note(&mut self, warning: impl FnOnce() -> Diagnostic) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning());
        } else {
            self.omitted += 1;
        }
    }

    pub fn accept(&mut self, problems: Vec<Diagnostic>) {
        for problem in problems {
            if problem.severity == Severity::Error {
                self.errors.push(problem);
            } else {
                self.note(|| problem);
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.warnings.into_iter().for_each(|warning| self.note(|| warning));
        for (key, count) in other.unused_keys {
            *self.unused_keys.entry(key).or_default() += count;
        }
        self.errors.extend(other.errors);
        self.digests.extend(other.digests);
        self.byte_digests.extend(other.byte_digests);
        self.omitted += other.omitted;
        self.script_files += other.script_files;
    }

    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        let mut warnings = std::mem::take(&mut self.warnings);
        warnings.append(&mut self.errors);
        warnings.sort();
        if self.omitted > 0 {
            let message = format!("{} more warnings are not shown", self.omitted);
            warnings.push(Diagnostic::new(Severity::Warning, ".", message));
        }
        warnings
    }

    pub fn warn(&mut self, entry: Entry, message: impl Into<String>) {
        self.note(|| entry.document().diagnostic(Severity::Warning, entry.span().start, message));
    }

    pub fn warn_line(&mut self, file: &str, line: u32, message: impl Into<String>) {
        self.note(|| Diagnostic::new(Severity::Warning, file, message).at(line, 1));
    }

    /// Counts an entry that the game has no use for.
    pub fn unused(&mut self, place: &str, entry: Entry) {
        if entry.key().is_none() {
            return self.unexpected(entry, "`key = value`");
        }
        *self.unused_keys.entry(format!("{place}: {}", excerpt(&keyword(entry)))).or_default() += 1;
    }

    pub fn unexpected(&mut self, entry: Entry, wanted: &str) {
        let found = excerpt(&entry.document().text()[entry.value_span()]);
        let found = found.split(['\r', '\n']).next().unwrap_or(found);
        self.warn(entry, format!("expected {wanted}, found `{found}`; ignored"));
    }

    /// The entry's word as `convert` reads it, or else a warning that names what was `wanted`.
    pub fn value<T>(
        &mut self,
        entry: Entry,
        wanted: &str,
        convert: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let value = entry.value().scalar().and_then(|word| convert(word.text().trim()));
        if value.is_none() {
            self.unexpected(entry, wanted);
        }
        value
    }

    pub fn parsed<T: FromStr>(&mut self, entry: Entry, wanted: &str) -> Option<T> {
        self.value(entry, wanted, |word| word.parse().ok())
    }

    pub fn text(&mut self, entry: Entry) -> Option<String> {
        self.parsed(entry, "a word or a quoted text")
    }

    pub fn number(&mut self, entry: Entry) -> Option<Decimal> {
        self.parsed(entry, "a number such as 2.5")
    }

    pub fn date(&mut self, entry: Entry) -> Option<Date> {
        self.parsed(entry, "a date such as 1444.11.11")
    }

    pub fn flag(&mut self, entry: Entry) -> Option<bool> {
        self.value(entry, "`yes` or `no`", |word| match word.to_ascii_lowercase().as_str() {
            "yes" => Some(true),
            "no" => Some(false),
            _ => None,
        })
    }

    pub fn province(&mut self, entry: Entry, provinces: &[ProvinceSetup]) -> Option<usize> {
        let find = |word: &str| province_index(provinces, word.parse().ok()?);
        self.value(entry, "the number of a defined province", find)
    }

    pub fn nation(&mut self, entry: Entry, nations: &[NationSetup]) -> Option<usize> {
        self.value(entry, "a tag from common/country_tags", |tag| nation_index(nations, tag))
    }

    pub fn block<'a>(&mut self, entry: Entry<'a>) -> Option<Block<'a>> {
        let block = entry.value().block();
        if block.is_none() {
            self.unexpected(entry, "`{ ... }`");
        }
        block
    }

    /// The provinces that a block lists.
    pub fn province_list(&mut self, entry: Entry, provinces: &[ProvinceSetup]) -> Vec<usize> {
        let items = self.block(entry).into_iter().flatten();
        items.filter_map(|item| self.province(item, provinces)).collect()
    }

    /// Reads a colour: `{ 255 128 0 }` or `{ 1.0 0.5 0 }`, optionally after `rgb`.
    pub fn colour(&mut self, entry: Entry) -> Option<[u8; 3]> {
        let colour = match entry.value() {
            Value::Block(block) => channels(block),
            Value::Tagged { tag, block } if tag.is("rgb") => channels(block),
            Value::Tagged { tag, block } if tag.is("hsv") => from_hsv(block, [1, 1, 1]),
            Value::Tagged { tag, block } if tag.is("hsv360") => from_hsv(block, [360, 100, 100]),
            _ => None,
        };
        if colour.is_none() {
            self.unexpected(entry, "a colour such as `{ 255 128 0 }`");
        }
        colour
    }
}

fn three_numbers(block: Block) -> Option<[Decimal; 3]> {
    let number = |entry: Entry| entry.value().scalar()?.raw().trim_end_matches(',').parse().ok();
    block.entries().map(number).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// `full` is the most of hue, saturation and value.
fn from_hsv(block: Block, full: [i32; 3]) -> Option<[u8; 3]> {
    let (numbers, [zero, one, four, six]) =
        (three_numbers(block)?, [0, 1, 4, 6].map(Decimal::from_int));
    let [hue, saturation, value] =
        [0, 1, 2].map(|it| (numbers[it] / full[it].into()).clamp(zero, one));
    Some([5, 3, 1].map(|offset| {
        let sector = Decimal::from_raw((hue * six + Decimal::from_int(offset)).raw() % six.raw());
        (value * (one - saturation * sector.min(four - sector).clamp(zero, one)) * 255.into())
            .floor() as u8
    }))
}

fn channels(block: Block) -> Option<[u8; 3]> {
    let numbers = three_numbers(block)?;
    let are_shares = block.source().contains('.') && numbers.iter().all(|&n| n <= Decimal::ONE);
    let scale = Decimal::from_int(if are_shares { 255 } else { 1 });
    Some(numbers.map(|number| (number * scale).floor().clamp(0, 255) as u8))
}
