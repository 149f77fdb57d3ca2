//! What faults in files lead to, and how mods stack.

use fogline::script::*;

use super::realms::*;

fn messages(report: &Report) -> Vec<String> {
    report.diagnostics.iter().map(Diagnostic::to_string).collect()
}

#[test]
fn an_unknown_keyword_switches_off_its_event_and_no_other() {
    let texts = [(
        "events/a.txt",
        "country_event = { id = odd trigger = { NOT = { no_such_test = yes } } }
         country_event = { id = fine fire_only_once = yes }",
    )];
    let report = report(&texts);
    assert_eq!((report.events.defined, report.events.active, report.keywords.unknown), (2, 1, 1));
    assert_eq!(report.switched_off[0].keywords, ["no_such_test".into()].into());
    let fired = game(&texts).build().unwrap().fired_in(60);
    assert!(matches!(&fired[..], [(only, _)] if only == "fine"), "{fired:?}");
}

#[test]
fn every_problem_is_reported_at_its_place_with_what_was_meant() {
    let report = report(&[
        ("decisions/a.txt", "country_decisions = { d = {\n  alow = { }\n} }"),
        (
            "events/a.txt",
            "country_event = { id = comet.1\n  trigger = { tresury = 5 prestige = lots }\n  option = { country_event = { id = commet.1 } }\n}",
        ),
    ]);
    let found = messages(&report);
    assert_eq!(found.len(), 4, "{found:#?}");
    for (message, parts) in found.iter().zip([
        ["decisions/a.txt:2:3", "did you mean `allow`?"],
        ["events/a.txt:2:15", "did you mean `treasury`?"],
        ["events/a.txt:2:", "a number"],
        ["events/a.txt:3:", "did you mean `comet.1`?"],
    ]) {
        assert!(parts.iter().all(|part| message.contains(part)), "{message}");
    }
}

#[test]
fn scripts_run_as_meant_after_recovered_syntax() {
    for (effect, prestige) in [
        ("if = { limit { tag = AAA } add_prestige = 1 }", "1"),
        ("add_prestige = +4 add_prestige = .5 add_prestige = 5. add_prestige = -0.0025", "9.4975"),
    ] {
        // The file ends with two braces unclosed.
        let text = format!(
            "country_event = {{ id = 1500.x.2 is_triggered_only = yes option = {{ {effect}"
        );
        let mut sim = game(&[("events/a.txt", &text)]).build().unwrap();
        sim.effect("country_event = { id = 1500.x.2 }");
        sim.assert(&format!("prestige == {prestige}"));
    }
}

#[test]
fn inline_arithmetic_switches_off_only_what_uses_it() {
    let text = "country_event = { id = x immediate = { add_prestige = @[ 7 * 2 ] } } country_event = { id = y }";
    let report = report(&[("events/a.txt", text)]);
    assert!(messages(&report).iter().any(|it| it.contains("inline arithmetic")), "{report:#?}");
    assert_eq!((report.events.active, &*report.switched_off[0].name), (1, "x"));
}

#[test]
fn a_later_file_or_definition_replaces_an_earlier_one() {
    let event = |id: &str, prestige: u32| {
        format!(
            "country_event = {{ id = {id} is_triggered_only = yes option = {{ add_prestige = {prestige} }} }}"
        )
    };
    let mut files = files(&[("events/a.txt", &event("a", 1)), ("events/z.txt", &event("z", 2))]);
    files.add_texts("first", [("Events/A.TXT", event("a", 10)), ("events/b.txt", event("z", 20))]);
    let found = messages(&game(&[]).scripts(files.clone()).check_scripts().unwrap());
    let says = |parts: [&str; 2]| found.iter().any(|it| parts.iter().all(|part| it.contains(part)));
    assert!(says(["Events/A.TXT", "of first replaces the one of the game"]), "{found:#?}");
    assert!(says(["events/b.txt:1:1", "events/z.txt:1"]), "{found:#?}");

    let mut sim = game(&[]).scripts(files).build().unwrap();
    sim.effect("country_event = { id = a } country_event = { id = z }");
    sim.assert("prestige == 30");
}

#[test]
fn an_explanation_marks_the_clause_that_failed() {
    let mut sim = sim(&[]);
    let condition = sim.condition("tag = AAA OR = { treasury = 500 prestige = 1 }").unwrap();
    let verdict = condition.explain(&Reader::from(sim.world()), country(AAA)).to_string();
    let answer = |clause| verdict.lines().find(|it| it.contains(clause)).unwrap().trim_start();
    assert!(answer("tag = AAA").starts_with("yes"), "{verdict}");
    assert!(
        answer("treasury = 500").starts_with("no") && answer("treasury").contains("100"),
        "{verdict}"
    );
}

#[test]
fn localisation_reads_alike_however_it_was_saved() {
    let clean = "l_english:\n # A note\n city:0 \"Köln, the \"holy\"\" # \"so called\"\n\n Two: \"a\\nb\"\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        clean.into(),
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").replace("\r ", "\r\t").into(),
        clean.chars().map(|it| it as u8).collect(),
        utf16,
    ] {
        let mut files = Files::default();
        let french = "l_french:\n city: \"Cologne\"".into();
        files.add_texts("game", [("localisation/a.yml", bytes), ("localisation/b.yml", french)]);
        let ruleset = game(&[]).scripts(files).ruleset().unwrap();
        let text = |key| ruleset.scripts().unwrap().text(key).unwrap();
        assert_eq!([text("city"), text("two")], ["Köln, the \"holy\"", "a\nb"]);
    }
}

#[test]
fn a_keyword_on_the_public_id_of_a_spawned_kind_is_an_error() {
    #[derive(fogline::Kind)]
    struct Army;
    let game = game(&[]).kind::<Army>().script_scope::<Army>("army");
    let error = game
        .keywords(|words| _ = words.effect("rest", |_, _: fogline::PublicId<Army>, ()| ()))
        .build()
        .err()
        .unwrap();
    assert!(error.to_string().contains("by_id"), "{error}");
}
