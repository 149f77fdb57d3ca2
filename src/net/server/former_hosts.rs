//! Telling a match's earlier hosts that they have been replaced, in case they come back.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::ecs::SharedSort;
use crate::net::SharedLink;
use crate::net::protocol::{TakeoverNotice, ToClient, ToServer, Token};
use crate::net::{Delivery, Invitation, Link, LinkEvent};

const FORMER_HOSTS_KEPT: usize = 8;
/// How long one call to a former host lasts. An unanswered call repeats its handshake four times a second.
const CALL_TIME: Duration = Duration::from_secs(4);
/// For this long after a takeover, an unanswered call is repeated at once.
const EAGER_TIME: Duration = Duration::from_secs(600);
/// The time between unanswered calls after that. A restarted host must get one before it stops waiting.
const QUIET_PAUSE: Duration = Duration::from_secs(4);
/// The time between calls to a host that answers and does not stop.
const PAUSE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::net) struct FormerHost {
    pub invitation: Invitation,
    pub token: Token,
}

/// Adds the latest former host, and forgets the oldest beyond the limit.
pub(super) fn note_former_host(hosts: &mut Vec<FormerHost>, latest: Option<FormerHost>) {
    hosts.extend(latest);
    hosts.drain(..hosts.len().saturating_sub(FORMER_HOSTS_KEPT));
}

/// Calls each former host in turn, until that host confirms that it has stopped.
pub(super) struct TakeoverNotifier {
    link: SharedLink,
    /// The hosts to call, each with the earliest time for its call. The first is being called, or is next.
    waiting: Vec<(FormerHost, Duration)>,
    call_ends: Option<Duration>,
    since: Option<Duration>,
}

impl TakeoverNotifier {
    pub fn new(link: SharedLink, hosts: &[FormerHost]) -> Self {
        let waiting = hosts.iter().rev().map(|&it| (it, Duration::ZERO)).collect();
        Self { link, waiting, call_ends: None, since: None }
    }

    /// Advances the present call. Returns a former host that has answered that it is still hosting players.
    pub fn update(&mut self, own: Invitation, now: Duration) -> Option<Invitation> {
        let since = *self.since.get_or_insert(now);
        let &(host, due) = self.waiting.first()?;
        if self.call_ends.is_none() {
            if now < due {
                return None;
            } else if !self.link.dial(host.invitation) {
                self.waiting.remove(0);
                return None;
            }
            self.call_ends = Some(now + CALL_TIME);
        }
        let (mut has_yielded, mut is_turned_away) = (None, false);
        while let Some(event) = self.link.receive(now) {
            match event {
                LinkEvent::Connected(peer) => {
                    let notice = TakeoverNotice { token: host.token, new_host: own };
                    _ = self.link.send(peer, Delivery::Ordered, &ToServer::takeover(&notice));
                    self.call_ends = Some(now + CALL_TIME);
                }
                LinkEvent::Message(_, message) => {
                    if let Ok((ToClient::Yielded, _, &[answer])) = ToClient::split(&message) {
                        has_yielded = Some(answer == 1);
                    }
                }
                LinkEvent::Disconnected(..) => is_turned_away = true,
            }
        }
        self.link.flush(now);
        if has_yielded.is_some() || is_turned_away || self.call_ends <= Some(now) {
            self.call_ends = None;
            self.waiting.remove(0);
            let pause = match has_yielded.is_some() || is_turned_away {
                true => PAUSE,
                false if now < since + EAGER_TIME => Duration::ZERO,
                false => QUIET_PAUSE,
            };
            if has_yielded != Some(true) {
                self.waiting.push((host, now + pause));
                self.waiting.shared_sort_by_key(|it| it.1);
            }
        }
        (has_yielded == Some(false)).then_some(host.invitation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_former_hosts_are_called() {
        let (invitation, mut hosts) = ("127.0.0.1:1".parse().unwrap(), Vec::new());
        for token in (0..10).map(|term| Token { term, secret: [0; 32] }) {
            note_former_host(&mut hosts, Some(FormerHost { invitation, token }));
        }
        assert!(hosts.iter().map(|it| it.token.term).eq(2..10));
    }
}
