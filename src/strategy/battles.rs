//! Enemies in one province fight, a day at a time, until one side is gone or has fled, or peace is made.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::modifiers::{DISCIPLINE, FIRE_DAMAGE, MORALE_DAMAGE, SHOCK_DAMAGE};
use super::modifiers::{LAND_MORALE, NAVAL_MORALE};
use super::morale::{refuge, shake};
use super::standing::add_prestige;
use super::{Activity, Army, Diplomacy, Holding, Map, March, Nation, ProvinceId, Unit};
use crate::{Component, Kind, Rolls, Tick};
use crate::{Content, Decimal, Deferred, Event, Faction, Id, Modifier, Modifiers, Now, Query};

/// An army with fewer men than this is gone.
pub(super) const FEWEST_MEN: u32 = 100;
const LOWEST_MORALE: Decimal = Decimal::percent(10);
/// An army cannot flee from this many times its side's number.
const OVERWHELMING_ODDS: Decimal = Decimal::from_int(4);
const PRESTIGE_AN_ARMY: Decimal = Decimal::ONE;
const DAYS_OF_A_REPORT: u32 = 90;

/// A piece of news, known to those who saw what it tells of.
#[derive(Kind, Debug)]
pub struct Dispatch;

/// How one army came out of a battle. Each army has its own, so none tells of one that was not seen.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Dispatch)]
#[know(seen)]
#[non_exhaustive]
pub struct BattleReport {
    /// Whose army it was.
    #[owner]
    pub owner: Faction,
    /// Where it fought.
    pub province: ProvinceId,
    /// When the battle ended for it.
    pub ended: Tick,
    /// Whether it is gone.
    pub is_destroyed: bool,
    /// The men that it has left.
    #[know(estimate = seen, exact = ally)]
    pub survivors: u32,
}

fn report(id: Id<Unit>, army: &Army, ended: Tick, deferred: &mut Deferred<'_>) {
    let is_destroyed = army.men < FEWEST_MEN;
    let survivors = if is_destroyed { 0 } else { army.men };
    let report =
        BattleReport { owner: army.owner, province: army.location, ended, is_destroyed, survivors };
    deferred.write(move |world| _ = world.report(id, DAYS_OF_A_REPORT, report));
}

/// An army was destroyed in battle.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArmyDestroyed {
    /// Whose it was.
    pub owner: Faction,
    /// Where it fell.
    pub province: ProvinceId,
}

type Present<'a> = (Id<Unit>, (&'a mut Army, &'a mut March, &'a Modifiers<Unit>));

/// One nation's armies in a province.
#[derive(Clone, Copy, Default)]
struct Side {
    men: Decimal,
    power: Decimal,
    enemy_men: Decimal,
    /// The share of its men that it loses today; empty if it has no enemy here.
    losses: Option<Decimal>,
}

pub(super) fn fight(
    mut armies: Query<'_, (&mut Army, &mut March, &Modifiers<Unit>)>,
    nations: Query<'_, &Diplomacy>,
    holdings: Query<'_, &Holding>,
    map: Content<'_, Map>,
    rolls: Rolls<'_>,
    now: Now<'_>,
    mut deferred: Deferred<'_>,
) {
    // The calendar sets the phase, so that a battle needs no state of its own.
    let phase = if now.days_since(Tick(0)).is_multiple_of(2) { FIRE_DAMAGE } else { SHOCK_DAMAGE };
    let mut armies: Vec<Present<'_>> = armies.iter_mut().collect();
    armies.sort_by_key(|(_, (army, ..))| army.location);
    for present in armies.chunk_by_mut(|(_, (a, ..)), (_, (b, ..))| a.location == b.location) {
        let (province, first_owner) = (present[0].1.0.location, present[0].1.0.owner);
        let is_shared = present.iter().any(|(_, (army, ..))| army.owner != first_owner);
        let sides = if is_shared {
            exchange_blows(present, phase, &nations, &rolls)
        } else {
            BTreeMap::new()
        };
        for (id, (army, march, modifiers)) in present {
            let Some(losses) = sides.get(&army.owner).and_then(|side| side.losses) else {
                if army.activity == Activity::Fighting {
                    army.activity = Activity::Resting;
                    report(*id, army, now.tick(), &mut deferred);
                }
                continue;
            };
            let field = holdings.get(province);
            let losses = field.map_or(losses, |it| losses * exposure(army, modifiers, it, &map));
            let fallen = (Decimal::from(army.men) * losses.min(Decimal::ONE)).floor() as u32;
            (army.men, army.activity) =
                (army.men.saturating_sub(fallen.max(1)), Activity::Fighting);
            shake(army, losses);
            let side = sides[&army.owner];
            if army.men < FEWEST_MEN {
                report(*id, army, now.tick(), &mut deferred);
                deferred.despawn(*id);
                deferred.emit(ArmyDestroyed { owner: army.owner, province });
                let enemies =
                    nations.get(Nation::of(army.owner)).into_iter().flat_map(|it| it.wars.keys());
                for &victor in enemies.filter(|enemy| sides.contains_key(enemy)) {
                    deferred.write(move |world| add_prestige(world, victor, PRESTIGE_AN_ARMY));
                }
            } else if army.morale == 0
                && side.enemy_men < side.men * OVERWHELMING_ODDS
                && let Some(own) = nations.get(Nation::of(army.owner))
                && let Some(refuge) = refuge(army, own, &holdings, &map)
            {
                report(*id, army, now.tick(), &mut deferred);
                (army.location, army.activity) = (refuge, Activity::Resting);
                march.route.clear();
            }
        }
    }
}

/// The factor that terrain and morale put on an army's losses.
fn exposure(army: &Army, modifiers: &Modifiers<Unit>, field: &Holding, map: &Map) -> Decimal {
    let defence = map.scenario().terrains[usize::from(field.terrain)].defence;
    let cover = if field.controller == Some(army.owner) { defence.clamp(0, 5) } else { 0 };
    let morale = if field.flags & Holding::SEA == 0 { LAND_MORALE } else { NAVAL_MORALE };
    Decimal::percent(100 - 15 * i64::from(cover)) / modifiers.get(morale).max(LOWEST_MORALE)
}

/// Each army kills 4% to 13% of its own number, spread over all its enemies' men.
fn exchange_blows(
    present: &[Present<'_>],
    phase: Modifier<Unit>,
    nations: &Query<'_, &Diplomacy>,
    rolls: &Rolls<'_>,
) -> BTreeMap<Faction, Side> {
    let mut sides = BTreeMap::<Faction, Side>::new();
    for (id, (army, _, modifiers)) in present {
        let luck = Decimal::percent(rolls.dice("battle", *id).roll(4..=13).into());
        let side = sides.entry(army.owner).or_default();
        side.men += army.men.into();
        let factors =
            [DISCIPLINE, phase, MORALE_DAMAGE].map(|it| modifiers.get(it).max(Decimal::ZERO));
        side.power +=
            factors.into_iter().fold(Decimal::from(army.men) * luck, |power, it| power * it);
    }
    for (nation, attacker) in sides.clone() {
        let Some(own) = nations.get(Nation::of(nation)) else { continue };
        let enemies = sides.iter_mut().filter(|(other, _)| own.wars.contains_key(other));
        let enemies: Vec<&mut Side> = enemies.map(|(_, side)| side).collect();
        let share = attacker.power / enemies.iter().map(|side| side.men).sum();
        for side in enemies {
            *side.losses.get_or_insert_default() += share;
            side.enemy_men += attacker.men;
        }
    }
    sides
}
