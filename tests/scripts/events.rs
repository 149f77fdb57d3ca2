//! When events fire, and how they are answered.

use fogline::script::*;
use fogline::*;

use super::realms::*;

fn with_events(text: &str) -> Sim {
    sim(&[("events/a.txt", text)])
}

const COMET: &str = "country_event = {
    id = comet title = comet_title desc = comet_text is_triggered_only = yes major = yes
    immediate = { set_country_flag = saw }
    option = { name = pray ai_chance = { factor = 0 } add_prestige = 1 }
    option = { name = flee trigger = { tag = BBB } add_prestige = 2 }
    option = { name = spy trigger = { BBB = { treasury = 500 } } ai_chance = { factor = 0 } add_prestige = 4 }
    option = { name = study add_prestige = 8 }
    after = { if = { limit = { prestige = 1 } add_treasury = 1 } }
}";

fn player_sees_comet() -> Sim {
    let texts = "l_english:\n comet_title:0 \"A comet\"\n pray:0 \"Pray\"";
    let mut sim = sim(&[("events/a.txt", COMET), ("localisation/a_l_english.yml", texts)]);
    sim.set_player(AAA, true);
    sim.effect("country_event = { id = comet }");
    sim
}

#[test]
fn a_player_is_shown_the_options_that_may_hold_and_answers_by_command() {
    let mut sim = player_sees_comet();
    sim.assert("has_country_flag = saw prestige == 0 ai = no BBB = { ai = yes }");
    let [open] = &sim.view(AAA).open_events()[..] else { panic!() };
    let options: Vec<_> = open.options.iter().map(|it| (&*it.text, it.allowed)).collect();
    assert_eq!((&*open.title, &*open.description, open.is_major), ("A comet", "comet_text", true));
    assert_eq!(options, [("Pray", Truth::Yes), ("spy", Truth::Unknown), ("study", Truth::Yes)]);
    assert_eq!(sim.view(BBB).open_events(), []);
    assert_eq!(sim.view(AAA).explain_option(open.number, 2).unwrap()[0].truth, Truth::Unknown);

    let answer = |option| AnswerEvent { number: open.number, option };
    for option in [None, Some(1), Some(9)] {
        assert_eq!(sim.order(answer(option)), Err(ScriptRefusal::NotAllowed));
    }
    // Hidden facts prevent this one, so the event stays open without it.
    assert_eq!(sim.order(answer(Some(2))), Ok(()));
    assert_eq!(sim.view(AAA).open_events()[0].options.len(), 2);
    assert_eq!(sim.order(answer(Some(0))), Ok(()));
    sim.assert("prestige == 1 treasury == 101");
    assert_eq!(sim.order(answer(Some(0))), Err(ScriptRefusal::NoSuchThing));
}

#[test]
fn the_ai_s_choice_applies_at_the_deadline_or_when_the_player_leaves() {
    let mut sim = player_sees_comet();
    assert_eq!(sim.view(AAA).open_events()[0].deadline, Tick(90));
    sim.run_days(89);
    sim.assert("prestige == 0");
    sim.run_days(1);
    sim.assert("prestige == 8 treasury == 101");

    let mut sim = player_sees_comet();
    sim.set_player(AAA, false);
    sim.step();
    sim.assert("prestige == 8");
}

#[test]
fn the_ai_chooses_by_weight() {
    let mut sim = with_events(
        "country_event = { id = e instant = yes trigger = { tag = AAA }
            option = { ai_chance = { factor = 1 modifier = { factor = 3 tag = AAA } } add_prestige = 1 }
            option = { } }",
    );
    sim.run_days(2_000);
    sim.assert("prestige > 1440 prestige < 1560");
}

#[test]
fn a_hidden_event_never_waits_for_a_player() {
    let mut sim = with_events(
        "country_event = { id = e hidden = yes is_triggered_only = yes option = { add_prestige = 1 } }",
    );
    sim.set_player(AAA, true);
    sim.effect("country_event = { id = e }");
    sim.assert("prestige == 1");
}

