//! The commands that begin wars and end alliances, and the checks that all dealings share.

use super::relations::{break_alliance, declare_war};
use super::{Diplomacy, DiplomacyView, Nation, Objection, Treaty};
use crate::{Command, Faction, Issuer, Prediction, View, World};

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

pub(super) fn check_treaty(
    view: &View<'_>,
    other: Faction,
    treaty: Treaty,
) -> Result<(), Objection> {
    match treaty {
        Treaty::Peace => {
            Objection::NotAtWar.unless(check_can_negotiate(view, other)?.wars.contains_key(&other))
        }
        Treaty::Alliance => check_neutral(view, other),
    }
}

/// Predicts a change to the relations between the issuer and `other`, on both sides.
pub(super) fn predict_relation(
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
