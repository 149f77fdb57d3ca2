//! The server's side of one member.

use std::time::Duration;

use super::SENDS_PER_SECOND;
use super::helms::Helms;
use super::inbox::Inbox;
use super::replica::{News, Replica};
use super::viewer::Viewer;
use crate::net::protocol::ToClient;
use crate::net::{Address, Delivery, Invitation, Link, Member, PeerId, Replicator, SendError};
use crate::sim::{ClientMark, Sim};

/// How many requests may come at once. After that it is one a second.
const REQUEST_BURST: u32 = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Joining,
    Playing,
    /// It has been told that the match is over.
    Released,
}

/// What it is sent of the world.
pub(super) enum Feed {
    Lobby(Stage),
    View(Box<Viewer>),
    Replica(Replica),
}

/// What a feed needs of its server in order to send.
pub(super) struct Outlet<'a> {
    pub sim: &'a Sim,
    pub link: &'a mut dyn Link,
    pub peer: PeerId,
    pub now: Duration,
    pub bytes_per_second: u32,
    pub is_ending: bool,
}

impl Outlet<'_> {
    pub fn say(&mut self, kind: ToClient, body: &[u8]) -> Result<(), SendError> {
        self.link.send(self.peer, Delivery::Ordered, &kind.message(self.sim.now().tick(), body))
    }

    /// Ends the match for this client, with the digest of what it should hold.
    pub fn release(&mut self, digest: &[u8]) -> Result<Stage, SendError> {
        self.say(ToClient::Finished, digest)?;
        self.link.close(self.peer);
        Ok(Stage::Released)
    }
}

pub(super) struct Attendee {
    pub member: Member,
    pub client: ClientMark,
    pub address: Option<Address>,
    pub inbox: Inbox,
    pub helms: Helms,
    pub feed: Feed,
    /// It has yet to read the welcome to a new role.
    pub is_switching: bool,
    /// It has been sent the lobby, and needs only what changes.
    pub is_briefed: bool,
    /// Where it would host.
    pub offer: Option<Invitation>,
    pub is_keen: bool,
    /// The latest major event for which the clock has stopped, and when it did.
    pub paused_for: Option<(u32, Duration)>,
    pub repairs: u64,
    pub bytes_per_second: u64,
    /// When that was last measured, and the bytes sent by then.
    metered: Option<(Duration, u64)>,
    /// A request costs a second's worth of sends.
    request_credit: u32,
}

impl Attendee {
    pub fn new(
        member: Member,
        client: ClientMark,
        address: Option<Address>,
        inbox: Inbox,
        feed: Feed,
        is_switching: bool,
    ) -> Self {
        Self {
            member,
            client,
            address,
            inbox,
            helms: Helms::default(),
            feed,
            is_switching,
            is_briefed: false,
            offer: None,
            is_keen: false,
            paused_for: None,
            repairs: 0,
            bytes_per_second: 0,
            metered: None,
            request_credit: REQUEST_BURST * SENDS_PER_SECOND,
        }
    }

    /// Takes on what the same client had used up, or coming again would be a way round the limits.
    pub fn following(mut self, former: Self) -> Self {
        (self.request_credit, self.inbox.credit) = (former.request_credit, former.inbox.credit);
        self.paused_for = former.paused_for.filter(|_| former.member.role == self.member.role);
        self
    }

    pub fn stage(&self) -> Stage {
        match &self.feed {
            Feed::Lobby(stage) => *stage,
            Feed::View(viewer) => viewer.stage,
            Feed::Replica(replica) => replica.stage,
        }
    }

    /// Says whether it can afford another request.
    pub fn spend_request(&mut self) -> bool {
        self.request_credit
            .checked_sub(SENDS_PER_SECOND)
            .map(|left| self.request_credit = left)
            .is_some()
    }

    pub fn send(
        &mut self,
        replicator: &mut Replicator,
        news: &News,
        to: &mut Outlet<'_>,
    ) -> Result<(), SendError> {
        self.inbox.refill();
        self.request_credit = (self.request_credit + 1).min(REQUEST_BURST * SENDS_PER_SECOND);
        self.measure(to);
        if let Feed::View(viewer) = &mut self.feed {
            viewer.owes_correction |= self.helms.owes_correction();
        }
        if self.stage() == Stage::Playing {
            self.helms.send(to)?;
        }
        match (self.stage(), &mut self.feed) {
            (Stage::Released, _) => Ok(()),
            (_, Feed::View(viewer)) => viewer.send(replicator, &mut self.inbox, to),
            (_, Feed::Replica(replica)) => replica.send(news, &mut self.inbox, to),
            (Stage::Joining, Feed::Lobby(stage)) => {
                *stage = Stage::Playing;
                to.say(ToClient::Synchronised, &[])
            }
            (_, Feed::Lobby(stage)) if to.is_ending => to.release(&[]).map(|it| *stage = it),
            (_, Feed::Lobby(_)) => Ok(()),
        }
    }

    fn measure(&mut self, to: &Outlet<'_>) {
        let sent = to.link.stats(to.peer).map_or(0, |stats| stats.bytes_sent);
        let (since, before) = *self.metered.get_or_insert((to.now, sent));
        if let Some(time) = to.now.checked_sub(since).filter(|time| time.as_secs() >= 1) {
            self.bytes_per_second = sent.saturating_sub(before) * 1_000 / time.as_millis() as u64;
            self.metered = Some((to.now, sent));
        }
    }
}
