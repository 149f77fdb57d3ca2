//! Enemies in one province fight, a day at a time, until one side is gone or has fled, or peace is made.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::modifiers::{DISCIPLINE, FIRE_DAMAGE, MORALE_DAMAGE, SHOCK_DAMAGE};
use super::modifiers::{LAND_MORALE, NAVAL_MORALE};
use super::morale::{lower_morale, retreat_target};
use super::relations::are_at_war;
use super::standing::add_prestige;
use super::{Activity, Army, Diplomacy, Holding, Location, Map, March, Nation, ProvinceId, Unit};
use crate::{Component, Decimal, Event, Faction, Id, Kind, Query, Related, Row, Tick, World};

/// An army with fewer men than this is gone.
pub(super) const FEWEST_MEN: u32 = 100;
const LOWEST_MORALE: Decimal = Decimal::percent(10);
/// An army cannot flee from this many times its side's number.
const OVERWHELMING_ODDS: Decimal = Decimal::from_int(4);
const PRESTIGE_PER_ARMY: Decimal = Decimal::ONE;
const REPORT_DAYS: u32 = 90;

/// The kind of entity that carries a [`BattleReport`]. It is known to the factions that saw the army.
#[derive(Kind, Debug)]
pub struct Dispatch;

/// How one army came out of a battle. Each army has its own report, so no report reveals an unseen army.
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
    /// Whether the army was destroyed.
    pub is_destroyed: bool,
    /// The men that it has left.
    #[know(estimate = seen, exact = ally)]
    pub survivors: u32,
}

/// What a battle has cost an army. It comes with the army's [`BattleReport`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Dispatch)]
#[know(seen)]
#[non_exhaustive]
pub struct BattleLosses {
    /// The men that it has lost.
    #[know(estimate = seen, exact = ally)]
    pub men: u32,
    /// Whether it has fled the field.
    pub has_fled: bool,
}

/// An army's size as its latest battle began. Only the server has this.
#[derive(Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[component(Unit)]
pub(super) struct Engaged {
    men: u32,
}

