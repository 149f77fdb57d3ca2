//! What each order would do, for its button's tooltip. Scripts describe their own effects.

use super::{Line, PanelBuilder, Tone};
use crate::strategy::modifiers::UPKEEP;
use crate::strategy::{
    Army, Colonise, Diplomacy, Holding, Nation, Propose, Recruit, SendEnvoy, Spy, Treaty,
};
use crate::viewer::orders::Order;
use crate::viewer::text::{count, list, men, number, plural};
use crate::{Decimal, Faction, View};

impl PanelBuilder<'_> {
    pub(super) fn preview(&self, order: &Order) -> Option<Vec<Line>> {
        let view = self.perspective.own_view()?;
        let nation = |&index: &usize| self.perspective.nation(index);
        let sentences = |all: &[&str]| Vec::from_iter(all.iter().map(|&it| Line::of(it)));
        let effects = match order {
            &Order::Recruit { regiments, .. } => {
                let upkeep = view.entity(Nation::of(view.faction()))?.modifier(UPKEEP)
                    * Decimal::from(u32::from(regiments));
                vec![
                    Line::of(format!(
                        "Raise an army of {} men from your manpower",
                        count(u32::from(regiments) * 1_000)
                    )),
                    Line::of(format!("Pay {} each month for it", number(upkeep))),
                    Line::of(format!("For its first {} days:", Recruit::DAYS_OF_TRAINING))
                        .tip(self.template("raw_recruits")),
                ]
            }
            &Order::Disband(id) => {
                let army = self.perspective.army(id)?.get::<Army>()?;
                let is_home = view.get::<Holding>(army.location)?.owner == Some(army.owner);
                let fate = if is_home {
                    "rejoin your manpower"
                } else {
                    "are lost, since they are not on your land"
                };
                vec![Line::of(format!("Its {} men {fate}", men(army.men)))]
            }
            Order::Develop { aspect, .. } => {
                let gain = [
                    "base tax",
                    "base production, which also feeds trade",
                    "base manpower, or 250 men",
                ]
                .get(*aspect)?;
                sentences(&[&format!("Gain 1 {gain}"), "Gain 1 development"])
            }
            Order::Colonise(_) => sentences(&[&format!(
                "It is yours in {} days, unless somebody owns it by then",
                Colonise::DAYS
            )]),
            Order::Stabilise => vec![Line::of("Gain 1 stability:").tip(self.template("stability"))],
            Order::SendEnvoy(_) => sentences(&[
                &format!("Their opinion of you rises by {}", SendEnvoy::OPINION),
                "They are then readier to ally, and slower to attack",
            ]),
            Order::Spy(_) => sentences(&[
                &format!("See their provinces for {} days, but not their armies", Spy::DAYS),
                "They are not told",
            ]),
            Order::DeclareWar(on) => self.war(&view, nation(on)?)?,
            Order::Propose(other, treaty) => {
                let time = Line::of(format!("They have {} days to answer", Propose::DAYS))
                    .tone(Tone::Faint);
                self.terms(&view, nation(other)?, *treaty).into_iter().chain([time]).collect()
            }
            Order::Accept(other, treaty) => self.terms(&view, nation(other)?, *treaty),
            Order::BreakAlliance(_) => sentences(&[
                "You no longer share sight, passage or defence",
                "Their opinion of you falls",
            ]),
            _ => return None,
        };
        let price = order
            .price(self.perspective)
            .map(|it| Line::of(format!("Lose {} from the treasury", number(it))));
        Some(price.into_iter().chain(effects).collect())
    }

    fn war(&self, view: &View<'_>, on: Faction) -> Option<Vec<Line>> {
        let [own, theirs] = [view.faction(), on].map(|it| view.get::<Diplomacy>(Nation::of(it)));
        let (own, theirs) = own.zip(theirs)?;
        let joining =
            theirs.allies.difference(&own.allies).filter(|it| !own.truces.contains_key(it));
        let enemies =
            list([&on].into_iter().chain(joining).map(|&it| self.perspective.nation_name(it)));
        Some(vec![
            Line::of(format!("Go to war with {enemies}")),
            Line::of("Your own allies only defend you, and stay out"),
            Line::of("For two years:").tip(self.template("mobilisation")),
        ])
    }

    fn terms(&self, view: &View<'_>, other: Faction, treaty: Treaty) -> Vec<Line> {
        match treaty {
            Treaty::Alliance => vec![
                Line::of("Share sight and passage"),
                Line::of("Each defends the other when it is attacked"),
            ],
            Treaty::Peace => {
                let rest =
                    ["Land that you win adds to your infamy", "A truce of five years follows"];
                [self.land_at_peace(view, other)]
                    .into_iter()
                    .map(Line::of)
                    .chain(rest.map(Line::of))
                    .collect()
            }
        }
    }

    /// The land that would change hands if peace were signed today.
    pub(super) fn land_at_peace(&self, view: &View<'_>, other: Faction) -> String {
        let part = |verb, provinces: Vec<_>| {
            let names = list(provinces.iter().map(|&it| self.province_name(it)));
            (!provinces.is_empty())
                .then(|| format!("You {verb} {} ({names}).", plural(provinces.len(), "province")))
        };
        let (own, held) = (view.faction(), |owner, holder| self.perspective.held_by(owner, holder));
        let parts = Vec::from_iter(
            [part("win", held(other, own)), part("lose", held(own, other))].into_iter().flatten(),
        );
        if parts.is_empty() { "No land changes hands.".into() } else { parts.join(" ") }
    }
}
