//! Finds the scripts that test state which nothing can set. Such a test always has the same answer.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::bytecode::{
    Act, Change, Comparison, FactQuery, Instruction, Interval, ListId, Operand, PropertyId,
};
use super::bytecode::{
    Routine, Script, TableId, Target, Test, Trigger, Weight, children, labelled_children,
};
use super::definitions::{Definitions, Origin};
use super::keywords::{ABSENT, Sort};
use super::lexicon::{Lexicon, ListSource, PropertySource, Shape};
use super::report::Dormant;
use super::state::{Datum, Name};
use super::{Scripts, Truth};
use crate::num::name_hash;

/// The most clauses that are named for one script.
const CLAUSES_NAMED: usize = 8;

/// A table, or `None` for variables, and a name in it.
type Place = (Option<TableId>, Option<Name>);

/// All that some loaded effect writes.
#[derive(Clone, Default)]
pub(super) struct Writes {
    /// Each place that is written under a constant name, or with `None` under a name that is worked out.
    places: HashSet<Place>,
    tables: HashSet<Option<TableId>>,
    templates: HashSet<u64>,
    /// The addresses of the routines that have been read.
    seen: HashSet<usize>,
}

fn constant_name(operand: &Operand) -> Option<Name> {
    if let Operand::Constant(Datum::Name(name)) = *operand { Some(name) } else { None }
}

impl Writes {
    /// The writes of scripts that will not outlast the load.
    pub fn of<'s>(lexicon: &Lexicon, scripts: impl Iterator<Item = &'s Script>) -> Self {
        let mut writes = Self::default();
        scripts.for_each(|script| writes.add(lexicon, script));
        Self { seen: HashSet::new(), ..writes }
    }

    fn add(&mut self, lexicon: &Lexicon, script: &Script) {
        if !self.seen.insert(Arc::as_ptr(script).addr()) {
            return;
        }
        for instruction in &script.code {
            match &instruction.op {
                Act::Call(routine) => self.add(lexicon, routine),
                Act::AddEffect(_, key, _) => _ = self.templates.insert(key.0.hash),
                Act::Store(store, _) if !matches!(store.1, Change::Remove) => {
                    let (query, table) =
                        (&store.0, store.0.table.map(|it| &lexicon.tables[it as usize]));
                    // A single name is told apart by its value, and other state by its key.
                    let name = match (&query.name, &store.1) {
                        (Some(name), _) => constant_name(name),
                        (None, Change::Calculate(_, value)) => constant_name(value),
                        (None, _) => None,
                    };
                    let means_all =
                        table.and_then(|it| it.all).is_some_and(|it| Some(it.0) == name);
                    self.places.insert((query.table, name.filter(|_| !means_all)));
                    self.tables.insert(query.table);
                }
                _ => {}
            }
        }
    }

    fn has(&self, (table, name): Place) -> bool {
        match name {
            Some(_) => self.places.contains(&(table, name)) || self.places.contains(&(table, None)),
            None => self.tables.contains(&table),
        }
    }
}

/// What a condition always comes to, if it never varies, and the clauses in it that test unset state.
type Finding = (Truth, BTreeSet<String>);

struct Search<'a> {
    lexicon: &'a Lexicon,
    definitions: &'a Definitions,
    writes: Writes,
    /// By the routine's address.
    found: HashMap<usize, Rc<Finding>>,
}

fn merge(into: &mut BTreeSet<String>, from: &BTreeSet<String>) {
    into.extend(from.iter().take(CLAUSES_NAMED.saturating_sub(into.len())).cloned());
}

