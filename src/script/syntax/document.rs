//! One parsed file: its text, its tree, and the lines on which things are.

use std::sync::{Arc, OnceLock};

use super::tree::{Block, Node};
use super::{Diagnostic, Severity, constants, decode, parser};

/// A script file and its tree. It is cheap to clone.
///
/// ```
/// use fogline::script::Document;
///
/// let (document, problems) = Document::parse("laws.txt", b"tithe = { cost >= 5 } }");
/// let tithe = document.root().get("Tithe").and_then(|law| law.value().block()).unwrap();
/// let cost = tithe.get("cost").unwrap();
/// assert_eq!(cost.source(), "cost >= 5");
/// assert_eq!(cost.value().scalar().unwrap().raw(), "5");
/// assert_eq!(problems[0].to_string(), "laws.txt:1:23: warning: stray `}`; ignored");
/// ```
#[derive(Clone, Debug)]
pub struct Document(pub(super) Arc<Contents>);

#[derive(Debug)]
pub(super) struct Contents {
    file: String,
    pub text: Arc<str>,
    pub nodes: Vec<Node>,
    /// The offset of each line. It is computed on demand, since most files never need a position.
    line_starts: OnceLock<Vec<u32>>,
    /// The characters before each stretch of bytes, so that a long line is not counted anew for each column.
    character_counts: OnceLock<Vec<usize>>,
}

const BYTES_PER_STRETCH: usize = 1024;

fn characters_in(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

impl Document {
    /// The size of the largest file that is read.
    pub const MAX_BYTES: usize = 32 << 20;
    /// The deepest nesting of blocks, so that code may walk a tree recursively.
    pub const MAX_DEPTH: usize = 128;
    /// The most warnings for one file. With more, it is taken not to be a script.
    pub const MAX_WARNINGS: usize = 1000;

    /// Decodes and parses a file. Faults that can be read past are warnings. Passing a limit is
    /// an error, and leaves the document without entries.
    pub fn parse(file: impl Into<String>, bytes: &[u8]) -> (Self, Vec<Diagnostic>) {
        if bytes.len() > Self::MAX_BYTES {
            return Self::too_large(file.into());
        }
        Self::parse_decoded(file.into(), decode(bytes).into())
    }

    /// Parses text that is already decoded, such as the result of substituting parameters.
    pub fn parse_text(file: impl Into<String>, text: String) -> (Self, Vec<Diagnostic>) {
        Self::parse_shared(file, text.into())
    }

    pub(in crate::script) fn parse_shared(
        file: impl Into<String>,
        text: Arc<str>,
    ) -> (Self, Vec<Diagnostic>) {
        if text.len() > Self::MAX_BYTES {
            return Self::too_large(file.into());
        }
        Self::parse_decoded(file.into(), text)
    }

    fn parse_decoded(file: String, text: Arc<str>) -> (Self, Vec<Diagnostic>) {
        let (document, diagnostics) = Self::parse_as_written(file, text);
        match constants::substituted(&document) {
            Some(text) if text.len() > Self::MAX_BYTES => Self::too_large(document.file().into()),
            Some(text) => Self::parse_as_written(document.file().into(), text.into()),
            None => (document, diagnostics),
        }
    }

    fn parse_as_written(file: String, text: Arc<str>) -> (Self, Vec<Diagnostic>) {
        let ((nodes, faults), (line_starts, character_counts)) =
            (parser::parse(&text), Default::default());
        let document =
            Self(Arc::new(Contents { file, text, nodes, line_starts, character_counts }));
        let diagnostics = faults
            .into_iter()
            .map(|fault| document.diagnostic(fault.severity, fault.offset as usize, fault.message))
            .collect();
        (document, diagnostics)
    }

    fn too_large(file: String) -> (Self, Vec<Diagnostic>) {
        let (document, _) = Self::parse_decoded(file, Arc::default());
        let message = format!("a script file may hold at most {} MiB", Self::MAX_BYTES >> 20);
        let refusal = document.diagnostic(Severity::Error, 0, message);
        (document, vec![refusal])
    }

    /// The name under which the file was parsed.
    pub fn file(&self) -> &str {
        &self.0.file
    }

    /// The decoded text, with each `@constant` filled in. All offsets count its bytes.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// A digest of the file's tokens, which comments, spacing, line ends and the encoding do not change.
    pub fn digest(&self) -> [u8; 32] {
        super::digest(self.text()).unwrap_or_default()
    }

    /// The entries at the top of the file.
    pub fn root(&self) -> Block<'_> {
        Block::root(self)
    }

    /// The line and column of a byte offset, both from 1. Columns count characters.
    pub fn position(&self, offset: usize) -> (u32, u32) {
        let offset = self.0.text.floor_char_boundary(offset);
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start as usize <= offset);
        let start = starts[line - 1] as usize;
        let before = match offset - start {
            ..BYTES_PER_STRETCH => self.0.text[start..offset].chars().count(),
            _ => self.characters_before(offset) - self.characters_before(start),
        };
        (line as u32, before as u32 + 1)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let (bytes, stretch) = (self.0.text.as_bytes(), offset / BYTES_PER_STRETCH);
        let counts = self.0.character_counts.get_or_init(|| {
            let stretches = bytes.chunks(BYTES_PER_STRETCH).chain([&[][..]]);
            stretches
                .scan(0, |sum, it| Some(std::mem::replace(sum, *sum + characters_in(it))))
                .collect()
        });
        counts[stretch] + characters_in(&bytes[stretch * BYTES_PER_STRETCH..offset])
    }

    /// The text of a line, counted from 1, without its end.
    pub fn line(&self, line: u32) -> Option<&str> {
        let start = *self.line_starts().get(line.checked_sub(1)? as usize)?;
        self.0.text[start as usize..].split(['\r', '\n']).next()
    }

    /// A diagnostic at a byte offset of this file.
    pub fn diagnostic(
        &self,
        severity: Severity,
        offset: usize,
        message: impl Into<String>,
    ) -> Diagnostic {
        let (line, column) = self.position(offset);
        Diagnostic::new(severity, &self.0.file, message).at(line, column)
    }

    fn line_starts(&self) -> &[u32] {
        self.0.line_starts.get_or_init(|| {
            let bytes = self.0.text.as_bytes();
            let next = |&start: &u32| {
                let rest = &bytes[start as usize..];
                let end = memchr::memchr2(b'\n', b'\r', rest)?;
                Some(start + end as u32 + 1 + u32::from(rest[end..].starts_with(b"\r\n")))
            };
            std::iter::successors(Some(0), next).collect()
        })
    }
}
