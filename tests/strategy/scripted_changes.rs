//! Changes to the world that scripts can make, and no command can ask for.

use fogline::Decimal;
use fogline::strategy::*;

use super::strip::*;

#[test]
fn land_passes_to_and_from_nobody_but_water_never_does() {
    let mut strip = Strip::new();
    let home = strip.capital(B).unwrap();
    strip.run(
        "1 = { change_controller = BBB } 4 = { cede_province = --- } 5 = { cede_province = --- }",
    );
    assert!(!strip.diplomacy(B).exists);
    assert_eq!([strip.holders(1), strip.holders(4)], [[Some(A); 2], [None; 2]]);

    strip.run("11 = { cede_province = BBB change_controller = AAA }");
    assert!(!strip.diplomacy(B).exists && strip.holders(11) == [None; 2]);

    strip.run(&format!("2 = {{ cede_province = BBB }} {home} = {{ cede_province = BBB }}"));
    assert_eq!(strip.capital(B), Some(2));
    strip.run("2 = { cede_province = AAA }");
    assert!(strip.diplomacy(B).exists && strip.capital(B) == Some(home));
}

#[test]
fn a_landless_nation_keeps_the_capital_that_its_history_names() {
    let mut strip = Strip::new();
    strip.run("8 = { cede_province = --- }");
    assert_eq!((strip.diplomacy(D).exists, strip.standing(D).capital), (false, Some(province(7))));
}

#[test]
fn a_capital_moves_only_within_its_nation() {
    let mut strip = Strip::new();
    assert_ne!(strip.capital(A), Some(2));
    strip.run("set_capital = 2 set_capital = 4");
    assert_eq!(strip.capital(A), Some(2));
}

#[test]
fn a_war_on_an_ally_ends_the_alliance_and_a_white_peace_returns_the_land() {
    let mut strip = Strip::new();
    let before = strip.diplomacy(A).clone();
    let betray = |other| format!("create_alliance = {other} declare_war = {other} ");
    let all = String::from_iter(["AAA", "DDD", "BBB"].map(betray));
    strip.run(&format!("8 = {{ cede_province = --- }} {all} create_alliance = BBB"));
    assert!(strip.diplomacy(A).wars.keys().eq(&[B]) && strip.diplomacy(A).allies.is_empty());

    strip.run("4 = { change_controller = AAA change_controller = DDD }");
    assert_eq!(strip.holders(4), [Some(B), Some(A)]);
    strip.run("white_peace = BBB");
    assert_eq!(strip.holders(4), [Some(B); 2]);
    let mut after = strip.diplomacy(A).clone();
    assert!(after.truces.remove(&B).is_some());
    assert_eq!(after, before);
}

#[test]
fn amounts_stay_within_their_bounds() {
    let mut strip = Strip::new();
    let ends = [(900_000_000_000_000_i64, i32::MAX), (-900_000_000_000_000, i32::MIN)].map(|it| {
        let (amount, points) = it;
        let effect = format!(
            "add_prestige = {amount} add_infamy = {amount} add_war_exhaustion = {amount} \
             add_stability = {points} 1 = {{ add_unrest = {amount} set_base_tax = {amount} \
             set_base_production = 2 set_base_manpower = {amount} }} "
        );
        // Twice, so that the sums overflow.
        strip.run(&effect.repeat(2));
        let (world, standing, domestic) = (strip.0.world(), strip.standing(A), strip.domestic(A));
        let stirred = world.get::<Unrest>(province(1)).unwrap().stirred;
        let amounts = [standing.prestige, standing.infamy, domestic.war_exhaustion, stirred];
        let development = world.get::<Holding>(province(1)).unwrap().development;
        (amounts.map(Decimal::floor), domestic.stability, development)
    });
    assert_eq!(ends, [([100, 100, 20, 50], 3, 255), ([-100, 0, 0, -50], -3, 2)]);
}
