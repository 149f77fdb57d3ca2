//! The AI's spies and scouts, and what it makes of their findings.

use super::super::routes::Crossings;
use super::super::{Activity, Army, Move, ProvinceId, Spies, Spy, Treasury, Unit};
use super::NationState;
use super::landings::is_at_sea;
use crate::{Decimal, Faction, Handle, Level, Orders, field};

/// The chances in each turn of spying on an enemy, and of sending out a scout in peace.
const SEEKS_SPY: Decimal = Decimal::percent(3);
const SEEKS_SCOUT: Decimal = Decimal::percent(2);
/// A spy is sent if the treasury holds this many times its price.
const SPY_RESERVE_FACTOR: Decimal = Decimal::from_int(2);
/// The most provinces looked at for a scout.
const SEARCH_LIMIT: usize = 150;

/// Spies at war, to learn of forts, and scouts in peace, to learn of armies. Returns any army that it has sent out.
pub(super) fn gather(
    state: &NationState<'_>,
    disbanded: Option<Handle<Unit>>,
    orders: &mut Orders<'_>,
) -> Option<Handle<Unit>> {
    let (mut dice, is_at_peace) = (orders.dice("intelligence"), state.wars.is_empty());
    if is_at_peace && disbanded.is_none() && dice.chance(SEEKS_SCOUT) {
        return scout(state, orders);
    } else if !is_at_peace && dice.chance(SEEKS_SPY) {
        spy(state, orders);
    }
    None
}

fn spy(state: &NationState<'_>, orders: &mut Orders<'_>) -> Option<bool> {
    let spies = state.reader.get(state.nation(), field!(Spies.until))?;
    let money = state.view.get::<Treasury>(state.nation())?.treasury;
    let &on = state.wars.keys().find(|it| !spies.contains_key(it))?;
    Some(money >= Spy::price(&state.view) * SPY_RESERVE_FACTOR && orders.give(Spy { on }))
}

/// Sends the smallest of several armies to the nearest land that borders on a foreigner's land out of sight, and back.
fn scout(state: &NationState<'_>, orders: &mut Orders<'_>) -> Option<Handle<Unit>> {
    let (view, crossings) = (&state.view, Crossings::new(&state.view));
    let resting = state.armies.iter().filter(|(_, it)| it.activity == Activity::Resting);
    let &(army, ref seen) =
        resting.min_by_key(|(_, it)| it.men.middle()).filter(|_| state.armies.len() > 1)?;
    let is_unseen_land = |it: ProvinceId| {
        view.entity(it).is_some_and(|it| it.level() < Level::SEEN) && state.controller(it).is_some()
    };
    let is_lookout = |it| !is_at_sea(state, it) && crossings.map.neighbours(it).any(is_unseen_land);
    let out = crossings.search(seen.location, SEARCH_LIMIT, is_lookout, |_| 0)?.provinces;
    let back = out.iter().rev().skip(1).chain([&seen.location]);
    // A route that is not queued would be cut where it passes the army.
    orders
        .give(Move { army, route: out.iter().chain(back).copied().collect(), queued: true })
        .then_some(army)
}

/// Whether the AI sees or remembers more soldiers of a nation than it has itself.
pub(super) fn is_outnumbered_by(state: &NationState<'_>, nation: Faction) -> bool {
    let known = state.view.all::<Unit>().filter_map(|it| it.latest::<Army>());
    let theirs: u64 =
        known.filter(|it| it.owner == nation).map(|it| u64::from(it.men.middle())).sum();
    theirs > state.armies.iter().map(|(_, it)| u64::from(it.men.middle())).sum::<u64>()
}
