//! The commands of war, peace and alliance.

use serde::{Deserialize, Serialize};

use super::relations::{break_alliance, declare_war, make_alliance, make_peace};
use super::{Diplomacy, DiplomacyView, Nation, Objection, Offers, Treaty};
use crate::{Command, Event, Events, Faction, Issuer, Now, Prediction, Query, View, World};

const DAYS_TO_ACCEPT: u32 = 60;

/// The issuer's own diplomacy. Refuses if `other` is the issuer, or if either nation has no land.
pub(super) fn check_can_negotiate(
    view: &View<'_>,
    other: Faction,
) -> Result<DiplomacyView, Objection> {
    Objection::Yourself.unless(other != view.faction())?;
    let existing = |nation| view.get::<Diplomacy>(Nation::of(nation)).filter(|it| it.exists);
    existing(other).and(existing(view.faction())).ok_or(Objection::Landless)
}

/// Refuses if the issuer is at war with `other` or allied to it.
fn check_neutral(view: &View<'_>, other: Faction) -> Result<(), Objection> {
    let own = check_can_negotiate(view, other)?;
    Objection::AtWar.unless(!own.wars.contains_key(&other))?;
    Objection::Allied.unless(!own.allies.contains(&other))
}

fn check_treaty(view: &View<'_>, other: Faction, treaty: Treaty) -> Result<(), Objection> {
    match treaty {
        Treaty::Peace => {
            Objection::NotAtWar.unless(check_can_negotiate(view, other)?.wars.contains_key(&other))
        }
        Treaty::Alliance => check_neutral(view, other),
    }
}

/// Predicts a change to the relations between the issuer and `other`, on both sides.
fn predict_relation(
    prediction: &mut Prediction<'_>,
    other: Faction,
    change: impl Fn(&mut DiplomacyView, Faction),
) {
    let own = prediction.view().faction();
    prediction.edit::<Diplomacy>(Nation::of(own), |it| change(it, other));
    prediction.edit::<Diplomacy>(Nation::of(other), |it| change(it, own));
}

/// Attacks a nation. Its allies join it, unless they have an alliance or a truce with the attacker.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeclareWar {
    /// The nation to attack.
    pub on: Faction,
}

impl Command for DeclareWar {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        check_neutral(view, self.on)?;
        Objection::Truce.unless(!check_can_negotiate(view, self.on)?.truces.contains_key(&self.on))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        declare_war(world, issuer.faction(), self.on);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let today = prediction.view().now().tick();
        predict_relation(prediction, self.on, |it, enemy| _ = it.wars.insert(enemy, today));
    }
}

/// Proposes a treaty, which the other nation has 60 days to [`Accept`].
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Propose {
    /// The other nation.
    pub to: Faction,
    /// The treaty.
    pub treaty: Treaty,
}

/// A timer: some proposal to this nation may have lapsed.
#[derive(Event, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct OfferLapses(Faction);

impl Command for Propose {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        check_treaty(view, self.to, self.treaty)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let lapses = world.now().in_days(DAYS_TO_ACCEPT);
        let Some(offers) = world.get_mut::<Offers>(Nation::of(self.to)) else { return };
        let earlier = offers.from.insert(issuer.faction(), (self.treaty, lapses));
        if earlier.is_none_or(|(_, set_for)| set_for != lapses) {
            world.schedule(lapses, OfferLapses(self.to));
        }
    }
}

pub(super) fn lapse(
    timers: Events<'_, OfferLapses>,
    mut offers: Query<'_, &mut Offers>,
    now: Now<'_>,
) {
    for &OfferLapses(nation) in timers.iter() {
        if let Some(offers) = offers.get_mut(Nation::of(nation)) {
            offers.from.retain(|_, &mut (_, lapses)| lapses > now.tick());
        }
    }
}

/// Signs a treaty that another nation has proposed.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accept {
    /// The other nation.
    pub from: Faction,
    /// The treaty.
    pub treaty: Treaty,
}

impl Command for Accept {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let offers = view.get::<Offers>(Nation::of(view.faction()));
        let offered =
            offers.and_then(|offers| offers.from.get(&self.from).map(|&(treaty, _)| treaty));
        Objection::NoOffer.unless(offered == Some(self.treaty))?;
        check_treaty(view, self.from, self.treaty)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let between = [issuer.faction(), self.from];
        match self.treaty {
            Treaty::Alliance => make_alliance(world, between),
            Treaty::Peace => make_peace(world, between),
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let own = Nation::of(prediction.view().faction());
        prediction.edit::<Offers>(own, |offers| _ = offers.from.remove(&self.from));
        predict_relation(prediction, self.from, |it, other| match self.treaty {
            Treaty::Alliance => _ = it.allies.insert(other),
            Treaty::Peace => _ = it.wars.remove(&other),
        });
    }
}

/// Ends an alliance.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct BreakAlliance {
    /// The ally.
    pub with: Faction,
}

impl Command for BreakAlliance {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::NotAllied
            .unless(check_can_negotiate(view, self.with)?.allies.contains(&self.with))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        break_alliance(world, [issuer.faction(), self.with]);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        predict_relation(prediction, self.with, |it, ally| _ = it.allies.remove(&ally));
    }
}
