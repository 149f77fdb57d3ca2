//! Links, on the simulated network and on loopback.

mod conditions;
mod conformance;
mod cost;
mod delivery;
mod lifecycle;
mod loopback;
mod pair;
mod promises;
mod steam;
mod strangers;
mod web;
