//! Cities, which are founded in play, grow, and work through their queues.

use std::collections::BTreeSet;

use fogline::radius::Hex;
use fogline::*;
use serde::{Deserialize, Serialize};

use crate::Objection;
use crate::empires::{self, Technology};
use crate::map::{Terrain, Tile, tile_at};
use crate::units::{self, Class, Troop, Unit};

/// What a city gathers towards growth in a turn.
pub const FOOD: Modifier<City> = Modifier::new("food", Decimal::ONE);
/// The work that it does in a turn, besides 1 for each point of its size.
pub const INDUSTRY: Modifier<City> = Modifier::new("industry", Decimal::ONE);
/// The science that it gives in a turn, besides 1 for each point of its size.
pub const SCIENCE: Modifier<City> = Modifier::new("science", Decimal::ZERO);
/// The strength that it adds to its defender's.
pub const DEFENCE: Modifier<City> = Modifier::new("defence", Decimal::from_int(10));
/// How far it sees rangers. Below 0 it sees none.
pub const WATCH: Modifier<City> = Modifier::new("watch", Decimal::from_int(-1));
/// The least distance between cities. Settlers see every city that is nearer.
pub const SPACING: u32 = 3;
/// The most projects in a queue.
pub const QUEUE_LIMIT: usize = 8;
const LARGEST: u8 = 8;

/// A settlement.
#[derive(Kind)]
pub struct City;

impl Modified for City {
    type Slots = [i32; 16];
}

/// What anyone who sees a city knows of it.
#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(City)]
#[know(seen, remember)]
pub struct Town {
    /// Whose it is.
    #[owner]
    pub owner: Faction,
    /// Where it is.
    pub at: Hex,
    /// The tile there.
    pub tile: Id<Tile>,
    /// Its people.
    pub size: u8,
}

/// What only a city's owner knows.
#[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
#[component(City)]
#[know(owner)]
pub struct Works {
    /// Gathered towards the next size.
    pub food: Decimal,
    /// Done towards the first project.
    pub work: Decimal,
    /// What it will make.
    pub queue: Vec<Project>,
    /// What it has built.
    pub buildings: BTreeSet<Building>,
}

/// Something that a city builds once. Each is an effect in `data/common/static_modifiers`.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Building {
    /// It gives food.
    Granary,
    /// It gives science.
    Library,
    /// They give defence.
    Walls,
    /// It sees rangers.
    Watchtower,
}

/// Something that a city makes.
#[derive(Field, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Project {
    /// A unit.
    Train(Class),
    /// A building.
    Build(Building),
}

impl Project {
    /// The work that it takes, and the technology that it needs.
    pub fn terms(self) -> (i32, Option<Technology>) {
        match self {
            Self::Train(Class::Scouts) => (15, None),
            Self::Train(Class::Warriors) => (30, None),
            Self::Train(Class::Settlers) => (60, None),
            Self::Train(Class::Rangers) => (40, Some(Technology::Woodcraft)),
            Self::Build(Building::Granary) => (40, None),
            Self::Build(Building::Library) => (60, Some(Technology::Writing)),
            Self::Build(Building::Walls) => (60, Some(Technology::Bronze)),
            Self::Build(Building::Watchtower) => (40, Some(Technology::Optics)),
        }
    }
}

/// The city on each tile.
pub(crate) struct Site;

impl Relation for Site {
    type Via = Town;
    type To = Tile;

    fn targets(town: &Town) -> impl IntoIterator<Item = Id<Tile>> {
        [town.tile]
    }
}

pub(crate) fn add(game: SimBuilder) -> SimBuilder {
    [FOOD, INDUSTRY, SCIENCE, DEFENCE, WATCH]
        .into_iter()
        .fold(game, SimBuilder::modifier)
        .component::<Town>()
        .component::<Works>()
        .relation::<Site>()
        .system(Rate::Daily, grow)
        .system(Rate::Daily, produce)
        .command::<Found>()
        .command::<SetQueue>()
}

