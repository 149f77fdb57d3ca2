//! A match and its builder, which join the layers before this one; saves, replays and rollback; and
//! the `Game` trait.

mod builder;
mod comparison;
mod content;
mod diagnostic;
mod digest;
mod directives;
mod disclosures;
mod embedding;
mod extension;
mod game;
mod generation;
mod log;
mod part_digests;
mod receipts;
mod rollback;
mod ruleset;
mod simulation;
mod step;
mod storage;
mod task;

pub use builder::{Plugin, SimBuilder};
pub(crate) use comparison::{Difference, differences};
pub use diagnostic::{Diagnostic, Severity};
pub(crate) use disclosures::Disclosures;
pub use extension::{Extension, SavedExtension, Views};
pub use game::{ContentCheck, Game, GameError, GameSource, MapRequest, SyntheticSize};
pub(crate) use part_digests::PartDigests;
pub(crate) use receipts::{COMMAND_WINDOW, ClientId, Receipt};
pub use rollback::RollbackError;
pub use ruleset::Ruleset;
pub use simulation::{Sim, StaleCache};
#[cfg(feature = "cli")]
pub(crate) use storage::AtomicFile;
pub(crate) use storage::{
    Follower, InFile, Leader, read_cache, read_text, write_atomically, write_cache,
};
pub use storage::{Record, Recorder, Replay, Save, SaveError, Snapshot, StateFolder};
pub(crate) use task::Task;
