//! Filling a macro's parameters and optional blocks in, as text.

use ecow::EcoString;

use crate::ecs::FastMap;
use crate::script::{Document, lower_case, yes_or_no};

/// A parameter's name in lower case, and its text.
pub(in crate::script) type Argument = (EcoString, EcoString);
pub(super) type Arguments = Vec<Argument>;

/// Whether each byte can begin something other than plain text.
const IS_MARK: [bool; 256] = {
    let mut all = [false; 256];
    [all[b'$' as usize], all[b'[' as usize], all[b'#' as usize], all[b'"' as usize]] = [true; 4];
    all
};

/// The name in `$name$` at the start of `text`, and what follows it.
fn parameter(text: &str) -> Option<(&str, &str)> {
    let inside = after(b'$', text)?;
    let (name, rest) = inside.split_at(inside.find(|it: char| !it.is_alphanumeric() && it != '_')?);
    Some((name, after(b'$', rest).filter(|_| !name.is_empty())?))
}

/// The text after an ASCII mark, if it starts with that. `strip_prefix` takes several times as long.
#[inline]
fn after(mark: u8, text: &str) -> Option<&str> {
    text.as_bytes().first().filter(|&&it| it == mark).map(|_| &text[1..])
}

/// The parameters that a body uses, in order of first use.
pub(in crate::script) fn parameters(body: &str) -> Vec<String> {
    let mut names = Vec::new();
    for (start, mark) in body.match_indices(['$', '[']) {
        let name = match mark {
            "$" => parameter(&body[start..]).map(|(name, _)| name),
            _ => optional(&body[start..]).map(|(name, _)| name.trim_start_matches('!')),
        };
        names.extend(name.map(str::to_lowercase).filter(|name| !names.contains(name)));
    }
    names
}

/// The name in `[[name]` at the start of `text`, and what follows it.
fn optional(text: &str) -> Option<(&str, &str)> {
    let inside = after(b'[', after(b'[', text)?)?;
    let (name, rest) =
        inside.split_at(inside.bytes().position(|byte| matches!(byte, b']' | b'[' | b'\n'))?);
    Some((name.trim(), after(b']', rest)?))
}

/// The length of an optional block's contents, up to the `]` that closes it.
fn optional_length(text: &str) -> usize {
    let (mut depth, mut is_quoted, mut is_comment) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'\n' | b'\r' => is_comment = false,
            _ if is_comment => {}
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'#' => is_comment = true,
            b'[' => depth += 1,
            b']' if depth == 0 => return at,
            b']' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// Fills in bodies that live for `'a`.
#[derive(Default)]
pub(super) struct Substitution<'a> {
    pub text: String,
    /// The contents of each optional block that has been met, by their address, and their line ends. A macro may
    /// have hundreds of blocks, and thousands of calls that leave nearly all of them out.
    blocks: FastMap<u64, (&'a str, usize)>,
}

impl<'a> Substitution<'a> {
    /// The contents of the optional block that `text` starts with, and how many line ends they have.
    fn block(&mut self, text: &'a str) -> (&'a str, usize) {
        *self.blocks.entry(text.as_ptr().addr() as u64).or_insert_with(|| {
            let inside = &text[..optional_length(text)];
            (inside, memchr::memchr_iter(b'\n', inside.as_bytes()).count())
        })
    }

    /// Appends a body with its parameters filled in, keeping its line numbers. Returns whether the result stayed
    /// within `most` bytes.
    pub fn append(
        &mut self,
        mut rest: &'a str,
        (arguments, most): ([&[Argument]; 2], usize),
        depth: usize,
    ) -> bool {
        let given = |name: &str| {
            arguments.into_iter().flatten().rfind(|(key, _)| key.eq_ignore_ascii_case(name))
        };
        let mut is_quoted = false;
        let next_mark = |text: &str| text.bytes().position(|byte| IS_MARK[usize::from(byte)]);
        while let Some(mark) = next_mark(rest).filter(|_| self.text.len() <= most) {
            self.text.push_str(&rest[..mark]);
            rest = &rest[mark..];
            if let Some(((_, text), after)) =
                parameter(rest).and_then(|it| Some((given(it.0)?, it.1)))
            {
                // A second pair of quotes would end the first.
                let bare = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
                self.text.push_str(bare.filter(|_| is_quoted).unwrap_or(text));
                rest = after;
            } else if let Some((name, after)) =
                optional(rest).filter(|_| depth < Document::MAX_DEPTH)
            {
                let (inside, line_ends) = self.block(after);
                let wanted = name.trim_start_matches('!');
                // `no` leaves a block out, unless the block passes that `no` on.
                let is_given = given(wanted).is_some_and(|(key, text)| {
                    yes_or_no(text) != Some(false)
                        || lower_case(inside).contains(&format!("${key}$"))
                });
                self.text.push(' ');
                if is_given == (wanted == name) {
                    self.append(inside, (arguments, most), depth + 1);
                } else {
                    self.text.extend(std::iter::repeat_n('\n', line_ends));
                }
                rest = after.get(inside.len() + 1..).unwrap_or_default();
            } else if rest.as_bytes()[0] == b'#' && !is_quoted {
                rest =
                    &rest[memchr::memchr2(b'\n', b'\r', rest.as_bytes()).unwrap_or(rest.len())..];
            } else {
                is_quoted ^= rest.as_bytes()[0] == b'"';
                self.text.push_str(&rest[..1]);
                rest = &rest[1..];
            }
        }
        self.text.push_str(rest);
        self.text.len() <= most
    }
}

/// A body with its parameters filled in, unless that is larger than a file may be.
pub(in crate::script) fn fill_in(body: &str, arguments: &Arguments) -> Option<String> {
    let mut substitution = Substitution::default();
    substitution
        .append(body, ([arguments, &[]], Document::MAX_BYTES), 0)
        .then_some(substitution.text)
}
