//! The reader of Paradox script: bytes in, a tree with positions out. It knows no keywords.

mod constants;
mod decode;
mod digest;
mod document;
mod lexer;
mod parser;
#[cfg(test)]
mod tests;
mod tree;

pub use crate::sim::{Diagnostic, Severity};
pub use decode::decode;
pub(super) use digest::digest;
pub use document::Document;
pub use tree::{Block, Entries, Entry, Operator, OwnedEntry, Scalar, Value};
