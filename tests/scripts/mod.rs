//! The script language and what it drives, tested on a game of three countries and six provinces.

mod decisions;
mod diagnostics;
mod events;
mod kept_answers;
mod language;
mod limits;
mod liveness;
mod macros;
mod many_events;
mod realms;
mod reloading;
mod saving;
mod spawned;
mod templates;
mod texts;
