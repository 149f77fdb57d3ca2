//! Runs the replication workload on Fogline and on bevy_replicon, and prints the ratios.
//!
//! The one argument is the number of clients, 32 if it is left out.

#[path = "../../replication/ours.rs"]
mod ours;
mod replicon;
#[path = "../../replication/workload.rs"]
mod workload;

use std::process::ExitCode;

use ours::{Fogline, Plain, Ranged};
use replicon::Replicon;
use workload::{Contender, Run, TICKS};

const IDLE_TICKS: usize = 20;

struct Figures {
    tick_ms: f64,
    idle_ms: f64,
    tick_bytes: f64,
    idle_bytes: f64,
    join_bytes: f64,
}

fn measure<C: Contender>(clients: usize) -> Figures {
    let mut run = Run::<C>::new(clients);
    let mut phase = |ticks: usize, changes: bool| {
        let (mut times, bytes): (Vec<_>, Vec<_>) = (0..ticks).map(|_| run.tick(changes)).unzip();
        times.sort_unstable();
        let mean_bytes = bytes.iter().sum::<usize>() as f64 / (ticks * clients) as f64;
        (times[ticks / 2].as_secs_f64() * 1e3, mean_bytes)
    };
    let ((tick_ms, tick_bytes), (idle_ms, idle_bytes)) = (phase(TICKS, true), phase(IDLE_TICKS, false));
    Figures { tick_ms, idle_ms, tick_bytes, idle_bytes, join_bytes: run.join_bytes as f64 }
}

fn main() -> ExitCode {
    let clients = std::env::args().nth(1).map_or(Some(32), |text| text.parse().ok());
    let Some(clients) = clients.filter(|clients| (1..=256).contains(clients)) else {
        eprintln!("usage: fogline-peers [CLIENTS], with 1 to 256 clients");
        return ExitCode::from(2);
    };
    println!("{clients} clients, {TICKS} ticks, one thread. Times are medians; bytes are for one client.\n");
    let peer = measure::<Replicon>(clients);
    let ours = [
        ("Fogline", measure::<Fogline<Plain>>(clients)),
        ("Fogline, with ranges", measure::<Fogline<Ranged>>(clients)),
    ];

    println!("{:22}{:>10}{:>10}{:>10}{:>10}{:>10}", "", "tick ms", "idle ms", "tick B", "idle B", "join B");
    for (name, it) in [("bevy_replicon", &peer)].into_iter().chain(ours.iter().map(|(name, it)| (*name, it))) {
        let Figures { tick_ms, idle_ms, tick_bytes, idle_bytes, join_bytes } = it;
        println!("{name:22}{tick_ms:10.3}{idle_ms:10.3}{tick_bytes:10.1}{idle_bytes:10.1}{join_bytes:10}");
    }
    println!();
    for (name, it) in ours {
        println!(
            "{name}: {:.0} times as fast ({:.0} when idle), with {:.2} of the bytes a tick and {:.2} to join",
            peer.tick_ms / it.tick_ms,
            peer.idle_ms / it.idle_ms,
            it.tick_bytes / peer.tick_bytes,
            it.join_bytes / peer.join_bytes,
        );
    }
    ExitCode::SUCCESS
}
