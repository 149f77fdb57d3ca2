//! Joining, killing, migrating and operating, with real processes on loopback.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::support::*;

fn join(sandbox: &Sandbox, address: &str, flags: &str) -> Command {
    let mut command = sandbox.command(&format!("join {address} --scenario world {flags}"));
    command.env("FOGLINE_PASSWORD", "open sesame");
    command
}

fn port(address: &str) -> &str {
    address.rsplit(':').next().unwrap()
}

#[test]
fn a_lockstep_match_outlives_its_killed_host_and_ends_alike_everywhere() {
    let sandbox = Sandbox::new();
    let host =
        Process::start(&mut sandbox.command(
            "serve world --listen 0 --lockstep --wait-for 3 --days 120 --days-per-second 20",
        ));
    let address = host.text("listening", "address");
    let flags = ["--save end", "--run-ahead 2", "--no-host"].into_iter().zip(sandbox.tags());
    let mut players = Vec::new();
    for (flags, tag) in flags {
        players.push(Process::start(&mut join(
            &sandbox,
            &address,
            &format!("--as {tag} --bot {flags}"),
        )));
        players.last().unwrap().next("joined");
    }
    host.next("started");
    sandbox.run("admin status");
    host.kill();
    let moved_to = players[0].text("hosting", "address");
    assert!(players[1..].iter().all(|it| it.text("migrated", "address") == moved_to));
    assert_eq!(sandbox.json("admin status --json")["members"].as_array().unwrap().len(), 3);
    let ends = Vec::from_iter(players.iter().map(|it| it.next("finished")));
    assert!(
        ends.iter()
            .all(|it| it["tick"] == 120 && it["repairs"] == 0 && it["hash"] == ends[0]["hash"]),
        "{ends:?}"
    );
    assert!(players.iter_mut().all(|it| it.0.0.wait().unwrap().success()));
    assert_eq!(sandbox.json("run --load end --days 0 --json")["tick"], 120);
}

#[test]
fn a_fogged_match_goes_on_at_the_standby_that_the_operator_admits() {
    let (sandbox, flags) =
        (Sandbox::new(), "serve world --listen 0 --manual-start --days 100 --days-per-second 20");
    let (host, tag) = (Process::start(&mut sandbox.command(flags)), sandbox.tag());
    let invitation = host.text("listening", "invitation");
    let player =
        Process::start(&mut join(&sandbox, &invitation, &format!("--as {tag} --bot --dump view")));
    let standby =
        Process::start(&mut join(&sandbox, &invitation, "--standby --save end --state kept"));
    assert_eq!(host.next("applied")["id"], standby.next("waiting")["id"]);
    sandbox.run("admin admit standby");
    host.next("successor");
    player.next("joined");
    sandbox.run("admin start");
    host.next("started");
    std::thread::sleep(Duration::from_secs(1));
    host.kill();
    standby.next("hosting");
    assert_eq!(
        (&player.next("finished")["tick"], &standby.next("finished")["tick"]),
        (&100.into(), &100.into())
    );
    sandbox.run(&format!("diff view end --as {tag}"));
    assert!(sandbox.path("kept/accounts.json").exists());
}

#[test]
fn a_client_outlives_a_restart_and_then_refuses_another_key() {
    let (sandbox, flags) = (Sandbox::new(), "--wait-for 1 --days 80 --days-per-second 20");
    let serve = |listen: &str, state| {
        Process::start(
            &mut sandbox.command(&format!("serve world --listen {listen} --state {state} {flags}")),
        )
    };
    let (first, seat) = (serve("0", "kept"), format!("--as {}", sandbox.tag()));
    let address = first.text("listening", "address");
    let player = Process::start(join(&sandbox, &address, &seat).arg("--bot"));
    player.next("joined");
    first.kill();
    let mut second = serve(&address, "kept");
    second.next("resumed");
    assert_fails(
        join(&sandbox, &address, &seat).env("FOGLINE_PASSWORD", "guess"),
        1,
        "password is wrong",
    );
    player.next("rejoined");
    assert_eq!(player.next("finished")["tick"], 80);
    assert!(second.0.0.wait().unwrap().success());

    let third = serve(&address, "other");
    let invitation = third.text("listening", "invitation");
    assert_fails(&mut join(&sandbox, &address, &seat), 1, "key has changed");
    assert_fails(&mut join(&sandbox, &format!("12@{address}"), &seat), 2, "64 hexadecimal digits");
    Process::start(&mut join(&sandbox, &invitation, &seat)).next("joined");
}

