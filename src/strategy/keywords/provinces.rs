//! Keywords for a province's development, unrest and devastation.

use super::super::devastation::{Devastation, add_devastation};
use super::super::development::set_economy;
use super::super::modifiers::{GLOBAL_UNREST, LOCAL_UNREST};
use super::super::religion::dissent;
use super::super::unrest::add_unrest;
use super::super::{Economy, Holding, Nation, ProvinceId, Unrest};
use super::religions::faiths;
use super::territory::size;
use super::{NationId, faction, ratio, sum_over_provinces};
use crate::script::{Keywords, Reader};
use crate::{Decimal, World, field};

type Part = fn(&mut Economy) -> &mut Decimal;

const PARTS: [(&str, Part); 3] = [
    ("tax", |it| &mut it.tax),
    ("production", |it| &mut it.production),
    ("manpower", |it| &mut it.manpower),
];

pub(super) fn add(words: &mut Keywords) {
    development(words);
    unrest_and_devastation(words);
}

fn development(words: &mut Keywords) {
    words
        .field("development", field!(Holding.development))
        .about("The sum of its base values, rounded up.");
    words.field("base_tax", field!(Economy.tax)).about("Its base tax.");
    words.field("base_production", field!(Economy.production)).about("Its base production.");
    words.field("base_manpower", field!(Economy.manpower)).about("Its base manpower.");
    for (name, part) in PARTS {
        words
            .effect(&format!("add_base_{name}"), move |world, province, amount: Decimal| {
                change_economy(world, province, |it| *part(it) += amount);
            })
            .about(&format!("Adds to its base {name}."));
        words
            .effect(&format!("set_base_{name}"), move |world, province, amount: Decimal| {
                change_economy(world, province, |it| *part(it) = amount);
            })
            .about(&format!("Sets its base {name}."));
    }
    words.value("total_development", total_development).about("The development of its provinces.");
    words
        .value("total_base_tax", |reader, nation: NationId| {
            reader.total(faction(nation), field!(Economy.tax), |&tax| tax)
        })
        .about("The base tax of its provinces.");
}

fn unrest_and_devastation(words: &mut Keywords) {
    words
        .value("unrest", unrest)
        .about("Its whole unrest: stirred up, from modifiers, and from its religion.");
    words
        .value("pure_unrest", |reader, province: ProvinceId| {
            is_seen(reader, province)?;
            Some(reader.get(province, field!(Unrest.stirred)).copied().unwrap_or_default())
        })
        .about("The unrest that was stirred up in it, with no modifiers.");
    words
        .value("average_autonomy", |reader, nation: NationId| {
            Some(ratio(
                sum_over_provinces(reader, nation, |it| reader.number(it, "local_autonomy"))?,
                size(reader, nation)?,
            ))
        })
        .also("average_autonomy_above_min")
        .about("The mean `local_autonomy` of its provinces.");
    words
        .effect("add_unrest", add_unrest)
        .about("Stirs up unrest in it, which fades by 0.1 a month.");
    words
        .value("average_unrest", |reader, nation: NationId| {
            let total = sum_over_provinces(reader, nation, |it| unrest(reader, it))?;
            Some(ratio(total, size(reader, nation)?))
        })
        .also("average_effective_unrest")
        .about("The mean unrest of its provinces.");
    words
        .value("devastation", |reader, province: ProvinceId| {
            is_seen(reader, province)?;
            let until = reader.get(province, field!(Devastation.until));
            Some(until.map_or(Decimal::ZERO, |&until| Devastation { until }.points(reader.now())))
        })
        .about("From 100 after a siege to 0 two years later.");
    words
        .effect("add_devastation", add_devastation)
        .about("Lengthens its devastation, by two years for 100 points.");
}

pub(super) fn total_development(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    reader.total(faction(nation), field!(Holding.development), |&it| u32::from(it).into())
}

/// The development of those of a nation's provinces that pass a test.
pub(super) fn development_where(
    reader: &Reader<'_>,
    nation: NationId,
    test: impl Fn(ProvinceId) -> Option<bool>,
) -> Option<Decimal> {
    sum_over_provinces(reader, nation, |it| {
        let development = u32::from(*reader.get(it, field!(Holding.development))?);
        Some(if test(it)? { development.into() } else { Decimal::ZERO })
    })
}

fn change_economy(world: &mut World, province: ProvinceId, change: impl FnOnce(&mut Economy)) {
    let Some(mut economy) = world.get::<Economy>(province) else { return };
    change(&mut economy);
    set_economy(world, province, economy);
}

/// `Some` if the reader sees the province. Every province has an economy, so this tells whether another
/// component is absent or only hidden.
pub(super) fn is_seen(reader: &Reader<'_>, province: ProvinceId) -> Option<()> {
    reader.get(province, field!(Economy.tax)).map(drop)
}

pub(super) fn unrest(reader: &Reader<'_>, province: ProvinceId) -> Option<Decimal> {
    let local = reader.modifier(province, LOCAL_UNREST)?;
    let global = match reader.owner(province)? {
        Some(owner) => reader.modifier(Nation::of(owner), GLOBAL_UNREST)?,
        None => Decimal::ZERO,
    };
    is_seen(reader, province)?;
    let stirred = reader.get(province, field!(Unrest.stirred)).map(|&stirred| Unrest { stirred });
    let [own, official] = faiths(reader, province)?;
    Some(Unrest::total(stirred.as_ref(), local, global) + dissent(own, official))
}
