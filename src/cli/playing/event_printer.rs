//! Prints what happens to a client's connection and to its copy of the match.

use serde_json::json;

use crate::cli::support::home::SeatFiles;
use crate::cli::support::keys::Pin;
use crate::cli::support::members::host_json;
use crate::cli::support::reports::{describe_result, result_json};
use crate::cli::support::terminal::{Reporter, program};
use crate::net::{Client, ClientEvent};

pub(crate) struct EventPrinter<'a> {
    pub reporter: Reporter,
    pub files: Option<&'a SeatFiles>,
    pub has_joined: bool,
    /// Whether the client has lost its host since it was last synchronised.
    pub is_away: bool,
}

impl EventPrinter<'_> {
    pub fn print(&mut self, event: &ClientEvent, client: &Client) {
        let now = client.view().map(|it| it.now()).or(client.sim().map(|it| it.now()));
        let (tick, on) =
            now.map_or((0, String::new()), |it| (it.tick().0, format!(" on {}", it.date())));
        let dated =
            |name| self.reporter.report(name, format!("{name}{on}"), json!({ "tick": tick }));
        match event {
            ClientEvent::Waiting(id) => {
                let text =
                    format!("waiting for the operator's `{} admin admit {}`", program(), id.0);
                self.reporter.report("waiting", text, json!({ "id": id.0 }));
            }
            ClientEvent::Synchronised if self.has_joined && self.is_away => {
                self.is_away = false;
                dated("rejoined");
            }
            ClientEvent::Synchronised if self.has_joined => {}
            ClientEvent::Synchronised => {
                let keys = json!({ "tick": tick, "bytes": client.traffic().join_bytes });
                self.reporter.report("joined", format!("joined{on}"), keys);
                (self.has_joined, self.is_away) = (true, false);
            }
            ClientEvent::Repaired(repair) => {
                let dumps = [&repair.before, &repair.after].map(|it| it.to_string().into_bytes());
                self.files
                    .iter()
                    .for_each(|it| it.write_dumps(tick, "json", [&dumps[0], &dumps[1]]));
                dated("repaired");
            }
            ClientEvent::Ended(result) => {
                let keys = json!({ "result": result_json(client.ruleset()) });
                self.reporter.report("ended", describe_result(result, client.ruleset()), keys);
            }
            &ClientEvent::AiHasPlayed(since, until) => {
                let text = format!("the AI has played this seat for {} ticks", until - since);
                self.reporter.report(
                    "ai_has_played",
                    text,
                    json!({ "since": since.0, "tick": until.0 }),
                );
            }
            ClientEvent::Resyncing => dated("resyncing"),
            ClientEvent::Resynced(resync) => {
                self.files
                    .iter()
                    .for_each(|it| it.write_dumps(tick, "fog", [&resync.before, &resync.after]));
                dated("resynced");
            }
            ClientEvent::Reconnecting => {
                self.is_away = true;
                dated("reconnecting");
            }
            ClientEvent::SuccessorDropped => {
                self.reporter.report(
                    "successor_dropped",
                    "the host has dropped its successor",
                    json!({}),
                );
            }
            ClientEvent::Migrated(host) => {
                if let Some(key) = host.key {
                    Pin::of(host.address).write(key);
                }
                let text = format!("the match has moved to {}", host.address);
                self.reporter.report("migrated", text, host_json(host));
            }
            _ => {}
        }
    }
}
