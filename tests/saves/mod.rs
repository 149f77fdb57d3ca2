//! Saves, records, state folders, rollback and the determinism check.

mod content;
mod damage;
mod desyncs;
pub mod lively;
mod log_limit;
mod records;
mod recovery;
mod resuming;
mod rollback;
mod samples;
use crate::framework::toy;
mod upgrades;
