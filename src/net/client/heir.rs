//! Being ready to host, and deciding when to.
//!
//! A successor cannot tell a dead host from its own outage. So it takes over only if the host says
//! so, or if most of the players have lost the host too and come to it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::route::SILENCE;
use super::{Client, ClientEvent, ClientStatus, Holding};
use crate::ecs::Faction;
use crate::net::protocol::{Request, ToServer};
use crate::net::server::Charter;
use crate::net::{Link, LinkEvent, PeerId, Role, Server};
use crate::sim::Sim;

/// How long a caller is kept waiting, and its word counts.
const CALL_TIME: Duration = Duration::from_secs(10);
/// It first dials the host for this long, in case that has restarted; for longer with nobody to ask.
const TIME_TO_DIAL: Duration = Duration::from_millis(1_500);
const TIME_ALONE: Duration = Duration::from_millis(3_500);
/// What a host that has quit with a state folder has in which to come back.
pub(super) const RESTART_TIME: Duration = Duration::from_secs(5);

pub(super) struct Heir {
    pub listener: Box<dyn Link>,
    /// Only while it is the successor.
    pub charter: Option<Charter>,
    /// When it is to take over unasked, if the host has said so.
    pub appointed_for: Option<Duration>,
    is_keen: bool,
    /// When each connected, and its hello.
    callers: BTreeMap<PeerId, (Duration, Option<Vec<u8>>)>,
    /// When each seat's player last came looking.
    votes: BTreeMap<Faction, Duration>,
}

impl Heir {
    pub fn new(listener: Box<dyn Link>, is_keen: bool) -> Self {
        let (callers, votes) = Default::default();
        Self { listener, charter: None, appointed_for: None, is_keen, callers, votes }
    }

    pub fn offer(&self) -> Option<Request> {
        self.listener.invitation().map(|it| Request::Offer(it, self.is_keen))
    }

    fn listen(&mut self, sim: Option<&Sim>, now: Duration) {
        while let Some(event) = self.listener.receive(now) {
            match event {
                LinkEvent::Connected(peer) => _ = self.callers.insert(peer, (now, None)),
                LinkEvent::Disconnected(peer, _) => _ = self.callers.remove(&peer),
                LinkEvent::Message(peer, message) => {
                    let read = sim
                        .and_then(|sim| Some((sim, ToServer::read(&message, sim.ruleset()).ok()?)));
                    if let Some((sim, ToServer::Hello(Ok(hello)))) = read
                        && let Some((_, kept @ None)) = self.callers.get_mut(&peer)
                    {
                        let seat = hello
                            .role
                            .seat()
                            .filter(|&it| sim.receipts.of(it, hello.mark()).is_some());
                        self.votes.extend(seat.map(|seat| (seat, now)));
                        *kept = Some(message);
                    }
                }
            }
        }
        for (peer, _) in self.callers.extract_if(.., |_, (since, _)| now > *since + CALL_TIME) {
            self.listener.close(peer);
        }
        self.listener.flush(now);
    }

    fn has_mandate(&self, others: &[Faction], lost_since: Duration, now: Duration) -> bool {
        let is_fresh = |&at: &Duration| at + SILENCE > lost_since && now < at + CALL_TIME;
        let votes = others.iter().filter(|it| self.votes.get(it).is_some_and(is_fresh)).count();
        let has_waited =
            now >= lost_since + if others.is_empty() { TIME_ALONE } else { TIME_TO_DIAL };
        self.appointed_for
            .map_or(has_waited && 2 * (votes + 1) > others.len() + 1, |due| now >= due)
    }
}

impl Client {
    pub(super) fn mind_succession(&mut self, now: Duration) {
        let Some(heir) = &mut self.heir else { return };
        heir.listen(self.holding.sim(), now);
        let Some(lost_since) = self.route.lost_since().filter(|_| heir.charter.is_some()) else {
            return;
        };
        let guests = self.lobby.members().filter(|it| !it.is_host && it.role != self.role);
        let others = Vec::from_iter(guests.filter_map(|it| it.role.seat()));
        if heir.has_mandate(&others, lost_since, now) && self.holding.sim().is_some() {
            self.take_over(others, now);
        }
    }

    fn take_over(&mut self, mut seats: Vec<Faction>, now: Duration) {
        let (
            Some(Heir { listener, charter: Some(charter), callers, .. }),
            Holding::Replica(replica),
        ) = (self.heir.take(), std::mem::take(&mut self.holding))
        else {
            return;
        };
        let Some(follower) = replica.follower else { return };
        seats.extend(self.role.seat());
        let mut server = Server::take_over(follower.into_sim(), listener, charter, seats);
        for (peer, (_, hello)) in callers {
            server.handle(LinkEvent::Connected(peer), now);
            hello.into_iter().for_each(|hello| server.handle(LinkEvent::Message(peer, hello), now));
        }
        if self.role == Role::Standby {
            self.role = Role::Visitor;
        }
        self.route.arrive(None, now);
        (self.link, self.peer, self.admission) = (Box::new(server.local_link()), None, None);
        (self.hosted, self.status) = (Some(server.into()), ClientStatus::Reconnecting);
        self.events.push(ClientEvent::Hosting);
    }
}
