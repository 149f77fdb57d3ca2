//! What a fogged client is sent: its diffs, within its byte budget.

use super::SENDS_PER_SECOND;
use super::budget::Budget;
use super::checks::{Checks, Outgoing};
use super::inbox::Inbox;
use super::session::{SendContext, Stage};
use crate::ecs::Faction;
use crate::net::protocol::{ToClient, pack};
use crate::net::replication::{DiffRequest, Urgency};
use crate::net::{Delivery, FeedId, Replicator, SendError};
use crate::num::Tick;

/// The most bytes that may be in flight to a client that is joining or finishing.
const STREAM_WINDOW: usize = 64 * 1024;
/// What a message is charged for the datagram around it.
const DATAGRAM_OVERHEAD: usize = 28;

/// A link counts as lossy for this many sends after a resend.
const SENDS_OF_LOSS: u32 = 120 * SENDS_PER_SECOND;

/// A send that has begun, and waits for the diffs to be written.
#[derive(Default)]
struct Begun {
    /// Whether the client is joining, finishing or owed a turn, and so is sent all that its link allows.
    is_streaming: bool,
    has_room: bool,
    has_requested_diff: bool,
    /// The outcomes that go with the diff.
    answers: Option<Vec<u8>>,
}

pub(super) struct ViewFeed {
    faction: Faction,
    pub feed: FeedId,
    pub stage: Stage,
    budget: Budget,
    told_tick: Tick,
    /// The latest turn that the client has been sent whole.
    whole_turn: Option<Tick>,
    quiet_sends: u32,
    /// The link's count of resends, and for how many more sends it counts as lossy.
    loss: (u64, u32),
    /// The position of the client's copy of each extension's rules, as `Extension::admit` gives it.
    extensions: Vec<u64>,
    /// Whether the client has a cached view that has not been compared yet.
    has_cache: bool,
    pub checks: Checks,
    /// Whether the client predicts. If so, priorities hold nothing back from a diff that goes with outcomes.
    pub predicts: bool,
    /// Whether the client has mispredicted what it steers. If so, priorities hold nothing back from the next
    /// diff.
    pub owes_correction: bool,
    /// Whether the link is still delivering something large that the budget does not cover, such as a whole
    /// view or edited rules. Until it has, its rate is not capped.
    pub is_in_bulk: bool,
    has_begun_ending: bool,
    begun: Begun,
}

impl ViewFeed {
    pub fn new(faction: Faction, feed: FeedId, extensions: Vec<u64>, has_cache: bool) -> Self {
        Self {
            faction,
            feed,
            stage: Stage::Joining,
            budget: Budget::default(),
            told_tick: Tick(0),
            whole_turn: None,
            quiet_sends: 0,
            loss: (0, 0),
            extensions,
            has_cache,
            checks: Checks::for_faction(faction),
            predicts: false,
            owes_correction: false,
            is_in_bulk: true,
            has_begun_ending: false,
            begun: Begun::default(),
        }
    }

    /// Runs one send as far as requesting its diff. A client that is behind is sent nothing, and its changes
    /// merge while they wait.
    pub fn begin_send(
        &mut self,
        replicator: &mut Replicator,
        inbox: &mut Inbox,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        let backlog = to.connections.backlog(to.peer);
        let link = to.connections.link().stats(to.peer).unwrap_or_default();
        self.budget.begin_send(to.bytes_per_second);
        self.budget.follow_link(link, (!self.is_in_bulk).then_some(to.bytes_per_second));
        self.quiet_sends += 1;
        let sends_left =
            if link.resends > self.loss.0 { SENDS_OF_LOSS } else { self.loss.1.saturating_sub(1) };
        self.loss = (link.resends, sends_left);
        let is_streaming = self.stage == Stage::Joining || to.is_ending || self.owes_turn(to);
        self.is_in_bulk &= backlog > to.bytes_per_second as usize / 10;
        // Diffs alone never queue this much, since they stop at a second's worth.
        self.is_in_bulk |= is_streaming || backlog > 2 * to.bytes_per_second as usize;
        let room = if is_streaming {
            STREAM_WINDOW.saturating_sub(backlog)
        } else if backlog > to.bytes_per_second as usize {
            0
        } else {
            self.budget.room()
        };
        self.begun = Begun { is_streaming, has_room: room > 0, ..Begun::default() };
        if room == 0 {
            return Ok(());
        }
        self.send_extension_updates(to)?;
        let wanted = if is_streaming {
            self.prepare_stream(replicator, to);
            (Urgency::AllNow, room)
        } else {
            // The check goes first, so that the diff has what is left of the budget.
            self.check(replicator, to)?;
            (if to.has_turns { Urgency::AllNow } else { Urgency::ByPriority }, self.budget.room())
        };
        if self.checks.is_in_sync() {
            self.request_diff(replicator, inbox, wanted, to);
        }
        Ok(())
    }

