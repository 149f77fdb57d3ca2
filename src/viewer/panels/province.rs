//! A province's panel, and the tooltip for the province under the pointer.

use super::{Line, Panel, PanelBuilder, Tone};
use crate::strategy::modifiers::{GLOBAL_UNREST, LOCAL_UNREST, MANPOWER, PRODUCTION, TAX};
use crate::strategy::{Army, Colony, Construction, ConstructionView, Economy, Faith, Holding};
use crate::strategy::{Nation, Province, ProvinceId, ProvinceKind, Unrest};
use crate::viewer::orders::Order;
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
            Knowledge::Remembered(tick) => Line::new("Knowledge", "Remembered")
                .note(Some(format!("Last seen on {}. Its owner is today's.", self.date(tick)))),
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
        let panel = panel
            .section("Known to all", self.public_facts(id, &known))
            .section("Settlers", self.settlers(id).filter(|_| owner.is_none()));
        let armies = armies.into_iter().chain(self.recruiting(id, owner));
        if let Knowledge::Remembered(_) = self.perspective.knowledge(id) {
            let remembered =
                self.economy(id, &known, None).into_iter().chain(self.remembered(&known));
            return panel.section("As last seen", remembered).section("Armies", armies);
        }
        let buildings =
            self.switches("common/buildings", (id, owner), ["Built", "Build", "Demolish"]);
        let works = known.get::<Construction>().map(|it| self.works(&it).tone(Tone::Good));
        panel
            .section("Land", self.economy(id, &known, owner))
            .section("Armies", armies)
            .section("Buildings", works.into_iter().chain(buildings))
    }

    fn public_facts(
        &self,
        id: ProvinceId,
        known: &Known<'_, Province>,
    ) -> impl Iterator<Item = Line> {
        let development = self
            .perspective
            .latest::<Holding>(id)
            .map(|it| Line::new("Development", it.development.to_string()));
        development.into_iter().chain(
            known
                .get::<Faith>()
                .map(|it| Line::new("Religion", self.perspective.title(it.religion))),
        )
    }

    fn works(&self, site: &ConstructionView) -> Line {
        Line::new(
            self.perspective.title(site.building),
            format!("ready {}", self.date(site.finished)),
        )
    }

    /// What a memory has beside the economy: the date, an owner who has since lost the province, and the buildings.
    fn remembered(&self, known: &Known<'_, Province>) -> Vec<Line> {
        let Some(memory) = known.memory() else { return Vec::new() };
        let [then, now] =
            [memory.get::<Holding>(), known.get::<Holding>()].map(|it| it.and_then(|it| it.owner));
        let owner = then.filter(|_| then != now).map(|it| self.nation_line(it, "Owner then"));
        let buildings = self
            .perspective
            .ruleset
            .scripts()
            .into_iter()
            .flat_map(|it| it.switches_in("common/buildings"));
        let buildings = buildings
            .filter(|it| memory.has_effect(it))
            .map(|it| Line::new(self.title(it), "Built").tip(self.template(it)));
        let lines = owner
            .into_iter()
            .chain(buildings)
            .chain(memory.get::<Construction>().map(|it| self.works(&it)));
        lines
            .chain([Line::new("Seen on", self.date(memory.tick()))])
            .map(|it| it.tone(Tone::Faint))
            .collect()
    }

    fn economy(
        &self,
        id: ProvinceId,
        known: &Known<'_, Province>,
        owner: Option<Faction>,
    ) -> Vec<Line> {
        let is_own = owner == Some(known.view().faction());
        let is_seen = self.perspective.knowledge(id) == Knowledge::Seen;
        let fact = |label, value: Option<String>| match value {
            Some(value) => {
                Line::new(label, value).tone(if is_seen { Tone::Plain } else { Tone::Faint })
            }
            None => Line::new(label, "?")
                .tone(Tone::Faint)
                .tip([Line::of("An army nearby or a spy would show it")]),
        };
        let parts =
            self.perspective.latest::<Economy>(id).map(|it| [it.tax, it.production, it.manpower]);
        let factors = [("Tax", TAX), ("Production", PRODUCTION), ("Manpower", MANPOWER)];
        let mut lines =
            Vec::from_iter(factors.into_iter().enumerate().map(|(aspect, (label, factor))| {
                let order = Order::Develop { province: id.index() as u32, aspect };
                let button = self.commander_of(owner).map(|_| self.button("+1", order));
                let efficiency = is_own.then(|| self.modifier(known, ("Efficiency", factor)));
                fact(label, parts.map(|it| number(it[aspect]))).tip(efficiency).buttons(button)
            }));
        let holding = self.perspective.latest::<Holding>(id);
        let fort =
            holding.and_then(|it| it.fort).or_else(|| known.memory()?.get::<Holding>()?.fort);
        lines.push(fact("Fort", fort.map(|level| level.to_string())));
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
        let button = self.commander().map(|_| self.button("Colonise", order));
        settling.or(button.map(|button| Line::new("Nobody owns it", "").buttons([button])))
    }

    fn recruiting(&self, id: ProvinceId, owner: Option<Faction>) -> Option<Line> {
        self.commander_of(owner)?;
        let button = |regiments| {
            self.button(
                format!("{regiments}k"),
                Order::Recruit { province: id.index() as u32, regiments },
            )
        };
        Some(Line::new("Recruit", "").buttons([1, 3, 10].map(button)))
    }
}
