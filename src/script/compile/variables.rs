//! Compiling the keywords of variables.

use smallvec::SmallVec;

use super::{Assembler, Cause, Clause, Compiled, Compiler, Scopes};
use crate::num::name_hash;
use crate::script::bytecode::{
    Act, Arithmetic, Change, Comparison, FactQuery, MAX_LOCALS, Operand, Target, Test, Weight,
};
use crate::script::keywords::Sort;
use crate::script::lexicon::{Construct, Meaning, Role};
use crate::script::problems::{Candidates, excerpt};
use crate::script::state::Datum;
use crate::script::{Value, lower_case};

const EXPORT_KEYS: &[&str] = &["which", "variable_name", "value", "who"];

impl Compiler<'_> {
    fn variable(&mut self, word: &str, holder: Target, scopes: Scopes) -> FactQuery {
        let (name, about) = self.member(word, scopes);
        FactQuery { table: None, holder, about, name: Some(name) }
    }

    /// A variable's value. Inside `variable_arithmetic_trigger`, that may be a local's.
    fn value_of(&self, variable: FactQuery) -> Operand {
        match self.local(&variable) {
            Some(local) => Operand::Local(local),
            None => Operand::Fact(Box::new(variable)),
        }
    }

    fn local(&self, variable: &FactQuery) -> Option<u8> {
        let Some(Operand::Constant(Datum::Name(name))) = variable.name else { return None };
        let place = self.locals.iter().position(|&local| local == name)?;
        (variable.holder == Target::This).then_some(place as u8)
    }

    /// `variable:NAME` or `variable:SCOPE:NAME`, as a keyword's value.
    pub(super) fn variable_reference(&mut self, word: &str, scopes: Scopes) -> Option<Operand> {
        let rest = word.strip_prefix("variable:").or_else(|| word.strip_prefix("new_variable:"))?;
        let (holder, name) = match rest.rsplit_once(':') {
            Some((scope, name)) => (self.target(scope.trim_end_matches(':'), scopes)?.0, name),
            None => (Target::This, rest),
        };
        let variable = self.variable(name, holder, scopes);
        Some(self.value_of(variable))
    }

    /// The variable that a clause is about, the operand, and the part that gives the operand.
    pub(super) fn variable_operation<'d>(
        &mut self,
        clause: &Clause<'d>,
        scopes: Scopes,
    ) -> Compiled<(FactQuery, Operand, Clause<'d>)> {
        let mut parts = SmallVec::<[_; 4]>::from_iter(self.parts(self.block(clause)?));
        let (name, other) = match (parts.iter().position(|part| part.key.is("which")), &parts[..]) {
            (Some(which), [_, _]) => {
                (self.word(&parts.remove(which), "a variable's name")?, parts[0])
            }
            (None, &[only]) if !only.key.is("value") => (
                self.word(&Clause { value: Value::Scalar(only.key), ..only }, "a variable's name")?,
                only,
            ),
            _ => return Err(self.expected(clause, "`which` and `value`, or `NAME = NUMBER`")),
        };
        let variable = self.variable(name, Target::This, scopes);
        let written = self.word(&other, "a number")?;
        let word = lower_case(written);
        let number = written.parse().ok().filter(|_| !other.key.is("which"));
        let operand = if let Some(number) = number {
            Operand::Constant(Datum::Number(number))
        } else if let Some(reference) = self.variable_reference(&word, scopes) {
            reference
        } else {
            // A variable may be spelt like a tag. A word with lower-case letters is taken as a variable.
            let is_scope = |it: &(Target, _)| {
                !(matches!(it.0, Target::Fixed(_)) && written.contains(char::is_lowercase))
            };
            let other = match self.target(&word, scopes).filter(is_scope) {
                Some((holder, _)) => FactQuery { holder, ..variable.clone() },
                None => self.variable(&word, Target::This, scopes),
            };
            self.value_of(other)
        };
        Ok((variable, operand, other))
    }

    pub(super) fn variable_check(
        &mut self,
        clause: &Clause<'_>,
        usual: Comparison,
        scopes: Scopes,
    ) -> Compiled<Test> {
        let (variable, operand, part) = self.variable_operation(clause, scopes)?;
        let comparison = self.comparison_of(&part, Sort::Number, usual)?;
        Ok(Test::Compare(Box::new((self.value_of(variable), comparison, operand))))
    }

    /// Adds to a variable the `factor` of each `modifier` that holds.
    pub(super) fn add_factors_to_variable(
        &mut self,
        clause: &Clause<'_>,
        scopes: Scopes,
        out: &mut Assembler<Act>,
    ) -> Compiled {
        let name = self.word(&self.required(clause, "which")?, "a variable's name")?;
        let (variable, mut weight) =
            (self.variable(name, Target::This, scopes), Weight::constant(1.into()));
        self.add_factors(self.block(clause)?, &mut weight, scopes);
        for (factor, condition) in weight.factors {
            let add = Change::Calculate(Arithmetic::Add, Operand::Constant(Datum::Number(factor)));
            let (branch, case) =
                (out.open(Act::Branch, None), out.open(Act::Case(Some(condition)), None));
            out.leaf(Act::Store(Box::new((variable.clone(), add)), None), None);
            [case, branch].into_iter().for_each(|it| out.close(it));
        }
        Ok(())
    }

    fn modifier_sum(&self, key: &str, of: Target) -> Operand {
        let key = lower_case(key);
        let modifier = self.lexicon.modifier_keys.get(&*key);
        Operand::Modifier(of, modifier.map_or(name_hash(&key), |(modifier, _)| modifier.hash))
    }

    pub(super) fn modifier_check(&mut self, clause: &Clause<'_>, scopes: Scopes) -> Compiled<Test> {
        let (key, value) = (self.required(clause, "which")?, self.required(clause, "value")?);
        let sum = self.modifier_sum(self.word(&key, "a modifier's key")?, Target::This);
        let comparison = self.comparison_of(&value, Sort::Number, Comparison::AtLeast)?;
        Ok(Test::Compare(Box::new((
            sum,
            comparison,
            self.operand(&value, Sort::Number, None, scopes)?,
        ))))
    }

    pub(super) fn export(
        &mut self,
        clause: &Clause<'_>,
        scopes: Scopes,
    ) -> Compiled<(FactQuery, Operand)> {
        let block = self.block(clause)?;
        if let Some(part) =
            self.parts(block).find(|part| !EXPORT_KEYS.iter().any(|key| part.key.is(key)))
        {
            return Err(self.unknown_key(
                &part,
                clause.name(),
                Some(Candidates::Words(EXPORT_KEYS)),
            ));
        }
        let name =
            self.required(clause, "variable_name").or_else(|_| self.required(clause, "which"))?;
        let variable = self.variable(self.word(&name, "a variable's name")?, Target::This, scopes);
        let of = match block.get("who").and_then(Clause::of) {
            None => Target::This,
            Some(who) => {
                let target = self.target(&lower_case(self.word(&who, "a scope")?), scopes);
                target.ok_or_else(|| self.undefined(&who, "scope", Candidates::Subjects))?.0
            }
        };
        let value = self.required(clause, "value")?;
        let word = lower_case(self.word(&value, "a keyword")?);
        if let Some(key) = word.strip_prefix("modifier:") {
            return Ok((variable, self.modifier_sum(key, of)));
        }
        let name = word.strip_prefix("trigger_value:").unwrap_or(&word);
        match self.lexicon.word(name).filter(|(_, word)| !word.properties.is_empty()) {
            Some((keyword, _)) => Ok((variable, Operand::Keyword(of, keyword))),
            None => {
                let message = format!("no keyword `{}` has a value to export", excerpt(name));
                let mut fault = self.fault(&value, Cause::Keyword(excerpt(name).into()), message);
                fault.misspelt = Some((name.into(), Candidates::Triggers));
                Err(fault)
            }
        }
    }

    /// Compiles `variable_arithmetic_trigger`, whose variables live in the stack machine and not in the
    /// world.
    pub(super) fn scratch(
        &mut self,
        clause: &Clause<'_>,
        scopes: Scopes,
        out: &mut Assembler<Test>,
    ) -> Compiled {
        let parts = Vec::from_iter(self.parts(self.block(clause)?));
        let scratch = out.open(Test::Scratch, Some(clause));
        let mut steps = parts.iter().filter(|part| !part.key.is("custom_tooltip"));
        let result = steps.try_for_each(|part| self.scratch_step(part, scopes, out));
        self.locals.clear();
        out.close(scratch);
        result
    }

    /// Compiles a check under `NOT`. Only the trigger's direct children see its variables, so the comparison
    /// is inverted instead of being wrapped.
    fn negated_scratch_check(
        &mut self,
        check: &Clause<'_>,
        scopes: Scopes,
        out: &mut Assembler<Test>,
    ) -> Compiled {
        let usual = match &*lower_case(check.key.raw()) {
            "check_variable" => Comparison::AtLeast,
            "is_variable_equal" => Comparison::Equal,
            _ => return Err(self.unknown_key(check, "variable_arithmetic_trigger", None)),
        };
        let (variable, operand, part) = self.variable_operation(check, scopes)?;
        let opposite = match self.comparison_of(&part, Sort::Number, usual)? {
            Comparison::Less => Comparison::AtLeast,
            Comparison::AtLeast => Comparison::Less,
            Comparison::AtMost => Comparison::Greater,
            Comparison::Greater => Comparison::AtMost,
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
        };
        out.leaf(Test::Compare(Box::new((self.value_of(variable), opposite, operand))), None);
        Ok(())
    }

    fn scratch_step(
        &mut self,
        part: &Clause<'_>,
        scopes: Scopes,
        out: &mut Assembler<Test>,
    ) -> Compiled {
        let word = self.lexicon.word(&lower_case(part.key.raw()));
        let bindings = word
            .iter()
            .flat_map(|(_, word)| [Role::Trigger, Role::Effect].map(|it| word.bindings(it)));
        let (operation, variable, operand) = match bindings.flatten().next().map(|it| &it.meaning) {
            Some(Meaning::Language(Construct::Export)) => {
                let (variable, operand) = self.export(part, scopes)?;
                (Arithmetic::Set, variable, operand)
            }
            Some(&Meaning::Language(Construct::ChangeVariable(operation))) => {
                let (variable, operand, _) = self.variable_operation(part, scopes)?;
                (operation, variable, operand)
            }
            Some(Meaning::Language(
                construct @ (Construct::CheckVariable | Construct::VariableEquals),
            )) => {
                let usual = if *construct == Construct::CheckVariable {
                    Comparison::AtLeast
                } else {
                    Comparison::Equal
                };
                out.leaf(self.variable_check(part, usual, scopes)?, Some(part));
                return Ok(());
            }
            Some(Meaning::Language(Construct::Not)) => {
                let checks = Vec::from_iter(self.parts(self.block(part)?));
                return checks
                    .iter()
                    .try_for_each(|it| self.negated_scratch_check(it, scopes, out));
            }
            _ => return Err(self.unknown_key(part, "variable_arithmetic_trigger", None)),
        };
        if let (None, Some(Operand::Constant(Datum::Name(name)))) =
            (self.local(&variable), &variable.name)
        {
            if self.locals.len() == MAX_LOCALS {
                let message =
                    format!("more than {MAX_LOCALS} variables are changed in one trigger");
                return Err(self.fault(part, Cause::Limit, message));
            }
            // A local starts as the variable of its name.
            let first = Operand::Fact(Box::new(variable.clone()));
            out.leaf(Test::Calculate(self.locals.len() as u8, Arithmetic::Set, first), None);
            self.locals.push(*name);
        }
        out.leaf(
            Test::Calculate(self.local(&variable).unwrap_or(0), operation, operand),
            Some(part),
        );
        Ok(())
    }
}
