//! The starter game gives one future, however it is run.

use fogline::script::TakeDecision;
use fogline::strategy::*;
use fogline::testing::{check_determinism, shuffle_storage};
use fogline::*;

fn aveia() -> Strategy {
    let mods = std::env::var_os("FOGLINE_MODS").expect("set FOGLINE_MODS");
    Strategy::new(ScenarioSource::folder(std::path::Path::new(&mods).join("aveia")).load().unwrap())
        .unwrap()
}

/// Submits a command that one of the largest nations might give, wise or not.
fn submit_random(sim: &mut Sim, seats: &[String], dice: &mut Dice) {
    let [nation, other] = [(); 2].map(|()| sim.faction(dice.pick(&seats[..12]).unwrap()).unwrap());
    let view = sim.view(nation);
    let lands = Vec::from_iter(sim.world().owned::<Province>().by(nation).filter_map(Id::public));
    let province = dice.pick(&lands).copied().unwrap_or(ProvinceId::new(0));
    let army = dice
        .pick(&Vec::from_iter(view.owned::<Unit>()))
        .and_then(|it| Some((it.handle(), it.get::<Army>()?)));
    let decision = dice.pick(&view.decisions()).map(|it| it.name);
    match (dice.below(8), army, decision) {
        (0, ..) => sim.submit(nation, DeclareWar { on: other }),
        (1, ..) => sim.submit(nation, CedeProvince { province, to: other }),
        (2, ..) => sim.submit(nation, Spy { on: other }),
        (3, Some((army, _)), _) => sim.submit(nation, Disband { army }),
        (4 | 5, Some((army, seen)), _) => {
            let route = Vec::from_iter(view.content::<Map>().neighbours(seen.location).take(1));
            sim.submit(nation, Move { army, route, queued: false })
        }
        (6, _, Some(decision)) => sim.submit(nation, TakeDecision { decision }),
        _ => sim.submit(nation, Recruit { province, regiments: 1 }),
    }
    .unwrap();
}

/// One instance is plain. The other has threads, shuffled storage, saves and rollbacks.
fn assert_one_future(game: &Strategy) {
    let (seats, varied) = (game.seats(), || game.builder().seed(4).threads(8).undo_log(30));
    let mut sims = [game.builder().seed(4).threads(1).build().unwrap(), varied().build().unwrap()];
    let mut applied = 0;
    for round in 0..100 {
        for sim in &mut sims {
            submit_random(sim, &seats, &mut Seed::from(round).dice(Tick(0), "test", 0_u64));
            sim.tick();
        }
        applied += usize::from(sims[0].outcomes()[0].refusal.is_none());
        shuffle_storage(&mut sims[1], round);
        if round % 40 == 35 {
            let (then, log) = (Tick(sims[1].now().tick().0 - 30), sims[1].take_log());
            sims[1].rewind(then).unwrap();
            sims[1].ruleset().factions().for_each(|it| _ = sims[1].set_ai(it, false));
            for tick in (0..30).map(|days| then + days) {
                log.iter()
                    .filter(|it| it.tick == tick)
                    .for_each(|it| _ = sims[1].resubmit(it).unwrap());
                sims[1].tick();
            }
            assert_eq!((sims[1].hash(), sims[1].check_caches()), (sims[0].hash(), Ok(())));
            sims[1] = varied().load(&sims[1].save().unwrap()).unwrap();
        }
        assert_eq!(sims[1].hash(), sims[0].hash(), "after command {round}");
    }
    assert!(applied > 40, "only {applied} commands were applied");
}

#[test]
fn a_hundred_random_commands_give_two_earths_one_future() {
    assert_one_future(&Strategy::earth());
}

#[test]
fn earth_passes_the_determinism_check() {
    let earth = Strategy::earth();
    assert_eq!(check_determinism(70, || earth.builder()), Ok(()));
}

#[test]
#[ignore = "needs the real mods"]
fn aveia_has_one_future_too() {
    let aveia = aveia();
    assert_one_future(&aveia);
    assert_eq!(check_determinism(40, || aveia.builder()), Ok(()));
}
