//! The server's side of checking one client's view, and of repairing it.

use std::collections::VecDeque;

use super::SENDS_PER_SECOND;
use crate::ecs::DecodeError;
use crate::net::protocol::{CHECKS_KEPT, ToClient};
use crate::net::replication::{RepairExchange, Root, Turn};
use crate::net::{FeedId, Replicator};
use crate::num::Tick;

const TICKS_BETWEEN_CHECKS: u32 = 60;
const SENDS_BETWEEN_CHECKS: u32 = 3 * SENDS_PER_SECOND;
/// How many patches in a row may fail. About one large repair in a hundred fails by chance, so this many in
/// a row means that the client is faulty.
const MAX_FAILURES: u32 = 6;

/// A message's type and body.
pub(super) type Outgoing = (ToClient, Vec<u8>);

#[derive(Default)]
enum State {
    #[default]
    InSync,
    /// The copy is wrong, and the repair waits for the next send that the budget allows.
    Wrong,
    /// The two sides are exchanging digests to find what differs.
    Comparing(Box<RepairExchange>),
    /// A patch has been sent, and the client has not answered it yet.
    Patched,
}

/// What the server has learned from a client's answer to a check.
pub(super) enum Finding {
    /// The client's copy is wrong. This holds the last tick on which the two sides agreed.
    Wrong(Option<Tick>),
    Repaired,
}

#[derive(Default)]
pub(super) struct Checks {
    /// The latest root hashes that were sent. The newest `unanswered` of them have had no answer.
    sent: VecDeque<(Tick, Root)>,
    unanswered: usize,
    agreed: Option<Tick>,
    quiet_sends: u32,
    /// How many sends early the second check comes.
    head_start: u32,
    state: State,
    repairs_begun: u32,
    failures: u32,
    /// Whether a check has been sent since the last diff.
    pub is_current: bool,
}

impl Checks {
    /// Staggers the checks by faction. Clients join together, so their checks would otherwise all fall on
    /// one tick.
    pub fn for_faction(faction: crate::ecs::Faction) -> Self {
        Self { head_start: faction.index() as u32 % SENDS_BETWEEN_CHECKS, ..Self::default() }
    }

    /// Whether no repair is under way. During a repair the client is sent no diffs, so that neither side
    /// changes.
    pub fn is_in_sync(&self) -> bool {
        matches!(self.state, State::InSync)
    }

    /// Whether the client is known to hold all that it has been sent.
    pub fn is_confirmed(&self) -> bool {
        self.is_in_sync() && self.is_current && self.unanswered == 0
    }

    /// Whether enough sends have passed for the next to carry a check.
    pub fn is_due_next(&self) -> bool {
        self.quiet_sends + 1 == SENDS_BETWEEN_CHECKS
    }

    pub fn make_due(&mut self) {
        self.quiet_sends = SENDS_BETWEEN_CHECKS;
    }

    /// Marks the client's copy as wrong. Returns `None` if a repair is already under way.
    pub fn mark_wrong(&mut self) -> Option<Finding> {
        self.is_in_sync().then(|| {
            self.state = State::Wrong;
            Finding::Wrong(self.agreed)
        })
    }

    /// Returns a check if one is due, or the first message of a repair. Call it at each send that has room.
    pub fn next(
        &mut self,
        (replicator, feed): (&mut Replicator, FeedId),
        tick: Tick,
        is_ending: bool,
    ) -> Option<Outgoing> {
        self.quiet_sends += 1;
        let last = self.sent.back().map_or(tick, |it| it.0);
        let is_due = match is_ending {
            true => !self.is_current,
            false => {
                tick - last >= TICKS_BETWEEN_CHECKS
                    || self.quiet_sends >= SENDS_BETWEEN_CHECKS
                    || self.sent.is_empty()
            }
        };
        match self.state {
            State::Wrong => {
                self.repairs_begun = self.repairs_begun.wrapping_add(1);
                let (exchange, turn) = replicator.begin_repair(feed, self.repairs_begun);
                self.state = State::Comparing(exchange.into());
                Some((ToClient::Digests, turn))
            }
            State::InSync if is_due && self.unanswered < CHECKS_KEPT => {
                Some((ToClient::Check, self.note(tick, replicator.root(feed)).to_vec()))
            }
            _ => None,
        }
    }

    fn note(&mut self, tick: Tick, root: Root) -> Root {
        self.sent.drain(..(self.sent.len() + 1).saturating_sub(CHECKS_KEPT));
        self.sent.push_back((tick, root));
        (self.unanswered, self.quiet_sends, self.is_current) =
            (self.unanswered + 1, std::mem::take(&mut self.head_start), true);
        root
    }

    /// Reads the client's root hash for the oldest unanswered check.
    pub fn read_verdict(&mut self, theirs: Root) -> Result<Option<Finding>, DecodeError> {
        let oldest = self.sent.len().checked_sub(self.unanswered).and_then(|it| self.sent.get(it));
        let &(tick, ours) = oldest.ok_or(DecodeError::Invalid("verdict"))?;
        self.unanswered -= 1;
        let is_of_patch = matches!(self.state, State::Patched);
        if theirs == ours {
            (self.agreed, self.failures) = (Some(tick), 0);
            self.state = if is_of_patch { State::InSync } else { std::mem::take(&mut self.state) };
            Ok(is_of_patch.then_some(Finding::Repaired))
        } else if is_of_patch {
            (self.state, self.failures) = (State::Wrong, self.failures + 1);
            (self.failures < MAX_FAILURES)
                .then_some(None)
                .ok_or(DecodeError::Invalid("copy, which no patch mends"))
        } else {
            Ok(self.mark_wrong())
        }
    }

    pub fn read_digests(
        &mut self,
        (replicator, feed): (&mut Replicator, FeedId),
        tick: Tick,
        turn: &[u8],
    ) -> Result<Outgoing, DecodeError> {
        // Every earlier check is answered by now, since both are on the ordered channel.
        let (State::Comparing(exchange), 0) = (&mut self.state, self.unanswered) else {
            return Err(DecodeError::Invalid("message type"));
        };
        Ok(match replicator.take_turn(feed, exchange, turn)? {
            Turn::Digests(turn) => (ToClient::Digests, turn),
            Turn::Patch(patch) => {
                let root = replicator.root(feed);
                self.state = State::Patched;
                (ToClient::Patch, [&self.note(tick, root), &patch[..]].concat())
            }
        })
    }
}
