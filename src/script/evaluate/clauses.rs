//! Testing an iterator's limit for many members. The clause that ruled out the last member is tried first.

use smallvec::SmallVec;

use super::Machine;
use super::machine::Code;
use super::values::Frame;
use crate::script::Truth;
use crate::script::bytecode::{Test, Trigger, children};

/// Conditions that must all hold. None has any effect, so their order changes only the steps that are spent.
pub(super) struct Clauses<'c>(SmallVec<[&'c Code; 16]>);

impl<'c> Clauses<'c> {
    pub fn of(limit: Option<&'c Trigger>) -> Self {
        let mut clauses = SmallVec::new();
        match limit.map(|it| &*it.code) {
            Some(code)
                if matches!(code[0].op, Test::All)
                    && children(code).count() <= clauses.inline_size() =>
            {
                clauses.extend(children(code));
            }
            whole => clauses.extend(whole),
        }
        Self(clauses)
    }

    #[inline]
    pub fn hold(&mut self, machine: &mut Machine<'_, '_>, frame: Frame) -> bool {
        let failed = self.0.iter().position(|clause| machine.test(clause, frame) != Truth::Yes);
        failed.map(|place| self.0.swap(0, place)).is_none()
    }
}
