//! When a scenario starts, and which parts of a history have happened by then.

use super::error::Result;
use super::files::{scripts_in, stem};
use super::report::{Report, excerpt, keyword};
use crate::script::Files;
use crate::script::{Document, Entry, OwnedEntry};
use crate::{Calendar, Date};

const START_WITHOUT_BOOKMARKS: Date = Date::new(1444, 11, 11);

pub(super) fn exists(date: Date) -> bool {
    Calendar::starting(date).is_ok()
}

/// The date `asked` for, or else that of the earliest default bookmark, or else of the earliest.
pub(super) fn start(files: &Files, asked: Option<Date>, report: &mut Report) -> Result<Date> {
    const FOLDER: &str = "common/bookmarks";
    let mut candidates = Vec::new();
    for bookmark in scripts_in(files, FOLDER, report)?.iter().flat_map(Document::root) {
        let (mut date, mut is_default) = (None, false);
        for entry in report.block(bookmark).into_iter().flatten() {
            match keyword(entry).as_str() {
                "date" => {
                    let day = |word: &str| word.parse().ok().filter(|&date| exists(date));
                    date = report.value(entry, "a day of the calendar, such as 1444.11.11", day);
                }
                "default" => is_default = report.flag(entry) == Some(true),
                _ => report.unused(FOLDER, entry),
            }
        }
        candidates.extend(date.map(|date| (!is_default, date)));
    }
    Ok(asked.or(candidates.into_iter().min().map(|(_, date)| date)).unwrap_or_else(|| {
        let message = format!("no bookmark gives a date; starting on {START_WITHOUT_BOOKMARKS}");
        report.warn_line(FOLDER, 1, message);
        START_WITHOUT_BOOKMARKS
    }))
}

/// The entries that apply by `start`: undated ones, then dated blocks by date and written order.
pub(super) fn until<'a>(
    start: Date,
    history: impl IntoIterator<Item = Entry<'a>>,
    report: &mut Report,
) -> Vec<Entry<'a>> {
    let (mut entries, mut dated) = (Vec::new(), Vec::new());
    for entry in history {
        let key = entry.key().map_or("", |key| key.raw());
        if !key.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()) {
            entries.push(entry);
        } else if let Ok(date) = key.parse::<Date>() {
            dated.extend(report.block(entry).filter(|_| date <= start).map(|block| (date, block)));
        } else {
            report.warn(
                entry,
                format!("`{}` is not a date such as 1444.11.11; ignored", excerpt(key)),
            );
        }
    }
    dated.sort_by_key(|&(date, _)| date);
    entries.extend(dated.into_iter().flat_map(|(_, block)| block));
    entries
}

/// An effect that stands for an entry of history.
pub(super) fn effect(entry: Entry, text: String) -> Vec<OwnedEntry> {
    Document::parse_text(entry.document().file(), text).0.root().entries().map(Into::into).collect()
}

/// The history of one province or nation, from all files in order.
#[derive(Clone, Default)]
pub(super) struct History<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The last file that is named for this subject.
    own_file: Option<&'a str>,
    /// What that file's name calls the subject: `Uppland` in `1 - Uppland.txt`.
    pub title: Option<&'a str>,
}

/// Sorts the entries of history files by subject. A file belongs to the subject whose number or
/// tag begins its name, and any file may hold `SUBJECT = { ... }` for others.
pub(super) fn by_subject<'a>(
    documents: &'a [Document],
    noun: &str,
    subjects: usize,
    split_name: fn(&str) -> (&str, &str),
    find: impl Fn(&str) -> Option<usize>,
    report: &mut Report,
) -> Vec<History<'a>> {
    let mut histories = vec![History::default(); subjects];
    for document in documents {
        let (id, title) = split_name(stem(document.file()).trim());
        let mut own_entries = Vec::new();
        for entry in document.root() {
            match entry.key().and_then(|key| find(key.raw())).zip(entry.value().block()) {
                Some((subject, block)) => histories[subject].entries.extend(block),
                None => own_entries.push(entry),
            }
        }
        let Some(&first) = own_entries.first() else { continue };
        let Some(subject) = find(id) else {
            let message = format!(
                "neither this key nor the start of the file's name is a defined {noun}; \
                 {} entries are ignored",
                own_entries.len()
            );
            report.warn(first, message);
            continue;
        };
        let history = &mut histories[subject];
        if let Some(earlier) = history.own_file.replace(document.file()) {
            let message = format!("{noun} {id} also has the history file {earlier}; both apply");
            report.warn_line(document.file(), 1, message);
        }
        history.title = Some(title.trim_start_matches([' ', '-', '_'])).filter(|t| !t.is_empty());
        history.entries.extend(own_entries);
    }
    histories
}
