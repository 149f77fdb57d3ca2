//! Conditions as sentences.

use super::wording::{Written, capitalised, in_words, rounded};
use super::{Place, Sentence, Writer};
use crate::script::Truth;
use crate::script::bytecode::{Instruction, Test, Trigger, labelled_children};
use crate::script::evaluate::Machine;
use crate::script::keywords::Sort;
use crate::script::lexicon::{Class, Role};
use crate::script::state::{Datum, Subject};

/// Some code, with the labels from its first instruction's on.
type Clause<'c> = (&'c [Instruction<Test>], &'c [&'c str]);

impl Writer<'_, '_> {
    /// A sentence for each thing that a condition requires of the root.
    pub fn requirements(&mut self, trigger: &Trigger) -> Vec<Sentence> {
        self.condition(trigger, self.top(), false)
    }

    pub(super) fn condition(
        &mut self,
        trigger: &Trigger,
        place: Place,
        is_negated: bool,
    ) -> Vec<Sentence> {
        self.clause((&trigger.code, &trigger.lines()), place, is_negated)
    }

    pub(super) fn truth(&self, code: &[Instruction<Test>], place: Place) -> Option<Truth> {
        place.map(|frame| Machine::new(self.reader, &self.context).test(code, frame))
    }

    fn clause(
        &mut self,
        clause @ (code, labels): Clause<'_>,
        place: Place,
        is_negated: bool,
    ) -> Vec<Sentence> {
        if let Err(end) = self.spend() {
            return end;
        }
        let (written, op) = (Written::of(labels[0]), &code[0].op);
        let truth = self.truth(code, place.filter(|_| !matches!(op, Test::Count(..))));
        let truth = truth.map(|it| if is_negated { !it } else { it });
        let binding = self.binding(&written, Role::Trigger, place);
        let is_scripted = binding.is_some_and(|it| it.class == Class::Scripted)
            && self.given_wording(&written, Role::Trigger, binding).is_none();
        let is_keyword = labels[0].contains(' ') && !is_scripted;
        let line = |text| {
            Vec::from_iter(
                Some(Sentence { truth, ..Sentence::new(text) }).filter(|it| !it.text.is_empty()),
            )
        };
        match op {
            _ if written.keyword == "hidden_trigger" => Vec::new(),
            _ if let ("custom_trigger_tooltip", Some(key)) =
                (&*written.keyword, written.get("value")) =>
            {
                let text = self.text_at(key, place);
                line(if is_negated { format!("Not: {text}") } else { text })
            }
            Test::Branch => self.branches(clause, place, is_negated),
            Test::Always(holds) => {
                Vec::from_iter(line("Never".into()).into_iter().filter(|_| *holds == is_negated))
            }
            _ if is_keyword => line(
                self.sentence(&written, Role::Trigger, place, is_negated)
                    + &self.finding(clause, &written, place, is_negated),
            ),
            Test::Call(routine) => self.condition(routine, place, is_negated),
            Test::All => self.joined(clause, place, [is_negated, is_negated], truth),
            Test::Any => self.joined(clause, place, [!is_negated, is_negated], truth),
            Test::Neither => self.joined(clause, place, [is_negated, !is_negated], truth),
            Test::Within(_) | Test::As(_) => {
                let inner =
                    place.and_then(|it| Machine::new(self.reader, &self.context).enter(op, it));
                let inner = inner.filter(|it| it.this != Subject::NOBODY);
                let parts = self.joined(clause, inner, [is_negated, is_negated], truth);
                if labels[0].is_empty() {
                    parts
                } else {
                    Sentence::heading(self.scope_heading(&written, inner), truth, parts)
                }
            }
            Test::Some(_) | Test::Every(_) | Test::Count(..) => {
                let (words, parts) =
                    (in_words(&written.keyword), self.joined(clause, None, [false; 2], None));
                let (some, every) = (words.strip_prefix("any "), words.strip_prefix("all "));
                let heading = match (op, is_negated, some.or(every).unwrap_or(&words)) {
                    (Test::Some(_), false, noun) => format!("Some {noun}"),
                    (Test::Some(_), true, noun) => format!("No {noun}"),
                    (Test::Every(_), false, noun) => format!("Every {noun}"),
                    (Test::Every(_), true, noun) => format!("Not every {noun}"),
                    (.., noun) => capitalised(noun),
                };
                if parts.is_empty() {
                    line(heading)
                } else {
                    Sentence::heading(heading, truth, parts)
                }
            }
            Test::Tally(_, amount) => {
                let least = place.and_then(|it| self.reader.operand(amount, it, &self.context));
                let least = if let crate::script::bytecode::Operand::Constant(it) = amount {
                    Some(*it)
                } else {
                    least
                };
                let counted = place
                    .map(|it| Machine::new(self.reader, &self.context).count(code, it))
                    .filter(|it| it.0 == it.1);
                let now = counted.map(|it| format!(" (now {})", rounded(it.0))).unwrap_or_default();
                let heading = capitalised(&format!(
                    "{} {} of these{now}",
                    written.bound(is_negated),
                    self.name_of(least)
                ));
                let parts = labelled_children(code, labels)
                    .flat_map(|it| self.clause(it, place, false))
                    .collect();
                Sentence::heading(heading, truth, parts)
            }
            Test::Scratch => line("Meet a calculated condition".into()),
            _ => Vec::new(),
        }
    }

