//! The orders of `fogline admin`, and how a server carries them out.

use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cli::support::arguments::{setting, speed};
use crate::cli::support::hook::ServerHook;
use crate::cli::support::members::{member_json, turn_json};
use crate::cli::support::reports::describe_settings;
use crate::net::{ComponentTraffic, Member, MemberId, Password, Server};
use crate::sim::{Ruleset, SaveError, Task};

/// What `fogline admin` is sent back: a JSON object, or an error to print.
pub(crate) type Reply = Result<Value, String>;

#[derive(Subcommand, Serialize, Deserialize)]
pub(crate) enum AdminOrder {
    /// Show the clock, each member's connection, and who is waiting
    Status,
    /// Show the bytes that have been sent for each component
    Traffic,
    /// Start the clock, whoever is missing
    Start,
    /// Change a setting in the lobby, or with none given, list them
    Set {
        #[arg(value_name = "KEY=VALUE", value_parser = setting)]
        settings: Vec<(String, String)>,
    },
    /// Give an order of the game's own
    Game {
        #[arg(value_name = "WORD")]
        words: Vec<String>,
    },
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

/// The result of an order: an answer at once, or a background task that will give one.
pub(crate) enum Answer {
    Now(Value),
    Later(Task<Reply>),
}

pub(crate) fn done(what: impl Into<String>) -> Value {
    json!({ "done": what.into() })
}

fn when_saved(
    what: String,
    save: impl FnOnce() -> Result<(), SaveError> + Send + 'static,
) -> Answer {
    Answer::Later(Task::start(false, || save().map(|()| done(what)).map_err(|it| it.to_string())))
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
        "turn": server.lobby().turn().map(|it| turn_json(it, ruleset, now)),
    "members": Value::from_iter(members),
        "waiting": Value::from_iter(server.applicants().map(|(member, address)| located(member, address))),
    })
}

/// Finds the member whose number or role is `who`. It is an error if several match.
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

impl AdminOrder {
    pub fn execute(
        self,
        server: &mut Server,
        hook: &mut dyn ServerHook,
        now: Duration,
    ) -> Result<Answer, String> {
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
            Self::Set { settings } => {
                // None is changed unless all are right.
                settings
                    .iter()
                    .try_for_each(|it| ruleset.settings().normalise(&it.0, &it.1).map(drop))
                    .map_err(|it| it.to_string())?;
                settings
                    .iter()
                    .try_for_each(|it| server.set_setting(&it.0, &it.1))
                    .map_err(|it| it.to_string())?;
                let (text, mut keys) = describe_settings(server.sim().ruleset());
                keys["done"] = text.into();
                return Ok(Answer::Now(keys));
            }
            Self::Game { words } => hook.admin(server, &words).map_err(|it| it.to_string())?,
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
                        format!(
                            "nobody waits for {who}; its next claim needs no consent, unless another owns the seat"
                        )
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