fn grow(_: &mut Row<City>, (town, works, modifiers): (&mut Town, &mut Works, &Modifiers<City>)) {
    let needed = Decimal::from(town.size) * Decimal::from(20);
    if town.size < LARGEST {
        works.food += modifiers.get(FOOD);
    }
    if works.food >= needed {
        (works.food, town.size) = (Decimal::ZERO, town.size.saturating_add(1));
    }
}

fn produce(row: &mut Row<City>, (town, works, modifiers): (&Town, &mut Works, &Modifiers<City>)) {
    let Some(&project) = works.queue.first() else { return };
    works.work += modifiers.get(INDUSTRY) + town.size.into();
    if works.work < project.terms().0.into() {
        return;
    }
    works.work -= project.terms().0.into();
    works.queue.remove(0);
    let city = row.id();
    match project {
        Project::Train(class) => {
            row.spawn(city, "training", Troop::new(town.owner, class, (town.at, town.tile)));
        }
        Project::Build(building) => {
            works.buildings.insert(building);
            row.write(move |world| give_effect(world, city, building, 1));
        }
    }
}

/// Gives the effect that is named after a terrain, building or technology. A mod may have taken it away.
pub(crate) fn give_effect<K: Kind>(
    world: &mut World,
    to: impl Into<Id<K>>,
    of: impl std::fmt::Debug,
    strength: i32,
) {
    let name = format!("{of:?}").to_lowercase();
    _ = world.add_effect(to, Effect::new(&name).strength(strength.into()));
}

/// Gives a city to another empire, with an empty queue.
pub(crate) fn hand_over(world: &mut World, city: Id<City>, to: Faction) {
    world.get_mut::<Town>(city).into_iter().for_each(|it| it.owner = to);
    world.get_mut::<Works>(city).into_iter().for_each(|it| it.queue.clear());
}

/// Turns settlers into a city, whose yields come from the six tiles around it.
#[derive(Command, Clone, Copy, Debug, PartialEq)]
pub struct Found {
    /// The settlers.
    pub unit: Handle<Unit>,
}

impl Command for Found {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let troop = units::own(view, self.unit)?;
        Objection::NotSettlers.unless(troop.class == Class::Settlers)?;
        let mut towns = view.all::<City>().filter_map(|it| it.latest::<Town>());
        Objection::Crowded.unless(towns.all(|it| it.at.distance(troop.at) >= SPACING))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let Some(unit) = issuer.resolve(world, self.unit) else { return };
        let Some(Troop { owner, at, tile, .. }) = world.get(unit) else { return };
        world.despawn(unit);
        let city = issuer.spawn(world, unit, (Town { owner, at, tile, size: 1 }, Works::default()));
        let around = at.neighbours().map(|it| tile_at(world, it).map(|it| it.1));
        for terrain in [Terrain::Water, Terrain::Grass, Terrain::Forest, Terrain::Hills] {
            let count = around.iter().filter(|&&it| it == Some(terrain)).count();
            give_effect(world, city, terrain, count as i32);
        }
    }
}

/// Replaces a city's queue. The work that is done goes towards the new first project.
#[derive(Command, Clone, Debug, PartialEq)]
pub struct SetQueue {
    /// The city.
    pub city: Handle<City>,
    /// What it is to make, in order.
    pub queue: Vec<Project>,
}

impl Command for SetQueue {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let mut buildings = view.get::<Works>(self.city).ok_or(Objection::NotYours)?.buildings;
        Objection::LongQueue.unless(self.queue.len() <= QUEUE_LIMIT)?;
        for &project in &self.queue {
            Objection::NeedsTechnology.unless(empires::knows(view, project.terms().1))?;
            if let Project::Build(building) = project {
                Objection::AlreadyDone.unless(buildings.insert(building))?;
            }
        }
        Ok(())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        if let Some(works) =
            issuer.resolve(world, self.city).and_then(|it| world.get_mut::<Works>(it))
        {
            works.queue.clone_from(&self.queue);
        }
    }
}
