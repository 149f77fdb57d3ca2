//! Links, replication, matches and the client.

mod link;

pub use link::*;
