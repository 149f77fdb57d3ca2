//! A game for the guide and the tests: ships on a strait, which see three leagues.

use fogline::radius::{Eye, Hex, Hexes, RadiusSight, Target};
use fogline::{
    Command, Component, Faction, Field, Handle, Issuer, Kind, Prediction, Sim, SimBuilder, View,
    World,
};
use serde::{Deserialize, Serialize};

#[derive(Kind)]
pub struct Ship;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(seen, remember)]
pub struct Hull {
    #[owner]
    pub owner: Faction,
    pub at: i16,
}

pub fn game() -> SimBuilder {
    let sight = RadiusSight::new(Hexes)
        .targets::<Ship>(|ship| Some(Target::at(Hex::new(ship.get::<Hull>()?.at, 0))))
        .eyes::<Ship>(|ship| Some(Eye::at(Hex::new(ship.get::<Hull>()?.at, 0), 3)));
    let launch = |world: &mut World| {
        for (owner, at) in world.factions().zip([0, 10]) {
            world.spawn(owner, "launch", Hull { owner, at });
        }
    };
    Sim::builder()
        .factions(["Ur", "Kish"])
        .component::<Hull>()
        .plugin(sight)
        .set_up(launch)
        .command::<Sail>()
}

#[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
#[error("only your own ships sail, and only from 0 to 12")]
pub struct CannotSail;

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Sail {
    pub ship: Handle<Ship>,
    pub to: i16,
}

impl Command for Sail {
    type Refusal = CannotSail;

    fn check(&self, view: &View<'_>) -> Result<(), CannotSail> {
        let is_own = view.get::<Hull>(self.ship).is_some_and(|it| it.owner == view.faction());
        (is_own && (0..=12).contains(&self.to)).then_some(()).ok_or(CannotSail)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        if let Some(hull) =
            issuer.resolve(world, self.ship).and_then(|it| world.get_mut::<Hull>(it))
        {
            hull.at = self.to;
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        prediction.edit::<Hull>(self.ship, |hull| hull.at = self.to);
    }
}
