//! The parts of a record's file. Each is two frames: a small head, which is all that opening a record unpacks,
//! and a body.

use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::super::save::Header;
use super::image::Changes;
use crate::commands::StoredOrder;
use crate::num::Tick;
use crate::sim::Ruleset;

/// The most steps in one part.
pub(super) const MOST_STEPS: usize = 256;

pub(super) type SegmentId = [u8; 16];

/// A point in a record. A save holds the point at which it was made, so that the record can go on from there.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::sim) struct RecordMark {
    pub(super) segment: SegmentId,
    pub(super) steps: u64,
    /// How many rollbacks there had been. A later one may have put other steps in place of these.
    pub(super) rollbacks: u64,
    /// The [digest](rules_digest) of the game at that point.
    pub(super) rules: [u8; 32],
    /// Whether the match was still being recorded.
    pub(super) is_open: bool,
    /// The record's file. A record itself names none.
    pub(super) path: Option<PathBuf>,
    /// The point that the segment went on from, in case its own file is lost.
    pub(super) earlier: Option<Box<Self>>,
}

/// A digest of a game's content and types, and of how often its extensions have been edited.
pub(super) fn rules_digest(ruleset: &Ruleset) -> [u8; 32] {
    let mut digest = blake3::Hasher::new_keyed(&ruleset.content_digest());
    ruleset.extensions().for_each(|it| _ = digest.update(&(it.revision() as u64).to_le_bytes()));
    digest.update(&ruleset.layout_digest()).finalize().into()
}

impl RecordMark {
    /// Moves the mark on to the end of a journal that starts at it.
    pub fn follow_journal(&mut self, steps: u64, ruleset: &Ruleset) {
        if self.is_open {
            (self.steps, self.rollbacks, self.rules) = (steps, u64::MAX, rules_digest(ruleset));
        }
    }
}

/// What one recorder wrote: the match from its start, or from a save.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Segment {
    pub id: SegmentId,
    /// Where it goes on from.
    pub parent: Option<RecordMark>,
    /// Whether it starts with the very game that its parent had at that point.
    pub has_same_game: bool,
    /// Whether its steps have their commands, which those of a converted record lack.
    pub has_commands: bool,
    /// A digest of the program that played it.
    pub program: Option<[u8; 32]>,
    pub header: Header,
}

/// The steps of one part. If they start before the end of the earlier parts, a rollback has undone the difference.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct StepsHead {
    /// The match before the first of them.
    pub steps: u64,
    pub tick: Tick,
    pub rollbacks: u64,
    /// For each step, whether it is a tick.
    pub are_ticks: Vec<bool>,
    /// Whether any order is an edit to an extension.
    pub has_edits: bool,
    /// If the segment ends here, its steps and its state hash.
    pub hash: Option<(u64, [u8; 32])>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct StepsBody {
    pub orders: Vec<Vec<StoredOrder>>,
    pub changes: Changes,
    /// While writing, about how many bytes the orders have.
    #[serde(skip)]
    pub order_bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Head {
    /// The body is a save's state without what the image holds. It serves until the next outline.
    Outline,
    /// The body is the [`Changes`] that make the image from nothing. A segment starts with one.
    Keyframe(Option<Box<Segment>>),
    /// The body is a [`StepsBody`].
    Steps(StepsHead),
}

/// A digest of the running program's file. Two programs may have other rules though all their content agrees.
pub(super) fn this_program() -> Option<[u8; 32]> {
    static DIGEST: OnceLock<Option<[u8; 32]>> = OnceLock::new();
    *DIGEST.get_or_init(|| {
        let file = std::env::current_exe().and_then(std::fs::File::open).ok()?;
        Some(blake3::Hasher::new().update_reader(file).ok()?.finalize().into())
    })
}
