//! The game: four empires chart star systems, colonise planets, mine asteroids and fight.

mod ai;
mod empire;
mod flight;
mod galaxy;
mod links;
mod sensors;

pub use ai::{Plan, plan};
pub use empire::{Build, Colonise, Name, Stores};
pub use flight::{Dock, Helm, Motion, Ship};
use fogline::{Calendar, Date, Game, GameError, GameSource, Settled, Sim, SimBuilder};
pub use galaxy::{Beacon, Body, Position, Star, Surface};
pub use sensors::Blip;

const EMPIRES: [&str; 4] = ["Terra", "Vega", "Lyra", "Orion"];

/// What the rules are meant to give away. The audit fails on anything else.
const DISCLOSURES: &str = "
    # Charts and sensors decide who sees what.
    charted.0, orbit.star -> sight charts -> body.knowledge
    tracked.0 -> sight contacts -> ship.knowledge
    # A ship's flight shows its helm, and where the body was that it left.
    helm.thrust, helm.turn, motion.parent, motion.velocity, motion.heading, body, orbit.centre, orbit.radius, orbit.phase \
        -> system fly -> motion.parent, motion.position, motion.velocity, motion.heading
    motion.parent, orbit.centre, orbit.radius, orbit.phase -> command dock -> motion.position
    # Blips and damage show where ships are.
    ship, hull.owner, hull.armour, motion.parent, motion.position, body, orbit.centre, orbit.radius, orbit.phase \
        -> system sweep -> blip.x, blip.y, hull.armour, ship, charted.0, tracked.0
    # A colony shows where a ship had docked, and ore shows how rich a mine is.
    motion.parent -> command colonise -> colony, colony.0
    surface.richness -> system harvest -> stores.ore
";

pub struct Space;

impl Game for Space {
    fn load(source: &GameSource) -> Result<Self, GameError> {
        let is_plain =
            source.scenario.is_none() && source.mods.is_empty() && source.start.is_none();
        is_plain
            .then_some(Self)
            .ok_or("a galaxy comes from its seed alone; give no scenario, mod or start".into())
    }

    fn builder(&self) -> SimBuilder {
        // At the usual ten days a second, that is 30 ticks a second.
        let calendar =
            Calendar::new(Date::new(3000, 1, 1), &[30; 12], 3).expect("it has such a day");
        Sim::builder()
            .factions(EMPIRES)
            .calendar(calendar)
            .plugin(galaxy::install)
            .plugin(flight::install)
            .plugin(sensors::install)
            .plugin(empire::install)
            .plugin(links::install)
            .discloses(DISCLOSURES)
            .ai(4, ai::play)
    }

    fn seats(&self) -> Vec<String> {
        EMPIRES.map(String::from).into()
    }

    fn summary(&self, world: Settled<'_>) -> Vec<(&'static str, u64)> {
        let colonies = world.values::<empire::Colony>().iter().count();
        let counts = [
            ("bodies", world.count::<Body>()),
            ("colonies", colonies),
            ("ships", world.count::<Ship>()),
        ];
        counts.map(|(name, count)| (name, count as u64)).into()
    }
}
