//! What a vocabulary file reads from a mod's definitions, such as its reforms or its estates.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::vocabulary::Declaration;
use crate::script::compile::{Argument, parameters};
use crate::script::sources::Parsed;
use crate::script::{
    Block, Document, Entry, OwnedEntry, Value, limits, lower_case, named_blocks, yes_or_no,
};

/// A definition's name in lower case, its entry and its block.
pub(super) type Definition<'f> = (String, Entry<'f>, Block<'f>);

impl Declaration<'_, '_> {
    /// The definitions in the file or folder that `from` names. With `depth = 2` they are inside groups, and so on.
    pub fn definitions<'f>(&mut self, files: &'f Parsed) -> Option<Vec<Definition<'f>>> {
        let path = self.required("from").and_then(|_| self.word("from"))?.to_lowercase();
        let mut found =
            Vec::from_iter(files.within(&path).flat_map(|document| named_blocks(document.root())));
        for _ in 1..self.number("depth", 1.into())?.floor().min(Document::MAX_DEPTH as i64) {
            found = found.into_iter().flat_map(|(.., group)| named_blocks(group)).collect();
        }
        Some(found)
    }
}

/// Each entry of a definition as the argument `PREFIX_KEY`, if `wanted` has that name. A block gives its contents.
pub(super) fn entries_as_arguments(
    prefix: &str,
    block: Block<'_>,
    wanted: &[String],
) -> Vec<Argument> {
    let argument = |entry: Entry<'_>| {
        let key = entry.key()?;
        let name = wanted.iter().find(|it| {
            it.strip_prefix(prefix).and_then(|it| it.strip_prefix('_')).is_some_and(|it| key.is(it))
        })?;
        let text = match entry.value() {
            // The line end closes any comment.
            Value::Block(block) => format!("{}\n", block.source()).into(),
            Value::Scalar(_) => entry.document().text()[entry.value_span()].into(),
            _ => return None,
        };
        Some((name[..].into(), text))
    };
    block.entries().filter_map(argument).collect()
}

type ByWord = HashMap<String, Vec<Argument>>;

/// The further arguments that a macro gets for the word that one of its parameters names.
pub(in crate::script) struct LookUp {
    pub parameter: Box<str>,
    /// It is made on first use, which for many look-ups never comes.
    by_word: LazyLock<ByWord, Box<dyn FnOnce() -> ByWord + Send>>,
}

impl LookUp {
    /// The word names a definition, whose entries become arguments. If the declaration has `with`, the word is instead
    /// looked for inside every definition.
    pub(super) fn new(
        parameter: &str,
        body: &str,
        declaration: &mut Declaration<'_, '_>,
        files: &Parsed,
    ) -> Option<Self> {
        let owned = |(name, entry, _): Definition<'_>| (name, OwnedEntry::from(entry));
        let definitions = Vec::from_iter(declaration.definitions(files)?.into_iter().map(owned));
        let (is_search, wanted) = (declaration.entry("with").is_some(), parameters(body));
        let mut source = |key| Some(declaration.entry(key)?.value().block()?.source().to_owned());
        let patterns = ["with", "without"].map(|key| (key, source(key)));
        let within = Vec::from_iter(declaration.words("within").into_iter().map(String::from));
        let (parameter, prefix) = (lower_case(parameter).into(), parameter.to_lowercase());
        let make = move || {
            let all = definitions
                .iter()
                .filter_map(|(name, it)| Some((&name[..], it.entry().value().block()?)));
            match is_search {
                true => search(all, &within, &patterns),
                false => all
                    .map(|(name, it)| (name.into(), entries_as_arguments(&prefix, it, &wanted)))
                    .collect(),
            }
        };
        Some(Self { parameter, by_word: LazyLock::new(Box::new(make)) })
    }

    /// Whether a parameter is one that the look-up fills, and so no key of a call.
    pub fn gives(&self, name: &str) -> bool {
        ["with", "without"].contains(&name)
            || name.strip_prefix(&*self.parameter).is_some_and(|it| it.starts_with('_'))
    }

    /// The arguments that the look-up adds to those `given`. A word that is not found adds none.
    pub fn arguments(&self, given: &[Argument]) -> &[Argument] {
        let name = given.iter().rfind(|(key, _)| **key == *self.parameter);
        let found = name.and_then(|it| self.by_word.get(&*lower_case(it.1.trim_matches('"'))));
        found.map_or(&[], |arguments| arguments)
    }
}

/// The words that a definition lists under the keys `within`, as values, items or keys.
fn listed<'d>(definition: Block<'d>, within: &[String]) -> Vec<(&'d str, Entry<'d>)> {
    let lists = definition.entries().filter(|entry| within.iter().any(|key| entry.has_key(key)));
    let words = |entry: Entry<'d>| match entry.value().block() {
        Some(items) => Vec::from_iter(
            items.entries().filter_map(|it| Some((it.key().or(it.value().scalar())?.raw(), it))),
        ),
        None => Vec::from_iter(entry.value().scalar().map(|it| (it.raw(), entry))),
    };
    lists.flat_map(words).collect()
}

/// For each word, the first pattern once for each definition that has the word, and the second for each that says `no`
/// to it. A word counts as a key of the definition, or if it is listed there. A pattern with `$other$` is repeated for
/// each of the other words that are listed.
fn search<'d>(
    definitions: impl Iterator<Item = (&'d str, Block<'d>)>,
    within: &[String],
    patterns: &[(&str, Option<String>); 2],
) -> ByWord {
    let mut texts = HashMap::<Cow<'_, str>, [String; 2]>::default();
    for (name, block) in definitions {
        let filled = patterns.each_ref().map(|(_, it)| {
            it.as_ref().map(|it| it.replace("$key$", name) + "\n").unwrap_or_default()
        });
        // Each pattern's text before and after `$other$`, in the pieces that `$word$` separates.
        let pieces = filled.each_ref().map(|pattern| {
            let (before, after) = pattern.split_once("$other$").unzip();
            let pieces = |text| Vec::from_iter(str::split(text, "$word$"));
            (pieces(before.unwrap_or(pattern)), after.map(pieces))
        });
        let listed = listed(block, within);
        let keys = block.entries().filter_map(|entry| Some((entry.key()?.raw(), entry)));
        for (word, entry) in keys.chain(listed.iter().copied()) {
            let side = usize::from(
                entry.value().scalar().and_then(|it| yes_or_no(it.raw())) == Some(false),
            );
            let text = &mut texts.entry(lower_case(word)).or_default()[side];
            let append = |text: &mut String, pieces: &[&str]| {
                text.extend(pieces.iter().flat_map(|&piece| [word, piece]).skip(1));
            };
            let (before, Some(after)) = &pieces[side] else {
                append(text, &pieces[side].0);
                continue;
            };
            let others = listed.iter().map(|it| it.0).filter(|it| !it.eq_ignore_ascii_case(word));
            for other in others.take(limits::OTHER_WORDS) {
                append(text, before);
                text.push_str(other);
                append(text, after);
            }
        }
    }
    let arguments = |texts: [String; 2]| {
        let named = patterns.iter().zip(texts).filter(|(_, text)| !text.is_empty());
        named.map(|(&(key, _), text)| (key.into(), text.into())).collect()
    };
    texts.into_iter().map(|(word, texts)| (word.into(), arguments(texts))).collect()
}
