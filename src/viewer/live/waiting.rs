//! Stops the clock of a lone player for each event and proposal, until it has been answered.

use super::LiveBackend;
use crate::viewer::news::Question;

#[derive(Default)]
pub(super) struct Waiting {
    /// The questions for which the clock has had its chance to stop. A player who restarts it is not stopped again.
    seen: Vec<Question>,
    /// Whether the pause is this module's, and so ends with the last answer.
    pub has_paused: bool,
}

impl LiveBackend<'_> {
    /// The clock never waits for a page that is closed, or for the AI, which answers only as days pass.
    pub(super) fn wait_for_answers(&mut self, is_watched: bool) {
        let questions = Vec::from_iter(self.memory.news.questions());
        let may_wait = is_watched
            && self.is_alone()
            && self.client.role().seat().is_some()
            && !self.client.is_played_by_ai();
        let (is_paused, waiting) =
            (self.server().is_some_and(|it| it.clock().is_paused), &mut self.memory.waiting);
        let is_any_new = questions.iter().any(|it| !waiting.seen.contains(it));
        let waits =
            may_wait && (is_any_new && !is_paused || waiting.has_paused && !questions.is_empty());
        waiting.seen = questions;
        if std::mem::replace(&mut waiting.has_paused, waits) != waits {
            self.server_mut().into_iter().for_each(|it| it.set_paused(waits));
        }
    }
}
