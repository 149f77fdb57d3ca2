//! The workload on Fogline's public API, with memories on and every entity at top priority.

use fogline::net::{FeedId, Mirror, Replicator};
use fogline::{Component, Faction, Id, Kind, Level, Priority, PublicId, Sim};
use fogline::{SimBuilder, View, World};
use serde::{Deserialize, Serialize};

use super::workload::{Contender, NATIONS, PROVINCES, UNITS, Workload};

#[derive(Kind)]
pub struct Province;
#[derive(Kind)]
pub struct Nation;
#[derive(Kind)]
pub struct Unit;

/// The workload's components, with or without `#[range]`.
pub trait Layout {
    fn register(builder: SimBuilder) -> SimBuilder;
    fn fill(world: &mut World, entity: Entity, values: &[u64]);
    fn set(world: &mut World, entity: Entity, field: usize, value: u64);
    /// The values of every entity that the view knows now.
    fn read(view: &View<'_>) -> Vec<Vec<u64>>;
}

macro_rules! layouts {
    ($($name:ident: $type:ty, on $kind:ident at $level:ident, in $range:expr;)*) => {
        layout!(plain, Plain, $($name($type) $kind $level;)*);
        layout!(ranged, Ranged, $($name($type) $kind $level #[range($range)];)*);
    };
}

macro_rules! layout {
    ($module:ident, $layout:ident, $($name:ident($type:ty) $kind:ident $level:ident $(#[$range:meta])?;)*) => {
        pub struct $layout;

        mod $module {
            use super::*;

            $(
                #[derive(Component, Clone, Default, PartialEq, Serialize, Deserialize)]
                #[component($kind)]
                #[know($level, remember)]
                struct $name($(#[$range])? $type);
            )*

            impl Layout for $layout {
                fn register(builder: SimBuilder) -> SimBuilder {
                    builder$(.component::<$name>())*
                }

                fn fill(world: &mut World, entity: Entity, values: &[u64]) {
                    match entity {
                        Entity::Province(id) => {
                            let held = (Owner::default(), Controller::default(), Development::default());
                            world.insert(id, (held, Unrest::default(), Garrison::default()))
                        }
                        Entity::Nation(id) => world.insert(id, (Treasury(0), Manpower(0))),
                        Entity::Unit(id) => world.insert(id, (Location(0), Strength(0), Morale(0))),
                    };
                    (0..).zip(values).for_each(|(field, &value)| Self::set(world, entity, field, value));
                }

                fn set(world: &mut World, entity: Entity, field: usize, value: u64) {
                    let mut set = || Some(match (entity, field) {
                        (Entity::Province(id), 0) => world.get_mut::<Owner>(id)?.0 = value as _,
                        (Entity::Province(id), 1) => world.get_mut::<Controller>(id)?.0 = value as _,
                        (Entity::Province(id), 5) => world.get_mut::<Unrest>(id)?.0 = value as _,
                        (Entity::Province(id), 6) => world.get_mut::<Garrison>(id)?.0 = value as _,
                        (Entity::Province(id), _) => world.get_mut::<Development>(id)?.0[field - 2] = value as _,
                        (Entity::Nation(id), 0) => world.get_mut::<Treasury>(id)?.0 = value as _,
                        (Entity::Nation(id), _) => world.get_mut::<Manpower>(id)?.0 = value as _,
                        (Entity::Unit(id), 0) => world.get_mut::<Location>(id)?.0 = value as _,
                        (Entity::Unit(id), 1) => world.get_mut::<Strength>(id)?.0 = value as _,
                        (Entity::Unit(id), _) => world.get_mut::<Morale>(id)?.0 = value as _,
                    });
                    set().expect("every entity was filled");
                }

                fn read(view: &View<'_>) -> Vec<Vec<u64>> {
                    let provinces = view.all::<Province>().filter_map(|it| {
                        let [a, b, c] = it.get::<Development>()?.0.map(u64::from);
                        let (owner, controller) = (it.get::<Owner>()?.0, it.get::<Controller>()?.0);
                        let (unrest, garrison) = (it.get::<Unrest>()?.0, it.get::<Garrison>()?.0);
                        Some(vec![owner.into(), controller.into(), a, b, c, unrest as u64, garrison.into()])
                    });
                    let nations = view.all::<Nation>().filter_map(|it| {
                        Some(vec![it.get::<Treasury>()?.0 as u64, it.get::<Manpower>()?.0 as u64])
                    });
                    let units = view.all::<Unit>().filter_map(|it| {
                        let (strength, morale) = (it.get::<Strength>()?.0, it.get::<Morale>()?.0);
                        Some(vec![it.get::<Location>()?.0.into(), strength as u64, morale as u64])
                    });
                    provinces.chain(nations).chain(units).collect()
                }
            }
        }
    };
}

layouts! {
    Owner: u16, on Province at seen, in 0..256;
    Controller: u16, on Province at seen, in 0..256;
    Development: [u8; 3], on Province at seen, in 0..30;
    Unrest: i32, on Province at seen, in 0..100_000;
    Garrison: u16, on Province at seen, in 0..5_000;
    Treasury: i64, on Nation at public, in 0..1_000_000_000;
    Manpower: i32, on Nation at public, in 0..500_000;
    Location: u16, on Unit at seen, in 0..10_000;
    Strength: i32, on Unit at seen, in 0..100_000;
    Morale: i32, on Unit at seen, in 0..100_000;
}

/// Provinces and nations belong to the scenario. Units are spawned, so clients get handles.
#[derive(Clone, Copy)]
pub enum Entity {
    Province(Id<Province>),
    Nation(Id<Nation>),
    Unit(Id<Unit>),
}

pub struct Fogline<L> {
    sim: Sim,
    entities: Vec<Entity>,
    replicator: Replicator,
    clients: Vec<(FeedId, Mirror, Vec<u8>)>,
    layout: std::marker::PhantomData<L>,
}

impl<L: Layout> Contender for Fogline<L> {
    fn new(workload: &Workload) -> Self {
        let names = |count: usize| (0..count).map(|number| number.to_string());
        let builder = L::register(Sim::builder())
            .factions(names(workload.seen.len()))
            .scenario_entities::<Province>(names(PROVINCES.len()))
            .scenario_entities::<Nation>(names(NATIONS.len()))
            .known_to_all::<Nation>(Level::PUBLIC)
            .priority::<Province>(|_| Priority::Top)
            .priority::<Nation>(|_| Priority::Top)
            .priority::<Unit>(|_| Priority::Top);
        let mut sim = builder.seed(1).threads(1).build().expect("the game is valid");

        let world = sim.world_mut();
        let provinces =
            (0..PROVINCES.len() as u32).map(|it| Entity::Province(PublicId::new(it).into()));
        let nations = (0..NATIONS.len() as u32).map(|it| Entity::Nation(PublicId::new(it).into()));
        let units = UNITS.map(|cause| Entity::Unit(world.spawn(cause as u64, "unit", ())));
        let entities: Vec<Entity> = provinces.chain(nations).chain(units).collect();
        entities.iter().zip(&workload.values).for_each(|(&it, values)| L::fill(world, it, values));

        let mut replicator = Replicator::new(&sim);
        let join = |faction| {
            (replicator.add(&sim, faction), Mirror::new(sim.ruleset(), faction), Vec::new())
        };
        let clients = sim.ruleset().factions().map(join).collect();
        let mut this =
            Self { sim, entities, replicator, clients, layout: std::marker::PhantomData };
        for (client, seen) in workload.seen.iter().enumerate() {
            seen.iter().for_each(|&entity| this.set_seen(client, entity, true));
        }
        this
    }

    fn set(&mut self, entity: usize, field: usize, value: u64) {
        L::set(self.sim.world_mut(), self.entities[entity], field, value);
    }

    fn set_seen(&mut self, client: usize, entity: usize, is_seen: bool) {
        let (world, faction) = (self.sim.world_mut(), Faction::new(client as u16));
        let level = if is_seen { Level::SEEN } else { Level::UNKNOWN };
        match self.entities[entity] {
            Entity::Province(id) => world.reveal(id, faction, level),
            Entity::Unit(id) => world.reveal(id, faction, level),
            Entity::Nation(_) => unreachable!("every client sees every nation"),
        };
    }

    fn serve(&mut self) {
        self.sim.tick();
        self.replicator.note_step(&self.sim);
        for (feed, _, message) in &mut self.clients {
            message.extend(self.replicator.diff(*feed, &self.sim, usize::MAX).unwrap_or_default());
        }
    }

    fn deliver(&mut self) -> usize {
        let waiting = self.clients.iter_mut().filter(|(.., message)| !message.is_empty());
        waiting
            .map(|(_, mirror, message)| {
                mirror.apply(message).expect("the diff is valid");
                message.drain(..).count()
            })
            .sum()
    }

    fn verify(&mut self, workload: &Workload) {
        for ((_, mirror, _), seen) in self.clients.iter().zip(&workload.seen) {
            let view = mirror.view();
            assert_eq!(view.hash(), self.sim.view(view.faction()).hash());
            let expected = seen.iter().copied().chain(NATIONS).map(|it| &workload.values[it]);
            let (mut expected, mut held): (Vec<_>, _) = (expected.collect(), L::read(&view));
            expected.sort_unstable();
            held.sort_unstable();
            assert!(held.iter().eq(expected), "a client holds other values than it should see");
        }
    }
}
