//! Reading `events/`.

use super::{Loader, Parts};
use crate::num::Decimal;
use crate::script::bytecode::{Trigger, Weight};
use crate::script::compile::{Clause, Scopes};
use crate::script::definitions::{EventScript, OptionScript, Origin, Polling};
use crate::script::lexicon::{Lexicon, Rule};
use crate::script::problems::{Problems, excerpt};
use crate::script::sources::Parsed;
use crate::script::{Document, Entry, lower_case};

pub(super) const FOLDER: &str = "events";
/// The days over which polling is spread.
const POLL_DAYS: u32 = 30;

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "id", "title", "desc", "trigger", "mean_time_to_happen", "immediate", "option", "after",
    "fire_only_once", "is_triggered_only", "hidden", "major", "instant",
    // These keys only affect the display, and are ignored.
    "name", "picture", "goto", "major_trigger",
];
const OPTION_KEYS: &[&str] = &["name", "trigger", "ai_chance", "highlight", "goto"];

/// An event's id in lower case, its entry and its kind.
pub(super) type Found<'d> = (String, Entry<'d>, u8);

/// Finds every event, so that any script can name any.
pub(super) fn find<'d>(
    files: &'d Parsed,
    lexicon: &mut Lexicon,
    problems: &mut Problems,
) -> Vec<Found<'d>> {
    let mut found = Vec::new();
    for entry in files.within(FOLDER).flat_map(Document::root).filter(|it| !it.has_key("namespace"))
    {
        let key = lower_case(entry.key().map_or("", |key| key.raw()));
        let scope = key.strip_suffix("_event").and_then(|name| lexicon.scope_named(name));
        let id = entry.value().block().and_then(|block| block.get("id")?.value().scalar());
        match (scope, id) {
            (Some(scope), Some(id)) => found.push((id.raw().to_lowercase(), entry, scope.kind)),
            (Some(_), None) => problems.mistake(entry, "an event needs an `id`; ignored"),
            (None, _) => {
                let sorts: Vec<_> =
                    lexicon.scopes().map(|it| format!("`{}_event`", it.name)).collect();
                let (sorts, found) = (sorts.join(" or "), excerpt(entry.source()));
                problems.mistake(entry, format!("expected {sorts}, found `{found}`; ignored"));
            }
        }
    }
    let found = problems.keep_last("event", found);
    lexicon.events = found.iter().map(|(id, _, kind)| (id[..].into(), *kind)).collect();
    // An event replaces a rule with its id, and a later rule an earlier one.
    let mut rules = std::mem::take(&mut lexicon.rules);
    rules.reverse();
    rules.retain(|rule| match lexicon.events.entry(rule.id[..].into()) {
        std::collections::hash_map::Entry::Vacant(place) => *place.insert(rule.kind) == rule.kind,
        std::collections::hash_map::Entry::Occupied(_) => false,
    });
    rules.reverse();
    lexicon.rules = rules;
    found
}

