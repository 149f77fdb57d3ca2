//! Beginning and ending wars and alliances. A change that makes no sense does nothing.

use serde::{Deserialize, Serialize};

use super::modifiers::MOBILISATION;
use super::opinions::{ATTACK_OPINION, BROKEN_ALLIANCE_OPINION, add_opinion};
use super::subjects::note_attack;
use super::territory::{annex_occupied, return_occupied};
use super::truces::{TRUCE_DAYS, set_truce};
use super::{Diplomacy, Nation, Offers, Proposals};
use crate::{Effect, Event, Faction, World};

const DAYS_OF_MOBILISATION: u32 = 730;

/// One nation has attacked another.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct WarDeclared {
    /// The nation that declared war.
    pub attacker: Faction,
    /// The nation that was attacked.
    pub defender: Faction,
}

/// Two nations have made peace. It is not sent when a war ends because one of them has ceased to exist.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PeaceMade {
    /// The two nations.
    pub between: [Faction; 2],
}

/// Two nations are at war, by a declaration or by joining one.
#[derive(Event, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct WarBegun(pub [Faction; 2]);

fn diplomacy(world: &World, nation: Faction) -> Diplomacy {
    world.get(Nation::of(nation)).unwrap_or_default()
}

/// Whether a nation owns any land.
pub(super) fn exists(world: &World, nation: Faction) -> bool {
    world.peek::<Diplomacy>(Nation::of(nation)).is_some_and(|it| it.exists)
}

pub(super) fn are_at_war(world: &World, [a, b]: [Faction; 2]) -> bool {
    world.peek::<Diplomacy>(Nation::of(a)).is_some_and(|it| it.wars.contains_key(&b))
}

/// Whether two different nations both own land and are not at war. A landless nation is left out of wars and
/// alliances, because it could never end them.
fn are_at_peace(world: &World, [a, b]: [Faction; 2]) -> bool {
    a != b && exists(world, a) && exists(world, b) && !are_at_war(world, [a, b])
}

/// Changes the relations between two nations on both sides, and cancels their proposals to each other.
fn update_relations(
    world: &mut World,
    [a, b]: [Faction; 2],
    change: impl Fn(&mut Diplomacy, Faction),
) {
    for (nation, other) in [(Nation::of(a), b), (Nation::of(b), a)] {
        world.get_mut::<Diplomacy>(nation).into_iter().for_each(|it| change(it, other));
        world.get_mut::<Offers>(nation).into_iter().for_each(|it| _ = it.from.remove(&other));
        world.get_mut::<Proposals>(nation).into_iter().for_each(|it| _ = it.to.remove(&other));
    }
}

/// Attacks a nation, and those of its allies that have no alliance or truce with the attacker. Any alliance
/// or truce between the attacker and the defender ends.
pub(super) fn declare_war(world: &mut World, attacker: Faction, defender: Faction) {
    if !are_at_peace(world, [attacker, defender]) {
        return;
    }
    let Diplomacy { allies, truces, .. } = diplomacy(world, attacker);
    let called = &diplomacy(world, defender).allies - &allies;
    add_opinion(world, defender, (attacker, ATTACK_OPINION));
    for enemy in called.into_iter().filter(|it| !truces.contains_key(it)).chain([defender]) {
        begin_war(world, [attacker, enemy]);
    }
    world.emit(WarDeclared { attacker, defender });
}

/// Sets two nations at war, with no allies called. The first is the attacker.
pub(super) fn begin_war(world: &mut World, enemies: [Faction; 2]) {
    if !are_at_peace(world, enemies) {
        return;
    }
    let (today, until) = (world.now().tick(), world.now().in_days(DAYS_OF_MOBILISATION));
    update_relations(world, enemies, |diplomacy, enemy| {
        diplomacy.allies.remove(&enemy);
        diplomacy.truces.remove(&enemy);
        diplomacy.wars.insert(enemy, today);
    });
    for nation in enemies.map(Nation::of) {
        _ = world.add_effect(nation, Effect::new(MOBILISATION).until(until));
    }
    note_attack(world, enemies);
    world.emit(WarBegun(enemies));
}

/// Ends a war, and each keeps what it occupies of the other.
pub(super) fn make_peace(world: &mut World, between: [Faction; 2]) {
    end_war(world, between, annex_occupied);
}

/// Ends a war, and each gives back what it occupies of the other.
pub(super) fn make_white_peace(world: &mut World, between: [Faction; 2]) {
    end_war(world, between, return_occupied);
}

fn end_war(world: &mut World, between: [Faction; 2], settle_land: fn(&mut World, [Faction; 2])) {
    if are_at_war(world, between) {
        update_relations(world, between, |it, enemy| _ = it.wars.remove(&enemy));
        set_truce(world, between, TRUCE_DAYS);
        settle_land(world, between);
        world.emit(PeaceMade { between });
    }
}

pub(super) fn make_alliance(world: &mut World, between: [Faction; 2]) {
    if are_at_peace(world, between) {
        update_relations(world, between, |it, ally| _ = it.allies.insert(ally));
    }
}

pub(super) fn break_alliance(world: &mut World, [a, b]: [Faction; 2]) {
    if diplomacy(world, a).allies.contains(&b) {
        update_relations(world, [a, b], |it, ally| _ = it.allies.remove(&ally));
        add_opinion(world, b, (a, BROKEN_ALLIANCE_OPINION));
    }
}
