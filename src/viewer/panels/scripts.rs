//! What mods add: decisions, events, and effects that are switched on.

use super::{Line, Panel, PanelBuilder, Tone};
use crate::script::{Decision, EventOption, Names, Reader, Sentence, SwitchOn, Tooltip, Truth};
use crate::strategy::Province;
use crate::viewer::orders::Order;
use crate::viewer::text::plain;
use crate::{Faction, Kind, PublicId};

/// A line for each sentence. A requirement's shows whether it is met.
fn lines(sentences: &[Sentence]) -> Vec<Line> {
    let line = |it: &Sentence| {
        let marked = |word, tone| Line::new(plain(&it.text), word).tone(tone);
        let line = match it.truth {
            Some(Truth::Yes) => marked("yes", Tone::Good),
            Some(Truth::No) => marked("no", Tone::Bad),
            Some(_) => marked("unknown", Tone::Faint),
            None => Line::new(plain(&it.text), ""),
        };
        line.tip(lines(&it.parts))
    };
    sentences.iter().map(line).collect()
}

fn tip(tooltip: &Tooltip) -> impl Iterator<Item = Line> {
    lines(&tooltip.requirements).into_iter().chain(lines(&tooltip.effects))
}

/// The first requirement that is known to fail, with the first few of its parts.
fn obstacle(tooltip: &Tooltip) -> Option<String> {
    let failed = tooltip.requirements.iter().find(|it| it.truth == Some(Truth::No))?;
    let parts = Vec::from_iter(failed.parts.iter().take(3).map(|it| it.text.trim_end_matches(':')))
        .join("; ");
    Some(plain(format!("{} {parts}", failed.text).trim_end()))
}

impl PanelBuilder<'_> {
    pub(super) fn decisions(&self) -> Option<Panel> {
        let view = self.perspective.own_view()?;
        let line = |decision: &Decision| {
            let tooltip = view.describe_decision(decision.name).unwrap_or_default();
            let wait = decision.cooldown.map(|end| format!("Not until {}", self.date(end)));
            let order = Order::Decide(self.perspective.text_of(decision.name).into());
            Line::new(plain(&decision.title), "")
                .note(wait.or_else(|| obstacle(&tooltip)))
                .tip(
                    (!decision.description.ends_with("_desc"))
                        .then(|| Line::of(plain(&decision.description))),
                )
                .tip(tip(&tooltip))
                .buttons(self.commander().map(|_| self.button("Take", order)))
        };
        let (open, blocked): (Vec<_>, Vec<_>) = (view.decisions().into_iter())
            .partition(|it| it.allowed != Truth::No && it.cooldown.is_none());
        let text = if open.len() + blocked.len() == 0 { "There are none for now." } else { "" };
        let panel = Panel::new("Decisions", text, Some(view.faction()));
        Some(
            panel
                .section("Open", open.iter().map(line))
                .section("Blocked", blocked.iter().map(line)),
        )
    }

    /// The panel of the oldest event that waits for the player's answer.
    pub fn event(&self) -> Option<Panel> {
        let view = self.commander()?;
        let is_answered = |event| {
            self.unanswered()
                .any(|it| matches!(it, &Order::Answer { number, .. } if number == event))
        };
        let event = view.open_events().into_iter().find(|it| !is_answered(it.number))?;
        let answer = |text: &str, option: Option<u16>| {
            let tooltip =
                option.and_then(|it| view.describe_option(event.number, it)).unwrap_or_default();
            let button = self.button(plain(text), Order::Answer { number: event.number, option });
            Line::of_buttons([button]).tip(tip(&tooltip))
        };
        let options = event.options.iter().map(|it: &EventOption| answer(&it.text, Some(it.place)));
        let place = event.subject::<Province>(&view).map(|it| self.province_line("In", it));
        let deadline = Line::new("Answer by", self.date(event.deadline)).tone(Tone::Faint);
        let panel =
            Panel::new(plain(&event.title), plain(&event.description), Some(view.faction()));
        Some(
            panel
                .section("", options.chain(event.options.is_empty().then(|| answer("Noted", None))))
                .section("", place.into_iter().chain([deadline])),
        )
    }

    /// A line for each switchable effect of a folder that an entity is known to have. The entity's owner
    /// also gets a line for each effect that it could switch on.
    pub(super) fn switches<K: Kind>(
        &self,
        folder: &str,
        (id, owner): (PublicId<K>, Option<Faction>),
        [state, start, end]: [&str; 3],
    ) -> Vec<Line> {
        let (Some(view), Some(scripts)) =
            (self.perspective.view_of(owner), self.perspective.ruleset.scripts())
        else {
            return Vec::new();
        };
        let (reader, is_own) = (Reader::from(view), self.commander_of(owner).is_some());
        let line = |effect: &str| {
            let order =
                |is_on| Order::Switch { effect: effect.into(), entity: id.index() as u32, is_on };
            let line = |value| Line::new(self.title(effect), value).tip(self.template(effect));
            if reader.has_effect(id, effect) == Some(true) {
                let question = format!("{end} {}? Nothing is paid back.", self.title(effect));
                let button = is_own.then(|| self.button(end, order(false)).warning(question));
                return Some(line(state).tone(Tone::Good).buttons(button));
            }
            let name = view.content::<Names>().find(effect).filter(|_| is_own)?;
            SwitchOn::new(name, id).price(&view)?;
            let tooltip = view.describe_switch(name, id).unwrap_or_default();
            let button = self.button(start, order(true));
            Some(
                Line::of(self.title(effect))
                    .note(obstacle(&tooltip))
                    .tip(tip(&tooltip))
                    .buttons([button]),
            )
        };
        scripts.switches_in(folder).filter_map(line).collect()
    }
}
