//! Noticing that the host is lost, and whom to dial when.
//!
//! A client has one host at a time, and forgets the old one once another has welcomed it. That is
//! why two hosts never go on with the same player.

use std::time::Duration;

use crate::net::{Invitation, LinkStats};

/// A connection carries something every second, even when it is idle.
pub(super) const SILENCE: Duration = Duration::from_secs(4);
const FIRST_TURN: Duration = Duration::from_secs(3);
const LONGEST_TURN: Duration = Duration::from_secs(10);
/// Lets a connection that the host is closing end properly.
const BREATH: Duration = Duration::from_millis(250);

struct Search {
    since: Duration,
    next_turn: Duration,
    turns: u32,
}

pub(super) struct Route {
    /// Empty until it has been welcomed, and if its link cannot dial.
    pub host: Option<Invitation>,
    pub successor: Option<Invitation>,
    pub patience: Duration,
    /// When the host was last heard, and how many datagrams had come by then.
    heard: (Duration, u64),
    search: Option<Search>,
}

impl Default for Route {
    fn default() -> Self {
        let patience = Duration::from_secs(60);
        Self { host: None, successor: None, patience, heard: (Duration::ZERO, 0), search: None }
    }
}

impl Route {
    /// Says whether it is another host than before.
    pub fn arrive(&mut self, host: Option<Invitation>, now: Duration) -> bool {
        (self.search, self.successor, self.heard.0) = (None, None, now);
        std::mem::replace(&mut self.host, host).is_some_and(|old| Some(old) != host)
    }

    /// A client that is busy with what has come reads no datagrams, so messages count too.
    pub fn hear(&mut self, now: Duration) {
        self.heard.0 = now;
    }

    pub fn has_fallen_silent(&mut self, stats: LinkStats, now: Duration) -> bool {
        if stats.datagrams_received != self.heard.1 {
            self.heard = (now, stats.datagrams_received);
        }
        self.host.is_some() && self.search.is_none() && now >= self.heard.0 + SILENCE
    }

    /// Starts looking, or if it is, starts the round of dialling again.
    pub fn lose(&mut self, now: Duration) {
        let since = self.lost_since().unwrap_or(now);
        self.search = Some(Search { since, next_turn: now + BREATH, turns: 0 });
    }

    pub fn lost_since(&self) -> Option<Duration> {
        self.search.as_ref().map(|search| search.since)
    }

    pub fn has_given_up(&self, now: Duration) -> bool {
        self.lost_since().is_some_and(|since| now >= since.saturating_add(self.patience))
    }

    /// Whom to dial, if a turn is due: the successor and the host by turns.
    pub fn next_call(&mut self, now: Duration) -> Option<Invitation> {
        let search = self.search.as_mut().filter(|search| now >= search.next_turn)?;
        // Later turns are longer, in case the path is too slow for a short one.
        search.next_turn = now + LONGEST_TURN.min(FIRST_TURN + BREATH * search.turns);
        search.turns += 1;
        self.successor.filter(|_| search.turns % 2 == 1).or(self.host)
    }
}
