//! The invariant that a match has one host.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use fogline::Tick;

use super::harness::POLL;
use super::invariants::Failure;

/// A host that has been replaced may tick for its successor's lease and the time to fence it, and answers
/// nothing meanwhile.
const TIME_TO_FIND_OUT: Duration = Duration::from_secs(9);

#[derive(Default)]
pub struct OneHost {
    /// Each replaced host's last tick, and how long its process has run since the takeover.
    replaced: BTreeMap<SocketAddr, (Option<Tick>, Duration)>,
}

impl OneHost {
    /// Call it for each server that has just been updated.
    pub fn watch(
        &mut self,
        host: SocketAddr,
        tick: Tick,
        latest: SocketAddr,
    ) -> Result<(), Failure> {
        if host == latest {
            return Ok(());
        }
        let (last, time) = self.replaced.entry(host).or_default();
        *time += POLL;
        match last.replace(tick).is_some_and(|it| it < tick) && *time > TIME_TO_FIND_OUT {
            true => Err(Failure::Hosts(format!("{host} ticks {time:?} after {latest} took over"))),
            false => Ok(()),
        }
    }

    /// A restart may bring back steps that were written and never played.
    pub fn note_restart(&mut self, host: SocketAddr) {
        self.replaced.entry(host).and_modify(|it| it.0 = None);
    }
}
