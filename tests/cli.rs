//! The binary, as a script would drive it. Servers listen on loopback and end by themselves.
#![cfg(feature = "cli")]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;

fn fogline(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fogline"));
    command.args(arguments.split_whitespace()).env_remove("RUST_LOG");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

#[track_caller]
fn stdout(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn json_lines(command: &mut Command) -> Vec<Value> {
    stdout(command.output().unwrap()).lines().map(|line| line.parse().unwrap()).collect()
}

#[track_caller]
fn assert_fails(command: &mut Command, status: i32, message: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(status) && stderr.contains(message),
        "{}: {stderr}",
        output.status
    );
    assert!(output.stdout.is_empty());
}

/// Ends the server if its test fails.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn the_demo_plays_eight_clients_whose_copies_equal_their_views() {
    let report = stdout(fogline("demo --days 60 --days-per-second 200").output().unwrap());
    assert!(report.starts_with("On 2020.3.2 the world has 5,232 provinces"), "{report}");
    for line in ["equals the server's view", " to join, then ", "1 owner, 250 public"] {
        assert_eq!(report.matches(line).count(), 8, "{report}");
    }
}

#[test]
fn a_run_is_the_same_in_every_process_and_differs_by_seed() {
    let run =
        |flags: &str| json_lines(&mut fogline(&format!("run --days 40 --json {flags}"))).remove(0);
    let plain = run("--seed 5 --threads 1");
    assert_eq!(
        (&plain["date"], &plain["tick"], &plain["nations"]),
        (&"2020.2.10".into(), &40.into(), &251.into())
    );
    assert_eq!(run("--seed 5 --threads 8"), plain);
    assert_ne!(run("--seed 6")["hash"], plain["hash"]);
    assert_eq!(run("--no-ai --start 1999.12.1")["date"], "2000.1.10");

    let served = json_lines(&mut fogline(
        "serve --listen 0 --seed 5 --days 40 --days-per-second 1000 --json",
    ));
    assert_eq!(served.last().unwrap()["hash"], plain["hash"]);
}

#[test]
fn a_generated_scenario_runs_and_a_mod_changes_it() {
    let folder = tempfile::tempdir().unwrap();
    let in_folder = |arguments| {
        let mut command = fogline(arguments);
        command.current_dir(folder.path());
        command
    };
    stdout(in_folder("generate world --provinces 300 --nations 9 --units 40").output().unwrap());
    let report = json_lines(&mut in_folder("run world --days 0 --json")).remove(0);
    assert_eq!(
        ["provinces", "nations", "units"].map(|key| report[key].as_u64().unwrap()),
        [300, 9, 40]
    );

    let tags = folder.path().join("extra/common/country_tags");
    std::fs::create_dir_all(&tags).unwrap();
    std::fs::write(tags.join("extra.txt"), "NEW9 = { }").unwrap();
    assert_eq!(
        json_lines(&mut in_folder("run world --mod extra --days 99 --json"))[0]["nations"],
        10
    );
    assert_fails(&mut in_folder("generate world --provinces 9 --nations 2"), 1, "world");
    assert_fails(&mut in_folder("generate crowd --provinces 9000 --nations 5000"), 1, "4096");
}

