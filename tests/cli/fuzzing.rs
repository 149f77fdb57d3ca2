//! Seeded changes to the JSON that reaches a running process: from the page, from `admin` and from Agones.
//! `FOGLINE_EFFORT` multiplies the number of cases.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use fogline::{Dice, Seed, Tick};
use serde_json::{Value, json};

use crate::page::{Page, host};
use crate::sidecar::Sidecar;
use crate::support::{Process, Sandbox};

fn cases(count: u32) -> impl Iterator<Item = Dice> {
    let effort = std::env::var("FOGLINE_EFFORT").map_or(1, |it| it.parse().unwrap());
    (0..count * effort).map(|case| Seed::from(1).dice(Tick(case), "fuzzing", 0_u64))
}

fn number(dice: &mut Dice) -> Value {
    let edge = u64::MAX >> dice.pick(&[0, 1, 32, 33, 48, 56]).unwrap();
    match dice.below(8) {
        0 => json!(dice.pick(&[-1.0, 0.5, 1e-320, f64::MAX])),
        1 | 2 => json!(edge.wrapping_add_signed(dice.roll(-1..=1).into())),
        3..6 => json!(dice.below(10)),
        _ => json!(dice.below(310)),
    }
}

fn text(old: &str, dice: &mut Dice) -> String {
    let odd = *dice.pick(&["", " ", "\0", "\n", "é", "\u{202e}", "$a$", "§", "[", "-"]).unwrap();
    match dice.below(5) {
        0 => number(dice).to_string(),
        1 => old.to_lowercase(),
        2 => odd.repeat(1 << dice.below(12)),
        3 => old.chars().take(dice.below(8) as usize).collect::<String>() + odd,
        _ => format!("{odd}{old}"),
    }
}

/// Changes about a third of the values. Most keep their type, so that they get past the parser.
fn changed(value: &Value, dice: &mut Dice) -> Value {
    match value {
        _ if dice.below(60) == 0 => json!(dice.pick(&[Value::Null, json!([]), json!({})])),
        Value::Array(items) => items.iter().map(|it| changed(it, dice)).collect(),
        Value::Object(fields) => fields.iter().map(|it| (it.0, changed(it.1, dice))).collect(),
        _ if dice.below(3) > 0 => value.clone(),
        Value::Bool(flag) => json!(!flag),
        Value::String(old) => json!(text(old, dice)),
        Value::Null | Value::Number(_) => number(dice),
    }
}

/// Every value under `key`, at any depth.
fn all_under<'v>(key: &str, value: &'v Value) -> Vec<&'v Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(|it| all_under(key, it)).collect(),
        Value::Object(fields) => fields
            .get(key)
            .into_iter()
            .chain(fields.values().flat_map(|it| all_under(key, it)))
            .collect(),
        _ => Vec::new(),
    }
}

/// Runs `test`, and shows the process's log if that fails or the process has panicked.
fn survives(process: Process, test: impl FnOnce()) {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test));
    let log = process.kill();
    assert!(result.is_ok() && !log.contains("panicked"), "{log}");
}

/// Sends changed looks and actions, among them those that the last look offered. Returns how many actions were taken.
fn call_page(page: &Page, actions: &Value, count: u32) -> usize {
    let (mut state, mut taken) = (page.ask(json!({ "look": {} })), 0);
    for mut dice in cases(count) {
        let dice = &mut dice;
        let mut armies = state["armies"].as_array().unwrap().iter();
        let army = armies
            .find(|it| it["owner"] == state["viewer"])
            .map_or(json!(0), |it| it["id"].clone());
        let focuses = [
            json!({ "province": dice.below(300) }),
            json!({ "nation": dice.below(9) }),
            json!({ "army": army }),
            json!({ "decisions": null }),
            json!({ "news": null }),
        ];
        let look = json!({ "look": {
            "epoch": 1, "revision": state["revision"], "note": 0,
            "focus": dice.pick(&focuses), "hover": dice.below(300), "isQueued": false,
        } });
        let march = json!({ "move": { "army": army, "to": dice.below(300), "isQueued": false } });
        let orders = all_under("order", &state).into_iter().chain([&march]);
        let orders = Vec::from_iter(orders.map(|it| json!({ "order": it })));
        let choices = if dice.below(2) == 0 { &orders } else { actions.as_array().unwrap() };
        let action = json!({ "act": [1, changed(dice.pick(choices).unwrap(), dice)] });
        for call in [action, changed(&look, dice)] {
            match page.post(&call.to_string()) {
                (200, reply) if call["look"].is_object() => state = reply.parse().unwrap(),
                (200, reply) => taken += usize::from(reply == "null"),
                (status, reply) => assert!(status == 400 && !reply.is_empty(), "{call}: {status}"),
            }
        }
    }
    taken
}

