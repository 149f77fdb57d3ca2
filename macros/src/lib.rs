//! Derive macros for Fogline. Use them through the `fogline` crate, which documents them.
