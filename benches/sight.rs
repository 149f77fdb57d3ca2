//! Whole ticks with `RadiusSight`, beside a sight system that looks from every unit on every tick. There are 20,000
//! tiles and 2,000 units, of which some move. They take turns on one thread, and must give the same views.

mod reference;

use std::collections::HashMap;

use fogline::radius::{Eye, Hex, Hexes, RadiusSight, Space, Target};
use fogline::*;
use reference::{median, timed};
use serde::{Deserialize, Serialize};

const SIZE: (i16, i16) = (160, 125);
const UNITS: u16 = 2_000;
const FACTIONS: u16 = 8;
const RADIUS: i32 = 2;

#[derive(Kind)]
struct Tile;
#[derive(Kind)]
struct Unit;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Tile)]
#[know(seen, remember)]
struct Land {
    at: Hex,
}

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Unit)]
#[know(seen, remember)]
struct Troop {
    #[owner]
    owner: Faction,
    at: Hex,
}

fn game(percent_moving: u64) -> SimBuilder {
    let fill = |world: &mut World| {
        let hexes = Vec::from_iter(
            (0..SIZE.0).flat_map(|x| (0..SIZE.1).map(move |y| Hex::from_offset(x, y))),
        );
        (0u32..).zip(&hexes).for_each(|(index, &at)| _ = world.spawn(index, "tile", Land { at }));
        for index in 0..UNITS {
            let at = *world.dice("start", index).pick(&hexes).unwrap();
            world.spawn(index, "unit", Troop { owner: Faction::new(index % FACTIONS), at });
        }
    };
    let wander = move |row: &mut Row<Unit>, troop: &mut Troop| {
        let mut dice = row.dice("wander");
        if dice.below(100) < percent_moving {
            troop.at = *dice.pick(&troop.at.neighbours()).unwrap();
        }
    };
    Sim::builder()
        .seed(1)
        .threads(1)
        .factions((0..FACTIONS).map(|it| format!("f{it}")))
        .component::<Land>()
        .component::<Troop>()
        .set_up(fill)
        .system(Rate::Daily, wander)
}

fn look_from_every_unit(world: &Settled<'_>, sight: &mut Sight<'_>) {
    let (mut watchers, mut cells) =
        (HashMap::<u64, u16, foldhash::fast::RandomState>::default(), Vec::new());
    for (_, troop) in world.values::<Troop>().iter() {
        Hexes.cells_within(troop.at, RADIUS.into(), &mut cells);
        cells.drain(..).for_each(|it| *watchers.entry(it).or_default() |= 1 << troop.owner.index());
    }
    let grant = |mut grants: Grants<'_>, at| {
        let bits = watchers.get(&Hexes.cell(at)).copied().unwrap_or(0);
        for faction in (0..FACTIONS).filter(|it| bits >> it & 1 == 1) {
            grants.grant(Level::SEEN, Faction::new(faction));
        }
    };
    world.values::<Land>().iter().for_each(|(id, it)| grant(sight.of(id), it.at));
    world.values::<Troop>().iter().for_each(|(id, it)| grant(sight.of(id), it.at));
}

fn main() {
    for percent in [0, 1, 10, 100] {
        let stock = RadiusSight::new(Hexes)
            .targets::<Tile>(|it| Some(Target::at(it.get::<Land>()?.at)))
            .targets::<Unit>(|it| Some(Target::at(it.get::<Troop>()?.at)))
            .eyes::<Unit>(|it| Some(Eye::at(it.get::<Troop>()?.at, RADIUS)));
        let games = [game(percent).plugin(stock), game(percent).sight(look_from_every_unit)];
        let mut sims = games.map(|it| it.build().unwrap());
        let rounds = Vec::from_iter(
            (0..20).map(|_| sims.each_mut().map(|it| timed(|| it.run_days(5)).1 / 5)),
        );
        let [stock, plain] = sims.each_ref().map(|it| it.view(Faction::new(0)).hash());
        assert_eq!(stock, plain);
        let [stock, plain] = [0, 1].map(|it| median(rounds.iter().map(|all| all[it])));
        let ratio = plain.div_duration_f64(stock);
        println!("{percent}% move: {stock:.2?}, against {plain:.2?}: {ratio:.1} times as fast");
    }
}
