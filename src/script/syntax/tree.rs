//! The flat tree, and the cursors that borrow from it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use super::Document;

/// What stands between a key and its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operator {
    /// `=`
    Assign,
    /// `==`
    Equal,
    /// `!=`
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `>=`
    GreaterOrEqual,
}

impl Operator {
    /// The operator as it is written.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Assign => "=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Scalar,
    Arithmetic,
    Block,
    Tagged,
    IfGiven,
    UnlessGiven,
}

/// One entry. Nodes lie in the order of the text, so a block's children follow it directly.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub start: u32,
    /// The end of the key; equal to `start` if there is none.
    pub key_end: u32,
    pub value_start: u32,
    /// Where the inside of a block begins, just after its opening.
    pub body_start: u32,
    pub end: u32,
    /// The index after the last descendant.
    pub next: u32,
    pub operator: Option<Operator>,
    pub shape: Shape,
    /// Whether a closing bracket is the last byte.
    pub closed: bool,
}

/// A word or a quoted string. Numbers and dates are words: parse their [`raw`](Self::raw) text.
#[derive(Clone, Copy, Debug)]
pub struct Scalar<'a> {
    source: &'a str,
    start: u32,
}

impl<'a> Scalar<'a> {
    #[inline]
    fn new(document: &'a Document, start: u32, end: u32) -> Self {
        Self { source: &document.0.text[start as usize..end as usize], start }
    }

    /// The text without its quotes, escapes untouched.
    #[inline]
    pub fn raw(self) -> &'a str {
        // A `char` pattern calls `memcmp`, which took a sixth of the compiler's time.
        match self.source.as_bytes() {
            [b'"', .., b'"'] => &self.source[1..self.source.len() - 1],
            [b'"', ..] => &self.source[1..],
            _ => self.source,
        }
    }

    /// The text without its quotes, with `\"` and `\\` resolved and every line end as `\n`.
    pub fn text(self) -> Cow<'a, str> {
        let raw = self.raw();
        if !self.is_quoted() || !raw.contains(['\\', '\r']) {
            return raw.into();
        }
        let mut text = String::with_capacity(raw.len());
        let mut characters = raw.chars().peekable();
        while let Some(character) = characters.next() {
            text.push(match character {
                '\\' => characters.next_if(|next| matches!(next, '"' | '\\')).unwrap_or('\\'),
                '\r' => characters.next_if_eq(&'\n').unwrap_or('\n'),
                other => other,
            });
        }
        text.into()
    }

    /// Whether this is `word`, ignoring quotes and ASCII letter case.
    #[inline]
    pub fn is(self, word: &str) -> bool {
        self.raw().eq_ignore_ascii_case(word)
    }

    /// Whether it was written in quotes.
    #[inline]
    pub fn is_quoted(self) -> bool {
        self.source.as_bytes().first() == Some(&b'"')
    }

    /// Where it is in [`Document::text`], quotes included.
    pub fn span(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.source.len()
    }
}

/// The right side of an [`Entry`], or the whole of one that has no key.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A word, which may hold `$PARAMETERS$`, or a quoted string.
    Scalar(Scalar<'a>),
    /// `{ ... }`
    Block(Block<'a>),
    /// `rgb { ... }`, and likewise `hsv`, `hsv360`, `hex` and `list`.
    Tagged {
        /// The word before the block.
        tag: Scalar<'a>,
        /// The block.
        block: Block<'a>,
    },
    /// `[[parameter] ... ]` or `[[!parameter] ... ]`.
    Optional {
        /// The parameter on which the entries depend.
        parameter: &'a str,
        /// Whether they count when the parameter is absent, rather than given.
        negated: bool,
        /// The entries.
        block: Block<'a>,
    },
    /// `@[ ... ]`, as written. It is not evaluated, and the reader has warned of it.
    Arithmetic(&'a str),
}

impl<'a> Value<'a> {
    /// The word or string, if this is one.
    #[inline]
    pub fn scalar(self) -> Option<Scalar<'a>> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// The block, if this is a plain one.
    #[inline]
    pub fn block(self) -> Option<Block<'a>> {
        match self {
            Self::Block(block) => Some(block),
            _ => None,
        }
    }
}

/// `key = value`, or a value alone, as in a list.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    document: &'a Document,
    index: u32,
}

