//! Paradox script: the reader, the compiler, the evaluators, and events, decisions and effects.
//!
//! A game names the kinds that scripts can be about with
//! [`SimBuilder::script_scope`](crate::SimBuilder::script_scope), binds its [`Keywords`], and gives
//! the builder its [`Files`]. `docs/modding.md` describes the language.
//!
//! ```
//! use fogline::script::{Files, Reader, Truth};
//! use fogline::{Kind, PublicId, Sim};
//!
//! #[derive(Kind)]
//! struct Realm;
//!
//! let mut files = Files::default();
//! files.add_texts("the game", [("events/comet.txt", "
//!     realm_event = {
//!         id = comet  fire_only_once = yes
//!         mean_time_to_happen = { days = 10 }
//!         option = { name = omen  set_realm_flag = afraid }
//!     }
//! ")]);
//! let mut sim = Sim::builder().factions(["UR"]).faction_kind::<Realm>()
//!     .script_scope::<Realm>("realm").scripts(files).seed(1).build()?;
//! sim.run_days(200);
//!
//! let is_afraid = sim.condition::<Realm>("has_realm_flag = afraid")?;
//! assert_eq!(is_afraid.test(&Reader::from(sim.world()), PublicId::new(0)), Truth::Yes);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "cli")]
mod annotate;
mod builder;
mod bytecode;
mod compile;
mod condition;
mod definitions;
mod evaluate;
mod extension;
mod files;
mod in_match;
mod keywords;
mod lexicon;
mod limits;
mod liveness;
mod load;
mod play;
mod problems;
mod reader;
mod reference;
mod report;
mod revisions;
mod scripts;
mod sources;
mod state;
mod subjects;
mod syntax;
mod text;
mod truth;
mod unread;
mod watcher;

use std::borrow::Cow;

#[cfg(feature = "cli")]
pub(crate) use annotate::annotate;
pub use condition::{Condition, ScriptError};
pub(crate) use condition::{Snippet, UntypedCondition};
pub use evaluate::{Columns, Verdict};
pub use files::{File, FileError, Files};
pub use keywords::{Argument, ById, Keyword, Keywords, Members, Switches, Word};
use load::Setup;
pub(crate) use play::preserving_seat_state;
pub use play::{
    AnswerEvent, Decision, DecisionTaken, EventCoverage, EventFired, EventOption, Obstacle,
    OpenEvent, ScriptRefusal, ScriptsReloaded, StoredState, SwitchOff, SwitchOn, TakeDecision,
    TakeDecisionFor, Tooltip, play_scripts,
};
pub use reader::Reader;
pub use report::{Count, Dormant, KeywordCounts, Report, SwitchedOff};

pub use scripts::Scripts;

pub use state::{Name, Names};
pub(crate) use state::{Runtime, Subject};
pub use syntax::{
    Block, Diagnostic, Document, Entries, Entry, Operator, OwnedEntry, Scalar, Severity, Value,
    decode,
};
pub use text::Sentence;
pub use truth::Truth;
pub use watcher::Watcher;

/// Converts a word to lower case. Most words are in lower case already, and then nothing is allocated.
#[inline]
fn lower_case(word: &str) -> Cow<'_, str> {
    let may_differ = |bytes: &[u8; 8]| {
        let bytes = syntax::EightBytes::of(bytes);
        bytes.within(b'A'..=b'Z') | bytes.not_ascii() != 0
    };
    let may_differ = match word.as_bytes().last_chunk() {
        Some(last) => may_differ(last) || word.as_bytes().as_chunks().0.iter().any(may_differ),
        None => word.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii()),
    };
    match may_differ {
        false => word.into(),
        true if word.is_ascii() => word.to_ascii_lowercase().into(),
        true => word.to_lowercase().into(),
    }
}

fn yes_or_no(word: &str) -> Option<bool> {
    let answers = [("yes", true), ("no", false), ("true", true), ("false", false)];
    answers.into_iter().find(|(text, _)| word.eq_ignore_ascii_case(text)).map(|(_, answer)| answer)
}

/// Each `NAME = { … }` in a block, with its name in lower case.
fn named_blocks(block: Block<'_>) -> impl Iterator<Item = (String, Entry<'_>, Block<'_>)> {
    let named = |entry: Entry<'_>| Some(entry.key()?.raw().to_lowercase());
    block.entries().filter_map(move |entry| Some((named(entry)?, entry, entry.value().block()?)))
}

#[test]
fn any_letter_at_any_place_goes_to_lower_case() {
    for (letter, place) in ('\0'..'ǿ').flat_map(|it| (0..20).map(move |place| (it, place))) {
        let word = format!("{}{letter}{}", "a".repeat(place), "_".repeat(place % 3 * 5));
        assert_eq!(lower_case(&word), word.to_lowercase());
    }
}
