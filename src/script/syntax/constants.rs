//! Constants: `@name = VALUE` at the top level of a file gives `@name` that value in the rest of it.

use std::collections::HashMap;
use std::ops::Range;

use super::lexer::{Kind, Lexer};
use super::{Document, Entry};

/// The text with each constant filled in and its definition blanked, or `None` if it defines none. Lines keep their
/// numbers. It stops growing just past the size of the largest file.
pub(super) fn substituted(document: &Document) -> Option<String> {
    let text = document.text();
    let definition = |entry: Entry<'_>| {
        let name = entry.key()?.span();
        let is_constant = text[name.clone()].starts_with('@') && entry.value().scalar().is_some();
        is_constant.then(|| (entry.span(), name, entry.value_span()))
    };
    let mut definitions = document.root().entries().filter_map(definition).peekable();
    definitions.peek()?;
    let (mut values, mut lexer) = (HashMap::<String, &str>::new(), Lexer::new(text));
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    while let Some(token) =
        Some(lexer.token()).filter(|it| it.kind != Kind::End && out.len() <= Document::MAX_BYTES)
    {
        let span: Range<usize> = token.start as usize..token.end as usize;
        let value_of = |word: &str| {
            word.starts_with('@').then(|| values.get(&word.to_lowercase()).copied()).flatten()
        };
        if let Some((whole, name, value)) = definitions.next_if(|it| it.0.start == span.start) {
            let value = value_of(&text[value.clone()]).unwrap_or(&text[value]);
            values.insert(text[name].to_lowercase(), value);
            out += &text[copied..whole.start];
            out.extend(
                text[whole.clone()]
                    .chars()
                    .map(|it| if matches!(it, '\n' | '\r') { it } else { ' ' }),
            );
            copied = whole.end;
        } else if let Some(value) = value_of(&text[span.clone()]).filter(|_| span.start >= copied) {
            out.extend([&text[copied..span.start], value]);
            out.extend(std::iter::repeat_n(' ', span.len().saturating_sub(value.len())));
            copied = span.end;
        }
    }
    Some(out + &text[copied..])
}
