//! The AI's choice of wars, peaces and allies.

use std::collections::{BTreeMap, BTreeSet};

use super::super::{Accept, DeclareWar, Diplomacy, Holding, Map, Nation, Offers, Propose};
use super::super::{Opinions, Province, SendEnvoy, Standing, Treasury, Treaty};
use super::NationState;
use crate::{Decimal, Dice, Faction, Orders, View};

const MAX_ALLIES: usize = 2;
/// The chances in each turn of seeking an ally, a war and a peace.
const SEEKS_ALLY: Decimal = Decimal::percent(4);
const SEEKS_WAR: Decimal = Decimal::percent(1);
const SEEKS_PEACE: Decimal = Decimal::percent(15);
/// The chance of trusting a nation is even, plus this for each point of reputation less infamy.
const TRUST_PER_POINT: Decimal = Decimal::percent(5);
/// Each point of a nation's infamy adds this to the AI's daring, and to its wish to attack it.
const ANGER_PER_POINT: Decimal = Decimal::percent(2);
/// This many points of the AI's own opinion of a nation cancel a point of that nation's infamy.
const OPINION_PER_POINT: Decimal = Decimal::from_int(5);
/// A proposal comes with an envoy if the treasury holds this many times its price.
const ENVOY_RESERVE_FACTOR: Decimal = Decimal::from_int(4);
/// A war is tiring after this many days, and unbearable after twice as many.
const DAYS_TO_TIRE: u32 = 300;

pub(super) fn give_orders(state: &NationState<'_>, orders: &mut Orders<'_>) {
    let NationState { view, diplomacy, .. } = state;
    let days_at_war = |enemy| diplomacy.wars.get(&enemy).map_or(0, |&it| view.now().days_since(it));
    let wants_ally = diplomacy.allies.len() < MAX_ALLIES;
    let mut dice = orders.dice("statecraft");
    let offers =
        view.get::<Offers>(Nation::of(view.faction())).map(|it| it.from).unwrap_or_default();
    for (from, (treaty, _)) in offers {
        let is_losing = || state.provinces.iter().any(|(_, it)| it.controller == Some(from));
        let is_welcome = match treaty {
            Treaty::Alliance => wants_ally && dice.chance(trust(view, from)),
            Treaty::Peace => days_at_war(from) > DAYS_TO_TIRE * if is_losing() { 1 } else { 2 },
        };
        if is_welcome && orders.give(Accept { from, treaty }) {
            return;
        }
    }

    for &enemy in diplomacy.wars.keys() {
        if days_at_war(enemy) > DAYS_TO_TIRE && dice.chance(SEEKS_PEACE) {
            orders.give(Propose { to: enemy, treaty: Treaty::Peace });
        }
    }
    if wants_ally
        && dice.chance(SEEKS_ALLY)
        && let Some(&to) = dice.pick(&neighbours(state))
        && dice.chance(trust(view, to))
    {
        let finances = view.get::<Treasury>(Nation::of(view.faction()));
        if finances.is_some_and(|it| it.treasury >= SendEnvoy::PRICE * ENVOY_RESERVE_FACTOR) {
            orders.give(SendEnvoy { to });
        }
        orders.give(Propose { to, treaty: Treaty::Alliance });
    } else if diplomacy.wars.is_empty()
        && !state.armies.is_empty()
        && dice.chance(SEEKS_WAR)
        && let Some(on) = pick_target(state, &mut dice)
    {
        orders.give(DeclareWar { on });
    }
}

/// A nation's infamy, less the AI's opinion of it.
fn resentment(view: &View<'_>, nation: Faction) -> Decimal {
    let infamy = view.get::<Standing>(Nation::of(nation)).map_or(Decimal::ZERO, |it| it.infamy);
    let opinions = view.get::<Opinions>(Nation::of(view.faction()));
    let opinion = opinions.and_then(|it| it.of.get(&nation).copied()).unwrap_or_default();
    infamy - opinion / OPINION_PER_POINT
}

/// The chance that the AI will have a nation as an ally.
fn trust(view: &View<'_>, nation: Faction) -> Decimal {
    let reputation = view.get::<Standing>(Nation::of(nation)).map(|it| it.reputation);
    let esteem = reputation.unwrap_or_default() - resentment(view, nation);
    Decimal::percent(50) + esteem * TRUST_PER_POINT
}

/// How keen the AI is to attack a nation: 1 for one with no infamy that it has no opinion of, less for a
/// friend.
fn anger(view: &View<'_>, nation: Faction) -> Decimal {
    Decimal::ONE + resentment(view, nation) * ANGER_PER_POINT
}

fn pick_target(state: &NationState<'_>, dice: &mut Dice) -> Option<Faction> {
    let wish = |nation| anger(&state.view, nation) * dice.roll(1..=100).into();
    let targets = beatable_neighbours(state);
    targets.iter().copied().map(wish).zip(&targets).max().map(|(_, &target)| target)
}

/// The nations across a land border or a strait, other than allies.
fn neighbours(state: &NationState<'_>) -> Vec<Faction> {
    let (view, map) = (&state.view, state.view.content::<Map>());
    let across = state.provinces.iter().flat_map(|&(province, _)| map.neighbours(province));
    let owners: BTreeSet<Faction> =
        across.filter_map(|it| view.get::<Holding>(it)?.owner).collect();
    owners.difference(&state.diplomacy.allies).copied().filter(|&it| it != view.faction()).collect()
}

/// The neighbours that the AI dares to attack. Armies and treasuries are hidden, so strength is judged by
/// development, which is public.
fn beatable_neighbours(state: &NationState<'_>) -> Vec<Faction> {
    let view = &state.view;
    let mut development = BTreeMap::<Option<Faction>, i64>::new();
    for holding in view.all::<Province>().filter_map(|province| province.get::<Holding>()) {
        *development.entry(holding.owner).or_default() += i64::from(holding.development);
    }
    let strength = |nation: Faction| development.get(&Some(nation)).copied().unwrap_or(0);
    let with_allies = |nation: Faction| {
        let allies =
            view.get::<Diplomacy>(Nation::of(nation)).map(|it| it.allies).unwrap_or_default();
        strength(nation) + allies.into_iter().map(strength).sum::<i64>() / 2
    };
    let own = Decimal::from_int(strength(view.faction()));
    let dares =
        |&nation: &Faction| Decimal::from_int(with_allies(nation)) < own * anger(view, nation);
    let is_fair_game = |nation: &Faction| !state.diplomacy.truces.contains_key(nation);
    neighbours(state).into_iter().filter(is_fair_game).filter(dares).collect()
}
