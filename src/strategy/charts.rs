//! Which nations have charted a province. Only scripts read this. It is not stored state, because a large mod's history
//! charts a million times.

use serde::{Deserialize, Serialize};

use super::state::faction;
use super::{Nation, NationsExchanged, Province, ProvinceId};
use crate::script::Keywords;
use crate::{
    Component, Deferred, Events, Faction, FactionSet, Id, PublicId, SimBuilder, World, field,
};

/// A province that nobody has charted lacks this component.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Province)]
#[know(public)]
struct Charted {
    by: FactionSet,
}

type Change = fn(&mut World, ProvinceId, Faction);

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder
        .component::<Charted>()
        .keywords(keywords)
        .on::<NationsExchanged, _>(exchange)
        .after_upgrade(convert_format_1)
}

fn chart(world: &mut World, province: ProvinceId, nation: Faction) {
    if !world.edit(province, |it: &mut Charted| it.by.insert(nation)) {
        world.insert(province, Charted { by: FactionSet::from_iter([nation]) });
    }
}

fn chart_each(world: &mut World, provinces: &mut dyn Iterator<Item = ProvinceId>, nation: Faction) {
    let uncharted = world.edit_each(provinces, |it: &mut Charted| it.by.insert(nation));
    uncharted.iter().for_each(|&province| chart(world, province, nation));
}

fn forget(world: &mut World, province: ProvinceId, nation: Faction) {
    if world.peek::<Charted>(province).is_some_and(|it| it.by.contains(nation)) {
        world.edit(province, |it: &mut Charted| it.by.remove(nation));
    }
}

fn keywords(words: &mut Keywords) {
    words
        .test("is_charted_by", |reader, province: ProvinceId, nation: Faction| {
            Some(reader.get(province, field!(Charted.by)).is_some_and(|it| it.contains(nation)))
        })
        .about("That nation has charted it.");
    words.effect_on_many("discover_country", chart_each).about("That nation charts it.");
    words.effect("undiscover_country", forget).about("That nation loses its chart of it.");
    let changes: [(_, Change, _); 2] = [
        ("discover_province", chart, "charts"),
        ("undiscover_province", forget, "loses its chart of"),
    ];
    for (word, change, verb) in changes {
        words
            .effect(word, move |world, nation: PublicId<Nation>, province| {
                change(world, province, faction(nation));
            })
            .about(&format!("It {verb} that province."));
    }
}

fn exchange(exchanges: Events<'_, NationsExchanged>, mut deferred: Deferred<'_>) {
    for &NationsExchanged { between: [a, b] } in exchanges.iter() {
        deferred.write(move |world| {
            for province in world.search(|it: &Charted| it.by.contains(a) != it.by.contains(b)) {
                world.edit(province, |Charted { by }| {
                    let [loser, gainer] = if by.contains(a) { [a, b] } else { [b, a] };
                    by.remove(loser);
                    by.insert(gainer);
                });
            }
        });
    }
}

/// Saves of format 1 keep charts as the stored relation `discovery`.
fn convert_format_1(world: &mut World) {
    for province in Vec::from_iter(world.all::<Province>().filter_map(Id::public)) {
        for nation in world.take_stored(province, "discovery").partners() {
            chart(world, province, faction(nation));
        }
    }
}
