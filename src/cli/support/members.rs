//! How members, hosts and chat are printed, by servers and clients alike.

use std::time::Duration;

use serde_json::{Value, json};

use super::terminal::Reporter;
use crate::net::{Chat, Invitation, Member, Turn};
use crate::sim::Ruleset;

/// Names a member, as in `"Ann" #3 (FRA)`. The number is included since names need not be unique.
pub(crate) fn describe(member: &Member, ruleset: &Ruleset) -> String {
    let name = Some(&member.name).filter(|it| !it.is_empty()).map(|it| format!("{it:?} "));
    format!("{}#{} ({})", name.unwrap_or_default(), member.id.0, member.role.describe(ruleset))
}

pub(crate) fn member_json(member: &Member, ruleset: &Ruleset) -> Value {
    let faction = member.role.faction().map(|it| ruleset.faction_name(it));
    json!({ "id": member.id.0, "name": member.name, "role": member.role.describe(ruleset), "faction": faction })
}

pub(crate) fn host_json(host: &Invitation) -> Value {
    json!({ "address": host.address.to_string(), "invitation": host.to_string() })
}

pub(crate) fn report_chat(reporter: Reporter, Chat { from, text }: &Chat, ruleset: &Ruleset) {
    let speaker = from.as_ref().map_or("the operator".into(), |it| describe(it, ruleset));
    let from = from.as_ref().map(|it| member_json(it, ruleset));
    reporter.report("chat", format!("{speaker}: {text}"), json!({ "from": from, "text": text }));
}

pub(crate) fn turn_json(turn: &Turn, ruleset: &Ruleset, now: Duration) -> Value {
    let awaited = Vec::from_iter(turn.awaited.iter().map(|&it| ruleset.faction_name(it)));
    let left = turn.deadline.map(|it| it.saturating_sub(now).as_secs());
    json!({ "tick": turn.tick.0, "awaited": awaited, "seconds_left": left })
}

/// Describes what [`turn_json`] has made.
pub(crate) fn describe_turn(turn: &Value) -> String {
    let awaited =
        Vec::from_iter(turn["awaited"].as_array().into_iter().flatten().filter_map(Value::as_str));
    let awaited = if awaited.is_empty() { "nobody".into() } else { awaited.join(", ") };
    let left = turn["seconds_left"].as_u64().map(|it| format!(", for {it} s at most"));
    format!("turn {} waits for {awaited}{}", turn["tick"], left.unwrap_or_default())
}
