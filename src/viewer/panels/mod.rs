//! Everything that the page shows in words. It is all plain text, in one shape that the page lays out.

mod army;
mod layout;
mod nation;
mod outline;
mod province;
mod scripts;
mod sources;

use layout::Button;
pub(super) use layout::{Line, Panel, Tone};

use super::orders::Order;
use super::protocol::Focus;
use super::window::Window;
use super::wording;
use crate::script::{Name, Names};
use crate::strategy::{PrivateName, ProvinceId};
use crate::{Decimal, Faction, Tick, View};

/// Writes panels from what a window shows.
pub(super) struct Scribe<'a> {
    pub window: &'a Window<'a>,
    pub can_command: bool,
    pub unanswered: Vec<Order>,
}

impl<'a> Scribe<'a> {
    pub fn panel(&self, focus: Focus) -> Option<Panel> {
        match focus {
            Focus::Province(index) => Some(self.province(self.window.province(index)?)),
            Focus::Nation(index) => Some(self.nation(self.window.nation(index)?)),
            Focus::Army(id) => self.army(&self.window.army(id)?),
            Focus::Decisions(()) => self.decisions(),
        }
    }

    /// The player's view, if the player may give orders.
    fn commander(&self) -> Option<View<'a>> {
        self.window.own_view().filter(|_| self.can_command)
    }

    /// The same, if the player is `owner`.
    fn commander_of(&self, owner: Option<Faction>) -> Option<View<'a>> {
        self.commander().filter(|view| Some(view.faction()) == owner)
    }

    fn button(&self, label: impl Into<String>, order: Order) -> Button {
        let (label, refusal) = match self.unanswered.contains(&order) {
            true => ("Sent".into(), Some("It is on its way".into())),
            false => (label.into(), order.give(self.window, None).err()),
        };
        let refusal = refusal.as_deref().map(wording::sentence);
        Button { label, price: None, order, refusal, warning: None }
    }

    fn purchase(&self, label: impl Into<String>, price: Decimal, order: Order) -> Button {
        Button { price: Some(wording::number(price)), ..self.button(label, order) }
    }

    fn date(&self, tick: Tick) -> String {
        self.window.now().map(|now| wording::date(now.calendar().date(tick))).unwrap_or_default()
    }

    fn title(&self, name: &str) -> String {
        wording::title(self.window.ruleset, name)
    }

    fn text_of(&self, name: Name) -> &'a str {
        self.window.ruleset.content::<Names>().map_or("", |names| names.text(name))
    }

    fn province_name(&self, province: ProvinceId) -> String {
        let private = self.window.own_view().and_then(|it| it.get::<PrivateName>(province)?.name);
        private.unwrap_or_else(|| self.window.scenario().provinces[province.index()].name.clone())
    }

    /// A line that leads to a nation's panel.
    fn nation_line(&self, nation: Faction, value: impl Into<String>) -> Line {
        let line = Line::new(self.window.nation_name(nation), value);
        line.flag(nation).focus(Focus::Nation(nation.index()))
    }

    fn province_line(&self, label: &str, province: ProvinceId) -> Line {
        Line::new(label, self.province_name(province))
            .focus(Focus::Province(province.index() as u32))
    }
}
