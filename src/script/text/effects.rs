//! Effects as sentences. Limits are tested as things stand, before any of the effects has run.

use std::ops::ControlFlow;

use super::wording::{Written, capitalised, in_words, rounded};
use super::{Place, Sentence, Writer};
use crate::modifiers::{Operation, Templates};
use crate::num::{Decimal, name_hash};
use crate::script::bytecode::{
    Act, Instruction, ListId, Script, Test, Trigger, children, labelled_children,
};
use crate::script::compile::Scopes;
use crate::script::evaluate::Machine;
use crate::script::lexicon::{Class, Role};
use crate::script::state::{Datum, Name, Subject};
use crate::script::{Document, Truth, limits};

type Statement<'c> = (&'c [Instruction<Act>], &'c [&'c str]);

const PERCENT: Decimal = Decimal::from_int(100);

impl Writer<'_, '_> {
    /// A sentence for each thing that an effect would do for the root.
    pub fn consequences(&mut self, script: &Script) -> Vec<Sentence> {
        self.script(script, self.top())
    }

    fn script(&mut self, script: &Script, place: Place) -> Vec<Sentence> {
        self.statement((&script.code, &script.lines()), place)
    }

    fn in_order(&mut self, (code, labels): Statement<'_>, place: Place) -> Vec<Sentence> {
        labelled_children(code, labels).flat_map(|it| self.statement(it, place)).collect()
    }

    fn statement(
        &mut self,
        statement @ (code, labels): Statement<'_>,
        place: Place,
    ) -> Vec<Sentence> {
        if let Err(end) = self.spend() {
            return end;
        }
        let (reader, written) = (self.reader, Written::of(labels[0]));
        let line = |text: String| {
            Vec::from_iter((!text.trim().is_empty()).then(|| Sentence::new(text.trim())))
        };
        match code[0].op {
            Act::Sequence | Act::Case(_) | Act::WeightedCase(_) => self.in_order(statement, place),
            Act::Hidden | Act::FireOneOf(_) => Vec::new(),
            Act::Text(ref key) => line(self.text_at(key, place)),
            Act::Shown(ref source) => self.shown(source, place),
            Act::Branch => self.cases(statement, place),
            Act::While(ref limit) => {
                let (condition, body) =
                    (self.condition(limit, place, false), self.in_order(statement, place));
                let condition = if body.is_empty() { Vec::new() } else { condition };
                [
                    Sentence::heading("While", None, condition),
                    Sentence::heading("Again and again", None, body),
                ]
                .concat()
            }
            Act::Within(target) => {
                let inner = place
                    .and_then(|it| Some(it.entering(reader.target(target, it, &self.context)?)));
                let inner = inner.filter(|it| it.this != Subject::NOBODY);
                let parts = self.in_order(statement, inner);
                let is_same =
                    inner.zip(place).is_some_and(|(inner, outer)| inner.this == outer.this);
                if is_same {
                    parts
                } else {
                    Sentence::heading(self.scope_heading(&written, inner), None, parts)
                }
            }
            Act::As(kind) => self.in_order(
                statement,
                place.and_then(|it| Machine::new(reader, &self.context).enter(&Test::As(kind), it)),
            ),
            Act::Each(list, ref limit, most) => {
                self.each(statement, &written, (list, limit.as_ref(), most), place)
            }
            Act::Chance(ref chance) => {
                let chance = reader.operand(
                    chance,
                    place.or(self.top()).expect("there is a root"),
                    &self.context,
                );
                Sentence::heading(
                    format!("With a chance of {}%", self.name_of(chance)),
                    None,
                    self.in_order(statement, place),
                )
            }
            Act::RandomList => self.outcomes(statement, place),
            Act::SaveTarget(name) => {
                self.context.targets.retain(|it| it.0 != name);
                self.context.targets.extend(place.map(|it| (name, it.this)));
                Vec::new()
            }
            Act::Fire(_, event, ticks, _) => {
                line(self.announcement(event, ticks).unwrap_or_default())
            }
            Act::Call(ref routine) if self.is_spelt_out(&written, place) => {
                self.script(routine, place)
            }
            _ if labels[0].is_empty()
                || written.get("hidden") == Some("yes")
                    && matches!(code[0].op, Act::AddEffect(..)) =>
            {
                Vec::new()
            }
            Act::AddEffect(_, ref key, ticks) => {
                let text = self.sentence(&written, Role::Effect, place, false)
                    + &self.duration(" for ", ticks.unwrap_or(0));
                vec![Sentence { parts: self.modifiers(&key.0), ..Sentence::new(text) }]
            }
            _ => line(self.sentence(&written, Role::Effect, place, false)),
        }
    }

