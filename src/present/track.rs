//! What is kept of one entity while it is in motion on the screen.

use std::collections::VecDeque;

use crate::visibility::{KindCopy, Priority};

/// A place in a [`Pool`].
pub(super) type Slot = u32;

/// States of entities of one kind.
pub(super) struct Pool {
    pub states: KindCopy,
    free: Vec<Slot>,
    made: Slot,
}

impl Pool {
    pub fn new(states: KindCopy) -> Self {
        Self { states, free: Vec::new(), made: 0 }
    }

    pub fn keep(&mut self, from: &KindCopy, handle: u32) -> Slot {
        let slot = self.free.pop().unwrap_or(self.made);
        self.made = self.made.max(slot + 1);
        self.states.assign(slot, from, handle);
        slot
    }

    pub fn free(&mut self, slots: impl IntoIterator<Item = Slot>) {
        self.free.extend(slots);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Keyframe {
    pub tick: f64,
    pub slot: Slot,
}

/// The part of an entity that is shown as predicted, and so ahead of the rest.
pub(super) struct Lead {
    /// All of them if it is predicted to come or go.
    pub columns: u64,
    /// As of `tick`, and of the one after.
    pub slots: [Slot; 2],
    pub tick: f64,
    /// Once nothing is predicted of it, it still leads until the keyframes have caught up with this.
    pub until: Option<f64>,
}

/// What was on the screen when news came, and is blended away.
pub(super) struct Error {
    /// What the news made of that moment, and what had been made of it.
    pub slots: [Slot; 2],
    pub since: f64,
}

#[derive(Default)]
pub(super) struct Track {
    /// Never empty, and in order of tick.
    pub keys: VecDeque<Keyframe>,
    pub priority: Priority,
    pub lead: Option<Lead>,
    pub error: Option<Error>,
    /// What this frame would have shown without its news.
    pub undisturbed: Option<Slot>,
}

impl Track {
    pub fn last(&self) -> Keyframe {
        *self.keys.back().expect("a track starts with a keyframe")
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let extra = self
            .lead
            .iter()
            .flat_map(|it| it.slots)
            .chain(self.error.iter().flat_map(|it| it.slots));
        self.keys.iter().map(|key| key.slot).chain(extra).chain(self.undisturbed)
    }
}
