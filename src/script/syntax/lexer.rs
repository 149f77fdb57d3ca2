//! Splits text into tokens. Every token begins and ends on a character boundary.

use super::{EightBytes, Operator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Quoted,
    /// A string with no closing quote, cut at the end of its line.
    UnclosedQuote,
    Arithmetic,
    Operator(Operator),
    OpenBrace,
    CloseBrace,
    /// The whole of `[[name]`.
    IfGiven,
    /// The whole of `[[!name]`.
    UnlessGiven,
    CloseBracket,
    /// A zero byte, which no text file holds.
    Binary,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Letter,
    Space,
    /// Always ends a word.
    Mark,
    /// May end a word, depending on what is around it.
    Ambiguous,
}

const CLASSES: [Class; 256] = {
    let mut classes = [Class::Letter; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            1..=b' ' | b';' => Class::Space,
            0 | b'{' | b'}' | b'=' | b'<' | b'>' | b'#' | b'"' => Class::Mark,
            b'!' | b'[' | b']' | 0xC2 | 0xEF => Class::Ambiguous,
            _ => Class::Letter,
        };
        byte += 1;
    }
    classes
};

/// The length of the no-break space or byte-order mark that pasting left here, or else zero.
fn wide_space(rest: &[u8]) -> usize {
    match rest {
        [0xC2, 0xA0, ..] => 2,
        [0xEF, 0xBB, 0xBF, ..] => 3,
        _ => 0,
    }
}

pub(super) struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    /// Set once a search for a closing quote has failed, so that it is never repeated.
    quotes_exhausted: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, quotes_exhausted: false }
    }

    #[inline(always)]
    pub fn token(&mut self) -> Token {
        loop {
            let start = self.skip(self.at, Class::Space);
            let operator = |operator, length| (Kind::Operator(operator), start + length);
            let (kind, end) = match &self.bytes[start..] {
                [first, ..] if CLASSES[*first as usize] == Class::Letter && *first != b'@' => {
                    (Kind::Word, self.word_end(start + 1))
                }
                [] => (Kind::End, start),
                [b'=', b'=', ..] => operator(Operator::Equal, 2),
                [b'=', ..] => operator(Operator::Assign, 1),
                [b'{', ..] => (Kind::OpenBrace, start + 1),
                [b'}', ..] => (Kind::CloseBrace, start + 1),
                [b'#', ..] => {
                    self.at = self.line_end(start);
                    continue;
                }
                [b'"', ..] => self.quoted(start),
                [b'!', b'=', ..] => operator(Operator::NotEqual, 2),
                [b'<', b'=', ..] => operator(Operator::LessOrEqual, 2),
                [b'<', ..] => operator(Operator::Less, 1),
                [b'>', b'=', ..] => operator(Operator::GreaterOrEqual, 2),
                [b'>', ..] => operator(Operator::Greater, 1),
                [b'[', b'[', b'!', ..] => (Kind::UnlessGiven, self.bracket_end(start)),
                [b'[', b'[', ..] => (Kind::IfGiven, self.bracket_end(start)),
                [b']', ..] => (Kind::CloseBracket, start + 1),
                [b'@', b'[', ..] | [b'@', b'\\', b'[', ..] => {
                    (Kind::Arithmetic, self.bracket_end(start))
                }
                [0, ..] => (Kind::Binary, start + 1),
                rest if wide_space(rest) > 0 => {
                    self.at = start + wide_space(rest);
                    continue;
                }
                _ => (Kind::Word, self.word_end(start)),
            };
            self.at = end;
            return Token { kind, start: start as u32, end: end as u32 };
        }
    }

    #[inline(always)]
    fn skip(&self, mut at: usize, class: Class) -> usize {
        // The commonest bytes of the class are passed eight at a time.
        while let Some(next) = self.bytes[at..].first_chunk().map(EightBytes::of) {
            let passed = EightBytes::leading(match class {
                Class::Space => next.within(1..=b' '),
                _ => next.within(b'^'..=b'z') | next.within(b'?'..=b'Z') | next.within(b'$'..=b':'),
            });
            at += passed;
            if passed < 8 {
                break;
            }
        }
        while self.bytes.get(at).is_some_and(|&byte| CLASSES[byte as usize] == class) {
            at += 1;
        }
        at
    }

    #[inline(always)]
    fn word_end(&self, mut at: usize) -> usize {
        // `[Root.GetName]` is one word, while a `]` with no `[` closes an optional block.
        let mut open_brackets = 0_u32;
        loop {
            at = self.skip(at, Class::Letter);
            match &self.bytes[at..] {
                [next, ..] if CLASSES[*next as usize] != Class::Ambiguous => return at,
                [] | [b'!', b'=', ..] | [b'[', b'[', ..] => return at,
                [b']', ..] if open_brackets == 0 => return at,
                [b']', ..] => open_brackets -= 1,
                [b'[', ..] => open_brackets += 1,
                rest if wide_space(rest) > 0 => return at,
                _ => {}
            }
            at += 1;
        }
    }

    fn find(&self, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let found = self.bytes[from..].iter().position(|&byte| wanted(byte));
        found.map_or(self.bytes.len(), |distance| from + distance)
    }

    fn line_end(&self, from: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.bytes[from..]).map_or(self.bytes.len(), |it| from + it)
    }

    /// The offset just after the next `]`, or failing that, of the end of the line or block.
    fn bracket_end(&self, from: usize) -> usize {
        let end = self.find(from, |byte| matches!(byte, b']' | b'}' | b'\n' | b'\r'));
        end + usize::from(self.bytes.get(end) == Some(&b']'))
    }

    fn quoted(&mut self, start: usize) -> (Kind, usize) {
        let mut at = start + 1;
        while !self.quotes_exhausted {
            at = self.find(at, |byte| matches!(byte, b'"' | b'\\'));
            match self.bytes[at..] {
                [b'"', ..] => return (Kind::Quoted, at + 1),
                [_, _, ..] => at += 2,
                _ => self.quotes_exhausted = true,
            }
        }
        (Kind::UnclosedQuote, self.line_end(start))
    }
}
