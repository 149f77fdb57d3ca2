//! Supervises a running server: prints its events, and serves its admin channel and metrics.

use std::sync::mpsc::Sender;
use std::time::Duration;

use serde_json::json;

use super::admin_orders::{Answer, Reply};
use super::control::Control;
use super::metrics::Metrics;
use crate::cli::support::hook::ServerHook;
use crate::cli::support::members::{describe, host_json, member_json, report_chat};
use crate::cli::support::reports::{describe_result, result_json};
use crate::cli::support::terminal::{Reporter, program};
use crate::net::{Server, ServerEvent};
use crate::sim::Task;

pub(crate) struct Supervisor {
    port: u16,
    control: Option<Control>,
    metrics: Option<Metrics>,
    hook: Box<dyn ServerHook>,
    reporter: Reporter,
    /// A save that `admin` waits for. Later orders wait behind it.
    saving: Option<(Task<Reply>, Sender<Reply>)>,
}

/// Opens the admin channel of a server that listens, or would listen, on this port.
pub(crate) fn open_control(port: u16) -> Option<Control> {
    Control::open(port)
        .inspect_err(|it| tracing::warn!("`admin` cannot reach this process: {it}"))
        .ok()
}

/// What the operator types to make the process with this port the host.
pub(crate) fn takeover_command(port: u16) -> String {
    format!("{} admin takeover --server {port}", program())
}

impl Supervisor {
    /// Opens an admin channel, unless `control` already is one.
    pub fn new(
        port: u16,
        (control, metrics): (Option<Control>, Option<Metrics>),
        hook: Box<dyn ServerHook>,
        reporter: Reporter,
    ) -> Self {
        let control = control.or_else(|| open_control(port));
        Self { port, control, metrics, hook, reporter, saving: None }
    }

    /// Prints events, carries out orders and refreshes metrics. Call this after each update of the server.
    pub fn update(&mut self, server: &mut Server, now: Duration) {
        server.events().iter().for_each(|event| self.report(event, server));
        self.hook.update(server, now);
        if self.saving.as_ref().is_some_and(|it| it.0.is_finished()) {
            self.finish_save();
        }
        while self.saving.is_none()
            && let Some((order, reply)) =
                self.control.as_ref().and_then(|it| it.orders.try_recv().ok())
        {
            match order.execute(server, &mut *self.hook, now) {
                Ok(Answer::Later(task)) => self.saving = Some((task, reply)),
                Ok(Answer::Now(answer)) => _ = reply.send(Ok(answer)),
                Err(error) => _ = reply.send(Err(error)),
            }
        }
        self.metrics.iter_mut().for_each(|metrics| metrics.refresh(server, &*self.hook, now));
    }

    /// Call it once the server has been closed.
    pub fn stop(&mut self, server: &Server) {
        self.hook.stop(server);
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
            ServerEvent::MissedDeadline(seat) => {
                of_seat("missed_deadline", seat, "has missed the deadline")
            }
            ServerEvent::Ended(result) => {
                self.reporter.report(
                    "ended",
                    describe_result(result, ruleset),
                    json!({ "result": result_json(ruleset) }),
                );
            }
            ServerEvent::Left(seat) => of_seat("left", seat, "left"),
            ServerEvent::PauseAsked(seat, true) => of_seat("pause_asked", seat, "asks for a pause"),
            ServerEvent::PauseAsked(seat, false) => of_seat("resume_asked", seat, "asks to go on"),
            ServerEvent::Applied(member) => {
                of_member(
                    "applied",
                    member,
                    &format!("waits for `{} admin admit {}`", program(), member.id.0),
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
                    "the match stands still, since it may have gone on at {}. It goes on here once that is \
                     ruled out, or with `{}`",
                    successor.address,
                    takeover_command(self.port)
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

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.finish_save();
    }
}
