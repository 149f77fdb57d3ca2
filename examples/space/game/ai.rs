//! An AI that flies to the nearest free planet, or failing that to a star.

use fogline::*;

use super::empire::{Colony, is_free_planet};
use super::flight::{DOCKING_RANGE, whereabouts};
use super::galaxy::{distance, minus};
use super::{Beacon, Body, Build, Colonise, Dock, Helm, Motion, Name, Position, Ship, Star};

pub enum Plan {
    Fly(Helm),
    Dock(Handle<Body>),
    Colonise(Handle<Body>),
    Rest,
}

/// What a ship should do next.
pub fn plan(ship: &Known<'_, Ship>) -> Plan {
    let (view, Some(at), Some(motion)) = (ship.view(), whereabouts(ship), ship.get::<Motion>())
    else {
        return Plan::Rest;
    };
    let planets = view.all::<Body>().filter(is_free_planet);
    let planets = planets.filter_map(|it| Some((it.handle(), it.derived::<Position>()?.0)));
    let target = match planets.min_by_key(|(_, place)| distance(at, *place)) {
        Some((planet, _)) if motion.parent == Some(planet.into()) => return Plan::Colonise(planet),
        Some((planet, place)) if distance(at, place) < (DOCKING_RANGE / 2).into() => {
            return Plan::Dock(planet);
        }
        Some((_, place)) => place,
        None => {
            let stars = Vec::from_iter(view.all::<Star>().filter_map(|it| it.get::<Beacon>()));
            let turn = ship.handle().number() + view.now().tick().0 / 600;
            stars.get(turn as usize % stars.len().max(1)).map_or(at, |it| it.at)
        }
    };
    let ([x, y], [ahead_x, ahead_y], range) =
        (minus(target, at), motion.heading.direction(), distance(at, target));
    let (aside, onward) = (ahead_x * y - ahead_y * x, ahead_x * x + ahead_y * y);
    let is_on_course = onward > Fixed::ZERO && aside.abs() * 4.into() < range;
    let turn = if is_on_course {
        0
    } else if aside < Fixed::ZERO {
        -1
    } else {
        1
    };
    let speed = motion.velocity[0].hypot(motion.velocity[1]);
    Plan::Fly(Helm { thrust: is_on_course && speed * 16.into() < range, turn })
}

pub fn play(view: &View<'_>, orders: &mut Orders<'_>) {
    for ship in view.owned::<Ship>() {
        let (entity, plan, present) = (ship.handle(), plan(&ship), ship.get::<Helm>());
        let input = if let Plan::Fly(helm) = plan { helm } else { Helm::default() };
        if present != view.as_owner(&input) {
            orders.give(Steer { entity, input });
        }
        match plan {
            Plan::Dock(body) => _ = orders.give(Dock { ship: entity, body }),
            Plan::Colonise(body) if orders.give(Colonise { ship: entity }) => {
                orders.give(Name { body, name: format!("Hope {}", view.owned::<Body>().count()) });
            }
            _ => {}
        }
    }
    let yard = view.owned::<Body>().find(|it| it.get::<Colony>().is_some());
    yard.into_iter().for_each(|it| _ = orders.give(Build { yard: it.handle() }));
}
