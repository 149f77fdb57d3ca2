//! Links, on the simulated network and on loopback.

mod conditions;
mod cost;
mod delivery;
mod lifecycle;
mod loopback;
mod pair;
mod strangers;
