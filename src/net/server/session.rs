//! One member's session: its identity, commands, inputs, feed and rate limits.

use std::time::Duration;

use super::SENDS_PER_SECOND;
use super::accounts::Claim;
use super::connections::Connections;
use super::inbox::Inbox;
use super::inputs::InputStreams;
use super::replica_feed::{Batch, ReplicaFeed};
use super::view_feed::ViewFeed;
use crate::net::identity::PlayerId;
use crate::net::protocol::{RecordPiece, ToClient, pack};
use crate::net::{Address, Invitation, Member, PeerId, Replicator, SendError};
use crate::sim::{ClientId, Sim};

/// How many requests a member may make at once. After that it may make one a second.
const REQUEST_BURST: u32 = 10;
const RECORD_PIECE: usize = 16 << 10;
/// The most bytes of a record that may be in flight to a member.
const RECORD_WINDOW: usize = 256 << 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Joining,
    Playing,
    /// The member has been told that the match is over.
    Released,
}

/// What a member is sent of the world.
pub(super) enum Feed {
    /// The member is sent only the lobby and the chat.
    Lobby(Stage),
    View(Box<ViewFeed>),
    Replica(Box<ReplicaFeed>),
}

/// What a member's hello has said about the feed that it is to have.
#[derive(Clone)]
pub(super) struct FeedRequest {
    pub is_replica: bool,
    /// The position of the client's copy of each extension's rules, as `Extension::admit` gives it.
    pub extensions: Vec<u64>,
    pub has_cache: bool,
}

/// What a feed needs of its server in order to send.
pub(super) struct SendContext<'a> {
    pub sim: &'a Sim,
    pub connections: &'a mut Connections,
    pub peer: PeerId,
    pub now: Duration,
    pub bytes_per_second: u32,
    pub is_ending: bool,
    pub has_turns: bool,
    /// The record that the member is owed, and how many of its bytes have been sent.
    pub record: Option<(&'a [u8], &'a mut usize)>,
}

impl SendContext<'_> {
    pub fn send(&mut self, kind: ToClient, body: &[u8]) -> Result<(), SendError> {
        self.connections.send(self.peer, &kind.message(self.sim.now().tick(), body))
    }

    /// Sends a message that need not wait behind held answers.
    pub fn send_ahead(&mut self, kind: ToClient, body: &[u8]) -> Result<(), SendError> {
        self.connections.send_ahead(self.peer, &kind.message(self.sim.now().tick(), body))
    }

    /// The body of a message of outcomes, if there are any. That message and all later ones are held until
    /// the successor confirms, so that no takeover can undo a command whose answer a player has seen.
    pub fn take_answers(&mut self, inbox: &mut Inbox) -> Option<Vec<u8>> {
        inbox.take_answers(self.sim).inspect(|_| self.connections.hold(self.peer))
    }

    /// Ends the match for this client, with the digest of what it should hold. It must be called again at each send
    /// until any record has gone.
    pub fn release(&mut self, digest: &[u8]) -> Result<Stage, SendError> {
        if let Some((record, sent)) = self.record.take() {
            while *sent < record.len() {
                if self.connections.backlog(self.peer) >= RECORD_WINDOW {
                    return Ok(Stage::Playing);
                }
                let bytes = record[*sent..record.len().min(*sent + RECORD_PIECE)].to_vec().into();
                let piece = RecordPiece { offset: *sent, total: record.len(), bytes };
                self.send(ToClient::Record, &pack(&piece))?;
                *sent += piece.bytes.len();
            }
        }
        self.send(ToClient::Finished, digest)?;
        self.connections.close_when_sent(self.peer);
        Ok(Stage::Released)
    }
}

pub(super) struct Session {
    pub member: Member,
    pub key: PlayerId,
    pub client: ClientId,
    pub address: Option<Address>,
    pub inbox: Inbox,
    pub inputs: InputStreams,
    pub feed: Feed,
    /// The feed that the member gets once the match starts, if it is kept in the lobby until then.
    pub withheld: Option<FeedRequest>,
    /// When this connection was admitted.
    pub since: Duration,
    /// Whether the client had lost a host before this connection, and so may have voted for a successor.
    pub has_returned: bool,
    /// Whether the member has been reported as joined in its present role.
    pub has_joined: bool,
    /// Whether the client has yet to read the welcome to a new role.
    pub is_switching: bool,
    /// Whether the member has been sent the whole lobby, and so needs only the changes.
    pub knows_lobby: bool,
    pub knows_successor: bool,
    /// The address at which the member would host, and whether it has asked to be preferred.
    pub offer: Option<(Invitation, bool)>,
    /// The latest major event for which the clock has stopped, and when it did.
    pub paused_for: Option<(u32, Duration)>,
    /// If the member wants the record, how many of its bytes have been sent.
    pub record_sent: Option<usize>,
    pub repairs: u64,
    pub bytes_per_second: u64,
    /// When `bytes_per_second` was last measured, and the bytes sent by then.
    metered: Option<(Duration, u64)>,
    /// The credit for requests. Each send adds one, and a request costs one second's worth.
    request_credit: u32,
}