    /// Whether a keyword that is made of others has no wording of its own.
    fn is_spelt_out(&self, written: &Written, place: Place) -> bool {
        let binding = self.binding(written, Role::Effect, place);
        binding.is_none_or(|it| it.class != Class::Cosmetic)
            && self.given_wording(written, Role::Effect, binding).is_none()
    }

    fn shown(&mut self, source: &str, place: Place) -> Vec<Sentence> {
        // Compiling costs far more than reading an instruction.
        self.steps = self.steps.saturating_sub(limits::TOOLTIP_STEPS / 50).max(1);
        let (document, _) = Document::parse_text("", source.into());
        let scopes = Scopes::within(place.map(|it| it.this.kind()));
        let script =
            self.reader.compile_for_text(|compiler| compiler.script(document.root(), scopes));
        script.map(|it| self.script(&it, place)).unwrap_or_default()
    }

    fn cases(&mut self, (code, labels): Statement<'_>, place: Place) -> Vec<Sentence> {
        let mut sentences = Vec::new();
        for case in labelled_children(code, labels) {
            let Act::Case(limit) = &case.0[0].op else { continue };
            let is_for_kind =
                limit.as_ref().is_some_and(|it| matches!(it.code[0].op, Test::IsKind(_)));
            let truth = limit.as_ref().map_or(Some(Truth::Yes), |it| self.truth(&it.code, place));
            match truth.or(is_for_kind.then_some(Truth::Yes)) {
                Some(Truth::No) => {}
                Some(Truth::Yes) if sentences.is_empty() => return self.in_order(case, place),
                truth => {
                    let condition = limit
                        .as_ref()
                        .map(|it| self.condition(it, place, false))
                        .unwrap_or_default();
                    let then = self.in_order(case, place);
                    sentences.extend(Self::conditional(condition, then, sentences.is_empty()));
                    if truth == Some(Truth::Yes) {
                        break;
                    }
                }
            }
        }
        sentences
    }

