//! A state folder's `accounts.json`, with which a server then runs.

use fogline::net::{Client, Server, ServerOptions};
use fogline::testing::{Conditions, Network};
use fogline::{Sim, StateFolder};

use crate::Outcome;
use crate::messages::POLL;

pub fn samples() -> Vec<Vec<u8>> {
    vec![
        include_bytes!("../../tests/saves/samples/format-1/accounts.json").into(),
        include_bytes!("../../tests/saves/samples/format-2/accounts.json").into(),
    ]
}

pub fn accounts(input: &[u8]) -> Outcome {
    let (path, network) = (tempfile::tempdir().unwrap(), Network::new(1, Conditions::default()));
    std::fs::write(path.path().join("accounts.json"), input).unwrap();
    let (mut folder, listener) = (StateFolder::open(&path)?, network.listen());
    let sim =
        folder.resume(Sim::builder().factions(["red", "green", "blue", "gold"]).threads(1))?;
    let join = |seat| Client::new(sim.ruleset().clone(), network.connect(&listener), seat);
    let (mut clients, mut options) = (["green", "blue"].map(join), ServerOptions::default());
    (options.quick_passwords, options.turns) = (true, Some(input.len().is_multiple_of(2)));
    options.turn_time = Some(POLL * 4);
    let mut server = Server::new(sim, listener, options);
    server.keep_in(folder)?;
    for poll in 0..20 {
        if poll == 10 {
            server.set_paused(false);
        }
        network.advance(POLL);
        server.update(network.now());
        clients.iter_mut().for_each(|client| _ = client.update(network.now()));
    }
    std::hint::black_box((server.lobby(), server.owned_seats().count()));
    Ok(server.close(network.now())?)
}