#[test]
fn no_call_from_the_page_breaks_a_match() {
    let sandbox = Sandbox::new();
    let (process, page) = host(&sandbox, "--days-per-second 50");
    let actions = json!([
        { "sit": { "nation": 0, "password": "" } }, { "observe": 1 }, { "withdraw": null },
        { "name": "Ann" }, { "ready": true }, { "set": ["years", "50"] }, { "hideHints": null },
        { "takeOver": null }, { "pause": false }, { "speed": 50 }, { "say": "Hello" },
        { "admit": 2 }, { "remove": 2 }, { "resetSeat": 1 }, { "save": "spring" },
        { "order": { "rename": { "province": 0, "name": "Upton" } } },
        { "order": { "answer": { "number": 0, "option": 0 } } },
        { "order": { "accept": [1, "Peace"] } }, { "order": { "decline": 1 } },
    ]);
    survives(process, || {
        assert!(call_page(&page, &actions, 50) > 5, "in the lobby");
        page.act(json!({ "start": null }));
        assert!(call_page(&page, &actions, 400) > 50);
    });
}

#[test]
fn no_call_from_the_page_breaks_a_replay() {
    let sandbox = Sandbox::new();
    sandbox.run("run world --days 100 --record played");
    let process = Process::start(&mut sandbox.command("replay played --view --no-open"));
    let page = Page::of(&process);
    let actions = json!([{ "seek": 40 }, { "watch": 2 }, { "watch": null }, { "speed": 10 }, { "pause": false }]);
    survives(process, || assert!(call_page(&page, &actions, 200) > 50));
}

#[test]
fn no_admin_order_breaks_a_server() {
    let sandbox = Sandbox::new();
    let tag = sandbox.tag();
    let server = Process::start(&mut sandbox.command("serve world --listen 0 --manual-start"));
    let join = format!("join {} --scenario world --as {tag}", server.text("listening", "address"));
    let _player = sandbox.start_as("ann", &join);
    server.next("joined");
    let files = sandbox.path("home/running").read_dir().unwrap().map(|it| it.unwrap().path());
    let file = files.into_iter().find(|it| it.extension().unwrap() == "json").unwrap();
    let endpoint: Value = std::fs::read_to_string(file).unwrap().parse().unwrap();
    let ask = |order: &Value| {
        let mut stream =
            TcpStream::connect(format!("127.0.0.1:{}", endpoint["control_port"])).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        stream.write_all(format!("{}\n", json!([endpoint["token"], order])).as_bytes()).unwrap();
        BufReader::new(stream).lines().next().map(|it| it.unwrap().parse::<Value>().unwrap())
    };
    // `Save` is left out, since it writes wherever it is told to.
    let orders = json!([
        "Status", "Traffic", "Pause", "Resume", "Takeover",
        { "Set": { "settings": [["years", "50"], ["goal", "0"]] } }, { "Game": { "words": ["help"] } },
        { "Speed": { "days_per_second": 5 } }, { "Say": { "text": "Hello" } },
        { "Kick": { "who": "9" } }, { "Reset": { "tag": tag } }, { "Admit": { "who": tag } },
        { "Password": { "remove": false, "password": "sesame" } },
    ]);
    survives(server, || {
        for next in ["Start", "Status"] {
            let replies = cases(150).filter_map(|mut dice| {
                ask(&changed(dice.pick(orders.as_array().unwrap()).unwrap(), &mut dice))
            });
            assert!(replies.filter(|it| it.get("Ok").is_some()).count() > 50);
            assert!(ask(&json!(next)).unwrap().get("Ok").is_some());
        }
    });
}

#[test]
fn an_allocation_is_taken_or_explained() {
    let sandbox = Sandbox::new();
    let (tag, key) = (sandbox.tag(), sandbox.run("key"));
    for mut dice in cases(4) {
        let sidecar = Sidecar::start(true);
        let mut status = sidecar.state().game_server["status"].clone();
        status["address"] = json!(text(status["address"].as_str().unwrap(), &mut dice));
        status["ports"].as_array_mut().unwrap().truncate(dice.below(3) as usize);
        sidecar.state().game_server["status"] = status;
        let mut command = sandbox.command("serve world --listen 0");
        let server = Process::start(command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string()));
        let seat = changed(&json!(tag), &mut dice);
        let seats = json!({ seat.as_str().unwrap_or_default(): key });
        let annotations =
            [("fogline/seats", seats), ("fogline/settings", json!({ "years": 50, "goal": "0" }))];
        survives(server, || {
            sidecar
                .allocate(&annotations.map(|(key, it)| (key, changed(&it, &mut dice).to_string())));
            let health = sidecar.state().count("/health");
            sidecar.wait_for(|it| {
                it.published("annotations", "error").is_some() || it.count("/health") > health + 2
            });
        });
    }
}