impl Loader<'_, '_> {
    pub(super) fn load_events(&mut self, found: &[Found<'_>]) {
        for &(ref id, entry, kind) in found {
            let origin = self.origin("event", id, entry);
            self.load_event(("event", id), origin, entry, kind);
        }
    }

    pub(super) fn load_rules(&mut self) {
        for Rule { id, kind, text, file, position, is_at_start } in &self.compiler.lexicon.rules {
            let (document, _) = Document::parse_text(file, text.clone());
            let Some(entry) = document.root().entries().next() else { continue };
            let name = self.compiler.names.intern(id);
            let origin = Origin::new(name, format!("the rule `{}`", excerpt(id)), file, *position);
            self.compiler.fixed_place = Some(*position);
            self.load_event(("rule", id), origin, entry, *kind);
            self.definitions.at_start.extend(is_at_start.then_some(name));
        }
        self.compiler.fixed_place = None;
    }

    fn load_event(
        &mut self,
        (sort, id): (&'static str, &str),
        origin: Origin,
        entry: Entry<'_>,
        kind: u8,
    ) {
        let (parts, scopes, is_rule) =
            (self.parts(entry, sort, KEYS), Scopes::rooted_in(kind), sort == "rule");
        let mut event = EventScript {
            origin,
            kind,
            trigger: self.compiler.trigger_of_blocks(parts.all("trigger"), scopes),
            polling: self.polling(&parts, scopes),
            immediate: self.compiler.script_of_blocks(parts.all("immediate"), scopes),
            options: parts.all("option").iter().map(|&it| self.option(it, scopes)).collect(),
            after: self.compiler.script_of_blocks(parts.all("after"), scopes),
            fires_once: self.is_yes(parts.last("fire_only_once")),
            is_hidden: is_rule || self.is_yes(parts.last("hidden")),
            is_major: self.is_yes(parts.last("major")),
            is_rule,
            titles: Vec::new(),
            descriptions: Vec::new(),
        };
        if self.finish(sort, id) {
            event.titles = self.texts(parts.all("title"), "title", scopes);
            event.descriptions = self.texts(parts.all("desc"), "desc", scopes);
            self.definitions.events.add(event.origin.name, event);
        }
    }

    /// Compiles an event's titles or descriptions. One whose condition has a fault is left out, and the event
    /// stays active.
    fn texts(
        &mut self,
        entries: &[Entry<'_>],
        key: &str,
        scopes: Scopes,
    ) -> Vec<(Option<Trigger>, Box<str>)> {
        let text = |entry: &Entry<'_>| {
            let Some(block) = entry.value().block() else {
                return Some((None, entry.value().scalar()?.text().into()));
            };
            let conditions: Vec<_> = block.entries().filter(|it| it.has_key("trigger")).collect();
            let trigger = self.compiler.trigger_of_blocks(&conditions, scopes);
            let faults = self.compiler.take_faults();
            super::report_faults(self.compiler.problems, &faults, "; this text is never shown");
            Some((trigger, block.get(key)?.value().scalar()?.text().into()))
                .filter(|_| faults.is_empty())
        };
        entries.iter().filter_map(text).collect()
    }

    fn polling(&mut self, parts: &Parts<'_>, scopes: Scopes) -> Option<Polling> {
        if self.is_yes(parts.last("is_triggered_only")) {
            return None;
        }
        let half_life =
            parts.last("mean_time_to_happen").and_then(|it| self.compiler.mean_time(&it, scopes));
        let least = |weight: &Weight| {
            let shortening =
                weight.factors.iter().map(|it| it.0).filter(|&factor| factor < Decimal::ONE);
            // Multiplying in another order may round a little lower.
            shortening.fold(weight.base, |time, factor| time * factor.max(Decimal::ZERO))
        };
        let shortest = half_life.as_ref().map_or(Decimal::MAX, least);
        let longest = match self.is_yes(parts.last("instant")) {
            true => 1,
            false => self.compiler.schema.calendar.ticks_in(POLL_DAYS),
        };
        // A check fires the event at most once, so a half-life must hold several.
        let period = (shortest.floor() / 4).clamp(1, longest.into()) as u32;
        Some(Polling { period, half_life, min_mean_time: Polling::mean_time(period, shortest) })
    }

    fn option(&mut self, entry: Entry<'_>, scopes: Scopes) -> OptionScript {
        let inside = self.compiler.contents(std::slice::from_ref(&entry));
        let with_key = |key| Vec::from_iter(inside.clone().filter(|it| it.has_key(key)));
        let last = |key| with_key(key).pop().and_then(Clause::of);
        let effects = inside.clone().filter(|it| !OPTION_KEYS.iter().any(|key| it.has_key(key)));
        OptionScript {
            text: last("name")
                .and_then(|it| it.value.scalar())
                .map(|it| it.text().into())
                .unwrap_or_default(),
            trigger: self.compiler.trigger_of_blocks(&with_key("trigger"), scopes),
            weight: last("ai_chance")
                .map_or(Weight::constant(Decimal::ONE), |it| self.compiler.weight(&it, scopes)),
            effect: self.compiler.script(effects, scopes),
        }
    }
}
