//! The heap that the reference scenario holds after a year. A figure is what dropping something frees.

mod reference;

use fogline::strategy::{Nation, Province, Synthetic, Unit};
use fogline::{Game, Modifiers, Sim};
use reference::YEAR;
use reference::crowd::Crowd;

fn megabytes_of<T>(value: T) -> f64 {
    -allocation_counter::measure(|| drop(value)).bytes_current as f64 / 1e6
}

/// A match after a year of play. It holds the only reference to its scenario, so dropping it frees both.
fn after_a_year(plan: Synthetic, has_ai: bool) -> Sim {
    let mut sim = reference::start(&reference::load(reference::write(plan).path()), 1, has_ai);
    sim.run_days(YEAR);
    sim.take_log();
    sim
}

fn server_with(clients: usize) -> f64 {
    let folder = reference::write(reference::plan(1));
    let game = reference::load(folder.path());
    let mut crowd = Crowd::simulated(reference::start(&game, 1, true), &game.seats()[..clients]);
    crowd.play(YEAR);
    drop((game, std::mem::take(&mut crowd.clients)));
    megabytes_of(crowd.server)
}

fn main() {
    let (scripted, bare) = (
        after_a_year(reference::plan(1), false),
        after_a_year(reference::without_scripts(1), false),
    );
    let arrays = scripted.world().count::<Province>() * size_of::<Modifiers<Province>>()
        + scripted.world().count::<Nation>() * size_of::<Modifiers<Nation>>()
        + scripted.world().count::<Unit>() * size_of::<Modifiers<Unit>>();
    let (arrays, scripts) = (arrays as f64 / 1e6, megabytes_of(scripted) - megabytes_of(bare));
    println!(
        "modifier arrays: {arrays:.1} MB; scripts with their effects and flags: {scripts:.1} MB; budget 10 MB"
    );
    let (alone, crowded) = (server_with(0), server_with(32));
    println!(
        "the whole server: {alone:.1} MB, and {:.2} MB a client; budget 64 and 2.5 MB",
        (crowded - alone) / 32.0
    );
    for has_ai in [false, true] {
        let [small, large] =
            [1, 10].map(|scale| megabytes_of(after_a_year(reference::plan(scale), has_ai)));
        let with = if has_ai { "with" } else { "without" };
        println!(
            "{with} the AI: {small:.1} MB; ten times the size {large:.1} MB, which is {:.1} times",
            large / small
        );
    }
}
