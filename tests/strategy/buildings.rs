//! Buildings come from files.

use fogline::Level;
use fogline::script::ScriptRefusal;
use fogline::strategy::modifiers::TAX;
use fogline::strategy::{Construction, Spy};

use super::strip::*;

const FILES: &[(&str, &str)] = &[
    (
        "common/buildings/a.txt",
        "mint = { cost = 40 trigger = { is_capital = no } modifier = { local_tax_modifier = 0.5 } }",
    ),
    ("common/event_modifiers/a.txt", "thrift = { build_cost = -0.25 }"),
    ("history/provinces/more.txt", "5 = { mint = yes }"),
];

#[test]
fn an_owner_pays_the_cost_times_build_cost() {
    let mut strip = Strip::with_files(FILES);
    strip.switch_on("mint", province(2)).unwrap();
    assert_eq!(strip.means(A).treasury, 60.into());
    strip.run("add_country_modifier = thrift");
    strip.switch_on("mint", province(3)).unwrap();
    assert_eq!(strip.means(A).treasury, 30.into());
    strip.run_months(1);
    assert_eq!(strip.means(A).income.to_string(), "4.25");
}

#[test]
fn it_needs_the_province_its_trigger_and_the_money() {
    let mut strip = Strip::with_files(FILES);
    strip.run("add_treasury = -61");
    let refusals = [4, 1, 2].map(|number| strip.switch_on("mint", province(number)).unwrap_err());
    assert_eq!(
        refusals,
        [ScriptRefusal::NotYours, ScriptRefusal::NotAllowed, ScriptRefusal::TooDear]
    );
}

#[test]
fn history_and_scripts_build_and_destroy() {
    let mut strip = Strip::with_files(FILES);
    assert_eq!(strip.0.world().explain(province(5), TAX).value.to_string(), "1.5");
    strip.assert_causes(&[
        ("2 = { add_building = mint }", "2 = { has_building = mint mint = yes } treasury == 100"),
        ("5 = { remove_building = mint }", "5 = { mint = no }"),
    ]);
}

#[test]
fn a_building_with_a_time_is_built_alone_and_then_costs_upkeep() {
    let mut strip = Strip::with_files(&[(
        "common/buildings/a.txt",
        "mint = { cost = 40 time = 2 modifier = { local_upkeep = 0.5 } on_built = { add_prestige = 3 } }
        well = { time = 1 }",
    )]);
    strip.switch_on("mint", province(2)).unwrap();
    assert_eq!(strip.means(A).treasury, 60.into());
    assert_eq!(strip.switch_on("well", province(2)), Err(ScriptRefusal::Busy));
    let knowers = [A, B, D].map(|it| strip.0.view(it).get::<Construction>(province(2)).is_some());
    assert_eq!(knowers, [true, false, false]);
    strip.0.run_days(59);
    assert!(strip.holds("2 = { mint = no } prestige == 0"));
    strip.0.run_days(2);
    assert!(strip.holds("2 = { mint = yes } prestige = 2"));

    let before = strip.means(A).treasury;
    strip.run_months(1);
    let means = strip.means(A);
    assert_eq!(means.upkeep.to_string(), "0.5");
    assert_eq!(means.treasury, before + means.income - means.upkeep);
    strip.switch_on("well", province(2)).unwrap();
}

#[test]
fn a_spy_s_memory_keeps_the_buildings() {
    let mut strip = Strip::with_files(FILES);
    strip.order(D, Spy { on: B }).unwrap();
    strip.0.run_days(400);
    let known = strip.0.view(D).entity(province(5)).unwrap();
    assert!(known.level() < Level::SEEN && known.memory().unwrap().has_effect("mint"));
}
