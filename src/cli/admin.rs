//! `fogline admin`: its orders, and what a server does with them.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::arguments::speed;
use super::control::{Card, Reply};
use super::keys::new_server_password;
use super::terminal::{print_escaped, print_json};
use crate::net::{ComponentTraffic, Member, MemberId, Password, Server};
use crate::sim::{GameError, Ruleset, SaveError, Task};

/// Operate a server that this user runs on this machine
#[derive(Args)]
pub(super) struct Admin {
    #[command(subcommand)]
    order: Order,
    /// The port that it listens on, if there are several
    #[arg(long, value_name = "PORT", global = true)]
    server: Option<u16>,
    /// Print the answer as a line of JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand, Serialize, Deserialize)]
pub(super) enum Order {
    /// Show the clock, each member's connection, and who is waiting
    Status,
    /// Show the bytes that have been sent for each component
    Traffic,
    /// Start the clock, whoever is missing
    Start,
    /// Set the days a second
    Speed {
        #[arg(value_parser = speed)]
        days_per_second: f64,
    },
    /// Stop the clock
    Pause,
    /// Let it go on
    Resume,
    /// Save to this file, or else autosave in the state folder
    Save { file: Option<PathBuf> },
    /// Send a member or an applicant away, by its number or its role, such as FRA
    Kick { who: String },
    /// Send a seat's player away and forget its owner
    Reset { tag: String },
    /// Consent to an applicant, by its number or its role; or to the next claim of a seat
    Admit { who: String },
    /// Say something to everyone
    Say { text: String },
    /// Set the server's password, from FOGLINE_SERVER_PASSWORD or a prompt
    Password {
        /// Let anyone in without one
        #[arg(long)]
        remove: bool,
        #[arg(skip)]
        password: Password,
    },
    /// Host the match in a process that cannot be sure that no other does
    Takeover,
}

/// What an order comes to.
pub(super) enum Answer {
    Now(Value),
    Later(Task<Reply>),
}

pub(super) fn done(what: impl Into<String>) -> Value {
    json!({ "done": what.into() })
}

fn when_saved(
    what: String,
    save: impl FnOnce() -> Result<(), SaveError> + Send + 'static,
) -> Answer {
    Answer::Later(Task::start(false, || save().map(|()| done(what)).map_err(|it| it.to_string())))
}

impl Admin {
    pub fn execute(mut self) -> Result<(), GameError> {
        if let Order::Save { file: Some(file) } = &mut self.order {
            *file = std::path::absolute(&*file)?;
        }
        if let Order::Password { remove: false, password } = &mut self.order {
            *password = Some(new_server_password()?)
                .filter(|it| *it != Password::default())
                .ok_or("the password is empty; to have none, use --remove")?;
        }
        let mut cards = Card::all()?;
        cards.retain(|card| self.server.is_none_or(|port| port == card.port));
        let reply = match (&cards[..], self.server) {
            ([card], _) => card
                .ask(&self.order)
                .map_err(|it| format!("the server does not answer: {it}"))??,
            ([], None) => return Err("no server is running with this user's FOGLINE_HOME".into()),
            ([], Some(port)) => {
                return Err(format!("no server of this user's is on port {port}").into());
            }
            (several, _) => {
                let ports = Vec::from_iter(several.iter().map(|card| card.port.to_string()));
                return Err(
                    format!("servers are on {}; pick one with --server", ports.join(", ")).into()
                );
            }
        };
        match reply["done"].as_str() {
            _ if self.json => print_json(&reply)?,
            Some(done) => print_escaped(done)?,
            None if reply["traffic"].is_array() => {
                traffic_lines(&reply).try_for_each(|line| print_escaped(&line))?
            }
            None => status_lines(&reply).iter().try_for_each(|line| print_escaped(line))?,
        }
        Ok(())
    }
}

fn traffic_lines(reply: &Value) -> impl Iterator<Item = String> {
    let rows = reply["traffic"].as_array().into_iter().flatten();
    let bytes = |row: &Value| row["bytes"].as_u64().unwrap_or_default();
    let all: u64 = rows.clone().map(bytes).sum();
    let lines = rows.filter(move |row| bytes(row) > 0).map(move |row| {
        let name = match ["kind", "component"].map(|key| row[key].as_str().unwrap_or_default()) {
            [_, ""] => "handles, levels and masks".into(),
            names => names.join(" "),
        };
        format!("{:>12} B {:>5.1}%  {name}", bytes(row), bytes(row) as f64 * 100.0 / all as f64)
    });
    lines.chain([format!("{all:>12} B         in all")])
}

fn status_lines(status: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let who = |it: &Value| {
        format!(
            "{:>4}  {:<16} {:<16} {:<22}",
            it["id"].to_string(),
            text(&it["role"]),
            text(&it["name"]),
            text(&it["address"])
        )
    };
    let list = |key| status[key].as_array().into_iter().flatten();
    let clock = format!(
        "{}: {}, at {} days a second",
        text(&status["date"]),
        text(&status["clock"]),
        status["days_per_second"]
    );
    let members = list("members").map(|it| {
        let (state, loss) = (text(&it["state"]), it["loss"].as_f64().unwrap_or_default() * 100.0);
        let (ping, bytes, repairs) = (&it["ping_ms"], &it["bytes_per_second"], &it["repairs"]);
        format!("{} {state:<9} {ping} ms, {loss:.1}% lost, {bytes} B/s, {repairs} repairs", who(it))
    });
    let waiting = list("waiting").map(|it| format!("{} waits to be admitted", who(it)));
    [clock].into_iter().chain(members).chain(waiting).collect()
}

pub(super) fn member_json(member: &Member, ruleset: &Ruleset) -> Value {
    let faction = member.role.faction().map(|it| ruleset.faction_name(it));
    json!({ "id": member.id.0, "name": member.name, "role": member.role.describe(ruleset), "faction": faction })
}

fn status(server: &Server, now: Duration) -> Value {
    let (ruleset, clock, time) = (server.sim().ruleset(), server.clock(), server.sim().now());
    let located = |member, address: Option<_>| {
        let mut entry = member_json(member, ruleset);
        entry["address"] = json!(address.as_ref().map(ToString::to_string));
        entry
    };
    let reports = Vec::from_iter(server.reports(now));
    let members = reports.iter().map(|report| {
        let mut entry = located(&report.member, report.address);
        let state = match (report.is_synchronised, report.member.is_ready || clock.has_started) {
            (false, _) => "joining",
            (true, false) => "not ready",
            (true, true) => "in",
        };
        for (key, value) in [
            ("state", json!(state)),
            ("ping_ms", json!(report.link.round_trip.as_millis() as u64)),
            ("loss", json!(report.link.loss())),
            ("bytes_per_second", json!(report.bytes_per_second)),
            ("repairs", json!(report.repairs)),
            ("lag_ms", json!(report.lag.map(|lag| lag.as_millis() as u64))),
        ] {
            entry[key] = value;
        }
        entry
    });
    let states = [
        (server.replaced_by().is_some(), "replaced"),
        (server.is_in_doubt(), "in doubt"),
        (!clock.has_started, "waiting"),
        (clock.is_paused, "paused"),
        (clock.is_slowed, "slowed"),
    ];
    json!({
        "date": time.date().to_string(),
        "tick": time.tick().0,
        "clock": states.iter().find(|it| it.0).map_or("running", |it| it.1),
        "days_per_second": clock.days_per_second,
        "members": Value::from_iter(members),
        "waiting": Value::from_iter(server.applicants().map(|(member, address)| located(member, address))),
    })
}

/// The one of these whom `who` names, if any.
fn find<'m>(
    who: &str,
    all: impl Iterator<Item = &'m Member>,
    ruleset: &Ruleset,
) -> Result<Option<MemberId>, String> {
    let is_named = |it: &&Member| {
        it.id.0.to_string() == who || it.role.describe(ruleset).eq_ignore_ascii_case(who)
    };
    match Vec::from_iter(all.filter(is_named))[..] {
        [] => Ok(None),
        [member] => Ok(Some(member.id)),
        _ => Err(format!("{who:?} names several; give the number that `status` shows")),
    }
}

