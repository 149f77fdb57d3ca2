//! Which clauses of a condition hold, and what they found.

use std::fmt;
use std::ops::ControlFlow;

use super::Machine;
use super::machine::Code;
use super::values::Frame;
use crate::script::bytecode::{Operand, Routine, Test, labelled_children};
use crate::script::keywords::Sort;
use crate::script::state::{Datum, Names, Subject};
use crate::script::{Reader, Truth};

/// Beyond this many clauses, the parts of a clause are left out.
const MAX_CLAUSES: usize = 500;

/// Whether one clause of a condition holds, and why. It prints as an indented list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// The clause, without what is in its block. Empty for a condition of several clauses.
    pub clause: String,
    /// Whether the clause holds.
    pub truth: Truth,
    /// What the clause found: a value, the entity of a scope, or the member that decided an iterator.
    pub found: Option<String>,
    /// The clauses in its block.
    pub parts: Vec<Verdict>,
}

impl Verdict {
    fn write(&self, f: &mut fmt::Formatter<'_>, depth: usize) -> fmt::Result {
        if !self.clause.is_empty() {
            let found = self.found.as_ref().map(|found| format!("  ({found})")).unwrap_or_default();
            let line = format!(
                "{:<8}{:indent$}{}{found}",
                self.truth,
                "",
                self.clause,
                indent = depth * 2
            );
            writeln!(f, "{}", crate::ecs::Escaped(&line))?;
        }
        self.parts
            .iter()
            .try_for_each(|part| part.write(f, depth + usize::from(!self.clause.is_empty())))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

impl Reader<'_> {
    fn describe(&self, datum: Datum, sort: Option<Sort<u8>>) -> String {
        match datum {
            Datum::Number(number) if sort == Some(Sort::YesOrNo) => {
                Truth::from(number.raw() != 0).to_string()
            }
            Datum::Number(number) => number.to_string(),
            Datum::Name(name) => self.content::<Names>().text(name).into(),
            Datum::Subject(subject) if subject.is_spawned(self.schema) => {
                format!("some {}", self.scripts.lexicon.scope_name(subject.kind()))
            }
            Datum::Subject(subject) => {
                self.named_as(subject).name(self.schema).unwrap_or("nobody").into()
            }
            Datum::Nothing | Datum::Since(_) => "nothing".into(),
        }
    }
}

struct Explainer<'m, 'r, 'a> {
    machine: &'m mut Machine<'r, 'a>,
    clauses: usize,
}

impl Machine<'_, '_> {
    pub fn explain(&mut self, routine: &Routine<Test>) -> Verdict {
        let frame = Frame::of(self.context.root);
        Explainer { machine: self, clauses: 0 }.routine(routine, frame)
    }
}

impl Explainer<'_, '_, '_> {
    fn routine(&mut self, routine: &Routine<Test>, frame: Frame) -> Verdict {
        self.clause(&routine.code, &routine.lines(), frame)
    }

    fn test(&self, code: &Code, frame: Frame) -> Truth {
        Machine::new(self.machine.reader, self.machine.context).test(code, frame)
    }

    fn clause(&mut self, code: &Code, labels: &[&str], frame: Frame) -> Verdict {
        self.clauses += 1;
        let (found, inner) = self.look(code, frame);
        let mut parts = match (&code[0].op, inner.filter(|_| self.clauses < MAX_CLAUSES)) {
            (_, None) => Vec::new(),
            (Test::Call(routine), Some(inner)) => vec![self.routine(routine, inner)],
            (_, Some(inner)) => self.parts(code, labels, inner),
        };
        // An instruction that the compiler added has no label, so it gets no line of its own.
        let lone_finding =
            parts.first().filter(|it| it.clause.is_empty()).and_then(|it| it.found.clone());
        parts = parts
            .into_iter()
            .flat_map(|it| if it.clause.is_empty() { it.parts } else { vec![it] })
            .collect();
        Verdict {
            clause: labels[0].into(),
            truth: self.test(code, frame),
            found: found.or(lone_finding),
            parts,
        }
    }

    fn parts(&mut self, code: &Code, labels: &[&str], frame: Frame) -> Vec<Verdict> {
        let mut parts = Vec::new();
        let (is_branch, mut limit) = (matches!(code[0].op, Test::Branch), Truth::No);
        for (index, (child, labels)) in labelled_children(code, labels).enumerate() {
            let is_body = is_branch && index % 2 == 1;
            if !(is_body && limit == Truth::No || matches!(child[0].op, Test::Count(..))) {
                parts.push(self.clause(child, labels, frame));
            }
            if is_body && limit == Truth::Yes {
                break;
            } else if is_branch && !is_body {
                limit = self.test(child, frame);
            }
        }
        parts
    }

    /// What an instruction finds, and the frame in which its children are worth showing.
    fn look(&mut self, code: &Code, frame: Frame) -> (Option<String>, Option<Frame>) {
        let (reader, context) = (self.machine.reader, self.machine.context);
        let name = |subject: Subject| reader.describe(Datum::Subject(subject), None);
        let value =
            |it: &Operand| reader.operand(it, frame, context).map(|it| reader.describe(it, None));
        match code[0].op {
            Test::Inside(property, _) | Test::Bears(property, _) => {
                let (sort, raw) = (
                    reader.scripts.lexicon.properties[property as usize].sort,
                    reader.property(property, frame.this),
                );
                (
                    raw.map(|raw| {
                        format!("it is {}", reader.describe(Datum::from_raw(sort, raw), Some(sort)))
                    }),
                    None,
                )
            }
            Test::Compare(ref parts) => {
                let other = value(&parts.2).filter(|_| !matches!(parts.2, Operand::Constant(_)));
                let against = other.map(|other| format!(", against {other}")).unwrap_or_default();
                (value(&parts.0).map(|own| format!("it is {own}{against}")), None)
            }
            Test::Within(_) | Test::As(_) => {
                let inner = self.machine.enter(&code[0].op, frame);
                (
                    inner.map(|inner| name(inner.this)),
                    inner.filter(|inner| inner.this != Subject::NOBODY),
                )
            }
            Test::Some(list) | Test::Every(list) => {
                let decisive = Truth::from(matches!(code[0].op, Test::Some(_)));
                let (mut machine, mut members, mut decider) =
                    (Machine::new(reader, context), 0, None);
                _ = reader.members(list, frame.this, &mut |member| {
                    members += 1;
                    decider =
                        (machine.all(code, frame.entering(member)) == decisive).then_some(member);
                    if decider.is_some() {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                });
                let found = decider.map_or_else(|| format!("{members} tried"), name);
                (Some(found), decider.map(|member| frame.entering(member)))
            }
            Test::Tally(..) => {
                let (least, most) = Machine::new(reader, context).count(code, frame);
                (
                    Some(format!(
                        "{}{least} counted",
                        if least == most { "" } else { "at least " }
                    )),
                    Some(frame),
                )
            }
            Test::Scratch => (None, None),
            _ => (None, Some(frame)),
        }
    }
}