impl<'a> Entry<'a> {
    #[inline]
    fn node(self) -> &'a Node {
        &self.document.0.nodes[self.index as usize]
    }

    /// The key; `None` for a value alone.
    #[inline]
    pub fn key(self) -> Option<Scalar<'a>> {
        let node = self.node();
        node.operator.map(|_| Scalar::new(self.document, node.start, node.key_end))
    }

    /// Whether the key is `word`, ignoring ASCII letter case.
    #[inline]
    pub fn has_key(self, word: &str) -> bool {
        let node = self.node();
        // Most keys differ in length, even allowing for quotes, and their text need not be read.
        let fits = ((node.key_end - node.start) as usize).wrapping_sub(word.len()) <= 2;
        fits && self.key().is_some_and(|key| key.is(word))
    }

    /// The operator; `None` for a value alone.
    #[inline]
    pub fn operator(self) -> Option<Operator> {
        self.node().operator
    }

    /// The value.
    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        let (document, node) = (self.document, self.node());
        let block = || Block {
            document,
            nodes: (self.index + 1, node.next),
            body: (node.body_start, node.end - u32::from(node.closed)),
        };
        let opening = || &document.0.text[node.value_start as usize..node.body_start as usize];
        match node.shape {
            Shape::Scalar => Value::Scalar(Scalar::new(document, node.value_start, node.end)),
            Shape::Arithmetic => Value::Arithmetic(&document.0.text[self.value_span()]),
            Shape::Block => Value::Block(block()),
            Shape::Tagged => {
                let length = opening().bytes().take_while(u8::is_ascii_alphanumeric).count();
                let tag = Scalar::new(document, node.value_start, node.value_start + length as u32);
                Value::Tagged { tag, block: block() }
            }
            Shape::IfGiven | Shape::UnlessGiven => Value::Optional {
                parameter: opening().trim_matches(['[', ']', '!', ' ', '\t']),
                negated: node.shape == Shape::UnlessGiven,
                block: block(),
            },
        }
    }

    /// Where the entry is in [`Document::text`].
    pub fn span(self) -> Range<usize> {
        self.node().start as usize..self.node().end as usize
    }

    /// Where its value is, brackets and quotes included.
    pub fn value_span(self) -> Range<usize> {
        self.node().value_start as usize..self.node().end as usize
    }

    /// The entry as it was written.
    pub fn source(self) -> &'a str {
        &self.document.0.text[self.span()]
    }

    /// The file that it is in.
    #[inline]
    pub fn document(self) -> &'a Document {
        self.document
    }
}

/// An [`Entry`] that keeps its document alive.
#[derive(Clone)]
pub struct OwnedEntry {
    document: Document,
    index: u32,
}

impl OwnedEntry {
    /// The entry.
    pub fn entry(&self) -> Entry<'_> {
        Entry { document: &self.document, index: self.index }
    }
}

impl From<Entry<'_>> for OwnedEntry {
    fn from(entry: Entry<'_>) -> Self {
        Self { document: entry.document.clone(), index: entry.index }
    }
}

impl PartialEq for OwnedEntry {
    fn eq(&self, other: &Self) -> bool {
        self.entry().source() == other.entry().source()
    }
}

impl Eq for OwnedEntry {}

impl fmt::Debug for OwnedEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entry().fmt(f)
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Entry").field(&self.source()).finish()
    }
}

/// The entries of a file or between brackets. Iterate over it; keys may repeat.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    document: &'a Document,
    nodes: (u32, u32),
    body: (u32, u32),
}

impl<'a> Block<'a> {
    pub(super) fn root(document: &'a Document) -> Self {
        let (nodes, bytes) = (document.0.nodes.len() as u32, document.0.text.len() as u32);
        Self { document, nodes: (0, nodes), body: (0, bytes) }
    }

    /// The entries, in the order written.
    #[inline]
    pub fn entries(self) -> Entries<'a> {
        Entries { document: self.document, next: self.nodes.0, end: self.nodes.1 }
    }

    /// The last entry with this key, ignoring ASCII letter case.
    pub fn get(self, key: &str) -> Option<Entry<'a>> {
        self.entries().filter(|entry| entry.has_key(key)).last()
    }

    /// Where the inside of the brackets is in [`Document::text`].
    pub fn span(self) -> Range<usize> {
        self.body.0 as usize..self.body.1 as usize
    }

    /// The inside of the brackets as it was written, comments included.
    pub fn source(self) -> &'a str {
        &self.document.0.text[self.span()]
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.entries()).finish()
    }
}

impl<'a> IntoIterator for Block<'a> {
    type Item = Entry<'a>;
    type IntoIter = Entries<'a>;

    fn into_iter(self) -> Entries<'a> {
        self.entries()
    }
}

/// The iterator over a [`Block`].
#[derive(Clone, Debug)]
pub struct Entries<'a> {
    document: &'a Document,
    next: u32,
    end: u32,
}

impl<'a> Iterator for Entries<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        (self.next < self.end).then(|| {
            let entry = Entry { document: self.document, index: self.next };
            self.next = entry.node().next;
            entry
        })
    }
}
