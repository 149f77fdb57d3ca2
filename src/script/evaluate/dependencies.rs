//! What a clause's answer can depend on, which tells the column evaluator how few entities it need test.
//!
//! A poll has no `FROM` and saves no targets, so only the scope, `ROOT` and `PREV` differ between subjects.

use std::ops::ControlFlow;

use super::columns::MAX_INLINED_CALL;
use super::machine::Code;
use crate::script::Reader;
use crate::script::bytecode::{
    Comparison, FactQuery, KeywordId, ListId, Operand, Target, Test, children,
};
use crate::script::lexicon::{Lexicon, ListSource};
use crate::script::state::{Datum, FactKey, Name, Subject, bit_is_set};

/// Finds what code depends on. It counts the instructions that it reads, so that the caller can charge them
/// as steps.
pub(super) struct DependencyScan<'a> {
    pub lexicon: &'a Lexicon,
    pub steps: u32,
}

fn uses_outer_scope(target: Target) -> bool {
    matches!(target, Target::Root | Target::Prev)
}

fn query_uses_outer_scope(query: &FactQuery) -> bool {
    uses_outer_scope(query.holder)
        || query.about.is_some_and(uses_outer_scope)
        || query.name.as_ref().is_some_and(operand_uses_outer_scope)
}

fn operand_uses_outer_scope(operand: &Operand) -> bool {
    match *operand {
        Operand::Constant(_) | Operand::Local(_) => false,
        Operand::Target(it, _) | Operand::Keyword(it, _) | Operand::Modifier(it, _) => {
            uses_outer_scope(it)
        }
        Operand::Fact(ref query) => query_uses_outer_scope(query),
    }
}

impl DependencyScan<'_> {
    /// Whether the code has the same answer for every entity of a kind.
    pub fn is_same_for_all(&mut self, code: &Code, kind: u8) -> bool {
        self.steps += 1;
        let (lexicon, global) = (self.lexicon, self.lexicon.global_kind);
        match code[0].op {
            Test::Always(_) | Test::IsKind(_) => true,
            Test::All
            | Test::Any
            | Test::Neither
            | Test::Branch
            | Test::Tally(_, Operand::Constant(_)) => {
                children(code).all(|child| self.is_same_for_all(child, kind))
            }
            Test::Inside(property, _) | Test::Bears(property, _) => {
                lexicon.properties[property as usize].kind == global
            }
            Test::Flag(table, _) => lexicon.tables[table as usize].kind == global,
            Test::Within(Target::Fixed(_)) => !self.uses_outer_scope(code),
            Test::Some(list) | Test::Every(list) | Test::Count(list, _) => {
                let list = &lexicon.lists[list as usize];
                let is_fixed = matches!(list.source, ListSource::Everyone | ListSource::Group(_));
                is_fixed && list.from.is_none_or(|it| it == global) && !self.uses_outer_scope(code)
            }
            ref test => sole_fact(lexicon, test, kind).is_some_and(|(holder, _)| holder == global),
        }
    }

    /// Whether the code may name `ROOT` or `PREV`.
    fn uses_outer_scope(&mut self, code: &Code) -> bool {
        self.steps = self.steps.saturating_add(code.len() as u32);
        code.iter().any(|instruction| match instruction.op {
            Test::Within(target) | Test::IsSomebody(target) => uses_outer_scope(target),
            Test::Call(ref routine) => {
                routine.inlined_size > MAX_INLINED_CALL || self.uses_outer_scope(&routine.code)
            }
            Test::Tally(_, ref operand) | Test::Calculate(.., ref operand) => {
                operand_uses_outer_scope(operand)
            }
            Test::Compare(ref parts) => {
                operand_uses_outer_scope(&parts.0) || operand_uses_outer_scope(&parts.2)
            }
            Test::Holds(ref query, _) => query_uses_outer_scope(query),
            Test::Native(_, ref operands) => operands.iter().any(operand_uses_outer_scope),
            Test::Always(_)
            | Test::All
            | Test::Any
            | Test::Neither
            | Test::Branch
            | Test::Scratch => false,
            Test::IsKind(_) | Test::As(_) | Test::Some(_) | Test::Every(_) | Test::Count(..) => {
                false
            }
            Test::Inside(..)
            | Test::Bears(..)
            | Test::Flag(..)
            | Test::InGroup(_)
            | Test::Affected(..) => false,
        })
    }
}

/// If a test reads nothing but one fact of its scope, the kind that holds that fact, and its key.
pub(super) fn sole_fact(lexicon: &Lexicon, test: &Test, kind: u8) -> Option<(u8, FactKey)> {
    let (query, needs_name) = match test {
        Test::Holds(query, _) => (query, true),
        Test::Compare(parts) => match &**parts {
            (Operand::Fact(query), _, Operand::Constant(_)) => (query, false),
            _ => return None,
        },
        _ => return None,
    };
    let table =
        &lexicon.tables[query.table.or_else(|| Some(lexicon.scope(kind)?.variables))? as usize];
    let name = match query.name {
        Some(Operand::Constant(Datum::Name(name))) if name != Name::NONE => name,
        None if !needs_name => Name::NONE,
        _ => return None,
    };
    (query.holder == Target::This
        && query.about.is_none()
        && table.partner.is_none()
        && table.plus.is_none()
        && table.is_indexed())
    .then_some((table.kind, FactKey { name, ..FactKey::of(table.name) }))
}

/// How a clause gets from its scope to others, of which at least one must pass.
#[derive(Clone, Copy)]
pub(super) enum Traversal {
    Members(ListId),
    Keyword(KeywordId),
    As(u8),
}

impl Traversal {
    /// Returns the clause's traversal, and the code whose children the other entities must pass.
    pub fn of(code: &Code) -> Option<(Self, &Code)> {
        match code[0].op {
            Test::Some(list) => Some((Self::Members(list), code)),
            Test::Within(Target::Keyword(keyword)) => Some((Self::Keyword(keyword), code)),
            Test::As(kind) => Some((Self::As(kind), code)),
            Test::Tally(Comparison::AtLeast, Operand::Constant(least))
                if least.number().raw() > 0 =>
            {
                let only = children(code).next().filter(|it| it.len() + 1 == code.len())?;
                let Test::Count(list, None) = only[0].op else { return None };
                Some((Self::Members(list), only))
            }
            _ => None,
        }
    }

    pub fn kind(self, reader: &Reader<'_>, from: u8) -> Option<u8> {
        match self {
            Self::Members(list) => Some(reader.scripts.lexicon.lists[list as usize].of),
            Self::Keyword(keyword) => reader.scripts.lexicon.kind_named_by(keyword, from),
            Self::As(kind) => Some(kind),
        }
    }

    pub fn reaches(self, reader: &Reader<'_>, from: Subject, others: &[u64]) -> bool {
        let is_among = |it: Subject| it != Subject::NOBODY && bit_is_set(others, it.index());
        match self {
            Self::Members(list) => {
                let mut is_found = false;
                reader.members(list, from, &mut |member| {
                    is_found = is_among(member);
                    if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                });
                is_found
            }
            Self::Keyword(keyword) => {
                matches!(reader.keyword(keyword, from), Some(Datum::Subject(it)) if is_among(it))
            }
            Self::As(kind) => reader.as_kind(from, kind).is_some_and(is_among),
        }
    }
}
