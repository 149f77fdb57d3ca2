//! The worked example of a mechanic.

use fogline::script::ScriptRefusal;
use fogline::strategy::fervor::Fervor;
use fogline::strategy::modifiers::TRADE_EFFICIENCY;
use fogline::strategy::*;

use super::strip::*;

/// A's fervor, and whether `fervor_trade` is acting on its trade.
fn state(strip: &Strip) -> (i64, bool) {
    let (world, nation) = (strip.0.world(), Nation::of(A));
    let trade = world.explain(nation, TRADE_EFFICIENCY).value;
    (world.get::<Fervor>(nation).unwrap().points.floor(), trade > 1.into())
}

fn converted() -> Strip {
    let mut strip = Strip::new();
    strip.run("change_religion = reformed");
    strip
}

#[test]
fn only_a_reformed_nation_has_fervor() {
    let mut strip = Strip::new();
    strip.run("change_religion = other add_fervor = 50");
    strip.run_months(3);
    assert_eq!(strip.switch_on("fervor_trade", Nation::of(A)), Err(ScriptRefusal::NotAllowed));
    assert_eq!(state(&strip), (0, false));
}

#[test]
fn it_starts_at_10_and_grows_monthly_to_100() {
    let mut strip = converted();
    let points = [0, 1, 88, 5].map(|months| {
        strip.run_months(months);
        state(&strip).0
    });
    assert_eq!(points, [10, 11, 99, 100]);
}

#[test]
fn an_effect_costs_8_and_is_lost_below_8() {
    for (extra, after_a_month) in [(4, (7, false)), (5, (8, true))] {
        let mut strip = converted();
        strip.run(&format!("add_fervor = {extra}"));
        strip.switch_on("fervor_trade", Nation::of(A)).unwrap();
        assert_eq!(state(&strip), (2 + extra, true));
        assert!(strip.holds("has_active_fervor = yes fervor < 8"));
        assert_eq!(strip.switch_on("fervor_war", Nation::of(A)), Err(ScriptRefusal::TooDear));
        strip.run_months(1);
        assert_eq!(state(&strip), after_a_month);
    }
}

#[test]
fn another_religion_ends_it() {
    let mut strip = converted();
    strip.run("add_fervor = 50");
    strip.switch_on("fervor_trade", Nation::of(A)).unwrap();
    strip.run("change_religion = other");
    assert_eq!(state(&strip), (0, false));
}
