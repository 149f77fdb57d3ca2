//! Saves, records and a server's state folder. `docs/saves.md` and `docs/records.md` describe their formats.

mod atomic;
mod error;
mod fitting;
mod folder;
mod following;
mod frames;
mod journal;
mod loading;
mod record;
mod save;
mod snapshot;
mod source_copy;
mod step_stream;
mod text;

#[cfg(feature = "cli")]
pub(crate) use atomic::AtomicFile;
pub(crate) use atomic::write_atomically;
pub(crate) use error::InFile;
pub use error::SaveError;
pub(super) use fitting::Fitting;
pub use folder::StateFolder;
pub(crate) use following::{Follower, Leader};
pub(crate) use frames::{read_cache, write_cache};
pub(super) use loading::Upgrade;
pub(super) use record::Capture;
pub use record::{Record, Recorder, Replay};
pub use save::Save;
pub use snapshot::Snapshot;
pub(super) use step_stream::{StepEntry, StepSenders};
pub(crate) use text::read_text;
