//! What games are tested with.

mod network;

pub use network::*;
