//! The problems that loading finds in scripts, and the spelling suggestions that go with them.

use foldhash::{HashMap, HashMapExt};

use super::{Block, Diagnostic, Document, Entry, Scalar, Severity, limits};

const EXCERPT_BYTES: usize = 80;

/// The words that a misspelt one may have been meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Candidates {
    Triggers,
    Effects,
    Events,
    Templates,
    Subjects,
    Groups,
    ModifierKeys,
    OnActions,
    Words(&'static [&'static str]),
}

#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub diagnostic: Diagnostic,
    /// A word that may be misspelt. Its suggestion is found only when the problem is shown, since that
    /// compares the word with every candidate.
    pub misspelt: Option<(Box<str>, Candidates)>,
    pub kind: ProblemKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ProblemKind {
    /// Shown only if a similar word exists.
    PossibleTypo,
    /// Something that the author probably intended, such as replacing a definition.
    Note,
    /// Something will not work as written, so an edit that adds one is not reloaded.
    Mistake,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Problems {
    pub all: Vec<Problem>,
    pub omitted: usize,
}

/// The start of `text`, short enough for a message.
pub(super) fn excerpt(text: &str) -> &str {
    let start = &text[..text.floor_char_boundary(EXCERPT_BYTES)];
    memchr::memchr2(b'\r', b'\n', start.as_bytes()).map_or(start, |end| &start[..end])
}

/// An [`excerpt`] of a word. Only a quoted one can hold a line end.
#[inline]
pub(super) fn excerpt_of(word: Scalar<'_>) -> &str {
    let raw = word.raw();
    if word.is_quoted() || raw.len() > EXCERPT_BYTES { excerpt(raw) } else { raw }
}

pub(super) fn warning_at(entry: Entry<'_>, message: impl Into<String>) -> Diagnostic {
    entry.document().diagnostic(Severity::Warning, entry.span().start, message)
}

/// `FILE:LINE` of an entry.
pub(super) fn place_of(entry: Entry<'_>) -> String {
    let document: &Document = entry.document();
    format!("{}:{}", document.file(), document.position(entry.span().start).0)
}

impl Problems {
    pub fn add(
        &mut self,
        diagnostic: Diagnostic,
        kind: ProblemKind,
        misspelt: Option<(&str, Candidates)>,
    ) {
        if self.all.len() < limits::PROBLEMS || diagnostic.severity == Severity::Error {
            let misspelt = misspelt.map(|(word, candidates)| (word.into(), candidates));
            self.all.push(Problem { diagnostic, misspelt, kind });
        } else {
            self.omitted += 1;
        }
    }

    pub fn extend(&mut self, later: Self) {
        self.omitted += later.omitted;
        for Problem { diagnostic, misspelt, kind } in later.all {
            self.add(diagnostic, kind, misspelt.as_ref().map(|it| (&*it.0, it.1)));
        }
    }

    pub fn mistake(&mut self, entry: Entry<'_>, message: impl Into<String>) {
        self.add(warning_at(entry, message), ProblemKind::Mistake, None);
    }

    /// Notes a key that is none of `known`, in something called `within`.
    pub fn unknown_key(&mut self, entry: Entry<'_>, within: &str, known: &'static [&'static str]) {
        let key = excerpt(entry.key().map_or(entry.source(), |key| key.raw()));
        let warning = warning_at(entry, format!("{within} has no `{key}`; ignored"));
        self.add(warning, ProblemKind::Mistake, Some((key, Candidates::Words(known))));
    }

    /// Each `NAME = { … }` at the top of these files, with its name in lower case.
    pub fn blocks_of<'d>(
        &mut self,
        documents: impl IntoIterator<Item = &'d Document>,
    ) -> Vec<(String, Entry<'d>, Block<'d>)> {
        self.blocks_among(documents.into_iter().flat_map(Document::root))
    }

    pub fn blocks_among<'d>(
        &mut self,
        entries: impl IntoIterator<Item = Entry<'d>>,
    ) -> Vec<(String, Entry<'d>, Block<'d>)> {
        let mut blocks = Vec::new();
        for entry in entries {
            match (entry.key(), entry.value().block()) {
                (Some(key), Some(block)) => blocks.push((key.raw().to_lowercase(), entry, block)),
                _ => self.mistake(
                    entry,
                    format!(
                        "expected `NAME = {{ … }}`, found `{}`; ignored",
                        excerpt(entry.source())
                    ),
                ),
            }
        }
        blocks
    }

    /// Keeps the last entry of each name, in the place of the first, and notes each replacement.
    pub fn keep_last<'d, T>(
        &mut self,
        sort: &str,
        definitions: impl IntoIterator<Item = (String, Entry<'d>, T)>,
    ) -> Vec<(String, Entry<'d>, T)> {
        let definitions = definitions.into_iter();
        let count = definitions.size_hint().0;
        let (mut kept, mut places) =
            (Vec::<(String, Entry<'_>, T)>::with_capacity(count), HashMap::with_capacity(count));
        for definition in definitions {
            let place = *places.entry(definition.0.clone()).or_insert(kept.len());
            if let Some(earlier) = kept.get_mut(place) {
                let (name, replaced) = (excerpt(&earlier.0), place_of(earlier.1));
                let message = format!("the {sort} `{name}` replaces the one at {replaced}");
                self.add(warning_at(definition.1, message), ProblemKind::Note, None);
                *earlier = definition;
            } else {
                kept.push(definition);
            }
        }
        kept
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub(super) fn closest<'a>(
    word: &str,
    mut candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    closest_of(word, &mut || candidates.next())
}

/// The part of [`closest`] that is compiled only once.
fn closest_of<'a>(word: &str, next: &mut dyn FnMut() -> Option<&'a str>) -> Option<&'a str> {
    let word = super::lower_case(word);
    let max_edits = (word.len() / 4).clamp(1, 2);
    // One edit adds or removes at most two distinct letters, which is far quicker to test than the distance.
    let letters = |text: &str| text.bytes().fold(0_u64, |set, byte| set | 1 << (byte % 64));
    let own_letters = letters(&word);
    std::iter::from_fn(next)
        .filter(|it| it.len().abs_diff(word.len()) <= max_edits && **it != *word)
        .filter(|it| (letters(it) ^ own_letters).count_ones() as usize <= 2 * max_edits)
        .map(|it| (strsim::osa_distance(&word, it), it))
        .filter(|&(edits, _)| edits <= max_edits)
        .min()
        .map(|(_, it)| it)
}
