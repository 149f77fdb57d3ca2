//! Turning a faction's view into diffs, and diffs back into a view.
//!
//! For each client the server keeps a record of what it will hold. A diff is the difference between
//! that record and the view, so it is a function of those two alone. The world's change set only
//! says where to look, and a false lead must alter nothing: no bit, no order and no timing.

mod damage;
mod digests;
mod feed;
mod filtering;
mod format;
mod mending;
mod mirror;
mod nominations;
mod patch;
mod referrers;
mod replicator;
mod sweep;
mod traffic;
mod tree;
mod writer;

pub(super) use feed::Urgency;
pub(super) use mending::{Mending, Turn};
pub use mirror::Mirror;
pub use replicator::{FeedId, Replicator};
pub use traffic::ComponentTraffic;
pub(super) use tree::Root;
