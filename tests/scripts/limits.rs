//! Scripts that would never end, or never fit, meet a limit that names them.

use fogline::script::*;

use crate::realms::*;

#[track_caller]
fn assert_fault(sim: &fogline::Sim, parts: &[&str]) {
    let faults: Vec<_> = sim.script_faults().iter().map(Diagnostic::to_string).collect();
    assert!(faults.iter().any(|it| parts.iter().all(|part| it.contains(part))), "{faults:#?}");
}

#[track_caller]
fn assert_switched_off(texts: &[(&str, &str)], parts: &[&str]) {
    let report = report(texts);
    let all: Vec<_> = report.diagnostics.iter().map(Diagnostic::to_string).collect();
    assert!(all.iter().any(|it| parts.iter().all(|part| it.contains(part))), "{all:#?}");
    assert_eq!(report.events.active, 0);
}

#[test]
fn an_event_that_fires_itself_is_cut_off() {
    let text = "\ncountry_event = { id = echo is_triggered_only = yes
        immediate = { add_prestige = 1 country_event = { id = echo } } }";
    let mut sim = sim(&[("events/a.txt", text)]);
    sim.effect("country_event = { id = echo }");
    assert_fault(&sim, &["events/a.txt:2:1", "`echo`", "100"]);
    assert_eq!(sim.court().prestige, 100.into());
}

#[test]
fn an_event_that_fires_itself_twice_is_cut_off() {
    let text = "country_event = { id = hydra is_triggered_only = yes
        immediate = { country_event = { id = hydra } country_event = { id = hydra } } }";
    let mut sim = sim(&[("events/a.txt", text)]);
    sim.effect("country_event = { id = hydra }");
    assert_fault(&sim, &["`hydra`", "steps"]);
}

#[test]
fn delayed_events_cannot_pile_up_without_end() {
    let text = "country_event = { id = hydra is_triggered_only = yes immediate = {
        country_event = { id = hydra days = 1 } country_event = { id = hydra days = 1 } } }";
    let mut sim = sim(&[("events/a.txt", text)]);
    sim.effect("country_event = { id = hydra }");
    sim.run_days(12);
    assert_fault(&sim, &["`hydra`", "2000"]);
}

#[test]
fn an_endless_while_stops() {
    let text = "country_event = { id = spin instant = yes
        immediate = { while = { limit = { always = yes } add_prestige = 1 } } }";
    let mut sim = sim(&[("events/a.txt", text)]);
    sim.tick();
    assert_fault(&sim, &["`spin`", "10000"]);
    assert_eq!(sim.court().prestige, 10_000.into());
}

#[test]
fn a_trigger_that_takes_too_long_does_not_hold() {
    let trigger = format!("{} base_tax = 1 {}", "all_province = {".repeat(12), "}".repeat(12));
    let text = format!("country_event = {{ id = slow instant = yes trigger = {{ {trigger} }} }}");
    let mut sim = sim(&[("events/a.txt", &text)]);
    assert_eq!(sim.fired_in(1), []);
    assert_fault(&sim, &["`slow`", "steps"]);
}

#[test]
fn a_macro_that_expands_without_end_is_refused() {
    let event = ("events/a.txt", "country_event = { id = e immediate = { grow = { x = a } } }");
    for body in [
        "grow = { grow = { x = a } }",
        "grow = { grow = { x = $x$a } }",
        "grow = { grow = { x = $x$$x$ } }",
        "grow = { grow = { x = $x$a } grow = { x = $x$b } }",
    ] {
        assert_switched_off(
            &[("common/scripted_effects/a.txt", body), event],
            &["a.txt:1:", "`grow`"],
        );
    }
}

#[test]
fn macros_that_double_sixty_times_are_refused() {
    let double = |n| format!("m{n} = {{ m{0} = yes m{0} = yes }}\n", n + 1);
    let macros = (0..60).map(double).collect::<String>() + "m60 = { add_prestige = 1 }";
    let event = ("events/a.txt", "country_event = { id = e immediate = { m0 = yes } }");
    assert_switched_off(&[("common/scripted_effects/a.txt", &macros), event], &["`e`"]);
}

#[test]
fn a_million_braces_are_refused_at_a_place() {
    let text = "{".repeat(1_000_000);
    assert_switched_off(&[("events/a.txt", &text)], &["events/a.txt:1:", "error"]);
    assert!(game(&[("events/a.txt", &text)]).build().is_err());
}
