//! Saves, records and state folders, with real processes and signals.

use std::path::Path;
use std::process::Command;

use crate::support::*;

#[test]
fn replay_shows_a_record_whose_scripts_have_changed_and_says_that_it_does_not_verify() {
    let sandbox = Sandbox::new();
    sandbox.run("run world --days 60 --save half --record all");
    let whole = sandbox.json("run --load half --days 60 --record all --json");
    let verified = sandbox.json("replay all --verify --json");
    assert_eq!(verified, sandbox.json("run world --days 120 --json"));
    let (tag, date) =
        (sandbox.tag(), sandbox.json("inspect half")["date"].as_str().unwrap().to_owned());
    let known = sandbox.json(&format!("inspect half --as {tag}"));
    assert_eq!(sandbox.json(&format!("replay all --no-verify --until {date} --as {tag}")), known);

    std::fs::remove_dir_all(sandbox.path("world/events")).unwrap();
    let output = sandbox.command("replay all --json").output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("showing the record, and not verifying")
    );
    let shown: serde_json::Value = stdout(output).parse().unwrap();
    assert_eq!([&shown["hash"], &shown["units"]], [&whole["hash"], &whole["units"]]);
    assert!(shown["unverified"].is_string() && shown.get("events_fired").is_none());
    assert_eq!(sandbox.json(&format!("replay all --until {date} --as {tag} --save sought")), known);
    assert_eq!(sandbox.json("run --load sought --days 5 --json")["tick"], 65);
    assert_fails(&mut sandbox.command("replay all --verify"), 1, "so it cannot be verified");
    let old = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saves/samples/format-1/match.record");
    assert_fails(fogline("replay").arg(old), 1, "tools/upgrade-record OLD NEW");
}

#[test]
fn a_run_in_two_halves_or_replayed_equals_one_in_a_piece() {
    let sandbox = Sandbox::new();
    let whole = sandbox.json("run world --days 200 --seed 3 --record all --json");
    sandbox.run("run world --days 77 --seed 3 --save half");
    // From another folder, where only the save can say what its scenario is.
    let second = json_lines(
        fogline("run --days 123 --check-caches --json --load").arg(sandbox.path("half")),
    );
    assert_eq!((&second[0]["hash"], &second[0]["tick"]), (&whole["hash"], &200.into()));
    assert_eq!(sandbox.json("replay all --threads 8 --json"), whole);

    let (tag, date) =
        (sandbox.tag(), sandbox.json("inspect half")["date"].as_str().unwrap().to_owned());
    let then = sandbox.json(&format!("replay all --until {date} --as {tag} --save sought"));
    assert_eq!(then, sandbox.json(&format!("inspect half --as {tag}")));
    assert_eq!(sandbox.run("diff half sought"), "");
    assert_fails(&mut sandbox.command("replay all --until 9999.1.1"), 1, "the record runs from");
    assert_fails(&mut sandbox.command("replay all --save ./all"), 1, "both a record and a save");
    assert_fails(
        &mut sandbox.command("run --days 1 --save x --record ./x"),
        1,
        "both a record and a save",
    );
    assert_fails(&mut sandbox.command("replay half"), 1, "half: this is a save, not a record");
    assert_fails(&mut sandbox.command("inspect half --as NOBODY"), 1, "NOBODY");
    assert_fails(
        &mut sandbox.command("run world --days 9 --save nowhere/a"),
        1,
        "cannot write nowhere/a",
    );
}

#[test]
fn a_save_finds_its_mods_takes_more_and_names_one_that_is_missing() {
    let sandbox = Sandbox::new();
    let event = |id| {
        format!(
            "global_event = {{ id = {id} instant = yes immediate = {{ set_global_flag = {id} }} }}"
        )
    };
    write(&sandbox.path("old"), "events/old.txt", &event("by_old"));
    write(&sandbox.path("new"), "events/new.txt", &event("by_new"));
    write(&sandbox.path("new"), "common/country_tags/0.txt", "A0 = { }");
    write(&sandbox.path("new"), "history/provinces/1 - First.txt", "owner = A0");
    sandbox.run("run world --mod old --days 30 --save a");
    assert_eq!(
        sandbox.json("run --load a --mod new --mod old --days 30 --check-caches --save b --json")["nations"],
        10
    );
    let world = sandbox.json("inspect b");
    let flags = world["entities"]["global"].to_string();
    assert!(flags.contains("by_old") && flags.contains("by_new"), "{flags}");
    assert_eq!(
        world["entities"]["nation"]["A0"]["diplomacy"]["exists"], false,
        "history is not run again"
    );

    assert_fails(
        &mut sandbox.command("run --load b --mod new --days 1"),
        1,
        "old\": it is missing",
    );
    std::fs::rename(sandbox.path("old"), sandbox.path("moved")).unwrap();
    assert_fails(&mut sandbox.command("inspect a"), 1, "old\", which is missing");
    sandbox.run("inspect a --mod moved");
}