impl Order {
    pub fn carry_out(self, server: &mut Server, now: Duration) -> Result<Answer, String> {
        let ruleset = server.sim().ruleset().clone();
        let seat = |tag: &str| {
            ruleset.faction(tag).ok_or(format!("{tag:?} is no nation, and nobody who waits"))
        };
        let what = match self {
            Self::Status => return Ok(Answer::Now(status(server, now))),
            _ if let Some(host) = server.replaced_by() => {
                return Err(format!("the match has moved to {host}"));
            }
            Self::Traffic => {
                let row = |it: ComponentTraffic| json!({ "kind": it.kind, "component": it.component, "bytes": it.bytes });
                let rows = Value::from_iter(server.traffic().into_iter().map(row));
                return Ok(Answer::Now(json!({ "traffic": rows })));
            }
            Self::Start => {
                server.start();
                "the clock is started".into()
            }
            Self::Speed { days_per_second } => {
                server.set_speed(days_per_second).then_some(()).ok_or("that is no speed")?;
                format!("the speed is {days_per_second} days a second")
            }
            Self::Pause | Self::Resume => {
                server.set_paused(matches!(self, Self::Pause));
                if server.clock().is_paused { "paused" } else { "resumed" }.into()
            }
            Self::Save { file: Some(file) } => {
                let (what, snapshot) =
                    (format!("saved to {}", file.display()), server.sim().snapshot());
                return Ok(when_saved(what, || snapshot.into_save()?.write(file)));
            }
            Self::Save { file: None } => {
                let saving = server
                    .start_autosave()
                    .ok_or("the server has no state folder, so name a file")?;
                return Ok(when_saved("saved in the state folder".into(), || saving.wait()?));
            }
            Self::Kick { who } => {
                let lobby = server.lobby();
                let id = find(
                    &who,
                    lobby.members().chain(server.applicants().map(|it| it.0)),
                    &ruleset,
                )?;
                match (id, ruleset.faction(&who)) {
                    (Some(id), _) => _ = server.kick(id),
                    (None, Some(seat)) => server.bar_seat(seat),
                    (None, None) => return Err(format!("nobody here is {who:?}")),
                }
                format!("{who} is kicked")
            }
            Self::Reset { tag } => {
                server.reset_seat(ruleset.faction(&tag).ok_or(format!("{tag:?} is no nation"))?);
                format!("the next claim of {tag} owns it")
            }
            Self::Admit { who } => {
                match find(&who, server.applicants().map(|it| it.0), &ruleset)? {
                    Some(id) if server.admit(id) => format!("{who} is admitted"),
                    Some(_) => {
                        return Err(format!(
                            "{who} was turned away: the seat has been taken, or the match is over"
                        ));
                    }
                    None => {
                        server.open_seat(seat(&who)?);
                        format!("nobody waits for {who}; its next claim needs no consent")
                    }
                }
            }
            Self::Say { text } => {
                server.say(&text);
                "said".into()
            }
            Self::Password { remove, password } => {
                server.set_password(password);
                if remove { "the server has no password" } else { "the password is set" }.into()
            }
            Self::Takeover if server.stay_host() => "the match goes on here".into(),
            Self::Takeover => return Err("this server is the host already".into()),
        };
        Ok(Answer::Now(done(what)))
    }
}
