//! Scripts about armies.

use fogline::script::Truth;
use fogline::strategy::*;

use super::strip::*;

#[test]
fn scripts_read_and_change_armies() {
    let mut strip = Strip::new();
    strip.army(A, 2, 5_000);
    strip.army(C, 7, 5_000);
    strip.assert_causes(&[
        ("every_owned_army = { add_army_men = 500 }", "any_owned_army = { army_men = 5500 }"),
        (
            "2 = { every_army_in_province = { add_army_morale = -100 } }",
            "any_owned_army = { army_morale < 1 army_location = 2 }",
        ),
        (
            "random_owned_army = { disband_army = yes }",
            "NOT = { any_owned_army = { always = yes } }",
        ),
    ]);
    let rival = "7 = { any_army_in_province = { owner = CCC } }";
    let answers = [None, Some(C), Some(A)].map(|viewer| strip.truth(rival, viewer));
    assert_eq!(answers, [Truth::Yes, Truth::Yes, Truth::Unknown]);
}

#[test]
fn a_destroyed_army_still_has_its_owner_and_its_battlefield() {
    let mourn = "on_army_destroyed = { owner = { set_country_flag = mourning } FROM = { set_province_flag = grave } }";
    let mut strip = Strip::with_files(&[("common/on_actions/test.txt", mourn)]);
    strip.army(A, 4, 200);
    strip.army(B, 4, 100_000);
    strip.order(A, DeclareWar { on: B }).unwrap();
    strip.0.run_days(10);
    assert!(strip.holds("has_country_flag = mourning 4 = { has_province_flag = grave }"));
    assert!(!strip.holds("BBB = { has_country_flag = mourning }"));
}
