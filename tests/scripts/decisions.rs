//! Listing and taking decisions.

use fogline::script::*;
use fogline::*;

use super::realms::*;

const DECISIONS: &str = "country_decisions = {
    feast = {
        major = yes category = court cooldown = 20
        allow = { treasury = 60 }
        effect = { add_treasury = -40 add_prestige = 1 }
        ai_will_do = { factor = 1 modifier = { factor = 0 tag = CCC } }
    }
    crown = { potential = { prestige = 1 } effect = { add_prestige = 10 } ai_will_do = { factor = 0 } }
    rob = { allow = { BBB = { treasury = 500 } } effect = { add_treasury = 500 } ai_will_do = { factor = 0 } }
}";
const TEXTS: [(&str, &str); 2] = [
    ("decisions/a.txt", DECISIONS),
    ("localisation/a.yml", "l_english:\n feast_title: \"A feast\""),
];

fn listed(sim: &Sim) -> Vec<(String, Truth)> {
    sim.view(AAA).decisions().into_iter().map(|it| (it.title, it.allowed)).collect()
}

fn take(sim: &mut Sim, name: &str) -> Result<(), ScriptRefusal> {
    sim.order(TakeDecision { decision: sim.name(name) })
}

#[test]
fn the_list_comes_from_the_view_and_is_refreshed_within_a_week() {
    let mut sim = sim(&TEXTS);
    assert_eq!(
        listed(&sim),
        [("A feast".into(), Truth::Yes), ("rob_title".into(), Truth::Unknown)]
    );
    let feast = &sim.view(AAA).decisions()[0];
    assert_eq!((feast.is_major, feast.category.as_deref()), (true, Some("court")));
    sim.effect("add_prestige = 1 add_treasury = -50");
    assert_eq!(listed(&sim).len(), 2);
    sim.run_days(7);
    assert_eq!(
        listed(&sim)[..2],
        [("A feast".into(), Truth::No), ("crown_title".into(), Truth::Yes)]
    );
}

#[test]
fn taking_one_checks_again_and_emits_an_event() {
    let mut sim = sim(&TEXTS);
    assert_eq!(take(&mut sim, "crown"), Err(ScriptRefusal::NotAllowed));
    assert_eq!(take(&mut sim, "feast"), Ok(()));
    let [taken] = sim.events::<DecisionTaken>() else { panic!() };
    assert_eq!((taken.faction, taken.decision, taken.is_major), (AAA, sim.name("feast"), true));
    sim.assert("treasury == 60 prestige == 1");
    sim.effect("add_prestige = -1");
    assert!(listed(&sim).contains(&("crown_title".into(), Truth::Yes)));
    assert_eq!(take(&mut sim, "crown"), Err(ScriptRefusal::NotAllowed));
    assert_eq!(take(&mut sim, "country_flag"), Err(ScriptRefusal::NoSuchThing));
}

#[test]
fn a_cooldown_is_kept_for_each_nation() {
    let mut sim = sim(&TEXTS);
    take(&mut sim, "feast").unwrap();
    sim.submit(BBB, TakeDecision { decision: sim.name("feast") }).unwrap();
    sim.run_days(19);
    sim.assert("BBB = { prestige == 1 }");
    assert_eq!(sim.view(AAA).decisions()[0].cooldown, Some(Tick(20)));
    assert_eq!(take(&mut sim, "feast"), Err(ScriptRefusal::TooSoon));
    sim.run_days(1);
    assert_eq!(take(&mut sim, "feast"), Ok(()));
}

#[test]
fn one_that_hidden_facts_prevent_fizzles_and_waits_thirty_days() {
    let mut sim = sim(&TEXTS);
    assert_eq!(take(&mut sim, "rob"), Ok(()));
    assert_eq!(sim.events::<DecisionTaken>(), []);
    sim.effect("BBB = { add_treasury = 400 }");
    sim.run_days(29);
    assert_eq!(take(&mut sim, "rob"), Err(ScriptRefusal::TooSoon));
    sim.run_days(1);
    take(&mut sim, "rob").unwrap();
    sim.assert("treasury == 600");
}

#[test]
fn the_ai_takes_those_that_it_has_a_will_to() {
    let mut sim = game(&TEXTS).ai(5, play_scripts).build().unwrap();
    sim.run_days(100);
    sim.assert("prestige == 2 BBB = { prestige == 2 } CCC = { prestige == 0 }");
}

#[test]
fn a_tooltip_shows_a_clause_on_hidden_facts_as_unknown_and_never_its_value() {
    let mut sim = sim(&TEXTS);
    let tooltip =
        |sim: &Sim, name| sim.view(AAA).explain_decision(sim.name(name)).unwrap()[0].to_string();
    let poor = tooltip(&sim, "rob");
    assert!(
        poor.lines().last().unwrap().starts_with("unknown") && poor.ends_with("treasury = 500\n"),
        "{poor}"
    );
    sim.effect("BBB = { add_treasury = 900 } add_treasury = -77");
    assert_eq!(tooltip(&sim, "rob"), poor);
    let own = tooltip(&sim, "feast");
    assert!(own.starts_with("no") && own.contains("it is 23"), "{own}");
}
