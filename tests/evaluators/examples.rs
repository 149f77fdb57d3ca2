//! Single cases, for what random ones cannot pin down.

use fogline::script::{Reader, Truth};
use fogline::{Decimal, Faction, Level};

use super::game::{Crown, Holding, Marks, Model, Realm, Town, id};

const RED: Faction = Faction::new(0);
const BLUE: Faction = Faction::new(1);

/// Every town is Blue's, and Red knows it at this level.
fn blue_towns(count: usize, known_at: Level) -> Model {
    let ranks = [known_at.rank(), 0, 0];
    let marks = Marks { flags: [true, false], variables: [Decimal::ONE; 2], ranks };
    let crown = Crown { capital: None, exists: true, army: 4, gold: Decimal::ONE };
    let unrest = Decimal::ZERO;
    let holding = Holding { owner: Some(BLUE), walls: 2, market: None, people: 30, unrest };
    Model {
        realms: [(); 3].map(|()| (crown.clone(), marks.clone())),
        towns: vec![(holding, None, marks); count],
        global_flags: [false; 2],
    }
}

#[track_caller]
fn assert_red_finds(known_at: Level, script: &str, expected: Truth) {
    let mut sim = blue_towns(2, known_at).sim();
    let condition = sim.condition::<Town>(script).unwrap();
    assert_eq!(condition.test(&Reader::from(sim.view(RED)), id(0)), expected, "{script}");
}

#[test]
fn a_field_is_unknown_while_hidden_or_estimated_and_known_once_exact() {
    assert_red_finds(Level::PUBLIC, "people = 30", Truth::Unknown);
    assert_red_finds(Level::DETECTED, "people = 30", Truth::Unknown);
    assert_red_finds(Level::SEEN, "people = 30", Truth::Yes);
    assert_red_finds(Level::SEEN, "people = 31", Truth::No);
    assert_red_finds(Level::ALLY, "unrest = 0", Truth::Unknown);
    assert_red_finds(Level::ALLY, "has_town_flag = plague", Truth::Unknown);
}

#[test]
fn what_is_known_settles_a_condition_wherever_it_can() {
    for (script, expected) in [
        ("unrest = 0 walls = 3", Truth::No),
        ("unrest = 0 walls = 2", Truth::Unknown),
        ("OR = { unrest = 0 walls = 2 }", Truth::Yes),
        ("NOT = { unrest = 0 walls = 2 }", Truth::No),
        ("calc_true_if = { amount = 1 unrest = 0 walls = 2 }", Truth::Yes),
        ("calc_true_if = { amount = 2 unrest = 0 walls = 3 }", Truth::No),
        ("if = { limit = { unrest = 0 } walls = 1 } else = { walls = 2 }", Truth::Yes),
        ("if = { limit = { unrest = 0 } walls = 1 } else = { walls = 3 }", Truth::Unknown),
        ("any_owned_town = { walls = 2 }", Truth::Yes),
        ("all_owned_town = { walls = 2 }", Truth::Unknown),
    ] {
        assert_red_finds(Level::DETECTED, script, expected);
    }
}

#[test]
fn towns_that_are_in_play_by_their_owners_keyword_do_not_share_its_column() {
    let mut model = blue_towns(3, Level::PUBLIC);
    model.realms[0].0.exists = false;
    let events = ["realm", "town"].map(|scope| {
        format!(
            "{scope}_event = {{
                id = {scope}.1 instant = yes hidden = yes
                immediate = {{ set_{scope}_flag = fired }} option = {{ name = fine }}
            }}"
        )
    });
    let builder = model.builder(&events.join("\n")).keywords(|words| {
        words.value("stands", |_, realm: fogline::PublicId<Realm>| Some(realm.index() > 0));
        words.in_play::<Realm>("stands");
        words.in_play::<Town>("stands");
    });
    let mut sim = model.start(builder);
    sim.tick();
    let all_fired = sim.condition::<Town>("all_town = { has_town_flag = fired }").unwrap();
    assert_eq!(all_fired.test(&Reader::from(sim.world()), id(0)), Truth::Yes);
}
