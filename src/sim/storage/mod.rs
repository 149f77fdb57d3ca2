//! Saves, records and a server's state folder. `docs/saves.md` describes their formats.

mod atomic;
mod error;
mod folder;
mod frames;
mod loading;
mod record;
mod replay;
mod save;
mod tape;

#[cfg(feature = "cli")]
pub(crate) use atomic::{AtomicFile, write_atomically};
pub use error::SaveError;
pub use folder::StateFolder;
pub(crate) use frames::{read_cache, write_cache};
pub use record::{Record, Recorder};
pub use replay::Replay;
pub use save::Save;
pub(super) use tape::{Entry, Tapes};
