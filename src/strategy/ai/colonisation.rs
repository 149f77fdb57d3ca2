//! The AI's founding of colonies.

use super::super::colonies::{is_free, near};
use super::super::{Colonise, Colony, Nation};
use super::NationState;
use crate::{Decimal, Orders, Pooled};

/// The chance of looking for land in a turn. It is small because the search reads every coast.
const SEEKS_LAND: Decimal = Decimal::percent(3);

/// Sends settlers to free land that no other nation is settling, and returns whether it sent any.
pub(super) fn colonise(state: &NationState<'_>, orders: &mut Orders<'_>) -> bool {
    let (view, mut dice) = (&state.view, orders.dice("settlement"));
    if !dice.chance(SEEKS_LAND) {
        return false;
    }
    let nearby = state.provinces.iter().flat_map(|&(province, _)| near(view, province));
    let mut free = Pooled::from_iter(nearby.filter(|&it| is_free(view, it)));
    free.sort_unstable();
    free.dedup();
    for colony in view.all::<Nation>().filter_map(|nation| nation.get::<Colony>()) {
        free.retain(|&it| it != colony.province);
    }
    dice.pick(&free).is_some_and(|&province| orders.give(Colonise { province }))
}
