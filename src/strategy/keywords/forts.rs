//! Keywords for forts. A fort is a building where `common/buildings` defines one, and otherwise only a level.

use super::super::modifiers::FORT_LEVEL;
use super::super::scenario::FORT_LEVELS;
use super::super::{Holding, ProvinceId};
use crate::script::{Keywords, Name, Names, Reader};
use crate::{Decimal, World, field};

pub(super) fn add(words: &mut Keywords) {
    words.field("fort_level", field!(Holding.fort)).about("The level of its fort, 0 for none.");
    words
        .effect("set_fort_level", |world, province, level: u8| {
            set_level(world, province, level.min(Holding::STRONGEST_FORT))
        })
        .about("Gives it a fort of that level, up to 4, until a fort is built or torn down.");
    words.on_modifier(FORT_LEVEL, |world, province| {
        let level =
            Reader::from(world.settled()).modifier(province, FORT_LEVEL).unwrap_or_default();
        set_level(world, province, level.floor().clamp(0, u8::MAX.into()) as u8);
    });
    words
        .test("has_fort", has_fort)
        .about("It has that fort, such as `fort_15th`, as a building or by its level.");
}

fn set_level(world: &mut World, province: ProvinceId, level: u8) {
    world.get_mut::<Holding>(province).into_iter().for_each(|it| it.fort = level);
}

fn has_fort(reader: &Reader<'_>, province: ProvinceId, fort: Name) -> Option<bool> {
    let (name, level) =
        (reader.content::<Names>().text(fort), *reader.get(province, field!(Holding.fort))?);
    let is_by_level = || {
        Some(
            FORT_LEVELS.contains(&(name, level))
                && reader.modifier(province, FORT_LEVEL)? == Decimal::ZERO,
        )
    };
    Some(level > 0 && (reader.has_effect(province, name) == Some(true) || is_by_level()?))
}
