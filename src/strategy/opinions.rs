//! What nations think of each other. Deeds change it, and time wears it away.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::diplomacy::check_can_negotiate;
use super::economy::{check_funds, pay, predict_payment};
use super::{Nation, Objection};
use crate::{Command, Component, Decimal, Faction, Issuer, Prediction, Row, View, World};

const MAX_OPINION: Decimal = Decimal::from_int(200);
const FADES_PER_MONTH: Decimal = Decimal::percent(50);

pub(super) const ATTACK_OPINION: Decimal = Decimal::from_int(-80);
pub(super) const CONQUEST_OPINION: Decimal = Decimal::from_int(-10);
pub(super) const BROKEN_ALLIANCE_OPINION: Decimal = Decimal::from_int(-50);

/// What a nation thinks of the others.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(owner)]
#[non_exhaustive]
pub struct Opinions {
    /// From -200 to 200. A nation that is not listed has 0.
    pub of: BTreeMap<Faction, Decimal>,
}

/// Changes what `holder` thinks of `other`.
pub(super) fn add_opinion(world: &mut World, holder: Faction, (other, amount): (Faction, Decimal)) {
    let Some(Opinions { of }) = world.get_mut(Nation::of(holder)) else { return };
    let opinion = of.remove(&other).unwrap_or_default() + amount;
    if opinion != Decimal::ZERO {
        of.insert(other, opinion.clamp(-MAX_OPINION, MAX_OPINION));
    }
}

pub(super) fn fade(_: &mut Row<'_, Nation>, opinions: &mut Opinions) {
    opinions.of.retain(|_, opinion| {
        *opinion -= (*opinion).clamp(-FADES_PER_MONTH, FADES_PER_MONTH);
        *opinion != Decimal::ZERO
    });
}

/// Pays to raise another nation's opinion of the issuer by 25.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct SendEnvoy {
    /// The other nation.
    pub to: Faction,
}

impl SendEnvoy {
    /// What an envoy adds to the opinion.
    pub const OPINION: Decimal = Decimal::from_int(25);
    /// What an envoy costs.
    pub const PRICE: Decimal = Decimal::from_int(15);
}

impl Command for SendEnvoy {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::AtWar
            .unless(!check_can_negotiate(view, self.to)?.wars.contains_key(&self.to))?;
        check_funds(view, Self::PRICE)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        pay(world, issuer.faction(), Self::PRICE);
        add_opinion(world, self.to, (issuer.faction(), Self::OPINION));
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        predict_payment(prediction, Self::PRICE);
    }
}
