//! The page's server, asked as the page and as a stranger would ask it.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::page::{Page, host};
use crate::support::*;

#[test]
fn only_the_page_itself_is_answered() {
    let sandbox = Sandbox::new();
    let (_process, page) = host(&sandbox, "");
    let [host, token] =
        [format!("Host: {}\r\n", page.host), format!("Authorization: Bearer {}\r\n", page.token)];
    for (line, headers, status) in [
        ("POST /api", format!("{host}{token}Origin: http://{}\r\n", page.host), 200),
        ("POST /api", host.clone(), 403),
        ("POST /api", format!("{host}Authorization: Bearer 0\r\n"), 403),
        ("POST /api", format!("{host}{token}Origin: http://example.test\r\n"), 403),
        ("POST /api", format!("{host}{token}Origin: null\r\n"), 403),
        ("POST /api", format!("Host: example.test\r\n{token}"), 403),
        ("OPTIONS /api", host.clone(), 403),
        ("GET /", host.clone(), 200),
        ("GET /", "Host: example.test\r\n".into(), 403),
        ("GET /../page_server.rs", host.clone(), 404),
    ] {
        assert_eq!(page.send(line, &headers, "\"shelf\"").0, status, "{line} {headers}");
    }
    assert_eq!(page.post("{\"look\": 3}").0, 400);
    assert_eq!(page.post(&" ".repeat((64 << 10) + 1)).0, 413);
}

#[test]
fn a_call_about_what_does_not_exist_is_refused_with_a_reason() {
    let sandbox = Sandbox::new();
    let (_process, page) = host(&sandbox, "");
    page.act(json!({ "start": null }));
    page.look_until(|it| it["stage"] == "playing");
    for (act, reason) in [
        (json!({ "order": { "colonise": 70_000 } }), "There is no such province"),
        (json!({ "order": { "declareWar": 70_000 } }), "There is no such nation"),
        (json!({ "order": { "disband": u64::MAX } }), "You have no such army"),
        (json!({ "order": { "decide": "nothing" } }), "No script has that name"),
        (
            json!({ "order": { "develop": { "province": 0, "aspect": 3 } } }),
            "There is no such aspect",
        ),
        (json!({ "speed": 0 }), "That is no speed"),
        (json!({ "watch": null }), "That is only for a replay"),
        (json!({ "save": "../out" }), "A name has 1 to 60 letters, digits, spaces and dashes"),
    ] {
        assert_eq!(page.act(act), reason);
    }
    for sort in ["province", "nation", "army"] {
        let state = page.ask(json!({ "look": { "focus": { sort: 70_000 }, "hover": 70_000 } }));
        assert_eq!((&state["panel"], &state["hover"]), (&Value::Null, &Value::Null));
    }
}

#[test]
fn a_refused_march_says_whose_land_closes_the_way() {
    let (sandbox, line) = (Sandbox::new(), "play --no-open --listen 0 --as CHE --seed 1");
    let process = Process::start(&mut sandbox.command(line));
    let page = Page::of(&process);
    page.look_until(|it| it["members"][0]["nation"].is_number());
    page.act(json!({ "start": null }));
    let state = page.look_until(|it| it["stage"] == "playing" && it["armies"][0].is_object());
    let army = state["armies"].as_array().unwrap().iter().find(|it| it["owner"] == state["viewer"]);
    let atlas = page.ask(json!("atlas"));
    let to = atlas["provinces"].as_array().unwrap().iter().position(|it| it["name"] == "Tirol");
    let order = json!({ "move": { "army": army.unwrap()["id"], "to": to, "isQueued": false } });
    let refusal = page.act(json!({ "order": order })).to_string();
    assert!(refusal.contains("Austria") && refusal.contains("war"), "{refusal}");
}

