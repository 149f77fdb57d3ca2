//! What a game is tested with: a determinism check, a simulated network, and a tap on a link.

mod desync;
mod network;
mod tap;

pub use desync::{Desync, check_determinism};
pub use network::{Conditions, Datagram, Network, SimulatedLink};
pub use tap::{Tap, Transcript};

use crate::num::{Seed, Tick};
use crate::sim::Sim;

/// Reorders the match's hecs storage, and changes which slots later entities get.
///
/// Neither may be observable, so a game whose hashes change after this has a bug.
///
/// ```
/// let mut sim = fogline::Sim::builder().build()?;
/// let before = sim.hash();
/// fogline::testing::shuffle_storage(&mut sim, 7);
/// assert_eq!(sim.hash(), before);
/// # Ok::<(), fogline::BuildError>(())
/// ```
pub fn shuffle_storage(sim: &mut Sim, seed: u64) {
    sim.world.shuffle_storage(&mut Seed::from(seed).dice(Tick(0), "shuffle", 0_u64));
}
