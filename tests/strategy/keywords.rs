//! The simulated keywords read and change the state that the rules act on.

use fogline::script::Truth;
use fogline::strategy::*;
use fogline::*;

use super::strip::*;

/// An effect for A, a trigger that it makes true, and the change in the game's own components.
type Case = (&'static str, &'static str, fn(&Strip) -> bool);

fn local<T: Component<Kind = Province>>(strip: &Strip, number: u32) -> Option<T> {
    strip.0.world().get::<T>(province(number)).cloned()
}

fn assert_cases(cases: &[Case]) {
    for &(effect, trigger, has_changed) in cases {
        let mut strip = Strip::new();
        assert!(!has_changed(&strip), "before `{effect}`");
        strip.assert_causes(&[(effect, trigger)]);
        assert!(has_changed(&strip), "after `{effect}`");
    }
}

#[test]
fn a_nations_means_and_standing() {
    assert_cases(&[
        ("add_treasury = 50", "treasury = 150", |it| it.means(A).treasury == 150.into()),
        ("add_treasury = -101", "is_bankrupt = yes", |it| it.means(A).treasury == (-1).into()),
        ("add_years_of_income = 2", "years_of_income = 4.7", |it| {
            it.means(A).treasury == 172.into()
        }),
        ("add_manpower = -10.5", "manpower < 20", |it| it.means(A).manpower == 19_500),
        ("add_manpower = -99", "manpower_percentage < 0.01", |it| it.means(A).manpower == 0),
        ("add_yearly_manpower = 1", "manpower = 36", |it| it.means(A).manpower == 36_000),
        ("add_prestige = 500", "prestige > BBB", |it| it.standing(A).prestige == 100.into()),
        ("add_infamy = 7", "infamy = 7", |it| it.standing(A).infamy == 7.into()),
        ("add_stability = -9", "stability < -2", |it| it.domestic(A).stability == -3),
        ("add_war_exhaustion = 4", "war_exhaustion = 4", |it| {
            it.domestic(A).war_exhaustion == 4.into()
        }),
        ("change_religion = sun", "religion = sun", |it| {
            it.0.world().get::<StateFaith>(Nation::of(A)).unwrap().religion.is_some()
        }),
    ]);
}

#[test]
fn a_provinces_yield() {
    assert_cases(&[
        ("2 = { add_base_tax = 6 }", "2 = { base_tax = 30 development = 70 }", |it| {
            local::<Economy>(it, 2).unwrap().tax == 30.into()
        }),
        ("2 = { set_base_production = 5 }", "total_development = 197", |it| {
            local::<Holding>(it, 2).unwrap().development == 69
        }),
        ("2 = { add_base_manpower = -99 }", "2 = { base_manpower < 0.1 }", |it| {
            local::<Economy>(it, 2).unwrap().manpower == Decimal::ZERO
        }),
        ("2 = { add_unrest = 6 }", "2 = { unrest = 6 } average_unrest = 2", |it| {
            local(it, 2) == Some(unrest(6.into()))
        }),
        ("2 = { set_fort_level = 9 }", "2 = { fort_level = 4 }", |it| {
            local::<Holding>(it, 2).unwrap().fort == 4
        }),
        ("2 = { add_devastation = 40 }", "2 = { devastation == 40 }", |it| {
            it.0.world().explain(province(2), modifiers::TAX).value < Decimal::ONE
        }),
        (
            "change_religion = sun 2 = { change_religion = ROOT }",
            "2 = { religion = sun has_owner_religion = yes } religious_unity = 0.33",
            |it| local::<Faith>(it, 2).is_some(),
        ),
    ]);
}

