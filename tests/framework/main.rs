//! The framework, tested through its public API on a small space game.

mod commands;
mod determinism;
mod entities;
mod fog;
mod matches;
mod modifiers;
mod packing;
mod replication;
mod systems;
mod toy;
#[path = "../matches/unbound.rs"]
mod unbound;
mod workload;
