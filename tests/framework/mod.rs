//! The framework, tested through its public API on a small space game.

mod changes;
mod commands;
mod determinism;
mod embedding;
mod entities;
mod extensions;
mod fog;
mod matches;
mod modifiers;
mod packing;
mod replication;
mod systems;
pub mod toy;
use crate::matches::unbound;
mod workload;
