//! What a replica is sent: a snapshot, and then every step.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::ServerOptions;
use super::accounts::Accounts;
use super::checks::Finding;
use super::inbox::Inbox;
use super::session::{SendContext, Stage};
use crate::ecs::DecodeError;
use crate::net::SendError;
use crate::net::protocol::ToClient;
use crate::num::Tick;
use crate::sim::{Leader, SaveError, Sim, Task};

const SNAPSHOT_PIECE: usize = 16 * 1024;
/// The shortest time between snapshots. All replicas that need one within this time share it.
const TIME_BETWEEN_SNAPSHOTS: Duration = Duration::from_millis(500);
const TIME_BETWEEN_HASHES: Duration = Duration::from_secs(1);
const LAG_THAT_SLOWS: Duration = Duration::from_secs(1);
const LAG_THAT_DROPS: Duration = Duration::from_secs(10);
/// The lag at which a replica that has not caught up yet is dropped. Until then it does not slow the clock.
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(300);
/// A replica is sent away if it diverges this many times, each within `DIVERGENCE_WINDOW` of the last.
const MAX_DIVERGENCES: u32 = 6;
const DIVERGENCE_WINDOW: Duration = Duration::from_secs(10);

/// The data of one send that all replicas share.
#[derive(Default)]
pub(super) struct Batch {
    steps: Option<Arc<[u8]>>,
    /// Whether a snapshot was started in this send. It holds the state at the end of `steps`.
    begins_snapshot: bool,
    /// The latest snapshot that was started, in the send in which it becomes ready.
    snapshot: Option<Result<Vec<u8>, SaveError>>,
    /// The accounts' revision, and what a replica may know of them.
    owners: (u64, Arc<[u8]>),
}

/// Makes each send's [`Batch`].
#[derive(Default)]
pub(super) struct Broadcast {
    /// The source of the steps; `None` while there are no replicas.
    leader: Option<Leader>,
    next_hash: Duration,
    next_snapshot: Duration,
    snapshot: Option<Task<Result<Vec<u8>, SaveError>>>,
    owners: Option<(u64, Arc<[u8]>)>,
}

