//! Ore, colonies, new ships, and what each empire calls a planet.

use fogline::*;
use serde::{Deserialize, Serialize};

use super::flight::{Helm, Hull, Motion, Ship, own_ship};
use super::galaxy::{Body, Surface};
use super::sensors::{Blip, Tracked};

const SHIP_PRICE: u32 = 100;
const MOST_SHIPS: usize = 6;
const ARMOUR: u32 = 100;

#[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
pub enum No {
    #[error("you have no such ship")]
    Ship,
    #[error("you know of no such place")]
    Body,
    #[error("the ship is too far away")]
    TooFar,
    #[error("the ship is not docked at a free planet")]
    Taken,
    #[error("you have too little ore, or too many ships")]
    Means,
    #[error("a name has 1 to 30 bytes")]
    Name,
}

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
pub struct Stores {
    pub ore: PerFaction<u32>,
}

impl Stores {
    fn change(&mut self, empire: Faction, by: i32) {
        self.ore.insert(empire, self.ore.get(empire).map_or(0, |it| it.saturating_add_signed(by)));
    }
}

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Body)]
#[know(seen)]
pub struct Colony(#[owner] pub Faction);

#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(Body)]
#[know(seen)]
pub struct Names(pub PerFaction<String>);

fn new_ship(owner: Faction, yard: Id<Body>) -> impl Bundle<Ship> {
    let motion = Motion { parent: Some(yard), ..Motion::default() };
    (Hull { owner, armour: ARMOUR }, motion, Helm::default(), Blip::default(), Tracked::default())
}

pub fn found(world: &mut World, empire: Faction, home: Id<Body>) {
    world.insert(home, Colony(empire));
    world.spawn(home, "first ship", new_ship(empire, home));
    world.resource_mut::<Stores>().ore.insert(empire, SHIP_PRICE);
}

/// A colony yields ore, and so does any body at which a ship is docked.
fn harvest(
    colonies: Query<'_, &Colony>,
    ships: Query<'_, (&Hull, &Motion)>,
    surfaces: Query<'_, &Surface>,
    mut stores: ResMut<'_, Stores>,
) {
    let mines = ships.iter().filter_map(|(_, (hull, motion))| Some((motion.parent?, hull.owner)));
    for (body, empire) in colonies.iter().map(|(body, colony)| (body, colony.0)).chain(mines) {
        stores.change(empire, surfaces.get(body).map_or(0, |it| it.richness as i32));
    }
}

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Build {
    pub yard: Handle<Body>,
}

impl Command for Build {
    type Refusal = No;

    fn check(&self, view: &View<'_>) -> Result<(), No> {
        view.get::<Colony>(self.yard).filter(|it| it.0 == view.faction()).ok_or(No::Body)?;
        let ore = view.resource::<Stores>().and_then(|it| it.ore);
        (ore >= Some(SHIP_PRICE) && view.owned::<Ship>().count() < MOST_SHIPS)
            .then_some(())
            .ok_or(No::Means)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let Some(yard) = issuer.resolve(world, self.yard) else { return };
        issuer.spawn(world, yard, new_ship(issuer.faction(), yard));
        world.resource_mut::<Stores>().change(issuer.faction(), -(SHIP_PRICE as i32));
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let Some(ship) = prediction.spawn::<Ship>() else { return };
        prediction.insert(ship, &Hull { owner: prediction.view().faction(), armour: ARMOUR });
        prediction.insert(ship, &Motion::default());
        prediction.edit::<Motion>(ship, |it| it.parent = Some(self.yard.into()));
        prediction.edit::<Stores>(Global::ID, |it| it.ore = it.ore.map(|ore| ore - SHIP_PRICE));
    }
}

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Colonise {
    pub ship: Handle<Ship>,
}

pub fn is_free_planet(body: &Known<'_, Body>) -> bool {
    body.get::<Surface>().is_some_and(|it| it.is_planet) && body.get::<Colony>().is_none()
}

impl Colonise {
    fn planet(&self, view: &View<'_>) -> Result<Handle<Body>, No> {
        let parent = own_ship(view, self.ship)?.get::<Motion>().and_then(|it| it.parent?.handle());
        parent.filter(|&it| view.entity(it).is_some_and(|it| is_free_planet(&it))).ok_or(No::Taken)
    }
}

impl Command for Colonise {
    type Refusal = No;

    fn check(&self, view: &View<'_>) -> Result<(), No> {
        self.planet(view).map(drop)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        if let Some(planet) =
            self.planet(&issuer.view(world)).ok().and_then(|it| issuer.resolve(world, it))
        {
            world.insert(planet, Colony(issuer.faction()));
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        if let Ok(planet) = self.planet(&prediction.view()) {
            prediction.insert(planet, &Colony(prediction.view().faction()));
        }
    }
}

/// Gives a body a name that only the issuer knows.
#[derive(Command, Clone, Debug, PartialEq)]
pub struct Name {
    pub body: Handle<Body>,
    pub name: String,
}

impl Command for Name {
    type Refusal = No;

    fn check(&self, view: &View<'_>) -> Result<(), No> {
        view.get::<Surface>(self.body).ok_or(No::Body)?;
        (1..=30).contains(&self.name.len()).then_some(()).ok_or(No::Name)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let Some(body) = issuer.resolve(world, self.body) else { return };
        let mut names = world.get::<Names>(body).unwrap_or_default();
        names.0.insert(issuer.faction(), self.name.clone());
        world.insert(body, names);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        prediction.set::<Names>(self.body, Some(NamesView(Some(self.name.clone()))));
    }
}

pub fn install(game: SimBuilder) -> SimBuilder {
    game.resource(Stores::default())
        .component::<Colony>()
        .component::<Names>()
        .command::<Build>()
        .command::<Colonise>()
        .command::<Name>()
        .system(Rate::Days(5), harvest)
}
