//! Ships: steered with thrust and turn, and docked by a command.

use fogline::*;
use serde::{Deserialize, Serialize};

use super::empire::No;
use super::galaxy::{Body, Point, Position, distance, minus, plus};

pub const DOCKING_RANGE: i32 = 25;

#[derive(Kind)]
pub struct Ship;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
pub struct Hull {
    #[owner]
    pub owner: Faction,
    #[know(estimate = seen, exact = owner)]
    pub armour: u32,
}

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(seen)]
pub struct Motion {
    /// The body to which the ship is docked.
    pub parent: Option<Id<Body>>,
    /// The position, relative to `parent` if the ship is docked.
    pub position: Point,
    pub velocity: Point,
    /// The heading in turns: at least 0, and below 1.
    pub heading: Fixed,
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(owner)]
pub struct Helm {
    pub thrust: bool,
    #[range(-1..=1)]
    pub turn: i8,
}

impl Helm {
    /// One tick of free flight, for the server and the client alike.
    fn fly(self, position: &mut Point, velocity: &mut Point, heading: &mut Fixed) {
        *heading = (*heading + Fixed::ratio(self.turn.into(), 60)).fraction();
        let push = heading.direction().map(|it| it * Fixed::ratio(self.thrust.into(), 4));
        // Division rounds toward zero, so a ship comes to rest and then costs no bytes.
        *velocity = plus(*velocity, push).map(|it| it * 15.into() / 16.into());
        *velocity =
            velocity.map(|it| if it.abs() < Fixed::ratio(1, 256) { Fixed::ZERO } else { it });
        *position = plus(*position, *velocity);
    }
}

/// Moves a ship by one tick. Thrust undocks a docked ship.
fn fly(_: &mut Row<Ship>, (helm, motion): (&Helm, &mut Motion), orbits: &Derivations<'_>) {
    if let Some(parent) = motion.parent.take_if(|_| helm.thrust) {
        motion.position = plus(
            motion.position,
            orbits.get::<Position>(parent).map_or_else(Point::default, |it| it.0),
        );
    }
    helm.fly(&mut motion.position, &mut motion.velocity, &mut motion.heading);
}

impl Steering for Helm {
    fn advance(&self, ship: Handle<Ship>, prediction: &mut Prediction<'_>) {
        let absolute =
            prediction.view().entity(ship).filter(|_| self.thrust).and_then(|it| whereabouts(&it));
        prediction.edit::<Motion>(ship, |motion| {
            if let Some(absolute) = absolute {
                (motion.parent, motion.position) = (None, absolute);
            }
            self.fly(&mut motion.position, &mut motion.velocity, &mut motion.heading);
        });
    }

    fn pose(ship: &Known<'_, Ship>) -> Option<Pose> {
        let MotionView { parent, position, velocity, heading } = ship.get::<Motion>()?;
        let ([position, velocity], zero) =
            ([position, velocity].map(|[x, y]| [x, y, Fixed::ZERO]), Fixed::ZERO);
        let parent = parent.and_then(Reference::handle).map(Handle::number);
        let extra = Opaque(vec![ship.get::<Helm>()?.thrust.into()]);
        Some(Pose { parent, position, velocity, rotation: [heading, zero, zero, zero], extra })
    }

    fn is_allowed(&self) -> bool {
        (-1..=1).contains(&self.turn)
    }
}

/// Where a ship is in the galaxy, if that is known.
pub fn whereabouts(ship: &Known<'_, Ship>) -> Option<Point> {
    let motion = ship.get::<Motion>()?;
    let Some(parent) = motion.parent else { return Some(motion.position) };
    Some(plus(motion.position, ship.view().entity(parent.handle()?)?.derived::<Position>()?.0))
}

pub fn own_ship<'a>(view: &View<'a>, ship: Handle<Ship>) -> Result<Known<'a, Ship>, No> {
    view.entity(ship).filter(|it| it.level() == Level::OWNER).ok_or(No::Ship)
}

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Dock {
    pub ship: Handle<Ship>,
    pub body: Handle<Body>,
}

impl Dock {
    /// Where the ship is, as seen from the body.
    fn offset(&self, view: &View<'_>) -> Result<Point, No> {
        let ship = whereabouts(&own_ship(view, self.ship)?).ok_or(No::Ship)?;
        let body =
            view.entity(self.body).and_then(|it| it.derived::<Position>()).ok_or(No::Body)?;
        (distance(ship, body.0) <= DOCKING_RANGE.into())
            .then(|| minus(ship, body.0))
            .ok_or(No::TooFar)
    }
}

impl Command for Dock {
    type Refusal = No;

    fn check(&self, view: &View<'_>) -> Result<(), No> {
        self.offset(view).map(drop)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let (ship, parent) = (issuer.resolve(world, self.ship), issuer.resolve(world, self.body));
        let (Some(ship), Ok(position)) = (ship, self.offset(&issuer.view(world))) else { return };
        if let Some(motion) = world.get_mut::<Motion>(ship) {
            *motion = Motion { parent, position, velocity: Point::default(), ..*motion };
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let Ok(position) = self.offset(&prediction.view()) else { return };
        prediction.edit::<Motion>(self.ship, |motion| {
            *motion = MotionView {
                parent: Some(self.body.into()),
                position,
                velocity: Point::default(),
                ..*motion
            };
        });
    }
}

pub fn install(game: SimBuilder) -> SimBuilder {
    game.component::<Hull>()
        .component::<Motion>()
        .steering::<Helm>()
        .command::<Dock>()
        .system(Rate::Ticks(1), fly)
        .priority::<Ship>(|ship| {
            if ship.level() >= Level::SEEN { Priority::Top } else { Priority::Normal }
        })
}
