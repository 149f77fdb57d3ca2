//! Earth's own events, decisions, buildings and religions.

use std::collections::BTreeSet;
use std::fs;

use fogline::script::{DecisionTaken, Document, Entry, EventFired, Names, Reader, Scripts, Truth};
use fogline::strategy::*;
use fogline::*;

fn assert_holds(sim: &mut Sim, trigger: &str) {
    let condition = sim.condition::<Global>(trigger).unwrap();
    assert_eq!(condition.test(&Reader::from(sim.world()), Global::ID), Truth::Yes, "{trigger}");
}

#[test]
fn every_nation_starts_with_one_religion_and_some_are_reformed() {
    let mut sim = Strategy::earth().builder().build().unwrap();
    assert_holds(&mut sim, "all_country = { religious_unity = 1 }");
    assert_holds(&mut sim, "calc_true_if = { amount == 12 all_country = { religion = reformed } }");
    assert_holds(&mut sim, "NLD = { religion = reformed religion_group = christian }");
}

#[test]
fn everything_is_active_and_nothing_is_amiss() {
    let report = Strategy::earth().builder().check_scripts().unwrap();
    assert_eq!((report.diagnostics, report.switched_off), (vec![], vec![]));
    assert!(report.unread_modifiers.is_empty() && report.unused_history.is_empty());
}

#[test]
fn every_text_is_in_english() {
    let sim = Strategy::earth().builder().build().unwrap();
    let definitions = |folder: &str| {
        let files = fs::read_dir(format!("{}/../data/earth/{folder}", env!("CARGO_MANIFEST_DIR")));
        let parse = |file: fs::DirEntry| Document::parse("", &fs::read(file.path()).unwrap()).0;
        files.unwrap().map(|file| parse(file.unwrap())).collect::<Vec<_>>()
    };
    let (events, decisions) = (definitions("events"), definitions("decisions"));
    fn inside(documents: &[Document]) -> Vec<Entry<'_>> {
        documents
            .iter()
            .flat_map(Document::root)
            .filter_map(|it| it.value().block())
            .flatten()
            .collect()
    }
    let mut keys = Vec::new();
    for part in inside(&events) {
        let text = match part.key().unwrap().raw() {
            "title" | "desc" => part,
            "option" => part.value().block().unwrap().get("name").unwrap(),
            _ => continue,
        };
        keys.push(text.value().scalar().unwrap().raw().to_owned());
    }
    for decision in inside(&decisions) {
        keys.extend(
            ["title", "desc"].map(|end| format!("{}_{end}", decision.key().unwrap().raw())),
        );
    }
    assert!(keys.len() > 100);
    keys.retain(|key| sim.world().content::<Scripts>().text(key).is_none());
    assert_eq!(keys, [""; 0]);
}

#[test]
fn four_years_are_lively() {
    let mut sim = Strategy::earth().builder().seed(1).build().unwrap();
    let (mut events, mut decisions, mut conversions) = (Vec::new(), Vec::new(), 0);
    for _ in 0..4 * 365 {
        sim.tick();
        events.extend(sim.events::<EventFired>().iter().copied());
        decisions.extend(sim.events::<DecisionTaken>().iter().map(|it| it.decision));
        conversions += sim.events::<Converted>().len();
        assert_eq!(sim.script_faults(), []);
    }
    let names = sim.world().content::<Names>();
    let fired: BTreeSet<_> = events.iter().map(|it| names.text(it.event)).collect();
    let taken: BTreeSet<_> = decisions.iter().map(|&it| names.text(it)).collect();
    println!("{} events, {} decisions: {fired:?} {taken:?}", events.len(), decisions.len());
    assert!(events.len() > 300 && fired.len() > 20 && taken.len() > 5 && conversions > 0);
    assert!(events.iter().any(|it| it.is_major) && events.iter().any(|it| it.faction.is_none()));

    for trigger in [
        "any_country = { has_active_fervor = yes }",
        "any_country = { has_country_modifier = free_trade }",
        "any_country = { has_country_modifier = seafaring_nation }",
        "any_province = { has_building = factory }",
        "any_province = { has_province_modifier = seat_of_government }",
    ] {
        assert_holds(&mut sim, trigger);
    }
}
