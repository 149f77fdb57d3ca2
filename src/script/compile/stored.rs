//! Compiling the keywords of stored state, and those that give and end effects.

use std::sync::Arc;

use super::operands::Slots;
use super::{Assembler, Clause, Compiled, Compiler, Scopes};
use crate::modifiers::{EffectKey, Label};
use crate::num::Decimal;
use crate::script::bytecode::{
    Act, Arithmetic, Change, Comparison, FactQuery, Operand, Target, Test,
};
use crate::script::keywords::Sort;
use crate::script::lexicon::{Binding, Shape, Signature, Slot, StoredUse, Verb};
use crate::script::lower_case;
use crate::script::problems::Candidates;
use crate::script::state::{Datum, FactKey};

/// A keyword for effects: its binding, the source that it gives them, and its signature.
type EffectUse<'a> = (&'a Binding, &'a Arc<str>, &'a Signature);

impl Compiler<'_> {
    /// A name, and the scope after any `@` in it, as in `ally_of_@ROOT`.
    pub(super) fn member(&mut self, word: &str, scopes: Scopes) -> (Operand, Option<Target>) {
        let word = lower_case(word);
        let split = word
            .split_once('@')
            .and_then(|(name, scope)| Some((name, self.target(scope, scopes)?.0)));
        let (name, about) = split.map_or((&*word, None), |(name, about)| (name, Some(about)));
        (Operand::Constant(Datum::Name(self.names.intern(name))), about)
    }

    fn query(
        &mut self,
        clause: &Clause<'_>,
        stored: &StoredUse,
        slots: &Slots<'_>,
        scopes: Scopes,
    ) -> Compiled<FactQuery> {
        let table = &self.lexicon.tables[stored.table as usize];
        let holder = stored.via.map_or(Target::This, |via| Target::Keyword(via.link));
        let mut query = FactQuery { table: Some(stored.table), holder, about: None, name: None };
        // The `like` keyword gives a name only where there is no value for it to give.
        let like = self
            .like(&stored.signature)
            .filter(|_| table.shape == Shape::Set || stored.verb == Verb::Remove);
        if let Some(part) = &slots[Slot::Name as usize] {
            let word = self.word(part, "a name")?;
            query.name = Some(if word.contains('@') && table.partner.is_none() {
                let name;
                (name, query.about) = self.member(word, scopes);
                name
            } else {
                self.operand(part, Sort::Name, like, scopes)?
            });
        }
        let other = if stored.is_reversed { Some(table.kind) } else { table.partner };
        let who = match (&slots[Slot::Who as usize], other) {
            (Some(part), Some(kind)) => {
                match self.operand(part, Sort::Subject(kind), None, scopes)? {
                    Operand::Target(target, _) => Some(target),
                    _ => return Err(self.expected(part, "a scope")),
                }
            }
            _ => None,
        };
        let needs_who = stored.is_reversed
            || table.partner.is_some() && matches!(stored.verb, Verb::Add | Verb::Set);
        match who {
            Some(holder) if stored.is_reversed => {
                (query.holder, query.about) = (holder, Some(Target::This))
            }
            None if needs_who => {
                return Err(self.lacks_slot(clause, &stored.signature, Slot::Who as u8));
            }
            _ => query.about = query.about.or(who),
        }
        Ok(query)
    }

    /// The ticks that the days, months and years add up to, or `None` if they are left out or negative.
    fn duration(&self, slots: &Slots<'_>) -> Compiled<Option<u32>> {
        let mut days = None;
        for (slot, length) in
            [Slot::Days, Slot::Months, Slot::Years].into_iter().zip(self.unit_days())
        {
            if let Some(part) = &slots[slot as usize] {
                *days.get_or_insert(Decimal::ZERO) += self.number(part)? * length;
            }
        }
        let days = days.filter(|&days| days >= Decimal::ZERO);
        Ok(days.map(|days| self.schema.calendar.ticks_in(days.floor().min(u32::MAX.into()) as u32)))
    }

    /// The days in a day, a month and a year.
    pub(super) fn unit_days(&self) -> [Decimal; 3] {
        let (year, months) = (self.schema.calendar.year_days(), self.schema.calendar.months());
        // Rounded up, so that twelve months are no less than a year.
        let month = Decimal::from(year) / months.into() + Decimal::from_raw(1);
        [Decimal::ONE, month, year.into()]
    }

    fn value_slot<'d>(
        &self,
        clause: &Clause<'_>,
        stored: &StoredUse,
        slots: &Slots<'d>,
    ) -> Compiled<Clause<'d>> {
        slots[Slot::Value as usize]
            .ok_or_else(|| self.lacks_slot(clause, &stored.signature, Slot::Value as u8))
    }

    pub(super) fn stored_condition(
        &mut self,
        clause: &Clause<'_>,
        stored: &StoredUse,
        scopes: Scopes,
        out: &mut Assembler<Test>,
    ) -> Compiled {
        let (table, slots) =
            (&self.lexicon.tables[stored.table as usize], self.slots(clause, &stored.signature)?);
        let query = self.query(clause, stored, &slots, scopes)?;
        if let Some(sort) = table.shape.sort() {
            let value = self.value_slot(clause, stored, &slots)?;
            let comparison = self.comparison_of(&value, sort, Comparison::AtLeast)?;
            let other = match self.operand(&value, sort, None, scopes) {
                Ok(operand) => operand,
                Err(fault) => {
                    let holder = self
                        .target(&lower_case(self.word(&value, "a value")?), scopes)
                        .ok_or(fault)?
                        .0;
                    Operand::Fact(Box::new(FactQuery { holder, ..query.clone() }))
                }
            };
            let own = Operand::Fact(Box::new(query));
            out.leaf(Test::Compare(Box::new((own, comparison, other))), Some(clause));
            return Ok(());
        }
        self.only_equals(clause)?;
        let is_negated = stored.signature.word == Some(None) && !self.yes_or_no(clause)?;
        let test = match (table.shape, &query, self.duration(&slots)?.unwrap_or(0)) {
            (
                Shape::Set,
                &FactQuery {
                    holder: Target::This,
                    about: None,
                    name: Some(Operand::Constant(Datum::Name(name))),
                    ..
                },
                0,
            ) => Test::Flag(stored.table, FactKey { name, ..FactKey::of(table.name) }),
            (.., age) => Test::Holds(Box::new(query), age),
        };
        Self::negated_if(is_negated, test, clause, out);
        Ok(())
    }

    pub(super) fn stored_effect(
        &mut self,
        clause: &Clause<'_>,
        stored: &StoredUse,
        scopes: Scopes,
    ) -> Compiled<Act> {
        let (table, slots) =
            (&self.lexicon.tables[stored.table as usize], self.slots(clause, &stored.signature)?);
        if stored.signature.word == Some(None) && !self.yes_or_no(clause)? {
            return Ok(Act::Sequence);
        }
        let query = self.query(clause, stored, &slots, scopes)?;
        let change = match (stored.verb, table.shape.sort()) {
            (Verb::Remove, _) | (Verb::Subtract, None) => Change::Remove,
            (_, None) if table.shape == Shape::Set && query.name.is_none() => {
                return Err(self.lacks_slot(clause, &stored.signature, Slot::Name as u8));
            }
            (_, None) => Change::Insert,
            (verb, Some(sort)) => {
                let (value, like) =
                    (self.value_slot(clause, stored, &slots)?, self.like(&stored.signature));
                let operation = match (verb, sort) {
                    (Verb::Add, Sort::Number) => Arithmetic::Add,
                    (Verb::Subtract, Sort::Number) => Arithmetic::Subtract,
                    _ => Arithmetic::Set,
                };
                Change::Calculate(operation, self.operand(&value, sort, like, scopes)?)
            }
        };
        Ok(Act::Store(Box::new((query, change)), self.duration(&slots)?))
    }

    /// The effect that a clause names. An undefined effect is a fault if it is to be added. Otherwise it is
    /// only a warning, since no entity can have it.
    fn effect_key(
        &mut self,
        clause: &Clause<'_>,
        (_, source, signature): EffectUse<'_>,
        slots: &Slots<'_>,
        is_added: bool,
    ) -> Compiled<Box<EffectKey>> {
        let name = slots[Slot::Name as usize]
            .ok_or_else(|| self.lacks_slot(clause, signature, Slot::Name as u8))?;
        let word = lower_case(self.word(&name, "a modifier's name")?);
        if let Some((template, _)) = self.lexicon.templates.get(&*word) {
            return Ok(Box::new((template.clone().into(), source.clone().into())));
        }
        let fault = self.undefined(&name, "modifier", Candidates::Templates);
        if is_added {
            return Err(fault);
        }
        let mut warning = fault.diagnostic;
        warning.message += ", so nothing has it";
        self.problems.add(
            warning,
            crate::script::problems::ProblemKind::Mistake,
            Some((&word, Candidates::Templates)),
        );
        Ok(Box::new((Label::of(&word), source.clone().into())))
    }

    pub(super) fn effect_condition(
        &mut self,
        clause: &Clause<'_>,
        keyword: EffectUse<'_>,
        out: &mut Assembler<Test>,
    ) -> Compiled {
        let slots = self.slots(clause, keyword.2)?;
        let (key, kind) =
            (self.effect_key(clause, keyword, &slots, false)?, keyword.0.kind.unwrap_or_default());
        let level = self.lexicon.effect_level(self.schema, kind, &key.0);
        out.leaf(Test::Affected(kind, key, level), Some(clause));
        Ok(())
    }

    pub(super) fn effect_change(
        &mut self,
        clause: &Clause<'_>,
        verb: Verb,
        keyword: EffectUse<'_>,
    ) -> Compiled<Act> {
        let (slots, kind) = (self.slots(clause, keyword.2)?, keyword.0.kind.unwrap_or_default());
        let key = self.effect_key(clause, keyword, &slots, verb != Verb::Remove)?;
        Ok(match verb {
            Verb::Remove => Act::RemoveEffect(kind, key),
            _ => Act::AddEffect(kind, key, self.duration(&slots)?),
        })
    }
}
