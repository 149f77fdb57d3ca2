//! Frames, prediction, steering, filter chains and deltas; and the space example.

mod carts;
mod deltas;
mod filters;
mod interpolation;
mod measured;
mod prediction;
mod rig;
mod space;
#[allow(unused_imports)]
#[path = "../../examples/space/game/mod.rs"]
mod space_game;
mod steering;
use crate::matches::unbound;
