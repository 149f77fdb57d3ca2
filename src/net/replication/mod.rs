//! Turning a faction's view into diffs, and diffs back into a view.
//!
//! For each client the server keeps a record of what the client will hold. A diff is the difference
//! between that record and the view, so it is a function of those two alone. The world's change set only
//! says where to look. A spurious dirty mark must not alter any bit, order or timing, or it could leak a
//! hidden change.

mod damage;
mod digests;
mod dirty;
mod feed;
mod filtering;
mod format;
mod mirror;
mod patch;
mod referrers;
mod repair;
mod replicator;
mod sweep;
mod traffic;
mod tree;
mod writer;

pub(super) use feed::{DiffRequest, Urgency};
pub use mirror::Mirror;
pub(super) use repair::{RepairExchange, Turn};
pub use replicator::{FeedId, Replicator};
pub use traffic::ComponentTraffic;
pub(super) use tree::Root;