fn fetch(address: &str, path: &str) -> String {
    let (mut stream, mut page) = (TcpStream::connect(address).unwrap(), String::new());
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    page
}

#[test]
fn the_operator_runs_a_match_and_no_secret_is_logged() {
    let sandbox = Sandbox::new();
    assert_fails(&mut sandbox.command("admin status"), 1, "no server is running");
    let mut serve = sandbox
        .command("serve world --listen 0 --metrics 0 --state kept --seed 987654321 --log-json");
    let server =
        Process::start(serve.env("FOGLINE_SERVER_PASSWORD", "front door").env("RUST_LOG", "trace"));
    let (listening, tag) = (server.next("listening"), sandbox.tag());
    let [address, metrics] = ["address", "metrics"].map(|it| listening[it].as_str().unwrap());
    let join = |flags: &str| {
        let mut command = join(&sandbox, address, &format!("--as {tag} {flags}"));
        command.env("FOGLINE_SERVER_PASSWORD", "front door");
        command
    };
    assert_fails(join("").env_remove("FOGLINE_SERVER_PASSWORD"), 1, "set FOGLINE_SERVER_PASSWORD");
    assert_fails(&mut join(""), 1, "--ask");
    let player =
        Process::start(join("--ask --console --name").arg("Ann\u{1b}[2J").env("RUST_LOG", "trace"));
    player.next("waiting");
    sandbox.run(&format!("admin admit {tag} --server {}", port(address)));
    player.next("joined");
    sandbox.run("admin speed 33");
    sandbox.run("admin pause");
    while player.next("clock")["is_paused"] != true {}
    let status = sandbox.json("admin status --json");
    assert_eq!((&status["clock"], &status["days_per_second"]), (&"paused".into(), &33.0.into()));
    let table = sandbox.run("admin status");
    assert!(table.contains("Ann") && table.contains("B/s") && !table.contains('\u{1b}'), "{table}");
    sandbox.run("admin save");
    sandbox.run("admin save now");
    assert_eq!(sandbox.json("run --load now --days 0 --json")["tick"], status["tick"]);
    assert_fails(&mut sandbox.command("admin save no/such/folder"), 1, "folder does not exist");
    assert_fails(&mut sandbox.command("admin kick nobody"), 1, "nobody here");

    let wanted = format!("role=\"{tag}\"");
    let page = (0..100)
        .map(|_| (std::thread::sleep(Duration::from_millis(100)), fetch(metrics, "/metrics")).1)
        .find(|it| it.contains(&wanted));
    let page = page.unwrap();
    assert!(page.contains("\nfogline_players 1\n"));
    assert!(page.contains("\nfogline_component_sent_bytes_total{"));
    assert!(sandbox.run("admin traffic").contains("%  province holding\n"));
    assert!(fetch(metrics, "/health").contains(" 200 ") && fetch(metrics, "/").contains(" 404 "));

    sandbox.run(&format!("admin kick {tag}"));
    assert_fails(&mut join(""), 1, "consent");
    sandbox.run(&format!("admin reset {tag}"));
    Process::start(join("").env("FOGLINE_PASSWORD", "new")).next("joined");

    let key = std::fs::read_to_string(sandbox.path("kept/server.key")).unwrap();
    let [log, other] = [server, player].map(Process::kill);
    assert!(
        log.lines().count() > 3
            && log.lines().all(|it| it.parse::<Value>().unwrap()["level"].is_string())
    );
    for secret in
        ["front door", "sesame", "987654321", "argon2", key.split_whitespace().last().unwrap()]
    {
        assert!(!log.contains(secret) && !other.contains(secret), "{secret}");
    }
    assert_fails(&mut sandbox.command("admin status"), 1, "no server is running");
}

