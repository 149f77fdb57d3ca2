//! `serve` in an Agones fleet, against a stand-in for its sidecar.

use std::process::Command;

use serde_json::json;
use tempfile::{TempDir, tempdir};

use crate::sidecar::{Sidecar, fault};
use crate::support::{Process, assert_fails, fogline, stdout};

fn at(home: &TempDir, who: &str, arguments: &str) -> Command {
    let mut command = fogline(arguments);
    command.env("FOGLINE_HOME", home.path().join(who));
    command
}

fn serve(home: &TempDir, sidecar: &Sidecar, flags: &str) -> Process {
    let mut command = at(home, "server", &format!("serve --listen 0 {flags}"));
    Process::start(command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string()))
}

#[test]
fn a_match_waits_for_its_sidecar_and_its_allocation_seats_who_is_named_and_shuts_down() {
    let (home, sidecar) = (tempdir().unwrap(), Sidecar::start(false));
    let mut server = serve(&home, &sidecar, "--days 5");
    let invitation = server.text("listening", "invitation");
    sidecar.wait_for(|it| it.refused >= 3);
    sidecar.state().is_up = true;
    sidecar.wait_for(|it| it.count("/ready") == 1);
    assert_eq!(
        sidecar.state().published("annotations", "invitation"),
        Some(&*format!("{}@192.0.2.7:7002", &invitation[..64]))
    );
    assert!(sidecar.state().published("annotations", "free-seats").unwrap().contains("\"FRA\""));
    assert!(
        sidecar.state().published("labels", "free-seats").unwrap().parse::<u32>().unwrap() > 100
    );

    // This one dials before the allocation, and must not get ahead of it.
    let mut stranger =
        at(&home, "stranger", &format!("join {invitation} --as FRA")).spawn().unwrap();
    let health = sidecar.state().count("/health");
    sidecar.wait_for(|it| it.count("/health") >= health + 4);
    assert!(stranger.try_wait().unwrap().is_none());
    let key = stdout(at(&home, "ann", "key").output().unwrap());
    sidecar.allocate(&[
        ("fogline/seats", json!({ "FRA": key }).to_string()),
        ("other/thing", "1".into()),
    ]);
    assert!(
        String::from_utf8(stranger.wait_with_output().unwrap().stderr).unwrap().contains("--ask")
    );
    sidecar.wait_for(|it| it.published("labels", "free-seats") == Some("0"));

    Process::start(&mut at(&home, "ann", &format!("join {invitation} --as FRA"))).next("finished");
    assert_eq!(server.next("finished")["tick"], 5);
    assert!(server.0.0.wait().unwrap().success());
    sidecar.wait_for(|it| {
        it.calls.last().is_some_and(|it| it == "/shutdown") && it.count("/ready") == 1
    });
}

#[test]
fn an_allocated_match_that_stays_empty_shuts_down_and_a_ready_one_does_not() {
    let (home, sidecar) = (tempdir().unwrap(), Sidecar::start(true));
    let server = serve(&home, &sidecar, "--empty-time 1s");
    sidecar.wait_for(|it| it.count("/health") >= 5);
    assert_eq!(sidecar.state().count("/shutdown"), 0);
    sidecar.allocate(&[]);
    server.next("empty");
    sidecar.wait_for(|it| it.count("/shutdown") == 1);
}

#[test]
fn a_wrong_allocation_is_explained_and_takes_no_players() {
    for (key, value, message) in [
        ("fogline/seats", r#"{"Atlantis": ""}"#, "no seat called \"Atlantis\""),
        ("fogline/seats", r#"{"FRA": "12"}"#, "64 hexadecimal digits"),
        ("fogline/settings", "width=3", "JSON object"),
        ("fogline/seat", "{}", "is unknown"),
    ] {
        let (home, sidecar) = (tempdir().unwrap(), Sidecar::start(true));
        let mut server = serve(&home, &sidecar, "");
        sidecar.allocate(&[(key, value.into())]);
        assert_eq!(server.0.0.wait().unwrap().code(), Some(1));
        let state = sidecar.state();
        assert!(
            state.published("annotations", "error").unwrap().contains(message)
                && state.count("/shutdown") == 1
        );
    }
    assert_fails(fogline("serve --listen 0").env("AGONES_SDK_HTTP_PORT", "x"), 1, "is no port");
}

#[test]
fn the_stand_in_catches_planted_faults() {
    let json = "application/json";
    assert_eq!(fault("PUT", "/metadata/label", json, r#"{"key":"free-seats","value":"3"}"#), None);
    for (method, path, content_type, body) in [
        ("POST", "/metadata/label", json, r#"{"key":"a","value":"b"}"#),
        ("PUT", "/metadata/label", json, r#"{"key":"a","value":"key@host"}"#),
        ("PUT", "/metadata/label", json, r#"{"key":"a","value":3}"#),
        ("PUT", "/metadata/annotation", json, r#"{"key":"free seats","value":""}"#),
        ("POST", "/ready", "text/plain", "{}"),
        ("POST", "/health", json, ""),
        ("GET", "/ready", "", ""),
    ] {
        assert!(fault(method, path, content_type, body).is_some(), "{method} {path} {body}");
    }
}

#[test]
fn the_plain_build_says_where_relays_are() {
    assert_fails(&mut fogline("serve --listen 0 --relay https://relay.invalid"), 1, "fogline-iroh");
    assert_fails(
        &mut fogline(&format!("join iroh:{} --lobby", "ab".repeat(32))),
        1,
        "needs a relay",
    );
}
