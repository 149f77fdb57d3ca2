//! What a vocabulary file reads from a mod's definitions, such as its reforms or its estates.

use super::vocabulary::Declaration;
use crate::script::compile::Argument;
use crate::script::sources::Parsed;
use crate::script::{Block, Document, Entry, Value, named_blocks};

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
