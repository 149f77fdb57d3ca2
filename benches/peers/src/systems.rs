//! The same per-entity systems on Fogline, on bevy_ecs, and as a bare hecs loop.

use std::hint::black_box;
use std::time::Instant;

use bevy::ecs::prelude as bevy_ecs;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};
use fogline::{Kind, PublicId, Rate, Row, Sim, SimBuilder};
use serde::{Deserialize, Serialize};

const ENTITIES: u32 = 15_000;
const TURNS: usize = 60;
const TICKS_A_TURN: u32 = 20;

#[derive(Kind)]
struct Town;

macro_rules! components {
    ($($name:ident { $($field:ident),* })*) => {$(
        #[derive(fogline::Component, Clone, Copy, PartialEq, Serialize, Deserialize)]
        #[component(Town)]
        struct $name { $($field: i64),* }

        impl bevy_ecs::Component for $name {
            const STORAGE_TYPE: bevy::ecs::component::StorageType = bevy::ecs::component::StorageType::Table;
            type Mutability = bevy::ecs::component::Mutable;
        }
    )*};
}

components! {
    Land { fertility, tax }
    People { count }
    Purse { coins }
    Mood { unrest }
}

/// How many towns change on each tick.
#[derive(Clone, Copy, PartialEq)]
enum Changing {
    All,
    OneInFifty,
}

fn town(number: u32, changing: Changing) -> (Land, People, Purse, Mood) {
    let number = i64::from(number);
    if changing == Changing::OneInFifty && number * 7_919 % 15_013 % 50 != 0 {
        // The systems leave such a town as it is.
        let land = Land { fertility: 0, tax: 0 };
        return (land, People { count: 1_000 }, Purse { coins: 0 }, Mood { unrest: 0 });
    }
    let land = Land { fertility: 1_000 + number * 37 % 9_000, tax: number % 30 };
    (land, People { count: 500 + number % 700 }, Purse { coins: 0 }, Mood { unrest: number % 100 })
}

#[inline]
fn grow(land: &Land, people: &mut People) {
    people.count += (land.fertility * 100 - people.count) / 1_000 + 1;
}

#[inline]
fn collect(land: &Land, people: &People, purse: &mut Purse) {
    purse.coins += people.count * land.tax / 100;
}

#[inline]
fn grumble(land: &Land, mood: &mut Mood) {
    mood.unrest = (mood.unrest * 9 / 10 + land.tax).clamp(0, 1_000);
}

fn checksum((people, purse, mood): (&People, &Purse, &Mood)) -> i64 {
    people.count + purse.coins + mood.unrest
}

trait Contender {
    fn tick(&mut self);
    fn checksum(&mut self) -> i64;
}

struct Fogline(Sim);

impl Fogline {
    fn new(threads: usize, all_three: bool, changing: Changing) -> Self {
        let mut builder: SimBuilder = Sim::builder()
            .factions(["one"])
            .scenario_entities::<Town>((0..ENTITIES).map(|it| it.to_string()))
            .component::<Land>()
            .component::<People>()
            .component::<Purse>()
            .component::<Mood>()
            .set_up(move |world| {
                (0..ENTITIES).for_each(|it| _ = world.insert(PublicId::new(it), town(it, changing)))
            })
            .system(Rate::Daily, |_: &mut Row<'_, Town>, (land, people): (&Land, &mut People)| {
                grow(land, people)
            });
        if all_three {
            builder = builder
                .system(Rate::Daily, |_: &mut Row<'_, Town>, it: (&Land, &People, &mut Purse)| {
                    collect(it.0, it.1, it.2)
                })
                .system(Rate::Daily, |_: &mut Row<'_, Town>, it: (&Land, &mut Mood)| {
                    grumble(it.0, it.1)
                });
        }
        Self(builder.seed(1).threads(threads).build().expect("the game is valid"))
    }
}

impl Contender for Fogline {
    fn tick(&mut self) {
        self.0.tick();
    }

    fn checksum(&mut self) -> i64 {
        let world = self.0.world();
        let of = |(id, people)| Some(checksum((people, world.get(id)?, world.get(id)?)));
        world.values::<People>().iter().filter_map(of).sum()
    }
}

