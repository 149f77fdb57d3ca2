//! A game with a little of everything. Its sight is set by hand, through `Radar`.

use std::collections::BTreeMap;

use fogline::*;
use serde::{Deserialize, Serialize};

pub const RED: Faction = Faction::new(0);
pub const BLUE: Faction = Faction::new(1);
pub const GREEN: Faction = Faction::new(2);
pub const SOL: PublicId<Star> = PublicId::new(0);
pub const VEGA: PublicId<Star> = PublicId::new(1);

#[derive(Kind)]
pub struct Star;
#[derive(Kind)]
pub struct Ship;

impl Modified for Ship {
    type Slots = [i32; 2];
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
pub struct Hull {
    #[owner]
    pub owner: Faction,
    pub at: PublicId<Star>,
    #[know(estimate = seen, exact = ally)]
    pub crew: u32,
    #[know(owner)]
    pub fuel: u32,
    #[know(never)]
    pub mutinous: bool,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(seen, remember)]
pub struct Escort(pub Id<Ship>);

#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(detected, remember)]
pub struct Cargo(pub Keyed<u8, u32>);

/// Shown, but not remembered.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
#[know(seen)]
pub struct Heading(pub u16);

/// The rank of the level that each faction has.
#[derive(Component, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[component(Ship)]
pub struct Radar(pub BTreeMap<Faction, u8>);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(Star)]
#[know(public)]
pub struct Beacon {
    pub signal: u32,
    #[know(never)]
    pub secret: u32,
}

pub struct Orbiting;

impl Relation for Orbiting {
    type Via = Hull;
    type To = Star;

    fn targets(hull: &Hull) -> impl IntoIterator<Item = Id<Star>> {
        [hull.at.into()]
    }
}

#[derive(Field, Clone, Debug, PartialEq, thiserror::Error)]
pub enum No {
    #[error("no such ship")]
    NoShip,
    #[error("only {0} fuel")]
    Fuel(u32),
}

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Launch;

impl Command for Launch {
    type Refusal = No;

    fn check(&self, _: &View) -> Result<(), No> {
        Ok(())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        issuer.spawn(world, SOL, (hull(issuer.faction()), Radar::default(), Cargo::default()));
    }
}

#[derive(Command, Clone, Debug, PartialEq)]
pub struct Jump {
    pub ship: Handle<Ship>,
    pub to: PublicId<Star>,
}

impl Command for Jump {
    type Refusal = No;

    fn check(&self, view: &View) -> Result<(), No> {
        match view.get::<Hull>(self.ship).and_then(|hull| hull.fuel) {
            None => Err(No::NoShip),
            Some(fuel @ ..6) => Err(No::Fuel(fuel)),
            Some(_) => Ok(()),
        }
    }

    fn apply(&self, world: &mut World, issuer: &Issuer) {
        let ship = issuer.resolve(world, self.ship).unwrap();
        let hull = world.get_mut::<Hull>(ship).unwrap();
        (hull.at, hull.fuel) = (self.to, hull.fuel - 6);
    }
}

pub fn hull(owner: Faction) -> Hull {
    Hull { owner, at: SOL, crew: 1_000, fuel: 10, mutinous: false }
}

fn radar(world: &Settled, sight: &mut Sight) {
    for change in world.values::<Radar>().changes() {
        let mut grants = sight.of(change.id);
        for (&faction, &rank) in change.after.into_iter().flat_map(|radar| &radar.0) {
            grants.grant(Level::new(rank.min(7)), faction);
        }
    }
}

pub fn game() -> SimBuilder {
    Sim::builder().plugin(toy)
}

pub fn toy(builder: SimBuilder) -> SimBuilder {
    builder
        .seed(1)
        .factions(["red", "blue", "green"])
        .scenario_entities::<Star>(["Sol", "Vega"])
        .known_to_all::<Star>(Level::PUBLIC)
        .component::<Hull>()
        .component::<Escort>()
        .component::<Cargo>()
        .component::<Heading>()
        .component::<Radar>()
        .component::<Beacon>()
        .relation::<Orbiting>()
        .sight(radar)
        .command::<Launch>()
        .command::<Jump>()
        .set_up(|world| _ = world.insert(SOL, Beacon { signal: 0, secret: 0 }))
}