#[test]
fn land_and_capitals() {
    assert_cases(&[
        (
            "9 = { cede_province = ROOT }",
            "owns = 9 num_of_cities = 4 num_of_total_ports = 2",
            |it| it.holders(9) == [Some(A); 2],
        ),
        ("3 = { cede_province = --- }", "3 = { is_empty = yes }", |it| it.holders(3) == [None; 2]),
        ("8 = { cede_province = AAA }", "NOT = { exists = DDD }", |it| !it.diplomacy(D).exists),
        ("inherit = BBB", "is_neighbor_of = CCC 5 = { owner = { tag = AAA } }", |it| {
            !it.diplomacy(B).exists && it.holders(4) == [Some(A); 2]
        }),
        ("4 = { change_controller = ROOT }", "controls = 4 4 = { controlled_by = AAA }", |it| {
            it.holders(4) == [Some(B), Some(A)]
        }),
        ("set_capital = 3", "capital = 3 3 = { is_capital = yes is_capital_of = AAA }", |it| {
            it.capital(A) == Some(3)
        }),
    ]);
}

#[test]
fn wars_alliances_and_armies() {
    assert_cases(&[
        (
            "declare_war = BBB",
            "is_at_war = yes war_with = BBB any_war_enemy_country = { tag = BBB }",
            |it| it.diplomacy(B).wars.contains_key(&A),
        ),
        (
            "create_alliance = CCC",
            "alliance_with = CCC num_of_allies = 1 any_ally = { tag = CCC }",
            |it| it.diplomacy(C).allies.contains(&A),
        ),
        (
            "infantry = 2 3 = { cavalry = ROOT } artillery = ROOT",
            "army_size == 3 3 = { units_in_province = AAA } current_income_balance == 1.5",
            |it| it.armies_seen_by(A) == [1, 2, 3],
        ),
    ]);
    Strip::new().assert_causes(&[
        ("declare_war = BBB 4 = { change_controller = AAA }", "controls = 4"),
        ("white_peace = BBB", "is_at_war = no BBB = { controls = 4 }"),
        ("create_alliance = BBB", "alliance_with = BBB"),
        ("break_alliance = BBB", "num_of_allies < 1"),
        ("BBB = { infantry = 4 }", "NOT = { army_strength = { who = BBB value = 0.5 } }"),
    ]);
}

#[test]
fn the_map_and_the_calendar() {
    let mut strip = Strip::new();
    assert!(strip.holds("1 = { has_port = yes is_island = no } 2 = { has_port = no }"));
    assert!(strip.holds("11 = { is_sea = yes is_empty = no is_wasteland = no }"));
    assert!(strip.holds("2 = { has_terrain = Plains NOT = { has_terrain = hills } }"));
    assert!(strip.holds("is_year == 1444 is_month == 10 monthly_income == 3 max_manpower == 30"));
    strip.run_months(2);
    assert!(strip.holds("is_year == 1445 is_month == 0"));
}

#[test]
fn devastation_adds_up_and_wears_off() {
    let mut strip = Strip::new();
    strip.assert_causes(&[
        ("2 = { add_devastation = 80 add_devastation = 80 }", "2 = { devastation == 100 }"),
        ("2 = { add_devastation = -90 }", "2 = { devastation == 10 }"),
    ]);
    strip.0.run_days(72);
    assert!(strip.holds("2 = { devastation > 0 has_province_modifier = devastation }"));
    strip.0.run_days(2);
    assert!(strip.holds("2 = { devastation == 0 NOT = { has_province_modifier = devastation } }"));
}

#[test]
fn a_view_answers_only_what_its_nation_knows() {
    let mut strip = Strip::new();
    for (trigger, of_neighbour, of_stranger) in [
        ("num_of_cities = 3 prestige = 0", Truth::Yes, Truth::Yes),
        ("3 = { base_tax = 24 devastation == 0 }", Truth::Yes, Truth::Unknown),
        ("3 = { unrest == 0 }", Truth::Unknown, Truth::Unknown),
        ("years_of_income = 1", Truth::Unknown, Truth::Unknown),
        ("army_size == 0", Truth::Unknown, Truth::Unknown),
    ] {
        let answers = [A, B, D].map(|viewer| strip.truth(trigger, Some(viewer)));
        assert_eq!(answers, [Truth::Yes, of_neighbour, of_stranger], "{trigger}");
    }
}
