//! The benchmark's workload. Its bytes are exact, so they are tested; its time is not.

#[path = "../../benches/replication/ours.rs"]
mod ours;
#[path = "../../benches/replication/workload.rs"]
#[allow(clippy::module_inception)]
mod workload;

use ours::{Fogline, Layout, Plain, Ranged};
use workload::{Run, Seen, TICKS};

/// What bevy_replicon 0.44.3 sends a client on a tick, and to join.
const PEER_BYTES: [f64; 2] = [758.0, 30_056.0];

fn bytes_against_peer<L: Layout>() -> [f64; 2] {
    let mut run = Run::<Fogline<L>>::new(1, Seen::ATenth);
    let bytes: usize = (0..TICKS).map(|_| run.tick(true).1).sum();
    assert_eq!(run.tick(false).1, 0, "a tick in which nothing changes sends no diff");
    [bytes as f64 / TICKS as f64 / PEER_BYTES[0], run.join_bytes as f64 / PEER_BYTES[1]]
}

#[test]
fn the_workload_takes_well_under_the_peer_s_bytes() {
    let (plain, ranged) = (bytes_against_peer::<Plain>(), bytes_against_peer::<Ranged>());
    assert!(plain.iter().all(|&ratio| ratio <= 0.75), "{plain:?}");
    assert!(ranged[0] < plain[0] && ranged[1] < plain[1], "{ranged:?}");
}

#[test]
fn a_client_that_sees_everything_is_sent_each_change() {
    let mut run = Run::<Fogline<Plain>>::new(1, Seen::Everything);
    assert!((900..1_800).contains(&run.tick(true).1));
}