    /// The members that pass a limit, if all of them are known.
    fn passing(&self, list: ListId, limit: Option<&Trigger>, place: Place) -> Option<Vec<Subject>> {
        let (frame, mut passing, mut is_known) = (place?, Vec::new(), true);
        self.reader.members(list, frame.this, &mut |member| {
            let truth = limit
                .map_or(Some(Truth::Yes), |it| self.truth(&it.code, Some(frame.entering(member))));
            passing.extend((truth == Some(Truth::Yes)).then_some(member));
            is_known = truth != Some(Truth::Unknown);
            if is_known { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        is_known.then_some(passing)
    }

    fn each(
        &mut self,
        statement: Statement<'_>,
        written: &Written,
        (list, limit, most): (ListId, Option<&Trigger>, Option<u32>),
        place: Place,
    ) -> Vec<Sentence> {
        let (passing, words) = (self.passing(list, limit, place), in_words(&written.keyword));
        let noun = words.trim_start_matches("every ").trim_start_matches("random ");
        let heading = match (passing.as_deref(), most) {
            (Some([]), _) => return Vec::new(),
            (Some(&[only]), _) => {
                let parts = self.in_order(statement, place.map(|it| it.entering(only)));
                return Sentence::heading(
                    capitalised(&self.name_of(Some(Datum::Subject(only)))),
                    None,
                    parts,
                );
            }
            (_, Some(1)) => format!("A random {noun}"),
            (_, Some(most)) => format!("A random {noun}, up to {most} times"),
            (Some(all), None) => format!(
                "Every {noun}{} ({})",
                if limit.is_some() { " that qualifies" } else { "" },
                all.len()
            ),
            (None, None) => {
                format!("Every {noun}{}", if limit.is_some() { " that qualifies" } else { "" })
            }
        };
        Sentence::heading(heading, None, self.in_order(statement, None))
    }

    fn outcomes(&mut self, (code, labels): Statement<'_>, place: Place) -> Vec<Sentence> {
        let weigh = |case: &[Instruction<Act>]| {
            let Act::WeightedCase(weight) = &case[0].op else { return None };
            let is_known = |it: &(Decimal, Trigger)| {
                matches!(self.truth(&it.1.code, place), Some(Truth::Yes | Truth::No))
            };
            let weighed = |it| Machine::new(self.reader, &self.context).weigh_in(weight, it);
            weight.factors.iter().all(is_known).then(|| place.map_or(weight.base, weighed))
        };
        let weights = Vec::from_iter(children(code).map(weigh));
        let total = weights.iter().copied().sum::<Option<Decimal>>().filter(|it| it.raw() > 0);
        let mut cases = Vec::new();
        for (case, weight) in labelled_children(code, labels)
            .zip(weights)
            .filter(|it| it.1.is_none_or(|it| it.raw() > 0))
        {
            let chance = weight.zip(total).map(|(weight, total)| {
                format!("With a chance of {}%", rounded(weight * PERCENT / total))
            });
            cases.extend(Sentence::heading(
                chance.unwrap_or("Perhaps".into()),
                None,
                self.in_order(case, place),
            ));
        }
        Sentence::heading("At most one of these", None, cases)
    }

    fn announcement(&self, event: Name, ticks: u32) -> Option<String> {
        let event = self.reader.scripts.definitions.events.get(event).filter(|it| !it.is_hidden)?;
        let title = event
            .titles
            .iter()
            .find(|it| it.0.is_none())
            .map(|it| format!("The event “{}”", self.text(&it.1)));
        Some(format!(
            "{} may follow{}",
            title.as_deref().unwrap_or("An event"),
            self.duration(" in ", ticks)
        ))
    }

    /// So many ticks in years or days, after `lead`. Empty for none.
    fn duration(&self, lead: &str, ticks: u32) -> String {
        let calendar = &self.reader.schema.calendar;
        let (days, year) = (ticks / calendar.ticks_in(1).max(1), calendar.year_days());
        let (count, unit) = if days % year == 0 { (days / year, "year") } else { (days, "day") };
        if count == 0 {
            String::new()
        } else {
            format!("{lead}{count} {unit}{}", if count == 1 { "" } else { "s" })
        }
    }

    /// What a template does to the modifiers that rules read. One whose base is 1 is a factor.
    pub fn modifiers(&self, template: &str) -> Vec<Sentence> {
        let template = self.reader.content::<Templates>().get(name_hash(template));
        let read = template
            .into_iter()
            .flat_map(|it| &it.entries)
            .filter(|it| !it.modifier.name.is_empty());
        read.map(|entry| {
            let is_share =
                entry.operation == Operation::Multiply || entry.modifier.base == Decimal::ONE;
            let (amount, unit) =
                if is_share { (entry.amount * PERCENT, "%") } else { (entry.amount, "") };
            let sign = if amount.raw() > 0 { "+" } else { "" };
            Sentence::new(format!(
                "{} {sign}{}{unit}",
                self.title(entry.modifier.name),
                rounded(amount)
            ))
        })
        .collect()
    }
}
