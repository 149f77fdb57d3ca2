//! The `Develop` command, and changes to a province's base economy.

use super::economy::{check_funds, pay, predict_payment};
use super::modifiers::DEVELOPMENT_COST;
use super::territory::check_holds;
use super::{Economy, Holding, Objection, ProvinceId};
use crate::{Command, Decimal, Field, Issuer, Prediction, View, World};

const LOWEST_PRICE: Decimal = Decimal::from_int(10);
/// What each point that a province already has adds to the price of the next.
const PRICE_PER_POINT: Decimal = Decimal::percent(50);

/// One of the three parts of an [`Economy`].
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aspect {
    /// Base tax.
    Tax,
    /// Base production.
    Production,
    /// Base manpower.
    Manpower,
}

impl Aspect {
    fn among<T>(self, [tax, production, manpower]: [T; 3]) -> T {
        match self {
            Self::Tax => tax,
            Self::Production => production,
            Self::Manpower => manpower,
        }
    }
}

/// Buys a province a point of development.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Develop {
    /// The province; the issuer must own and control it.
    pub province: ProvinceId,
    /// The part of its economy that grows.
    pub aspect: Aspect,
}

impl Develop {
    /// What this would cost the view's faction.
    ///
    /// # Errors
    /// [`Objection::NotYourProvince`] unless the faction owns and controls the province.
    pub fn price(&self, view: &View<'_>) -> Result<Decimal, Objection> {
        check_holds(view, self.province)?;
        let province = view.entity(self.province).ok_or(Objection::NotYourProvince)?;
        let seen = province.get::<Economy>().ok_or(Objection::NotYourProvince)?;
        let economy =
            Economy { tax: seen.tax, production: seen.production, manpower: seen.manpower };
        Ok(price(economy, province.modifier(DEVELOPMENT_COST)))
    }
}

fn price(economy: Economy, development_cost: Decimal) -> Decimal {
    (LOWEST_PRICE + economy.total() * PRICE_PER_POINT) * development_cost.max(Decimal::ZERO)
}

impl Command for Develop {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        check_funds(view, self.price(view)?)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let Some(mut economy) = world.get::<Economy>(self.province) else { return };
        let cost = world.settled().modifier(self.province, DEVELOPMENT_COST).unwrap_or_default();
        pay(world, issuer.faction(), price(economy, cost));
        let Economy { tax, production, manpower } = &mut economy;
        *self.aspect.among([tax, production, manpower]) += Decimal::ONE;
        set_economy(world, self.province, economy);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let price = self.price(&prediction.view()).unwrap_or_default();
        predict_payment(prediction, price);
        prediction.edit::<Economy>(self.province, |it| {
            *self.aspect.among([&mut it.tax, &mut it.production, &mut it.manpower]) += Decimal::ONE;
        });
        prediction
            .edit::<Holding>(self.province, |it| it.development = it.development.saturating_add(1));
    }
}

/// Sets a province's economy, with no part below zero, and its development to match.
pub(super) fn set_economy(world: &mut World, province: ProvinceId, economy: Economy) {
    let [tax, production, manpower] =
        [economy.tax, economy.production, economy.manpower].map(|it| it.max(Decimal::ZERO));
    let economy = Economy { tax, production, manpower };
    let Some(holding) = world.get::<Holding>(province) else { return };
    world.insert(province, (economy, Holding { development: economy.development(), ..holding }));
}
