//! How long a change of top priority takes from the tick that makes it to a client's copy.

use std::time::Duration;

use fogline::net::{Client, Server, ServerOptions};
use fogline::testing::{Conditions, Network};
use fogline::*;
use serde::{Deserialize, Serialize};

const DAYS: usize = 3_000;

#[derive(Component, Clone, PartialEq, Serialize, Deserialize)]
#[component(Global)]
#[know(public)]
struct Days(u32);

fn p99(loss: f64) -> Duration {
    let game = Sim::builder()
        .factions(["red"])
        .resource(Days(0))
        .system(Rate::Daily, |mut days: ResMut<'_, Days>| days.0 += 1);
    let network =
        Network::new(1, Conditions::default().delay(Duration::from_millis(50)).loss(loss));
    let (sim, link, mut options) =
        (game.seed(1).build().unwrap(), network.listen(), ServerOptions::default());
    (options.wait_for, options.quick_passwords) = (1, true);
    let mut client = Client::new(sim.ruleset().clone(), network.connect(&link), "red");
    let (mut server, mut made, mut arrived) =
        (Server::new(sim, link, options), Vec::new(), Vec::new());
    while arrived.len() < DAYS {
        network.advance(Duration::from_millis(5));
        server.update(network.now());
        client.update(network.now()).unwrap();
        made.resize(server.sim().world().resource::<Days>().0 as usize, network.now());
        let known = client.view().and_then(|view| view.resource::<Days>());
        arrived.resize(known.map_or(0, |it| it.0 as usize), network.now());
    }
    let mut delays =
        Vec::from_iter(arrived.iter().zip(made).map(|(&arrived, made)| arrived - made));
    delays.sort_unstable();
    println!("at a loss of {loss}, the p99 latency is {:?}", delays[DAYS * 99 / 100]);
    delays[DAYS * 99 / 100]
}

#[test]
fn at_five_percent_loss_the_p99_is_within_400_ms() {
    let [clean, lossy, dreadful] = [0.0, 0.05, 0.4].map(|loss| p99(loss).as_millis());
    assert!(clean <= 150 && lossy <= 400 && dreadful > 400, "{clean}, {lossy}, {dreadful}");
}
