//! Conditions that are written alike share one routine. The expansions of a macro mostly differ in few of theirs.

use foldhash::HashMap;

use super::{Compiler, Scopes};
use crate::script::Block;
use crate::script::bytecode::Trigger;

/// A longer condition is seldom repeated, and costs more to compare.
const LONGEST: usize = 1_000;

/// Each condition that compiled without a word of complaint, by its scopes and any key that was left out, and its text.
pub(super) type Repeats = HashMap<(Scopes, &'static str), HashMap<Box<str>, Trigger>>;

impl Compiler<'_> {
    /// Compiles a block as one condition, without its entries of the key `other`.
    pub(super) fn trigger_of_block(
        &mut self,
        block: Block<'_>,
        other: &'static str,
        scopes: Scopes,
    ) -> Trigger {
        let text = Some(block.source()).filter(|it| it.len() <= LONGEST && self.locals.is_empty());
        if let Some(earlier) = text.and_then(|text| self.repeats.get(&(scopes, other))?.get(text)) {
            return earlier.clone();
        }
        let complaints = |it: &Self| (it.faults.len(), it.problems.all.len(), it.problems.omitted);
        let before = complaints(self);
        let entries = block.entries().filter(|it| other.is_empty() || !it.has_key(other));
        let trigger = self.trigger(entries, scopes);
        if let Some(text) = text.filter(|_| complaints(self) == before) {
            self.repeats.entry((scopes, other)).or_default().insert(text.into(), trigger.clone());
        }
        trigger
    }
}
