//! Deterministic strategy simulations in which players know different things.
//!
//! A game is [`Component`]s on entities of some [`Kind`], plain functions as
//! [systems](IntoSystem), and [`Command`]s. A [`SimBuilder`] joins them into a [`Sim`], which keeps
//! a [`View`] for each [`Faction`]. A [`net::Server`] sends each player its view and nothing else.
//!
//! ```
//! use fogline::Sim;
//! use fogline::strategy::{DeclareWar, Diplomacy, Nation, Strategy};
//!
//! let mut sim = Sim::builder().plugin(&Strategy::earth()).seed(1).build()?;
//! let [france, spain] = ["FRA", "ESP"].map(|tag| sim.faction(tag).unwrap());
//! sim.submit(france, DeclareWar { on: spain })?;
//! sim.run_days(10);
//!
//! let diplomacy = sim.view(spain).get::<Diplomacy>(Nation::of(spain)).unwrap();
//! assert!(diplomacy.wars.contains_key(&france));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Hold state, and say who may know it | [`Component`], [`Field`], [`Keyed`], [`Relation`] |
//! | Change it over time | [`IntoSystem`], [`Row`], [`Rate`], [`Event`] |
//! | Let players and an AI act | [`Command`], [`Orders`] |
//! | Set a match up, and end it | [`Setting`], [`SimBuilder::generate`], [`Entities::create_faction`], [`Entities::end_match`] |
//! | Raise and lower numbers | [`Modifier`], [`Effect`] |
//! | Decide who sees what | [`radius`], [`Sight`], [`Known`], [`Memory`], [`PerFaction`], [`Derived`], [`World::report`] |
//! | Let modders change the game | [`script`], [`Watcher`] |
//! | Stop, resume, replay and rewind | [`Save`], [`Replay`], [`StateFolder`], [`Sim::submit_late`] |
//! | Draw it smoothly, and make it feel immediate | [`present`], [`Prediction`], [`Steering`], [`Filter`], [`Diffable`] |
//! | Host, join and test a match | [`net`], [`testing`] |
//! | Look into a match from a program of your own | [`Sim::query`], [`Sim::fork`] |
//! | Add another scripting language | [`Extension`] |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `script` | [`script`]: mods in Paradox script |
//! | `testing` | [`testing`]: the leak and determinism checks, and a simulated network |
//! | `strategy` | [`strategy`]: the starter game and its Earth. It brings `script` |
//! | `cli` | `cli`: the command line for any game. It brings `script` and `testing` |
//! | `viewer` | The starter game's page. It brings `cli` and `strategy`, and is the default |
//! | `websocket` | `web`: players in a browser, and `serve --web` |
//! | `steam` | `net::steam`, with `Steam::new`, which links Valve's library. `testing` brings the module without it |

// Some of the core's private items serve only the layers that features add.
#![cfg_attr(not(feature = "viewer"), allow(dead_code, unused_imports))]

// The derives name this crate, and are used inside it too.
extern crate self as fogline;

#[cfg(feature = "cli")]
pub mod cli;
mod commands;
mod ecs;
#[cfg(any(feature = "cli", all(feature = "websocket", not(target_family = "wasm"))))]
mod http;
mod modifiers;
pub mod net;
mod num;
pub mod present;
#[cfg(feature = "script")]
pub mod script;
mod sim;
#[cfg(feature = "strategy")]
pub mod strategy;
mod systems;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(feature = "viewer")]
mod viewer;
mod visibility;
#[cfg(feature = "websocket")]
pub mod web;

pub use commands::{
    Command, CommandId, Issuer, Logged, MatchRefusal, Orders, Outcome, Pose, Prediction, Refusal,
    Steer, SteerRefusal, Steering, SubmitError,
};
pub use ecs::{
    BuildError, Bundle, Change, Component, DecodeError, Derived, Diffable, Entities, Estimate,
    Faction, FactionError, FactionSet, FactionStatus, Field, FieldOf, Global, Handle, Id, Identity,
    Keyed, KeyedView, Kind, Level, MatchResult, Opaque, Owned, PerFaction, Pooled, PublicId,
    Quantity, Reference, Related, Relation, SaveProblem, Setting, SettingError, SettingText,
    Settings, Settled, StateHash, Timing, Values, Work,
};
pub use fogline_macros::{Command, Component, Event, Field, Kind};
pub use hecs;
pub use modifiers::{
    Contribution, Effect, EffectError, EffectTemplate, Explanation, Modified, Modifier, Modifiers,
    Operation, Scope,
};
pub use num::{
    Calendar, CalendarError, Date, Decimal, Dice, Fixed, Now, ParseDateError, ParseDecimalError,
    Seed, Tick,
};
#[cfg(feature = "script")]
pub use script::Watcher;
pub use sim::{
    ContentCheck, Diagnostic, Extension, Game, GameError, GameSource, MapRequest, Plugin, Record,
    Recorder, Replay, RollbackError, Ruleset, Save, SaveError, SavedExtension, Severity, Sim,
    SimBuilder, Snapshot, StaleCache, StateFolder, SyntheticSize, Views,
};
pub use systems::{
    Content, Deferred, Derivations, Event, Events, IntoSystem, Query, QueryData, Rate, Res, ResMut,
    Rolls, Row, System, SystemParam, World,
};
pub use visibility::{
    Below, Filter, Grants, Interpolated, Known, Memory, Predicted, Priority, Replicated, Sight,
    Stage, View, radius,
};

/// What the derives expand to. It may change in any version.
#[doc(hidden)]
pub mod __derive {
    pub use serde;
    pub use serde_json::Value;

    pub use crate::commands::Named;
    pub use crate::ecs::{
        BitReader, BitWriter, Blur, Codec, Fog, Fogged, Inspect, Interpolate, KeepReference, Lens,
        MaybeFaction, OwnerField, Schema, Shape, Span, Vary, VisitKind, maybe_hidden,
        object_of_fields as object, place_of_field, projection, read_if_changed, see_optional_into,
        write_if_changed,
    };
}

/// For Fogline's own tests. As unit tests, they would have the starter game compiled twice.
#[cfg(feature = "viewer")]
#[doc(hidden)]
pub mod __tests {
    pub use crate::viewer::NewsReader;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/systems.md")]
#[doc = include_str!("../docs/modifiers.md")]
#[doc = include_str!("../docs/presentation.md")]
#[doc = include_str!("../docs/steam.md")]
#[doc = include_str!("../docs/hosting.md")]
#[doc = include_str!("../docs/extensions.md")]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/fog.md")]
#[doc = include_str!("../docs/testing.md")]
struct Manual;
