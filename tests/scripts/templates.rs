//! Effect templates from files, and the native hooks that a mechanic adds to them.

use std::sync::{Arc, Mutex};

use fogline::script::*;
use fogline::*;

use super::realms::*;

const TEXTS: [(&str, &str); 5] = [
    (
        "common/policies/a.txt",
        "drill = {
            cost = 30 potential = { prestige < 50 } trigger = { prestige = 0 }
            effect = { morale = 2 multiply = { morale = 0.5 } }
            on_activation = { set_country_flag = drilled } on_deactivation = { clr_country_flag = drilled }
            ai_will_do = { factor = 1 modifier = { factor = 0 OR = { tag = CCC has_country_flag = tired } } }
        }",
    ),
    ("common/buildings/a.txt", "mill = { cost = 70 build_trigger = { base_tax = 2 } ai_will_do = { factor = 0 } }"),
    ("common/event_modifiers/a.txt", "zeal = { morale = 1 elephant_size = 3 }"),
    ("common/static_modifiers/a.txt", "winter = { morale = -4 }"),
    ("common/triggered_modifiers/a.txt", "glory = { potential = { tag = AAA } trigger = { prestige = 90 } morale = 5 }"),
];

fn morale(sim: &Sim) -> Decimal {
    sim.world().explain(country(AAA), MORALE).value
}

fn drill(sim: &mut Sim) -> Result<(), ScriptRefusal> {
    sim.order(SwitchOn::new(sim.name("drill"), country(AAA)))
}

#[test]
fn a_command_pays_for_an_effect_and_another_ends_it() {
    let mut sim = sim(&TEXTS);
    assert_eq!(drill(&mut sim), Ok(()));
    assert_eq!(morale(&sim), 18.into());
    sim.assert("treasury == 70 has_country_modifier = drill has_country_flag = drilled");
    assert_eq!(drill(&mut sim), Err(ScriptRefusal::NoChange));

    let off = SwitchOff::new(sim.name("drill"), country(AAA));
    assert_eq!((sim.order(off), morale(&sim)), (Ok(()), 10.into()));
    sim.assert("treasury == 70 NOT = { has_country_flag = drilled }");
    assert_eq!(sim.order(off), Err(ScriptRefusal::NoChange));
}

#[test]
fn a_switch_needs_its_conditions_its_price_and_its_owner() {
    for (effect, refusal) in [
        ("add_prestige = 50", ScriptRefusal::NotAllowed),
        ("add_prestige = -1", ScriptRefusal::NotAllowed),
        ("add_treasury = -71", ScriptRefusal::TooDear),
    ] {
        let mut sim = sim(&TEXTS);
        sim.effect(effect);
        assert_eq!(drill(&mut sim), Err(refusal));
    }
    let mut sim = sim(&TEXTS);
    let mut build = |name, number| sim.order(SwitchOn::new(sim.name(name), province(number)));
    assert_eq!(build("mill", 1), Err(ScriptRefusal::NotAllowed));
    assert_eq!(build("mill", 4), Err(ScriptRefusal::NotYours));
    assert_eq!(build("mill", 99), Err(ScriptRefusal::NotYours));
    assert_eq!(build("glory", 1), Err(ScriptRefusal::NoSuchThing));
    assert_eq!(build("mill", 2), Ok(()));
    assert_eq!(build("mill", 3), Err(ScriptRefusal::TooDear));
    let tooltip =
        |number| Some(sim.view(AAA).explain_switch(sim.name("mill"), province(number))?[0].truth);
    assert_eq!([1, 3, 4].map(tooltip), [Some(Truth::No), Some(Truth::Yes), None]);
    assert_eq!(Reader::from(sim.view(BBB)).has_effect(province(2), "mill"), Some(true));
}

#[test]
fn a_switch_outlasts_its_trigger_but_not_its_potential() {
    let mut sim = sim(&TEXTS);
    drill(&mut sim).unwrap();
    sim.effect("add_prestige = -10");
    sim.run_days(30);
    sim.assert("has_country_modifier = drill");
    sim.effect("add_prestige = 60");
    sim.run_days(30);
    sim.assert("NOT = { has_country_modifier = drill has_country_flag = drilled }");
}

#[test]
fn event_and_static_modifiers_last_as_long_as_they_are_given_for() {
    let mut sim = sim(&TEXTS);
    sim.effect("add_country_modifier = { name = zeal duration = 10 }");
    sim.effect("add_country_modifier = { name = winter duration = -1 }");
    sim.run_days(9);
    assert_eq!(morale(&sim), 7.into());
    sim.assert("has_global_modifier_value = { which = elephant_size value = 3 }");
    sim.run_days(1);
    assert_eq!(morale(&sim), 6.into());
    sim.effect("remove_country_modifier = winter");
    assert_eq!(morale(&sim), 10.into());
    assert_eq!(report(&TEXTS).unread_modifiers, [("elephant_size".into(), 1)].into());
    sim.check_caches().unwrap();
}

#[test]
fn a_triggered_modifier_follows_its_conditions() {
    let mut sim = sim(&TEXTS);
    for (change, expected) in [(95, 15), (-10, 10), (10, 15)] {
        sim.effect(&format!("every_country = {{ add_prestige = {change} }}"));
        sim.run_days(30);
        assert_eq!(morale(&sim), expected.into());
        sim.assert("NOT = { BBB = { has_country_modifier = glory } }");
    }
}

#[test]
fn the_ai_switches_by_its_will() {
    let mut sim = game(&TEXTS).ai(5, play_scripts).build().unwrap();
    sim.run_days(30);
    sim.assert("has_country_modifier = drill CCC = { treasury == 100 } treasury == 70");
    sim.effect("set_country_flag = tired");
    sim.run_days(30);
    sim.assert("NOT = { has_country_modifier = drill }");
}

#[test]
fn a_mechanic_hears_of_start_up_effects_events_reloads_and_clean_up() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let note = |what: &'static str| {
        let heard = heard.clone();
        move || heard.lock().unwrap().push(what)
    };
    let [start, apply, remove, event, reload, finish] =
        ["start", "apply", "remove", "event", "reload", "finish"].map(note);
    let mut sim = game(&TEXTS)
        .set_up(move |_| start())
        .keywords(|words| {
            words.on_effect::<Country>("zeal", move |_, _| apply(), move |_, _| remove())
        })
        .on::<EventFired, _>(move |_: Events<EventFired>| event())
        .on::<ScriptsReloaded, _>(move |_: Events<ScriptsReloaded>| reload())
        .clean_up(move |_| finish())
        .build()
        .unwrap();
    sim.effect("add_country_modifier = { name = zeal duration = 2 }");
    sim.run_days(2);
    let more = ("events/a.txt", "country_event = { id = e instant = yes fire_only_once = yes }");
    sim.reload_from(&files(&[&TEXTS[..], &[more]].concat())).unwrap();
    sim.tick();
    drop(sim);
    assert_eq!(*heard.lock().unwrap(), ["start", "apply", "remove", "reload", "event", "finish"]);
}
