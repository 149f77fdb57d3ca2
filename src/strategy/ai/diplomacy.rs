//! The AI's choice of wars, peaces and allies.

use super::super::colonies::near;
use super::super::{
    Accept, DeclareWar, Decline, Diplomacy, Grounds, Holding, Map, Nation, Offers, Propose,
};
use super::super::{Opinions, Province, SendEnvoy, Standing, Treasury, Treaty};
use super::{NationState, intelligence};
use crate::{Decimal, Dice, Faction, FactionSet, Orders, Pooled, field};

const MAX_ALLIES: usize = 2;
/// The chances in each turn of seeking an ally, a war and a peace.
const SEEKS_ALLY: Decimal = Decimal::percent(4);
const SEEKS_WAR: Decimal = Decimal::percent(1);
/// The chance that it also looks across the sea for a target. An ocean touches so many coasts that most wars would be there.
const LOOKS_OVERSEAS: Decimal = Decimal::percent(10);
const SEEKS_PEACE: Decimal = Decimal::percent(15);
/// The trust in a stranger, which is enough to accept it as an ally.
const EVEN_TRUST: Decimal = Decimal::percent(50);
/// Trust grows by this for each point of reputation less infamy.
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
    let NationState { view, allies, wars, .. } = state;
    let days_at_war = |enemy| wars.get(&enemy).map_or(0, |&it| view.now().days_since(it));
    let wants_ally = allies.len() < MAX_ALLIES;
    let mut dice = orders.dice("statecraft");
    if answer_offers(state, orders) {
        return;
    }
    for &enemy in wars.keys() {
        if days_at_war(enemy) > DAYS_TO_TIRE && dice.chance(SEEKS_PEACE) {
            orders.give(Propose { to: enemy, treaty: Treaty::Peace });
        }
    }
    if wants_ally
        && dice.chance(SEEKS_ALLY)
        && let Some(&to) = dice.pick(&neighbours(state, false))
        && dice.chance(trust(state, to))
    {
        let finances = view.get::<Treasury>(Nation::of(view.faction()));
        if finances.is_some_and(|it| it.treasury >= SendEnvoy::PRICE * ENVOY_RESERVE_FACTOR) {
            orders.give(SendEnvoy { to });
        }
        orders.give(Propose { to, treaty: Treaty::Alliance });
    } else if wars.is_empty()
        && !state.armies.is_empty()
        && dice.chance(SEEKS_WAR)
        && let Some(on) = pick_target(state, &mut dice)
    {
        orders.give(DeclareWar { on });
    }
}

/// Answers every proposal, and returns whether it has signed a treaty.
fn answer_offers(state: &NationState<'_>, orders: &mut Orders<'_>) -> bool {
    let offers = state.reader.get(state.nation(), field!(Offers.from));
    let (mut allies, mut has_signed) = (state.allies.len(), false);
    for (&from, &(treaty, _)) in offers.into_iter().flatten() {
        let grounds = match treaty {
            Treaty::Alliance if allies >= MAX_ALLIES => Some(Grounds::EnoughAllies),
            Treaty::Alliance => (trust(state, from) < EVEN_TRUST).then_some(Grounds::Distrust),
            Treaty::Peace => against_peace(state, from),
        };
        if let Some(grounds) = grounds {
            orders.give(Decline { from, grounds });
        } else if orders.give(Accept { from, treaty }) {
            (allies, has_signed) = (allies + usize::from(treaty == Treaty::Alliance), true);
        }
    }
    has_signed
}

fn against_peace(state: &NationState<'_>, enemy: Faction) -> Option<Grounds> {
    let days = state.view.now().days_since(*state.wars.get(&enemy)?);
    let lost = state.provinces.iter().filter(|(_, it)| it.controller == Some(enemy)).count();
    match days.div_ceil(DAYS_TO_TIRE) {
        // Peace saves a nation that is being overrun from being divided up.
        _ if 2 * lost > state.provinces.len() => None,
        ..=1 => Some(Grounds::TooSoon),
        2 if lost == 0 => Some(Grounds::Hopeful),
        _ => None,
    }
}

/// A nation's infamy, less the AI's opinion of it.
fn resentment(state: &NationState<'_>, nation: Faction) -> Decimal {
    let infamy =
        state.view.get::<Standing>(Nation::of(nation)).map_or(Decimal::ZERO, |it| it.infamy);
    let opinions = state.reader.get(state.nation(), field!(Opinions.of));
    let opinion = opinions.and_then(|it| it.get(&nation).copied()).unwrap_or_default();
    infamy - opinion / OPINION_PER_POINT
}

/// How far the AI trusts a nation, which is also the chance that it goes through with a proposal.
fn trust(state: &NationState<'_>, nation: Faction) -> Decimal {
    let reputation = state.view.get::<Standing>(Nation::of(nation)).map(|it| it.reputation);
    let esteem = reputation.unwrap_or_default() - resentment(state, nation);
    EVEN_TRUST + esteem * TRUST_PER_POINT
}

/// How keen the AI is to attack a nation: 1 for one with no infamy that it has no opinion of, less for a
/// friend.
fn anger(state: &NationState<'_>, nation: Faction) -> Decimal {
    Decimal::ONE + resentment(state, nation) * ANGER_PER_POINT
}

fn pick_target(state: &NationState<'_>, dice: &mut Dice) -> Option<Faction> {
    let targets = beatable_neighbours(state, dice.chance(LOOKS_OVERSEAS));
    let wish = |nation| anger(state, nation) * dice.roll(1..=100).into();
    targets.iter().copied().map(wish).zip(&*targets).max().map(|(_, &target)| target)
}

/// The nations across a border or a strait, and perhaps across one sea, other than allies.
fn neighbours(state: &NationState<'_>, looks_overseas: bool) -> Pooled<Vec<Faction>> {
    let (view, own) = (&state.view, state.provinces.iter().map(|it| it.0));
    let owner = |it| view.get::<Holding>(it)?.owner;
    let owners: FactionSet = if looks_overseas {
        own.flat_map(|it| near(view, it)).filter_map(owner).collect()
    } else {
        own.flat_map(|it| view.content::<Map>().neighbours(it)).filter_map(owner).collect()
    };
    owners.iter().filter(|it| *it != view.faction() && !state.allies.contains(it)).collect()
}

/// The neighbours that the AI dares to attack. Treasuries and most armies are hidden, so strength is judged by
/// development, which is public, unless it has seen more soldiers than it has.
fn beatable_neighbours(state: &NationState<'_>, looks_overseas: bool) -> Pooled<Vec<Faction>> {
    let NationState { view, reader, .. } = state;
    let mut development = Pooled::from_iter(view.factions().map(|_| 0));
    for holding in view.all::<Province>().filter_map(|province| province.get::<Holding>()) {
        holding
            .owner
            .into_iter()
            .for_each(|it| development[it.index()] += i64::from(holding.development));
    }
    let strength = |nation: Faction| development[nation.index()];
    let with_allies = |nation: Faction| {
        let allies = reader.get(Nation::of(nation), field!(Diplomacy.allies)).into_iter().flatten();
        strength(nation) + allies.copied().map(strength).sum::<i64>() / 2
    };
    let own = Decimal::from_int(strength(view.faction()));
    let truces = reader.get(state.nation(), field!(Diplomacy.truces));
    let mut targets = neighbours(state, looks_overseas);
    targets.retain(|&nation| {
        truces.is_none_or(|it| !it.contains_key(&nation))
            && Decimal::from_int(with_allies(nation)) < own * anger(state, nation)
            && !intelligence::is_outnumbered_by(state, nation)
    });
    targets
}
