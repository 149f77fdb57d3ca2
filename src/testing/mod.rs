//! Tools for testing a game: checks for leaks and for determinism, a simulated network, and a tap on a link.

mod audit;
mod desync;
mod network;
mod staleness;
mod steam;
mod tap;

pub use audit::{Audit, AuditError, Leak, audit};
pub use desync::{Desync, check_determinism};
pub use network::{Conditions, Datagram, Network, SimulatedLink};
pub use staleness::Staleness;
pub use steam::{AccountStatus, FakeSteam, SteamUsage};
pub use tap::{Tap, Transcript};

#[cfg(debug_assertions)]
#[doc(hidden)]
pub use crate::ecs::Fault;
use crate::net::Client;
use crate::num::{Seed, Tick};
use crate::sim::Sim;

/// Reorders the match's hecs storage, and changes which slots later entities get.
///
/// No rule should be able to observe either, so a game whose hashes change after this has a bug.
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

/// Damages one component in a client's copy of its view, as a bug or bad memory might, and returns
/// whether there was one. The client's next check finds the damage, and has it repaired.
pub fn corrupt_copy(client: &mut Client, seed: u64) -> bool {
    client.corrupt(&mut Seed::from(seed).dice(Tick(0), "corrupt", 0_u64))
}

/// Gives a new client an identity that follows from a seed, in place of a random one, so that a match on
/// the simulated network repeats to the byte. Whoever knows the seed can pose as the client.
pub fn fix_identity(client: &mut Client, seed: u64) {
    client.fix_identity(blake3::hash(&seed.to_le_bytes()).into());
}
