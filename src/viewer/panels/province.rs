//! A province's panel, and the tooltip for the province under the pointer.

use super::{Line, Panel, PanelBuilder, Tone};
use crate::strategy::modifiers::{GLOBAL_UNREST, LOCAL_UNREST, MANPOWER, PRODUCTION, TAX};
use crate::strategy::{Army, Colonise, Colony, Construction, Develop, Economy, Faith, Holding};
use crate::strategy::{Nation, Province, ProvinceId, ProvinceKind, Recruit, Unrest};
use crate::viewer::orders::{ASPECTS, Order};
use crate::viewer::perspective::Knowledge;
use crate::viewer::text::{number, signed};
use crate::{Decimal, Faction, Known};

impl PanelBuilder<'_> {
    /// A province's owner and its controller.
    fn holders(&self, id: ProvinceId) -> [Option<Faction>; 2] {
        let first = &self.perspective.scenario().provinces[id.index()];
        let at_first = [first.owner, first.controller].map(|it| self.perspective.nation(it?));
        self.perspective.latest::<Holding>(id).map_or(at_first, |it| [it.owner, it.controller])
    }

    pub fn province_tooltip(&self, index: u32) -> Option<Panel> {
        self.perspective.province(index).map(|id| self.heading(id))
    }

    fn heading(&self, id: ProvinceId) -> Panel {
        let (scenario, [owner, controller]) = (self.perspective.scenario(), self.holders(id));
        let setup = &scenario.provinces[id.index()];
        let text = match setup.kind {
            ProvinceKind::Sea => "Sea".into(),
            ProvinceKind::Impassable => "Impassable".into(),
            _ => self.title(&scenario.terrains[usize::from(setup.terrain)].name),
        };
        let knowledge = self.perspective.own_view().map(|_| match self.perspective.knowledge(id) {
            Knowledge::Seen => Line::new("Knowledge", "In sight").tone(Tone::Good),
            Knowledge::Remembered(tick) => Line::new("Last seen", self.date(tick)),
            Knowledge::Unknown => Line::new("Knowledge", "Never seen").tone(Tone::Faint),
        });
        let occupier = controller.filter(|_| controller != owner);
        let lines = [
            owner.map(|it| self.nation_line(it, "Owner")),
            occupier.map(|it| self.nation_line(it, "Occupier").tone(Tone::Bad)),
            knowledge,
        ];
        Panel::new(self.province_name(id), text, owner).section("", lines.into_iter().flatten())
    }

    pub(super) fn province(&self, id: ProvinceId) -> Panel {
        let (mut panel, [owner, _]) = (self.heading(id), self.holders(id));
        panel.renames = self.commander().map(|_| id.index());
        let is_here = |unit: &_| Known::latest::<Army>(unit).is_some_and(|it| it.location == id);
        let armies = self.perspective.armies().into_iter().filter(is_here);
        let armies = Vec::from_iter(armies.filter_map(|unit| self.foreign_army_line(&unit)));
        let known = self.perspective.view_of(owner).and_then(|view| view.entity(id));
        let is_land = self.perspective.scenario().provinces[id.index()].kind == ProvinceKind::Land;
        let Some(known) = known.filter(|_| is_land) else { return panel.section("Armies", armies) };
        let buildings =
            self.switches("common/buildings", (id, owner), ["Built", "Build", "Demolish"]);
        let works = known.get::<Construction>().map(|it| {
            let value = format!("ready {}", self.date(it.finished));
            Line::new(self.title(self.text_of(it.building)), value).tone(Tone::Good)
        });
        panel
            .section("Land", self.economy(id, &known, owner))
            .section("Settlers", self.settlers(id).filter(|_| owner.is_none()))
            .section("Armies", armies.into_iter().chain(self.recruiting(id, owner)))
            .section("Buildings", works.into_iter().chain(buildings))
    }

    fn economy(
        &self,
        id: ProvinceId,
        known: &Known<'_, Province>,
        owner: Option<Faction>,
    ) -> Vec<Line> {
        let (holding, view) = (self.perspective.latest::<Holding>(id), known.view());
        let is_own = owner == Some(view.faction());
        let is_seen = self.perspective.knowledge(id) == Knowledge::Seen;
        let fact = |label, value: Option<String>| match value {
            Some(value) => {
                Line::new(label, value).tone(if is_seen { Tone::Plain } else { Tone::Faint })
            }
            None => Line::new(label, "?").tone(Tone::Faint).tip([Line::new("Go and look", "")]),
        };
        let development = holding.as_ref().map(|it| it.development.to_string()).unwrap_or_default();
        let mut lines = vec![Line::new("Development", development)];
        let parts =
            self.perspective.latest::<Economy>(id).map(|it| [it.tax, it.production, it.manpower]);
        let factors = [("Tax", TAX), ("Production", PRODUCTION), ("Manpower", MANPOWER)];
        for (place, (label, factor)) in factors.into_iter().enumerate() {
            let button = self.commander_of(owner).and_then(|view| {
                let price = Develop { province: id, aspect: ASPECTS[place] }.price(&view).ok()?;
                let order = Order::Develop { province: id.index() as u32, aspect: place };
                Some(self.purchase("+1", price, order))
            });
            let efficiency = is_own.then(|| self.modifier(known, ("Efficiency", factor)));
            lines.push(
                fact(label, parts.map(|it| number(it[place]))).tip(efficiency).buttons(button),
            );
        }
        let fort =
            holding.and_then(|it| it.fort).or_else(|| known.memory()?.get::<Holding>()?.fort);
        lines.push(fact("Fort", fort.map(|level| level.to_string())));
        let faith = known.get::<Faith>().map(|it| self.title(self.text_of(it.religion)));
        lines.extend(faith.map(|it| Line::new("Religion", it)));
        lines.extend(self.unrest(known).filter(|_| is_own));
        lines
    }

    fn unrest(&self, province: &Known<'_, Province>) -> Option<Line> {
        let view = province.view();
        let nation = view.entity(Nation::of(view.faction()))?;
        let [local, global] = [province.explain(LOCAL_UNREST), nation.explain(GLOBAL_UNREST)];
        let stirred = province.get::<Unrest>().map(|it| it.stirred).unwrap_or_default();
        let others = [("Stirred up", stirred), ("Another religion", Faith::dissent(province))];
        let total = local.value + global.value + others.iter().map(|it| it.1).sum();
        let others = others.into_iter().filter(|it| it.1 != Decimal::ZERO);
        let line = Line::new("Unrest", number(total)).tone(Tone::of(-total));
        Some(
            line.tip([Line::new("Each point costs 2% of what it yields", "").tone(Tone::Faint)])
                .tip(others.map(|(label, amount)| Line::new(label, signed(amount))))
                .tip([local, global].iter().flat_map(|it| self.sources(it))),
        )
    }

    fn settlers(&self, id: ProvinceId) -> Option<Line> {
        let settling = self.perspective.ruleset.factions().find_map(|nation| {
            let colony = self.perspective.latest::<Colony>(Nation::of(nation))?;
            (colony.province == id).then(|| self.nation_line(nation, self.date(colony.settled)))
        });
        let order = Order::Colonise(id.index() as u32);
        let button = self.commander().map(|_| self.purchase("Colonise", Colonise::PRICE, order));
        settling.or(button.map(|button| Line::new("Nobody owns it", "").buttons([button])))
    }

    fn recruiting(&self, id: ProvinceId, owner: Option<Faction>) -> Option<Line> {
        let view = self.commander_of(owner)?;
        let button = |regiments| {
            let price = Recruit { province: id, regiments }.price(&view);
            let order = Order::Recruit { province: id.index() as u32, regiments };
            self.purchase(format!("{regiments}k"), price, order)
        };
        Some(Line::new("Recruit", "").buttons([1, 3, 10].map(button)))
    }
}
