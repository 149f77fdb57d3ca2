//! A nation's panel, and the gauges of the player's own.

use super::{Line, Panel, PanelBuilder, Tone};
use crate::strategy::modifiers::{DIPLOMATIC_REPUTATION, GLOBAL_UNREST, REGIMENT_COST};
use crate::strategy::modifiers::{TRADE_EFFICIENCY, UPKEEP, YEARLY_PRESTIGE};
use crate::strategy::{
    Army, Budget, Diplomacy, Domestic, Holding, Nation, Offers, Opinions, Province,
};
use crate::strategy::{SendEnvoy, Spies, Spy, Stabilise, Standing, StateFaith, Treasury, Treaty};
use crate::viewer::orders::Order;
use crate::viewer::text::{count, number, signed};
use crate::{Decimal, Faction, View};

impl PanelBuilder<'_> {
    pub fn gauges(&self) -> Vec<Line> {
        self.perspective
            .own_view()
            .and_then(|view| self.means(&view))
            .map(Vec::from)
            .unwrap_or_default()
    }

    /// The treasury, manpower and other figures that only the view's own faction knows.
    fn means(&self, view: &View<'_>) -> Option<[Line; 5]> {
        let nation = view.entity(Nation::of(view.faction()))?;
        let (means, home, budget) =
            (nation.get::<Treasury>()?, nation.get::<Domestic>()?, Budget::of(view));
        let flow = |label, amount| Line::new(label, signed(amount)).tone(Tone::of(amount));
        let flows = || {
            [
                flow("Taxes and production", budget.revenue),
                flow("Trade", budget.trade),
                flow("Armies", -budget.armies),
                flow("Buildings", -budget.buildings),
            ]
        };
        let debt = Tone::of(means.treasury.min(Decimal::ZERO));
        let reserve = [
            Line::new("Refills over five years to", count(means.most_manpower)),
            Line::new("Provinces that supply it", view.owned::<Province>().count().to_string()),
        ];
        let each_point = |template| Line::new("Each point", "").tip(self.template(template));
        Some([
            Line::new("Treasury", number(means.treasury)).tone(debt).tip(flows()),
            flow("A month", budget.balance()).tip(flows()),
            Line::new("Manpower", count(means.manpower)).tip(reserve),
            flow("Stability", home.stability.into()).tip([each_point("stability")]),
            Line::new("War exhaustion", number(home.war_exhaustion))
                .tone(Tone::of(-home.war_exhaustion))
                .tip([each_point("war_exhaustion")]),
        ])
    }

    pub(super) fn nation(&self, nation: Faction) -> Panel {
        let (id, perspective) = (Nation::of(nation), self.perspective);
        let faith = perspective.latest::<StateFaith>(id).and_then(|it| it.religion);
        let faith = faith.map(|it| self.title(self.text_of(it))).unwrap_or_default();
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
        let stabilising = self.commander_of(Some(nation)).and_then(|view| {
            let price = Stabilise::price(view.get::<Treasury>(id)?.income);
            Some(Line::of_buttons([self.purchase("Raise stability", price, Order::Stabilise)]))
        });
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
            let at_first = || {
                let points = first.base_tax + first.base_production + first.base_manpower;
                (first.owner, points.ceil().clamp(0, 255) as u8)
            };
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
        let men = if men[0] == men[1] { count(men[0]) } else { men.map(count).join(" to ") };
        lines.extend(standing.capital.map(|it| self.province_line("Capital", it)));
        lines.extend([
            Line::new(if is_own { "Soldiers" } else { "Soldiers in sight" }, men),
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

    /// What the player can do about another nation.
    fn dealings(&self, other: Faction) -> Option<Vec<Line>> {
        let view = self.commander().filter(|view| view.faction() != other)?;
        let (own, index) = (view.entity(Nation::of(view.faction()))?, other.index());
        let (diplomacy, name) = (own.get::<Diplomacy>()?, self.perspective.nation_name(other));
        let offered = own.get::<Offers>()?.from.get(&other).map(|it| it.0);
        let sign = |word, treaty| match offered == Some(treaty) {
            true => self.button(format!("Accept {word}"), Order::Accept(index, treaty)),
            false => self.button(format!("Propose {word}"), Order::Propose(index, treaty)),
        };
        let treaties = if diplomacy.wars.contains_key(&other) {
            let terms = "At peace, each keeps what it occupies.";
            Line::of_buttons([sign("peace", Treaty::Peace)]).note(Some(terms.into()))
        } else if diplomacy.allies.contains(&other) {
            let button = self.button("Break alliance", Order::BreakAlliance(index));
            Line::of_buttons([button.warning(format!("Break with {name}?"))])
        } else {
            let question = format!("Attack {name}? Its allies will defend it.");
            let war = self.button("Declare war", Order::DeclareWar(index)).warning(question);
            Line::of_buttons([war, sign("alliance", Treaty::Alliance)])
        };
        let opinion = own.get::<Opinions>()?.of.get(&other).copied().unwrap_or_default();
        let spying = own.get::<Spies>()?.until.get(&other).map(|&end| self.date(end));
        let envoy = self.purchase("Send", SendEnvoy::PRICE, Order::SendEnvoy(index));
        Some(vec![
            treaties,
            Line::new("Our opinion", signed(opinion)).tone(Tone::of(opinion)),
            Line::new("Envoy", "").tip([Line::new("Their opinion of us", "+25")]).buttons([envoy]),
            Line::new("Spy", "")
                .note(spying.map(|end| format!("At work until {end}")))
                .tip([Line::new("Shows their provinces for a year, but not their armies", "")])
                .buttons([self.purchase("Send", Spy::price(&view), Order::Spy(index))]),
        ])
    }
}
