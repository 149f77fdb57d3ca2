//! `switch_tag`. A player's seat is fixed, so two nations exchange all that they have, and their names.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::conditions::Conditions;
use super::espionage::end_spying;
use super::fervor::Fervor;
use super::state::faction;
use super::{
    Aggressions, Army, Colony, Court, Diplomacy, Domestic, Holding, Nation, Offers, Opinions,
    Person,
};
use super::{Proposals, Standing, StateFaith, Treasury};
use crate::{Component, Deferred, Event, Events, Faction, PublicId, SimBuilder, World};

/// Two nations exchange their land, armies, state and names. A plugin that keeps state for nations
/// [handles](crate::SimBuilder::on) this, and exchanges that too.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NationsExchanged {
    /// The two nations.
    pub between: [Faction; 2],
}

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder.on::<NationsExchanged, _>(exchange_nations).keywords(|words| {
        words
            .effect("exchange_with", |world, nation: PublicId<Nation>, other: Faction| {
                world.emit(NationsExchanged { between: [faction(nation), other] });
            })
            .about("Once the script has ended, its seat and that nation's exchange all that they have, and their names.");
    })
}

fn exchange_nations(events: Events<'_, NationsExchanged>, mut deferred: Deferred<'_>) {
    for &NationsExchanged { between } in events.iter().filter(|it| it.between[0] != it.between[1]) {
        deferred.write(move |world| exchange(world, between));
    }
}

fn exchange(world: &mut World, both @ [a, b]: [Faction; 2]) {
    let other = |it: Faction| {
        if it == a {
            b
        } else if it == b {
            a
        } else {
            it
        }
    };
    // This and `in_keys` insert, since collecting into a tree would compile a sort for each type.
    let in_set = |set: &mut BTreeSet<Faction>| {
        std::mem::take(set).into_iter().for_each(|it| _ = set.insert(other(it)));
    };
    // Spies and proposals have timers that name their nations, so they end.
    end_spying(world, both);
    edit_all(world, |it: &mut Offers| it.from.retain(|from, _| !both.contains(from)));
    both.into_iter().for_each(|it| _ = world.insert(Nation::of(it), Offers::default()));
    edit_all(world, |it: &mut Proposals| it.to.retain(|to, _| !both.contains(to)));
    both.into_iter().for_each(|it| _ = world.remove::<Proposals>(Nation::of(it)));

    edit_all(world, |it: &mut Holding| {
        (it.owner, it.controller) = (it.owner.map(other), it.controller.map(other))
    });
    edit_all(world, |it: &mut Army| it.owner = other(it.owner));
    edit_all(world, |it: &mut Person| it.nation = other(it.nation));
    edit_all(world, |it: &mut Opinions| in_keys(&mut it.of, other));
    edit_all(world, |it: &mut Aggressions| in_set(&mut it.against));
    edit_all(world, |it: &mut Diplomacy| {
        in_set(&mut it.allies);
        in_keys(&mut it.wars, other);
        in_keys(&mut it.truces, other);
    });
    let swaps: [fn(&mut World, [Faction; 2]); _] = [
        swap::<Treasury>,
        swap::<Diplomacy>,
        swap::<Standing>,
        swap::<Domestic>,
        swap::<Conditions>,
        swap::<StateFaith>,
        swap::<Opinions>,
        swap::<Aggressions>,
        swap::<Colony>,
        swap::<Court>,
        swap::<Fervor>,
    ];
    swaps.into_iter().for_each(|swap| swap(world, both));
    world.exchange_scripted_state(both);
}

fn in_keys<V>(map: &mut BTreeMap<Faction, V>, change: impl Fn(Faction) -> Faction) {
    std::mem::take(map).into_iter().for_each(|(key, value)| _ = map.insert(change(key), value));
}

fn edit_all<T: Component>(world: &mut World, change: impl Fn(&mut T)) {
    let changes = |before: &T| {
        let mut after = before.clone();
        change(&mut after);
        after != *before
    };
    for id in world.search(changes) {
        world.get_mut::<T>(id).into_iter().for_each(&change);
    }
}

fn swap<T: Component<Kind = Nation>>(world: &mut World, both: [Faction; 2]) {
    let [a, b] = both.map(Nation::of);
    for (nation, value) in [(a, world.get::<T>(b)), (b, world.get::<T>(a))] {
        match value {
            Some(value) => _ = world.insert(nation, value),
            None => _ = world.remove::<T>(nation),
        }
    }
}
