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

/// How many scopes have been entered since the subject's own.
#[derive(Clone, Copy)]
struct Depth(u32);

impl Depth {
    /// Whether a target may be the subject. From the second scope on, `PREV` is one that was entered.
    fn is_outer(self, target: Target) -> bool {
        target == Target::Root || target == Target::Prev && self.0 < 2
    }

    fn is_outer_query(self, query: &FactQuery) -> bool {
        self.is_outer(query.holder)
            || query.about.is_some_and(|it| self.is_outer(it))
            || query.name.as_ref().is_some_and(|it| self.is_outer_operand(it))
    }

    fn is_outer_operand(self, operand: &Operand) -> bool {
        match *operand {
            Operand::Constant(_) | Operand::Local(_) => false,
            Operand::Target(it, _) | Operand::Keyword(it, _) | Operand::Modifier(it, _) => {
                self.is_outer(it)
            }
            Operand::Fact(ref query) => self.is_outer_query(query),
        }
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
            Test::Within(Target::Fixed(_)) => !self.uses_outer_scope(code, Depth(0)),
            Test::Some(list) | Test::Every(list) | Test::Count(list, _) => {
                let list = &lexicon.lists[list as usize];
                let is_fixed = matches!(list.source, ListSource::Everyone | ListSource::Group(_));
                is_fixed
                    && list.from.is_none_or(|it| it == global)
                    && !self.uses_outer_scope(code, Depth(0))
            }
            ref test => sole_fact(lexicon, test, kind).is_some_and(|(holder, _)| holder == global),
        }
    }

    /// Whether the code may name the subject, as `ROOT` or `PREV`.
    fn uses_outer_scope(&mut self, code: &Code, depth: Depth) -> bool {
        self.steps = self.steps.saturating_add(1);
        let is_named = match code[0].op {
            Test::Within(target) | Test::IsSomebody(target) => depth.is_outer(target),
            Test::Call(ref routine) => {
                routine.inlined_size > MAX_INLINED_CALL
                    || self.uses_outer_scope(&routine.code, depth)
            }
            Test::Tally(_, ref operand) | Test::Calculate(.., ref operand) => {
                depth.is_outer_operand(operand)
            }
            Test::Compare(ref parts) => {
                depth.is_outer_operand(&parts.0) || depth.is_outer_operand(&parts.2)
            }
            Test::Holds(ref query, _) => depth.is_outer_query(query),
            Test::Native(_, ref operands) => operands.iter().any(|it| depth.is_outer_operand(it)),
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
        };
        let enters = matches!(code[0].op, Test::Within(_)) || is_loop(&code[0].op);
        let inside = Depth(depth.0 + u32::from(enters));
        is_named || children(code).any(|child| self.uses_outer_scope(child, inside))
    }
}

/// Whether a test goes through the members of a list.
pub(super) fn is_loop(test: &Test) -> bool {
    matches!(test, Test::Some(_) | Test::Every(_) | Test::Count(..))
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
