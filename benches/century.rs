//! A hundred years of Earth under the AI, a decade to a line. It fails if the economy or the number of
//! units grows without bound, or if the wars end.

use fogline::strategy::{Colony, Diplomacy, Economy, Strategy, Treasury, Unit, WarDeclared};
use fogline::{Decimal, Game, Sim};

#[derive(Clone, Copy, Debug)]
struct Decade {
    income: i64,
    money: i64,
    development: i64,
    units: i64,
    wars: i64,
}

fn play_decade(sim: &mut Sim) -> Decade {
    let mut wars = 0;
    for _ in 0..3_652 {
        sim.tick();
        wars += sim.events::<WarDeclared>().len() as i64;
    }
    let world = sim.world();
    let means = || world.values::<Treasury>().iter().map(|(_, it)| it);
    let lands =
        world.values::<Economy>().iter().map(|(_, it)| it.tax + it.production + it.manpower);
    Decade {
        income: means().map(|it| it.income).sum::<Decimal>().floor(),
        money: means().map(|it| it.treasury).sum::<Decimal>().floor(),
        development: lands.sum::<Decimal>().floor(),
        units: world.count::<Unit>() as i64,
        wars,
    }
}

fn main() {
    let mut sim = Strategy::earth().builder().seed(1).build().unwrap();
    let decades: [Decade; 10] = std::array::from_fn(|_| {
        let decade = play_decade(&mut sim);
        sim.take_log();
        let world = sim.world();
        let nations = world.values::<Diplomacy>().iter().filter(|(_, it)| it.exists).count();
        let colonies = world.values::<Colony>().iter().count();
        println!("{}: {decade:?}, {nations} nations, {colonies} colonies", sim.now().date());
        decade
    });
    let [first, .., seventh, _, _, last] = decades;
    assert!((first.income / 2..first.income * 3).contains(&last.income), "income ran away");
    assert!(last.development < first.development * 3, "development ran away");
    assert!(decades.iter().all(|it| (0..it.income * 240).contains(&it.money)), "money ran away");
    assert!((last.units - seventh.units).abs() < seventh.units / 4, "units did not level off");
    assert!(decades.iter().all(|it| it.wars >= 10), "the wars ended");
}
