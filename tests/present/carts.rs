//! A game of carts on a line, one each for red and blue, which both can see.

use fogline::*;
use serde::{Deserialize, Serialize};

pub const RED: Faction = Faction::new(0);
pub const BLUE: Faction = Faction::new(1);
pub const OWN: PublicId<Cart> = PublicId::new(0);
pub const OTHER: PublicId<Cart> = PublicId::new(1);

#[derive(Kind)]
pub struct Cart;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Cart)]
#[know(seen, remember)]
pub struct Wheels {
    #[owner]
    pub owner: Faction,
    pub x: Fixed,
    pub speed: Fixed,
    pub towing: Option<PublicId<Cart>>,
    pub is_lit: bool,
    #[know(owner)]
    pub secret: u32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Cart)]
#[know(seen)]
pub struct Load(pub u32);

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(Cart)]
#[know(owner)]
pub struct Reins(pub i8);

impl Steering for Reins {
    const REPORT_EVERY: u32 = 5;

    fn advance(&self, cart: Handle<Cart>, prediction: &mut Prediction) {
        prediction
            .edit::<Wheels>(cart, |it| it.x = it.x + it.speed + Fixed::from(i32::from(self.0)));
    }

    fn pose(cart: &Known<Cart>) -> Option<Pose> {
        let position = [cart.get::<Wheels>()?.x, Fixed::ZERO, Fixed::ZERO];
        Some(Pose {
            position,
            extra: Opaque(b"some bytes that never change".into()),
            ..Pose::default()
        })
    }

    fn is_allowed(&self) -> bool {
        self.0.abs() <= 9
    }
}

#[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
#[error("no")]
pub struct No;

/// Adds to a load, up to 100.
#[derive(Command, Clone, Debug, PartialEq)]
pub struct Stow(pub Handle<Cart>, pub u32);

impl Command for Stow {
    type Refusal = No;

    fn check(&self, view: &View) -> Result<(), No> {
        view.get::<Load>(self.0).filter(|it| it.0.saturating_add(self.1) <= 100).map(drop).ok_or(No)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        let cart = issuer.resolve(world, self.0).unwrap();
        world.get_mut::<Load>(cart).unwrap().0 += self.1;
    }

    fn predict(&self, prediction: &mut Prediction) {
        prediction.edit::<Load>(self.0, |it| it.0 = it.0.saturating_add(self.1));
    }
}

/// Makes a cart, unless the first is laden.
#[derive(Command, Clone, Debug, PartialEq)]
pub struct Make;

impl Command for Make {
    type Refusal = No;

    fn check(&self, view: &View) -> Result<(), No> {
        view.get::<Load>(OWN).filter(|it| it.0 == 0).map(drop).ok_or(No)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        issuer.spawn(world, OWN, (wheels(issuer.faction()), Load(0)));
    }

    fn predict(&self, prediction: &mut Prediction) {
        let cart = prediction.spawn::<Cart>().unwrap();
        prediction.insert(cart, &wheels(prediction.view().faction()));
        prediction.insert(cart, &Load(0));
    }
}

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Scrap(pub Handle<Cart>);

impl Command for Scrap {
    type Refusal = No;

    fn check(&self, view: &View) -> Result<(), No> {
        view.entity(self.0).map(drop).ok_or(No)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        let cart = issuer.resolve(world, self.0).unwrap();
        world.despawn(cart);
    }

    fn predict(&self, prediction: &mut Prediction) {
        prediction.despawn(self.0);
    }
}

pub fn wheels(owner: Faction) -> Wheels {
    Wheels { owner, x: Fixed::ZERO, speed: Fixed::ZERO, towing: None, is_lit: false, secret: 7 }
}

pub fn game() -> SimBuilder {
    let roll = |_: &mut Row<Cart>, (wheels, reins): (&mut Wheels, Option<&Reins>)| {
        wheels.x = wheels.x + wheels.speed + Fixed::from(i32::from(reins.map_or(0, |it| it.0)));
    };
    let fill = |world: &mut World| {
        for (cart, owner, watcher) in [(OWN, RED, BLUE), (OTHER, BLUE, RED)] {
            world.insert(cart, (wheels(owner), Load(0)));
            world.reveal(cart, watcher, Level::SEEN);
        }
    };
    Sim::builder()
        .seed(1)
        .threads(1)
        .factions(["red", "blue"])
        .scenario_entities::<Cart>(["own", "other"])
        .component::<Wheels>()
        .component::<Load>()
        .steering::<Reins>()
        .command::<Stow>()
        .command::<Make>()
        .command::<Scrap>()
        .system(Rate::Daily, roll)
        .set_up(fill)
}
