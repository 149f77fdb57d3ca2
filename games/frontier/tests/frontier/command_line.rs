//! The stock command line, with servers on loopback that end by themselves.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::{TempDir, tempdir};

pub fn frontier(folder: &TempDir, arguments: &str) -> Command {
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

pub struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

fn start(folder: &TempDir, arguments: &str) -> (Running, impl Iterator<Item = Value> + use<>) {
    start_command(&mut frontier(folder, arguments))
}

pub fn start_command(command: &mut Command) -> (Running, impl Iterator<Item = Value> + use<>) {
    let mut server = Running(command.spawn().unwrap());
    let lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    (server, lines.map(|it| it.unwrap().parse().unwrap()))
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
    for command in
        ["run --days 1", "serve --listen 0 --days 0", "audit --as Amber --days 1", "demo"]
    {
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
    let (_server, mut events) = start(&folder, serve);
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

#[test]
fn a_server_with_a_hook_has_admin_metrics_and_recovery() {
    let folder = tempdir().unwrap();
    let serve =
        "serve --listen 0 --metrics 0 --manual-start --days 2000 --real-time --state state --json";
    let admin = |order: &str| frontier(&folder, &format!("admin {order}")).output().unwrap();
    let answer = |order| String::from_utf8(admin(order).stdout).unwrap();
    for is_first in [true, false] {
        let (_killed, mut events) = start(&folder, serve);
        let listening = events.find(|it| it["event"] == "listening").unwrap();
        if is_first {
            assert!(
                admin("set width=13").status.success() && !admin("set width=1").status.success()
            );
            assert!(admin("start").status.success());
            events.find(|it| it["event"] == "started").unwrap();
            assert!(admin("save").status.success());
        }
        assert!(answer("set").contains("13") && !admin("set width=14").status.success());
        assert!(
            answer("game standings").contains("Scarlet: ") && !admin("game dance").status.success()
        );

        let mut page = String::new();
        let mut stream =
            std::net::TcpStream::connect(listening["metrics"].as_str().unwrap()).unwrap();
        stream
            .write_all(b"GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            .unwrap();
        stream.read_to_string(&mut page).unwrap();
        assert!(page.contains("game_empires 4") && page.contains("fogline_"), "{page}");
    }
}

#[test]
fn the_web_is_served_on_loopback_with_a_link_that_holds_the_key() {
    let folder = tempdir().unwrap();
    let serve = "serve --listen 0 --web 0 --web-client page --json";
    let refusal = frontier(&folder, serve).stderr(Stdio::piped()).output().unwrap();
    assert!(
        String::from_utf8_lossy(&refusal.stderr).contains("index.html")
            && !refusal.status.success()
    );

    std::fs::create_dir(folder.path().join("page")).unwrap();
    std::fs::write(folder.path().join("page/index.html"), "<canvas>").unwrap();
    let (_server, mut events) = start(&folder, serve);
    let [listening, web] =
        ["listening", "web"].map(|name| events.find(|it| it["event"] == name).unwrap());
    let (address, key) =
        (web["address"].as_str().unwrap(), &listening["invitation"].as_str().unwrap()[..64]);
    assert!(address.starts_with("127.0.0.1:"));
    assert_eq!(web["url"], format!("http://{address}/#{key}"));
    let (mut stream, mut page) = (std::net::TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    assert!(page.ends_with("<canvas>"), "{page}");
}
