//! Keywords for a nation's money and manpower. Scripts count men in thousands.

use super::super::Treasury;
use super::super::economy::{REGIMENT, add_manpower, pay, yearly_recruits};
use super::super::modifiers::UPKEEP;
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
    words.value("current_income_balance", balance).about("Its income less its armies' upkeep.");
    words
        .value("is_in_deficit", |reader, nation| Some(balance(reader, nation)? < Decimal::ZERO))
        .about("Its armies cost more than its income.");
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
    Some(*reader.get(nation, field!(Treasury.income))? - upkeep)
}
