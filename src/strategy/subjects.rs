//! Subjects follow their overlord to war and to peace. Who is whose subject is stored state, so the rule
//! `follow_overlord` of `data/base` decides who joins. This plugin keeps who attacked whom, and sets the rule off.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::relations::{WarBegun, begin_war};
use super::state::faction;
use super::{Diplomacy, Nation, PeaceMade};
use crate::script::{Keywords, Reader};
use crate::{Component, Deferred, Events, Faction, PublicId, SimBuilder, World, field};

const RULE: &str = "follow_overlord";

/// Whom a nation attacked, in its latest war with each. A nation that has attacked nobody lacks this component.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(public)]
#[non_exhaustive]
pub struct Aggressions {
    /// Those nations. The wars may be over.
    pub against: BTreeSet<Faction>,
}

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder
        .component::<Aggressions>()
        .keywords(keywords)
        .on::<WarBegun, _>(call_to_war)
        .on::<PeaceMade, _>(call_to_peace)
}

fn call_to_war(wars: Events<'_, WarBegun>, mut deferred: Deferred<'_>) {
    wars.iter()
        .for_each(|&WarBegun(enemies)| deferred.write(move |world| run_rule(world, enemies)));
}

fn call_to_peace(treaties: Events<'_, PeaceMade>, mut deferred: Deferred<'_>) {
    treaties.iter().for_each(|&it| deferred.write(move |world| run_rule(world, it.between)));
}

fn run_rule(world: &mut World, nations: [Faction; 2]) {
    nations.into_iter().for_each(|it| world.fire_event(Nation::of(it), RULE));
}

pub(super) fn note_attack(world: &mut World, [attacker, defender]: [Faction; 2]) {
    let mut own = world.get::<Aggressions>(Nation::of(attacker)).unwrap_or_default();
    own.against.insert(defender);
    world.insert(Nation::of(attacker), own);
    if has_attacked(world, defender, attacker) {
        world
            .get_mut::<Aggressions>(Nation::of(defender))
            .into_iter()
            .for_each(|it| _ = it.against.remove(&attacker));
    }
}

fn has_attacked(world: &World, nation: Faction, other: Faction) -> bool {
    world.peek::<Aggressions>(Nation::of(nation)).is_some_and(|it| it.against.contains(&other))
}

fn keywords(words: &mut Keywords) {
    for (sort, is_offensive, verb) in
        [("offensive", true, "attacked"), ("defensive", false, "was attacked by")]
    {
        let is_such_a_war = move |reader: &Reader<'_>, nation: PublicId<Nation>, other: Faction| {
            let attacked = reader
                .get(nation, field!(Aggressions.against))
                .is_some_and(|it| it.contains(&other));
            Some(
                reader.get(nation, field!(Diplomacy.wars))?.contains_key(&other)
                    && attacked == is_offensive,
            )
        };
        words
            .test(&format!("{sort}_war_with"), is_such_a_war)
            .about(&format!("It {verb} that nation, and they are at war."));
        words
            .effect(
                &format!("join_all_{sort}_wars_of"),
                move |world, nation: PublicId<Nation>, friend: Faction| {
                    join(world, faction(nation), friend, is_offensive);
                },
            )
            .about(&format!(
                "It goes to war with all whom that nation {verb}, unless it has a truce with them."
            ));
    }
}

fn join(world: &mut World, nation: Faction, friend: Faction, is_offensive: bool) {
    let [own, theirs] =
        [nation, friend].map(|it| world.get::<Diplomacy>(Nation::of(it)).unwrap_or_default());
    for &enemy in theirs.wars.keys().filter(|it| !own.truces.contains_key(it)) {
        if has_attacked(world, friend, enemy) == is_offensive {
            begin_war(world, if is_offensive { [nation, enemy] } else { [enemy, nation] });
        }
    }
}
