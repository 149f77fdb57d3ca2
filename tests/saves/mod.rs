//! Saves, records, state folders, rollback and the determinism check.

mod campaigns;
mod content;
mod damage;
mod damaged_records;
mod desyncs;
mod earth_sample;
pub mod lively;
mod log_limit;
mod records;
mod recovery;
mod resuming;
mod rollback;
mod sample_game;
mod samples;
use crate::framework::toy;
mod upgrades;
