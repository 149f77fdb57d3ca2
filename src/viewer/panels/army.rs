//! An army's panel, and the route that it would take.

use super::{Line, Panel, PanelBuilder, Tone};
use crate::strategy::modifiers::{DISCIPLINE, FIRE_DAMAGE, LAND_MORALE, SHOCK_DAMAGE, SPEED};
use crate::strategy::{Activity, Army, ArmyView, March, Route, Unit};
use crate::viewer::advice;
use crate::viewer::orders::Order;
use crate::viewer::perspective::id_of;
use crate::viewer::protocol::{Focus, RoutePreview, StateQuery};
use crate::viewer::text::men;
use crate::{Decimal, Known};

impl PanelBuilder<'_> {
    /// Describes what an army is doing, or when it was last seen.
    pub(super) fn describe_activity(&self, unit: &Known<'_, Unit>, army: &ArmyView) -> String {
        if let Some(memory) = unit.memory().filter(|_| unit.get::<Army>().is_none()) {
            return format!("Last seen on {}", self.date(memory.tick()));
        }
        let goal = unit.get::<March>().and_then(|it| it.route.last().copied());
        match (army.activity, goal) {
            (Activity::Marching, Some(goal)) => format!("Marching to {}", self.province_name(goal)),
            (Activity::Marching, None) => "Marching".into(),
            (Activity::Fighting, _) => "In battle".into(),
            (Activity::Besieging { until }, _) => format!("Besieging until {}", self.date(until)),
            _ => "At rest".into(),
        }
    }

    /// A line that names an army's owner, and opens the army's panel.
    pub(super) fn foreign_army_line(&self, unit: &Known<'_, Unit>) -> Option<Line> {
        let army = unit.latest::<Army>()?;
        let line = self.nation_line(army.owner, men(army.men)).focus(Focus::Army(id_of(unit)));
        Some(line.note(Some(self.describe_activity(unit, &army))))
    }

    pub(super) fn army(&self, unit: &Known<'_, Unit>) -> Option<Panel> {
        let (army, id) = (unit.latest::<Army>()?, id_of(unit));
        let march = unit.get::<March>().filter(|it| !it.route.is_empty());
        let guess = army.men.exact().is_none().then(|| "An estimate".into());
        let morale = army.morale.map_or(Line::new("Morale", "?").tone(Tone::Faint), |morale| {
            Line::new("Morale", format!("{morale}%"))
        });
        let next = march.as_ref().map(|it| {
            self.province_line("Next", it.route[0])
                .note(Some(format!("On {}", self.date(it.arrives))))
        });
        let facts = [
            self.nation_line(army.owner, "Owner"),
            Line::new("Men", men(army.men)).note(guess),
            morale,
            self.province_line("In", army.location),
        ];
        let qualities = [
            ("Discipline", DISCIPLINE),
            ("Steadiness", LAND_MORALE),
            ("Fire", FIRE_DAMAGE),
            ("Shock", SHOCK_DAMAGE),
            ("Speed", SPEED),
        ];
        let qualities = qualities.into_iter().filter(|_| army.owner == unit.view().faction());
        let orders = self.commander_of(Some(army.owner)).map(|_| {
            let halt = march.map(|_| self.button("Halt", Order::Halt(id)));
            let disband = self.button("Disband", Order::Disband(id));
            let hint = "Right-click a province to march there. Shift and a click add to the route.";
            Line::of_buttons(halt)
                .buttons([disband.warning("Send it home?".into())])
                .note(Some(hint.into()))
        });
        let title = format!("Army of {}", self.perspective.nation_name(army.owner));
        Some(
            Panel::new(title, self.describe_activity(unit, &army), Some(army.owner))
                .section("", facts.into_iter().chain(next))
                .section("Orders", orders)
                .section("Quality", qualities.map(|it| self.modifier(unit, it))),
        )
    }

    /// The way from the player's chosen army to the province under the pointer.
    pub fn route(&self, look: &StateQuery) -> Option<RoutePreview> {
        let Some(Focus::Army(id)) = look.focus else { return None };
        let (unit, to) = (self.perspective.army(id)?, self.perspective.province(look.hover?)?);
        let army = unit.get::<Army>()?;
        let view = self.commander_of(Some(army.owner))?;
        let end = unit.get::<March>().and_then(|it| it.route.last().copied());
        let from =
            Some(end.filter(|_| look.is_queued).unwrap_or(army.location)).filter(|&it| it != to)?;
        let Some(route) = Route::find(&view, from, to) else {
            let text = advice::no_way(self.perspective, from, to)?;
            return Some(RoutePreview { provinces: Vec::new(), text });
        };
        let days = Decimal::from(route.days) / unit.modifier(SPEED).max(Decimal::percent(10));
        let provinces = [from].into_iter().chain(route.provinces).map(|it| it.index()).collect();
        Some(RoutePreview {
            provinces,
            text: format!("Right-click to march: about {} days", days.floor()),
        })
    }
}
