//! Runs the replication workload on Fogline and on bevy_replicon, and the same systems on
//! Fogline, bevy_ecs and hecs, and prints the ratios.
//!
//! The one argument is the number of clients, 32 if it is left out.

#[path = "../../replication/ours.rs"]
mod ours;
mod replicon;
mod systems;
#[path = "../../replication/workload.rs"]
mod workload;

use std::process::ExitCode;
use std::time::Duration;

use ours::{Fogline, Plain, Ranged};
use replicon::Replicon;
use workload::{Contender, Run, Seen, TICKS};

const IDLE_TICKS: usize = 20;

struct Figures {
    tick_ms: f64,
    idle_ms: f64,
    tick_bytes: f64,
    idle_bytes: f64,
    join_bytes: f64,
}

/// One library's run, and the time and bytes of each of its ticks.
struct Entrant {
    tick: Box<dyn FnMut(bool) -> (Duration, usize)>,
    join_bytes: usize,
    ticks: Vec<(Duration, usize)>,
}

impl Entrant {
    fn new<C: Contender + 'static>(clients: usize, share: Seen) -> Self {
        let mut run = Run::<C>::new(clients, share);
        Self {
            join_bytes: run.join_bytes,
            tick: Box::new(move |it| run.tick(it)),
            ticks: Vec::new(),
        }
    }

    fn figures(mut self, clients: usize) -> Figures {
        let (busy, idle) = self.ticks.split_at_mut(TICKS);
        let [(tick_ms, tick_bytes), (idle_ms, idle_bytes)] = [busy, idle].map(|ticks| {
            ticks.sort_unstable();
            let bytes: usize = ticks.iter().map(|&(_, bytes)| bytes).sum();
            (
                ticks[ticks.len() / 2].0.as_secs_f64() * 1e3,
                bytes as f64 / (ticks.len() * clients) as f64,
            )
        });
        Figures { tick_ms, idle_ms, tick_bytes, idle_bytes, join_bytes: self.join_bytes as f64 }
    }
}

/// The libraries take turns of ten ticks, so that a busy spell on the machine slows them all.
fn measure(clients: usize) -> [Figures; 3] {
    let new =
        [Entrant::new::<Replicon>, Entrant::new::<Fogline<Plain>>, Entrant::new::<Fogline<Ranged>>];
    let mut entrants = new.map(|new| new(clients, Seen::ATenth));
    for first in (0..TICKS + IDLE_TICKS).step_by(10) {
        for Entrant { tick, ticks, .. } in &mut entrants {
            ticks.extend((0..10).map(|_| tick(first < TICKS)));
        }
    }
    entrants.map(|entrant| entrant.figures(clients))
}

/// The median ticks of bevy_replicon and of Fogline, where every client sees everything. Checking so much takes
/// long, so there are fewer ticks.
fn measure_without_fog(clients: usize) -> [f64; 2] {
    let new = [Entrant::new::<Replicon>, Entrant::new::<Fogline<Plain>>];
    let mut entrants = new.map(|new| new(clients, Seen::Everything));
    for _ in 0..4 {
        entrants.iter_mut().for_each(|it| it.ticks.extend((0..10).map(|_| (it.tick)(true))));
    }
    entrants.map(|mut it| it.ticks.select_nth_unstable(20).1.0.as_secs_f64() * 1e3)
}

fn main() -> ExitCode {
    let clients = std::env::args().nth(1).map_or(Some(32), |text| text.parse().ok());
    let Some(clients) = clients.filter(|clients| (1..=256).contains(clients)) else {
        eprintln!("usage: fogline-peers [CLIENTS], with 1 to 256 clients");
        return ExitCode::from(2);
    };
    println!(
        "{clients} clients, {TICKS} ticks, one thread. Times are medians; bytes are for one client.\n"
    );
    let [peer, plain, ranged] = measure(clients);
    let ours = [("Fogline", plain), ("Fogline, with ranges", ranged)];

    println!(
        "{:22}{:>10}{:>10}{:>10}{:>10}{:>10}",
        "", "tick ms", "idle ms", "tick B", "idle B", "join B"
    );
    for (name, it) in
        [("bevy_replicon", &peer)].into_iter().chain(ours.iter().map(|(name, it)| (*name, it)))
    {
        let Figures { tick_ms, idle_ms, tick_bytes, idle_bytes, join_bytes } = it;
        println!(
            "{name:22}{tick_ms:10.3}{idle_ms:10.3}{tick_bytes:10.1}{idle_bytes:10.1}{join_bytes:10}"
        );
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
    let [theirs, ours] = measure_without_fog(clients);
    let ratio = theirs / ours;
    println!(
        "Where all is seen: {theirs:.2} ms against {ours:.3} ms, or {ratio:.0} times as fast\n"
    );
    systems::run();
    ExitCode::SUCCESS
}
