//! `demo`, `run`, `serve`, `join` and `generate`.

use serde_json::Value;

use crate::support::*;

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
    let flags = "serve --listen 127.0.0.1:0 --wait-for 1 --days 90 --days-per-second 100 --json";
    let (mut server, mut events) = serve(&mut fogline(flags));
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

#[test]
fn an_audit_reports_what_it_varied() {
    let report = json_lines(&mut fogline("audit --as fra --days 5 --json")).remove(0);
    assert!(report["inert_ticks"] == 5 && report["values_varied"].as_u64() > Some(20), "{report}");
    assert_fails(&mut fogline("audit --as XYZ --days 5"), 1, "XYZ");
}

#[cfg(unix)]
#[test]
fn a_client_that_comes_back_fetches_only_what_differs() {
    let flags = "serve --listen 0 --open-seats --days-per-second 0.001 --json";
    let (home, (_server, mut events)) = (tempfile::tempdir().unwrap(), serve(&mut fogline(flags)));
    let join =
        format!("join {} --as FRA --json", events.next().unwrap()["address"].as_str().unwrap());
    let mut visit = || {
        let (client, mut lines) = serve(fogline(&join).env("FOGLINE_HOME", home.path()));
        let bytes = lines.next().unwrap()["bytes"].as_u64().unwrap();
        std::process::Command::new("sh")
            .args(["-c", &format!("kill {}", client.0.id())])
            .status()
            .unwrap();
        assert!(lines.next().is_none() && events.any(|it| it["event"] == "left"));
        bytes
    };
    let [fresh, again] = [visit(), visit()];
    assert!(again * 10 < fresh, "{again} of {fresh}");
    let cache = home.path().join("caches").read_dir().unwrap().next().unwrap().unwrap().path();
    std::fs::write(cache, "damaged").unwrap();
    assert!(visit() * 10 > fresh * 9);
}

#[test]
fn a_profile_names_systems_and_scripts_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let [plain, timed] =
        ["", "--profile"].map(|it| sandbox.json(&format!("run world --days 40 --json {it}")));
    let has = |work: &str| timed["profile"].as_array().unwrap().iter().any(|it| it["work"] == work);
    assert!(plain["hash"] == timed["hash"] && has("system") && has("script"), "{timed}");
    assert!(sandbox.run("run world --days 3 --profile").contains("march\n"));
}

#[test]
fn completions_name_the_program_and_its_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = stdout(fogline(&format!("completions {shell}")).output().unwrap());
        assert!(script.contains("fogline") && script.contains("open-seats"), "{shell}");
    }
}
