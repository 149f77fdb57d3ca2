//! Scripts that would never end, or never fit, meet a limit that names them.

use fogline::script::*;

use super::realms::*;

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

#[test]
fn macros_nest_only_so_deep() {
    let chain = |length| {
        let call = |n| format!("t{n} = {{ t{} = yes }}\n", n + 1);
        (0..length).map(call).collect::<String>() + &format!("t{length} = {{ prestige = 0 }}")
    };
    let event = ("events/a.txt", "country_event = { id = e trigger = { t0 = yes } }");
    assert_eq!(report(&[("common/scripted_triggers/a.txt", &chain(90)), event]).events.active, 1);
    assert_switched_off(&[("common/scripted_triggers/a.txt", &chain(9_000)), event], &["a.txt:"]);
}

#[test]
fn all_macros_together_expand_only_so_far() {
    let padded = format!("pad = {{ add_prestige = $x$ {} }}", " ".repeat(20 << 20));
    let event =
        |n| format!("country_event = {{ id = e{n} immediate = {{ pad = {{ x = {n} }} }} }}\n");
    let events: String = (0..100).map(event).collect();
    let report = report(&[("common/scripted_effects/a.txt", &padded), ("events/a.txt", &events)]);
    assert_eq!((report.events.active, report.events.defined), (256 / 20, 100));
    assert!(report.diagnostics.iter().any(|it| it.message.contains("too much text")));
}

#[test]
fn all_scripts_together_are_only_so_large() {
    let (folder, mut files) = (tempfile::tempdir().unwrap(), Files::default());
    std::fs::create_dir(folder.path().join("events")).unwrap();
    for number in 0..400 {
        let hollow = std::fs::File::create(folder.path().join(format!("events/{number}.txt")));
        hollow.unwrap().set_len(10 << 20).unwrap();
    }
    files.add_folder(&folder).unwrap();
    let report = game(&[]).scripts(files).check_scripts().unwrap();
    assert!(report.diagnostics.iter().any(|it| it.message.contains("over 512 MiB in all")));
}

#[test]
fn reloads_change_only_so_much() {
    let (mut sim, comment) = (sim(&[]), format!("#{}", "x".repeat(17 << 20)));
    let both = files(&[("events/a.txt", &comment), ("events/b.txt", &comment)]);
    assert!(sim.reload_from(&both).unwrap_err().to_string().contains("over 32 MiB"));
    assert!(sim.reload_from(&files(&[("events/a.txt", "# less")])).unwrap());
}

#[test]
fn only_so_many_problems_are_listed() {
    let text = format!(
        "country_event = {{ id = e immediate = {{ {} }} }}",
        "nonsense = 1\n".repeat(101_000)
    );
    let listed = report(&[("events/a.txt", &text)]).diagnostics;
    assert!((100_000..100_010).contains(&listed.len()), "{}", listed.len());
}

#[test]
fn a_player_s_open_events_cannot_pile_up_without_end() {
    let text = "country_event = { id = plea is_triggered_only = yes option = { } option = { } }";
    let mut sim = sim(&[("events/a.txt", text)]);
    sim.set_player(AAA, true);
    sim.step();
    (0..2_001).for_each(|_| sim.world_mut().fire_event(country(AAA), "plea"));
    sim.step();
    assert_fault(&sim, &["`plea`"]);
    assert_eq!(sim.view(AAA).open_events().len(), 2_000);
}

#[test]
fn a_chain_keeps_only_so_many_targets() {
    let saves: String = (0..257).map(|n| format!("save_event_target_as = t{n} ")).collect();
    let uses = "event_target:t0 = { add_prestige = 1 } event_target:t1 = { add_prestige = 10 }";
    let text =
        format!("country_event = {{ id = e instant = yes immediate = {{ {saves} {uses} }} }}");
    let mut sim = sim(&[("events/a.txt", &text)]);
    sim.tick();
    assert_fault(&sim, &["`e`", "256 event targets"]);
    assert_eq!(sim.court().prestige, 10.into());
}

#[test]
fn rules_can_ask_for_only_so_many_scripts_at_once() {
    let text =
        "country_event = { id = e is_triggered_only = yes immediate = { add_prestige = 1 } }";
    let mut sim = sim(&[("events/a.txt", text)]);
    (0..200_001).for_each(|_| sim.world_mut().fire_event(country(AAA), "e"));
    sim.step();
    assert_fault(&sim, &["`e`", "without end"]);
    assert_eq!(sim.court().prestige, 0.into());
}
