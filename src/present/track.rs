//! A track: the keyframes, prediction and visual error of one entity that is moving on the screen.

use std::collections::VecDeque;

use crate::visibility::{KindCopy, Priority};

/// A place in a [`Pool`].
pub(super) type PoolSlot = u32;

/// Reusable storage for states of one kind's entities.
pub(super) struct Pool {
    pub states: KindCopy,
    free: Vec<PoolSlot>,
    made: PoolSlot,
}

impl Pool {
    pub fn new(states: KindCopy) -> Self {
        Self { states, free: Vec::new(), made: 0 }
    }

    pub fn store(&mut self, from: &KindCopy, handle: u32) -> PoolSlot {
        let slot = self.free.pop().unwrap_or(self.made);
        self.made = self.made.max(slot + 1);
        self.states.assign(slot, from, handle);
        slot
    }

    pub fn free(&mut self, slots: impl IntoIterator<Item = PoolSlot>) {
        self.free.extend(slots);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Keyframe {
    pub tick: f64,
    pub slot: PoolSlot,
}

/// The part of an entity that is shown as predicted, and so ahead of the rest.
pub(super) struct Overlay {
    /// A mask of the predicted columns. Every bit is set if the entity is predicted to spawn or despawn.
    pub columns: u64,
    /// The predicted states on `tick` and on the tick after it.
    pub slots: [PoolSlot; 2],
    pub tick: f64,
    /// Set once the entity is not predicted any more. The overlay stays until the keyframes reach this tick.
    pub until: Option<f64>,
}

/// The jump between what was on the screen and what an update made of it. It is blended away over time.
pub(super) struct VisualError {
    /// The state at that moment after the update, and the state before it.
    pub slots: [PoolSlot; 2],
    pub since: f64,
}

#[derive(Default)]
pub(super) struct Track {
    /// The keyframes, in order of tick. There is always at least one.
    pub keyframes: VecDeque<Keyframe>,
    pub priority: Priority,
    pub overlay: Option<Overlay>,
    pub error: Option<VisualError>,
    /// What this frame would have shown without its updates and new predictions.
    pub baseline: Option<PoolSlot>,
}

impl Track {
    pub fn last(&self) -> Keyframe {
        *self.keyframes.back().expect("a track starts with a keyframe")
    }

    pub fn slots(&self) -> impl Iterator<Item = PoolSlot> {
        let extra = self
            .overlay
            .iter()
            .flat_map(|it| it.slots)
            .chain(self.error.iter().flat_map(|it| it.slots));
        self.keyframes.iter().map(|key| key.slot).chain(extra).chain(self.baseline)
    }
}
