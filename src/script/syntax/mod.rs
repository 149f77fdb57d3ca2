//! The reader of Paradox script: bytes in, a tree with positions out. It knows no keywords.

mod constants;
mod decode;
mod digest;
mod document;
mod eight_bytes;
mod lexer;
mod parser;
#[cfg(test)]
mod tests;
mod tree;

pub use crate::sim::{Diagnostic, Severity};
pub use decode::decode;
pub(super) use digest::digest;
pub use document::Document;
pub(super) use eight_bytes::EightBytes;
pub use tree::{Block, Entries, Entry, Operator, OwnedEntry, Scalar, Value};
