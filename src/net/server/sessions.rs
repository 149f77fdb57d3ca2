//! Every member's session, and what their feeds share.

use std::collections::BTreeMap;
use std::time::Duration;

use super::accounts::Accounts;
use super::connections::Connections;
use super::replica_feed::{Broadcast, ReplicaFeed};
use super::session::{Feed, FeedRequest, SendContext, Session, Stage};
use super::view_feed::ViewFeed;
use super::{ServerEvent, ServerOptions};
use crate::ecs::{Faction, Outlined};
use crate::net::protocol::FeedStart;
use crate::net::{PeerId, Replicator, Role};
use crate::sim::Sim;

pub(super) struct Sessions {
    pub by_peer: Outlined<BTreeMap<PeerId, Session>>,
    pub replicator: Outlined<Replicator>,
    /// The record of a match that has ended, once the host has shared it.
    pub record: Option<Vec<u8>>,
    broadcast: Broadcast,
}

impl Sessions {
    pub fn new(sim: &Sim) -> Self {
        let (by_peer, broadcast) = Default::default();
        Self { by_peer, replicator: Replicator::new(sim).into(), record: None, broadcast }
    }

    pub fn find(&self, is_wanted: impl Fn(&Session) -> bool) -> Option<(PeerId, &Session)> {
        self.by_peer.iter().find(|it| is_wanted(it.1)).map(|(&peer, session)| (peer, session))
    }

    pub fn holder_of(&self, seat: Faction) -> Option<PeerId> {
        self.find(|it| it.member.role == Role::Player(seat)).map(|it| it.0)
    }

    /// The sessions that have a seat, each with its faction.
    pub fn players(&self) -> impl Iterator<Item = (Faction, &Session)> {
        self.by_peer.values().filter_map(|it| Some((it.member.role.seat()?, it)))
    }

    pub fn is_sending_record(&self) -> bool {
        self.by_peer.values().any(|it| it.record_sent > Some(0))
    }

    pub fn remove(&mut self, peer: PeerId) -> Option<Session> {
        let session = self.by_peer.remove(&peer)?;
        if let Feed::View(view) = &session.feed {
            self.replicator.remove(view.feed);
        }
        Some(session)
    }

    /// Begins to send a member what its role may have of the world.
    pub fn start_feed(&mut self, peer: PeerId, request: FeedRequest, sim: &Sim) -> FeedStart {
        let mut start = FeedStart { is_replica: request.is_replica, entities: 0 };
        let Some(session) = self.by_peer.get_mut(&peer) else { return start };
        session.withheld = None;
        if request.is_replica {
            session.feed = Feed::Replica(Box::<ReplicaFeed>::default());
        } else if let Some(faction) = session.member.role.faction() {
            let feed = self.replicator.add(sim, faction);
            let view = ViewFeed::new(faction, feed, request.extensions, request.has_cache);
            session.feed = Feed::View(view.into());
            start.entities = sim.view(faction).entity_count() as u32;
        }
        start
    }

    /// Runs a tick, with the members' commands and inputs.
    pub fn tick(&mut self, sim: &mut Sim) {
        self.for_each_player(|seat, it| it.inputs.submit(seat, sim));
        self.by_peer.values_mut().for_each(|it| it.inbox.submit(sim));
        sim.tick();
        self.note_step(sim);
        self.for_each_player(|seat, it| it.inputs.compare(seat, sim));
    }

    /// Runs a step, if any command waits for one.
    pub fn step(&mut self, sim: &mut Sim) {
        self.by_peer.values_mut().for_each(|it| it.inbox.submit(sim));
        if sim.commands.has_waiting() {
            sim.step();
            self.note_step(sim);
        }
    }

    pub fn note_step(&mut self, sim: &mut Sim) {
        self.replicator.note_step(sim);
        self.by_peer.values_mut().for_each(|it| it.inbox.collect(sim));
    }

    fn for_each_player(&mut self, mut act: impl FnMut(Faction, &mut Session)) {
        for session in self.by_peer.values_mut() {
            if let Some(seat) = session.member.role.seat() {
                act(seat, session);
            }
        }
    }

    /// Runs one send for every member. Returns the peers for which sending failed.
    pub fn send(
        &mut self,
        (sim, accounts, options): (&mut Sim, &Accounts, &ServerOptions),
        connections: &mut Connections,
        (now, is_ending, has_turns): (Duration, bool, bool),
        events: &mut Vec<ServerEvent>,
    ) -> Vec<PeerId> {
        let replicas = self.by_peer.values().filter_map(Session::replica);
        let batch = self.broadcast.next((sim, accounts, options), replicas, (now, is_ending));
        let (mut failed, bytes_per_second) = (Vec::new(), options.bytes_per_second);
        for has_diffs in [false, true] {
            if has_diffs {
                self.replicator.write_requested(sim);
            }
            for (&peer, session) in self.by_peer.iter_mut() {
                let mut record_sent = session.record_sent;
                let to = &mut SendContext {
                    sim,
                    connections,
                    peer,
                    now,
                    bytes_per_second,
                    is_ending,
                    has_turns,
                    record: self.record.as_deref().zip(record_sent.as_mut()),
                };
                let sent = match has_diffs {
                    _ if failed.contains(&peer) => continue,
                    false => session.begin_send(&mut self.replicator, &batch, to),
                    true => session.finish_send(&mut self.replicator, to),
                };
                session.record_sent = record_sent;
                if let Err(error) = sent {
                    tracing::warn!(member = session.member.id.0, %error, "a client cannot be sent to");
                    failed.push(peer);
                } else if has_diffs && session.stage() != Stage::Joining && !session.has_joined {
                    session.has_joined = true;
                    events.extend(session.member.role.seat().map(ServerEvent::Joined));
                }
            }
        }
        failed
    }
}