impl Session {
    /// Makes the session of a member that starts in the lobby.
    pub fn new(
        member: Member,
        claim: &Claim,
        address: Option<Address>,
        next_command: u64,
        now: Duration,
    ) -> Self {
        Self {
            inbox: Inbox::new(member.role.seat(), claim.client, next_command),
            member,
            key: claim.key,
            client: claim.client,
            address,
            inputs: InputStreams::default(),
            feed: Feed::Lobby(Stage::Joining),
            withheld: None,
            since: now,
            has_returned: false,
            has_joined: false,
            is_switching: false,
            knows_lobby: false,
            knows_successor: false,
            offer: None,
            paused_for: None,
            record_sent: None,
            repairs: 0,
            bytes_per_second: 0,
            metered: None,
            request_credit: REQUEST_BURST * SENDS_PER_SECOND,
        }
    }

    /// Copies the rate limits of the same client's earlier session, so that reconnecting cannot reset them.
    pub fn inherit_limits(&mut self, former: &Self) {
        (self.request_credit, self.inbox.credit) = (former.request_credit, former.inbox.credit);
        self.paused_for = former.paused_for.filter(|_| former.member.role == self.member.role);
        self.has_returned |= former.has_returned;
    }

    pub fn stage(&self) -> Stage {
        match &self.feed {
            Feed::Lobby(stage) => *stage,
            Feed::View(view) => view.stage,
            Feed::Replica(replica) => replica.stage,
        }
    }

    pub fn replica(&self) -> Option<&ReplicaFeed> {
        match &self.feed {
            Feed::Replica(replica) => Some(replica),
            Feed::Lobby(_) | Feed::View(_) => None,
        }
    }

    /// Spends the credit for one request. Returns `false` if there is not enough.
    pub fn spend_request(&mut self) -> bool {
        self.request_credit
            .checked_sub(SENDS_PER_SECOND)
            .map(|left| self.request_credit = left)
            .is_some()
    }

    /// Sends all but a diff, which it requests.
    pub fn begin_send(
        &mut self,
        replicator: &mut Replicator,
        batch: &Batch,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        self.inbox.refill();
        self.request_credit = (self.request_credit + 1).min(REQUEST_BURST * SENDS_PER_SECOND);
        self.measure(to);
        if let Feed::View(view) = &mut self.feed {
            view.owes_correction |= self.inputs.owes_correction();
        }
        if self.stage() == Stage::Playing {
            self.inputs.send(to)?;
        }
        match (self.stage(), &mut self.feed) {
            (Stage::Released, _) => Ok(()),
            (_, Feed::View(view)) => view.begin_send(replicator, &mut self.inbox, to),
            (_, Feed::Replica(replica)) => replica.send(batch, &mut self.inbox, to),
            (Stage::Joining, Feed::Lobby(stage)) => {
                *stage = Stage::Playing;
                to.send(ToClient::Synchronised, &[])
            }
            (_, Feed::Lobby(stage)) if to.is_ending => to.release(&[]).map(|it| *stage = it),
            (_, Feed::Lobby(_)) => Ok(()),
        }
    }

    /// Ends the send, once the replicator has written what was requested.
    pub fn finish_send(
        &mut self,
        replicator: &mut Replicator,
        to: &mut SendContext<'_>,
    ) -> Result<(), SendError> {
        let is_limited = matches!(&self.feed, Feed::View(view) if !view.is_in_bulk);
        to.connections.limit_rate(to.peer, is_limited.then_some(to.bytes_per_second));
        match &mut self.feed {
            Feed::View(view) if view.stage != Stage::Released => view.finish_send(replicator, to),
            _ => Ok(()),
        }
    }

    fn measure(&mut self, to: &SendContext<'_>) {
        let sent = to.connections.link().stats(to.peer).map_or(0, |stats| stats.bytes_sent);
        let (since, before) = *self.metered.get_or_insert((to.now, sent));
        if let Some(time) = to.now.checked_sub(since).filter(|time| time.as_secs() >= 1) {
            self.bytes_per_second = sent.saturating_sub(before) * 1_000 / time.as_millis() as u64;
            self.metered = Some((to.now, sent));
        }
    }
}
