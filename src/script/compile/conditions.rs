//! Compiling conditions.

use super::{Assembler, Body, Clause, Compiled, Compiler, Scopes, Statement};
use crate::script::bytecode::Trigger;
use crate::script::bytecode::{Comparison, KeywordId, ListId, Operand, PropertyId, Target, Test};
use crate::script::keywords::Sort;
use crate::script::lexicon::{Binding, Construct, ListSource, Meaning, Quantifier, Role};
use crate::script::problems::{Candidates, excerpt};
use crate::script::state::Datum;
use crate::script::{Entry, Operator, Value, lower_case};

type Out = Assembler<Test>;

/// Whether an iterator's block has `type = all`.
fn says_all(block: crate::script::Block<'_>) -> bool {
    block.get("type").and_then(|entry| entry.value().scalar()).is_some_and(|word| word.is("all"))
}

impl Compiler<'_> {
    /// Compiles these entries as one condition, which needs them all to hold.
    pub fn trigger<'d>(
        &mut self,
        entries: impl IntoIterator<Item = Entry<'d>>,
        scopes: Scopes,
    ) -> Trigger {
        let mut out = Out::default();
        self.all_of(&Body::of(entries, &[]), scopes, &mut out);
        out.finish()
    }

    /// Compiles the contents of these blocks as one condition. Returns `None` if there is nothing to test.
    pub fn trigger_of_blocks(&mut self, blocks: &[Entry<'_>], scopes: Scopes) -> Option<Trigger> {
        blocks.first()?;
        if let [only] = blocks
            && let Some(block) = only.value().block().filter(|_| only.key().is_some())
        {
            return block.entries().next().map(|_| self.trigger_of_block(block, "", scopes));
        }
        let mut inside = self.contents(blocks).peekable();
        inside.peek().is_some().then(|| self.trigger(inside, scopes))
    }

    /// Compiles an iterator's `limit` blocks, together with the list's `filter` macro, as one condition.
    pub(super) fn limit(
        &mut self,
        (clause, limits): (&Clause<'_>, &[Entry<'_>]),
        filter: Option<u32>,
        scopes: Scopes,
    ) -> Compiled<Option<Trigger>> {
        let Some(filter) = filter else { return Ok(self.trigger_of_blocks(limits, scopes)) };
        let mut out = Out::default();
        let all = out.open(Test::All, None);
        self.call_filter(clause, filter, scopes, &mut out)?;
        self.limits(limits, scopes, &mut out);
        out.close(all);
        Ok(Some(out.finish()))
    }

    /// The condition `key = value`, put together from two words of a document.
    pub(super) fn trigger_of_clause(&mut self, clause: &Clause<'_>, scopes: Scopes) -> Trigger {
        let mut out = Out::default();
        self.condition_or_placeholder(clause, scopes, &mut out);
        out.finish()
    }

    /// What is inside each of these entries, which must be blocks.
    pub fn contents<'d, 'b>(
        &mut self,
        blocks: &'b [Entry<'d>],
    ) -> impl Iterator<Item = Entry<'d>> + Clone + use<'d, 'b> {
        let clauses = blocks.iter().filter_map(|&entry| Clause::of(entry));
        clauses.clone().for_each(|clause| _ = self.note(self.block(&clause)));
        clauses.filter_map(|clause| clause.value.block()).flatten()
    }

    /// Writes exactly one instruction, with its children.
    fn all_of(&mut self, body: &Body<'_>, scopes: Scopes, out: &mut Out) {
        if let ([only], []) = (&body.statements[..], &body.limits[..]) {
            return self.condition_statement(only, scopes, out);
        }
        let all = out.open(Test::All, None);
        self.conditions(body, scopes, out);
        out.close(all);
    }

    /// Writes a child for each statement. A limit is one more thing that must hold.
    fn conditions(&mut self, body: &Body<'_>, scopes: Scopes, out: &mut Out) {
        self.limits(&body.limits, scopes, out);
        body.statements.iter().for_each(|it| self.condition_statement(it, scopes, out));
    }

    fn limits(&mut self, limits: &[Entry<'_>], scopes: Scopes, out: &mut Out) {
        for clause in limits.iter().filter_map(|&entry| Clause::of(entry)) {
            let result =
                self.nested(&clause, |it| it.connective(Test::All, &clause, &[], scopes, out));
            self.note(result);
        }
    }

    fn condition_statement(&mut self, statement: &Statement<'_>, scopes: Scopes, out: &mut Out) {
        let entry = statement.first();
        match (statement, Clause::of(entry), entry.value()) {
            (Statement::Chain(chain), Some(clause), _) => {
                let result = self.nested(&clause, |it| it.condition_chain(chain, scopes, out));
                self.or_placeholder(result, out);
            }
            (_, Some(clause), _) => self.condition_or_placeholder(&clause, scopes, out),
            (_, None, Value::Block(block)) => self.all_of(&Body::of(block, &[]), scopes, out),
            (_, None, _) => {
                self.stray(entry);
                out.leaf(Test::Always(true), None);
            }
        }
    }

    /// Notes a word that stands alone where `key = value` belongs.
    pub(super) fn stray(&mut self, entry: Entry<'_>) {
        let message = format!("expected `key = value`, found `{}`", excerpt(entry.source()));
        self.faults.push(*self.malformed(entry, message));
    }

    fn condition_or_placeholder(&mut self, clause: &Clause<'_>, scopes: Scopes, out: &mut Out) {
        let mark = out.mark();
        let result = self.nested(clause, |compiler| compiler.condition(clause, scopes, out));
        if result.is_err() {
            out.rewind(mark);
        }
        self.or_placeholder(result, out);
    }

    /// Writes a placeholder for code with a fault. It never runs, but keeps the routine well formed while the
    /// other faults are found.
    fn or_placeholder(&mut self, result: Compiled, out: &mut Out) {
        if self.note(result).is_none() {
            out.leaf(Test::Always(false), None);
        }
    }

    fn condition_chain(&mut self, chain: &[Entry<'_>], scopes: Scopes, out: &mut Out) -> Compiled {
        let branch = out.open(Test::Branch, Clause::of(chain[0]).as_ref());
        for (entry, mut body) in self.branches(chain) {
            let (limits, clause) = (std::mem::take(&mut body.limits), Clause::of(entry));
            let limit = out.open(Test::All, None);
            self.limits(&limits, scopes, out);
            out.close(limit);
            let then = out.open(Test::All, clause.as_ref().filter(|it| !it.key.is("if")));
            self.conditions(&body, scopes, out);
            out.close(then);
        }
        out.close(branch);
        Ok(())
    }

    /// The branches of a chain. One that has no `if` before it counts as an `if` itself.
    pub(super) fn branches<'d>(&mut self, chain: &[Entry<'d>]) -> Vec<(Entry<'d>, Body<'d>)> {
        if !chain[0].has_key("if") {
            let message = "no `if` comes before this branch, so it is always tried".into();
            self.warn((chain[0].document(), chain[0].span().start), message, None);
        }
        let branches = Body::branches(chain);
        for clause in branches.iter().filter_map(|(entry, _)| Clause::of(*entry)) {
            self.note(self.block(&clause));
        }
        branches
    }

    fn condition(&mut self, clause: &Clause<'_>, scopes: Scopes, out: &mut Out) -> Compiled {
        let (lexicon, key) = (self.lexicon, lower_case(clause.key.raw()));
        let word = lexicon.word(&key);
        if let Some((target, kind)) =
            self.scope_target(clause, (&key, word.map(|it| it.1)), Role::Trigger, scopes)
        {
            return self.connective(Test::Within(target), clause, &[], scopes.entering(kind), out);
        }
        let Some((keyword, word)) = word.filter(|(_, word)| word.is_bound(Role::Trigger)) else {
            let group = lexicon
                .groups
                .get(&*key)
                .ok_or_else(|| self.unknown_keyword(clause, Role::Trigger))?;
            return self.over_group(clause, *group, scopes, out);
        };
        let bindings = (clause, self.bindings_for(clause, word, Role::Trigger)?);
        self.dispatch(bindings, scopes, out, |compiler, binding, scopes, out| {
            compiler.bound_condition(clause, (keyword, binding), scopes, out)
        })
    }

    fn bound_condition(
        &mut self,
        clause: &Clause<'_>,
        (keyword, binding): (KeywordId, &Binding),
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        if let Meaning::Value(property) = binding.meaning {
            return self.comparison(clause, keyword, property, scopes, out);
        }
        if clause.operator == Operator::NotEqual {
            let negation = out.open(Test::Neither, Some(clause));
            let clause = Clause { operator: Operator::Assign, ..*clause };
            self.bound_condition(&clause, (keyword, binding), scopes, out)?;
            out.close(negation);
            return Ok(());
        }
        match binding.meaning {
            Meaning::Stored(ref stored) => {
                return self.stored_condition(clause, stored, scopes, out);
            }
            Meaning::Macro(index) if self.lexicon.macros[index as usize].takes_operator() => {}
            _ => self.only_equals(clause)?,
        }
        match &binding.meaning {
            Meaning::Language(construct) => {
                self.condition_construct(*construct, clause, scopes, out)
            }
            Meaning::Native(test, signature) => {
                let parameters = &self.lexicon.tests[*test as usize].parameters;
                let is_negated = parameters.is_empty() && !self.yes_or_no(clause)?;
                let arguments = self.arguments(clause, signature, parameters, scopes)?;
                Self::negated_if(is_negated, Test::Native(*test, arguments), clause, out);
                Ok(())
            }
            Meaning::Effects(_, source, signature) => {
                self.effect_condition(clause, (binding, source, signature), out)
            }
            Meaning::Macro(index) => self.call_trigger(clause, (*index, binding.kind), scopes, out),
            &Meaning::Iterator(quantifier, list, filter) => {
                self.quantified(clause, (quantifier, list, filter), scopes, out)
            }
            &Meaning::Tally(list, filter, weight) => {
                self.tally(clause, (list, filter, weight), scopes, out)
            }
            &Meaning::Grouping(list) => self.grouping(clause, keyword, list, scopes, out),
            _ => Err(self.unknown_keyword(clause, Role::Trigger)),
        }
    }

    pub(super) fn negated_if(is_negated: bool, test: Test, clause: &Clause<'_>, out: &mut Out) {
        if !is_negated {
            return out.leaf(test, Some(clause));
        }
        let negation = out.open(Test::Neither, Some(clause));
        out.leaf(test, None);
        out.close(negation);
    }

    /// Writes a test whose children are the conditions in the clause's block.
    fn connective(
        &mut self,
        test: Test,
        clause: &Clause<'_>,
        own_keys: &[&str],
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let body = Body::of(self.block(clause)?, own_keys);
        let opened = out.open(test, Some(clause));
        self.conditions(&body, scopes, out);
        out.close(opened);
        Ok(())
    }

    fn condition_construct(
        &mut self,
        construct: Construct,
        clause: &Clause<'_>,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let test = match construct {
            Construct::And => return self.connective(Test::All, clause, &[], scopes, out),
            Construct::Or => return self.connective(Test::Any, clause, &[], scopes, out),
            Construct::Not => return self.connective(Test::Neither, clause, &[], scopes, out),
            Construct::Wrapper => {
                let block = self.block(clause)?;
                let text = block.get("tooltip").map(|it| Clause { value: it.value(), ..*clause });
                let all = out.open(Test::All, Some(&text.unwrap_or(*clause)));
                self.conditions(&Body::of(block, &["tooltip"]), scopes, out);
                out.close(all);
                return Ok(());
            }
            Construct::CountTrue => return self.count_true(clause, scopes, out),
            Construct::Switch => return self.condition_switch(clause, scopes, out),
            Construct::Scratch => return self.scratch(clause, scopes, out),
            Construct::Always => Test::Always(self.yes_or_no(clause)?),
            Construct::CheckVariable => self.variable_check(clause, Comparison::AtLeast, scopes)?,
            Construct::VariableEquals => self.variable_check(clause, Comparison::Equal, scopes)?,
            Construct::ModifierValue => self.modifier_check(clause, scopes)?,
            Construct::HasTarget => Test::IsSomebody(Target::Saved(self.name(clause)?)),
            Construct::HasGlobalTarget => {
                let name = self.name(clause)?;
                Test::Holds(Box::new(self.global_target(Some(name))), 0)
            }
            _ => return Err(self.unknown_keyword(clause, Role::Trigger)),
        };
        out.leaf(test, Some(clause));
        Ok(())
    }

    fn comparison(
        &mut self,
        clause: &Clause<'_>,
        keyword: KeywordId,
        property: PropertyId,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let sort = self.lexicon.properties[property as usize].sort;
        let comparison = self.comparison_of(clause, sort, Comparison::AtLeast)?;
        let like = self.lexicon.likes.get(&property).and_then(|it| self.lexicon.word(it));
        let operand = self.operand(clause, sort, Some(like.map_or(keyword, |it| it.0)), scopes)?;
        let constant = match operand {
            Operand::Constant(datum) => datum,
            Operand::Target(Target::Fixed(subject), _) => Datum::Subject(subject),
            _ => Datum::Nothing,
        };
        let is_negated = comparison == Comparison::NotEqual;
        let positive = if is_negated { Comparison::Equal } else { comparison };
        let raw = Some(constant.to_raw(sort)).filter(|&raw| raw != crate::script::keywords::ABSENT);
        match raw.and_then(|raw| positive.interval(raw)) {
            Some(interval) => {
                let test = match constant {
                    Datum::Subject(it) if Some(it.kind()) == self.lexicon.faction_kind => {
                        Test::Bears(property, it)
                    }
                    _ => Test::Inside(property, interval),
                };
                Self::negated_if(is_negated, test, clause, out)
            }
            None => {
                let own = Operand::Keyword(Target::This, keyword);
                out.leaf(Test::Compare(Box::new((own, comparison, operand))), Some(clause));
            }
        }
        Ok(())
    }

    fn quantified(
        &mut self,
        clause: &Clause<'_>,
        (quantifier, list, filter): (Quantifier, ListId, Option<u32>),
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let inner = scopes.entering(Some(self.lexicon.lists[list as usize].of));
        let mut body = Body::of(self.block(clause)?, &["type"]);
        let quantifier = if says_all(self.block(clause)?) { Quantifier::All } else { quantifier };
        if quantifier == Quantifier::Any {
            return self.members(Test::Some(list), (clause, &body), filter, inner, out);
        }
        let every = out.open(Test::Every(list), Some(clause));
        let limits = Body::of(std::mem::take(&mut body.limits), &[]);
        if limits.limits.is_empty() && filter.is_none() {
            self.conditions(&body, inner, out);
        } else {
            let branch = out.open(Test::Branch, None);
            self.members(Test::All, (clause, &limits), filter, inner, out)?;
            self.all_of(&body, inner, out);
            out.close(branch);
        }
        out.close(every);
        Ok(())
    }

    /// Writes a test whose children are a list's filter and a body.
    fn members(
        &mut self,
        test: Test,
        (clause, body): (&Clause<'_>, &Body<'_>),
        filter: Option<u32>,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let label = Some(clause).filter(|_| !matches!(test, Test::All));
        let opened = out.open(test, label);
        filter.map_or(Ok(()), |filter| self.call_filter(clause, filter, scopes, out))?;
        self.conditions(body, scopes, out);
        out.close(opened);
        Ok(())
    }

    /// Compiles a group used as a scope. One member must pass, or every member with `type = all`.
    fn over_group(
        &mut self,
        clause: &Clause<'_>,
        list: ListId,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        self.quantified(clause, (Quantifier::Any, list, None), scopes, out)
    }

    fn grouping(
        &mut self,
        clause: &Clause<'_>,
        keyword: KeywordId,
        list: ListId,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        let (Value::Scalar(word), ListSource::SameGroup(property, groups)) =
            (clause.value, &self.lexicon.lists[list as usize].source)
        else {
            return self.over_group(clause, list, scopes, out);
        };
        match self.names.find(word.raw()).and_then(|name| groups.get(&name.0.into())) {
            Some(&group) => out.leaf(Test::InGroup(group), Some(clause)),
            None if self.target(&lower_case(word.raw()), scopes).is_some() => {
                self.comparison(clause, keyword, *property, scopes, out)?;
            }
            None => {
                return Err(self.undefined(clause, &lower_case(clause.name()), Candidates::Groups));
            }
        }
        Ok(())
    }

    /// Opens a test that compares a count with the number under `key`.
    fn open_tally(
        &mut self,
        clause: &Clause<'_>,
        key: &str,
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled<usize> {
        let amount = self.required(clause, key)?;
        let comparison = self.comparison_of(&amount, Sort::Number, Comparison::AtLeast)?;
        let amount = self.operand(&amount, Sort::Number, None, scopes)?;
        Ok(out.open(Test::Tally(comparison, amount), Some(clause)))
    }

    fn tally(
        &mut self,
        clause: &Clause<'_>,
        (list, filter, weight): (ListId, Option<u32>, Option<KeywordId>),
        scopes: Scopes,
        out: &mut Out,
    ) -> Compiled {
        // `value = KEY` asks for an amount that the game would work out from that key of the block.
        let block = self.block(clause)?;
        let key = block.get("value").and_then(|it| block.get(it.value().scalar()?.raw()));
        if let Some(part) = key.and_then(Clause::of).filter(|it| it.value.scalar().is_some()) {
            return Err(self.unknown_key(&part, clause.name(), None));
        }
        let tally = self.open_tally(clause, "value", scopes, out)?;
        let inner = scopes.entering(Some(self.lexicon.lists[list as usize].of));
        let body = Body::of(block, &["value"]);
        self.members(Test::Count(list, weight), (clause, &body), filter, inner, out)?;
        out.close(tally);
        Ok(())
    }

    fn count_true(&mut self, clause: &Clause<'_>, scopes: Scopes, out: &mut Out) -> Compiled {
        let tally = self.open_tally(clause, "amount", scopes, out)?;
        let (lexicon, body) = (self.lexicon, Body::of(self.block(clause)?, &["amount", "desc"]));
        self.limits(&body.limits, scopes, out);
        for statement in &body.statements {
            let counted = Clause::of(statement.first()).and_then(|part| {
                let bindings = lexicon.word(&lower_case(part.key.raw()))?.1.bindings(Role::Trigger);
                let is_all =
                    |it: &Binding| matches!(it.meaning, Meaning::Iterator(Quantifier::All, ..));
                let reachable =
                    scopes.this.into_iter().flat_map(|this| lexicon.reachable_from(this));
                let mut nearest =
                    reachable.filter_map(|kind| bindings.iter().find(|it| it.kind == Some(kind)));
                Some((part, nearest.next().or(bindings.first()).filter(|it| is_all(it))?))
            });
            let Some((part, &Binding { meaning: Meaning::Iterator(_, list, filter), .. })) =
                counted
            else {
                self.condition_statement(statement, scopes, out);
                continue;
            };
            let inner = scopes.entering(Some(lexicon.lists[list as usize].of));
            let body = Body::of(self.block(&part)?, &[]);
            self.nested(&part, |it| {
                it.members(Test::Count(list, None), (&part, &body), filter, inner, out)
            })?;
        }
        out.close(tally);
        Ok(())
    }

    /// Each case of a `trigger_switch`: the condition that picks it, and its own clause.
    pub(super) fn cases<'d>(&mut self, clause: &Clause<'d>) -> Compiled<Vec<[Clause<'d>; 2]>> {
        let on = self.required(clause, "on_trigger")?;
        let key = on.value.scalar().ok_or_else(|| self.expected(&on, "a keyword"))?;
        let mut cases = Vec::new();
        for entry in self.block(clause)?.entries().filter(|entry| !entry.has_key("on_trigger")) {
            match Clause::of(entry) {
                Some(case) => {
                    cases.push([Clause { key, value: Value::Scalar(case.key), ..on }, case])
                }
                None => self.stray(entry),
            }
        }
        Ok(cases)
    }

    fn condition_switch(&mut self, clause: &Clause<'_>, scopes: Scopes, out: &mut Out) -> Compiled {
        let cases = self.cases(clause)?;
        let branch = out.open(Test::Branch, Some(clause));
        for [limit, case] in cases {
            self.condition_or_placeholder(&limit, scopes, out);
            self.connective(Test::All, &case, &[], scopes, out)?;
        }
        out.close(branch);
        Ok(())
    }
}
