//! Turns of Frontier with 20,000 tiles and 2,000 units, beside a match of a tenth of that. The AI moves every unit, and
//! the two matches take turns on one thread.

use std::time::{Duration, Instant};

use fogline::radius::Hex;
use fogline::{Faction, Game, GameSource, Id, Sim};
use frontier::Frontier;
use frontier::map::{Land, Terrain, Tile};
use frontier::units::{Class, Troop, Unit};

const TURNS: u32 = 40;
const CLASSES: [Class; 4] = [Class::Scouts, Class::Warriors, Class::Warriors, Class::Rangers];
/// More cities would soon win by science.
const UNITS_PER_SETTLERS: usize = 50;

struct Match {
    sim: Sim,
    units: usize,
    /// From west to east.
    land: Vec<(Hex, Id<Tile>)>,
    raised: usize,
    time: Duration,
}

impl Match {
    fn new((width, height): (i16, i16), units: usize) -> Self {
        let game = Frontier::load(&GameSource::default()).expect("its scripts are built in");
        let builder = game.builder().seed(1).threads(1).set("width", width).set("height", height);
        let sim = builder.build().expect("the settings are in range");
        let tiles = sim.world().values::<Land>();
        let land = tiles.iter().filter(|it| it.1.terrain != Terrain::Water);
        let mut land = Vec::from_iter(land.map(|(tile, it)| (it.at, tile)));
        land.sort_by_key(|it| it.0);
        Self { sim, units, land, raised: 0, time: Duration::ZERO }
    }

    /// Replaces the units that have died. Each empire's are scattered over its own quarter of the map.
    fn reinforce(&mut self) {
        for _ in self.sim.world().count::<Unit>()..self.units {
            self.raised += 1;
            let world = self.sim.world_mut();
            let place =
                world.dice("place", self.raised as u64).below(self.land.len() as u64) as usize;
            let owner = Faction::new((4 * place / self.land.len()) as u16);
            let class = match self.raised % UNITS_PER_SETTLERS {
                0 => Class::Settlers,
                other => CLASSES[other % CLASSES.len()],
            };
            world.spawn(
                self.raised as u64,
                "benchmark",
                Troop::new(owner, class, self.land[place]),
            );
        }
    }

    fn play_turn(&mut self) {
        self.reinforce();
        let start = Instant::now();
        self.sim.tick();
        self.time += start.elapsed();
        assert!(self.sim.result().is_none(), "the match has ended early");
    }
}

fn main() {
    let mut matches = [Match::new((160, 125), 2_000), Match::new((50, 40), 200)];
    (0..TURNS).for_each(|_| matches.iter_mut().for_each(Match::play_turn));
    let [large, small] = matches.map(|it| it.time / TURNS);
    println!("A turn takes {large:.1?} with 20,000 tiles, and {small:.1?} with 2,000");
    println!("Ten times the size takes {:.1} times as long", large.div_duration_f64(small));
}