/// Marks a row as changed only if it differs, as Fogline does.
#[inline]
fn edit<T: Copy + PartialEq>(mut row: bevy_ecs::Mut<'_, T>, change: impl FnOnce(&mut T)) {
    let mut value = *row;
    change(&mut value);
    bevy_ecs::DetectChangesMut::set_if_neq(&mut row, value);
}

struct Bevy(bevy_ecs::World, bevy_ecs::Schedule);

impl Bevy {
    fn new(is_parallel: bool, changing: Changing) -> Self {
        use bevy_ecs::{IntoScheduleConfigs, Query};
        let (mut world, mut schedule) = (bevy_ecs::World::new(), bevy_ecs::Schedule::default());
        world.spawn_batch((0..ENTITIES).map(|it| town(it, changing)));
        macro_rules! system {
            ($data:ty, $visit:expr) => {
                move |mut rows: Query<'_, '_, $data>| match is_parallel {
                    true => rows.par_iter_mut().for_each($visit),
                    false => rows.iter_mut().for_each($visit),
                }
            };
        }
        if changing == Changing::All {
            let growing = system!((&Land, &mut People), |mut it| grow(it.0, &mut it.1));
            let collecting =
                system!((&Land, &People, &mut Purse), |mut it| collect(it.0, it.1, &mut it.2));
            let grumbling = system!((&Land, &mut Mood), |mut it| grumble(it.0, &mut it.1));
            schedule.add_systems(((growing, collecting).chain(), grumbling));
        } else {
            let growing = system!((&Land, &mut People), |it| edit(it.1, |own| grow(it.0, own)));
            let collecting = system!((&Land, &People, &mut Purse), |it| {
                edit(it.2, |own| collect(it.0, it.1, own))
            });
            let grumbling = system!((&Land, &mut Mood), |it| edit(it.1, |own| grumble(it.0, own)));
            schedule.add_systems(((growing, collecting).chain(), grumbling));
        }
        if !is_parallel {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        Self(world, schedule)
    }
}

impl Contender for Bevy {
    fn tick(&mut self) {
        self.1.run(&mut self.0);
    }

    fn checksum(&mut self) -> i64 {
        self.0.query::<(&People, &Purse, &Mood)>().iter(&self.0).map(checksum).sum()
    }
}

impl Contender for hecs::World {
    fn tick(&mut self) {
        for (land, people) in black_box(self).query_mut::<(&Land, &mut People)>() {
            grow(land, people);
        }
    }

    fn checksum(&mut self) -> i64 {
        self.query_mut::<(&People, &Purse, &Mood)>().into_iter().map(checksum).sum()
    }
}

fn turn(contender: &mut dyn Contender) -> f64 {
    let start = Instant::now();
    (0..TICKS_A_TURN).for_each(|_| contender.tick());
    start.elapsed().as_secs_f64() * 1e6 / f64::from(TICKS_A_TURN)
}

fn compare(name: &str, mut ours: Fogline, peer: &mut dyn Contender) {
    let mut times: [Vec<f64>; 2] = Default::default();
    for _ in 0..TURNS {
        times.iter_mut().zip([turn(&mut ours), turn(peer)]).for_each(|(all, it)| all.push(it));
    }
    assert_eq!(ours.checksum(), peer.checksum());
    let changed = ours.0.world().values::<People>().changed_in_step().len();
    let [ours, theirs] =
        times.map(|mut all| *all.select_nth_unstable_by(TURNS / 2, f64::total_cmp).1);
    println!(
        "{name}, where {changed} towns change: {theirs:.1} µs. A whole tick of Fogline: {ours:.1} µs, or {:.2}",
        ours / theirs,
    );
}

pub fn run() {
    println!("{ENTITIES} entities. Times are medians.");
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(2).build());
    let mut bare = hecs::World::new();
    bare.spawn_batch((0..ENTITIES).map(|it| town(it, Changing::All)));
    compare("one system, a bare hecs loop", Fogline::new(1, false, Changing::All), &mut bare);
    for (threads, changing) in [(1, Changing::All), (1, Changing::OneInFifty), (2, Changing::All)] {
        let (ours, mut theirs) =
            (Fogline::new(threads, true, changing), Bevy::new(threads > 1, changing));
        compare(&format!("three systems, bevy_ecs with {threads} thread(s)"), ours, &mut theirs);
    }
}
