//! The server's side of a client's continuous input. A pose that the client reports is only compared with
//! the server's, and never changes the world.

use std::collections::{BTreeMap, VecDeque};

use super::session::SendContext;
use crate::commands::{Packed, Pose};
use crate::ecs::{DecodeError, Faction};
use crate::net::protocol::{
    Acknowledgement, INPUT_BYTES, Input, MAX_INPUT_STREAMS, Report, STAMP_REACH, Steered, ToClient,
};
use crate::net::{Delivery, SendError};
use crate::num::Tick;
use crate::sim::Sim;

const POSES_KEPT: usize = 16;

#[derive(Default)]
struct InputStream {
    heard_on: Tick,
    /// The inputs that have not run yet, each with the tick that it is for.
    waiting: VecDeque<(Tick, Packed)>,
    latest_change: Option<Tick>,
    /// The poses that the client has reported, each with whether it has been compared.
    reports: VecDeque<(Report, bool)>,
    /// The server's own poses on the ticks for which clients report.
    server_poses: VecDeque<(Tick, Option<Pose>)>,
    owes_answer: bool,
    /// The tick of a wrong report that the client has not been told about yet.
    misprediction: Option<Tick>,
}

#[derive(Default)]
pub(super) struct InputStreams {
    all: BTreeMap<Steered, InputStream>,
    pub corrections: u64,
}

fn keep<T>(latest: &mut VecDeque<T>, item: T) {
    latest.drain(..(latest.len() + 1).saturating_sub(POSES_KEPT));
    latest.push_back(item);
}

impl InputStreams {
    pub fn receive(&mut self, body: &[u8], sim: &Sim) -> Result<(), DecodeError> {
        let now = sim.now().tick();
        let base = |steered, tick| {
            let mut reports = self.all.get(&steered)?.reports.iter();
            reports.find(|it| it.0.tick == tick).map(|it| it.0.pose.clone())
        };
        let Input { steered, changes, report } = Input::read(body, (sim.ruleset(), now), base)?;
        if self.all.len() >= MAX_INPUT_STREAMS && !self.all.contains_key(&steered) {
            let idlest = self.all.iter().min_by_key(|it| it.1.heard_on).map(|it| *it.0);
            self.all.retain(|it, _| Some(*it) != idlest);
        }
        let (stream, horizon) =
            (self.all.entry(steered).or_default(), Tick(now.0.saturating_add(STAMP_REACH)));
        (stream.heard_on, stream.owes_answer) = (now, true);
        for (stamp, command) in changes {
            if command.bytes().len() > INPUT_BYTES {
                return Err(DecodeError::Invalid("size of input"));
            } else if Some(stamp) > stream.latest_change && stamp <= horizon {
                stream.latest_change = Some(stamp);
                stream.waiting.push_back((stamp, command));
            }
        }
        let latest = stream.reports.back().map(|it| it.0.tick);
        if let Some(report) = report.filter(|it| Some(it.tick) > latest && it.tick <= horizon) {
            keep(&mut stream.reports, (report, false));
        }
        Ok(())
    }

    /// Queues each entity's newest input that is due, just before a tick. A late input takes effect on that
    /// tick.
    pub fn submit(&mut self, seat: Faction, sim: &mut Sim) {
        let next = sim.now().tick() + 1;
        for stream in self.all.values_mut() {
            let due = std::iter::from_fn(|| stream.waiting.pop_front_if(|it| it.0 <= next)).last();
            due.into_iter().for_each(|(_, command)| _ = sim.commands.push(seat, command));
        }
    }

    /// Compares the client's reported poses with the server's, just after a tick.
    pub fn compare(&mut self, seat: Faction, sim: &Sim) {
        let now = sim.now().tick();
        for (&(id, handle), stream) in &mut self.all {
            let Some(steering) = sim.ruleset().commands.info(id).and_then(|it| it.steering) else {
                continue;
            };
            if now.0.is_multiple_of(steering.report_every) {
                keep(&mut stream.server_poses, (now, (steering.pose)(&sim.view(seat), handle)));
            }
            for (report, is_compared) in stream.reports.iter_mut().filter(|it| !it.1) {
                let Some((_, server_pose)) =
                    stream.server_poses.iter().find(|it| it.0 == report.tick)
                else {
                    continue;
                };
                *is_compared = true;
                if server_pose.as_ref() != Some(&report.pose) {
                    (stream.misprediction, self.corrections) =
                        (Some(report.tick), self.corrections + 1);
                }
            }
        }
    }

    /// Whether the next diff should hold nothing back.
    pub fn owes_correction(&self) -> bool {
        self.all.values().any(|stream| stream.misprediction.is_some())
    }

    pub fn send(&mut self, to: &mut SendContext<'_>) -> Result<(), SendError> {
        let (ruleset, now) = (to.sim.ruleset(), to.sim.now().tick());
        let is_recent = |tick: &Tick| tick.0.abs_diff(now.0) <= 2 * STAMP_REACH;
        for (&steered, stream) in &mut self.all {
            let (change, report) =
                (stream.latest_change.filter(is_recent), stream.reports.back().map(|it| it.0.tick));
            if std::mem::take(&mut stream.owes_answer) {
                let body = Acknowledgement { steered, change, report: report.filter(is_recent) }
                    .write(ruleset);
                let message = ToClient::Steered.message(now, &body);
                _ = to.connections.send_now(to.peer, Delivery::Unreliable, &message);
            }
            if let report @ Some(_) = stream.misprediction.take() {
                to.send(
                    ToClient::Correction,
                    &Acknowledgement { steered, change, report }.write(ruleset),
                )?;
            }
        }
        Ok(())
    }
}