    /// Ends the send, once the replicator has written what was requested.
    pub fn finish_send(
        &mut self,
        replicator: &mut Replicator,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        let Begun { is_streaming, has_room, has_requested_diff, answers } =
            std::mem::take(&mut self.begun);
        let diff = replicator.written(self.feed).filter(|_| has_requested_diff);
        // Outcomes go first. A client that had a command's result and not its outcome would show the result
        // twice.
        let kind = if diff.is_some() { ToClient::EarlyOutcomes } else { ToClient::Outcomes };
        answers.map_or(Ok(()), |body| self.send_message((kind, body), to))?;
        if let Some(diff) = diff {
            self.checks.is_current = false;
            self.transmit(Delivery::Ordered, diff, to)?;
        }
        if is_streaming {
            if has_room {
                self.continue_stream(replicator, to)?;
            }
            self.budget.reset();
        }
        let tick = to.sim.now().tick();
        let is_due = self.told_tick != tick || self.quiet_sends >= SENDS_PER_SECOND;
        // A heartbeat must not announce a tick whose diff is still held.
        let is_held = to.connections.is_holding(to.peer);
        if is_due && !is_held && self.budget.room() > 0 && self.stage != Stage::Released {
            self.transmit(Delivery::Unreliable, &ToClient::Heartbeat.header(tick), to)?;
        }
        Ok(())
    }

    fn owes_turn(&self, to: &SendContext<'_>) -> bool {
        to.has_turns && self.whole_turn != Some(to.sim.now().tick())
    }

    fn prepare_stream(&mut self, replicator: &mut Replicator, to: &SendContext<'_>) {
        if std::mem::take(&mut self.has_cache) {
            // This sends nothing. It fills the server's record, and the cache is then repaired to match.
            replicator.assume_current(self.feed, to.sim);
            self.checks.mark_wrong();
        }
        if to.is_ending && !std::mem::replace(&mut self.has_begun_ending, true) {
            replicator.compare_all(self.feed, to.sim);
            self.checks.is_current = false;
        }
    }

    /// Tells a client that is joining or finishing once it is up to date, and checks its copy.
    fn continue_stream(
        &mut self,
        replicator: &mut Replicator,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        if self.checks.is_in_sync() {
            if replicator.is_behind(self.feed) {
                return Ok(());
            }
            self.announce_up_to_date(replicator, to)?;
        }
        if self.stage == Stage::Released { Ok(()) } else { self.check(replicator, to) }
    }

    fn check(
        &mut self,
        replicator: &mut Replicator,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        let outgoing = self.checks.next((replicator, self.feed), to.sim.now().tick(), to.is_ending);
        outgoing.map_or(Ok(()), |outgoing| self.send_message(outgoing, to))
    }

    fn request_diff(
        &mut self,
        replicator: &mut Replicator,
        inbox: &mut Inbox,
        (urgency, room): (Urgency, usize),
        to: &mut SendContext<'_>,
    ) {
        let answers = to.take_answers(inbox);
        let is_urgent =
            std::mem::take(&mut self.owes_correction) || self.predicts && answers.is_some();
        let request = DiffRequest {
            urgency: if is_urgent { Urgency::AllNow } else { urgency },
            bytes: room.saturating_sub(DATAGRAM_OVERHEAD),
            prepares_root: self.checks.is_due_next(),
            is_lossy: self.loss.1 > 0,
        };
        replicator.request(self.feed, request);
        (self.begun.has_requested_diff, self.begun.answers) = (true, answers);
    }

    pub fn send_message(
        &mut self,
        (kind, body): Outgoing,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        self.transmit(Delivery::Ordered, &kind.message(to.sim.now().tick(), &body), to)
    }

    /// Sends edited rules, ahead of any diff that could depend on them. They are not charged to the budget,
    /// or an edit of a large file would hold diffs up for minutes.
    fn send_extension_updates(&mut self, to: &mut SendContext<'_>) -> Result<(), SendError> {
        let ruleset = to.sim.ruleset();
        for ((name, extension), position) in ruleset.named_extensions().zip(&mut self.extensions) {
            if let Some(update) = extension.update_for(ruleset, position) {
                self.is_in_bulk = true;
                to.send(ToClient::Scripts, &pack(&(name, serde_bytes::Bytes::new(&update))))?;
            }
        }
        Ok(())
    }

    fn announce_up_to_date(
        &mut self,
        replicator: &Replicator,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        let tick = to.sim.now().tick();
        if self.stage == Stage::Joining {
            self.stage = Stage::Playing;
            self.transmit(Delivery::Ordered, &ToClient::Synchronised.header(tick), to)?;
        }
        if self.owes_turn(to) {
            self.whole_turn = Some(tick);
            self.transmit(Delivery::Ordered, &ToClient::TurnArrived.header(tick), to)?;
        }
        if to.is_ending && self.checks.is_confirmed() {
            self.stage = to.release(
                replicator.final_digest(self.feed, to.sim.view(self.faction)).0.as_bytes(),
            )?;
        }
        Ok(())
    }

    fn transmit(
        &mut self,
        delivery: Delivery,
        message: &[u8],
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        self.budget.spend(message.len() + DATAGRAM_OVERHEAD);
        (self.told_tick, self.quiet_sends) = (to.sim.now().tick(), 0);
        match delivery {
            Delivery::Unreliable => match to.connections.send_now(to.peer, delivery, message) {
                Err(SendError::QueueFull) => Ok(()),
                result => result,
            },
            _ => to.connections.send(to.peer, message),
        }
    }
}