    pub(super) fn scope_heading(&self, written: &Written, inner: Place) -> String {
        let unnamed = || {
            in_words(written.keyword.trim_start_matches("event_target:").trim_end_matches("_scope"))
        };
        capitalised(&inner.map_or_else(unnamed, |it| self.name_of(Some(Datum::Subject(it.this)))))
    }

    /// The children of a clause, of which one or all must hold, each perhaps turned round.
    fn joined(
        &mut self,
        (code, labels): Clause<'_>,
        place: Place,
        [needs_one, is_negated]: [bool; 2],
        truth: Option<Truth>,
    ) -> Vec<Sentence> {
        let each = Vec::from_iter(
            labelled_children(code, labels).map(|it| (self.clause(it, place, is_negated), it.0)),
        );
        if !needs_one || each.len() < 2 {
            return each.into_iter().flat_map(|it| it.0).collect();
        }
        let as_one = |(parts, code): (Vec<Sentence>, &[Instruction<Test>])| match parts.len() {
            0 | 1 => parts,
            _ => Sentence::heading(
                "All of these",
                self.truth(code, place).map(|it| if is_negated { !it } else { it }),
                parts,
            ),
        };
        Sentence::heading("One of these", truth, each.into_iter().flat_map(as_one).collect())
    }

    /// The branch that applies, or each that may if a limit is not known.
    fn branches(
        &mut self,
        (code, labels): Clause<'_>,
        place: Place,
        is_negated: bool,
    ) -> Vec<Sentence> {
        let (mut parts, mut sentences) = (labelled_children(code, labels), Vec::new());
        while let Some((limit, body)) = parts.next().zip(parts.next()) {
            // Each arm of a branch on the scope's kind says the same.
            let is_for_kind = matches!(limit.0[0].op, Test::IsKind(_));
            match self.truth(limit.0, place).or(is_for_kind.then_some(Truth::Yes)) {
                Some(Truth::No) => {}
                Some(Truth::Yes) if sentences.is_empty() => {
                    return self.clause(body, place, is_negated);
                }
                truth => {
                    let (condition, then) =
                        (self.clause(limit, place, false), self.clause(body, place, is_negated));
                    sentences.extend(Self::conditional(condition, then, sentences.is_empty()));
                    if truth == Some(Truth::Yes) {
                        break;
                    }
                }
            }
        }
        sentences
    }

    /// "If" and "Then", or "Otherwise" for a last branch. A branch with nothing to show gets no lines.
    pub(super) fn conditional(
        condition: Vec<Sentence>,
        then: Vec<Sentence>,
        is_first: bool,
    ) -> Vec<Sentence> {
        match (&condition[..], is_first) {
            _ if then.is_empty() => then,
            ([], true) => Sentence::heading("Perhaps", None, then),
            ([], false) => Sentence::heading("Otherwise", None, then),
            _ => [
                Sentence::heading(if is_first { "If" } else { "Or else if" }, None, condition),
                Sentence::heading("Then", None, then),
            ]
            .concat(),
        }
    }

    /// How things stand, in brackets, for a requirement that is known not to be met.
    fn finding(
        &self,
        (code, _): Clause<'_>,
        written: &Written,
        place: Place,
        is_negated: bool,
    ) -> String {
        let Some(frame) = place.filter(|_| self.truth(code, place) == Some(is_negated.into()))
        else {
            return String::new();
        };
        let lexicon = &self.reader.scripts.lexicon;
        let now = match code[code.len() - 1].op {
            Test::Inside(id, _) | Test::Bears(id, _)
                if lexicon.properties[id as usize].sort != Sort::YesOrNo =>
            {
                self.reader
                    .property(id, frame.this)
                    .map(|raw| Datum::from_raw(lexicon.properties[id as usize].sort, raw))
            }
            Test::Compare(ref parts) => self.reader.operand(&parts.0, frame, &self.context),
            _ => None,
        };
        if let Some(now) = now.filter(|&it| it != Datum::Nothing) {
            return format!(" (now {})", self.name_of(Some(now)));
        }
        let is_own =
            frame.this == self.context.root && Some(frame.this.kind()) == lexicon.faction_kind;
        let is_so = is_negated != written.is_inverted();
        let plain = self.sentence(written, Role::Trigger, place, written.is_inverted());
        let verb = match (plain.split(' ').next(), is_own) {
            (Some("Be"), true) => "you are",
            (Some("Be"), false) => "it is",
            (Some("Have" | "Own"), true) => "you do",
            (Some("Have" | "Own"), false) => "it does",
            _ => return String::new(),
        };
        format!(" ({verb}{})", if is_so { "" } else { " not" })
    }
}
