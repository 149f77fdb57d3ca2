//! Detecting that the host is lost, and choosing which address to dial and when.
//!
//! A client has one host at a time, and forgets the old one once another has welcomed it.

use std::time::Duration;

use crate::net::{Invitation, LinkStats};

/// How long a host may be silent before it counts as lost. Even an idle connection has traffic every second.
pub(super) const SILENCE_TIMEOUT: Duration = Duration::from_secs(4);
const FIRST_ATTEMPT: Duration = Duration::from_secs(3);
const LONGEST_ATTEMPT: Duration = Duration::from_secs(10);
/// The wait before the first attempt, which lets a connection that the host is closing end properly.
const CLOSING_TIME: Duration = Duration::from_millis(250);
/// How many redirects in a row a client follows.
const MAX_REDIRECTS: u32 = 16;

/// The state of the attempts to reach a host, while the host is lost.
struct Search {
    since: Duration,
    next_attempt: Duration,
    attempts: u32,
}

pub(super) struct Reconnector {
    /// The present host; `None` until the client has been welcomed, and always if its link cannot dial.
    pub host: Option<Invitation>,
    /// Where else the match may be: at a successor, even a dropped one, or at the target of a redirect.
    elsewhere: Option<Invitation>,
    /// The term of the successor at `elsewhere`, for as long as the client may vote for it.
    term: Option<u64>,
    /// The latest term whose successor the client has acknowledged to be dropped.
    dropped_term: u64,
    /// How many redirects the client has followed since it was last welcomed.
    redirects: u32,
    /// How long the client looks for a lost host before it gives up.
    pub patience: Duration,
    /// When the host was last heard, and how many datagrams had come by then.
    heard: (Duration, u64),
    search: Option<Search>,
}

impl Default for Reconnector {
    fn default() -> Self {
        let patience = Duration::from_secs(60);
        let (host, elsewhere, term, dropped_term, redirects, heard, search) = Default::default();
        Self { host, elsewhere, term, dropped_term, redirects, patience, heard, search }
    }
}

impl Reconnector {
    /// Records a welcome from `host`. Returns whether that is a different host from the last.
    pub fn arrive(&mut self, host: Option<Invitation>, now: Duration) -> bool {
        let has_moved =
            std::mem::replace(&mut self.host, host).is_some_and(|old| Some(old) != host);
        if has_moved || self.redirects > 0 {
            (self.elsewhere, self.term, self.dropped_term) = (None, None, 0);
        }
        (self.search, self.redirects, self.heard.0) = (None, 0, now);
        has_moved
    }

    pub fn term(&self) -> Option<u64> {
        self.term
    }

    /// Records the successor of a term. `successor` is `None` if this client is the successor itself.
    pub fn note_successor(&mut self, successor: Option<Invitation>, term: u64) {
        // The notice that drops a successor can overtake the one that names it.
        if term > self.dropped_term {
            (self.elsewhere, self.term) = (successor, Some(term));
        }
    }

    /// Withdraws the client's vote. Returns whether the client knew of a successor.
    pub fn drop_successor(&mut self, term: u64) -> bool {
        self.dropped_term = self.dropped_term.max(term);
        self.term.take().is_some()
    }

    /// Follows a redirect from a replaced host. Returns `false` if there have been too many in a row.
    pub fn redirect(&mut self, new_host: Invitation, now: Duration) -> bool {
        (self.elsewhere, self.term, self.redirects) = (Some(new_host), None, self.redirects + 1);
        self.lose(now);
        self.redirects <= MAX_REDIRECTS
    }

    /// Records that a message was read. A client that is working through queued messages reads no datagrams,
    /// so messages must count as signs of life too.
    pub fn hear(&mut self, now: Duration) {
        self.heard.0 = now;
    }

    pub fn has_fallen_silent(&mut self, stats: LinkStats, now: Duration) -> bool {
        if stats.datagrams_received != self.heard.1 {
            self.heard = (now, stats.datagrams_received);
        }
        self.host.is_some() && self.search.is_none() && now >= self.heard.0 + SILENCE_TIMEOUT
    }

    /// Starts looking for a host. If a search is under way, its attempts start over and its deadline stays.
    pub fn lose(&mut self, now: Duration) {
        let since = self.lost_since().unwrap_or(now);
        self.search = Some(Search { since, next_attempt: now + CLOSING_TIME, attempts: 0 });
    }

    pub fn lost_since(&self) -> Option<Duration> {
        self.search.as_ref().map(|search| search.since)
    }

    pub fn has_given_up(&self, now: Duration) -> bool {
        self.lost_since().is_some_and(|since| now >= since.saturating_add(self.patience))
    }

    /// The address to dial, if an attempt is due. Attempts alternate between the successor and the host. The
    /// successor is tried first, unless it has been dropped.
    pub fn next_dial(&mut self, now: Duration) -> Option<Invitation> {
        let search = self.search.as_mut().filter(|search| now >= search.next_attempt)?;
        // Later attempts last longer, in case the path is too slow for a short one.
        search.next_attempt =
            now + LONGEST_ATTEMPT.min(FIRST_ATTEMPT + CLOSING_TIME * search.attempts);
        search.attempts += 1;
        let dials_elsewhere =
            self.redirects > 0 || (search.attempts % 2 == 1) == self.term.is_some();
        self.elsewhere.filter(|_| dials_elsewhere).or(self.host)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_follows_only_so_many_redirects_in_a_row() {
        let (host, now) = ("127.0.0.1:1".parse().unwrap(), Duration::ZERO);
        let mut reconnector = Reconnector::default();
        for _ in 0..2 {
            assert_eq!((0..100).take_while(|_| reconnector.redirect(host, now)).count(), 16);
            reconnector.arrive(Some(host), now);
        }
    }
}
