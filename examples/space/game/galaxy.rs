//! Stars, and the bodies that circle them. They come from the match's seed, which no client has.

use std::collections::BTreeSet;

use fogline::*;
use serde::{Deserialize, Serialize};

use super::{EMPIRES, empire};

const STARS: i32 = 8;
const PLANETS: u64 = 5;
const ASTEROIDS: u64 = 500;

pub type Point = [Fixed; 2];

pub fn plus([x, y]: Point, [right, down]: Point) -> Point {
    [x + right, y + down]
}

pub fn minus(point: Point, other: Point) -> Point {
    plus(point, other.map(|it| -it))
}

pub fn distance(from: Point, to: Point) -> Fixed {
    let [x, y] = minus(to, from);
    x.hypot(y)
}

#[derive(Kind)]
pub struct Star;

/// A planet or an asteroid.
#[derive(Kind)]
pub struct Body;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Star)]
#[know(public)]
pub struct Beacon {
    pub at: Point,
}

/// The empires that have been here.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Star)]
pub struct Charted(pub BTreeSet<Faction>);

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Body)]
#[know(seen)]
pub struct Orbit {
    #[know(never)]
    star: Id<Star>,
    centre: [i32; 2],
    #[range(0..=300)]
    radius: u16,
    /// In thousandths of a turn.
    #[range(0..=999)]
    phase: u16,
}

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Body)]
#[know(seen)]
pub struct Surface {
    pub is_planet: bool,
    #[know(owner)]
    pub richness: u32,
}

/// Where a body is. It changes on every tick, and is never sent.
#[derive(Clone, Copy)]
pub struct Position(pub Point);

impl Derived for Position {
    type From = Orbit;

    fn derive(orbit: &OrbitView, now: Now<'_>) -> Self {
        let (radius, period) = (i32::from(orbit.radius), u32::from(orbit.radius.max(1)) * 30);
        let turns = Fixed::ratio(orbit.phase.into(), 1_000)
            + Fixed::ratio((now.tick().0 % period) as i32, period as i32);
        Self(plus(orbit.centre.map(Fixed::from), turns.direction().map(|it| it * radius.into())))
    }
}

struct Circling;

impl Relation for Circling {
    type Via = Orbit;
    type To = Star;

    fn targets(orbit: &Orbit) -> impl IntoIterator<Item = Id<Star>> {
        [orbit.star]
    }
}

fn generate(world: &mut World) {
    for number in 0..STARS {
        let mut dice = world.dice("star", number as u64);
        let centre = [number % 4, number / 4].map(|it| it * 800 + dice.roll(-80..=80));
        let native = Some(number as usize / 2).filter(|&it| number % 2 == 0 && it < EMPIRES.len());
        let native = native.map(|it| Faction::new(it as u16));
        let beacon = Beacon { at: centre.map(Fixed::from) };
        let star =
            world.spawn(number as u64, "star", (beacon, Charted(native.into_iter().collect())));
        for place in 0..PLANETS + ASTEROIDS {
            let is_planet = place < PLANETS;
            let radius =
                if is_planet { 40 + place as i32 * 35 } else { dice.roll(230..=300) } as u16;
            let orbit = Orbit { star, centre, radius, phase: dice.below(1_000) as u16 };
            let body = world.spawn(
                star,
                "body",
                (orbit, Surface { is_planet, richness: dice.roll(1..=4) as u32 }),
            );
            native.filter(|_| place == 2).into_iter().for_each(|it| empire::found(world, it, body));
        }
    }
}

/// An empire sees all the bodies of a system that it has charted.
fn charts(world: &Settled<'_>, sight: &mut Sight<'_>) {
    for Change { id, after, .. } in world.values::<Charted>().changes() {
        let empires = FactionSet::from_iter(after.into_iter().flat_map(|it| it.0.iter().copied()));
        world
            .related::<Circling>()
            .to(id)
            .for_each(|body| _ = sight.of(body).grant_all(Level::SEEN, &empires));
    }
    for Change { id, after, .. } in world.values::<Orbit>().changes() {
        let charted = after.and_then(|orbit| world.get::<Charted>(orbit.star));
        sight.of(id).grant_all(
            Level::SEEN,
            &charted.into_iter().flat_map(|it| it.0.iter().copied()).collect(),
        );
    }
}

pub fn install(game: SimBuilder) -> SimBuilder {
    game.component::<Beacon>()
        .component::<Charted>()
        .component::<Surface>()
        .relation::<Circling>()
        .known_to_all::<Star>(Level::PUBLIC)
        .sight(charts)
        .set_up(generate)
}
