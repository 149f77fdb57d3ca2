//! Whether the reference scenario keeps up ten days a second with many players.

mod reference;

use std::time::Duration;

use fogline::Game;
use fogline::net::{ServerKey, UdpLink};
use reference::crowd::Crowd;

const TICKS: u32 = 300;

fn report(name: &str, mut crowd: Crowd) {
    let (start, mut lag) = (crowd.now(), 0);
    let times = Vec::from_iter((0..TICKS).map(|_| {
        lag = lag.max(crowd.lag());
        crowd.play(1)[0]
    }));
    let (mean, slowest) = (times.iter().sum::<Duration>() / TICKS, times.iter().max().unwrap());
    println!(
        "{name}: {:.2} days a second; of each 100 ms the server takes {mean:.1?}, at most {slowest:.1?}; \
         no client was more than {lag} days behind",
        f64::from(TICKS) / (crowd.now() - start).as_secs_f64(),
    );
    crowd.finish();
}

fn main() {
    let folder = reference::write(reference::plan(1));
    let game = reference::load(folder.path());
    let sim = || reference::start(&game, 1, true);
    report("256 clients on the simulated network", Crowd::simulated(sim(), &game.seats()));
    let link =
        UdpLink::listen(([127, 0, 0, 1], 0).into(), &ServerKey::generate().unwrap()).unwrap();
    let (address, key) = (link.local_address(), link.server_key());
    let connect = || UdpLink::connect(address, key).unwrap();
    report("64 clients over UDP", Crowd::gather((sim(), link), &game.seats()[..64], connect, None));
}
