//! The extensions' rules at each position of a record, which edits during the match have changed.

use std::sync::Arc;

use super::super::save::State;
use super::cursor::Cursor;
use super::index::Position;
use super::parts::StepsBody;
use crate::ecs::{SaveProblem, Schema};
use crate::sim::Ruleset;
use crate::sim::directives::edit_in_directive;
use crate::sim::extension::SavedExtensions;

use super::super::frames::{LIMIT_MIB, too_large};

pub(super) struct Rules {
    /// Where the rules are loaded from: the start of the last segment that had other rules than its parent.
    pub base: Position,
    /// The edits since then, each with the position that it leads to and the name of its extension.
    edits: Vec<(Position, String, Arc<[u8]>)>,
    /// The schema after no edit, after one, and so on, as far as one has been needed.
    schemas: Vec<Arc<Schema>>,
}

impl Rules {
    /// Finds the edits, and returns with them what the extensions need to load the first rules.
    pub fn of(cursor: &Cursor) -> Result<(Self, SavedExtensions), SaveProblem> {
        let (timeline, start) = (&cursor.timeline, |run| Position { run, steps: 0 });
        let is_new = |&run: &usize| {
            timeline.runs[run].length == 0 && !timeline.segment(start(run)).has_same_game
        };
        let base = start((0..timeline.runs.len()).rfind(is_new).unwrap_or(0));
        let (mut edits, mut bytes, mut known) = (Vec::new(), 0, SavedExtensions::default());
        let by_extension = known.later_edits.insert(Default::default());
        for run in
            (base.run..timeline.runs.len()).filter(|&it| timeline.part(start(it)).head.has_edits)
        {
            let body: StepsBody = cursor.body_at(timeline.part(start(run)).body)?;
            for (steps, orders) in (1..=timeline.runs[run].length).zip(&body.orders) {
                for (name, edit) in
                    orders.iter().filter_map(|it| edit_in_directive(it.directive()?))
                {
                    bytes += name.len() + edit.len() + 128;
                    if bytes > LIMIT_MIB << 20 {
                        return Err(too_large());
                    }
                    by_extension.entry(name.clone()).or_default().push(edit.clone());
                    edits.push((Position { run, steps }, name, edit));
                }
            }
        }
        known.last_states =
            cursor.body_at::<State>(timeline.part(timeline.end()).outline)?.extensions;
        Ok((Self { base, edits, schemas: Vec::new() }, known))
    }

    /// The schema at a position. On the first call, `ruleset` must be as it was loaded.
    pub fn schema_at(&mut self, at: Position, ruleset: &Ruleset) -> Arc<Schema> {
        let count = self.edits.partition_point(|it| it.0 <= at);
        while self.schemas.len() <= count {
            let mut next = ruleset.clone();
            if let Some(last) = self.schemas.last() {
                let (_, name, edit) = &self.edits[self.schemas.len() - 1];
                next.schema = last.clone();
                // A changed game may refuse an old edit. Its days are then shown with the texts from before it.
                _ = next.edit_extension(name, edit);
            }
            self.schemas.push(next.schema);
        }
        self.schemas[count].clone()
    }
}
