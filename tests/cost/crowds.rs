//! Many players in one match. `benches/crowds.rs` times that on the reference scenario.

use fogline::Game;
use fogline::net::{ServerKey, UdpLink};
use fogline::strategy::Synthetic;

use super::crowd::Crowd;
use super::generated;

fn assert_all_keep_up(players: usize) {
    let plan = Synthetic::new(3 * players, players).events(20).decisions(10);
    let (game, _folder) = generated(plan, &[]);
    let mut crowd = Crowd::simulated(game.builder().seed(1).build().unwrap(), &game.seats());
    // The last player may hear of the start between two ticks.
    crowd.play(1);
    let start = crowd.now();
    for _ in 0..70 {
        crowd.play(1);
        assert!(crowd.lag() < 10, "{} days behind", crowd.lag());
    }
    assert_eq!((crowd.clients.len(), (crowd.now() - start).as_millis()), (players, 7_000));
    crowd.finish();
}

#[test]
fn each_of_256_players_keeps_up_on_the_simulated_network() {
    assert_all_keep_up(256);
}

#[test]
#[ignore = "it takes minutes and six gigabytes, so `.ci/release` runs it"]
fn at_full_size_each_of_1000_players_keeps_up() {
    assert_all_keep_up(1_000);
}

#[test]
fn each_of_64_players_ends_with_its_view_over_udp() {
    let (game, _folder) = generated(Synthetic::new(256, 64), &[]);
    let link =
        UdpLink::listen(([127, 0, 0, 1], 0).into(), &ServerKey::generate().unwrap()).unwrap();
    let (address, key) = (link.local_address(), link.server_key());
    let (sim, connect) =
        (game.builder().seed(1).build().unwrap(), || UdpLink::connect(address, key).unwrap());
    let mut crowd = Crowd::gather((sim, link), &game.seats(), connect, None);
    crowd.play(15);
    assert_eq!(crowd.clients.len(), 64);
    crowd.finish();
}
