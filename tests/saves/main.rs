//! Saves, records, state folders, rollback and the determinism check.

mod content;
mod damage;
mod desyncs;
mod lively;
mod log_limit;
mod records;
mod recovery;
mod resuming;
mod rollback;
mod samples;
#[allow(dead_code)]
#[path = "../framework/toy.rs"]
mod toy;
mod upgrades;
