//! Compiling the values of keywords: numbers, names and scopes.

use super::{Cause, Clause, Compiled, Compiler, Scopes, missing_parameter};
use crate::num::Decimal;
use crate::script::bytecode::{Comparison, KeywordId, Operand, Target};
use crate::script::keywords::{Parameter, Sort};
use crate::script::lexicon::{Meaning, Role, Signature, Slot, Word};
use crate::script::problems::{Candidates, excerpt};
use crate::script::state::{Datum, Name, Subject};
use crate::script::{Block, Operator, lower_case, yes_or_no};

/// The part of a clause that gives each argument.
pub(super) type Slots<'d> = [Option<Clause<'d>>; Slot::COUNT];

impl Compiler<'_> {
    /// The clause's value, which must be one word.
    pub fn word<'d>(&self, clause: &Clause<'d>, wanted: &str) -> Compiled<&'d str> {
        let word = clause.value.scalar().ok_or_else(|| self.expected(clause, wanted))?;
        if !word.is_quoted() && memchr::memchr(b'$', word.raw().as_bytes()).is_some() {
            let (text, at) = (excerpt(word.raw()), (clause.document, word.span().start));
            return Err(self.fault_at(at, Cause::Definition(text.into()), missing_parameter(text)));
        }
        Ok(if word.is_quoted() || !word.raw().is_ascii() { word.raw().trim() } else { word.raw() })
    }

    pub fn name(&mut self, clause: &Clause<'_>) -> Compiled<Name> {
        let word = self.word(clause, "a name")?;
        Ok(self.names.intern(word))
    }

    pub fn yes_or_no(&self, clause: &Clause<'_>) -> Compiled<bool> {
        const WANTED: &str = "`yes` or `no`";
        yes_or_no(self.word(clause, WANTED)?).ok_or_else(|| self.expected(clause, WANTED))
    }

    pub fn number(&self, clause: &Clause<'_>) -> Compiled<Decimal> {
        self.word(clause, "a number")?.parse().map_err(|_| self.expected(clause, "a number"))
    }

    /// The clause's value as a number, rounded down and no less than zero.
    pub fn whole_number(&self, clause: &Clause<'_>) -> Compiled<u32> {
        Ok(self.number(clause)?.floor().clamp(0, u32::MAX.into()) as u32)
    }

    /// The part of the clause's block that has this key.
    pub fn required<'d>(&self, clause: &Clause<'d>, key: &str) -> Compiled<Clause<'d>> {
        self.block(clause)?.get(key).and_then(Clause::of).ok_or_else(|| self.lacks(clause, key))
    }

    pub(super) fn lacks(&self, clause: &Clause<'_>, key: &str) -> Box<super::Fault> {
        self.fault(clause, Cause::Malformed, format!("`{}` needs `{key}`", clause.name()))
    }

    /// The clauses of a block. A word that stands alone among them is noted and passed over.
    pub fn parts<'d>(
        &mut self,
        block: Block<'d>,
    ) -> impl Iterator<Item = Clause<'d>> + Clone + use<'d> {
        for entry in block.entries().filter(|entry| entry.operator().is_none()) {
            let message =
                format!("expected `key = value`, found `{}`; ignored", excerpt(entry.source()));
            self.warn((entry.document(), entry.span().start), message, None);
        }
        block.entries().filter_map(Clause::of)
    }

    pub(super) fn only_equals(&self, clause: &Clause<'_>) -> Compiled {
        match clause.operator {
            Operator::Assign | Operator::Equal => Ok(()),
            _ => Err(self.fault(
                clause,
                Cause::Malformed,
                format!("`{}` takes only `=`", clause.name()),
            )),
        }
    }

    /// What the clause's operator means. For a number, `=` means `usual`.
    pub(super) fn comparison_of(
        &self,
        clause: &Clause<'_>,
        sort: Sort<u8>,
        usual: Comparison,
    ) -> Compiled<Comparison> {
        Ok(match (clause.operator, sort) {
            (Operator::NotEqual, _) => Comparison::NotEqual,
            (Operator::Assign, Sort::Number) => usual,
            (Operator::Less, Sort::Number) => Comparison::Less,
            (Operator::LessOrEqual, Sort::Number) => Comparison::AtMost,
            (Operator::Greater, Sort::Number) => Comparison::Greater,
            (Operator::GreaterOrEqual, Sort::Number) => Comparison::AtLeast,
            _ => self.only_equals(clause).map(|()| Comparison::Equal)?,
        })
    }

    /// The entity that a word in lower case stands for, and its kind if that is known.
    pub(super) fn target(&mut self, word: &str, scopes: Scopes) -> Option<(Target, Option<u8>)> {
        Some(match word {
            "this" => (Target::This, scopes.this),
            "root" => (Target::Root, scopes.root),
            "prev" => (Target::Prev, scopes.prev),
            "from" => (Target::From, None),
            "---" => (Target::Fixed(Subject::NOBODY), None),
            _ => match (word.strip_prefix("event_target:"), self.lexicon.subject(word)) {
                (Some(name), _) => (Target::Saved(self.names.intern(name)), None),
                (_, Some(subject)) => (Target::Fixed(subject), Some(subject.kind())),
                _ => {
                    let (keyword, word) = self.lexicon.word(word)?;
                    (Target::Keyword(keyword), Some(self.lexicon.scope_kind_of(word)?))
                }
            },
        })
    }

    /// The scope that a clause enters, if its key is one and not a keyword.
    pub(super) fn scope_target(
        &mut self,
        clause: &Clause<'_>,
        (key, word): (&str, Option<&Word>),
        role: Role,
        scopes: Scopes,
    ) -> Option<(Target, Option<u8>)> {
        clause.value.block()?;
        let binding = word.and_then(|word| word.bindings(role).first());
        // A tag may be spelt like a keyword. Only a tag is written all in capitals.
        let is_keyword = binding.is_some_and(|binding| match binding.meaning {
            Meaning::Language(_) => true,
            Meaning::Value(_) => false,
            _ => clause.key.raw().contains(char::is_lowercase),
        });
        if is_keyword { None } else { self.target(key, scopes) }
    }

    /// Compiles the clause's value as an operand of this sort. With `like`, a scope stands for its value of
    /// that keyword.
    pub(super) fn operand(
        &mut self,
        clause: &Clause<'_>,
        sort: Sort<u8>,
        like: Option<KeywordId>,
        scopes: Scopes,
    ) -> Compiled<Operand> {
        let wanted = match sort {
            Sort::YesOrNo => {
                return Ok(Operand::Constant(Datum::Number(
                    i32::from(self.yes_or_no(clause)?).into(),
                )));
            }
            Sort::Number => "a number",
            Sort::Name => "a name",
            Sort::Subject(_) => "a scope",
        };
        let written = self.word(clause, wanted)?;
        if let (Sort::Number, Ok(number)) = (sort, written.parse()) {
            return Ok(Operand::Constant(Datum::Number(number)));
        }
        let word = lower_case(written);
        if let Some(variable) = self.variable_reference(&word, scopes) {
            return Ok(variable);
        }
        let may_be_scope = like.is_some() || matches!(sort, Sort::Subject(_));
        let target = if may_be_scope { self.target(&word, scopes) } else { None };
        // A culture may be spelt like a tag. A word with lower-case letters is taken as a name.
        let is_name =
            |target| matches!(target, Target::Fixed(_)) && written.contains(char::is_lowercase);
        match (sort, target, like) {
            (Sort::Subject(kind), Some((target, found)), _) => {
                // A province stands for its owner, but its bare number does not.
                let is_named = matches!(target, Target::Fixed(_));
                let fits = |found| {
                    found == kind
                        || !is_named && self.lexicon.reachable_from(found).any(|it| it == kind)
                };
                if found.is_some_and(|it| !fits(it)) {
                    let [wanted, found] = [Some(kind), found]
                        .map(|it| it.map_or("", |it| self.lexicon.scope_name(it)));
                    let (key, word) = (clause.name(), excerpt(written));
                    let cause = Cause::Keyword(format!("{} = {found}", key.to_lowercase()).into());
                    return Err(self.fault(
                        clause,
                        cause,
                        format!("`{key}` takes a {wanted}, and `{word}` is a {found}"),
                    ));
                }
                Ok(Operand::Target(target, Some(kind)))
            }
            (Sort::Subject(kind), None, _) => {
                Err(self.undefined(clause, self.lexicon.scope_name(kind), Candidates::Subjects))
            }
            (_, Some((target, _)), Some(like)) if sort == Sort::Number || !is_name(target) => {
                Ok(Operand::Keyword(target, like))
            }
            (Sort::Name, ..) => Ok(Operand::Constant(Datum::Name(self.names.intern(&word)))),
            _ => Err(self.expected(clause, wanted)),
        }
    }

    pub(super) fn like(&self, signature: &Signature) -> Option<KeywordId> {
        Some(self.lexicon.word(signature.like.as_ref()?)?.0)
    }

    /// Finds the part of a clause that gives each argument.
    pub(super) fn slots<'d>(
        &mut self,
        clause: &Clause<'d>,
        signature: &Signature,
    ) -> Compiled<Slots<'d>> {
        let mut slots = Slots::default();
        let lacked =
            |form: &str| Cause::Form(format!("{} = {form}", clause.name().to_lowercase()).into());
        match (clause.value.block(), signature.word) {
            (None, Some(Some(slot))) => slots[usize::from(slot)] = Some(*clause),
            (None, Some(None)) => _ = self.yes_or_no(clause)?,
            (None, None) => {
                return Err(self.fault(
                    clause,
                    lacked("WORD"),
                    format!("`{}` takes a block", clause.name()),
                ));
            }
            (Some(_), _) if signature.keys.is_empty() => {
                return Err(self.fault(
                    clause,
                    lacked("{ … }"),
                    format!("`{}` takes no block", clause.name()),
                ));
            }
            (Some(block), _) => {
                for part in self.parts(block) {
                    let takes_any_key = |key: &str| key == Slot::WRITTEN[Slot::Name as usize];
                    let found = signature
                        .keys
                        .iter()
                        .find(|(key, _)| part.key.is(key) || takes_any_key(key));
                    if found.is_some_and(|(key, _)| takes_any_key(key)) {
                        slots[Slot::Name as usize] =
                            Some(Clause { value: crate::script::Value::Scalar(part.key), ..part });
                    }
                    match found {
                        Some(&(_, Some(slot))) => slots[usize::from(slot)] = Some(part),
                        Some((_, None)) => {}
                        None => return Err(self.unknown_key(&part, clause.name(), None)),
                    }
                }
            }
        }
        Ok(slots)
    }

    /// The fault for a clause that lacks this argument.
    pub(super) fn lacks_slot(
        &self,
        clause: &Clause<'_>,
        signature: &Signature,
        slot: u8,
    ) -> Box<super::Fault> {
        let key = signature.keys.iter().find(|(_, it)| *it == Some(slot));
        let (name, key) = (clause.name(), key.map_or("a value", |(key, _)| key));
        let cause = Cause::Keyword(format!("{} without {key}", name.to_lowercase()).into());
        self.fault(clause, cause, format!("`{name}` needs `{key}`"))
    }

    pub(super) fn arguments(
        &mut self,
        clause: &Clause<'_>,
        signature: &Signature,
        parameters: &[Parameter<u8>],
        scopes: Scopes,
    ) -> Compiled<Box<[Operand]>> {
        let (slots, like) = (self.slots(clause, signature)?, self.like(signature));
        let argument = |(slot, parameter): (u8, &Parameter<u8>)| match &slots[usize::from(slot)] {
            Some(part) => self
                .only_equals(part)
                .and_then(|()| self.operand(part, parameter.sort, like, scopes)),
            None if parameter.is_optional => Ok(Operand::Constant(Datum::Nothing)),
            None => Err(self.lacks_slot(clause, signature, slot)),
        };
        (0..).zip(parameters).map(argument).collect()
    }
}
