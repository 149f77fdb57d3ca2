//! What the AI does about proposals, water and the fog.

use fogline::strategy::*;
use fogline::*;

use super::strip::*;

/// What B's AI says to a proposal within one of its turns. `None` is yes.
fn answer(strip: &mut Strip, treaty: Treaty) -> Option<Grounds> {
    strip.order(A, Propose { to: B, treaty }).unwrap();
    strip.0.set_ai(B, true);
    strip.0.run_days(10);
    strip.0.set_ai(B, false);
    assert!(strip.0.world().get::<Offers>(Nation::of(B)).unwrap().from.is_empty());
    strip
        .0
        .view(A)
        .get::<Proposals>(Nation::of(A))
        .unwrap()
        .to
        .get(&B)
        .map(|it| it.declined.unwrap())
}

#[test]
fn it_answers_within_ten_days_and_says_why_not() {
    let mut strip = Strip::new();
    assert_eq!(answer(&mut strip, Treaty::Alliance), None);
    strip.order(A, BreakAlliance { with: B }).unwrap();
    assert_eq!(answer(&mut strip, Treaty::Alliance), Some(Grounds::Distrust));
    assert!(strip.0.view(C).get::<Proposals>(Nation::of(A)).is_none());

    let mut strip = Strip::new();
    [C, D].into_iter().for_each(|it| strip.sign(it, B, Treaty::Alliance));
    assert_eq!(answer(&mut strip, Treaty::Alliance), Some(Grounds::EnoughAllies));

    let mut strip = Strip::new();
    strip.order(A, DeclareWar { on: B }).unwrap();
    assert_eq!(answer(&mut strip, Treaty::Peace), Some(Grounds::TooSoon));
    strip.0.run_days(3 * 365);
    assert_eq!(answer(&mut strip, Treaty::Peace), None);
    assert!(strip.diplomacy(A).wars.is_empty());
}

#[test]
fn it_brings_an_army_home_from_the_sea() {
    let mut strip = Strip::new();
    let army = strip.army(A, 11, 1_000);
    strip.0.set_ai(A, true);
    strip.0.run_days(60);
    assert_eq!(strip.holders(strip.location(A, army) as u32)[0], Some(A));
}

#[test]
fn it_goes_by_sea_to_an_enemy_behind_neutral_land() {
    let mut strip = Strip::new();
    strip.army(A, 2, 5_000);
    strip.order(D, DeclareWar { on: A }).unwrap();
    strip.0.set_ai(A, true);
    let has_landed = |_| {
        strip.0.tick();
        strip.holders(8)[1] == Some(A)
    };
    assert!((0..730).any(has_landed));
}

#[test]
fn on_earth_it_scouts_spies_and_leaves_no_army_resting_at_sea() {
    let mut sim = Strategy::earth().builder().seed(2).build().unwrap();
    let (mut adrift, mut scouts, mut spies, mut sailing) = (Vec::new(), 0, 0, 0);
    for _ in 0..40 {
        sim.run_days(30);
        let world = sim.world();
        let is_sea = |it| world.get::<Holding>(it).is_some_and(|it| it.flags & Holding::SEA != 0);
        let at_sea =
            Vec::from_iter(world.values::<Army>().iter().filter(|it| is_sea(it.1.location)));
        let resting = at_sea.iter().filter(|it| it.1.activity == Activity::Resting);
        let resting = Vec::from_iter(resting.map(|(id, army)| (*id, army.location)));
        assert!(resting.iter().all(|it| !adrift.contains(it)), "{resting:?}");
        (adrift, sailing) = (resting, sailing + at_sea.len());
        spies += world.values::<Spies>().iter().filter(|it| !it.1.until.is_empty()).count();
        let is_round_trip = |id, army: &Army| {
            world
                .get::<March>(id)
                .is_some_and(|it| it.route.len() > 1 && it.route.last() == Some(&army.location))
        };
        scouts +=
            world.values::<Army>().iter().filter(|&(id, army)| is_round_trip(id, army)).count();
    }
    assert!(scouts > 0 && spies > 0 && sailing > 0, "{scouts} {spies} {sailing}");
}
