//! Compiling effects.

use super::{Assembler, Body, Clause, Compiled, Compiler, Scopes, Statement};
use crate::num::Decimal;
use crate::script::bytecode::{Act, Arithmetic, Change, ListId, Operand, Script, Target, Weight};
use crate::script::keywords::Sort;
use crate::script::lexicon::{Binding, Construct, Meaning, Quantifier, Role, Verb, Word};
use crate::script::load::report_faults;
use crate::script::problems::Candidates;
use crate::script::state::{Datum, Name};
use crate::script::{Entry, Value, lower_case};

type Out = Assembler<Act>;

const FIRING_KEYS: &[&str] = &["id", "days", "random", "tooltip"];

impl Compiler<'_> {
    /// Compiles these entries as one effect.
    pub fn script<'d>(
        &mut self,
        entries: impl IntoIterator<Item = Entry<'d>>,
        scopes: Scopes,
    ) -> Script {
        let mut out = Out::default();
        self.guarded(Act::Sequence, &Body::of(entries, &[]), scopes, &mut out);
        out.finish()
    }

    /// Compiles the contents of these blocks as one effect. Returns `None` if there is nothing to do.
    pub fn script_of_blocks(&mut self, blocks: &[Entry<'_>], scopes: Scopes) -> Option<Script> {
        let mut inside = self.contents(blocks).peekable();
        inside.peek().is_some().then(|| self.script(inside, scopes))
    }

    /// Compiles statements that do not depend on each other. A statement with a fault is left out alone, and
    /// passed to `left_out`.
    pub fn script_of_statements<'d>(
        &mut self,
        (body, role): (&Body<'d>, Role),
        scopes: Scopes,
        mut left_out: impl FnMut(&mut Self, Entry<'d>, Vec<super::Fault>),
    ) -> Script {
        let mut out = Out::default();
        let sequence = out.open(Act::Sequence, None);
        for statement in &body.statements {
            let mark = out.mark();
            self.statement(statement, role, scopes, &mut out);
            let faults = self.take_faults();
            if !faults.is_empty() {
                out.rewind(mark);
                left_out(self, statement.first(), faults);
            }
        }
        out.close(sequence);
        out.finish()
    }

    /// Writes `act` with a body as its children, which run only if the body's limits hold.
    fn guarded(&mut self, act: Act, body: &Body<'_>, scopes: Scopes, out: &mut Out) {
        self.labelled((act, None), body, scopes, out);
    }

    fn labelled(
        &mut self,
        (act, label): (Act, Option<&Clause<'_>>),
        body: &Body<'_>,
        scopes: Scopes,
        out: &mut Out,
    ) {
        let opened = out.open(act, label);
        match self.trigger_of_blocks(&body.limits, scopes) {
            None => self.statements(body, scopes, out),
            limit => {
                let branch = out.open(Act::Branch, None);
                self.unguarded(Act::Case(limit), body, scopes, out);
                out.close(branch);
            }
        }
        out.close(opened);
    }

    /// Writes `act` with a body as its children. The caller has already put the body's limits in `act`.
    fn unguarded(&mut self, act: Act, body: &Body<'_>, scopes: Scopes, out: &mut Out) {
        let opened = out.open(act, None);
        self.statements(body, scopes, out);
        out.close(opened);
    }

    fn statements(&mut self, body: &Body<'_>, scopes: Scopes, out: &mut Out) {
        body.statements.iter().for_each(|it| self.statement(it, Role::Effect, scopes, out));
    }

    fn statement(&mut self, statement: &Statement<'_>, role: Role, scopes: Scopes, out: &mut Out) {
        let (entry, mark) = (statement.first(), out.mark());
        let Some(clause) = Clause::of(entry) else {
            return match entry.value() {
                Value::Block(block) => {
                    self.guarded(Act::Sequence, &Body::of(block, &[]), scopes, out)
                }
                _ => self.stray(entry),
            };
        };
        let result = self.nested(&clause, |compiler| match statement {
            Statement::One(_) => compiler.effect(&clause, role, scopes, out),
            Statement::Chain(chain) => {
                let branch = out.open(Act::Branch, None);
                for (_, body) in compiler.branches(chain) {
                    let limit = compiler.trigger_of_blocks(&body.limits, scopes);
                    compiler.unguarded(Act::Case(limit), &body, scopes, out);
                }
                out.close(branch);
                Ok(())
            }
        });
        if self.note(result).is_none() {
            out.rewind(mark);
        }
    }

    fn effect(
        &mut self,
        clause: &Clause<'_>,
        role: Role,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        self.only_equals(clause)?;
        let (lexicon, key) = (self.lexicon, lower_case(clause.key.raw()));
        let word = lexicon.word(&key).map(|(_, word)| word);
        if let Some((target, kind)) = self.scope_target(clause, (&key, word), role, scopes) {
            let body = Body::of(self.block(clause)?, &[]);
            self.labelled((Act::Within(target), Some(clause)), &body, scopes.entering(kind), out);
            return Ok(());
        }
        if clause.value.block().is_some() && key.bytes().all(|it| it.is_ascii_digit()) {
            // A map is defined whole, so no other file could supply this. Unlike a condition, it has no answer to get wrong.
            let message =
                format!("no scope `{}` is defined, so its effects never run", clause.name());
            self.warn((clause.document, clause.key.span().start), message, None);
            return Ok(());
        }
        let bound = |word: &&Word| [role, Role::Effect].into_iter().find(|&it| word.is_bound(it));
        let Some((role, word)) = word.and_then(|word| Some((bound(&word)?, word))) else {
            let group =
                lexicon.groups.get(&*key).ok_or_else(|| self.unknown_keyword(clause, role))?;
            return self.each(clause, (Quantifier::Every, *group, None), scopes, out);
        };
        self.dispatch(
            (clause, self.bindings_for(clause, word, role)?),
            scopes,
            out,
            |compiler, binding, scopes, out| compiler.bound_effect(clause, binding, scopes, out),
        )
    }

    fn bound_effect(
        &mut self,
        clause: &Clause<'_>,
        binding: &Binding,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let act = match &binding.meaning {
            Meaning::Language(construct) => {
                return self.effect_construct(*construct, clause, scopes, out);
            }
            Meaning::Macro(index) => {
                return self.call_effect(clause, (*index, binding.kind), scopes, out);
            }
            &Meaning::Iterator(quantifier, list, filter) => {
                return self.each(clause, (quantifier, list, filter), scopes, out);
            }
            &Meaning::Grouping(list) => {
                return self.each(clause, (Quantifier::Every, list, None), scopes, out);
            }
            Meaning::Native(effect, signature) => {
                let parameters = &self.lexicon.effects[*effect as usize].parameters;
                if parameters.is_empty() && !self.yes_or_no(clause)? {
                    return Ok(());
                }
                Act::Native(*effect, self.arguments(clause, signature, parameters, scopes)?)
            }
            Meaning::Stored(stored) => {
                if let Some(first) =
                    stored.via.and_then(|it| it.first).filter(|_| stored.verb != Verb::Remove)
                {
                    out.leaf(Act::Native(first, Box::default()), None);
                }
                self.stored_effect(clause, stored, scopes)?
            }
            Meaning::Effects(verb, source, signature) => {
                self.effect_change(clause, *verb, (binding, source, signature))?
            }
            Meaning::Fire => self.fire(clause)?,
            Meaning::Cosmetic => return Ok(()),
            Meaning::Value(_) | Meaning::Tally(..) => {
                return Err(self.unknown_keyword(clause, Role::Effect));
            }
        };
        out.leaf(act, Some(clause));
        Ok(())
    }

    fn effect_construct(
        &mut self,
        construct: Construct,
        clause: &Clause<'_>,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let act = match construct {
            Construct::Wrapper => {
                self.guarded(Act::Hidden, &Body::of(self.block(clause)?, &[]), scopes, out);
                return Ok(());
            }
            Construct::Text => match clause.value {
                Value::Block(block) => Act::Shown(block.source().into()),
                value => Act::Text(value.scalar().map_or("", |it| it.raw()).into()),
            },
            Construct::SwapNames => {
                let kind = self
                    .lexicon
                    .faction_kind
                    .ok_or_else(|| self.unknown_keyword(clause, Role::Effect))?;
                Act::SwapNames(self.operand(clause, Sort::Subject(kind), None, scopes)?)
            }
            Construct::FireAll => {
                for (event, _) in self.event_list(clause)? {
                    out.leaf(Act::FireOneOf([(event, Decimal::ONE)].into()), None);
                }
                return Ok(());
            }
            Construct::FireOneOf => Act::FireOneOf(self.event_list(clause)?.into()),
            Construct::AddFactors => return self.add_factors_to_variable(clause, scopes, out),
            Construct::While => {
                let body = Body::of(self.block(clause)?, &[]);
                let limit = self.trigger_of_blocks(&body.limits, scopes);
                let limit = limit.ok_or_else(|| self.expected(clause, "a `limit`"))?;
                self.unguarded(Act::While(limit), &body, scopes, out);
                return Ok(());
            }
            Construct::Random => {
                let chance =
                    self.operand(&self.required(clause, "chance")?, Sort::Number, None, scopes)?;
                self.guarded(
                    Act::Chance(chance),
                    &Body::of(self.block(clause)?, &["chance"]),
                    scopes,
                    out,
                );
                return Ok(());
            }
            Construct::RandomList => return self.random_list(clause, scopes, out),
            Construct::Switch => return self.effect_switch(clause, scopes, out),
            Construct::ChangeVariable(operation) => {
                let (variable, operand, _) = self.variable_operation(clause, scopes)?;
                Act::Store(Box::new((variable, Change::Calculate(operation, operand))), None)
            }
            Construct::Export => {
                let (variable, operand) = self.export(clause, scopes)?;
                Act::Store(Box::new((variable, Change::Calculate(Arithmetic::Set, operand))), None)
            }
            Construct::SaveTarget => Act::SaveTarget(self.name(clause)?),
            Construct::SaveGlobalTarget => {
                let save = Change::Calculate(Arithmetic::Set, Operand::Target(Target::This, None));
                let name = self.name(clause)?;
                Act::Store(Box::new((self.global_target(Some(name)), save)), None)
            }
            Construct::ClearGlobalTarget | Construct::ClearGlobalTargets => {
                let name =
                    Some(self.name(clause)?).filter(|_| construct == Construct::ClearGlobalTarget);
                Act::Store(Box::new((self.global_target(name), Change::Remove)), None)
            }
            _ => return Err(self.unknown_keyword(clause, Role::Effect)),
        };
        out.leaf(act, None);
        Ok(())
    }

    fn each(
        &mut self,
        clause: &Clause<'_>,
        (quantifier, list, filter): (Quantifier, ListId, Option<u32>),
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let (block, is_random) = (self.block(clause)?, quantifier == Quantifier::Random);
        let amount = block.get("amount").and_then(Clause::of).filter(|_| is_random);
        let most = amount.map_or(Ok(1), |it| self.whole_number(&it))?;
        let body = Body::of(block, if is_random { &["type", "amount"] } else { &["type"] });
        let inner = scopes.entering(Some(self.lexicon.lists[list as usize].of));
        let limit = self.limit((clause, &body.limits), filter, inner)?;
        let each = out.open(Act::Each(list, limit, is_random.then_some(most)), Some(clause));
        self.statements(&body, inner, out);
        out.close(each);
        Ok(())
    }

    fn random_list(&mut self, clause: &Clause<'_>, scopes: Scopes, out: &mut Out) -> Compiled {
        let block = self.block(clause)?;
        let random_list = out.open(Act::RandomList, None);
        for entry in block.entries().filter(|&entry| !super::body::is_blank(entry)) {
            let Some(case) = Clause::of(entry) else {
                self.stray(entry);
                continue;
            };
            let base = Clause { key: clause.key, value: Value::Scalar(case.key), ..case };
            let (base, block) = (self.number(&base)?, self.block(&case)?);
            let mut weight = Weight::constant(base);
            self.add_factors(block, &mut weight, scopes);
            let conditions: Vec<_> =
                block.entries().filter(|entry| entry.has_key("trigger")).collect();
            weight
                .factors
                .extend(self.unless(&conditions, scopes).map(|unless| (Decimal::ZERO, unless)));
            let body = Body::of(block, &["trigger", "modifier"]);
            self.guarded(Act::WeightedCase(Box::new(weight)), &body, scopes, out);
        }
        out.close(random_list);
        Ok(())
    }

    fn effect_switch(&mut self, clause: &Clause<'_>, scopes: Scopes, out: &mut Out) -> Compiled {
        let cases = self.cases(clause)?;
        let branch = out.open(Act::Branch, None);
        for [limit, case] in cases {
            let (limit, body) = (self.trigger_of_clause(&limit, scopes), self.block(&case)?);
            self.guarded(Act::Case(Some(limit)), &Body::of(body, &[]), scopes, out);
        }
        out.close(branch);
        Ok(())
    }

    /// The event that a clause's value names, and its kind.
    pub fn event_named(&mut self, id: &Clause<'_>) -> Compiled<(Name, u8)> {
        let word = self.word(id, "an event's id")?;
        let kind = self.lexicon.events.get(&*lower_case(word));
        let kind = *kind.ok_or_else(|| self.undefined(id, "event", Candidates::Events))?;
        Ok((self.names.intern(word), kind))
    }

    /// `{ ID … }` or `{ WEIGHT = ID … }`, where the id 0 stands for no event.
    pub fn event_list(&mut self, list: &Clause<'_>) -> Compiled<Vec<(Name, Decimal)>> {
        let mut events = Vec::new();
        for item in self.block(list)? {
            let clause = |value| Clause { value, ..*list };
            let weight =
                item.key().map_or(Ok(Decimal::ONE), |it| self.number(&clause(Value::Scalar(it))));
            let event = match item.value().scalar() {
                Some(word) if word.is("0") => Ok(Name::NONE),
                _ => self.event_named(&clause(item.value())).map(|(event, _)| event),
            };
            let mut left_out = |fault: Box<super::Fault>| {
                report_faults(self.problems, &[*fault], "; it is left out")
            };
            // An event that is missing keeps its share, or the others would come too often.
            let event = event.map_err(&mut left_out).unwrap_or_default();
            events.extend(weight.map_err(left_out).map(|weight| (event, weight)));
        }
        Ok(events)
    }

    fn fire(&mut self, clause: &Clause<'_>) -> Compiled<Act> {
        let mut delay = [0; 2];
        let id = match clause.value.block() {
            None => *clause,
            Some(block) => {
                for part in self.parts(block) {
                    match FIRING_KEYS.iter().position(|key| part.key.is(key)) {
                        Some(place @ (1 | 2)) => delay[place - 1] = self.whole_number(&part)?,
                        Some(_) => {}
                        None => {
                            return Err(self.unknown_key(
                                &part,
                                clause.name(),
                                Some(Candidates::Words(FIRING_KEYS)),
                            ));
                        }
                    }
                }
                self.required(clause, "id")?
            }
        };
        let [days, spread] = delay.map(|days| self.schema.calendar.ticks_in(days));
        // Mods often write one kind's keyword for another's event, and mean the event's own kind.
        let (event, kind) = self.event_named(&id)?;
        Ok(Act::Fire(kind, event, days, spread))
    }

    pub(super) fn global_target(&self, name: Option<Name>) -> crate::script::bytecode::FactQuery {
        crate::script::bytecode::FactQuery {
            table: Some(self.lexicon.own.saved_targets),
            holder: Target::Fixed(self.lexicon.global()),
            about: None,
            name: name.map(|name| Operand::Constant(Datum::Name(name))),
        }
    }
}