impl Broadcast {
    pub fn next<'r>(
        &mut self,
        (sim, accounts, options): (&mut Sim, &Accounts, &ServerOptions),
        replicas: impl Iterator<Item = &'r ReplicaFeed>,
        (now, is_ending): (Duration, bool),
    ) -> Batch {
        let needs = replicas.map(|it| matches!(it.state, State::Empty | State::Diverged));
        let Some(is_wanted) = needs.reduce(|a, b| a || b) else {
            self.leader = None;
            self.snapshot.take_if(|it| it.is_finished());
            return Batch::default();
        };
        let is_due = |next: &mut Duration, interval| {
            (now >= *next).then(|| *next = now + interval).is_some()
        };
        let ends_in_hash = is_due(&mut self.next_hash, TIME_BETWEEN_HASHES) || is_ending;
        let steps = self.leader.get_or_insert_with(|| Leader::new(sim)).batch(sim, ends_in_hash);
        let begins_snapshot = is_wanted
            && self.snapshot.is_none()
            && is_due(&mut self.next_snapshot, TIME_BETWEEN_SNAPSHOTS);
        if begins_snapshot {
            let (is_inline, snapshot) = (options.quick_passwords || sim.is_small(), sim.snapshot());
            self.snapshot = Some(Task::start(is_inline, || Leader::pack(snapshot)));
        }
        let ready = self.snapshot.take_if(|it| it.is_finished());
        let snapshot = ready.map(|it| it.wait().unwrap_or_else(|error| Err(error.into())));
        if let Some(Err(error)) = &snapshot {
            tracing::error!("no snapshot can be made: {error}");
        }
        self.owners.take_if(|it| it.0 != accounts.revision());
        let owners =
            self.owners.get_or_insert_with(|| (accounts.revision(), accounts.for_replica().into()));
        Batch { steps: steps.map(Into::into), begins_snapshot, snapshot, owners: owners.clone() }
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
enum State {
    #[default]
    Empty,
    /// A snapshot of this tick is being packed for the replica. The steps since then wait here.
    Packing(Tick, Vec<(Tick, Arc<[u8]>)>),
    /// The replica has been sent a snapshot, and has not answered yet.
    Loading,
    Following,
    /// The replica has diverged. It is still sent steps, so that its dump and the next snapshot are of the
    /// same step.
    Diverged,
}

#[derive(Default)]
pub(super) struct ReplicaFeed {
    pub stage: Stage,
    state: State,
    /// When each unanswered message was sent, and whether it is a snapshot.
    unanswered: VecDeque<(Duration, bool)>,
    has_caught_up: bool,
    has_last_steps: bool,
    /// The latest turn that the replica has been told of.
    whole_turn: Option<Tick>,
    /// The revision of the accounts that the replica was last sent.
    owners: Option<u64>,
    /// When the replica last diverged, and how many times in a row it has.
    divergences: (Duration, u32),
}

impl ReplicaFeed {
    pub fn lag(&self, now: Duration) -> Duration {
        self.unanswered.front().map_or(Duration::ZERO, |it| now.saturating_sub(it.0))
    }

    pub fn holds_clock_back(&self, now: Duration) -> bool {
        self.has_caught_up && self.lag(now) > LAG_THAT_SLOWS
    }

    pub fn is_too_late(&self, now: Duration) -> bool {
        self.lag(now) > if self.has_caught_up { LAG_THAT_DROPS } else { TIME_TO_CATCH_UP }
    }

    /// Whether the replica has been sent every step so far.
    pub fn has_every_step(&self) -> bool {
        !matches!(self.state, State::Empty | State::Packing(..))
    }

    pub fn is_unstable(&self) -> bool {
        self.divergences.1 >= MAX_DIVERGENCES
    }

    /// Reads the replica's answer to its oldest unanswered message.
    pub fn read_answer(
        &mut self,
        agrees: bool,
        now: Duration,
    ) -> Result<Option<Finding>, DecodeError> {
        let (sent, is_snapshot) =
            self.unanswered.pop_front().ok_or(DecodeError::Invalid("answer"))?;
        if is_snapshot {
            self.state = State::Following;
            return Ok(Some(Finding::Repaired));
        } else if self.state != State::Following {
            return Ok(None);
        }
        self.has_caught_up |= now < sent + LAG_THAT_SLOWS;
        Ok((!agrees).then(|| {
            let (last, count) = self.divergences;
            self.divergences = (now, if now < last + DIVERGENCE_WINDOW { count + 1 } else { 1 });
            (self.state, self.has_caught_up) = (State::Diverged, false);
            Finding::Wrong(None)
        }))
    }

    pub fn send(
        &mut self,
        batch: &Batch,
        inbox: &mut Inbox,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        let tick = to.sim.now().tick();
        match (&mut self.state, &batch.steps) {
            (State::Empty, _) | (_, None) => {}
            _ if self.has_last_steps => {}
            (State::Packing(_, waiting), Some(steps)) => waiting.push((tick, steps.clone())),
            (_, Some(steps)) => self.send_steps(tick, steps, to)?,
        }
        self.has_last_steps |= to.is_ending && self.state != State::Empty;
        if batch.begins_snapshot && matches!(self.state, State::Empty | State::Diverged) {
            self.state = State::Packing(tick, Vec::new());
        }
        if let (State::Packing(..), Some(snapshot)) = (&self.state, &batch.snapshot) {
            self.send_snapshot(snapshot.as_deref().ok(), to)?;
        }
        if !self.has_every_step() {
            return Ok(());
        }
        to.take_answers(inbox).map_or(Ok(()), |it| to.send(ToClient::Outcomes, &it))?;
        if self.owners.replace(batch.owners.0) != Some(batch.owners.0) {
            to.send_ahead(ToClient::Owners, &batch.owners.1)?;
        }
        if self.state == State::Following && self.stage == Stage::Joining {
            self.stage = Stage::Playing;
            to.send(ToClient::Synchronised, &[])?;
        }
        if to.has_turns
            && self.stage == Stage::Playing
            && self.whole_turn.replace(tick) != Some(tick)
        {
            to.send(ToClient::TurnArrived, &[])?;
        }
        if self.state == State::Following && self.has_last_steps && self.unanswered.is_empty() {
            self.stage = to.release(to.sim.hash().0.as_bytes())?;
        }
        Ok(())
    }

    fn send_steps(
        &mut self,
        tick: Tick,
        steps: &[u8],
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        self.unanswered.push_back((to.now, false));
        to.connections.send_ahead(to.peer, &ToClient::Steps.message(tick, steps))
    }

    /// Sends a snapshot, and then the steps since. If packing has failed, the replica waits for the next
    /// snapshot.
    fn send_snapshot(
        &mut self,
        snapshot: Option<&[u8]>,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        let (State::Packing(tick, waiting), Some(snapshot)) =
            (std::mem::take(&mut self.state), snapshot)
        else {
            return Ok(());
        };
        let length = (snapshot.len() as u32).to_le_bytes();
        for piece in snapshot.chunks(SNAPSHOT_PIECE) {
            let message = ToClient::Snapshot.message(tick, &[&length, piece].concat());
            to.connections.send_ahead(to.peer, &message)?;
        }
        self.unanswered.push_back((to.now, true));
        (self.state, self.owners) = (State::Loading, None);
        waiting.iter().try_for_each(|(tick, steps)| self.send_steps(*tick, steps, to))
    }
}
