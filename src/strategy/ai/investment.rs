//! The AI's spending of spare money on stability, colonies and development.

use super::super::{Aspect, Colonise, Develop, Nation, Stabilise, Treasury};
use super::{Realm, settlement};
use crate::{Decimal, Orders};

/// The months of income that are kept back, which is about what an army for a war costs to raise.
const MONTHS_IN_RESERVE: Decimal = Decimal::from_int(24);

/// Buys at most one thing, and nothing at war.
pub(super) fn spend(realm: &Realm<'_>, orders: &mut Orders<'_>) {
    let means = realm.view.get::<Treasury>(Nation::of(realm.view.faction()));
    let Some(means) = means.filter(|_| realm.diplomacy.wars.is_empty()) else { return };
    let spare = means.treasury - means.income * MONTHS_IN_RESERVE;
    if spare >= Stabilise::price(means.income) && orders.give(Stabilise) {
        return;
    }
    if spare >= Colonise::PRICE && settlement::colonise(realm, orders) {
        return;
    }
    // A point of development yields the same anywhere, and costs least in the least developed province.
    let held = realm.provinces.iter().filter(|(_, it)| it.controller == it.owner);
    let Some(&(province, _)) = held.min_by_key(|(id, it)| (it.development, *id)) else { return };
    let aspects = [Aspect::Tax, Aspect::Production, Aspect::Manpower];
    let Some(&aspect) = orders.dice("investment").pick(&aspects) else { return };
    let order = Develop { province, aspect };
    if order.price(&realm.view).is_ok_and(|price| price <= spare) {
        orders.give(order);
    }
}
