//! Keywords for the armies that are in a province. Scripts count soldiers in regiments of 1,000.

use super::super::battles::FEWEST_MEN;
use super::super::economy::REGIMENT;
use super::super::{Activity, Army, Location, ProvinceId, Unit};
use super::provinces::is_seen;
use crate::script::{Keywords, Reader};
use crate::{Decimal, Faction, Id, World, field};

const BY_TYPE: [&str; 4] =
    ["units_in_province", "infantry_in_province", "cavalry_in_province", "artillery_in_province"];

pub(super) fn add(words: &mut Keywords) {
    for name in BY_TYPE {
        words
            .test(name, |reader, province, nation: Faction| {
                Some(regiments(reader, province, Some(nation))? > Decimal::ZERO)
            })
            .about("That nation has an army in it.");
        words
            .value(name, |reader, province| regiments(reader, province, None))
            .about("The regiments in it, of any nation.");
    }
    words
        .test(
            "num_of_units_in_province",
            |reader, province, (least, nation): (Decimal, Option<Faction>)| {
                Some(regiments(reader, province, nation)? >= least)
            },
        )
        .keys(["amount", "who"])
        .texts(["type"])
        .about("At least so many regiments are in it, of that nation or of any.");
    let is_siege = |it| matches!(it, Activity::Besieging { .. });
    words
        .value("has_siege", move |reader, province| is_any(reader, province, None, is_siege))
        .also("unit_in_siege")
        .about("An army is besieging it.");
    words
        .test("sieged_by", move |reader, province, nation: Faction| {
            is_any(reader, province, Some(nation), is_siege)
        })
        .about("An army of that nation is besieging it.");
    words
        .value("unit_in_battle", |reader, province| {
            is_any(reader, province, None, |it| it == Activity::Fighting)
        })
        .about("A battle is being fought in it.");
    words
        .effect("kill_units", kill)
        .keys(["who", "amount"])
        .texts(["type"])
        .about("Kills so many regiments in it, or all, of that nation or of any.");
}

/// Sums `term` over the armies in a province, of one nation or of all.
fn sum(
    reader: &Reader<'_>,
    province: ProvinceId,
    nation: Option<Faction>,
    term: impl Fn(Id<Unit>) -> Option<u32>,
) -> Option<u32> {
    let mut total = Some(0_u32);
    let is_whole = reader.related::<Location, _>(province, field!(Army.location), |army| {
        if nation.is_none_or(|it| reader.owner(army) == Some(Some(it))) {
            total = total.and_then(|total| Some(total.saturating_add(term(army)?)));
        }
    });
    // A nation sees its own armies wherever they are, and every army in a province that it sees.
    let is_own = || reader.all_owned::<Unit>(nation?, drop);
    is_whole.or_else(|| is_seen(reader, province)).or_else(is_own).and(total)
}

/// A regiment that has lost men still counts.
fn regiments(
    reader: &Reader<'_>,
    province: ProvinceId,
    nation: Option<Faction>,
) -> Option<Decimal> {
    sum(reader, province, nation, |army| {
        Some(reader.get(army, field!(Army.men))?.div_ceil(REGIMENT))
    })
    .map(Decimal::from)
}

fn is_any(
    reader: &Reader<'_>,
    province: ProvinceId,
    nation: Option<Faction>,
    test: fn(Activity) -> bool,
) -> Option<bool> {
    Some(
        sum(reader, province, nation, |army| {
            Some(test(*reader.get(army, field!(Army.activity))?).into())
        })? > 0,
    )
}

fn kill(world: &mut World, province: ProvinceId, (nation, amount): (Option<Faction>, Option<u32>)) {
    let mut left = amount.unwrap_or(u32::MAX).saturating_mul(REGIMENT);
    for id in world
        .search(|it: &Army| it.location == province && nation.is_none_or(|owner| owner == it.owner))
    {
        let Some(army) = world.get_mut::<Army>(id).filter(|_| left > 0) else { return };
        let dead = left.min(army.men);
        (army.men, left) = (army.men - dead, left - dead);
        if army.men < FEWEST_MEN {
            world.despawn(id);
        }
    }
}
