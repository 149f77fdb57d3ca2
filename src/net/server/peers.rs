//! What arrives from peers. Anything that is not expected of a peer ends its connection.

use std::time::Duration;

use super::attendee::{Feed, Outlet, Stage};
use super::checks::Finding;
use super::{Server, ServerEvent};
use crate::ecs::DecodeError;
use crate::net::protocol::{Farewell, Request, ToClient, ToServer};
use crate::net::{Chat, Dismissal, JoinRefusal, LinkEvent, PeerId};

const UNEXPECTED: DecodeError = DecodeError::Invalid("message type");

impl Server {
    pub(in crate::net) fn handle(&mut self, event: LinkEvent, now: Duration) {
        match event {
            LinkEvent::Connected(peer) => {
                self.connections.insert(peer);
                match self.farewell {
                    None => _ = self.door.silent.insert(peer, now),
                    farewell => self.dismiss(peer, farewell),
                }
            }
            LinkEvent::Message(peer, message) => {
                if let Err(error) = self.read(peer, &message, now) {
                    tracing::warn!(peer = peer.0, %error, "a client broke the protocol");
                    self.dismiss(peer, None);
                }
            }
            LinkEvent::Disconnected(peer, reason) => {
                tracing::debug!(peer = peer.0, %reason, "a connection ended");
                self.connections.remove(&peer);
                self.forget(peer);
            }
        }
    }

    fn read(&mut self, peer: PeerId, message: &[u8], now: Duration) -> Result<(), DecodeError> {
        let is_applying = self.door.applicants.contains_key(&peer);
        let Some(attendee) = self.attendees.get_mut(&peer) else {
            if !self.door.silent.contains_key(&peer) {
                return if is_applying { Err(UNEXPECTED) } else { Ok(()) };
            }
            let ToServer::Hello(hello) = ToServer::read(message, self.sim.ruleset())? else {
                return Err(UNEXPECTED);
            };
            self.greet(peer, hello, now);
            return Ok(());
        };
        let finding = match (ToServer::read(message, self.sim.ruleset())?, &mut attendee.feed) {
            (ToServer::Request(request), _) => return self.grant(peer, request),
            (ToServer::Switched, _) if attendee.is_switching => {
                attendee.is_switching = false;
                None
            }
            _ if attendee.is_switching => None,
            (ToServer::Switch(Ok(hello)), _)
                if !is_applying
                    && hello.mark() == attendee.client
                    && hello.role != attendee.member.role =>
            {
                match attendee.spend_request() {
                    true => self.greet(peer, Ok(hello), now),
                    false => self.refuse(peer, JoinRefusal::Busy),
                }
                return Ok(());
            }
            (ToServer::Commands { first, commands }, _) => {
                return attendee.inbox.receive(first, commands);
            }
            // Being unreliable, it can outlive the seat that it was meant for.
            (ToServer::Input(_), _) if attendee.member.role.seat().is_none() => None,
            (ToServer::Input(body), _) => return attendee.helms.receive(body, &self.sim),
            (ToServer::Followed(agrees), Feed::Replica(replica)) => {
                replica.read_answer(agrees, now)?
            }
            (ToServer::Verdict(root), Feed::View(viewer)) => viewer.checks.read_verdict(root)?,
            (ToServer::Unreadable, Feed::View(viewer)) => viewer.checks.distrust(),
            // Answered at once, since a repair takes several turns.
            (ToServer::Digests(turn), Feed::View(viewer)) => {
                let (sim, link) = (&self.sim, &mut self.link);
                let said = viewer.checks.read_digests(
                    (&mut self.replicator, viewer.feed),
                    sim.now().tick(),
                    turn,
                )?;
                let mut outlet =
                    Outlet { sim, link, peer, now, bytes_per_second: 0, is_ending: false };
                let sent = viewer.say(said, &mut outlet);
                return sent
                    .map_err(|_| DecodeError::Invalid("request, whose answer cannot be sent"));
            }
            _ => return Err(UNEXPECTED),
        };
        match finding.filter(|_| attendee.stage() != Stage::Joining) {
            Some(Finding::Wrong(agreed)) => {
                let role = attendee.member.role.describe(self.sim.ruleset());
                tracing::warn!(
                    role,
                    last_agreed = agreed.map(|it| it.0),
                    "a client's copy is wrong, and is being repaired"
                );
                self.events.push(ServerEvent::Repairing(attendee.member.clone()));
            }
            Some(Finding::Mended) => {
                attendee.repairs += 1;
                self.events.push(ServerEvent::Repaired(attendee.member.clone()));
            }
            None => {}
        }
        if attendee.replica().is_some_and(|it| it.is_unstable()) {
            self.dismiss(peer, Some(Farewell::Final(Dismissal::Unstable)));
        }
        Ok(())
    }

    fn grant(&mut self, peer: PeerId, request: Request) -> Result<(), DecodeError> {
        let attendee = self.attendees.get_mut(&peer).expect("only members make requests");
        match request {
            // These only set a value, which is published with the next send.
            Request::Ready(is_ready) => attendee.member.is_ready = is_ready,
            Request::Promptness => {
                if let Feed::View(viewer) = &mut attendee.feed {
                    viewer.is_prompt = true;
                }
            }
            Request::Offer(offer, is_keen) => {
                (attendee.offer, attendee.is_keen) =
                    (attendee.address.and_then(|seen| offer.at(seen)), is_keen);
            }
            Request::Say(text) if text.len() > Chat::TEXT_LIMIT => {
                return Err(DecodeError::Invalid("length of a chat line"));
            }
            _ if !attendee.spend_request() => self.tell(peer, ToClient::Throttled, &[]),
            Request::Say(text) => {
                let from = Some(attendee.member.clone());
                self.post(Chat { from, text });
            }
            Request::Pause(wanted) => {
                let Some(seat) = attendee.member.role.seat() else { return Ok(()) };
                if self.options.grants_pauses {
                    (self.timer.paused_by, self.accounts.is_unsent) =
                        (wanted.then_some(seat), true);
                }
                self.events.push(ServerEvent::PauseAsked(seat, wanted));
            }
        }
        Ok(())
    }
}
