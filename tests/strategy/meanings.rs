//! Every keyword means what its sources say: each case of `keyword_cases.txt` has a yes and a no.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use fogline::script::{Reader, Truth};
use fogline::strategy::Nation;
use fogline::*;

use super::strip::*;

const CASES: &str = include_str!("keyword_cases.txt");

const FILES: &[(&str, &str)] = &[
    ("map/area.txt", "west_area = { 1 2 } middle_area = { 3 4 }"),
    ("map/region.txt", "west_region = { areas = { west_area middle_area } }"),
    ("map/superregion.txt", "west = { west_region }"),
    ("map/continent.txt", "ur = { 1 2 3 4 5 } mu = { 6 7 8 9 10 }"),
    ("map/climate.txt", "arctic = { 2 }"),
    ("map/provincegroup.txt", "few = { 2 }"),
    ("common/colonial_regions/a.txt", "cold = { provinces = { 2 } }"),
    ("common/tradenodes/a.txt", "market = { members = { 1 2 } }"),
    ("common/country_tags/more.txt", "EEE = {}"),
    ("common/cultures/a.txt", "fair = { elf = {} }"),
    ("common/religions/a.txt", "pagan = { sun = { color = { 1 2 3 } uses_karma = yes } moon = { color = { 1 2 3 } date = 1500.1.1 } }"),
    ("common/event_modifiers/a.txt", "boon = { tax_efficiency = 0.5 }"),
    ("common/opinion_modifiers/a.txt", "insult = { opinion = -25 }"),
    ("common/advisortypes/a.txt", "cook = { monarch_power = ADM } clerk = { monarch_power = ADM }"),
    (
        "common/buildings/a.txt",
        "fort_15th = { modifier = { fort_level = 2 } }
        fort_16th = { make_obsolete = fort_15th modifier = { fort_level = 4 } }
        mill = { cost = 40 time = 12 }",
    ),
    (
        "common/governments/a.txt",
        "monarchy = { basic_reform = royal_basis reform_levels = { first = { reforms = { feudal elected } } } }",
    ),
    (
        "common/government_reforms/a.txt",
        "royal_basis = { heir = yes } feudal = {} horde = { nomad = yes }
        elected = { heir = no custom_attributes = { ballots = yes } government_abilities = { votes } factions = { whigs } }",
    ),
    ("common/estates/a.txt", "monks = { trigger = { government = monarchy } base_influence = 10 privileges = { tithe } }"),
    ("common/estate_privileges/a.txt", "tithe = { influence = 0.1 on_granted = { add_prestige = 3 } }"),
    (
        "common/disasters/a.txt",
        "riots = { potential = { exists = yes } can_start = { stability < -2 } can_end = { stability = 1 }
            progress = { modifier = { factor = 40 is_at_war = no } } on_start = riots.1 }",
    ),
    ("events/a.txt", "country_event = { id = riots.1 is_triggered_only = yes immediate = { set_country_flag = rioting } }"),
    ("common/ages/a.txt", "dawn = { start = 1400 } dusk = { start = 1500 }"),
    ("common/technology.txt", "groups = { eastern = { start_level = 2 } }"),
    (
        "common/ideas/a.txt",
        "b_ideas = { free = yes trigger = { tag = BBB } } e_ideas = { free = yes trigger = { tag = EEE } } plain_ideas = { free = yes }",
    ),
    (
        "common/on_actions/a.txt",
        "on_new_monarch = { set_country_flag = new_monarch } on_monarch_death = { set_country_flag = monarch_died }",
    ),
    (
        "history/provinces/more.txt",
        "2 = { fort_15th = yes 1400.1.1 = { fort_15th = no } } 3 = { fort_15th = yes } 4 = { fort_17th = yes }
        7 = { discovered_by = AAA } 8 = { discovered_by = eastern }",
    ),
    (
        "history/countries/more.txt",
        r#"BBB = { government = monarchy technology_group = eastern
            1390.1.1 = { heir = { name = Ann } }
            1420.1.1 = { monarch = { name = "Ann II" dynasty = Oak adm = 5 female = yes birth_date = 1400.1.1 } } }
        EEE = { government = republic }"#,
    ),
    (
        "history/diplomacy/a.txt",
        "royal_marriage = { first = BBB second = CCC } guarantee = { first = BBB second = CCC }
        1300.1.1 = { emperor = AAA } 1400.1.1 = { emperor = CCC } 1500.1.1 = { emperor = BBB }",
    ),
];

fn truth(sim: &mut Sim, trigger: &str) -> Result<bool, String> {
    let condition = sim.condition(trigger).map_err(|it| it.to_string())?;
    let truth = condition.test(&Reader::from(sim.world()), Nation::of(A));
    let seen = condition.test(&Reader::from(sim.view(A)), Nation::of(A));
    let agrees = seen == truth || seen == Truth::Unknown;
    agrees.then_some(truth == Truth::Yes).ok_or(format!("the view says {seen:?} of `{trigger}`"))
}