fn report(world: &mut World, id: Id<Unit>, army: &Army, has_fled: bool) {
    let (is_destroyed, ended) = (army.men < FEWEST_MEN, world.now().tick());
    let survivors = if is_destroyed { 0 } else { army.men };
    let report =
        BattleReport { owner: army.owner, province: army.location, ended, is_destroyed, survivors };
    let men = world.get::<Engaged>(id).map_or(army.men, |it| it.men).saturating_sub(survivors);
    world.report(id, REPORT_DAYS, (report, BattleLosses { men, has_fled }));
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

/// One nation's armies in a province.
#[derive(Clone, Copy)]
struct Side {
    nation: Faction,
    men: Decimal,
    power: Decimal,
    enemy_men: Decimal,
    /// The share of its men that the side loses today; `None` if it has no enemy here.
    losses: Option<Decimal>,
}

type Sides = SmallVec<[Side; 8]>;

/// Finds battles: the first army in each province looks for enemies there. Battles are few, so each is fought
/// in a deferred write.
pub(super) fn fight(
    row: &mut Row<'_, Unit>,
    army: &Army,
    armies_in: &Related<'_, Location>,
    armies: &Query<'_, &Army>,
    nations: &Query<'_, &Diplomacy>,
) {
    let (province, mut present) = (army.location, armies_in.to(army.location));
    if present.next() != Some(row.id()) {
        return;
    }
    let (mut has_battle, mut owners) =
        (army.activity == Activity::Fighting, SmallVec::<[Faction; 8]>::new());
    owners.push(army.owner);
    for other in present.filter_map(|id| armies.get(id)) {
        has_battle |= other.activity == Activity::Fighting;
        if !has_battle && !owners.contains(&other.owner) {
            let own = nations.get(Nation::of(other.owner));
            has_battle = own.is_some_and(|own| owners.iter().any(|it| own.wars.contains_key(it)));
            owners.push(other.owner);
        }
    }
    if has_battle {
        row.write(move |world| battle(world, province));
    }
}

/// Fights one day of a province's battle, and stands down the armies whose enemies have gone.
fn battle(world: &mut World, province: ProvinceId) {
    let armies_in = world.settled().related::<Location>();
    let present = armies_in.to(province).filter_map(|id| Some((id, world.get::<Army>(id)?)));
    let present: SmallVec<[_; 32]> = present.collect();
    let sides = roll_losses(world, &present);
    for &(id, mut army) in &present {
        let side = sides.iter().find(|side| side.nation == army.owner);
        match side.and_then(|side| Some((side, side.losses?))) {
            Some((side, losses)) => take_losses(world, (id, &mut army), side, losses),
            None if army.activity == Activity::Fighting => {
                army.activity = Activity::Resting;
                report(world, id, &army, false);
            }
            None => continue,
        }
        if army.men >= FEWEST_MEN || army.activity != Activity::Fighting {
            world.get_mut(id).into_iter().for_each(|held| *held = army);
            continue;
        }
        report(world, id, &army, false);
        world.run_on_action("on_army_destroyed", id, Some(province));
        world.despawn(id);
        world.emit(ArmyDestroyed { owner: army.owner, province });
        for victor in sides.iter().map(|side| side.nation) {
            if are_at_war(world, [army.owner, victor]) {
                add_prestige(world, victor, PRESTIGE_PER_ARMY);
            }
        }
    }
}

/// Applies an army's losses, and makes it flee if its morale is gone and it has somewhere to go.
fn take_losses(world: &mut World, (id, army): (Id<Unit>, &mut Army), side: &Side, losses: Decimal) {
    if army.activity != Activity::Fighting {
        world.insert(id, Engaged { men: army.men });
    }
    let field = world.get::<Holding>(army.location);
    let losses = field.map_or(losses, |field| losses * loss_factor(world, (id, army), field));
    let fallen = (Decimal::from(army.men) * losses.min(Decimal::ONE)).floor() as u32;
    (army.men, army.activity) = (army.men.saturating_sub(fallen.max(1)), Activity::Fighting);
    lower_morale(army, losses);
    if army.men >= FEWEST_MEN
        && army.morale == 0
        && side.enemy_men < side.men * OVERWHELMING_ODDS
        && let Some(retreat_target) = retreat_target(world, army)
    {
        report(world, id, army, true);
        (army.location, army.activity) = (retreat_target, Activity::Resting);
        world.get_mut::<March>(id).into_iter().for_each(|march| march.route.clear());
    }
}

/// The factor that terrain and morale put on an army's losses.
fn loss_factor(world: &World, (id, army): (Id<Unit>, &Army), field: Holding) -> Decimal {
    let defence = world.content::<Map>().scenario().terrains[usize::from(field.terrain)].defence;
    let cover = if field.controller == Some(army.owner) { defence.clamp(0, 5) } else { 0 };
    let morale = if field.flags & Holding::SEA == 0 { LAND_MORALE } else { NAVAL_MORALE };
    let morale = world.settled().modifier(id, morale).unwrap_or_default();
    Decimal::percent(100 - 15 * i64::from(cover)) / morale.max(LOWEST_MORALE)
}

/// Works out each side's losses today. An army kills 4% to 13% of its own number, spread over its enemies'
/// men.
fn roll_losses(world: &World, present: &[(Id<Unit>, Army)]) -> Sides {
    // The calendar sets the phase, so that a battle needs no state of its own.
    let phase =
        if world.now().days_since(Tick(0)).is_multiple_of(2) { FIRE_DAMAGE } else { SHOCK_DAMAGE };
    let mut sides = Sides::new();
    for &(id, Army { owner: nation, men, .. }) in present {
        let place =
            sides.binary_search_by_key(&nation, |side| side.nation).unwrap_or_else(|place| {
                let [men, power, enemy_men] = [Decimal::ZERO; 3];
                sides.insert(place, Side { nation, men, power, enemy_men, losses: None });
                place
            });
        let luck = Decimal::percent(world.dice("battle", id).roll(4..=13).into());
        let modifiers = world.settled().modifiers::<Unit, _>(id);
        let factor = |it| modifiers.as_ref().map_or(Decimal::ZERO, |all| all.get(it));
        let factors = [DISCIPLINE, phase, MORALE_DAMAGE].map(|it| factor(it).max(Decimal::ZERO));
        sides[place].men += men.into();
        sides[place].power +=
            factors.into_iter().fold(Decimal::from(men) * luck, |power, it| power * it);
    }
    for attacker in sides.clone() {
        let own = world.peek::<Diplomacy>(Nation::of(attacker.nation));
        let is_enemy =
            |side: &Side| own.as_ref().is_some_and(|it| it.wars.contains_key(&side.nation));
        let share = attacker.power / sides.iter().filter(|it| is_enemy(it)).map(|it| it.men).sum();
        for side in sides.iter_mut().filter(|it| is_enemy(it)) {
            *side.losses.get_or_insert_default() += share;
            side.enemy_men += attacker.men;
        }
    }
    sides
}