#[test]
fn a_delayed_event_keeps_its_scopes_and_tests_its_trigger_on_the_day() {
    let mut sim = with_events(
        "country_event = { id = bill is_triggered_only = yes trigger = { treasury = 100 }
            option = { FROM = { add_prestige = 1 } event_target:prize = { cede_province = ROOT } } }",
    );
    sim.effect(
        "2 = { save_event_target_as = prize }
         BBB = { country_event = { id = bill days = 5 } }
         CCC = { country_event = { id = bill days = 3 } add_treasury = -1 }",
    );
    assert_eq!(sim.fired_in(90), [("bill".into(), 5)]);
    sim.assert("prestige == 1 2 = { owned_by = BBB }");

    sim.effect(&"country_event = { id = bill days = 10 random = 5 } ".repeat(100));
    let days: std::collections::BTreeSet<_> = sim.fired_in(30).iter().map(|it| it.1 - 90).collect();
    assert!(days.into_iter().eq(10..=15));
}

#[test]
fn polling_reaches_every_subject_once_in_thirty_days_and_is_spread() {
    let text: String = (0..200).map(|n| format!("province_event = {{ id = e{n} }}\n")).collect();
    let mut sim = with_events(&text);
    for _ in 0..3 {
        let mut fired = sim.fired_in(30);
        let days = fired.chunk_by(|a, b| a.1 == b.1);
        assert!(days.map(<[_]>::len).max() < Some(6 * 20));
        fired.sort();
        assert!(fired.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).eq([6; 200]));
    }
}

#[test]
fn an_instant_event_is_checked_on_every_tick_and_fires_once_if_told_to() {
    let mut sim = with_events(
        "country_event = { id = often instant = yes trigger = { prestige = 1 } }
         country_event = { id = once instant = yes fire_only_once = yes }",
    );
    assert_eq!(sim.fired_in(4), [("once".into(), 1)]);
    sim.effect("add_prestige = 1");
    assert_eq!(sim.fired_in(2), [("often".into(), 5), ("often".into(), 6)]);
}

#[test]
fn a_province_s_event_goes_to_its_owner_and_the_world_s_to_every_player() {
    let mut sim = with_events(
        "province_event = { id = flood is_triggered_only = yes option = { add_base_tax = -1 } }
         global_event = { id = age fire_only_once = yes option = { every_country = { add_prestige = 1 } } }",
    );
    [AAA, BBB].into_iter().for_each(|it| sim.set_player(it, true));
    sim.effect("5 = { province_event = { id = flood } }");
    assert_eq!(sim.view(AAA).open_events(), []);
    assert_eq!(sim.view(BBB).open_events()[0].subject(&sim.view(BBB)), Some(province(5)));

    sim.run_days(30);
    sim.assert("all_country = { prestige == 1 }");
    let [news] = &sim.view(AAA).open_events()[..] else { panic!() };
    assert_eq!(sim.order(AnswerEvent { number: news.number, option: None }), Ok(()));
    sim.assert("prestige == 1");
}

/// The share of 3,000 events that have come to their entities after so many days.
fn share_within(timing: &str, days: u32) -> f64 {
    #[derive(Kind)]
    struct Atom;
    const ATOMS: usize = 5;
    const EVENTS: usize = 600;
    let event = |n| {
        format!(
            "atom_event = {{ id = e{n} mean_time_to_happen = {{ {timing} }}
                trigger = {{ NOT = {{ has_atom_flag = f{n} }} }} immediate = {{ set_atom_flag = f{n} }} }}"
        )
    };
    let mut sim = Sim::builder()
        .seed(7)
        .scenario_entities::<Atom>((0..ATOMS).map(|n| n.to_string()))
        .script_scope::<Atom>("atom")
        .scripts(files(&[("events/a.txt", &(0..EVENTS).map(event).collect::<String>())]))
        .build()
        .unwrap();
    sim.fired_in(days).len() as f64 / (ATOMS * EVENTS) as f64
}

#[test]
fn the_mean_time_to_happen_is_a_half_life() {
    for (timing, days) in [
        ("days = 3", 3),
        ("days = 20", 20),
        ("days = 45", 45),
        ("years = 1", 365),
        (
            "months = 4 modifier = { factor = 0.5 always = yes } modifier = { factor = 9 always = no }",
            61,
        ),
        ("days = 10 modifier = { factor = 8 always = yes }", 80),
    ] {
        for (half_lives, expected) in [(1, 0.5), (2, 0.75)] {
            let share = share_within(timing, half_lives * days);
            assert!((share - expected).abs() < 0.035, "{timing}, {half_lives} half-lives: {share}");
        }
    }
}
