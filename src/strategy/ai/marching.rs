//! The AI's marching orders for idle armies.

use foldhash::{HashMap, HashSet};

use super::super::routes::Crossings;
use super::super::{Activity, Army, Disband, Holding, March, Move, Province, ProvinceId, Unit};
use super::{NationState, landings};
use crate::{FactionSet, Handle, Known, Orders, Pooled, field};

/// The most provinces looked at for one army, which bounds the cost of a turn.
const SEARCH_LIMIT: usize = 150;
/// The most armies given orders in one turn.
const ORDERS_PER_TURN: usize = 12;
/// An army with less morale is left to rest.
const LEAST_MORALE: u8 = 50;

/// `busy` is an army that has had an order in this turn already.
pub(super) fn give_orders(
    state: &NationState<'_>,
    busy: Option<Handle<Unit>>,
    orders: &mut Orders<'_>,
) {
    let (view, wars, own) = (&state.view, state.wars, Some(state.view.faction()));
    let controllers = state.reader.column(field!(Holding.controller));
    let controller = |province| controllers(province).copied().flatten();
    let mut idle: Pooled<Vec<_>> = (state.armies.iter())
        .filter(|(handle, army)| army.activity == Activity::Resting && Some(*handle) != busy)
        .filter(|(_, army)| army.morale >= Some(LEAST_MORALE))
        .filter(|(_, army)| !wars.is_empty() || controller(army.location) != own)
        .cloned()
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
    // Where a search has failed, with how many men and the long march that was found instead. It would fail again there
    // with no more.
    let mut stuck = Pooled::<Vec<(ProvinceId, u32, Option<Vec<ProvinceId>>)>>::from_iter([]);
    let mut has_sought_landing = false;
    // A siege takes as long with any army, so forts are left to those under twice the smallest.
    let smallest = state.armies.iter().map(|(_, it)| it.men.middle().saturating_mul(2)).min();
    for &(army, ref seen) in idle.iter().take(ORDERS_PER_TURN) {
        let (from, own_men) = (seen.location, seen.men.middle());
        let is_goal = |province: ProvinceId| match enemy_men.get(&province) {
            _ if wars.is_empty() => controller(province) == own,
            Some(&men) => men < u64::from(own_men),
            None => {
                controller(province).is_some_and(|it| enemies.contains(it))
                    && !claimed.contains(&province)
                    && (Some(own_men) <= smallest || !has_known_fort(state, province))
            }
        };
        let route = if let Some((.., far)) = stuck.iter().find(|it| it.0 == from && it.1 >= own_men)
        {
            far.clone()
        } else if let Some(near) = crossings.search(from, SEARCH_LIMIT, is_goal, |_| 0) {
            claimed.extend(near.provinces.last());
            Some(near.provinces)
        } else {
            let landing = (!std::mem::replace(&mut has_sought_landing, true)).then(|| {
                landings::way_to_an_enemy(state, &crossings, from, orders.dice("landing"))
            });
            let is_stranded = wars.is_empty() || landings::is_at_sea(state, from);
            let far = landing
                .flatten()
                .or_else(|| is_stranded.then(|| landings::way_home(state, &crossings, from))?);
            stuck.push((from, own_men, far.clone()));
            far
        };
        match route {
            Some(route) if !route.is_empty() => {
                _ = orders.give(Move { army, route, queued: false })
            }
            // It has no way home, and would only draw pay.
            None if wars.is_empty() || landings::is_at_sea(state, from) => {
                _ = orders.give(Disband { army })
            }
            _ => {}
        }
    }
}

fn has_known_fort(state: &NationState<'_>, province: ProvinceId) -> bool {
    let fort = |it: Known<'_, Province>| {
        it.get::<Holding>()?.fort.or_else(|| it.memory()?.get::<Holding>()?.fort)
    };
    state.view.entity(province).and_then(fort) > Some(0)
}

/// The best guess at the enemy's men in each province, from sight and from memory.
fn enemy_men(state: &NationState<'_>) -> Pooled<HashMap<ProvinceId, u64>> {
    let mut men = Pooled::<HashMap<_, _>>::default();
    men.clear();
    let armies = state.view.all::<Unit>().filter_map(|unit| unit.latest::<Army>());
    for army in armies.filter(|army| state.wars.contains_key(&army.owner)) {
        *men.entry(army.location).or_default() += u64::from(army.men.middle());
    }
    men
}

/// Where the nation's armies are besieging, or heading.
fn claimed_provinces(state: &NationState<'_>) -> Pooled<HashSet<ProvinceId>> {
    let mut claimed = Pooled::<HashSet<_>>::default();
    claimed.clear();
    for (handle, army) in state.armies.iter().filter(|(_, army)| army.activity != Activity::Resting)
    {
        let route = state.reader.get(state.reader.id(*handle), field!(March.route));
        claimed.insert(route.and_then(|it| it.last().copied()).unwrap_or(army.location));
    }
    claimed
}
