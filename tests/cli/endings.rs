//! However a process ends, its match is kept.

use std::process::Command;
use std::time::Duration;

use crate::support::*;

fn wait_for_tick(sandbox: &Sandbox, least: u64) -> u64 {
    let ticks = (0..600).map(|_| {
        std::thread::sleep(Duration::from_millis(100));
        sandbox.json("admin status --json")["tick"].as_u64().unwrap()
    });
    { ticks }.find(|&it| it >= least).unwrap()
}

fn rescued_tick(sandbox: &Sandbox, home: &str) -> u64 {
    let save =
        sandbox.path(home).join("rescued").read_dir().unwrap().next().unwrap().unwrap().path();
    json_lines(sandbox.command("run --days 0 --json --load").arg(save))[0]["tick"].as_u64().unwrap()
}

#[test]
fn a_hangup_saves_and_under_nohup_is_ignored() {
    let sandbox = Sandbox::new();
    let server = Process::start(&mut sandbox.command("serve world --listen 0 --save end"));
    server.next("started");
    server.signal("HUP");
    assert_eq!(
        server.next("stopped")["hash"],
        sandbox.json("run --load end --days 0 --json")["hash"]
    );

    let mut nohup = Command::new("nohup");
    nohup.args([env!("CARGO_BIN_EXE_fogline"), "serve", "world", "--listen", "0", "--days", "20"]);
    nohup.current_dir(&sandbox.0).env("FOGLINE_HOME", sandbox.path("home"));
    let server = Process::start(nohup.stdout(std::process::Stdio::piped()));
    server.next("started");
    server.signal("HUP");
    assert_eq!(server.next("finished")["tick"], 20);
}

#[test]
fn a_host_or_a_standby_that_was_given_no_file_still_saves() {
    let sandbox = Sandbox::new();
    let host = sandbox.start_as("first", "serve world --listen 0 --days-per-second 20");
    let address = host.text("listening", "address");
    let standby = sandbox.start_as("home", &format!("join {address} --scenario world --standby"));
    host.next("applied");
    stdout(
        sandbox
            .command("admin admit standby")
            .env("FOGLINE_HOME", sandbox.path("first"))
            .output()
            .unwrap(),
    );
    host.next("successor");
    std::thread::sleep(Duration::from_millis(500));
    host.signal("TERM");
    let handed_over = host.next("stopped")["tick"].as_u64().unwrap();
    assert_eq!(rescued_tick(&sandbox, "first"), handed_over);

    standby.next("hosting");
    let seen = wait_for_tick(&sandbox, handed_over + 10);
    standby.signal("TERM");
    _ = { standby }.0.0.wait();
    assert!(rescued_tick(&sandbox, "home") >= seen);
}

#[test]
fn a_killed_player_leaves_its_record_up_to_the_last_sync_and_no_litter() {
    let sandbox = Sandbox::new();
    let flags =
        format!("play world --no-view --listen 0 --as {} --bot --record all", sandbox.tag());
    let player = Process::start(&mut sandbox.command(&flags));
    player.next("started");
    wait_for_tick(&sandbox, 30);
    player.kill();
    assert!(sandbox.json("replay all --json")["tick"].as_u64().unwrap() >= 10);
    let names = sandbox.0.path().read_dir().unwrap().map(|it| it.unwrap().file_name());
    assert!(names.into_iter().all(|it| !it.to_string_lossy().contains("unfinished")));
}

#[test]
fn no_edit_to_a_mod_costs_the_journal_of_a_killed_server() {
    let sandbox = Sandbox::new();
    let event = "global_event = { id = dawn instant = yes fire_only_once = yes }";
    write(&sandbox.path("extra"), "events/a.txt", event);
    let serve = "serve world --mod extra --listen 0 --state kept --autosave-days 9999";
    let mut seen = 0;
    for (file, text) in [
        ("events/a.txt", format!("# Why.\r\n{event}")),
        ("events/a.txt", event.replace("dawn", "dusk")),
        ("common/country_tags/0.txt", "A0 = { }".into()),
        ("events/a.txt", String::new()),
    ] {
        let server = Process::start(&mut sandbox.command(serve));
        if seen > 0 {
            assert!(server.next("resumed")["tick"].as_u64().unwrap() >= seen - 2, "before {file}");
        }
        server.next("started");
        seen = wait_for_tick(&sandbox, seen + 8);
        write(&sandbox.path("extra"), file, &text);
        server.kill();
    }
}

#[test]
fn a_stopped_host_that_is_continued_sends_its_callers_to_its_successor() {
    let sandbox = Sandbox::new();
    let (host, tag) =
        (sandbox.start_as("home", "serve world --listen 0 --wait-for 1"), sandbox.tag());
    let join = format!("join {} --scenario world", host.text("listening", "address"));
    let player = sandbox.start_as("ann", &format!("{join} --as {tag} --bot"));
    host.next("started");
    let standby = sandbox.start_as("spare", &format!("{join} --standby"));
    host.next("applied");
    sandbox.run("admin admit standby");
    host.next("successor");
    std::thread::sleep(Duration::from_secs(1));
    host.signal("STOP");
    let moved_to = standby.text("hosting", "address");
    player.next("migrated");
    host.signal("CONT");
    assert_eq!(host.text("replaced", "address"), moved_to);
    assert_fails(&mut sandbox.command("admin pause"), 1, "the match has moved");

    player.kill();
    let again = sandbox.start_as("ann", &format!("{join} --as {tag}"));
    assert_eq!(again.text("migrated", "address"), moved_to);
    again.next("joined");
}

#[test]
fn a_save_that_cannot_be_written_is_kept_in_the_home_folder() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("out")).unwrap();
    let mut server = Process::start(&mut sandbox.command("serve world --listen 0 --save out/end"));
    server.next("started");
    let seen = wait_for_tick(&sandbox, 3);
    std::fs::remove_dir(sandbox.path("out")).unwrap();
    server.signal("TERM");
    assert!(!server.0.0.wait().unwrap().success() && rescued_tick(&sandbox, "home") >= seen);
}

#[test]
fn a_restart_goes_on_with_its_record_and_keeps_any_other_file_of_that_name() {
    let sandbox = Sandbox::new();
    let serve = |days| {
        sandbox.run(&format!(
            "serve world --listen 0 --state kept --record all --days-per-second 999 --days {days}"
        ))
    };
    for days in [5, 10, 15] {
        serve(days);
    }
    let first_day = sandbox.json("run world --days 1 --json")["date"].take();
    let until = format!("replay all --verify --json --until {}", first_day.as_str().unwrap());
    assert_eq!(
        [sandbox.json(&until), sandbox.json("replay all --verify --json")]
            .map(|it| it["tick"].clone()),
        [1, 15]
    );
    assert!(!sandbox.path("all.1").exists());

    sandbox.run("run world --days 3 --record all");
    serve(20);
    assert_eq!(
        ["all.1", "all"].map(|it| sandbox.json(&format!("replay {it} --json"))["tick"].clone()),
        [3, 20]
    );
}