#[test]
fn a_match_that_is_left_is_kept_and_a_failed_open_request_leads_to_the_menu() {
    let sandbox = Sandbox::new();
    let (_process, page) = host(&sandbox, "--days-per-second 200");
    let join = json!({ "join": { "address": "nowhere", "name": "", "password": "" } });
    assert!(page.ask(json!({ "wish": join })).as_str().unwrap().contains("write HOST:PORT"));
    page.act(json!({ "start": null }));
    let played = page.look_until(|it| it["tick"].as_u64() > Some(20));
    let missing = json!({ "wish": { "replay": "missing" } });
    page.ask(missing.clone());
    let menu = page.look_until(|it| it["stage"] == "menu");
    assert!(menu["parting"]["text"].to_string().contains("missing.record"), "{menu}");

    let shelf = page.ask(json!("shelf"));
    assert_eq!(shelf.as_array().unwrap().len(), 2);
    for summary in [0, 1].map(|it| &shelf[it]["summary"]) {
        let dots = summary["runs"].as_array().unwrap().iter().map(|it| it[1].as_u64().unwrap());
        assert!(summary["nation"].is_string() && summary["date"].is_string(), "{summary}");
        assert_eq!(dots.sum::<u64>(), 96 * 54);
    }
    page.ask(json!({ "wish": { "host": { "save": shelf[0]["name"], "isPublic": false } } }));
    let loaded = page.look_until(|it| it["date"].is_string());
    assert!(loaded["viewer"] == played["viewer"] && loaded["tick"].as_u64() > Some(20));
    assert_eq!(page.act(json!({ "start": null })), "That match is over");
    // This one was never started, so it leaves nothing.
    page.ask(missing);
    assert_eq!(page.ask(json!("shelf")), shelf);
}

#[test]
fn a_host_who_is_put_out_still_has_the_menu() {
    let sandbox = Sandbox::new();
    let (_process, page) = host(&sandbox, "");
    sandbox.run(&format!("admin kick {}", sandbox.tag()));
    let menu = page.look_until(|it| it["stage"] == "menu");
    assert_eq!(menu["parting"]["text"], "The host has removed you");
}

#[test]
fn a_remote_player_and_a_replay_show_the_same_knowledge() {
    let (sandbox, flags) = (Sandbox::new(), "--view --no-open");
    let tag = sandbox.tag();
    let serve =
        "serve world --listen 0 --wait-for 1 --days-per-second 50 --days 150 --record match_record";
    let server = Process::start(&mut sandbox.command(serve));
    let address = server.text("listening", "address");
    let player = Process::start(
        &mut sandbox.command(&format!("join {address} --scenario world --as {tag} {flags}")),
    );
    let page = Page::of(&player);
    page.look_until(|it| it["tick"].as_u64() > Some(30));
    page.act(json!({ "pause": true }));
    page.look_until(|it| it["isPaused"] == true);
    // What is least urgent is sent every two seconds.
    std::thread::sleep(Duration::from_secs(3));
    let live = page.ask(json!({ "look": {} }));
    page.act(json!({ "pause": false }));
    server.next("finished");
    player.next("finished");

    let replay = Process::start(&mut sandbox.command(&format!("replay match_record {flags}")));
    let page = Page::of(&replay);
    page.act(json!({ "seek": live["tick"] }));
    let truth = page.look_until(|it| it["tick"] == live["tick"]);
    page.act(json!({ "watch": live["viewer"] }));
    let known = page.ask(json!({ "look": {} }));
    assert_eq!((&known["armies"], &known["lands"]), (&live["armies"], &live["lands"]));
    assert_ne!(truth["lands"], known["lands"]);
}

fn play_in(browser: &str) {
    let mut node = Command::new("node");
    node.args(["--test", "--test-reporter", "spec", "--test-concurrency", "1"]);
    node.args(["playing", "table"].map(|it| format!("tests/browser/{it}.test.js")));
    node.env("FOGLINE", env!("CARGO_BIN_EXE_fogline")).env("BROWSER", browser);
    assert!(node.status().unwrap().success());
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn the_page_plays_in_chromium() {
    play_in("chromium");
}

#[test]
#[ignore = "needs Firefox, Node and `npm ci`"]
fn the_page_plays_in_firefox() {
    play_in("firefox");
}
