//! Which of a client's entities refer to which.
//!
//! A reference reads differently when the faction learns of its target or loses it, though the entity that
//! holds the reference has not changed. This index finds those holders without comparing everything that
//! the client holds.

use std::collections::{BTreeSet, HashMap};

use super::format::NetId;

#[derive(Default)]
pub(super) struct Referrers {
    targets: HashMap<NetId, Vec<NetId>>,
    /// Pairs of a target and an entity that refers to it.
    holders: BTreeSet<(NetId, NetId)>,
}

/// Stands for the target of every unknown reference to a kind.
pub(super) fn unknown(kind: usize) -> NetId {
    NetId::new(kind, u32::MAX)
}

impl Referrers {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.holders.is_empty()
    }

    /// Replaces what is recorded of one entity's references.
    pub fn set(&mut self, holder: NetId, targets: &[NetId]) {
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

    pub fn of(&self, target: NetId) -> impl Iterator<Item = NetId> {
        self.holders
            .range((target, NetId(0))..=(target, NetId(u64::MAX)))
            .map(|&(_, holder)| holder)
    }
}
