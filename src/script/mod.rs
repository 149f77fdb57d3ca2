//! Paradox script.

mod syntax;

pub use syntax::*;