impl Search<'_> {
    fn is_unset(&self, table: TableId) -> bool {
        !self.writes.has((Some(table), None))
            && self.lexicon.own.seats.is_none_or(|it| it.0 != table)
    }

    fn is_empty(&self, list: ListId) -> bool {
        matches!(self.lexicon.lists[list as usize].source, ListSource::Partners(it) | ListSource::Holders(it) if self.is_unset(it))
    }

    /// The answer of a comparison with a property that cannot come to hold, or that never leaves its blank start.
    fn property(&self, id: PropertyId, wanted: Interval) -> Option<bool> {
        let property = &self.lexicon.properties[id as usize];
        let blank = match property.source {
            PropertySource::Stored(table) => {
                let default = self.lexicon.tables[table as usize].default.to_raw(property.sort);
                let name = (property.sort == Sort::Name).then_some(Name(wanted.low as u32));
                let is_set = !self.is_unset(table)
                    && (name.is_none() || self.writes.has((Some(table), name)));
                // A default that the declaration gives is a start, as history is.
                let is_declared = wanted.contains(default) && default != 0;
                (!is_set && !is_declared).then_some(default)?
            }
            PropertySource::Facts(table) | PropertySource::Total(table) => {
                self.is_unset(table).then_some(0)?
            }
            PropertySource::Highest(table) => self.is_unset(table).then_some(ABSENT)?,
            PropertySource::Members(list) => self.is_empty(list).then_some(0)?,
            PropertySource::First(list) => self.is_empty(list).then_some(ABSENT)?,
            PropertySource::Via(_, inner, _) => return self.property(inner, wanted),
            _ => return None,
        };
        Some(wanted.contains(blank))
    }

    fn is_never_written(&self, query: &FactQuery) -> bool {
        !self.writes.has((query.table, query.name.as_ref().and_then(constant_name)))
    }

    /// The answer of a test with no children, if unset state fixes it.
    fn leaf(&self, test: &Test) -> Option<bool> {
        match *test {
            Test::Inside(property, interval) => self.property(property, interval),
            Test::Bears(property, named) => self.property(property, Interval::of_subject(named)),
            Test::Flag(table, key) => {
                (!self.writes.has((Some(table), Some(key.name)))).then_some(false)
            }
            Test::Holds(ref query, _) => self.is_never_written(query).then_some(false),
            Test::Compare(ref parts) => {
                let (Operand::Fact(query), comparison, Operand::Constant(wanted)) = &**parts else {
                    return None;
                };
                let (table, zero) = (
                    query.table.map(|it| &self.lexicon.tables[it as usize]),
                    Datum::Number(0.into()),
                );
                let default = table.map_or(zero, |it| it.default);
                let holds = comparison.holds(default, *wanted);
                let has_additions =
                    table.and_then(|it| it.plus).is_some_and(|it| !self.is_unset(it));
                let is_declared =
                    holds && default != zero && table.is_some_and(|it| it.shape != Shape::Name);
                (self.is_never_written(query) && !has_additions && !is_declared).then_some(holds)
            }
            Test::Affected(_, ref key, _) => {
                let Definitions { controlled, given_by_rules, .. } = self.definitions;
                let is_given =
                    controlled.contains_key(&*key.0) || given_by_rules.contains(&name_hash(&key.0));
                (!is_given && !self.writes.templates.contains(&key.0.hash)).then_some(false)
            }
            _ => None,
        }
    }

    fn trigger(&mut self, routine: &Trigger) -> Rc<Finding> {
        self.once(routine, |search| {
            let mut clauses = BTreeSet::new();
            (search.clause(&routine.code, &routine.lines(), &mut clauses), clauses)
        })
    }

    fn once<Op>(
        &mut self,
        routine: &Arc<Routine<Op>>,
        work: impl FnOnce(&mut Self) -> Finding,
    ) -> Rc<Finding> {
        let address = Arc::as_ptr(routine).addr();
        if !self.found.contains_key(&address) {
            let finding = Rc::new(work(self));
            self.found.insert(address, finding);
        }
        self.found[&address].clone()
    }

    /// What a clause always comes to. `Unknown` means that it varies, or that the script itself fixes it.
    fn clause(
        &mut self,
        code: &[Instruction<Test>],
        labels: &[&str],
        clauses: &mut BTreeSet<String>,
    ) -> Truth {
        let mut inner = BTreeSet::new();
        let answers = Vec::from_iter(
            labelled_children(code, labels).map(|it| self.clause(it.0, it.1, &mut inner)),
        );
        let all = answers.iter().copied().min().unwrap_or(Truth::Yes);
        let any = answers.iter().copied().max().unwrap_or(Truth::No);
        let no_if = |is_so: bool| if is_so { Truth::No } else { Truth::Unknown };
        let (truth, is_cause) = match code[0].op {
            Test::All | Test::As(_) => (all, false),
            Test::Any => (any, false),
            Test::Neither => (!any, false),
            Test::Call(ref routine) => {
                let found = self.trigger(routine);
                // A declared keyword may look at state that is never set, as long as its answer varies.
                if !routine.is_keyword {
                    merge(&mut inner, &found.1);
                }
                (found.0, routine.is_keyword && found.0 != Truth::Unknown)
            }
            Test::Some(list) | Test::Count(list, _) if self.is_empty(list) => (Truth::No, true),
            Test::Within(Target::Keyword(link)) if self.leads_nowhere(link) => (Truth::No, true),
            Test::Some(_) | Test::Count(..) | Test::Within(_) => (no_if(all == Truth::No), false),
            Test::Tally(Comparison::AtLeast, Operand::Constant(least)) => (
                no_if(
                    least.number().raw() > 0 && children(code).next().is_some() && any == Truth::No,
                ),
                false,
            ),
            ref test => self.leaf(test).map_or((Truth::Unknown, false), |it| (it.into(), true)),
        };
        // The compiler's own instructions have no label, and leave the naming to their parent.
        if (is_cause || inner.remove("")) && clauses.len() < CLAUSES_NAMED {
            clauses.insert(labels[0].into());
        }
        merge(clauses, &inner);
        truth
    }

    fn leads_nowhere(&self, link: u32) -> bool {
        let mut properties = self.lexicon.words[link as usize].properties.iter().flatten();
        properties.all(|&it| matches!(self.lexicon.properties[it as usize].source, PropertySource::First(list) if self.is_empty(list)))
    }

    fn script(&mut self, routine: &Script) -> Rc<Finding> {
        self.once(routine, |search| {
            let mut clauses = BTreeSet::new();
            for instruction in &routine.code {
                match &instruction.op {
                    Act::Call(called) if !called.is_keyword => {
                        merge(&mut clauses, &search.script(called).1)
                    }
                    Act::Case(Some(limit)) | Act::While(limit) | Act::Each(_, Some(limit), _) => {
                        merge(&mut clauses, &search.trigger(limit).1);
                    }
                    Act::WeightedCase(weight) => weight
                        .factors
                        .iter()
                        .for_each(|it| merge(&mut clauses, &search.trigger(&it.1).1)),
                    _ => {}
                }
            }
            (Truth::Unknown, clauses)
        })
    }

    fn definition(&mut self, parts: &Parts<'_>) -> (BTreeSet<String>, bool) {
        let (mut clauses, mut can_run) = (BTreeSet::new(), true);
        for found in parts.required.iter().map(|it| self.trigger(it)) {
            can_run &= found.0 != Truth::No;
            merge(&mut clauses, &found.1);
        }
        parts.others.iter().for_each(|it| merge(&mut clauses, &self.trigger(it).1));
        parts.scripts.iter().for_each(|it| merge(&mut clauses, &self.script(it).1));
        (clauses, can_run)
    }
}

