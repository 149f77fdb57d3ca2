//! The AI's marching orders for idle armies.

use std::collections::{BTreeMap, BTreeSet};

use super::super::routes::Crossings;
use super::super::{Activity, Army, Holding, March, Move, ProvinceId, Unit};
use super::NationState;
use crate::script::Reader;
use crate::{FactionSet, Handle, Orders, field};

/// The most provinces looked at for one army, which bounds the cost of a turn.
const SEARCH_LIMIT: usize = 150;
/// The most armies given orders in one turn.
const ORDERS_PER_TURN: usize = 12;
/// An army with less morale is left to rest.
const LEAST_MORALE: u8 = 50;

pub(super) fn give_orders(
    state: &NationState<'_>,
    disbanded: Option<Handle<Unit>>,
    orders: &mut Orders<'_>,
) {
    let (view, wars, own) = (&state.view, &state.diplomacy.wars, Some(state.view.faction()));
    let controllers = Reader::from(*view).column(field!(Holding.controller));
    let controller = |province| controllers(province).copied().flatten();
    let mut idle: Vec<_> = (state.armies.iter())
        .filter(|(handle, army)| army.activity == Activity::Resting && Some(*handle) != disbanded)
        .filter(|(_, army)| army.morale >= Some(LEAST_MORALE))
        .filter(|(_, army)| !wars.is_empty() || controller(army.location) != own)
        .collect();
    if idle.is_empty() {
        return;
    }
    // Start at a random army, so that those with nowhere to go do not use up every turn's orders.
    let first = orders.dice("campaign").below(idle.len() as u64) as usize;
    idle.rotate_left(first);

    let (crossings, enemy_men) = (Crossings::new(view), enemy_men(state));
    let (mut claimed, enemies) =
        (claimed_provinces(state), FactionSet::from_iter(wars.keys().copied()));
    // Where a search has failed, with how many men. It would fail again there with no more.
    let mut stuck = Vec::new();
    for &(army, ref seen) in idle.into_iter().take(ORDERS_PER_TURN) {
        if stuck.iter().any(|&(place, men)| place == seen.location && men >= seen.men.middle()) {
            continue;
        }
        let is_goal = |province: ProvinceId| match enemy_men.get(&province) {
            _ if wars.is_empty() => controller(province) == own,
            Some(&men) => men < u64::from(seen.men.middle()),
            None => {
                controller(province).is_some_and(|it| enemies.contains(it))
                    && !claimed.contains(&province)
            }
        };
        let route = crossings.search(seen.location, SEARCH_LIMIT, is_goal, |_| 0);
        stuck.extend(route.is_none().then_some((seen.location, seen.men.middle())));
        if let Some(route) = route.map(|it| it.provinces).filter(|route| !route.is_empty()) {
            claimed.extend(route.last());
            orders.give(Move { army, route, queued: false });
        }
    }
}

/// The best guess at the enemy's men in each province, from sight and from memory.
fn enemy_men(state: &NationState<'_>) -> BTreeMap<ProvinceId, u64> {
    let mut men = BTreeMap::new();
    let armies = state.view.all::<Unit>().filter_map(|unit| unit.latest::<Army>());
    for army in armies.filter(|army| state.diplomacy.wars.contains_key(&army.owner)) {
        *men.entry(army.location).or_default() += u64::from(army.men.middle());
    }
    men
}

/// Where the nation's armies are besieging, or heading.
fn claimed_provinces(state: &NationState<'_>) -> BTreeSet<ProvinceId> {
    let busy = state.armies.iter().filter(|(_, army)| army.activity != Activity::Resting);
    busy.map(|(handle, army)| {
        let destination = state.view.get::<March>(*handle).and_then(|it| it.route.last().copied());
        destination.unwrap_or(army.location)
    })
    .collect()
}
