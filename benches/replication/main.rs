//! The server's time for one tick of the replication workload. `benches/peers` runs the same
//! workload beside bevy_replicon.

mod ours;
mod workload;

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use ours::{Fogline, Layout, Plain, Ranged};
use workload::{Run, Seen, TICKS};

fn measure<L: Layout>(criterion: &mut Criterion, name: &str, clients: usize, changes: bool) {
    let mut group = criterion.benchmark_group("replication");
    group
        .sampling_mode(SamplingMode::Flat)
        .sample_size(20)
        .measurement_time(Duration::from_secs(12));
    let mut state: Option<(Run<Fogline<L>>, usize)> = None;
    group.bench_function(BenchmarkId::new(name, clients), |bencher| {
        let mut tick = || {
            // Memories pile up as the workload goes on, so it starts again when it is done.
            state.take_if(|(_, ticks)| *ticks == TICKS);
            let (run, ticks) = state.get_or_insert_with(|| (Run::new(clients, Seen::ATenth), 0));
            *ticks += 1;
            run.tick(changes).0
        };
        bencher.iter_custom(|ticks| (0..ticks).map(|_| tick()).sum());
    });
    if let Some((run, _)) = state {
        println!("{name}/{clients}: {} bytes to join", run.join_bytes);
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    measure::<Plain>(&mut criterion, "tick", 8, true);
    measure::<Plain>(&mut criterion, "tick", 32, true);
    measure::<Ranged>(&mut criterion, "tick with ranges", 32, true);
    measure::<Plain>(&mut criterion, "idle", 32, false);
    criterion.final_summary();
}