#[test]
fn a_client_joins_a_server_and_dumps_only_what_it_knows() {
    let serve = "serve --listen 127.0.0.1:0 --wait-for 1 --days 90 --days-per-second 100 --json";
    let mut server = Running(fogline(serve).stderr(Stdio::null()).spawn().unwrap());
    let lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let mut events = lines.map(|line| line.unwrap().parse::<Value>().unwrap());
    let listening = events.next().unwrap();
    assert_eq!(listening["event"], "listening");
    let join =
        |flags: &str| fogline(&format!("join {} {flags}", listening["address"].as_str().unwrap()));

    assert_fails(&mut join("--as XYZ"), 1, "no faction of that name");
    assert_fails(&mut join("--as FRA --start 2021.1.1"), 1, "other content");
    let folder = tempfile::tempdir().unwrap();
    assert_fails(join("--as FRA --dump").arg(folder.path()), 1, "cannot write");
    let dump = folder.path().join("view.json");
    assert_fails(join("--as XYZ --dump").arg(&dump), 1, "no faction");
    assert!(!dump.exists());
    let reports = json_lines(join("--as fra --bot --json --dump").arg(&dump));
    assert_eq!((&reports[0]["event"], &reports[0]["tick"]), (&"joined".into(), &0.into()));
    assert_eq!((&reports[1]["event"], &reports[1]["repairs"]), (&"finished".into(), &0.into()));
    let finished = events.last().unwrap();
    assert_eq!((&finished["event"], &finished["tick"]), (&"finished".into(), &90.into()));
    assert!(server.0.wait().unwrap().success());

    let view: Value = std::fs::read_to_string(dump).unwrap().parse().unwrap();
    let (entities, nations) = (&view["entities"], view["entities"]["nation"].as_object().unwrap());
    assert_eq!(
        (&view["date"], &entities["province"]["27"]["holding"]["owner"]),
        (&"2020.4.1".into(), &"AFG".into())
    );
    assert!(
        nations
            .iter()
            .filter(|(_, it)| it["treasury"]["treasury"].is_number())
            .map(|it| it.0)
            .eq(["FRA"])
    );
    let armies = entities["unit"].as_object().unwrap().values();
    assert!(
        armies.filter(|unit| unit["army"]["owner"] == "FRA").count() > 1,
        "the bot raised no army"
    );
}

#[test]
fn wrong_usage_and_failures_are_told_apart() {
    assert_fails(&mut fogline("run"), 2, "--days");
    assert_fails(&mut fogline("run --days 1 --threads 0"), 2, "--threads");
    assert_fails(&mut fogline("run --days 1 --start tomorrow"), 2, "YEAR.MONTH.DAY");
    assert_fails(&mut fogline("serve --days-per-second 0"), 2, "above zero");
    assert_fails(&mut fogline("run no-such-folder --days 1"), 1, "no-such-folder");
    assert_fails(&mut fogline("run --days 1 --start 2020.2.30"), 1, "2020.2.30");
    assert_fails(&mut fogline("serve --listen 0 --wait-for 999"), 1, "251 seats");
}

fn write(folder: &std::path::Path, name: &str, text: &str) {
    std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    std::fs::write(folder.join(name), text).unwrap();
}

#[test]
fn check_shows_each_problem_as_a_compiler_would() {
    let folder = tempfile::tempdir().unwrap();
    let event = "country_event = {\n\tid = typo.1\n\toption = { add_prestig = 1 }\n}";
    write(folder.path(), "events/typo.txt", event);
    let text = stdout(fogline("check --mod .").current_dir(&folder).output().unwrap());
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].starts_with("events/typo.txt:3:13: warning"), "{text}");
    assert!(lines[0].ends_with("did you mean `add_prestige`?"), "{text}");
    assert_eq!(lines[1..3], ["     3 | option = { add_prestig = 1 }", "       |            ^"]);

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
        (stdout(fogline("keywords").output().unwrap()), include_str!("../docs/keywords.md"));
    assert!(page.lines().eq(manual.lines()), "run `fogline keywords > docs/keywords.md`");
}

#[test]
fn a_watching_server_reloads_a_saved_file_for_its_client() {
    let folder = tempfile::tempdir().unwrap();
    let [served, joined] = ["served", "joined"].map(|name| folder.path().join(name));
    [&served, &joined].into_iter().for_each(|it| write(it, "events/new.txt", ""));
    let serve = "serve --listen 0 --wait-for 1 --days 9 --days-per-second 50 --watch --json --mod";
    let mut server = Running(fogline(serve).arg(&served).stderr(Stdio::null()).spawn().unwrap());
    let lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let mut events = lines.map(|line| line.unwrap().parse::<Value>().unwrap());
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
