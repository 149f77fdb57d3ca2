//! The further arguments that a declared keyword gets from a mod's definitions, for the word that one of its parameters names.

use std::sync::OnceLock;

use ecow::EcoString;
use foldhash::HashMap;

use super::definitions::entries_as_arguments;
use super::vocabulary::Declaration;
use crate::script::compile::{Argument, parameters};
use crate::script::sources::Parsed;
use crate::script::{Block, Entry, OwnedEntry, limits, lower_case, yes_or_no};

const PATTERNS: [&str; 2] = ["with", "without"];

pub(in crate::script) struct LookUp {
    pub parameter: Box<str>,
    method: Method,
}

enum Method {
    /// The word names a definition, and those of its entries that the body wants become arguments.
    Named {
        definitions: HashMap<String, OwnedEntry>,
        wanted: Vec<String>,
    },
    Search(Search),
}

/// The word is looked for inside every definition, as a key, or where it is listed under one of the keys `within`.
struct Search {
    definitions: Vec<(String, OwnedEntry)>,
    within: Vec<String>,
    /// The first is repeated for each definition that has the word, and the second for each that says `no` to it.
    patterns: [Option<String>; 2],
    /// It is made on first use, which for many searches never comes.
    index: OnceLock<Index>,
}

#[derive(Default)]
struct Index {
    /// Each use of a word: its definition, its pattern, and how it is spelt there.
    uses: HashMap<EcoString, Vec<(usize, usize, EcoString)>>,
    /// The words that each definition lists.
    listed: Vec<Vec<EcoString>>,
}

impl LookUp {
    pub(super) fn new(
        parameter: &str,
        body: &str,
        declaration: &mut Declaration<'_, '_>,
        files: &Parsed,
    ) -> Option<Self> {
        let definitions = declaration
            .definitions(files)?
            .into_iter()
            .map(|(name, entry, _)| (name, entry.into()));
        let method = match declaration.entry(PATTERNS[0]) {
            None => Method::Named { definitions: definitions.collect(), wanted: parameters(body) },
            Some(_) => Method::Search(Search {
                definitions: definitions.collect(),
                within: declaration.words("within").into_iter().map(String::from).collect(),
                patterns: PATTERNS.map(|key| {
                    Some(format!("{}\n", declaration.entry(key)?.value().block()?.source()))
                }),
                index: OnceLock::new(),
            }),
        };
        Some(Self { parameter: lower_case(parameter).into(), method })
    }

    /// Whether a parameter is one that the look-up fills, and so no key of a call.
    pub fn gives(&self, name: &str) -> bool {
        PATTERNS.contains(&name)
            || name.strip_prefix(&*self.parameter).is_some_and(|it| it.starts_with('_'))
    }

    /// The arguments that the look-up adds to those `given`, if it finds the word.
    pub fn arguments(&self, given: &[Argument]) -> Option<Vec<Argument>> {
        let (_, word) = given.iter().rfind(|(key, _)| **key == *self.parameter)?;
        let word = lower_case(word.trim_matches('"'));
        match &self.method {
            Method::Named { definitions, wanted } => {
                let block = definitions.get(&*word)?.entry().value().block()?;
                Some(entries_as_arguments(&self.parameter, block, wanted))
            }
            Method::Search(search) => search.arguments(&word),
        }
    }
}

impl Search {
    fn arguments(&self, word: &str) -> Option<Vec<Argument>> {
        let (index, mut texts) =
            (self.index.get_or_init(|| self.make_index()), <[String; 2]>::default());
        for &(place, side, ref word) in index.uses.get(word)? {
            let Some(pattern) = &self.patterns[side] else { continue };
            let pattern =
                pattern.replace("$key$", &self.definitions[place].0).replace("$word$", word);
            // A pattern with `$other$` is repeated for each of the other words that are listed.
            match pattern.split_once("$other$") {
                Some((before, after)) => {
                    let others =
                        index.listed[place].iter().filter(|it| !it.eq_ignore_ascii_case(word));
                    texts[side].extend(
                        others.take(limits::OTHER_WORDS).flat_map(|it| [before, it, after]),
                    );
                }
                None => texts[side] += &pattern,
            }
        }
        let named = PATTERNS.into_iter().zip(texts).filter(|(_, text)| !text.is_empty());
        Some(named.map(|(key, text)| (key.into(), text.into())).collect())
    }

    fn make_index(&self) -> Index {
        let mut index = Index::default();
        for block in self.definitions.iter().filter_map(|(_, it)| it.entry().value().block()) {
            let listed = self.listed(block);
            let keys = block.entries().filter_map(|entry| Some((entry.key()?.raw(), entry)));
            for (word, entry) in keys.chain(listed.iter().copied()) {
                let says_no =
                    entry.value().scalar().and_then(|it| yes_or_no(it.raw())) == Some(false);
                let uses = index.uses.entry(lower_case(word).into()).or_default();
                uses.push((index.listed.len(), says_no.into(), word.into()));
            }
            index.listed.push(listed.into_iter().map(|(word, _)| word.into()).collect());
        }
        index
    }

    /// The words that a definition lists, as values, items or keys.
    fn listed<'d>(&self, definition: Block<'d>) -> Vec<(&'d str, Entry<'d>)> {
        let mut words = Vec::new();
        for entry in definition.entries().filter(|it| self.within.iter().any(|key| it.has_key(key)))
        {
            match entry.value().block() {
                Some(items) => words.extend(
                    items
                        .entries()
                        .filter_map(|it| Some((it.key().or(it.value().scalar())?.raw(), it))),
                ),
                None => words.extend(entry.value().scalar().map(|it| (it.raw(), entry))),
            }
        }
        words
    }
}
