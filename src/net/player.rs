//! The server's side of one seated client: its commands in, its diffs out, and its byte budget.

use std::collections::VecDeque;
use std::time::Duration;

use super::checks::{Checks, Said};
use super::protocol::{COMMAND_WINDOW, ToClient, pack, write_outcomes};
use super::replication::Urgency;
use super::{Delivery, FeedId, Link, PeerId, Replicator, SendError};
use crate::commands::{Packed, Refusal};
use crate::ecs::{DecodeError, Faction};
use crate::num::Tick;
use crate::script::{Names, Scripts};
use crate::sim::Sim;

pub(super) const SENDS_PER_SECOND: u32 = 10;
/// The most of one client's commands that a step runs, so that a burst delays nobody else.
const COMMANDS_PER_STEP: usize = 32;
/// While joining or finishing, the most that may be on its way to a client.
const STREAM_WINDOW: usize = 64 * 1024;
/// What a message is charged for the datagram around it.
const DATAGRAM_OVERHEAD: usize = 28;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Joining,
    Playing,
    /// It has been told that the match is over.
    Released,
}

pub(super) struct Player {
    peer: PeerId,
    pub faction: Faction,
    pub feed: FeedId,
    pub stage: Stage,
    next_sequence: u64,
    /// The numbers of its commands in the coming step. The host may add others for its faction.
    running: std::ops::Range<u64>,
    inbox: VecDeque<Packed>,
    /// Commands received whose outcomes have not been sent.
    unanswered: usize,
    outcomes: Vec<Option<Refusal>>,
    /// Bytes that it may still be sent; negative after an overshoot.
    credit: isize,
    told_tick: Tick,
    quiet_sends: u32,
    /// The revision of the scripts that it has, and how many of the match's names.
    scripts: (usize, usize),
    /// The latest major event for which the clock has stopped, and when it did.
    pub paused_for: Option<(u32, Duration)>,
    /// It has come with a copy of its own, which is yet to be compared.
    pub has_cache: bool,
    pub checks: Checks,
    has_begun_ending: bool,
}

/// What a player needs of its server in order to send.
pub(super) struct Outlet<'a> {
    pub sim: &'a Sim,
    pub link: &'a mut dyn Link,
    pub bytes_per_second: u32,
    pub is_ending: bool,
}

impl Player {
    pub fn new(
        peer: PeerId,
        faction: Faction,
        feed: FeedId,
        sequence: u64,
        scripts: (usize, usize),
    ) -> Self {
        Self {
            peer,
            faction,
            feed,
            stage: Stage::Joining,
            next_sequence: sequence,
            running: 0..0,
            inbox: VecDeque::new(),
            unanswered: 0,
            outcomes: Vec::new(),
            credit: 0,
            told_tick: Tick(0),
            quiet_sends: 0,
            scripts,
            paused_for: None,
            has_cache: false,
            checks: Checks::default(),
            has_begun_ending: false,
        }
    }

    /// Takes in a batch. Commands that it has had before are passed over, so each runs once.
    pub fn receive(&mut self, first: u64, commands: Vec<Packed>) -> Result<(), DecodeError> {
        let repeated = self.next_sequence.checked_sub(first);
        let repeated = repeated.ok_or(DecodeError::Invalid("sequence number"))?;
        for command in commands.into_iter().skip(repeated.try_into().unwrap_or(usize::MAX)) {
            self.inbox.push_back(command);
            self.next_sequence += 1;
            self.unanswered += 1;
        }
        let is_patient = self.unanswered <= COMMAND_WINDOW;
        is_patient.then_some(()).ok_or(DecodeError::Invalid("number of commands"))
    }

    pub fn submit_commands(&mut self, sim: &mut Sim) {
        let first = sim.commands.next_sequence(self.faction);
        for command in self.inbox.drain(..self.inbox.len().min(COMMANDS_PER_STEP)) {
            sim.commands.push(self.faction, command);
        }
        self.running = first..sim.commands.next_sequence(self.faction);
    }

    pub fn collect_outcomes(&mut self, sim: &Sim) {
        let own = (sim.outcomes().iter()).filter(|outcome| {
            outcome.issuer == self.faction && self.running.contains(&outcome.sequence)
        });
        self.outcomes.extend(own.map(|outcome| outcome.refusal.clone()));
    }

    pub fn has_outcomes(&self) -> bool {
        !self.outcomes.is_empty()
    }

    /// One send. A client that is behind is sent nothing, and its changes merge while they wait.
    pub fn send(
        &mut self,
        replicator: &mut Replicator,
        to: &mut Outlet<'_>,
    ) -> Result<(), SendError> {
        let (backlog, tick) = (to.link.backlog(self.peer), to.sim.now().tick());
        let allowance = (to.bytes_per_second / SENDS_PER_SECOND) as isize;
        self.credit = allowance.min(self.credit + allowance);
        self.quiet_sends += 1;
        let is_streaming = self.stage == Stage::Joining || to.is_ending;
        let room = if is_streaming {
            STREAM_WINDOW.saturating_sub(backlog)
        } else if backlog > to.bytes_per_second as usize {
            0
        } else {
            self.credit.max(0) as usize
        };
        if room > 0 {
            self.send_scripts(to)?;
            if is_streaming {
                self.stream(replicator, room, to)?;
            } else {
                // The check goes first, so that the diff has what is left of the budget.
                self.check(replicator, to)?;
                self.send_changes(
                    replicator,
                    (Urgency::ByPriority, self.credit.max(0) as usize),
                    to,
                )?;
            }
        }
        if is_streaming {
            self.credit = 0;
        }
        let is_due = self.told_tick != tick || self.quiet_sends >= SENDS_PER_SECOND;
        if is_due && self.credit >= 0 && self.stage != Stage::Released {
            self.transmit(Delivery::Unreliable, &ToClient::Heartbeat.header(tick), to)?;
        }
        Ok(())
    }

