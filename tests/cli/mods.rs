//! `check`, `eval`, `keywords` and `--watch`.

use crate::support::*;

#[test]
fn check_shows_each_problem_as_a_compiler_would() {
    let folder = tempfile::tempdir().unwrap();
    let event = "country_event = {\n\tid = typo.1\n\toption = { add_prestig = 1 }\n}";
    write(folder.path(), "events/typo.txt", event);
    let text = stdout(fogline("check --mod .").current_dir(&folder).output().unwrap());
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].starts_with("events/typo.txt:3:13: warning"), "{text}");
    assert!(lines[0].ends_with("did you mean `add_prestige`?"), "{text}");
    assert_eq!(lines[2..4], ["3 | option = { add_prestig = 1 }", "  |            ^^^^^^^^^^^"]);

    let report = json_lines(fogline("check --json --mod").arg(folder.path())).remove(0);
    let count = |sort: &str, key: &str| report[sort][key].as_u64().unwrap();
    assert_eq!(count("events", "defined") - count("events", "active"), 1);
    assert_eq!((count("keywords", "unknown"), &report["nations"]), (1, &251.into()));
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 1);

    write(folder.path(), "events/deep.txt", &"{".repeat(1_000_000));
    let output = fogline("check --mod").arg(folder.path()).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(text.contains("deep.txt:1:") && text.contains("typo.txt:3:13"), "{text}");
}

#[test]
fn eval_answers_a_line_for_each_trigger_and_explains() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "common/event_modifiers/a.txt", "zest = { discipline = 0.25 }");
    let eval = |flags: &str, texts: &[&str]| {
        let mut command = fogline(&format!("eval --mod . --scope fra {flags}"));
        command.current_dir(&folder).args(texts);
        command
    };
    let texts = [
        "--effect=add_prestige = 10 add_country_modifier = { name = zest duration = 9 }",
        "--trigger=prestige = 10",
        "--trigger=tag = FRA prestige = 11",
        "--trigger=DEU = { treasury = 0 }",
    ];
    assert_eq!(stdout(eval("", &texts).output().unwrap()), "yes\nno\nyes\n");
    assert_eq!(stdout(eval("--as FRA", &texts).output().unwrap()), "yes\nno\nunknown\n");
    let explained = stdout(eval("--days 3 --explain", &texts).output().unwrap());
    let has_line =
        |parts: [&str; 2]| explained.lines().any(|it| parts.iter().all(|p| it.contains(p)));
    assert!(has_line(["no", "prestige = 11"]) && has_line(["zest", "0.25"]), "{explained}");
    assert_fails(&mut eval("", &["--trigger=prestig = 1"]), 1, "trigger 1:1:1");
    assert_fails(&mut fogline("eval --scope XYZ --trigger always=yes"), 1, "XYZ");
}

#[test]
fn the_keyword_reference_is_the_registry_s() {
    let (page, manual) =
        (stdout(fogline("keywords").output().unwrap()), include_str!("../../docs/keywords.md"));
    assert!(page.lines().eq(manual.lines()), "run `fogline keywords > docs/keywords.md`");
}

#[test]
fn a_watching_server_reloads_a_saved_file_for_its_client() {
    let folder = tempfile::tempdir().unwrap();
    let [served, joined] = ["served", "joined"].map(|name| folder.path().join(name));
    [&served, &joined].into_iter().for_each(|it| write(it, "events/new.txt", ""));
    let flags = "serve --listen 0 --wait-for 1 --days 9 --days-per-second 50 --watch --json --mod";
    let (_server, mut events) = serve(fogline(flags).arg(&served));
    let address = events.next().unwrap()["address"].as_str().unwrap().to_owned();

    write(&served, "events/new.txt", "global_event = { id = new");
    assert_eq!(events.next().unwrap()["diagnostics"][0]["file"], "events/new.txt");
    let event =
        "global_event = { id = new instant = yes immediate = { set_global_flag = edited } }";
    write(&served, "events/new.txt", event);
    assert_eq!(events.next().unwrap()["event"], "reloaded");

    let dump = folder.path().join("view.json");
    let mut join = fogline(&format!("join {address} --as FRA --mod"));
    stdout(join.arg(&joined).arg("--dump").arg(&dump).output().unwrap());
    assert!(std::fs::read_to_string(dump).unwrap().contains("global_flag/edited"));
}

#[test]
fn check_lists_what_is_dormant_and_run_lists_what_fired() {
    let folder = tempfile::tempdir().unwrap();
    let events = "country_event = { id = a.1 instant = yes trigger = { tag = FRA } }
        country_event = { id = a.2 trigger = { tag = FRA has_country_flag = never } }";
    write(folder.path(), "events/a.txt", events);
    let text = |words| stdout(fogline(words).current_dir(&folder).output().unwrap());
    let checked = text("check --mod .");
    let line = "events/a.txt:2: the event `a.2` is dormant, and can never run: nothing sets what `has_country_flag = never` tests";
    assert!(checked.contains(line) && checked.contains("active, 1 of them dormant"), "{checked}");
    let covered = text("run --mod . --days 3 --coverage");
    assert!(
        covered.contains("a.1 fired 3 times")
            && covered.contains("a.2 never fired: `has_country_flag = never` failed"),
        "{covered}"
    );
    let report =
        json_lines(fogline("run --days 3 --coverage --json --mod").arg(folder.path())).remove(0);
    let last = report["coverage"].as_array().unwrap().last().unwrap();
    assert_eq!(
        (&last["event"], &last["stopped_by"]["clause"]),
        (&"a.2".into(), &"has_country_flag = never".into())
    );
}
