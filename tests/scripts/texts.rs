//! Texts are filled in from the reader's view, and a mod's folders are read as its game reads them.

use std::fs;

use fogline::script::Files;

use super::realms::*;

fn texts(lines: &str) -> String {
    format!("l_english:\n{lines}")
}

#[test]
fn keys_commands_and_defined_texts_are_filled_in_from_the_view() {
    let defined = "defined_text = { name = GetMood
        text = { localisation_key = rich trigger = { BBB = { treasury = 50 } } } text = { localisation_key = unsure } }";
    let lines = texts(
        r#" saint:0 "Tib"
 rich:0 "rich, by $saint$"
 unsure:0 "a mystery"
 AAA:0 "Aland"
 a:0 "[Root.GetName] finds [BBB.GetTreasury]: [Root.GetMood]. 5$ [sic] $none$""#,
    );
    let sim = sim(&[
        ("localisation/a_l_english.yml", &lines),
        ("customizable_localization/a.txt", defined),
    ]);
    assert_eq!(sim.view(AAA).text("a").unwrap(), "Aland finds ?: a mystery. 5$ [sic] $none$");
    assert_eq!(sim.view(BBB).text("a").unwrap(), "BBB finds 100: rich, by Tib. 5$ [sic] $none$");
}

#[test]
fn a_text_in_the_folder_replace_wins() {
    let [plain, fixed] = ["plain", "fixed"].map(|it| texts(&format!(" a:0 \"{it}\"")));
    for other in ["localisation/a_l_english.yml", "localisation/z_l_english.yml"] {
        let sim = sim(&[(other, &plain), ("localisation/replace/m_l_english.yml", &fixed)]);
        assert_eq!(sim.view(AAA).text("a").unwrap(), "fixed");
    }
}

#[test]
fn texts_that_name_each_other_without_end_are_cut_off() {
    let long = "x".repeat(40_000);
    let lines = texts(&format!(
        " echo:0 \"a$echo$\"\n hydra:0 \"$hydra$$hydra$$hydra$\"\n long:0 \"{long}$long$\""
    ));
    let sim = sim(&[("localisation/a_l_english.yml", &lines)]);
    let text = |key| sim.view(AAA).text(key).unwrap();
    assert_eq!(text("echo"), format!("{}$echo$", "a".repeat(17)));
    assert!(text("hydra").len() < 50_000 && text("long").len() == 64 << 10);
}

#[test]
fn a_tooltip_reads_only_so_many_instructions() {
    let decision = format!(
        "country_decisions = {{ a = {{ effect = {{ {} }} }} }}",
        "add_prestige = 1 ".repeat(9_000)
    );
    let sim = sim(&[("decisions/a.txt", &decision)]);
    let effects = sim.view(AAA).describe_decision(sim.name("a")).unwrap().effects;
    assert!(effects.len() <= 5_000 && effects.last().unwrap().text == "…", "{}", effects.len());
}

#[test]
fn a_constant_stands_for_its_value() {
    let mut sim =
        sim(&[("common/scripted_effects/a.txt", "@gain = 7\nwin = { add_prestige = @gain }")]);
    sim.effect("win = yes");
    sim.assert("prestige == 7");
}

/// The events that are defined, and the warnings, with a mod of these files over a game of one event.
fn with_mod(mod_files: &[(&str, &str)]) -> (usize, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in mod_files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut all: Files = files(&[("events/a.txt", "country_event = { id = a }")]);
    all.add_folder(folder.path()).unwrap();
    let report = game(&[]).scripts(all).check_scripts().unwrap();
    (report.events.defined, report.diagnostics.iter().map(ToString::to_string).collect())
}

#[test]
fn replace_path_hides_the_earlier_files_of_a_folder() {
    let own = ("events/b.txt", "country_event = { id = b }");
    assert_eq!(
        with_mod(&[own, ("descriptor.mod", "replace_path=\"decisions\"")]),
        (2, String::new())
    );
    for descriptor in
        ["replace_path=\"events\"", "\u{feff}name=\"x\"\r\nREPLACE_PATH = \"Events/\"\r\n"]
    {
        assert_eq!(with_mod(&[own, ("descriptor.mod", descriptor)]), (1, String::new()));
    }
}

#[test]
fn a_mod_that_only_hides_files_gets_a_warning_only_for_stray_scripts() {
    let descriptor = ("descriptor.mod", "replace_path=\"events\"");
    assert_eq!(with_mod(&[descriptor, ("thumbnail.png", "x")]), (0, String::new()));
    for (files, events, words) in [
        ([descriptor, ("b.TXT", "x")], 0, "belong in folders"),
        ([descriptor, ("b.yml", "x")], 0, "belong in folders"),
        ([descriptor, ("inner/events/b.txt", "x")], 0, "one folder too deep"),
        ([("descriptor.mod", "name=\"x\""), ("thumbnail.png", "x")], 1, "belong in folders"),
    ] {
        let (defined, warnings) = with_mod(&files);
        assert!(defined == events && warnings.contains(words), "{files:?}: {warnings}");
        assert!(warnings.contains("no script in this folder is read"), "{warnings}");
    }
}

#[test]
fn a_file_that_looks_meant_to_be_read_gets_a_warning() {
    for (name, words) in [
        ("inner/events/b.txt", "one folder too deep"),
        ("event/b.txt", "did you mean the folder `events`"),
        ("events/b.text", "does not end in `.txt`"),
        ("events/more/b.txt", "directly in `events`"),
        ("common/scripted_efects/b.txt", "did you mean `common/scripted_effects`"),
    ] {
        let (defined, warnings) = with_mod(&[(name, "country_event = { id = b }")]);
        assert!(defined == 1 && warnings.contains(words), "{name}: {warnings}");
    }
    assert_eq!(with_mod(&[("events/b.bak", "x"), ("gfx/b.txt", "x")]), (1, String::new()));
}
