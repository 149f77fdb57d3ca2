//! A match survives unread output, broken input and a killed client.

use std::io::{BufRead, BufReader, Write};

use crate::support::*;

#[test]
fn an_installation_gets_its_seat_back_with_no_password() {
    let sandbox = Sandbox::new();
    let server = sandbox.start_as("home", "serve world --listen 0 --wait-for 1");
    let join = format!(
        "join {} --scenario world --as {}",
        server.text("listening", "address"),
        sandbox.tag()
    );
    let ann = sandbox.start_as("ann", &join);
    server.next("started");
    ann.kill();
    assert_fails(
        sandbox.command(&join).env("FOGLINE_HOME", sandbox.path("bob")),
        1,
        "another player",
    );
    sandbox.start_as("ann", &join).next("joined");
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&sandbox.path("ann/player.key").metadata().unwrap())
            & 0o77,
        0
    );
}

#[test]
fn a_server_whose_output_nobody_reads_goes_on() {
    let sandbox = Sandbox::new();
    let mut server = Running(sandbox.command("serve world --listen 0 --json").spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();
    // Far more than a pipe holds.
    let speech = format!("admin say {}", "\u{1}".repeat(1_000));
    (0..30).for_each(|_| _ = sandbox.run(&speech));
    let tick = || sandbox.json("admin status --json")["tick"].as_u64().unwrap();
    let before = tick();
    assert!((0..600).any(
        |_| (std::thread::sleep(std::time::Duration::from_millis(100)), tick()).1 > before + 3
    ));
    assert_eq!(lines.map(Result::unwrap).filter(|it| it.contains("chat")).take(30).count(), 30);
}

#[test]
fn chat_survives_a_broken_line_tells_namesakes_apart_and_cannot_turn_the_terminal_s_text() {
    let sandbox = Sandbox::new();
    let mut server =
        Running(sandbox.command("serve world --listen 0 --manual-start").spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let invitation = lines.next().unwrap().rsplit(' ').next().unwrap().to_owned();
    let join = format!("join {invitation} --scenario world --lobby --name Ann\u{202e}");
    let mut said = Vec::new();
    let _namesakes = ["one", "two"].map(|home| {
        let mut ann = sandbox.start_as(home, &join);
        let typed = [&b"caf\xe9\n"[..], "a\u{2028}b\u{202e}c\n".as_bytes()].concat();
        ann.0.0.stdin.as_mut().unwrap().write_all(&typed).unwrap();
        said.extend(lines.by_ref().filter(|it| it.contains("Ann")).take(2));
        ann
    });
    assert!(said[0].ends_with("caf\u{fffd}") && said[1].ends_with('c'), "{said:?}");
    assert!(
        said[1] != said[3] && said.iter().all(|it| !it.contains(['\u{202e}', '\u{2028}'])),
        "{said:?}"
    );
}
