//! The lobby in a terminal: reads chat and slash commands from stdin, and prints the lobby's events.

use std::io::{BufRead, Read};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use serde_json::{Value, json};

use crate::cli::support::arguments::setting;
use crate::cli::support::members::{describe, describe_turn, member_json, report_chat, turn_json};
use crate::cli::support::reports::describe_settings;
use crate::cli::support::terminal::Reporter;
use crate::net::{Client, ClientEvent, ClientStatus, Member, Password, Role, Server};

const HELP: &str =
    "type to chat, or /who, /seat TAG, /ready, /unready, /set KEY=VALUE, /end, /pause or /resume";

/// The bytes that are read of a line; the rest is skipped. This is far more than chat allows.
const LINE_LIMIT: u64 = 16 << 10;

/// Bytes that are not UTF-8 become replacement characters.
fn lines_of(mut input: impl BufRead) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        input.by_ref().take(LINE_LIMIT).read_until(b'\n', &mut line).ok().filter(|&it| it > 0)?;
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
        }
        Some(String::from_utf8_lossy(&line).into_owned())
    })
}

pub(crate) struct Console {
    lines: Receiver<String>,
    /// The password for any seat that the player picks.
    password: Password,
    reporter: Reporter,
}

impl Console {
    pub fn open(password: Password, reporter: Reporter) -> Self {
        let (sender, lines) = sync_channel(0);
        std::thread::spawn(move || {
            lines_of(std::io::stdin().lock()).try_for_each(|it| sender.send(it))
        });
        tracing::info!("{HELP}");
        Self { lines, password, reporter }
    }

    /// Prints the events and handles one typed line. Call this after each update of the client.
    pub fn update(
        &self,
        (client, server): (&mut Client, Option<&mut Server>),
        events: &[ClientEvent],
        now: Duration,
    ) {
        events.iter().for_each(|event| self.report(event, client, now));
        if client.status() == ClientStatus::Playing
            && let Ok(line) = self.lines.try_recv()
        {
            self.handle_line(line.trim(), client, server);
        }
    }

    fn handle_line(&self, line: &str, client: &mut Client, server: Option<&mut Server>) {
        match line.split_once(' ').unwrap_or((line, "")) {
            ("", _) => {}
            (word @ ("/ready" | "/unready"), "") => client.set_ready(word == "/ready"),
            (word @ ("/pause" | "/resume"), "") => client.ask_for_pause(word == "/pause"),
            ("/seat", tag) => match client.ruleset().faction(tag.trim()) {
                Some(seat) if client.ask_for_role(Role::Player(seat), self.password.clone()) => {}
                Some(_) => {
                    tracing::warn!("that is this client's seat, or it is asking for another")
                }
                None => tracing::warn!("{tag:?} is no nation"),
            },
            ("/end", "") if client.end_turn() => {}
            ("/end", "") => tracing::warn!("there is no turn to end"),
            ("/set", "") => self.report(&ClientEvent::SettingsChanged, client, Duration::ZERO),
            ("/set", text) => {
                let set = setting(text).and_then(|(key, value)| {
                    let server = server
                        .or(client.server_mut())
                        .ok_or("only the host can change a setting")?;
                    server.set_setting(&key, &value).map_err(|it| it.to_string())
                });
                set.unwrap_or_else(|error| tracing::warn!("{error}"));
            }
            ("/who", "") => {
                let (members, ruleset) = (|| client.lobby().members(), client.ruleset());
                let text = Vec::from_iter(members().map(|it| describe(it, ruleset))).join(", ");
                let all = Value::from_iter(members().map(|it| member_json(it, ruleset)));
                self.reporter.report("members", text, json!({ "members": all }));
            }
            _ if line.starts_with('/') => tracing::warn!("{HELP}"),
            _ => client.say(line),
        }
    }

    fn report(&self, event: &ClientEvent, client: &Client, now: Duration) {
        let (ruleset, clock) = (client.ruleset(), client.lobby().clock());
        let of_member = |name, member: &Member, what: &str| {
            let mut keys = member_json(member, ruleset);
            keys["ready"] = member.is_ready.into();
            self.reporter.report(name, format!("{} {what}", describe(member, ruleset)), keys);
        };
        match event {
            ClientEvent::Joined(member) => of_member("member_joined", member, "is here"),
            ClientEvent::Left(member) => of_member("member_left", member, "has gone"),
            ClientEvent::Changed(member) => {
                of_member(
                    "member_changed",
                    member,
                    if member.is_ready { "is ready" } else { "is not ready" },
                );
            }
            ClientEvent::Chat(chat) => report_chat(self.reporter, chat, ruleset),
            ClientEvent::ClockChanged => {
                let text = match (clock.has_started, clock.is_paused) {
                    (false, _) => "the clock has yet to start".into(),
                    (true, true) => "the clock is stopped".into(),
                    (true, false) if clock.has_turns => "the match goes on by turns".into(),
                    (true, false) if clock.is_slowed => {
                        "the clock runs slowly, for a player who lags".into()
                    }
                    (true, false) => {
                        format!("the clock runs at {} days a second", clock.days_per_second)
                    }
                };
                self.reporter.report("clock", text, json!(clock));
            }
            ClientEvent::SettingsChanged => {
                let (text, keys) = describe_settings(ruleset);
                self.reporter.report("settings", text, keys);
            }
            ClientEvent::TurnChanged => {
                let turn = client.lobby().turn().map(|it| turn_json(it, ruleset, now));
                turn.into_iter()
                    .for_each(|it| self.reporter.report("turn", describe_turn(&it), it));
            }
            ClientEvent::RoleRefused(why) => {
                self.reporter.report("refused", why, json!({ "reason": why.to_string() }));
            }
            ClientEvent::Throttled => {
                tracing::warn!("that came too soon after the rest, and was dropped")
            }
            _ => {}
        }
    }
}

#[test]
fn a_line_that_is_broken_or_endless_does_not_cost_the_next() {
    let typed = [&b"caf\xe9\n"[..], &[b'x'; 99_999], b"\n/ready"].concat();
    let lines = Vec::from_iter(lines_of(&typed[..]));
    assert_eq!(lines, ["caf\u{fffd}\n".into(), "x".repeat(16 << 10), "/ready".into()]);
}
