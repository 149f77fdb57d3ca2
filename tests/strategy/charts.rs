//! Pictures of a match.

use fogline::strategy::*;
use fogline::*;

#[test]
fn a_nations_map_shows_an_army_only_if_it_is_seen() {
    let game = Strategy::earth();
    let mut sim = game.builder().seed(1).build().unwrap();
    let [france, japan] = ["FRA", "JPN"].map(|tag| sim.faction(tag).unwrap());
    let pictures = |sim: &Sim| {
        [None, Some(japan), Some(france)].map(|viewer| {
            let mut request = MapRequest::default();
            (request.viewer, request.width) = (viewer, Some(400));
            game.draw_map(sim, &request).unwrap()
        })
    };
    let before = pictures(&sim);
    let tokyo = sim.world().get::<Standing>(Nation::of(japan)).unwrap().capital.unwrap();
    sim.world_mut().spawn(japan, "test", Army::raise(japan, tokyo, 90_000));
    sim.step();
    let after = pictures(&sim);
    assert_eq!([0, 1, 2].map(|it| before[it] == after[it]), [false, false, true]);
}
