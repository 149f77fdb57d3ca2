//! Sight by radius, for hexes, squares, graphs and free positions. It costs only as much as what moves.
//!
//! An entity can be a [`Target`], which is at a place, and can have [`Eye`]s, which see around a place for its owner.
//! An eye sees each target within its radius whose stealth is no more than its detection.
//!
//! ```
//! use fogline::radius::{Eye, Hex, Hexes, RadiusSight, Target};
//! use fogline::{Component, Faction, Kind, Sim};
//!
//! #[derive(Kind)]
//! struct Ship;
//!
//! #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
//! #[component(Ship)]
//! #[know(seen, remember)]
//! struct Hull { #[owner] owner: Faction, at: Hex, is_submerged: bool }
//!
//! let sight = RadiusSight::new(Hexes)
//!     .targets::<Ship>(|ship| ship.get::<Hull>().map(|it| Target::at(it.at).stealth(it.is_submerged.into())))
//!     .eyes::<Ship>(|ship| Some(Eye::at(ship.get::<Hull>()?.at, 4)))
//!     .eyes::<Ship>(|ship| Some(Eye::at(ship.get::<Hull>()?.at, 1).detection(1)));
//!
//! let (red, blue) = (Faction::new(0), Faction::new(1));
//! let mut sim = Sim::builder().factions(["red", "blue"]).component::<Hull>().plugin(sight).build()?;
//! for (owner, q, is_submerged) in [(red, 0, false), (blue, 3, true)] {
//!     sim.world_mut().spawn(owner, "launch", Hull { owner, at: Hex::new(q, 0), is_submerged });
//! }
//! sim.step();
//! assert_eq!([red, blue].map(|it| sim.view(it).all::<Ship>().count()), [1, 2]);
//! # Ok::<(), fogline::BuildError>(())
//! ```

mod coverage;
mod rules;
mod spaces;

pub use rules::{Eye, Looked, RadiusSight, Target};
pub use spaces::{Graph, Hex, Hexes, Plane, Space, Square, Squares};
