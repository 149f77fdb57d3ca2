//! Filling the world from a scenario.

use super::diplomacy::{begin_war, relate};
use super::economy::Yield;
use super::modifiers::CAPITAL;
use super::{Army, Diplomacy, Economy, Holding, Nation, Offers, ProvinceId, ProvinceKind};
use super::{Scenario, Treasury};
use crate::{Decimal, Effect, Faction, World};

/// A nation with no treasury in its history starts with this many months of income.
const MONTHS_IN_HAND: i64 = 36;

fn faction(index: usize) -> Faction {
    Faction::new(index as u16)
}

pub(super) fn fill(world: &mut World, scenario: &Scenario) {
    let mut yields: Vec<Option<Yield>> = vec![None; scenario.nations.len()];
    for index in 0..scenario.provinces.len() {
        let economy = add_province(world, scenario, index);
        if let Some(owner) = scenario.provinces[index].owner {
            yields[owner].get_or_insert_default().add(&economy, |_| Decimal::ONE, Decimal::ZERO);
        }
    }
    for (index, (setup, total)) in scenario.nations.iter().zip(&yields).enumerate() {
        let income = total.map(|it| it.monthly_income(Decimal::ONE)).unwrap_or_default();
        let means = Treasury {
            treasury: setup.treasury.unwrap_or(income * Decimal::from_int(MONTHS_IN_HAND)),
            income,
            manpower: total.map_or(0, Yield::most_manpower),
        };
        let diplomacy = Diplomacy { exists: total.is_some(), ..Diplomacy::default() };
        world.insert(Nation::of(faction(index)), (means, diplomacy, Offers::default()));
    }
    // A landless nation could never make peace, or break an alliance.
    let pair = |a: usize, b: usize| {
        (a != b && yields[a].and(yields[b]).is_some()).then(|| [a, b].map(faction))
    };
    for allies in scenario.alliances.iter().filter_map(|&(a, b)| pair(a, b)) {
        relate(world, allies, |diplomacy, ally| _ = diplomacy.allies.insert(ally));
    }
    for war in &scenario.wars {
        for &attacker in &war.attackers {
            war.defenders
                .iter()
                .filter_map(|&it| pair(attacker, it))
                .for_each(|it| begin_war(world, it));
        }
    }
}

fn add_province(world: &mut World, scenario: &Scenario, index: usize) -> Economy {
    let (id, setup) = (ProvinceId::new(index as u32), &scenario.provinces[index]);
    let economy = Economy {
        tax: setup.base_tax,
        production: setup.base_production,
        manpower: setup.base_manpower,
    };
    let is_capital =
        setup.owner.is_some_and(|owner| scenario.nations[owner].capital == Some(index));
    let holding = Holding {
        owner: setup.owner.map(faction),
        controller: setup.controller.map(faction),
        development: (economy.tax + economy.production + economy.manpower).ceil().clamp(0, 255)
            as u8,
        fort: setup.fort,
        terrain: setup.terrain,
        flags: match setup.kind {
            ProvinceKind::Sea => Holding::SEA,
            ProvinceKind::Land if is_capital => Holding::CAPITAL,
            ProvinceKind::Land => 0,
            ProvinceKind::Impassable => Holding::IMPASSABLE,
        },
    };
    world.insert(id, (holding, economy));
    if is_capital {
        _ = world.add_effect(id, Effect::new(CAPITAL));
    }
    for &(owner, men) in &setup.armies {
        world.spawn(id, "starting army", Army::raise(faction(owner), id, men));
    }
    economy
}
