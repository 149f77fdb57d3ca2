//! Filling the world from a scenario.

use super::capital::{choose_capital, has_capital, historical_capital, move_capital};
use super::conditions::Conditions;
use super::economy::Yield;
use super::relations::{begin_war, make_alliance};
use super::{
    Army, Diplomacy, Domestic, Economy, Holding, Map, Nation, Offers, Province, ProvinceId,
};
use super::{
    Opinions, ProvinceKind, ProvinceSetup, Scenario, Spies, Standing, StateFaith, Treasury,
};
use crate::{Decimal, Faction, Id, World};

/// A nation with no treasury in its history starts with this many months of income.
const STARTING_MONTHS_OF_INCOME: i64 = 36;

fn faction(index: usize) -> Faction {
    Faction::new(index as u16)
}

pub(super) fn fill(world: &mut World, scenario: &Scenario) {
    let mut lands = vec![Vec::new(); scenario.nations.len()];
    for (index, setup) in scenario.provinces.iter().enumerate() {
        let id = ProvinceId::new(index as u32);
        add_province(world, id, setup);
        setup.owner.into_iter().for_each(|owner| lands[owner].push(id));
    }
    for (index, (setup, land)) in scenario.nations.iter().zip(&lands).enumerate() {
        add_nation(world, faction(index), setup.treasury, land);
    }
    for &(a, b) in &scenario.alliances {
        make_alliance(world, [a, b].map(faction));
    }
    for war in &scenario.wars {
        for &attacker in &war.attackers {
            war.defenders.iter().for_each(|&it| begin_war(world, [attacker, it].map(faction)));
        }
    }
}

/// Makes diplomacy and capitals consistent after a save is loaded with other mods. A nation that a mod adds
/// starts as its history has it, but the provinces and the other nations are as they were saved.
pub(super) fn reconcile(world: &mut World) {
    for nation in (0..world.content::<Map>().scenario().nations.len()).map(faction) {
        let land =
            Vec::from_iter(world.settled().owned::<Province>().by(nation).filter_map(Id::public));
        let of = |nation| world.get::<Diplomacy>(Nation::of(nation)).unwrap_or_default();
        let mut own = Diplomacy { exists: !land.is_empty(), ..of(nation) };
        own.allies.retain(|&it| of(it).allies.contains(&nation));
        own.wars.retain(|&it, _| of(it).wars.contains_key(&nation));
        own.truces.retain(|&it, _| of(it).truces.contains_key(&nation));
        world.insert(Nation::of(nation), own);
        if !has_capital(world, nation) {
            choose_capital(world, nation, &land);
        }
    }
}

fn add_nation(world: &mut World, nation: Faction, treasury: Option<Decimal>, land: &[ProvinceId]) {
    let (id, exists, mut total) = (Nation::of(nation), !land.is_empty(), Yield::default());
    for economy in land.iter().filter_map(|&province| world.get(province)) {
        total.add(&economy, |_| Decimal::ONE, Decimal::ZERO);
    }
    let income = total.monthly_income(Decimal::ONE);
    let most_manpower = if exists { total.most_manpower() } else { 0 };
    let finances = Treasury {
        treasury: treasury.unwrap_or(income * Decimal::from_int(STARTING_MONTHS_OF_INCOME)),
        income,
        upkeep: Decimal::ZERO,
        manpower: most_manpower,
        most_manpower,
    };
    world.insert(id, (finances, Diplomacy { exists, ..Diplomacy::default() }, Offers::default()));
    world.insert(id, (StateFaith::default(), Opinions::default()));
    world.insert(
        id,
        (Standing::default(), Domestic::default(), Conditions::default(), Spies::default()),
    );
    match historical_capital(world, nation).filter(|capital| land.contains(capital)) {
        Some(capital) => move_capital(world, nation, capital),
        None => choose_capital(world, nation, land),
    }
}

fn add_province(world: &mut World, id: ProvinceId, setup: &ProvinceSetup) {
    let economy = Economy {
        tax: setup.base_tax,
        production: setup.base_production,
        manpower: setup.base_manpower,
    };
    let holding = Holding {
        owner: setup.owner.map(faction),
        controller: setup.controller.map(faction),
        development: economy.development(),
        fort: setup.fort,
        terrain: setup.terrain,
        flags: match setup.kind {
            ProvinceKind::Sea => Holding::SEA,
            ProvinceKind::Land => 0,
            ProvinceKind::Impassable => Holding::IMPASSABLE,
        },
    };
    world.insert(id, (holding, economy));
    for &(owner, men) in &setup.armies {
        world.spawn(id, "starting army", Army::raise(faction(owner), id, men));
    }
}
