//! Enemies in one province fight, a day at a time, until one side is gone or peace is made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::modifiers::DISCIPLINE;
use super::{Activity, Army, Diplomacy, Holding, Map, Nation, ProvinceId, Unit};
use crate::{Content, Decimal, Deferred, Event, Faction, Id, Modifiers, Query, Rolls};

/// An army with fewer men than this is gone.
pub(super) const FEWEST_MEN: u32 = 100;

/// An army was destroyed in battle.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArmyDestroyed {
    /// Whose it was.
    pub owner: Faction,
    /// Where it fell.
    pub province: ProvinceId,
}

type Present<'a> = (Id<Unit>, (&'a mut Army, &'a Modifiers<Unit>));

/// One nation's armies in a province.
#[derive(Clone, Copy, Default)]
struct Side {
    men: Decimal,
    power: Decimal,
    /// The share of its men that it loses today; empty if it has no enemy here.
    losses: Option<Decimal>,
}

pub(super) fn fight(
    mut armies: Query<'_, (&mut Army, &Modifiers<Unit>)>,
    nations: Query<'_, &Diplomacy>,
    holdings: Query<'_, &Holding>,
    map: Content<'_, Map>,
    rolls: Rolls<'_>,
    mut deferred: Deferred<'_>,
) {
    let mut armies: Vec<Present<'_>> = armies.iter_mut().collect();
    armies.sort_by_key(|(_, (army, _))| army.location);
    for present in armies.chunk_by_mut(|(_, (a, _)), (_, (b, _))| a.location == b.location) {
        let (province, first_owner) = (present[0].1.0.location, present[0].1.0.owner);
        let is_shared = present.iter().any(|(_, (army, _))| army.owner != first_owner);
        let sides =
            if is_shared { exchange_blows(present, &nations, &rolls) } else { BTreeMap::new() };
        for (id, (army, _)) in present {
            let Some(losses) = sides.get(&army.owner).and_then(|side| side.losses) else {
                if army.activity == Activity::Fighting {
                    army.activity = Activity::Resting;
                }
                continue;
            };
            let defended = holdings.get(province).filter(|it| it.controller == Some(army.owner));
            let cover =
                defended.map_or(0, |it| map.scenario().terrains[usize::from(it.terrain)].defence);
            let losses = losses * Decimal::percent(100 - 15 * i64::from(cover.clamp(0, 5)));
            let fallen = (Decimal::from(army.men) * losses.min(Decimal::ONE)).floor() as u32;
            (army.men, army.activity) =
                (army.men.saturating_sub(fallen.max(1)), Activity::Fighting);
            if army.men < FEWEST_MEN {
                deferred.despawn(*id);
                deferred.emit(ArmyDestroyed { owner: army.owner, province });
            }
        }
    }
}

/// Each army kills 4% to 13% of its own number, spread over all its enemies' men.
fn exchange_blows(
    present: &[Present<'_>],
    nations: &Query<'_, &Diplomacy>,
    rolls: &Rolls<'_>,
) -> BTreeMap<Faction, Side> {
    let mut sides = BTreeMap::<Faction, Side>::new();
    for (id, (army, modifiers)) in present {
        let luck = Decimal::percent(rolls.dice("battle", *id).roll(4..=13).into());
        let side = sides.entry(army.owner).or_default();
        side.men += army.men.into();
        side.power += Decimal::from(army.men) * luck * modifiers.get(DISCIPLINE).max(Decimal::ZERO);
    }
    for (nation, attacker) in sides.clone() {
        let Some(own) = nations.get(Nation::of(nation)) else { continue };
        let enemies = sides.iter_mut().filter(|(other, _)| own.wars.contains_key(other));
        let enemies: Vec<&mut Side> = enemies.map(|(_, side)| side).collect();
        let share = attacker.power / enemies.iter().map(|side| side.men).sum();
        enemies.into_iter().for_each(|side| *side.losses.get_or_insert_default() += share);
    }
    sides
}
