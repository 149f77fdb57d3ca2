//! Faults that this crate's own tests plant, to show that the leak check and the sweep catch them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    RollsBySlot,
    HandlesFromOneCounter,
    DiffsOfUnchangedEntities,
    MissedDirtyBits,
}

#[cfg(test)]
thread_local! {
    pub(crate) static PLANTED: std::cell::Cell<Option<Fault>> = const { std::cell::Cell::new(None) };
}

impl Fault {
    #[cfg(test)]
    pub fn is_planted(self) -> bool {
        PLANTED.get() == Some(self)
    }

    #[cfg(not(test))]
    #[inline(always)]
    pub fn is_planted(self) -> bool {
        false
    }
}
