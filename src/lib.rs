//! Deterministic strategy simulations in which players know different things.

// The derives name this crate, and are used inside it too.
extern crate self as fogline;

#[cfg(feature = "cli")]
pub mod cli;
mod commands;
mod ecs;
mod modifiers;
pub mod net;
mod num;
pub mod script;
mod sim;
pub mod strategy;
mod systems;
pub mod testing;
mod visibility;

pub use commands::{Command, CommandId, Issuer, Logged, Orders, Outcome, Refusal, SubmitError};
pub use ecs::{
    BuildError, Bundle, Change, Component, DecodeError, Entities, Estimate, Faction, FactionSet,
    Field, Global, Handle, Id, Keyed, Kind, Level, Link, Linked, Owned, PublicId, Quantity,
    Reference, Settled, StateHash, Values,
};
pub use fogline_macros::{Command, Component, Event, Field, Kind};
pub use modifiers::{
    Contribution, Effect, EffectError, EffectTemplate, Explanation, Modified, Modifier, Modifiers,
    Operation, Scope,
};
pub use num::{
    Calendar, CalendarError, Date, Decimal, Dice, Fixed, Now, ParseDateError, ParseDecimalError,
    Seed, Tick,
};
pub use sim::{
    Game, GameError, GameSource, Plugin, Ruleset, Sim, SimBuilder, StaleCache, SyntheticSize,
};
pub use systems::{
    Content, Deferred, Event, Events, IntoSystem, Query, QueryData, Rate, Res, ResMut, Rolls, Row,
    System, SystemParam, World,
};
pub use visibility::{Grants, Known, Memory, Priority, Sight, View};

/// What the derives expand to. It may change in any version.
#[doc(hidden)]
pub mod __derive {
    pub use serde_json::Value;

    pub use crate::commands::Named;
    pub use crate::ecs::{
        BitReader, BitWriter, Fog, KeepReference, Lens, MaybeFaction, OwnerField, Schema, Shape,
        Span, object_of as object, read_if_changed, write_if_changed,
    };
}
