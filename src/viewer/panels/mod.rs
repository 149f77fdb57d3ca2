//! The page's panels. They are all plain text in one structure, [`Panel`], which the page lays out.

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
use super::perspective::Perspective;
use super::protocol::Focus;
use super::text;
use crate::script::{Name, Names};
use crate::strategy::{PrivateName, ProvinceId};
use crate::{Decimal, Faction, Tick, View};

/// Builds panels from what a perspective may show.
pub(super) struct PanelBuilder<'a> {
    pub perspective: &'a Perspective<'a>,
    pub can_command: bool,
    pub unanswered: Vec<Order>,
}

impl<'a> PanelBuilder<'a> {
    pub fn panel(&self, focus: Focus) -> Option<Panel> {
        match focus {
            Focus::Province(index) => Some(self.province(self.perspective.province(index)?)),
            Focus::Nation(index) => Some(self.nation(self.perspective.nation(index)?)),
            Focus::Army(id) => self.army(&self.perspective.army(id)?),
            Focus::Decisions(()) => self.decisions(),
        }
    }

    /// The player's view, if the player may give orders.
    fn commander(&self) -> Option<View<'a>> {
        self.perspective.own_view().filter(|_| self.can_command)
    }

    /// The player's view, if the player may give orders and is `owner`.
    fn commander_of(&self, owner: Option<Faction>) -> Option<View<'a>> {
        self.commander().filter(|view| Some(view.faction()) == owner)
    }

    fn button(&self, label: impl Into<String>, order: Order) -> Button {
        let (label, refusal) = match self.unanswered.contains(&order) {
            true => ("Sent".into(), Some("It is on its way".into())),
            false => (label.into(), order.check_and_submit(self.perspective, None).err()),
        };
        let refusal = refusal.as_deref().map(text::sentence);
        Button { label, price: None, order, refusal, warning: None }
    }

    fn purchase(&self, label: impl Into<String>, price: Decimal, order: Order) -> Button {
        Button { price: Some(text::number(price)), ..self.button(label, order) }
    }

    fn date(&self, tick: Tick) -> String {
        self.perspective.now().map(|now| text::date(now.calendar().date(tick))).unwrap_or_default()
    }

    fn title(&self, name: &str) -> String {
        text::title(self.perspective.ruleset, name)
    }

    fn text_of(&self, name: Name) -> &'a str {
        self.perspective.ruleset.content::<Names>().map_or("", |names| names.text(name))
    }

    fn province_name(&self, province: ProvinceId) -> String {
        let private =
            self.perspective.own_view().and_then(|it| it.get::<PrivateName>(province)?.name);
        private
            .unwrap_or_else(|| self.perspective.scenario().provinces[province.index()].name.clone())
    }

    /// A line that leads to a nation's panel.
    fn nation_line(&self, nation: Faction, value: impl Into<String>) -> Line {
        let line = Line::new(self.perspective.nation_name(nation), value);
        line.flag(nation).focus(Focus::Nation(nation.index()))
    }

    fn province_line(&self, label: &str, province: ProvinceId) -> Line {
        Line::new(label, self.province_name(province))
            .focus(Focus::Province(province.index() as u32))
    }
}