#[test]
fn diff_names_entities_and_fields_in_saves_and_dumps() {
    let (sandbox, lines) = (Sandbox::new(), |output: std::process::Output| {
        assert_eq!(output.status.code(), Some(1));
        Vec::from_iter(String::from_utf8(output.stdout).unwrap().lines().map(String::from))
    });
    let tag = sandbox.tag();
    let mut dump = sandbox.json("inspect first");
    write(sandbox.0.path(), "same", &format!("\u{feff}{dump:#}\r\n"));
    assert_eq!(sandbox.run("diff first same"), "");
    let before = std::mem::replace(
        &mut dump["entities"]["nation"][&tag]["treasury"]["treasury"],
        0.5.into(),
    );
    write(sandbox.0.path(), "edited", &dump.to_string());
    assert_eq!(
        lines(sandbox.command("diff same edited").output().unwrap()),
        [format!("nation {tag} treasury.treasury: {before} | 0.5")]
    );

    sandbox.run("run world --days 0 --seed 2 --save reseeded");
    assert!(
        lines(sandbox.command("diff first reseeded").output().unwrap())
            .iter()
            .any(|it| it.starts_with("seed: "))
    );
    write(sandbox.0.path(), "notes", "hello");
    assert_fails(
        &mut sandbox.command("diff first notes"),
        1,
        "notes: this is no save, and no dump",
    );
    let notes = std::fs::File::options().write(true).open(sandbox.path("notes"));
    notes.unwrap().set_len(3 << 30).unwrap();
    assert_fails(&mut sandbox.command("diff first notes"), 1, "limit of 512 MiB");
}

#[test]
fn a_client_s_last_dump_is_the_save_as_its_nation_knows_it() {
    let (sandbox, flags) =
        (Sandbox::new(), "--listen 0 --wait-for 1 --days 120 --days-per-second 200 --json");
    let (tag, (_server, mut events)) = (
        sandbox.tag(),
        serve(&mut sandbox.command(&format!("serve world {flags} --save end --record all"))),
    );
    let address = events.next().unwrap()["address"].as_str().unwrap().to_owned();
    sandbox.run(&format!("join {address} --scenario world --as {tag} --bot --dump view"));
    assert_eq!(events.last().unwrap()["hash"], sandbox.json("replay all --json")["hash"]);
    assert_eq!(
        sandbox.run(&format!("inspect end --as {tag}")),
        std::fs::read_to_string(sandbox.path("view")).unwrap()
    );
    assert_eq!(sandbox.run(&format!("diff end view --as {tag}")), "");
}

#[cfg(unix)]
#[test]
fn a_server_resumes_after_each_signal_and_ends_as_if_it_had_never_stopped() {
    let (sandbox, mut ticks) = (Sandbox::new(), vec![0]);
    let flags = "--listen 0 --seed 8 --state state --autosave-days 25 --json --days";
    for signal in ["KILL", "TERM", "KILL", "INT"] {
        let autosaves = || {
            Vec::from_iter(
                sandbox.path("state").read_dir().unwrap().map(|it| it.unwrap().file_name()),
            )
        };
        let (mut server, mut events) =
            serve(&mut sandbox.command(&format!("serve world {flags} 9000 --days-per-second 100")));
        let started = events.by_ref().take_while(|it| it["event"] != "started");
        ticks.extend(
            started.filter(|it| it["event"] == "resumed").map(|it| it["tick"].as_u64().unwrap()),
        );
        let before = autosaves();
        while autosaves()
            .iter()
            .all(|it| before.contains(it) || !it.to_string_lossy().starts_with("journal"))
        {
            assert_eq!(server.0.try_wait().unwrap(), None);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", server.0.id())])
            .status()
            .unwrap();
        assert_eq!(events.last().is_some_and(|it| it["event"] == "stopped"), signal != "KILL");
        assert_eq!(server.0.wait().unwrap().success(), signal != "KILL");
    }
    assert!(ticks.len() == 4 && ticks.is_sorted_by(|a, b| a + 25 <= *b), "{ticks:?}");
    let days = ticks[3] + 600;
    let finished = sandbox.json(&format!("serve {flags} {days} --days-per-second 9999"));
    assert_eq!(
        finished["hash"],
        sandbox.json(&format!("run world --seed 8 --days {days} --json"))["hash"]
    );
}

#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_during_a_save_leaves_the_previous_one_whole() {
    let sandbox = Sandbox::new();
    sandbox.run("run world --days 5 --save kept");
    let before = std::fs::read(sandbox.path("kept")).unwrap();
    // Past the limit on a file's size, a write kills the process, or fails if that signal is ignored.
    for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 4; exec \"$0\" run --load kept --days 5 --save kept"
        );
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_fogline")])
            .env("FOGLINE_HOME", sandbox.path("home"))
            .current_dir(&sandbox.0)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), status);
        assert!(
            status.is_none() || String::from_utf8(output.stderr).unwrap().contains("error: kept: ")
        );
        assert_eq!(std::fs::read(sandbox.path("kept")).unwrap(), before);
    }
}

#[test]
fn a_server_whose_output_is_closed_still_ends_its_match_and_saves() {
    let sandbox = Sandbox::new();
    let (mut server, mut events) =
        serve(&mut sandbox.command("serve world --listen 0 --days 9 --save end --json"));
    assert_eq!(events.next().unwrap()["event"], "listening");
    drop(events);
    assert!(server.0.wait().unwrap().success() && sandbox.path("end").exists());
}

#[test]
#[ignore = "needs the real mods, and a release build"]
fn debug_and_release_builds_agree() {
    let [release, mods] =
        ["FOGLINE_RELEASE", "FOGLINE_MODS"].map(|it| std::env::var_os(it).expect(it));
    for scenario in [None, Some(Path::new(&mods).join("aveia"))] {
        let record = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let run = ["run", "--days", "400", "--json"];
        let released = json_lines(
            Command::new(&release).args(run).args(&scenario).arg("--record").arg(&record),
        );
        assert_eq!(json_lines(fogline("").args(run).args(&scenario)), released);
        assert_eq!(json_lines(fogline("replay --verify --json").arg(&record)), released);
    }
}
