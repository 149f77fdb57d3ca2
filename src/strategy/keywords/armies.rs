//! Keywords for armies. The game has one type of soldier, so infantry, cavalry and artillery are all alike.

use super::super::battles::FEWEST_MEN;
use super::super::economy::REGIMENT;
use super::super::relations::exists;
use super::super::{Army, Holding, Location, Nation, ProvinceId, Standing, Unit};
use super::provinces::total_development;
use super::{NationId, faction};
use crate::script::{Keywords, Reader};
use crate::{Decimal, Faction, World, field};

pub(super) fn add(words: &mut Keywords) {
    words.value("army_size", regiments).about("Its soldiers, in thousands.");
    words
        .test("army_strength", |reader, nation: NationId, (other, times): (NationId, Decimal)| {
            Some(regiments(reader, nation)? >= regiments(reader, other)? * times)
        })
        .also("military_strength")
        .keys(["who", "value"])
        .about("It has at least so many times that nation's soldiers.");
    words
        .value("land_forcelimit", force_limit)
        .about("The regiments that befit it: 6, and one for every 10 development.");
    words
        .value("army_size_percentage", |reader, nation| {
            Some(regiments(reader, nation)? / force_limit(reader, nation)?)
        })
        .about("Its army as a share of its `land_forcelimit`.");
    words
        .effect("build_to_forcelimit", build_up)
        .keys(["infantry", "cavalry", "artillery"])
        .spawns::<Unit>()
        .about("Raises a free army here, of these shares of its owner's `land_forcelimit`.");

    words
        .effect("raise_regiment", raise)
        .also("infantry")
        .also("cavalry")
        .also("artillery")
        .spawns::<Unit>()
        .about("Raises a free regiment here, for that nation.");
    words
        .effect("raise_regiment", |world, nation: NationId, owner: Faction| {
            let capital = world.get::<Standing>(nation).and_then(|it| it.capital);
            capital.into_iter().for_each(|capital| raise(world, capital, owner));
        })
        .spawns::<Unit>()
        .about("Raises a free regiment in its capital, for that nation.");
}

pub(super) fn add_for_army_scope(words: &mut Keywords) {
    words.field("owner", field!(Army.owner)).about("Whose army it is.");
    words.field("army_location", field!(Army.location)).about("The province that it is in.");
    words.field("army_men", field!(Army.men)).about("Its soldiers.");
    words.field("army_morale", field!(Army.morale)).about("Its will to fight, from 0 to 100.");
    words
        .list("army_in_province", |reader, province: ProvinceId, armies| {
            reader.related::<Location, _>(province, field!(Army.location), |army| armies.push(army))
        })
        .about("The armies that are in it.");
    words.on_action::<Unit>(
        "on_army_destroyed",
        "An army has been destroyed in battle. `FROM` is the province.",
    );
    let mut armies = words.by_id::<Unit>();
    armies
        .effect("add_army_men", |world, id, men: i32| {
            let Some(army) = world.get_mut::<Army>(id) else { return };
            army.men = army.men.saturating_add_signed(men);
            if army.men < FEWEST_MEN {
                world.despawn(id);
            }
        })
        .about("Adds soldiers, or takes them away. An army that is left too small breaks up.");
    armies
        .effect("add_army_morale", |world, id, morale: i8| {
            let change = |it: &mut Army| {
                it.morale = it.morale.saturating_add_signed(morale).min(Army::FULL_MORALE)
            };
            world.get_mut::<Army>(id).into_iter().for_each(change);
        })
        .about("Adds to its morale.");
    armies.effect("disband_army", |world, id, ()| _ = world.despawn(id)).about("Breaks it up.");
}

pub(super) fn regiments(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    Some(reader.total(faction(nation), field!(Army.men), |&men| men.into())? / REGIMENT.into())
}

fn force_limit(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    Some(Decimal::from(6) + total_development(reader, nation)? / 10.into())
}

fn build_up(
    world: &mut World,
    province: ProvinceId,
    shares: (Option<Decimal>, Option<Decimal>, Option<Decimal>),
) {
    let Some(owner) = world.get::<Holding>(province).and_then(|it| it.owner) else { return };
    let limit = force_limit(&world.settled().into(), Nation::of(owner)).unwrap_or_default();
    let regiments =
        (limit * <[_; 3]>::from(shares).into_iter().flatten().sum()).floor().clamp(0, 1_000) as u32;
    if regiments > 0 {
        world.spawn(owner, "scripted army", Army::raise(owner, province, regiments * REGIMENT));
    }
}

/// A landless nation gets no army, since it could neither pay nor order one.
fn raise(world: &mut World, province: ProvinceId, owner: Faction) {
    let is_open =
        world.get::<Holding>(province).is_some_and(|it| it.flags & Holding::IMPASSABLE == 0);
    if is_open && exists(world, owner) {
        world.spawn(owner, "scripted army", Army::raise(owner, province, REGIMENT));
    }
}