fn run(sim: &mut Sim, effect: &str) -> Result<(), String> {
    match effect {
        "wait" => sim.run_days(2),
        "wait_a_month" => sim.run_days(31),
        _ => sim.run_effect(Nation::of(A), effect).map_err(|it| it.to_string())?,
    }
    let fault = sim.script_faults().first().map(ToString::to_string);
    fault.map_or(sim.check_caches().map_err(|it| it.to_string()), Err)
}

fn try_case(mut sim: Sim, case: &str) -> Result<(), String> {
    let expect = |sim: &mut Sim, trigger, wanted| {
        (truth(sim, trigger)? == wanted).then_some(()).ok_or(format!("the trigger is not {wanted}"))
    };
    if let Some((yes, no)) = case.split_once(" <> ") {
        return expect(&mut sim, yes, true).and(expect(&mut sim, no, false));
    }
    let (effects, trigger) = case.split_once(" => ").ok_or("it has neither `=>` nor `<>`")?;
    let (set_up, effect) = effects.split_once(" ; ").unwrap_or(("", effects));
    run(&mut sim, set_up)?;
    expect(&mut sim, trigger, false)?;
    run(&mut sim, effect)?;
    expect(&mut sim, trigger, true)
}

fn cases() -> impl Iterator<Item = &'static str> {
    CASES.lines().filter(|it| !it.is_empty() && !it.starts_with('#'))
}

#[test]
fn each_case_has_its_yes_and_its_no() {
    assert_eq!(Strip::report(FILES).diagnostics, []);
    let Strip(sim) = Strip::with_files(FILES);
    let failure = |case| try_case(sim.fork(), case).err().map(|why| format!("{case}\n    {why}\n"));
    let failures = String::from_iter(cases().filter_map(failure));
    assert!(failures.is_empty(), "{failures}");
    for planted in [
        "add_prestige = 1 => prestige = 2",
        "add_prestige = 1 => prestige = 0",
        "tag = AAA <> owns = 1",
    ] {
        assert!(failure(planted).is_some(), "{planted}");
    }
}

/// The keywords of one class of the reference that are in no case.
fn without_a_case(class: &str) -> Vec<String> {
    let page = Strip::new().0.ruleset().scripts().unwrap().reference();
    let used = HashSet::<_>::from_iter(cases().flat_map(str::split_whitespace));
    let sections = page.split("\n## ").filter(|it| it.starts_with(class));
    let keywords =
        sections.flat_map(str::lines).filter_map(|it| it.strip_prefix("| `")?.split(' ').next());
    keywords.filter(|it| !used.contains(it)).map(String::from).collect()
}

#[test]
fn each_simulated_keyword_has_a_case() {
    assert_eq!(without_a_case("Simulated"), [""; 0]);
}

#[test]
#[ignore = "needs the real mods"]
fn each_stored_keyword_that_the_mods_use_ten_times_has_a_case() {
    let mods = std::env::var_os("FOGLINE_MODS").expect("set FOGLINE_MODS");
    let mut uses = HashMap::<String, u32>::new();
    for folder in ["events", "decisions", "common/scripted_triggers", "common/scripted_effects"] {
        let folders = ["aveia", "anbennar"].map(|it| Path::new(&mods).join(it).join(folder));
        for file in folders.iter().flat_map(|it| it.read_dir().unwrap()) {
            let text = String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap())
                .to_lowercase();
            let before_signs =
                text.lines().flat_map(|it| it.split('#').next().unwrap().rsplit('=').skip(1));
            let keys =
                before_signs.filter_map(|it| it.trim_end().rsplit([' ', '\t', '{', '}']).next());
            keys.for_each(|key| *uses.entry(key.into()).or_default() += 1);
        }
    }
    assert!(uses["has_country_flag"] > 1_000);
    let mut missing = without_a_case("Stored");
    missing.retain(|it| uses.get(it).is_some_and(|&count| count >= 10));
    assert_eq!(missing, [""; 0]);
}

#[test]
fn a_form_whose_meaning_the_game_lacks_is_refused_with_its_place() {
    let Strip(mut sim) = Strip::with_files(FILES);
    for (effect, words) in [
        ("define_ruler = { dynasty = historic_dynasty }", "special meaning"),
        ("if = { limit = { dynasty = original_dynasty } }", "special meaning"),
        ("change_religion = heretic", "special meaning"),
        ("2 = { change_trade_goods = random }", "special meaning"),
        ("add_core = ROOT", "takes a province"),
        ("2 = { cede_province = 4 }", "takes a country"),
        ("place_newcomer = jester", "`define_ruler`"),
    ] {
        let error = run(&mut sim, effect).unwrap_err();
        assert!(error.contains(words) && error.contains(":1:"), "{effect}: {error}");
    }
}
