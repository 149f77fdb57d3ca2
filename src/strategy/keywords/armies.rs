//! Keywords for armies. The game has one type of soldier, so infantry, cavalry and artillery are all alike.

use super::super::economy::REGIMENT;
use super::super::relations::exists;
use super::super::{Army, Holding, ProvinceId, Standing};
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
        .test("units_in_province", |reader, province: ProvinceId, nation: Faction| {
            let is_here = |at: &ProvinceId| u32::from(*at == province).into();
            Some(reader.total(nation, field!(Army.location), is_here)? > Decimal::ZERO)
        })
        .about("That nation has an army in it.");

    words
        .effect("raise_regiment", raise)
        .also("infantry")
        .also("cavalry")
        .also("artillery")
        .about("Raises a free regiment here, for that nation.");
    words
        .effect("raise_regiment", |world, nation: NationId, owner: Faction| {
            let capital = world.get::<Standing>(nation).and_then(|it| it.capital);
            capital.into_iter().for_each(|capital| raise(world, capital, owner));
        })
        .about("Raises a free regiment in its capital, for that nation.");
}

pub(super) fn regiments(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    Some(reader.total(faction(nation), field!(Army.men), |&men| men.into())? / REGIMENT.into())
}

/// A landless nation gets no army, since it could neither pay nor order one.
fn raise(world: &mut World, province: ProvinceId, owner: Faction) {
    let is_open =
        world.get::<Holding>(province).is_some_and(|it| it.flags & Holding::IMPASSABLE == 0);
    if is_open && exists(world, owner) {
        world.spawn(owner, "scripted army", Army::raise(owner, province, REGIMENT));
    }
}