/// The code of one definition.
struct Parts<'a> {
    /// What it is listed as, or `None` if it only counts for what it writes.
    sort: Option<&'static str>,
    origin: &'a Origin,
    /// The conditions without which it does not run.
    required: Vec<&'a Trigger>,
    others: Vec<&'a Trigger>,
    scripts: Vec<&'a Script>,
}

fn factors(weight: &Weight) -> impl Iterator<Item = &Trigger> {
    weight.factors.iter().map(|it| &it.1)
}

impl Definitions {
    fn parts(&self) -> Vec<Parts<'_>> {
        let events = self.events.all.iter().map(|it| {
            let timing = it.polling.iter().flat_map(|it| &it.half_life).flat_map(factors);
            let of_options =
                it.options.iter().flat_map(|it| it.trigger.iter().chain(factors(&it.weight)));
            Parts {
                sort: (!it.is_rule).then_some("event"),
                origin: &it.origin,
                required: it.trigger.iter().collect(),
                others: timing.chain(of_options).collect(),
                scripts: it
                    .immediate
                    .iter()
                    .chain(it.options.iter().map(|it| &it.effect))
                    .chain(&it.after)
                    .collect(),
            }
        });
        let decisions =
            self.decisions.all.iter().chain(&self.entity_decisions.all).map(|it| Parts {
                sort: Some("decision"),
                origin: &it.origin,
                required: it.potential.iter().chain(&it.allow).collect(),
                others: factors(&it.weight).collect(),
                scripts: it.effect.iter().collect(),
            });
        let writer = |origin, scripts| Parts {
            sort: None,
            origin,
            required: Vec::new(),
            others: Vec::new(),
            scripts,
        };
        let effects = self
            .effects
            .all
            .iter()
            .map(|it| writer(&it.origin, it.on_start.iter().chain(&it.on_end).collect()));
        let actions = self.on_actions.all.iter().map(|it| writer(&it.origin, vec![&it.effect]));
        events.chain(decisions).chain(effects).chain(actions).collect()
    }
}

impl Scripts {
    pub(super) fn dormant(&self) -> Vec<Dormant> {
        let (lexicon, definitions, mut writes) =
            (&self.lexicon, &self.definitions, (*self.findings.history_writes).clone());
        let all = definitions.parts();
        all.iter().flat_map(|it| &it.scripts).for_each(|script| writes.add(lexicon, script));
        let mut search = Search { lexicon, definitions, writes, found: HashMap::new() };
        let describe = |parts: &Parts<'_>| {
            let (sort, (mut clauses, can_run)) = (parts.sort?, search.definition(parts));
            clauses.remove("");
            let Origin { title, file, position, .. } = parts.origin;
            let (name, place) = (title.split('`').nth(1)?.into(), format!("{file}:{}", position.0));
            (!clauses.is_empty()).then_some(Dormant { sort, name, place, clauses, can_run })
        };
        all.iter().filter_map(describe).collect()
    }
}
