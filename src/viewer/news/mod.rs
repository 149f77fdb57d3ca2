//! News: what has happened to a nation, found by comparing its view with how it was. It has no other source, so it
//! tells nothing that the view does not hold.

mod battles;
mod dealings;
mod land;
mod reader;

use std::collections::BTreeMap;

use super::notifications::Notification;
use super::panels::Tone;
use super::perspective::Perspective;
use super::protocol::Focus;
use super::text::plain;
use crate::script::OpenEvent;
use crate::strategy::Province;
use crate::{Faction, View};

pub(super) use dealings::{awaited, grounds};
pub use reader::NewsReader;

/// What news is found from, and what has been found.
struct Findings<'a> {
    perspective: &'a Perspective<'a>,
    view: View<'a>,
    news: Vec<Notification>,
}

impl Findings<'_> {
    fn tell(&mut self, text: String, tone: Tone, focus: Focus) {
        self.news.push(Notification::new(text, tone).at(focus));
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Question {
    Event(u32),
    Proposal(Faction),
}

/// How things stood when the view was last looked at.
#[derive(Default)]
pub(super) struct NewsWatch {
    nation: Option<Faction>,
    dealings: dealings::Dealings,
    land: land::Land,
    battles: battles::Battles,
    /// The open events that the player has not answered, by number.
    events: BTreeMap<u32, OpenEvent>,
}

impl NewsWatch {
    /// What has happened since the last call. The first call for a nation finds nothing.
    pub fn update(&mut self, perspective: &Perspective<'_>) -> Vec<Notification> {
        let Some(view) = perspective.own_view() else { return Vec::new() };
        let is_new = self.nation != Some(view.faction());
        if is_new {
            *self = Self { nation: Some(view.faction()), ..Self::default() };
        }
        let mut findings = Findings { perspective, view, news: Vec::new() };
        self.dealings.update(&mut findings);
        self.battles.update(&mut findings);
        self.land.update(&mut findings);
        self.update_events(&mut findings);
        if is_new { Vec::new() } else { findings.news }
    }

    /// An event that closes before its deadline has been answered, here or by the AI for a player who was away.
    fn update_events(&mut self, findings: &mut Findings<'_>) {
        let view = findings.view;
        let open = BTreeMap::from_iter(view.open_events().into_iter().map(|it| (it.number, it)));
        let closed = std::mem::replace(&mut self.events, open).into_values();
        for event in closed
            .filter(|it| !self.events.contains_key(&it.number) && it.deadline <= view.now().tick())
        {
            let place = view.lapsed_answer(event.event);
            let Some(answer) = event.options.iter().find(|it| Some(it.place) == place) else {
                continue;
            };
            let focus = event
                .subject::<Province>(&view)
                .map_or(Focus::of_nation(view.faction()), Focus::of_province);
            findings.tell(
                plain(&format!("“{}” has lapsed, with the answer “{}”", event.title, answer.text)),
                Tone::Plain,
                focus,
            );
        }
    }

    /// Forgets an event that the player has answered, perhaps on its last day.
    pub fn note_answer(&mut self, number: u32) {
        self.events.remove(&number);
    }

    /// What waits for the player's answer.
    pub fn questions(&self) -> impl Iterator<Item = Question> {
        self.events
            .keys()
            .copied()
            .map(Question::Event)
            .chain(self.dealings.proposers().map(Question::Proposal))
    }
}