    /// Brings a client that is joining or finishing fully up to date, as fast as its link allows.
    fn stream(
        &mut self,
        replicator: &mut Replicator,
        room: usize,
        to: &mut Outlet<'_>,
    ) -> Result<(), SendError> {
        if std::mem::take(&mut self.has_cache) {
            // This only fills the server's record, which the cache is then mended to match.
            replicator.catch_up(self.feed, to.sim);
            self.checks.distrust();
        }
        if to.is_ending && !std::mem::replace(&mut self.has_begun_ending, true) {
            replicator.compare_all(self.feed, to.sim);
            self.checks.is_current = false;
        }
        self.send_changes(replicator, (Urgency::AllNow, room), to)?;
        if self.checks.is_calm() {
            if replicator.is_behind(self.feed) {
                return Ok(());
            }
            self.announce_up_to_date(to)?;
        }
        if self.stage == Stage::Released { Ok(()) } else { self.check(replicator, to) }
    }

    fn check(&mut self, replicator: &Replicator, to: &mut Outlet<'_>) -> Result<(), SendError> {
        let said = self.checks.next((replicator, self.feed), to.sim.now().tick(), to.is_ending);
        said.map_or(Ok(()), |said| self.say(said, to))
    }

    fn send_changes(
        &mut self,
        replicator: &mut Replicator,
        (urgency, room): (Urgency, usize),
        to: &mut Outlet<'_>,
    ) -> Result<(), SendError> {
        if !self.checks.is_calm() {
            return Ok(());
        }
        if let Some(diff) =
            replicator.write(self.feed, to.sim, urgency, room.saturating_sub(DATAGRAM_OVERHEAD))
        {
            self.checks.is_current = false;
            self.transmit(Delivery::Ordered, diff, to)?;
        }
        replicator.sweep(self.feed, to.sim);
        if self.outcomes.is_empty() {
            return Ok(());
        }
        // Outcomes follow the diff, so results of top priority arrive first, budget allowing.
        let body = write_outcomes(&self.outcomes, to.sim.ruleset());
        self.unanswered -= self.outcomes.drain(..).count();
        self.say((ToClient::Outcomes, body), to)
    }

    pub fn say(&mut self, (kind, body): Said, to: &mut Outlet<'_>) -> Result<(), SendError> {
        self.transmit(Delivery::Ordered, &kind.message(to.sim.now().tick(), &body), to)
    }

    /// Sends reloaded scripts, ahead of any diff that could use their names.
    fn send_scripts(&mut self, to: &mut Outlet<'_>) -> Result<(), SendError> {
        let Some(scripts) = to.sim.ruleset().scripts() else { return Ok(()) };
        let (schema, (revision, names)) = (&to.sim.ruleset().schema, self.scripts);
        let latest = (scripts.revision(), schema.content::<Names>().len());
        if std::mem::replace(&mut self.scripts, latest) == latest {
            return Ok(());
        }
        let message = ToClient::Scripts
            .message(to.sim.now().tick(), &pack(&Scripts::update_for(schema, revision, names)));
        // It is not charged to the budget, or an edit of a large file would hold diffs up for minutes.
        to.link.send(self.peer, Delivery::Ordered, &message)
    }

    fn announce_up_to_date(&mut self, to: &mut Outlet<'_>) -> Result<(), SendError> {
        let tick = to.sim.now().tick();
        if self.stage == Stage::Joining {
            self.stage = Stage::Playing;
            self.transmit(Delivery::Ordered, &ToClient::Synchronised.header(tick), to)?;
        }
        if to.is_ending && self.checks.is_confirmed() {
            self.stage = Stage::Released;
            let digest = to.sim.view(self.faction).hash().0;
            self.transmit(
                Delivery::Ordered,
                &ToClient::Finished.message(tick, digest.as_bytes()),
                to,
            )?;
            to.link.close(self.peer);
        }
        Ok(())
    }

    fn transmit(
        &mut self,
        delivery: Delivery,
        message: &[u8],
        to: &mut Outlet<'_>,
    ) -> Result<(), SendError> {
        self.credit -= (message.len() + DATAGRAM_OVERHEAD) as isize;
        (self.told_tick, self.quiet_sends) = (to.sim.now().tick(), 0);
        match to.link.send(self.peer, delivery, message) {
            Err(SendError::QueueFull) if delivery == Delivery::Unreliable => Ok(()),
            result => result,
        }
    }
}
