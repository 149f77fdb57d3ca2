//! Keywords for a nation's money and manpower. Scripts count men in thousands.

use super::super::economy::{MONTHS_TO_PAY, REGIMENT, add_manpower, pay, yearly_recruits};
use super::super::modifiers::{GOODS_SIZE, PRODUCTION, UPKEEP};
use super::super::{Economy, Holding, ProvinceId, Treasury};
use super::armies::regiments;
use super::{NationId, faction, ratio};
use crate::script::{Keywords, Reader};
use crate::{Decimal, World, field};

const MONTHS_PER_YEAR: Decimal = Decimal::from_int(12);

pub(super) fn add(words: &mut Keywords) {
    money(words);
    manpower(words);
}

fn money(words: &mut Keywords) {
    words.field("treasury", field!(Treasury.treasury)).about("Its money.");
    words
        .effect("add_treasury", |world, nation: NationId, amount: Decimal| {
            pay(world, faction(nation), -amount);
        })
        .about("Adds to its money.");
    words.field("monthly_income", field!(Treasury.income)).about("Its income last month.");
    words
        .value("yearly_income", |reader, nation: NationId| {
            Some(*reader.get(nation, field!(Treasury.income))? * MONTHS_PER_YEAR)
        })
        .about("Twelve times its income last month.");
    words
        .value("years_of_income", |reader, nation: NationId| {
            let yearly = *reader.get(nation, field!(Treasury.income))? * MONTHS_PER_YEAR;
            Some(ratio(*reader.get(nation, field!(Treasury.treasury))?, yearly))
        })
        .about("Its money, in years of its income.");
    words
        .effect("add_years_of_income", |world, nation: NationId, years: Decimal| {
            let amount = finances(world, nation).income * MONTHS_PER_YEAR * years;
            pay(world, faction(nation), -amount);
        })
        .about("Adds so many years of its income to its money.");
    words
        .effect("add_years_of_production_income", |world, province: ProvinceId, years: Decimal| {
            let Some((owner, economy)) = world
                .get::<Holding>(province)
                .and_then(|it| it.owner)
                .zip(world.get::<Economy>(province))
            else {
                return;
            };
            let factor = |modifier| {
                world.settled().modifier(province, modifier).unwrap_or_default().max(Decimal::ZERO)
            };
            let monthly = economy.production * factor(GOODS_SIZE) * factor(PRODUCTION)
                / Decimal::from_int(MONTHS_TO_PAY);
            pay(world, owner, -monthly * MONTHS_PER_YEAR * years);
        })
        .about("Its owner gains what its production pays in so many years.");
    words
        .value("current_income_balance", balance)
        .about("Its income less the upkeep of its armies and buildings.");
    words
        .value("is_in_deficit", |reader, nation| Some(balance(reader, nation)? < Decimal::ZERO))
        .about("Its armies and buildings cost more than its income.");
    words
        .value("is_bankrupt", |reader, nation: NationId| {
            Some(*reader.get(nation, field!(Treasury.treasury))? < Decimal::ZERO)
        })
        .about("Its money is below zero, so its soldiers desert.");
}

fn manpower(words: &mut Keywords) {
    let pool = |reader: &Reader<'_>, nation: NationId| {
        Some(Decimal::from(*reader.get(nation, field!(Treasury.manpower))?) / REGIMENT.into())
    };
    let most = |reader: &Reader<'_>, nation: NationId| {
        Some(Decimal::from(*reader.get(nation, field!(Treasury.most_manpower))?) / REGIMENT.into())
    };
    words.value("manpower", pool).about("The men that it can recruit, in thousands.");
    words.value("max_manpower", most).about("What its manpower refills to, in thousands.");
    words
        .value("manpower_percentage", move |reader, nation| {
            Some(ratio(pool(reader, nation)?, most(reader, nation)?))
        })
        .about("How full its manpower is, from 0 to 1.");
    words
        .effect("add_manpower", |world, nation: NationId, thousands: Decimal| {
            add_manpower(world, faction(nation), thousands * REGIMENT.into());
        })
        .about("Adds thousands of men. What exceeds `max_manpower` is lost as the month ends.");
    words
        .effect("add_yearly_manpower", |world, nation: NationId, years: Decimal| {
            let men = yearly_recruits(finances(world, nation).most_manpower) * years;
            add_manpower(world, faction(nation), men);
        })
        .about("Adds the men that its manpower regains in so many years.");
}

fn finances(world: &World, nation: NationId) -> Treasury {
    world.get(nation).unwrap_or_default()
}

fn balance(reader: &Reader<'_>, nation: NationId) -> Option<Decimal> {
    let upkeep = regiments(reader, nation)? * reader.modifier(nation, UPKEEP)?;
    Some(
        *reader.get(nation, field!(Treasury.income))?
            - *reader.get(nation, field!(Treasury.upkeep))?
            - upkeep,
    )
}
