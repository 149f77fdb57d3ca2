//! Stability and war exhaustion: how a nation fares at home.

use super::economy::{check_funds, pay};
use super::{Diplomacy, Domestic, Nation, Objection, Treasury};
use crate::{Command, Decimal, Faction, Issuer, Prediction, Row, View, World};

const LOWEST_PRICE_OF_STABILITY: Decimal = Decimal::from_int(10);
const MONTHS_OF_INCOME_FOR_STABILITY: Decimal = Decimal::from_int(6);
const MAX_WAR_EXHAUSTION: Decimal = Decimal::from_int(20);
/// A month of war adds this much, and a month of peace takes it away.
const WAR_EXHAUSTION_PER_MONTH: Decimal = Decimal::percent(20);

impl Domestic {
    fn add_war_exhaustion(&mut self, amount: Decimal) {
        self.war_exhaustion =
            (self.war_exhaustion + amount).clamp(Decimal::ZERO, MAX_WAR_EXHAUSTION);
    }
}

/// Buys a point of stability.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stabilise;

impl Stabilise {
    /// What this costs a nation with this [`Treasury::income`].
    pub fn price(income: Decimal) -> Decimal {
        LOWEST_PRICE_OF_STABILITY + income * MONTHS_OF_INCOME_FOR_STABILITY
    }
}

impl Command for Stabilise {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let nation = Nation::of(view.faction());
        let state = view.get::<Domestic>(nation).zip(view.get::<Treasury>(nation));
        let (domestic, finances) = state.ok_or(Objection::Landless)?;
        Objection::FullyStable.unless(domestic.stability < Domestic::MOST_STABILITY)?;
        check_funds(view, Self::price(finances.income))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let finances = world.get::<Treasury>(Nation::of(issuer.faction())).unwrap_or_default();
        pay(world, issuer.faction(), Self::price(finances.income));
        add_stability(world, issuer.faction(), 1);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let nation = Nation::of(prediction.view().faction());
        prediction.edit::<Treasury>(nation, |it| it.treasury -= Self::price(it.income));
        prediction.edit::<Domestic>(nation, |it| it.stability += 1);
    }
}

pub(super) fn add_stability(world: &mut World, nation: Faction, points: i32) {
    if let Some(domestic) = world.get_mut::<Domestic>(Nation::of(nation)) {
        let most = Domestic::MOST_STABILITY;
        domestic.stability = domestic.stability.saturating_add(points).clamp(-most, most);
    }
}

pub(super) fn add_war_exhaustion(world: &mut World, nation: Faction, amount: Decimal) {
    if let Some(domestic) = world.get_mut::<Domestic>(Nation::of(nation)) {
        domestic.add_war_exhaustion(amount);
    }
}

pub(super) fn tire(_: &mut Row<'_, Nation>, (domestic, diplomacy): (&mut Domestic, &Diplomacy)) {
    let step = WAR_EXHAUSTION_PER_MONTH;
    domestic.add_war_exhaustion(if diplomacy.wars.is_empty() { -step } else { step });
}
