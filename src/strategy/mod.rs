//! The starter game.

mod scenario;

pub use scenario::*;
