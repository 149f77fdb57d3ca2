//! What a replica is sent: a snapshot, and then every step.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::attendee::{Attendee, Feed, Outlet, Stage};
use super::checks::Finding;
use super::inbox::Inbox;
use super::{Server, ServerEvent};
use crate::ecs::DecodeError;
use crate::net::protocol::{Farewell, ToClient};
use crate::net::{PeerId, SendError};
use crate::sim::{Leader, Sim};

const SNAPSHOT_PIECE: usize = 16 * 1024;
/// Making one holds the match up, so all who need one by then share it.
const TIME_BETWEEN_SNAPSHOTS: Duration = Duration::from_millis(500);
const TIME_BETWEEN_HASHES: Duration = Duration::from_secs(1);
const LAG_THAT_SLOWS: Duration = Duration::from_secs(1);
const LAG_THAT_DROPS: Duration = Duration::from_secs(10);
/// For one that has yet to catch up, and holds nobody back.
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(300);
/// A replica that diverges this many times, each soon after the last, is sent away.
const MOST_RELAPSES: u32 = 6;
const RELAPSE_TIME: Duration = Duration::from_secs(10);

/// What one send has for every replica.
#[derive(Default)]
pub(super) struct News {
    steps: Option<Vec<u8>>,
    /// As of the end of those steps.
    snapshot: Option<Vec<u8>>,
}

#[derive(Default)]
pub(super) struct Broadcast {
    /// Only while there are replicas.
    leader: Option<Leader>,
    next_hash: Duration,
    next_snapshot: Duration,
}

impl Broadcast {
    pub fn next(
        &mut self,
        sim: &mut Sim,
        attendees: &BTreeMap<PeerId, Attendee>,
        (now, is_ending): (Duration, bool),
    ) -> News {
        let replicas = || attendees.values().filter_map(Attendee::replica);
        if replicas().next().is_none() {
            self.leader = None;
            return News::default();
        }
        let is_due = |next: &mut Duration, interval| {
            (now >= *next).then(|| *next = now + interval).is_some()
        };
        let ends_in_hash = is_due(&mut self.next_hash, TIME_BETWEEN_HASHES) || is_ending;
        let steps = self.leader.get_or_insert_with(|| Leader::new(sim)).batch(sim, ends_in_hash);
        let is_wanted = replicas().any(|it| matches!(it.state, State::Empty | State::Diverged));
        let snapshot = (is_wanted && is_due(&mut self.next_snapshot, TIME_BETWEEN_SNAPSHOTS))
            .then(|| Leader::snapshot(sim));
        let snapshot = snapshot.and_then(|it| {
            it.inspect_err(|error| tracing::error!("no snapshot can be made: {error}")).ok()
        });
        News { steps, snapshot }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Empty,
    /// It has been sent a snapshot, and has yet to answer that.
    Loading,
    Following,
    /// It is still sent steps, so that its dump and the snapshot are of one moment.
    Diverged,
}

#[derive(Default)]
pub(super) struct Replica {
    pub stage: Stage,
    state: State,
    /// When each unanswered message was sent, and whether it is a snapshot.
    unanswered: VecDeque<(Duration, bool)>,
    has_caught_up: bool,
    has_last_steps: bool,
    /// When it last diverged, and how often in a row.
    relapses: (Duration, u32),
}

impl Attendee {
    pub fn replica(&self) -> Option<&Replica> {
        match &self.feed {
            Feed::Replica(replica) => Some(replica),
            Feed::Lobby(_) | Feed::View(_) => None,
        }
    }
}

impl Replica {
    pub fn lag(&self, now: Duration) -> Duration {
        self.unanswered.front().map_or(Duration::ZERO, |it| now.saturating_sub(it.0))
    }

    pub fn holds_clock_back(&self, now: Duration) -> bool {
        self.has_caught_up && self.lag(now) > LAG_THAT_SLOWS
    }

    pub fn is_unstable(&self) -> bool {
        self.relapses.1 >= MOST_RELAPSES
    }

    /// Takes in the answer to the oldest unanswered message.
    pub fn read_answer(
        &mut self,
        agrees: bool,
        now: Duration,
    ) -> Result<Option<Finding>, DecodeError> {
        let (sent, is_snapshot) =
            self.unanswered.pop_front().ok_or(DecodeError::Invalid("answer"))?;
        if is_snapshot {
            self.state = State::Following;
            return Ok(Some(Finding::Mended));
        } else if self.state != State::Following {
            return Ok(None);
        }
        self.has_caught_up |= now < sent + LAG_THAT_SLOWS;
        Ok((!agrees).then(|| {
            let (last, count) = self.relapses;
            self.relapses = (now, if now < last + RELAPSE_TIME { count + 1 } else { 1 });
            (self.state, self.has_caught_up) = (State::Diverged, false);
            Finding::Wrong(None)
        }))
    }

    pub fn send(
        &mut self,
        news: &News,
        inbox: &mut Inbox,
        to: &mut Outlet<'_>,
    ) -> Result<(), SendError> {
        if self.state != State::Empty && !self.has_last_steps {
            if let Some(steps) = &news.steps {
                to.say(ToClient::Steps, steps)?;
                self.unanswered.push_back((to.now, false));
            }
            self.has_last_steps = to.is_ending;
            inbox.take_answers(to.sim).map_or(Ok(()), |it| to.say(ToClient::Outcomes, &it))?;
        }
        if let (State::Empty | State::Diverged, Some(snapshot)) = (self.state, &news.snapshot) {
            let length = (snapshot.len() as u32).to_le_bytes();
            for piece in snapshot.chunks(SNAPSHOT_PIECE) {
                to.say(ToClient::Snapshot, &[&length, piece].concat())?;
            }
            self.unanswered.push_back((to.now, true));
            self.state = State::Loading;
        }
        if self.state == State::Following && self.stage == Stage::Joining {
            self.stage = Stage::Playing;
            to.say(ToClient::Synchronised, &[])?;
        }
        if self.state == State::Following && self.has_last_steps && self.unanswered.is_empty() {
            self.stage = to.release(to.sim.hash().0.as_bytes())?;
        }
        Ok(())
    }
}

impl Server {
    pub(super) fn drop_laggards(&mut self, now: Duration) {
        let is_late = |it: &Replica| {
            it.lag(now) > if it.has_caught_up { LAG_THAT_DROPS } else { TIME_TO_CATCH_UP }
        };
        while let Some((&peer, late)) =
            self.attendees.iter().find(|it| it.1.replica().is_some_and(is_late))
        {
            self.events.push(ServerEvent::Dropped(late.member.clone()));
            self.dismiss(peer, Some(Farewell::ComeBack));
        }
    }
}
