//! Who sees which ship, who has charted which star, and what ships do to each other.

use std::collections::BTreeMap;

use fogline::*;
use serde::{Deserialize, Serialize};

use super::flight::{Hull, Motion, Ship};
use super::galaxy::{Beacon, Charted, Point, Position, distance, plus};

const DETECTION_RANGE: i32 = 900;
const SIGHT_RANGE: i32 = 300;
const CHARTING_RANGE: i32 = 350;
const WEAPON_RANGE: i32 = 40;

/// Where sensors put a ship. From afar that is wrong by up to 60, always in the same way.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
pub struct Blip {
    #[know(estimate = detected, error = 60, exact = seen)]
    pub x: i32,
    #[know(estimate = detected, error = 60, exact = seen)]
    pub y: i32,
}

/// The level at which each other empire's sensors see the ship.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
pub struct Tracked(BTreeMap<Faction, Level>);

fn sweep(
    mut ships: Query<'_, (&mut Hull, &Motion, &mut Blip, &mut Tracked)>,
    mut stars: Query<'_, (&Beacon, &mut Charted)>,
    orbits: Derivations<'_>,
    mut deferred: Deferred<'_>,
) {
    let locate = |motion: &Motion| {
        let parent = motion.parent.and_then(|it| orbits.get::<Position>(it));
        plus(motion.position, parent.map_or_else(Point::default, |it| it.0))
    };
    let all = Vec::from_iter(
        ships.iter_mut().map(|(_, (hull, motion, ..))| (hull.owner, locate(motion))),
    );
    let within = |centre: Point, range: i32| {
        all.iter()
            .filter(move |(_, at)| distance(*at, centre) <= range.into())
            .map(|(owner, _)| *owner)
    };
    for ((id, (hull, _, blip, tracked)), &(owner, at)) in ships.iter_mut().zip(&all) {
        let foes = |range| within(at, range).filter(move |&it| it != owner);
        let (far, near) = (
            foes(DETECTION_RANGE).map(|it| (it, Level::DETECTED)),
            foes(SIGHT_RANGE).map(|it| (it, Level::SEEN)),
        );
        (*blip, tracked.0) =
            (Blip { x: at[0].floor(), y: at[1].floor() }, far.chain(near).collect());
        hull.armour = hull.armour.saturating_sub(foes(WEAPON_RANGE).count() as u32 * 5);
        if hull.armour == 0 {
            deferred.despawn(id);
        }
    }
    stars
        .iter_mut()
        .for_each(|(_, (beacon, charted))| charted.0.extend(within(beacon.at, CHARTING_RANGE)));
}

fn contacts(world: &Settled<'_>, sight: &mut Sight<'_>) {
    for Change { id, after, .. } in world.values::<Tracked>().changes() {
        let mut grants = sight.of(id);
        after
            .into_iter()
            .flat_map(|it| &it.0)
            .for_each(|(&empire, &level)| _ = grants.grant(level, empire));
    }
}

pub fn install(game: SimBuilder) -> SimBuilder {
    game.component::<Blip>()
        .component::<Tracked>()
        .system(Rate::Daily, sweep)
        .sight(contacts)
        .forget::<Ship>(|ship| {
            ship.memory().is_some_and(|it| ship.view().now().days_since(it.tick()) > 50)
        })
}
