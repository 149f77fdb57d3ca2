//! Faults that Fogline's own tests plant, to show that the leak check and the sweep catch them. A release
//! build has none of this, and nor does one without the `testing` feature.

/// A fault in the framework itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A row's dice go by its slot.
    RollsBySlot,
    /// Handles count the entities that the faction has never seen.
    HandlesFromOneCounter,
    /// A diff names each dirty entity, whether or not it differs.
    DiffsOfUnchangedEntities,
    /// Changes to components mark nothing dirty.
    MissedDirtyBits,
}

#[cfg(all(feature = "testing", debug_assertions))]
thread_local! {
    static PLANTED: std::cell::Cell<Option<Fault>> = const { std::cell::Cell::new(None) };
}

#[cfg(all(feature = "testing", debug_assertions))]
impl Fault {
    /// Plants a fault on this thread, in place of any other.
    pub fn plant(fault: Option<Self>) {
        PLANTED.set(fault);
    }

    #[inline]
    pub(crate) fn is_planted(self) -> bool {
        PLANTED.get() == Some(self)
    }
}

#[cfg(not(all(feature = "testing", debug_assertions)))]
impl Fault {
    #[inline(always)]
    pub(crate) fn is_planted(self) -> bool {
        false
    }
}