pub fn sim() -> Sim {
    game().build().unwrap()
}

/// Spawns a ship whose key follows from `cause`, and steps.
pub fn launch(sim: &mut Sim, owner: Faction, cause: u64) -> Id<Ship> {
    let ship = sim.world_mut().spawn(cause, "test", (hull(owner), Radar::default()));
    sim.step();
    ship
}

pub fn show(sim: &mut Sim, ship: Id<Ship>, to: Faction, level: Level) {
    sim.world_mut().get_mut::<Radar>(ship).unwrap().0.insert(to, level.rank());
    sim.step();
}

pub fn edit(sim: &mut Sim, ship: Id<Ship>, change: impl FnOnce(&mut Hull)) {
    change(sim.world_mut().get_mut::<Hull>(ship).unwrap());
    sim.step();
}

pub fn handles(view: &View) -> Vec<u32> {
    view.all::<Ship>().map(|ship| ship.handle().number()).collect()
}

#[track_caller]
pub fn only_ship<'a>(view: &View<'a>) -> Known<'a, Ship> {
    assert_eq!(handles(view).len(), 1);
    view.all().next().unwrap()
}

#[track_caller]
pub fn assert_build_error(builder: SimBuilder, expected: &str) {
    let error = builder.build().err().expect("it should not build").to_string();
    assert!(error.contains(expected), "{error:?} does not say {expected:?}");
}

/// Makes a few random changes of every sort to `ships`, which it also adds to and removes from.
pub fn churn(world: &mut World, ships: &mut Vec<Id<Ship>>, dice: &mut Dice) {
    for _ in 0..dice.roll(0..=6) {
        let faction = *dice.pick(&[RED, BLUE, GREEN]).unwrap();
        let Some(&ship) = dice.pick(ships).filter(|_| dice.roll(1..=10) > 1) else {
            ships.push(world.spawn(
                dice.bits(),
                "churn",
                (hull(faction), Radar::default(), Cargo::default()),
            ));
            continue;
        };
        let level = Level::new(dice.roll(1..=5) as u8);
        match dice.roll(0..=13) {
            0 => ships.retain(|&other| other != ship || !world.despawn(ship)),
            1 => _ = world.insert(ship, Escort(*dice.pick(ships).unwrap())),
            2 => _ = world.insert(ship, Heading(dice.below(360) as u16)),
            3 => _ = world.remove::<Heading>(ship),
            4 => world.get_mut::<Cargo>(ship).unwrap().0.insert(
                dice.below(4) as u8,
                dice.below(9) as u32,
                level,
            ),
            5 => _ = world.get_mut::<Cargo>(ship).unwrap().0.remove(&(dice.below(4) as u8)),
            6 => world.get_mut::<Hull>(ship).unwrap().crew = dice.below(3_000) as u32,
            7 => world.get_mut::<Hull>(ship).unwrap().owner = faction,
            // A forged record may have lost the beacon, or have any number in it.
            8 => world
                .get_mut::<Beacon>(SOL)
                .into_iter()
                .for_each(|it| it.signal = it.signal.wrapping_add(1)),
            9 | 10 => _ = world.get_mut::<Radar>(ship).unwrap().0.remove(&faction),
            _ => _ = world.get_mut::<Radar>(ship).unwrap().0.insert(faction, level.rank()),
        }
    }
}

pub fn dice(seed: u64) -> Dice {
    Seed::from(seed).dice(Tick(0), "test", 0_u64)
}

pub fn forget_after_five_days(ship: &Known<Ship>) -> bool {
    ship.view().now().days_since(ship.memory().unwrap().tick()) > 5
}
