//! Each modifier changes the outcome of some rule.

use fogline::strategy::modifiers::*;
use fogline::strategy::*;
use fogline::*;

use super::strip::*;

/// What A earns in a month from province 2 alone, with a base tax of 24 and production of 96.
fn income(mut strip: Strip) -> String {
    for (number, tax, production) in [(1, 0, 0), (2, 24, 96), (3, 0, 0)] {
        let economy = strip.0.world_mut().get_mut::<Economy>(province(number)).unwrap();
        (economy.tax, economy.production) = (tax.into(), production.into());
    }
    strip.run_months(1);
    strip.means(A).income.to_string()
}

#[test]
fn income_is_tax_production_and_trade() {
    assert_eq!(income(Strip::new()), "6");
    assert_eq!(income(Strip::modified(A, TAX, 50)), "6.5");
    assert_eq!(income(Strip::modified(A, PRODUCTION, 50)), "8");
    assert_eq!(income(Strip::modified(A, GOODS_SIZE, 50)), "8.5");
    assert_eq!(income(Strip::modified(A, TRADE_EFFICIENCY, 50)), "6.5");
    assert_eq!(income(Strip::modified(A, TRADE_POWER, 200)), "7");
    assert_eq!(income(Strip::modified(A, TRADE_POWER, -400)), "5");
}

#[test]
fn unrest_from_every_source_adds_up_and_only_lowers_the_yield() {
    let stirred = |mut strip: Strip| {
        strip.0.world_mut().insert(province(2), (unrest(10.into()),));
        strip
    };
    assert_eq!(income(Strip::modified(A, LOCAL_UNREST, 500)), "5.4");
    assert_eq!(income(Strip::modified(A, GLOBAL_UNREST, 500)), "5.4");
    assert_eq!(income(stirred(Strip::new())), "4.8");
    assert_eq!(income(stirred(Strip::modified(A, GLOBAL_UNREST, -500))), "5.4");
    assert_eq!(income(Strip::modified(A, LOCAL_UNREST, -500)), "6");
    assert_eq!(income(Strip::modified(A, LOCAL_UNREST, 9_000)), "0");
}

#[test]
fn stirred_unrest_fades_to_nothing() {
    let mut strip = Strip::new();
    for (number, percent) in [(1, 15), (2, -15)] {
        strip.0.world_mut().insert(province(number), (unrest(Decimal::percent(percent)),));
    }
    let left = [(); 2].map(|()| {
        strip.run_months(1);
        [1, 2].map(|it| strip.0.world().get::<Unrest>(province(it)).map(|it| it.stirred))
    });
    assert_eq!(left, [[5, -5].map(|it| Some(Decimal::percent(it))), [None; 2]]);
}

const LAND: u32 = 9;
const SEA: u32 = 11;
const FIRE: u32 = 0;
const SHOCK: u32 = 1;

/// The percentages of their usual losses that A and B take in a day, if A's `modifier` is doubled.
fn losses(modifier: Modifier<Unit>, at: u32, phase: u32) -> [u32; 2] {
    let [usual, modified] = [0, 100].map(|percent| {
        let mut strip = Strip::modified(A, modifier, percent);
        strip.0.run_days(1 + phase);
        let armies = [A, B].map(|owner| (owner, strip.army(owner, at, 10_000)));
        strip.order(A, DeclareWar { on: B }).unwrap();
        strip.0.tick();
        armies.map(|(owner, it)| 10_000 - strip.0.view(owner).get::<Army>(it).unwrap().men.middle())
    });
    [0, 1].map(|side| 100 * modified[side] / usual[side])
}

#[test]
fn fire_and_shock_take_turns_and_other_damage_counts_every_day() {
    let inflicted = |modifier| [FIRE, SHOCK].map(|phase| losses(modifier, LAND, phase));
    let (usual, doubled) = ([100, 100], [100, 200]);
    assert_eq!(inflicted(FIRE_DAMAGE), [doubled, usual]);
    assert_eq!(inflicted(SHOCK_DAMAGE), [usual, doubled]);
    assert_eq!([DISCIPLINE, MORALE_DAMAGE].map(inflicted), [[doubled; 2]; 2]);
}

#[test]
fn morale_spares_an_army_on_land_or_at_sea() {
    let taken = |modifier| [LAND, SEA].map(|at| losses(modifier, at, FIRE));
    let (usual, halved) = ([100, 100], [50, 100]);
    assert_eq!([LAND_MORALE, NAVAL_MORALE].map(taken), [[halved, usual], [usual, halved]]);
}

#[test]
fn the_keys_of_real_mods_reach_the_same_modifiers() {
    let template = "test = {
        global_tax_modifier = 0.1 local_tax_modifier = 0.2 local_production_efficiency = 0.3
        global_trade_goods_size_modifier = 0.4 global_trade_power = 0.5 local_build_cost = 0.6
        local_development_cost = 0.7 global_spy_cost = 0.8 global_regiment_cost = 0.9
    }";
    let mut strip = Strip::with_files(&[("common/event_modifiers/test.txt", template)]);
    strip.run("add_country_modifier = test");
    let world = strip.0.world();
    let local = [TAX, PRODUCTION, GOODS_SIZE, TRADE_POWER, BUILD_COST, DEVELOPMENT_COST]
        .map(|it| world.explain(province(2), it).value.to_string());
    assert_eq!(local, ["1.3", "1.3", "1.4", "1.5", "1.6", "1.7"]);
    let national = [SPY_COST, REGIMENT_COST].map(|it| world.explain(Nation::of(A), it).value);
    assert_eq!(national.map(|it| it.to_string()), ["1.8", "19"]);
}
