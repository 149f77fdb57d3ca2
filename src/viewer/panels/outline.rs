//! The outline at the side of the page, and the log of news.

use super::{Line, Panel, PanelBuilder};
use crate::Known;
use crate::strategy::{Army, Colony, Construction, Nation, Province, ProvinceId, Unit};
use crate::viewer::perspective::id_of;
use crate::viewer::protocol::Focus;
use crate::viewer::text::men;

impl PanelBuilder<'_> {
    pub fn outline(&self) -> Option<Panel> {
        let view = self.perspective.own_view()?;
        let nation = Nation::of(view.faction());
        let armies = view.owned().filter_map(|unit: Known<'_, Unit>| {
            let army = unit.get::<Army>()?;
            let line = Line::new(self.province_name(army.location), men(army.men));
            Some(
                line.note(Some(self.describe_activity(&unit, &army)))
                    .focus(Focus::Army(id_of(&unit))),
            )
        });
        let work = |label: &str, province, end| {
            self.province_line(label, province).note(Some(format!("Ready on {}", self.date(end))))
        };
        let buildings = view.owned().filter_map(|province: Known<'_, Province>| {
            let (site, id) = (province.get::<Construction>()?, province.handle().number());
            Some(work(&self.perspective.title(site.building), ProvinceId::new(id), site.finished))
        });
        let colony = view.get::<Colony>(nation).map(|it| work("Colony", it.province, it.settled));
        Some(
            Panel::default()
                .section("Proposals", self.proposals(&view))
                .section("Goal", self.goal(&view))
                .section("First steps", self.hint())
                .section("Relations", self.relations(view.faction()))
                .section("Armies", armies)
                .section("Under way", buildings.chain(colony)),
        )
    }

    pub(super) fn news(&self) -> Panel {
        let lines = Vec::from_iter(self.notes.log().map(|it| {
            it.focus
                .into_iter()
                .fold(Line::of(&it.text).tone(it.tone).note(it.date.clone()), Line::focus)
        }));
        let text = if lines.is_empty() {
            "Nothing has happened yet."
        } else {
            "Click a line to go there."
        };
        Panel::new("News", text, None).section("", lines)
    }
}
