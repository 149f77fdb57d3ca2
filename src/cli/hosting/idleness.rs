//! What a dedicated server does when little happens: it sleeps longer, and at last stops.

use std::time::Duration;

use crate::cli::support::terminal::Pacer;
use crate::net::Server;

/// These delay a datagram by a tenth of the time between sends, or a first hello by a tenth of its retry.
const STOPPED_INTERVAL: Duration = Duration::from_millis(10);
const EMPTY_INTERVAL: Duration = Duration::from_millis(25);
const FLEET_EMPTY_TIME: Duration = Duration::from_secs(5 * 60);
/// How long a fleet keeps a match of turns that has no deadline and no player.
const FLEET_TURN_TIME: Duration = Duration::from_secs(7 * 86_400);

/// How long a server may sleep between updates. Waking costs more than an idle update does.
pub(crate) fn poll_interval(server: &Server) -> Duration {
    let rate = server.clock().ticks_per_second(server.sim().ruleset());
    let longest = match (server.has_connections(), rate > 0.0) {
        (true, true) => Pacer::INTERVAL,
        (true, false) => STOPPED_INTERVAL,
        (false, _) => EMPTY_INTERVAL,
    };
    // An update runs one tick at most, and one turn.
    let pace = if server.clock().has_turns { server.clock().days_per_second } else { rate };
    Duration::try_from_secs_f64(0.25 / pace)
        .map_or(longest, |it| it.clamp(Pacer::INTERVAL, longest))
}

/// Tells when a match has had no player for too long.
pub(crate) struct EmptyTimer {
    /// The limit, and that for a match of turns once it has started.
    limits: Option<[Duration; 2]>,
    since: Option<Duration>,
}

impl EmptyTimer {
    pub fn new(asked: Option<Duration>, is_in_fleet: bool, turn_time: Option<Duration>) -> Self {
        // Players of turns go away between them, and must find the match when they come back.
        let of_turns =
            turn_time.map_or(FLEET_TURN_TIME, |it| it.saturating_mul(3).max(FLEET_EMPTY_TIME));
        Self {
            limits: asked.map(|it| [it; 2]).or(is_in_fleet.then_some([FLEET_EMPTY_TIME, of_turns])),
            since: None,
        }
    }

    pub fn has_expired(&mut self, server: &Server, now: Duration) -> bool {
        self.advance(
            server.players().next().is_some(),
            server.clock().has_turns && server.clock().has_started,
            now,
        )
    }

    fn advance(&mut self, has_player: bool, is_in_turns: bool, now: Duration) -> bool {
        self.since = self.since.or(Some(now)).filter(|_| !has_player);
        self.since
            .zip(self.limits)
            .is_some_and(|(since, limits)| now - since >= limits[usize::from(is_in_turns)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fleet_keeps_an_empty_match_for_minutes_and_one_of_turns_for_three_of_them() {
        let minutes = |it: u64| Duration::from_secs(it * 60);
        let lasts = |mut timer: EmptyTimer, is_in_turns| {
            (0..20_000)
                .find(|&it| timer.advance(it == 2, is_in_turns, minutes(it)))
                .map(|it| it - 3)
        };
        assert_eq!(lasts(EmptyTimer::new(None, false, None), false), None);
        assert_eq!(lasts(EmptyTimer::new(None, true, Some(minutes(60))), false), Some(5));
        assert_eq!(lasts(EmptyTimer::new(None, true, Some(minutes(60))), true), Some(180));
        assert_eq!(lasts(EmptyTimer::new(None, true, None), true), Some(7 * 24 * 60));
        assert_eq!(lasts(EmptyTimer::new(Some(minutes(9)), true, None), true), Some(9));
    }
}
