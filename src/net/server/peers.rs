//! What arrives from peers: greetings, commands and verdicts, and the seats that they take and leave.

use std::time::Duration;

use super::{Peer, Phase, Server, ServerEvent};
use crate::ecs::{DecodeError, Faction};
use crate::net::checks::Finding;
use crate::net::player::{Outlet, Player, Stage};
use crate::net::protocol::{Hello, ToClient, ToServer, Welcome, pack};
use crate::net::{Delivery, JoinRefusal, LinkEvent, PeerId};

impl Server {
    pub(super) fn handle(&mut self, event: LinkEvent, now: Duration) {
        match event {
            LinkEvent::Connected(peer) => _ = self.peers.insert(peer, Peer::Greeting(now)),
            LinkEvent::Message(peer, message) => {
                if let Err(error) = self.read(peer, &message) {
                    tracing::warn!(peer = peer.0, %error, "a client broke the protocol");
                    self.dismiss(peer);
                }
            }
            LinkEvent::Disconnected(peer, reason) => {
                tracing::debug!(peer = peer.0, %reason, "a connection ended");
                let state = self.peers.remove(&peer);
                self.vacate(state);
            }
        }
    }

    fn read(&mut self, peer: PeerId, message: &[u8]) -> Result<(), DecodeError> {
        let state = self.peers.get_mut(&peer).filter(|state| !matches!(state, Peer::Dismissed));
        let Some(state) = state else { return Ok(()) };
        let (player, message) = match (state, ToServer::read(message, self.sim.ruleset())?) {
            (Peer::Seated(player), message) => (player, message),
            (_, ToServer::Hello(hello)) => {
                self.greet(peer, hello);
                return Ok(());
            }
            _ => return Err(DecodeError::Invalid("message type")),
        };
        let finding = match message {
            ToServer::Hello(_) => return Err(DecodeError::Invalid("message type")),
            ToServer::Commands { first, commands } => return player.receive(first, commands),
            ToServer::Verdict(root) => player.checks.read_verdict(root)?,
            ToServer::Unreadable => player.checks.distrust(),
            // Answered at once, since a repair takes several turns.
            ToServer::Digests(turn) => {
                let said = player.checks.read_digests(
                    (&self.replicator, player.feed),
                    self.sim.now().tick(),
                    turn,
                )?;
                let mut outlet = Outlet {
                    sim: &self.sim,
                    link: &mut *self.link,
                    bytes_per_second: 0,
                    is_ending: false,
                };
                return player
                    .say(said, &mut outlet)
                    .map_err(|_| DecodeError::Invalid("request, whose answer cannot be sent"));
            }
        };
        let (faction, name) = (player.faction, self.sim.ruleset().faction_name(player.faction));
        match finding.filter(|_| player.stage != Stage::Joining) {
            Some(Finding::Wrong(agreed)) => {
                tracing::warn!(
                    faction = name,
                    last_agreed = agreed.map(|it| it.0),
                    "a client's copy is wrong, and is being repaired"
                );
                self.events.push(ServerEvent::Repairing(faction));
            }
            Some(Finding::Mended) => self.events.push(ServerEvent::Repaired(faction)),
            None => {}
        }
        Ok(())
    }

    fn greet(&mut self, peer: PeerId, hello: Result<Hello, JoinRefusal>) {
        let tick = self.sim.now().tick();
        // If the reply cannot be queued the peer is gone, and the link will say so.
        let has_cache = hello.as_ref().is_ok_and(|hello| hello.has_cache);
        match hello.and_then(|hello| self.vacant_seat(&hello)) {
            Ok((faction, scripts)) => {
                let sequence = self.sim.commands.next_sequence(faction);
                let welcome =
                    ToClient::Welcome.message(tick, &pack(&Welcome { faction, sequence }));
                _ = self.link.send(peer, Delivery::Ordered, &welcome);
                if self.sim.set_ai(faction, false) {
                    self.taken_from_ai.insert(faction);
                }
                self.sim.set_player(faction, true);
                let feed = self.replicator.add(&self.sim, faction);
                let mut player = Player::new(peer, faction, feed, sequence, scripts);
                player.has_cache = has_cache;
                self.peers.insert(peer, Peer::Seated(player.into()));
            }
            Err(refusal) => {
                tracing::info!(peer = peer.0, %refusal, "a client was turned away");
                _ = self.link.send(
                    peer,
                    Delivery::Ordered,
                    &ToClient::Refused.message(tick, &pack(&refusal)),
                );
                self.dismiss(peer);
            }
        }
    }

    fn vacant_seat(&self, hello: &Hello) -> Result<(Faction, (usize, usize)), JoinRefusal> {
        let (faction, scripts) =
            (hello.faction(self.sim.ruleset())?, hello.scripts(self.sim.ruleset())?);
        match self.phase {
            Phase::Ending(_) | Phase::Over => Err(JoinRefusal::Over),
            _ if self.seated().any(|player| player.faction == faction) => {
                Err(JoinRefusal::SeatTaken)
            }
            Phase::Running if !self.options.open_seats => Err(JoinRefusal::Started),
            _ if !self.options.open_seats
                && !self.awaited.is_empty()
                && !self.awaited.contains(&faction) =>
            {
                Err(JoinRefusal::Started)
            }
            Phase::Gathering | Phase::Running => Ok((faction, scripts)),
        }
    }

    pub(super) fn dismiss(&mut self, peer: PeerId) {
        self.link.close(peer);
        let state = self.peers.insert(peer, Peer::Dismissed);
        self.vacate(state);
    }

    fn vacate(&mut self, peer: Option<Peer>) {
        let Some(Peer::Seated(player)) = peer else { return };
        self.replicator.remove(player.feed);
        self.sim.set_ai(player.faction, self.taken_from_ai.remove(&player.faction));
        self.sim.set_player(player.faction, false);
        if player.stage == Stage::Playing {
            self.events.push(ServerEvent::Left(player.faction));
        }
    }
}
