//! A visitor who asks for one player's seat after another, and must learn and change nothing.

use std::net::SocketAddr;
use std::time::Duration;

use fogline::net::*;
use fogline::testing::{Network, fix_identity};
use fogline::{Faction, Ruleset};

use super::games::Note;
use super::interceptor::{self, Interceptor};
use super::invariants::Failure;

/// No life of an honest player has this number.
pub const HOPPER: u32 = u32::MAX;
/// Within the limit on requests.
pub const TIME_IN_A_SEAT: Duration = Duration::from_millis(1_100);

pub struct Hopper {
    client: Client,
    interceptor: interceptor::Shared,
    pub hops: u16,
    next_hop: Duration,
}

impl Hopper {
    pub fn new(ruleset: &Ruleset, network: &Network, host: SocketAddr) -> Self {
        let (link, interceptor) =
            Interceptor::new(Box::new(network.connect_to(host)), interceptor::State::default());
        let mut client = Client::in_role(ruleset.clone(), link, Role::Visitor);
        fix_identity(&mut client, network.now().as_millis() as u64);
        Self { client, interceptor, hops: 0, next_hop: Duration::ZERO }
    }

    /// Returns whether the visitor's process is still running.
    pub fn update(&mut self, players: u16, now: Duration) -> Result<bool, Failure> {
        let is_alive = self.client.update(now).is_ok();
        let next = Role::Player(Faction::new(self.hops % players));
        if now >= self.next_hop && self.client.id().is_some() {
            let wanted = if next == self.client.role() { Role::Visitor } else { next };
            self.client.ask_for_role(wanted, "");
            (self.hops, self.next_hop) = (self.hops + 1, now + TIME_IN_A_SEAT);
        }
        _ = self.client.submit(Note { life: HOPPER, number: 0 });
        match self.interceptor.lock().unwrap().secrets.first() {
            Some(&mark) => Err(Failure::Leak(format!("a seat hopper saw {}", char::from(mark)))),
            None => Ok(is_alive),
        }
    }

    pub fn is_seated(&self) -> bool {
        self.client.role().seat().is_some()
    }

    pub fn leave(mut self, now: Duration) {
        self.client.leave();
        _ = self.client.update(now);
    }
}
