//! The stock command line, with servers on loopback that end by themselves.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::{TempDir, tempdir};

fn frontier(folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_frontier"));
    command.args(arguments.split(' ')).current_dir(folder).env("FOGLINE_HOME", folder.path());
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

fn last_line(command: &mut Command) -> Value {
    let output = command.stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().last().unwrap().parse().unwrap()
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn run_reports_the_result_and_its_record_needs_no_settings() {
    let folder = tempdir().unwrap();
    let run = "run --days 2000 --seed 1 --set width=12 --set height=14 --record a --json";
    let report = last_line(&mut frontier(&folder, run));
    assert_eq!(report["result"]["winners"].as_array().unwrap().len(), 1);
    let replayed = last_line(&mut frontier(&folder, "replay a --verify --json"));
    assert_eq!((&replayed["hash"], &replayed["result"]), (&report["hash"], &report["result"]));
}

#[test]
fn a_wrong_setting_is_answered_with_the_right_ones() {
    let folder = tempdir().unwrap();
    for command in ["run --days 1", "serve --listen 0 --days 0", "audit --as Amber", "demo"] {
        let output = frontier(&folder, &format!("{command} --set size=9"))
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && error.contains("`height` (12 to 256), `width`"),
            "{error}"
        );
    }
}

#[test]
fn two_bots_play_to_the_end_over_udp() {
    let folder = tempdir().unwrap();
    let serve = "serve --listen 0 --wait-for 2 --days 2000 --turn-time 20s --seed 1 --set width=12 --set height=12 --json";
    let mut server = Running(frontier(&folder, serve).spawn().unwrap());
    let lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    let mut events = lines.map(|it| it.unwrap().parse::<Value>().unwrap());
    let listening = events.find(|it| it["event"] == "listening").unwrap();
    let join =
        |name| format!("join {} --as {name} --bot --json", listening["address"].as_str().unwrap());
    let mut bots = ["Amber", "Jade"].map(|it| frontier(&folder, &join(it)));
    std::thread::scope(|scope| {
        let bots = bots.each_mut().map(|it| scope.spawn(|| last_line(it)));
        let events = Vec::from_iter(events);
        let finished = events.iter().find(|it| it["event"] == "finished").unwrap();
        assert_eq!(finished["result"]["winners"].as_array().unwrap().len(), 1);
        assert!(events.iter().all(|it| it["event"] != "missed_deadline"));
        bots.into_iter()
            .for_each(|it| assert_eq!(it.join().unwrap()["result"], finished["result"]));
    });
}
