//! Why a command for scripts is refused.

use fogline_macros::Field;

/// Why an answer, a decision or a switch is refused.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ScriptRefusal {
    /// No such event is open, or no such decision or effect is defined and active.
    #[error("there is no such event, decision or effect")]
    NoSuchThing,
    /// A condition is known not to hold.
    #[error("its conditions are not met")]
    NotAllowed,
    /// The decision was taken or tried too recently.
    #[error("it cannot be tried again yet")]
    TooSoon,
    /// The issuer does not own the entity.
    #[error("it is not yours")]
    NotYours,
    /// The issuer cannot pay the cost.
    #[error("you cannot pay for it")]
    TooDear,
    /// The effect is already on, or already off.
    #[error("that is so already")]
    NoChange,
    /// The entity is waiting for another effect that takes time.
    #[error("something else is under way there")]
    Busy,
}

impl ScriptRefusal {
    /// Returns this refusal as an error unless `holds`.
    pub(super) fn unless(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}
