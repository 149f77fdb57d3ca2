//! Plays fixed seeds and prints their hashes, for `.ci/platforms` to compare.
//!
//! `platforms play DIR FIRST_SEED` also saves each match half way through. `platforms resume DIR FIRST_SEED` plays the
//! second halves from those saves. Lines that begin with `end` are the same for both.

#[cfg(not(target_family = "wasm"))]
#[path = "native.rs"]
mod host;
#[cfg(target_family = "wasm")]
#[path = "node.rs"]
mod host;

use std::time::Duration;

use fogline::net::{Client, ClientStatus, Server, ServerOptions};
use fogline::present::Presenter;
use fogline::strategy::Strategy;
use fogline::{Faction, Game, GameError, GameSource, Save, Sim};
use frontier::Frontier;

const SEEDS: u64 = 3;

fn main() {
    run().expect("the matches can be played");
}

fn run() -> Result<(), GameError> {
    let [mode, folder, first] = &host::arguments()[..] else {
        return Err("give a mode, a folder and a seed".into());
    };
    let (earth, frontier) =
        (Strategy::load(&GameSource::default())?, Frontier::load(&GameSource::default())?);
    for seed in (first.parse()?..).take(SEEDS as usize) {
        let file = |name| format!("{folder}/{name}-{seed}.save");
        if mode == "play" {
            play(&earth, seed, 180, &file("earth"))?;
            play(&frontier, seed, 60, &file("frontier"))?;
            serve(&earth, seed)?;
            serve(&frontier, seed)?;
        } else {
            finish(earth.builder().load(&Save::from_bytes(&host::read(&file("earth")))?)?, 180);
            finish(
                frontier.builder().load(&Save::from_bytes(&host::read(&file("frontier")))?)?,
                60,
            );
        }
    }
    Ok(())
}

fn play(game: &impl Game, seed: u64, half: u32, file: &str) -> Result<(), GameError> {
    let mut sim = game.builder().seed(seed).build()?;
    host::print(&format!("start {}", sim.hash()));
    sim.run_days(half);
    host::print(&format!("half {}", sim.hash()));
    host::write(file, &sim.save()?.to_bytes()?);
    finish(sim, half);
    Ok(())
}

fn finish(mut sim: Sim, days: u32) {
    sim.run_days(days);
    host::print(&format!(
        "end {} {} {}",
        sim.now().date(),
        sim.hash(),
        sim.view(Faction::new(0)).hash()
    ));
}

/// Plays as a lone player's game does: a server, and a bot's client with its presenter.
fn serve(game: &impl Game, seed: u64) -> Result<(), GameError> {
    let mut options = ServerOptions::default();
    (options.wait_for, options.days, options.quick_passwords) = (1, Some(30), true);
    let mut server = Server::offline(game.builder().seed(seed).build()?, options);
    let mut client = Client::new(game.builder().ruleset()?, server.local_link(), &game.seats()[0])
        .played_by_ai(seed);
    let mut presenter = Presenter::default();
    for now in (0..100_000).map(|it| Duration::from_millis(it * 20)) {
        server.update(now);
        presenter.poll(&mut client, now)?;
        if let Some(view) = client.view().filter(|_| client.status() == ClientStatus::Finished) {
            host::print(&format!(
                "client {} after {} bytes",
                view.hash(),
                client.traffic().play_bytes
            ));
            return Ok(());
        }
    }
    Err("the served match does not end".into())
}
