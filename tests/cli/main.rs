//! The binary, as a script would drive it. Servers listen on loopback and end by themselves.
#![cfg(feature = "cli")]

mod agones;
mod deploy;
#[cfg(unix)]
mod endings;
#[cfg(feature = "viewer")]
mod fuzzing;
mod hosting;
mod map;
mod matches;
mod mods;
mod operation;
#[cfg(feature = "viewer")]
mod page;
mod saves;
mod sidecar;
mod support;
#[cfg(feature = "viewer")]
mod viewer;
