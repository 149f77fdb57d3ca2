//! Who sees what.

use fogline::radius::{Eye, Hexes, RadiusSight, Target};
use fogline::{Decimal, Level, SimBuilder};

use crate::cities::{City, SPACING, Town, WATCH};
use crate::map::{Land, Tile};
use crate::units::{Class, SIGHT, Troop, Unit};

pub(crate) fn add(game: SimBuilder) -> SimBuilder {
    // Whatever a mod does, settlers must see each city that is too near.
    let least = Decimal::from(SPACING - 1);
    let sight = RadiusSight::new(Hexes)
        .targets::<Tile>(|tile| Some(Target::at(tile.get::<Land>()?.at)))
        .targets::<City>(|city| Some(Target::at(city.get::<Town>()?.at)))
        .targets::<Unit>(|unit| {
            let troop = unit.get::<Troop>()?;
            Some(Target::at(troop.at).stealth((troop.class == Class::Rangers).into()))
        })
        .eyes::<Unit>(move |unit| {
            Some(Eye::at(unit.get::<Troop>()?.at, unit.modifier(SIGHT).max(least)))
        })
        .eyes::<Unit>(|unit| {
            let scouts = unit.get::<Troop>().filter(|it| it.class == Class::Scouts)?;
            Some(Eye::at(scouts.at, 1).detection(1))
        })
        .eyes::<City>(|city| Some(Eye::at(city.get::<Town>()?.at, 3)))
        .eyes::<City>(|city| {
            Some(Eye::at(city.get::<Town>()?.at, city.modifier(WATCH)).detection(1))
        });
    game.plugin(sight)
        .forget_after::<Unit, Tile>(5, Level::SEEN, |unit| unit.get::<Troop>()?.tile.handle())
}
