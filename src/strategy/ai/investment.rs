//! The AI's spending of spare money on stability, colonies and development.

use super::super::{Aspect, Colonise, Develop, Stabilise, Treasury};
use super::{NationState, colonisation};
use crate::{Decimal, Orders};

/// The months of income that are kept back, which is about what an army for a war costs to raise.
const MONTHS_IN_RESERVE: Decimal = Decimal::from_int(24);

/// Buys at most one thing, and nothing at war.
pub(super) fn spend(state: &NationState<'_>, orders: &mut Orders<'_>) {
    let finances = state.view.get::<Treasury>(state.nation());
    let Some(finances) = finances.filter(|_| state.wars.is_empty()) else { return };
    let spare = finances.treasury - finances.income * MONTHS_IN_RESERVE;
    if spare >= Stabilise::price(finances.income) && orders.give(Stabilise) {
        return;
    }
    if spare >= Colonise::PRICE && colonisation::colonise(state, orders) {
        return;
    }
    // A point of development yields the same anywhere, and costs least in the least developed province.
    let held = state.provinces.iter().filter(|(_, it)| it.controller == it.owner);
    let Some(&(province, _)) = held.min_by_key(|(id, it)| (it.development, *id)) else { return };
    let aspects = [Aspect::Tax, Aspect::Production, Aspect::Manpower];
    let Some(&aspect) = orders.dice("investment").pick(&aspects) else { return };
    let order = Develop { province, aspect };
    if order.price(&state.view).is_ok_and(|price| price <= spare) {
        orders.give(order);
    }
}
