//! What goes with any running server: its events, the admin channel and metrics.

use std::time::Duration;

use serde_json::json;

use super::admin::member_json;
use super::control::Control;
use super::metrics::Metrics;
use super::terminal::Reporter;
use crate::net::{Address, Chat, Member, Server, ServerEvent};
use crate::sim::Ruleset;

pub(super) struct Operator {
    control: Option<Control>,
    metrics: Option<Metrics>,
    reporter: Reporter,
}

/// As in `Ann (FRA)`.
pub(super) fn describe(member: &Member, ruleset: &Ruleset) -> String {
    let role = member.role.describe(ruleset);
    if member.name.is_empty() { role } else { format!("{:?} ({role})", member.name) }
}

pub(super) fn report_chat(reporter: Reporter, Chat { from, text }: &Chat, ruleset: &Ruleset) {
    let speaker = from.as_ref().map_or("the operator".into(), |it| describe(it, ruleset));
    let from = from.as_ref().map(|it| member_json(it, ruleset));
    reporter.report("chat", format!("{speaker}: {text}"), json!({ "from": from, "text": text }));
}

impl Operator {
    pub fn new(server: &Server, metrics: Option<Metrics>, reporter: Reporter) -> Self {
        let port = match server.invitation().map(|it| it.address) {
            Some(Address::Udp(address)) => address.port(),
            _ => 0,
        };
        let control = Control::open(port)
            .inspect_err(|it| tracing::warn!("`admin` cannot reach this server: {it}"));
        Self { control: control.ok(), metrics, reporter }
    }

    /// Call it after each update.
    pub fn attend(&mut self, server: &mut Server, now: Duration) {
        server.events().iter().for_each(|event| self.report(event, server.sim().ruleset()));
        for (order, reply) in self.control.iter().flat_map(|control| control.orders.try_iter()) {
            _ = reply.send(order.carry_out(server, now));
        }
        self.metrics.iter_mut().for_each(|metrics| metrics.refresh(server, now));
    }

    fn report(&self, event: &ServerEvent, ruleset: &Ruleset) {
        let of_seat = |name, &seat, what: &str| {
            let tag = ruleset.faction_name(seat);
            self.reporter.report(name, format!("{tag} {what}"), json!({ "faction": tag }));
        };
        let of_member = |name, member, what: &str| {
            self.reporter.report(
                name,
                format!("{} {what}", describe(member, ruleset)),
                member_json(member, ruleset),
            );
        };
        match event {
            ServerEvent::Joined(seat) => of_seat("joined", seat, "joined"),
            ServerEvent::Left(seat) => of_seat("left", seat, "left"),
            ServerEvent::PauseAsked(seat, true) => of_seat("pause_asked", seat, "asks for a pause"),
            ServerEvent::PauseAsked(seat, false) => of_seat("resume_asked", seat, "asks to go on"),
            ServerEvent::Applied(member) => {
                of_member(
                    "applied",
                    member,
                    &format!("waits for `fogline admin admit {}`", member.id.0),
                );
            }
            ServerEvent::Repairing(member) => of_member("repairing", member, "has a wrong copy"),
            ServerEvent::Repaired(member) => of_member("repaired", member, "has been repaired"),
            ServerEvent::Dropped(member) => {
                of_member("dropped", member, "has fallen too far behind")
            }
            ServerEvent::Successor(member) => {
                of_member("successor", member, "will take over if need be")
            }
            ServerEvent::Chat(chat) => report_chat(self.reporter, chat, ruleset),
            ServerEvent::Started => {
                self.reporter.report("started", "the clock has started", json!({}))
            }
        }
    }
}
