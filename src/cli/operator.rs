//! What goes with any running server: its events, the admin channel and metrics.

use std::sync::mpsc::Sender;
use std::time::Duration;

use serde_json::json;

use super::admin::{Answer, member_json};
use super::control::{Control, Reply};
use super::metrics::Metrics;
use super::terminal::Reporter;
use crate::net::{Address, Chat, Invitation, Member, Server, ServerEvent};
use crate::sim::{Ruleset, Task};

pub(super) struct Operator {
    control: Option<Control>,
    metrics: Option<Metrics>,
    reporter: Reporter,
    /// A save that `admin` waits for. Later orders wait behind it.
    saving: Option<(Task<Reply>, Sender<Reply>)>,
}

/// As in `"Ann" #3 (FRA)`. Only the number tells members apart.
pub(super) fn describe(member: &Member, ruleset: &Ruleset) -> String {
    let name = Some(&member.name).filter(|it| !it.is_empty()).map(|it| format!("{it:?} "));
    format!("{}#{} ({})", name.unwrap_or_default(), member.id.0, member.role.describe(ruleset))
}

/// The admin channel of a server that listens, or would listen, at this invitation.
pub(super) fn open_control(invitation: Option<Invitation>) -> Option<Control> {
    let control = Control::open(port_of(invitation));
    control.inspect_err(|it| tracing::warn!("`admin` cannot reach this process: {it}")).ok()
}

fn port_of(invitation: Option<Invitation>) -> u16 {
    match invitation.map(|it| it.address) {
        Some(Address::Udp(address)) => address.port(),
        _ => 0,
    }
}

/// What the operator types to make the process at this invitation the host.
pub(super) fn takeover_command(invitation: Option<Invitation>) -> String {
    format!("fogline admin takeover --server {}", port_of(invitation))
}

pub(super) fn host_json(host: &Invitation) -> serde_json::Value {
    json!({ "address": host.address.to_string(), "invitation": host.to_string() })
}

pub(super) fn report_chat(reporter: Reporter, Chat { from, text }: &Chat, ruleset: &Ruleset) {
    let speaker = from.as_ref().map_or("the operator".into(), |it| describe(it, ruleset));
    let from = from.as_ref().map(|it| member_json(it, ruleset));
    reporter.report("chat", format!("{speaker}: {text}"), json!({ "from": from, "text": text }));
}

impl Operator {
    /// It opens an admin channel unless it is given one.
    pub fn new(
        server: &Server,
        control: Option<Control>,
        metrics: Option<Metrics>,
        reporter: Reporter,
    ) -> Self {
        let control = control.or_else(|| open_control(server.invitation()));
        Self { control, metrics, reporter, saving: None }
    }

    /// Call it after each update.
    pub fn attend(&mut self, server: &mut Server, now: Duration) {
        server.events().iter().for_each(|event| self.report(event, server));
        if self.saving.as_ref().is_some_and(|it| it.0.is_finished()) {
            self.finish_save();
        }
        while self.saving.is_none()
            && let Some((order, reply)) =
                self.control.as_ref().and_then(|it| it.orders.try_recv().ok())
        {
            match order.carry_out(server, now) {
                Ok(Answer::Later(task)) => self.saving = Some((task, reply)),
                Ok(Answer::Now(answer)) => _ = reply.send(Ok(answer)),
                Err(error) => _ = reply.send(Err(error)),
            }
        }
        self.metrics.iter_mut().for_each(|metrics| metrics.refresh(server, now));
    }

    fn finish_save(&mut self) {
        if let Some((task, reply)) = self.saving.take() {
            _ = reply.send(task.wait().unwrap_or_else(|error| Err(error.to_string())));
        }
    }

    fn report(&self, event: &ServerEvent, server: &Server) {
        let ruleset = server.sim().ruleset();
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
            ServerEvent::SuccessorDropped => {
                self.reporter.report("successor_dropped", "the successor is dropped", json!({}));
            }
            ServerEvent::InDoubt(successor) => {
                let text = format!(
                    "the match stands still, since it may have gone on at {}. It goes on here when its \
                     players are back, or with `{}`",
                    successor.address,
                    takeover_command(server.invitation())
                );
                self.reporter.report("in_doubt", text, host_json(successor));
            }
            ServerEvent::Replaced(host) => {
                let text = format!("the match has moved to {host}; callers are sent there");
                self.reporter.report("replaced", text, host_json(host));
            }
            ServerEvent::RivalHost(host) => {
                let text = format!("{} hosts this match too; stop one of the two", host.address);
                self.reporter.report("rival_host", text, host_json(host));
            }
            ServerEvent::Chat(chat) => report_chat(self.reporter, chat, ruleset),
            ServerEvent::Started => {
                self.reporter.report("started", "the clock has started", json!({}))
            }
        }
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        self.finish_save();
    }
}
