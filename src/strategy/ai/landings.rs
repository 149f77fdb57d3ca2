//! The AI's long marches, for armies that have found nothing to do nearby: to a far enemy, or home from the sea.

use super::super::routes::Crossings;
use super::super::{Holding, Nation, ProvinceId, Standing};
use super::NationState;
use crate::{Decimal, Dice, Faction};

/// The chance in each turn of looking for a way to a far enemy. It is small because the search is long.
const SEEKS_LANDING: Decimal = Decimal::percent(15);
/// The most provinces looked at for a landing. A way home is looked for without a limit.
const SEARCH_LIMIT: usize = 1_000;
/// The heuristic is multiplied by this, which finds a fair route far sooner than the quickest.
const GREED: u32 = 4;

/// The way towards a nation's capital, as far as the first province that it holds.
fn way_to(
    state: &NationState<'_>,
    crossings: &Crossings<'_>,
    (from, limit): (ProvinceId, usize),
    nation: Faction,
) -> Option<Vec<ProvinceId>> {
    let capital = state.view.get::<Standing>(Nation::of(nation))?.capital?;
    let is_goal = |it| state.controller(it) == Some(nation);
    let route = crossings
        .search(from, limit, is_goal, |it| crossings.map.fewest_days(it, capital) * GREED)?;
    Some(route.provinces).filter(|it| !it.is_empty())
}

/// Now and then, the way to one of the nation's enemies.
pub(super) fn way_to_an_enemy(
    state: &NationState<'_>,
    crossings: &Crossings<'_>,
    from: ProvinceId,
    mut dice: Dice,
) -> Option<Vec<ProvinceId>> {
    let wars = state.wars;
    if wars.is_empty() || !dice.chance(SEEKS_LANDING) {
        return None;
    }
    let &enemy = wars.keys().nth(dice.below(wars.len() as u64) as usize)?;
    way_to(state, crossings, (from, SEARCH_LIMIT), enemy)
}

pub(super) fn way_home(
    state: &NationState<'_>,
    crossings: &Crossings<'_>,
    from: ProvinceId,
) -> Option<Vec<ProvinceId>> {
    way_to(state, crossings, (from, usize::MAX), state.view.faction())
}

pub(super) fn is_at_sea(state: &NationState<'_>, province: ProvinceId) -> bool {
    state.view.get::<Holding>(province).is_some_and(|it| it.flags & Holding::SEA != 0)
}
