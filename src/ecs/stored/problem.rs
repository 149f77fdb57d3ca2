//! Why something that was stored cannot be used.

use crate::ecs::{BuildError, needs_escape};
use crate::num::{Date, Tick};

/// What is wrong with a save, a record or a journal.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveProblem {
    /// The system refused to read or write it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It is some other sort of file.
    #[error("this is {found}, not a {wanted}")]
    Foreign {
        /// What it is.
        found: &'static str,
        /// What it should be.
        wanted: &'static str,
    },
    /// A later version of Fogline wrote it.
    #[error(
        "it is in format {found}, and this program reads formats up to {known}; use a newer one"
    )]
    Newer {
        /// Its format.
        found: u32,
        /// The latest that can be read.
        known: u32,
    },
    /// It is a record or a journal of 0.1.0, whose commands only that release's rules can play.
    #[error(
        "only the rules of Fogline 0.1.0 can play its commands; in a clone of Fogline, convert the record or \
         the state folder with `tools/upgrade-record OLD NEW`"
    )]
    NeedsUpgrade,
    /// Its end is missing.
    #[error("it is cut short after {length} bytes")]
    Truncated {
        /// How many bytes it has.
        length: u64,
    },
    /// Some of it does not match its checksum.
    #[error("it is damaged: the part that starts at byte {offset} does not match its checksum")]
    Damaged {
        /// Where that part starts.
        offset: u64,
    },
    /// It is beyond a limit.
    #[error("it holds more than the limit of {limit_mib} MiB")]
    TooLarge {
        /// The limit.
        limit_mib: usize,
    },
    /// It needs something that the game does not have.
    #[error("it needs the {sort} {name:?}, which is missing")]
    Missing {
        /// Its sort, such as `mod` or `component`.
        sort: String,
        /// Its name.
        name: String,
    },
    /// Some of it makes no sense to this game.
    #[error("cannot use {place}: {cause}")]
    Unusable {
        /// Which part.
        place: String,
        /// Why not.
        cause: String,
    },
    /// A replay has not come out as the match did.
    #[error("the replay differs from the match on {date} (tick {}), and agreed on tick {}", .tick.0, .agreed.0)]
    Diverged {
        /// The tick after the first step that differs.
        tick: Tick,
        /// Its date.
        date: Date,
        /// The tick before that step.
        agreed: Tick,
    },
    /// Some of a record cannot be verified: the game is not the one that played it, or days are missing.
    #[error("{cause}")]
    Unverified {
        /// Why not.
        cause: String,
    },
    /// The game itself cannot be built.
    #[error(transparent)]
    Build(#[from] BuildError),
}

impl SaveProblem {
    pub(crate) const OF_ANOTHER_PROGRAM: &str = "a file of another program";

    pub(crate) fn missing(sort: impl Into<String>, name: &str) -> Self {
        Self::Missing { sort: sort.into(), name: name.into() }
    }

    /// Both texts may quote the file, so they are kept to one harmless line.
    pub(crate) fn unusable(place: impl ToString, cause: impl ToString) -> Self {
        let harmless = |text: String| {
            text.chars().take(400).map(|it| if needs_escape(it) { ' ' } else { it }).collect()
        };
        Self::Unusable { place: harmless(place.to_string()), cause: harmless(cause.to_string()) }
    }
}
