//! Keeping a nation's capital, that province's flag and its effect in agreement.

use std::cmp::Reverse;

use super::modifiers::CAPITAL;
use super::{Economy, Holding, Map, Nation, ProvinceId, Standing};
use crate::{Effect, Faction, World};

/// Makes a province its owner's capital. It does nothing unless `nation` is that owner.
pub(super) fn move_capital(world: &mut World, nation: Faction, to: ProvinceId) {
    if !owns(world, nation, to) {
        return;
    }
    // The old capital may have become another nation's capital, whose marks must stay.
    if let Some(old) = capital(world, nation).filter(|&old| owns(world, nation, old)) {
        unmark_capital(world, old);
    }
    record(world, nation, Some(to));
    world.get_mut::<Holding>(to).into_iter().for_each(|it| it.flags |= Holding::CAPITAL);
    _ = world.add_effect(to, Effect::new(CAPITAL));
}

/// Removes the capital flag and the capital effect from a province.
pub(super) fn unmark_capital(world: &mut World, province: ProvinceId) {
    world.get_mut::<Holding>(province).into_iter().for_each(|it| it.flags &= !Holding::CAPITAL);
    world.remove_effect(province, Effect::new(CAPITAL));
}

/// Whether a nation owns the capital that it names.
pub(super) fn has_capital(world: &World, nation: Faction) -> bool {
    capital(world, nation).is_some_and(|capital| owns(world, nation, capital))
}

/// Moves a nation's capital to the most developed of its provinces; the lowest id wins a tie. A nation with
/// no provinces records its historical capital.
pub(super) fn choose_capital(world: &mut World, nation: Faction, provinces: &[ProvinceId]) {
    let rank = |&id: &ProvinceId| (world.get::<Economy>(id).map(Economy::total), Reverse(id));
    match provinces.iter().copied().max_by_key(rank) {
        Some(best) => move_capital(world, nation, best),
        None => record(world, nation, historical_capital(world, nation)),
    }
}

pub(super) fn historical_capital(world: &World, nation: Faction) -> Option<ProvinceId> {
    let index = world.content::<Map>().scenario().nations.get(nation.index())?.capital?;
    Some(ProvinceId::new(index as u32))
}

fn capital(world: &World, nation: Faction) -> Option<ProvinceId> {
    world.get::<Standing>(Nation::of(nation))?.capital
}

fn record(world: &mut World, nation: Faction, capital: Option<ProvinceId>) {
    world.get_mut::<Standing>(Nation::of(nation)).into_iter().for_each(|it| it.capital = capital);
}

fn owns(world: &World, nation: Faction, province: ProvinceId) -> bool {
    world.get::<Holding>(province).is_some_and(|holding| holding.owner == Some(nation))
}
