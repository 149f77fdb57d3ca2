//! Keeping one match in lockstep with another, from a snapshot of the leader and the leader's steps since.

use super::error::SaveError;
use super::loading::Loaded;
use super::save::Save;
use super::snapshot::Snapshot;
use super::step_stream::{StepEntry, StepReceiver, Steps};
use crate::commands::Packed;
use crate::ecs::{Faction, SaveProblem, StateHash, from_message_pack};
use crate::num::Tick;
use crate::sim::{Sim, SimBuilder};

const TICKS_BETWEEN_HASHES: u32 = 60;

/// The leading side: a match's steps, in batches.
pub(crate) struct Leader {
    steps: StepReceiver,
    tick: Tick,
}

impl Leader {
    pub fn new(sim: &mut Sim) -> Self {
        Self { steps: sim.step_senders.add(), tick: sim.now().tick() }
    }

    /// The steps since the last call, if there are any.
    pub fn batch(&mut self, sim: &Sim, ends_in_hash: bool) -> Option<Vec<u8>> {
        let is_wanted = |entry: &StepEntry| {
            self.tick = self.tick + u32::from(matches!(entry, StepEntry::Tick(_)));
            match entry {
                StepEntry::Hash(_) => self.tick.0.is_multiple_of(TICKS_BETWEEN_HASHES),
                // It names a file of the host's.
                StepEntry::Recording(_) => false,
                _ => true,
            }
        };
        let mut entries = Vec::from_iter(self.steps.try_iter().filter(is_wanted));
        entries.extend(ends_in_hash.then(|| StepEntry::Hash(sim.hash().0.into())));
        (!entries.is_empty()).then(|| rmp_serde::to_vec(&entries).expect("steps always serialize"))
    }

    /// Packs a snapshot as a save's file, without the accounts or the paths of the host's folders.
    pub fn pack(snapshot: Snapshot) -> Result<Vec<u8>, SaveError> {
        snapshot.into_save()?.with_source_of(None).without_secrets_of_the_host().to_bytes()
    }
}

/// The following side: a match that plays its leader's batches, and can run ahead of them.
pub(crate) struct Follower {
    pub sim: Sim,
    loaded: Loaded,
    /// While the follower has run ahead, the last step that it shares with its leader.
    confirmed: Option<u64>,
}

impl Follower {
    pub fn new(game: SimBuilder, snapshot: &Save) -> Result<Self, SaveError> {
        let (sim, loaded) = game.load_with(snapshot, Steps::default().exact_rules())?;
        match loaded.change {
            Some(change) => Err(SaveProblem::unusable("the host's match", change).into()),
            None => Ok(Self { sim, loaded, confirmed: None }),
        }
    }

    /// Restores a later snapshot without building the game again. Returns `false` if the snapshot is not of
    /// exactly the same game, as after a reload of scripts.
    pub fn restore(&mut self, snapshot: &Save) -> Result<bool, SaveError> {
        self.roll_back();
        let Some(loaded) = Loaded::for_same_game(snapshot, &self.sim)? else { return Ok(false) };
        loaded.restore(&mut self.sim)?;
        self.sim.restart_undo_log();
        self.loaded = loaded;
        Ok(true)
    }

    /// Plays a batch, and gives `compare` the leader's hash and its own wherever the batch has one.
    pub fn play(
        &mut self,
        batch: &[u8],
        mut compare: impl FnMut(Tick, StateHash, StateHash),
    ) -> Result<(), SaveError> {
        self.roll_back();
        let entries: Vec<StepEntry> =
            from_message_pack(batch).map_err(|it| SaveProblem::unusable("the host's steps", it))?;
        for entry in entries {
            match entry {
                StepEntry::Hash(hash) => {
                    compare(self.sim.now().tick(), StateHash(hash.into()), self.sim.hash());
                }
                entry => _ = entry.play(&mut self.sim, &self.loaded)?,
            }
            self.sim.commands.log.clear();
        }
        Ok(())
    }

    /// Predicts by running these commands and then `ticks` ticks. The undo log must reach back that far.
    pub fn run_ahead(&mut self, commands: impl IntoIterator<Item = (Faction, Packed)>, ticks: u32) {
        self.roll_back();
        self.confirmed = Some(self.sim.steps());
        self.sim.take_waiting();
        commands.into_iter().for_each(|(issuer, it)| _ = self.sim.commands.push(issuer, it));
        (0..ticks).for_each(|_| self.sim.run_queued(true));
        if self.sim.commands.has_waiting() {
            self.sim.step();
        }
    }

    /// Undoes any prediction, and returns the match as its leader had it.
    pub fn confirmed(&mut self) -> &Sim {
        self.roll_back();
        &self.sim
    }

    pub fn into_sim(mut self) -> Sim {
        self.roll_back();
        self.sim.take_waiting();
        self.sim
    }

    fn roll_back(&mut self) {
        if let Some(steps) = self.confirmed.take().filter(|&it| it != self.sim.steps()) {
            self.sim.return_to_step(steps);
        }
    }
}
