//! A nation's panel.

use super::{Line, Panel, PanelBuilder, Tone};
use crate::Faction;
use crate::strategy::modifiers::{DIPLOMATIC_REPUTATION, GLOBAL_UNREST, REGIMENT_COST};
use crate::strategy::modifiers::{TRADE_EFFICIENCY, UPKEEP, YEARLY_PRESTIGE};
use crate::strategy::{Army, Diplomacy, Holding, Nation, Standing, StateFaith};
use crate::viewer::orders::Order;
use crate::viewer::text::{count, number, range};

impl PanelBuilder<'_> {
    pub(super) fn nation(&self, nation: Faction) -> Panel {
        let (id, perspective) = (Nation::of(nation), self.perspective);
        let faith = perspective.latest::<StateFaith>(id).and_then(|it| it.religion);
        let faith = faith.map(|it| self.perspective.title(it)).unwrap_or_default();
        let own = perspective.view_of(Some(nation)).filter(|view| view.faction() == nation);
        let qualities = [
            ("Trade efficiency", TRADE_EFFICIENCY),
            ("Price of a regiment", REGIMENT_COST),
            ("Upkeep of a regiment", UPKEEP),
            ("Unrest", GLOBAL_UNREST),
            ("Prestige a year", YEARLY_PRESTIGE),
            ("Reputation", DIPLOMATIC_REPUTATION),
        ];
        let known = own.and_then(|view| view.entity(id));
        let qualities = known.iter().flat_map(|known| qualities.map(|it| self.modifier(known, it)));
        let stabilising = self
            .commander_of(Some(nation))
            .map(|_| Line::of_buttons([self.button("Raise stability", Order::Stabilise)]));
        let means = own.and_then(|view| self.means(&view)).into_iter().flatten();
        let policies = ["common/effects", "common/fervor"].into_iter().flat_map(|folder| {
            self.switches(folder, (id, Some(nation)), ["In force", "Enact", "Repeal"])
        });
        Panel::new(perspective.nation_name(nation), faith, Some(nation))
            .section("", self.extent(nation))
            .section("Dealings", self.dealings(nation).into_iter().flatten())
            .section("Means", means.chain(stabilising))
            .section("Relations", self.relations(nation))
            .section("Policies", policies)
            .section("Modifiers", qualities)
    }

    fn extent(&self, nation: Faction) -> Vec<Line> {
        let perspective = self.perspective;
        let (mut provinces, mut development, mut men) = (0, 0, [0u32; 2]);
        for (id, first) in perspective.map().provinces().zip(&perspective.scenario().provinces) {
            let at_first = || (first.owner, first.development());
            let holding = perspective.latest::<Holding>(id);
            let (owner, points) =
                holding.map_or_else(at_first, |it| (it.owner.map(Faction::index), it.development));
            if owner == Some(nation.index()) {
                (provinces, development) = (provinces + 1, development + u32::from(points));
            }
        }
        let mut lines = vec![
            Line::new("Provinces", count(provinces)),
            Line::new("Development", count(development)),
        ];
        let Some(standing) = perspective.latest::<Standing>(Nation::of(nation)) else {
            return lines;
        };
        for army in perspective
            .armies()
            .iter()
            .filter_map(|it| it.get::<Army>())
            .filter(|it| it.owner == nation)
        {
            men = [men[0].saturating_add(army.men.low()), men[1].saturating_add(army.men.high())];
        }
        let is_own = perspective.view_of(Some(nation)).is_some_and(|view| view.faction() == nation);
        lines.extend(perspective.view_of(None).map(|view| self.score(&view, nation)));
        lines.extend(standing.capital.map(|it| self.province_line("Capital", it)));
        lines.extend([
            Line::new(if is_own { "Soldiers" } else { "Soldiers in sight" }, range(men)),
            Line::new("Prestige", number(standing.prestige)),
            Line::new("Infamy", number(standing.infamy)).tone(Tone::of(-standing.infamy)),
        ]);
        lines
    }

    pub(super) fn relations(&self, nation: Faction) -> Vec<Line> {
        let Some(it) = self.perspective.latest::<Diplomacy>(Nation::of(nation)) else {
            return Vec::new();
        };
        let wars = it.wars.iter().map(|(&enemy, &since)| {
            let since = Line::new("Since", self.date(since));
            self.nation_line(enemy, "At war").tone(Tone::Bad).tip([since])
        });
        let allies = it.allies.iter().map(|&ally| self.nation_line(ally, "Ally").tone(Tone::Good));
        let truces = it.truces.iter().map(|(&other, &end)| {
            self.nation_line(other, "Truce").tip([Line::new("Until", self.date(end))])
        });
        wars.chain(allies).chain(truces).collect()
    }
}
