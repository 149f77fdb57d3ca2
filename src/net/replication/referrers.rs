//! Which of a client's entities refer to which.
//!
//! A reference reads differently when its target is met or lost, though its holder has not changed.
//! This index finds those holders without comparing everything that the client holds.

use std::collections::{BTreeMap, BTreeSet};

use super::format::Place;

#[derive(Default)]
pub(super) struct Referrers {
    targets: BTreeMap<Place, Vec<Place>>,
    /// Target, then holder.
    holders: BTreeSet<(Place, Place)>,
}

/// Stands for the target of every unknown reference to a kind.
pub(super) fn unknown(kind: usize) -> Place {
    Place::new(kind, u32::MAX)
}

impl Referrers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    /// Replaces what is recorded of one entity's references.
    pub fn set(&mut self, holder: Place, targets: &[Place]) {
        if self.targets.get(&holder).map_or(&[][..], |known| known) == targets {
            return;
        }
        for target in self.targets.remove(&holder).into_iter().flatten() {
            self.holders.remove(&(target, holder));
        }
        if !targets.is_empty() {
            self.holders.extend(targets.iter().map(|&target| (target, holder)));
            self.targets.insert(holder, targets.to_vec());
        }
    }

    pub fn of(&self, target: Place) -> impl Iterator<Item = Place> {
        self.holders
            .range((target, Place(0))..=(target, Place(u64::MAX)))
            .map(|&(_, holder)| holder)
    }
}
