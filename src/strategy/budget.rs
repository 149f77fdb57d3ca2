//! What a nation can expect to earn and to spend.

use super::economy::{MONTHS_TO_PAY, REGIMENT, Yield, own_modifier};
use super::modifiers::{GLOBAL_UNREST, LOCAL_UNREST, LOCAL_UPKEEP, TRADE_EFFICIENCY, UPKEEP};
use super::religion::dissent;
use super::{Army, Economy, Faith, Holding, Nation, Province, StateFaith, Unit, Unrest};
use crate::{Decimal, Known, View};

/// A month's money as things stand, worked out from a nation's own view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// What it earns from taxes and production.
    pub revenue: Decimal,
    /// What it earns from trade.
    pub trade: Decimal,
    /// What it spends on buildings.
    pub buildings: Decimal,
    /// What it spends on armies.
    pub armies: Decimal,
}

impl Budget {
    /// The budget of the view's faction.
    ///
    /// # Panics
    /// If the view is not of the starter game.
    pub fn of(view: &View<'_>) -> Self {
        let (mut total, mut buildings) = (Yield::default(), Decimal::ZERO);
        let global_unrest = own_modifier(view, GLOBAL_UNREST);
        for province in view.owned::<Province>() {
            let is_held =
                province.get::<Holding>().is_some_and(|it| it.controller == Some(view.faction()));
            let Some(seen) = province.get::<Economy>().filter(|_| is_held) else { continue };
            let economy =
                Economy { tax: seen.tax, production: seen.production, manpower: seen.manpower };
            let value = |modifier| province.modifier(modifier);
            let stirred = province.get::<Unrest>().map(|it| it.stirred).unwrap_or_default();
            let unrest = stirred + value(LOCAL_UNREST) + global_unrest + Faith::dissent(&province);
            total.add(&economy, value, unrest);
            buildings += value(LOCAL_UPKEEP).max(Decimal::ZERO);
        }
        let sizes = view.owned::<Unit>().filter_map(|unit| unit.get::<Army>());
        let men: Decimal = sizes.map(|army| army.men.middle().into()).sum();
        let revenue = total.revenue / Decimal::from_int(MONTHS_TO_PAY);
        Self {
            revenue,
            trade: total.monthly_income(own_modifier(view, TRADE_EFFICIENCY)) - revenue,
            buildings,
            armies: men * own_modifier(view, UPKEEP) / REGIMENT.into(),
        }
    }

    /// The month's income less its spending.
    pub fn balance(&self) -> Decimal {
        self.revenue + self.trade - self.buildings - self.armies
    }
}

impl Faith {
    /// The unrest that a province has because its religion is not its owner's.
    pub fn dissent(province: &Known<'_, Province>) -> Decimal {
        let owner = province.get::<Holding>().and_then(|it| it.owner);
        let official = owner.and_then(|it| province.view().get::<StateFaith>(Nation::of(it)));
        dissent(province.get::<Self>().map(|it| it.religion), official.and_then(|it| it.religion))
    }
}
