//! Run with `FOGLINE_MODS` naming a folder that holds `aveia` and `anbennar`.

use std::collections::HashSet;

use fogline::script::{Columns, Count, DecisionTaken, EventFired, Reader, Severity, Truth};
use fogline::strategy::*;
use fogline::*;

fn builder(name: &str) -> SimBuilder {
    let mods = std::env::var_os("FOGLINE_MODS").expect("set FOGLINE_MODS");
    let scenario = ScenarioSource::folder(std::path::Path::new(&mods).join(name)).load().unwrap();
    Strategy::new(scenario).unwrap().builder().seed(1)
}

fn provinces_of(sim: &Sim, tag: &str) -> usize {
    sim.world().owned::<Province>().by(sim.faction(tag).unwrap()).len()
}

#[derive(Debug, Default)]
struct Decade {
    events: usize,
    distinct_events: usize,
    decisions: usize,
    provinces_moved: usize,
    limits_reached: usize,
}

fn play_ten_years(sim: &mut Sim) -> Decade {
    let (mut decade, mut distinct) = (Decade::default(), HashSet::new());
    for _ in 0..10 * 365 {
        sim.tick();
        distinct.extend(sim.events::<EventFired>().iter().map(|it| it.event));
        decade.events += sim.events::<EventFired>().len();
        decade.decisions += sim.events::<DecisionTaken>().len();
        decade.provinces_moved += sim.events::<ProvinceChangedHands>().len();
        decade.limits_reached += sim.script_faults().len();
    }
    decade.distinct_events = distinct.len();
    println!("{decade:?}");
    assert_eq!(sim.check_caches(), Ok(()));
    assert_polls_agree_with_the_machine::<Nation>(sim);
    assert_polls_agree_with_the_machine::<Province>(sim);
    decade
}

fn assert_polls_agree_with_the_machine<K: Kind>(sim: &mut Sim) {
    let (mut columns, anyone) = (Columns::default(), sim.condition::<K>("always = yes").unwrap());
    let in_play = Vec::from_iter(anyone.select(sim.world(), &mut columns).unwrap());
    let reader = Reader::from(sim.world());
    for (event, trigger) in sim.polled_triggers::<K>() {
        let passing = in_play.iter().copied().filter(|&it| trigger.test(&reader, it) == Truth::Yes);
        assert!(trigger.select(sim.world(), &mut columns).unwrap().eq(passing), "{event}");
    }
}

#[test]
#[ignore = "needs the real mods"]
fn enough_is_active_and_nothing_is_off_for_the_language() {
    for (name, defined, least_percent) in
        [("aveia", [292, 88], [80, 75]), ("anbennar", [8_706, 466], [90, 80])]
    {
        let report = builder(name).check_scripts().unwrap();
        let counts = [report.events, report.decisions];
        println!("{name}: {counts:?} {:?}", report.keywords);
        assert_eq!(counts.map(|it| it.defined), defined);
        for (Count { defined, active, .. }, least) in counts.into_iter().zip(least_percent) {
            assert!(100 * active >= least * defined, "{name}: {active} of {defined}");
        }
        let off = report.switched_off.iter();
        let found = Vec::from_iter(off.filter(|it| it.is_malformed).map(|it| &it.name));
        assert!(found.is_empty(), "{found:?}");
        let errors = report.diagnostics.iter().filter(|it| it.severity == Severity::Error);
        assert_eq!(errors.count(), 0, "{name}");

        let needed: HashSet<_> = report.switched_off.iter().flat_map(|it| &it.keywords).collect();
        for word in needed {
            let keyword = word.split([' ', '.']).next().unwrap();
            assert!(!LANGUAGE.split_whitespace().any(|it| it == keyword), "{name} needs {word}");
        }
    }
}

/// The language's own words, none of which may be what an item lacks.
const LANGUAGE: &str = "and or not calc_true_if if else_if else limit trigger_switch while random
    random_list hidden_effect hidden_trigger tooltip custom_tooltip custom_trigger_tooltip
    root from prev this owner capital_scope set_variable change_variable check_variable
    export_to_variable variable_arithmetic_trigger save_event_target_as country_event
    province_event mean_time_to_happen ai_chance decision";

#[test]
#[ignore = "needs the real mods"]
fn aveia_runs_ten_years_and_its_borders_move() {
    let mut sim = builder("aveia").build().unwrap();
    assert_eq!(["RAU", "SHE", "GUL"].map(|tag| provinces_of(&sim, tag)), [215, 118, 90]);
    let decade = play_ten_years(&mut sim);
    // Nearly all of its polled events wait for a later year.
    assert!(decade.provinces_moved > 20 && decade.events > 20 && decade.distinct_events > 2);
    assert_eq!(sim.now().date(), Date::new(1282, 8, 6));
}

#[test]
#[ignore = "needs the real mods"]
fn anbennar_runs_ten_years_with_no_borders() {
    let mut sim = builder("anbennar").build().unwrap();
    assert_eq!(provinces_of(&sim, "A13"), 58);
    assert!(sim.world().values::<Diplomacy>().iter().any(|(_, it)| !it.wars.is_empty()));
    let decade = play_ten_years(&mut sim);
    assert!(decade.distinct_events > 50 && decade.decisions > 0);
    assert!(sim.world().count::<Unit>() > 100);
    assert_eq!(sim.now().date(), Date::new(1454, 11, 11));
}
