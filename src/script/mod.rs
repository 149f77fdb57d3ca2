//! Paradox script: the language of scenarios and mods.

mod syntax;

pub use syntax::{
    Block, Diagnostic, Document, Entries, Entry, Operator, Scalar, Severity, Value, decode,
};
