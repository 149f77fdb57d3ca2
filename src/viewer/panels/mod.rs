//! The page's panels. They are all plain text in one structure, [`Panel`], which the page lays out.

mod army;
mod dealings;
mod gauges;
mod goal;
mod layout;
mod nation;
mod outline;
mod previews;
mod progress;
mod province;
mod scripts;
mod sources;

use layout::Button;
pub(super) use layout::{Line, Panel, Tone};
pub(super) use progress::Progress;

use super::notifications::Notifications;
use super::orders::Order;
use super::perspective::Perspective;
use super::protocol::Focus;
use super::text;
use crate::strategy::ProvinceId;
use crate::{Faction, Tick, View};

/// Builds panels from what a perspective may show.
pub(super) struct PanelBuilder<'a> {
    pub perspective: &'a Perspective<'a>,
    pub can_command: bool,
    /// `None` in a replay.
    pub progress: Option<&'a Progress>,
    pub notes: &'a Notifications,
}

impl<'a> PanelBuilder<'a> {
    pub fn panel(&self, focus: Focus) -> Option<Panel> {
        match focus {
            Focus::Province(index) => Some(self.province(self.perspective.province(index)?)),
            Focus::Nation(index) => Some(self.nation(self.perspective.nation(index)?)),
            Focus::Army(id) => self.army(&self.perspective.army(id)?),
            Focus::Decisions(()) => self.decisions(),
            Focus::News(()) => Some(self.news()),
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

    /// The orders that the server has not answered yet, and that no prediction shows.
    fn unanswered(&self) -> impl Iterator<Item = &Order> {
        self.progress.into_iter().flat_map(Progress::unanswered)
    }

    /// A button with the order's price, its effects, and any reason for which it would be refused.
    fn button(&self, label: impl Into<String>, order: Order) -> Button {
        let (label, refusal) = match self.unanswered().any(|it| *it == order) {
            true => ("Sent".into(), Some("It is on its way".into())),
            false => (label.into(), order.check_and_submit(self.perspective, None).err()),
        };
        let (price, tip) = (
            order.price(self.perspective).map(text::number),
            self.preview(&order).unwrap_or_default(),
        );
        Button { label, price, order, refusal, warning: None, tip }
    }

    fn date(&self, tick: Tick) -> String {
        self.perspective.date(tick)
    }

    fn title(&self, name: &str) -> String {
        text::title(self.perspective.ruleset, name)
    }

    fn province_name(&self, province: ProvinceId) -> String {
        self.perspective.province_name(province)
    }

    /// A line that leads to a nation's panel.
    fn nation_line(&self, nation: Faction, value: impl Into<String>) -> Line {
        Line::new(self.perspective.nation_name(nation), value)
            .flag(nation)
            .focus(Focus::of_nation(nation))
    }

    fn province_line(&self, label: &str, province: ProvinceId) -> Line {
        Line::new(label, self.province_name(province)).focus(Focus::of_province(province))
    }
}