#[test]
fn the_admin_channel_wants_its_token() {
    let sandbox = Sandbox::new();
    let server = Process::start(&mut sandbox.command("serve world --listen 0"));
    server.next("listening");
    let mut cards = sandbox.path("home/running").read_dir().unwrap().map(|it| it.unwrap().path());
    let path = cards.find(|it| it.extension().unwrap() == "json").unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o77, 0);
    let mut card: Value = std::fs::read_to_string(&path).unwrap().parse().unwrap();
    card["token"][0] = (card["token"][0].as_u64().unwrap() ^ 1).into();
    std::fs::write(path, card.to_string()).unwrap();
    assert_fails(&mut sandbox.command("admin pause"), 1, "token is wrong");
}

#[test]
fn the_admin_channel_holds_only_so_many_connections() {
    let sandbox = Sandbox::new();
    let server = Process::start(&mut sandbox.command("serve world --listen 0"));
    server.next("listening");
    let mut cards = sandbox.path("home/running").read_dir().unwrap().map(|it| it.unwrap().path());
    let path = cards.find(|it| it.extension().unwrap() == "json").unwrap();
    let card: Value = std::fs::read_to_string(path).unwrap().parse().unwrap();
    let port = card["control_port"].as_u64().unwrap() as u16;
    let silent = [(); 40].map(|()| TcpStream::connect(("127.0.0.1", port)).unwrap());
    // They are taken in order, so once the last has been closed, all have been decided.
    assert_eq!((&silent[39]).read(&mut [0]).unwrap(), 0);
    let is_open = |stream: &&TcpStream| {
        stream.set_nonblocking(true).unwrap();
        stream.peek(&mut [0]).is_err()
    };
    assert_eq!(silent.iter().filter(is_open).count(), 32);
}

#[test]
fn friends_meet_in_the_lobby_of_one_s_game() {
    let sandbox = Sandbox::new();
    let tags = sandbox.tags();
    let flags = format!("play world --no-view --listen 0 --as {} --name Ann --days 20", tags[0]);
    let mut ann = Process::start(&mut sandbox.command(&flags));
    let address = ann.text("listening", "address");
    let mut bob =
        sandbox.start_as("bob", &format!("join {address} --scenario world --lobby --name Bob"));
    bob.type_in(&format!("/seat {}", tags[0]));
    assert_eq!(bob.text("refused", "reason"), "another player has that seat");
    bob.type_in(&format!("/seat {}", tags[1]));
    assert_eq!(bob.next("member_changed")["faction"], tags[1]);
    ann.type_in("/ready");
    ann.type_in("when you are");
    assert_eq!(bob.text("chat", "text"), "when you are");
    bob.type_in("/ready");
    assert_eq!(
        (&bob.next("finished")["tick"], &ann.next("finished")["tick"]),
        (&20.into(), &20.into())
    );
}

#[test]
fn an_http_server_has_only_so_many_connections() {
    let sandbox = Sandbox::new();
    let server = Process::start(&mut sandbox.command("serve world --listen 0 --metrics 0"));
    let address = server.text("listening", "metrics");
    let mut idle = Vec::from_iter((0..=64).map(|_| TcpStream::connect(&address).unwrap()));
    let mut last = idle.pop().unwrap();
    last.write_all(b"GET /health HTTP/1.0\r\n\r\n").unwrap();
    let mut is_answered_within = |millis| {
        last.set_read_timeout(Some(Duration::from_millis(millis))).unwrap();
        last.read(&mut [0]).is_ok()
    };
    assert!(!is_answered_within(300));
    idle.clear();
    assert!(is_answered_within(60_000));
}
