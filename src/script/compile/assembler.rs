//! The assembler, which writes the instructions of one routine.

use std::sync::Arc;

use super::Clause;
use crate::ecs::Pooled;
use crate::script::bytecode::{Act, Instruction, Routine, Test, resolve_exits};
use crate::script::problems::excerpt_of;
use crate::script::{Operator, Value};

pub(in crate::script) struct Assembler<Op: 'static> {
    code: Pooled<Vec<Instruction<Op>>>,
    labels: Pooled<String>,
    open: u32,
    depth: u32,
    /// The total inlined size of the routines that this one calls.
    called: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    code: usize,
    labels: usize,
    open: u32,
}

impl<Op> Default for Assembler<Op> {
    fn default() -> Self {
        // A buffer for each routine, grown and then cut to size, took a sixth of the compiler's time.
        let (mut code, mut labels) = <(Pooled<Vec<_>>, Pooled<String>)>::default();
        code.clear();
        labels.clear();
        Self { code, labels, open: 0, depth: 0, called: 0 }
    }
}

impl<Op: Branching> Assembler<Op> {
    /// Writes an instruction whose children follow, until it is closed.
    pub(super) fn open(&mut self, op: Op, clause: Option<&Clause<'_>>) -> usize {
        clause.into_iter().for_each(|clause| self.label(clause, false));
        self.labels.push('\n');
        self.code.push(Instruction { op, length: 1, exits: Instruction::<Op>::last_exits(1) });
        self.open += 1;
        self.depth = self.depth.max(self.open);
        self.code.len() - 1
    }

    pub(super) fn close(&mut self, opened: usize) {
        let (length, instruction) = ((self.code.len() - opened) as u32, &mut self.code[opened]);
        (instruction.length, instruction.exits) = (length, Instruction::<Op>::last_exits(length));
        self.open -= 1;
    }

    /// Writes an instruction with no children, labelled with the whole clause.
    pub(super) fn leaf(&mut self, op: Op, clause: Option<&Clause<'_>>) {
        clause.into_iter().for_each(|clause| self.label(clause, true));
        let opened = self.open(op, None);
        self.close(opened);
    }

    /// Counts a routine that the next instruction calls, and returns the depth and size so far.
    pub(super) fn count_call(&mut self, routine: &Routine<Op>) -> (u32, u64) {
        self.depth = self.depth.max(self.open + 1 + routine.depth);
        self.called = self.called.saturating_add(routine.inlined_size);
        (self.depth, self.called)
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { code: self.code.len(), labels: self.labels.len(), open: self.open }
    }

    pub(super) fn rewind(&mut self, mark: Mark) {
        self.code.truncate(mark.code);
        self.labels.truncate(mark.labels);
        self.open = mark.open;
    }

    pub(super) fn finish(mut self) -> Arc<Routine<Op>> {
        Op::resolve_jumps(&mut self.code);
        let inlined_size = self.called.saturating_add(self.code.len() as u64);
        let (code, labels) = (self.code.drain(..).collect(), self.labels[..].into());
        Arc::new(Routine { code, labels, depth: self.depth, inlined_size, is_keyword: false })
    }

    #[inline]
    fn label_operator(&mut self, operator: Operator) {
        self.labels.push(' ');
        *self.labels += operator.as_str();
    }

    fn label(&mut self, clause: &Clause<'_>, with_block: bool) {
        *self.labels += excerpt_of(clause.key);
        match clause.value {
            Value::Scalar(word) if word.is_quoted() => {
                self.label_operator(clause.operator);
                self.labels.extend([" \"", excerpt_of(word), "\""])
            }
            Value::Scalar(word) => {
                self.label_operator(clause.operator);
                self.labels.push(' ');
                *self.labels += excerpt_of(word);
            }
            Value::Block(block) if with_block => {
                self.label_operator(clause.operator);
                *self.labels += " {";
                for part in block
                    .entries()
                    .filter_map(Clause::of)
                    .filter(|it| it.value.scalar().is_some())
                    .take(12)
                {
                    self.labels.push(' ');
                    self.label(&part, false);
                }
                *self.labels += " }";
            }
            _ => {}
        }
    }
}

/// How conditions and effects each branch on the kind of the scope.
pub(in crate::script) trait Branching: Sized {
    const BRANCH: Self;

    /// Writes the arm for one kind.
    fn for_kind<R>(
        out: &mut Assembler<Self>,
        kind: u8,
        arm: impl FnOnce(&mut Assembler<Self>) -> R,
    ) -> R;

    /// Writes the fallback for a scope whose kind has no arm.
    fn for_no_kind(_: &mut Assembler<Self>) {}

    /// Works out the jumps of finished code.
    fn resolve_jumps(_: &mut [Instruction<Self>]) {}
}

impl Branching for Test {
    const BRANCH: Self = Self::Branch;

    fn for_kind<R>(
        out: &mut Assembler<Self>,
        kind: u8,
        arm: impl FnOnce(&mut Assembler<Self>) -> R,
    ) -> R {
        out.leaf(Self::IsKind(kind), None);
        arm(out)
    }

    fn for_no_kind(out: &mut Assembler<Self>) {
        out.leaf(Self::Always(false), None);
    }

    fn resolve_jumps(code: &mut [Instruction<Self>]) {
        resolve_exits(code);
    }
}

impl Branching for Act {
    const BRANCH: Self = Self::Branch;

    fn for_kind<R>(
        out: &mut Assembler<Self>,
        kind: u8,
        arm: impl FnOnce(&mut Assembler<Self>) -> R,
    ) -> R {
        let mut limit = Assembler::default();
        limit.leaf(Test::IsKind(kind), None);
        let case = out.open(Self::Case(Some(limit.finish())), None);
        let result = arm(out);
        out.close(case);
        result
    }
}
