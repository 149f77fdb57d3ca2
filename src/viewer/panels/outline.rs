//! The outline at the side of the page: proposals, relations, armies, works and battles.

use super::{Line, Panel, PanelBuilder, Tone};
use crate::strategy::{Army, BattleReport, Colony, Construction, Dispatch, Nation, Offers};
use crate::strategy::{Province, ProvinceId, Treaty, Unit};
use crate::viewer::orders::Order;
use crate::viewer::perspective::id_of;
use crate::viewer::protocol::Focus;
use crate::viewer::text::men;
use crate::{Known, View};

const MAX_BATTLES: usize = 6;

impl PanelBuilder<'_> {
    pub fn outline(&self) -> Option<Panel> {
        let view = self.perspective.own_view()?;
        let nation = Nation::of(view.faction());
        let offers = view.get::<Offers>(nation).into_iter().flat_map(|it| it.from);
        let offers = offers.map(|(from, (treaty, lapses))| {
            let accept = self
                .commander()
                .map(|_| self.button("Accept", Order::Accept(from.index(), treaty)));
            let word = if treaty == Treaty::Peace { "Peace" } else { "An alliance" };
            let terms = format!("{word}, until {}", self.date(lapses));
            self.nation_line(from, "").note(Some(terms)).buttons(accept)
        });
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
            Some(work(&self.title(self.text_of(site.building)), ProvinceId::new(id), site.finished))
        });
        let colony = view.get::<Colony>(nation).map(|it| work("Colony", it.province, it.settled));
        Some(
            Panel::default()
                .section("Proposals", offers)
                .section("Relations", self.relations(view.faction()))
                .section("Armies", armies)
                .section("Under way", buildings.chain(colony))
                .section("Battles", self.battles(&view)),
        )
    }

    fn battles(&self, view: &View<'_>) -> Vec<Line> {
        let mut reports =
            Vec::from_iter(view.all::<Dispatch>().filter_map(|it| it.get::<BattleReport>()));
        reports.sort_by_key(|it| std::cmp::Reverse(it.ended));
        let lines = reports.into_iter().take(MAX_BATTLES).map(|report| {
            let line = match report.is_destroyed {
                true => self.nation_line(report.owner, "Destroyed").tone(Tone::Bad),
                false => self.nation_line(report.owner, men(report.survivors)),
            };
            let place =
                format!("{}, {}", self.province_name(report.province), self.date(report.ended));
            line.note(Some(place)).focus(Focus::Province(report.province.index() as u32))
        });
        lines.collect()
    }
}
