//! Run with `FOGLINE_MODS` naming a folder that holds `aveia` and `anbennar`.

use fogline::strategy::*;
use fogline::*;

fn start(name: &str) -> Sim {
    let folder = std::path::Path::new(&std::env::var_os("FOGLINE_MODS").expect("set FOGLINE_MODS"))
        .join(name);
    Strategy::new(ScenarioSource::folder(folder).load().unwrap())
        .unwrap()
        .builder()
        .seed(1)
        .build()
        .unwrap()
}

fn provinces_of(sim: &Sim, tag: &str) -> usize {
    sim.world().owned::<Province>().by(sim.faction(tag).unwrap()).len()
}

#[test]
#[ignore = "needs the real mods"]
fn aveia_runs_and_its_borders_move() {
    let mut sim = start("aveia");
    assert_eq!(["RAU", "SHE", "GUL"].map(|tag| provinces_of(&sim, tag)), [215, 118, 90]);
    let ceded: usize =
        (0..5 * 365).map(|_| (sim.tick(), sim.events::<ProvinceChangedHands>().len()).1).sum();
    assert!(ceded > 20, "{ceded}");
    assert_eq!((sim.now().date(), sim.check_caches()), (Date::new(1277, 8, 6), Ok(())));
}

#[test]
#[ignore = "needs the real mods"]
fn anbennar_runs_with_no_borders() {
    let mut sim = start("anbennar");
    assert_eq!(provinces_of(&sim, "A13"), 58);
    assert!(sim.world().values::<Diplomacy>().iter().any(|(_, it)| !it.wars.is_empty()));
    sim.run_days(2 * 365);
    assert!(sim.world().count::<Unit>() > 100);
    assert_eq!((sim.now().date(), sim.check_caches()), (Date::new(1446, 11, 11), Ok(())));
}
