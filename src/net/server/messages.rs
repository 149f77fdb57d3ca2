//! How a server handles each message and link event. An unexpected message ends the peer's connection.

use super::checks::Finding;
use super::clock::Phase;
use super::session::{Feed, SendContext, Stage};
use super::{Server, ServerEvent};
use crate::ecs::DecodeError;
use crate::net::protocol::{DisconnectNotice, Request, TakeoverNotice, ToClient, ToServer};
use crate::net::{
    Chat, Departure, DisconnectReason, Dismissal, JoinRefusal, LinkEvent, Member, PeerId,
};

const UNEXPECTED: DecodeError = DecodeError::Invalid("message type");

impl Server {
    /// Handles an event that a successor's listener received before the takeover.
    pub(in crate::net) fn inherit_event(&mut self, event: LinkEvent, now: std::time::Duration) {
        self.updates.now = now;
        self.connections.note(&event);
        self.handle(event);
    }

    pub(super) fn handle(&mut self, event: LinkEvent) {
        match event {
            LinkEvent::Connected(peer) => match self.updates.disconnect_notice {
                None => self.admission.expect_hello(peer, self.updates.now),
                Some(DisconnectNotice::Final(Dismissal::Moved(_))) => {
                    self.dismiss(peer, Some(DisconnectNotice::Final(Dismissal::HostQuit)));
                }
                disconnect_notice => self.dismiss(peer, disconnect_notice),
            },
            LinkEvent::Message(peer, message) => {
                if let Err(error) = self.read(peer, &message) {
                    tracing::warn!(peer = peer.0, %error, "a client broke the protocol");
                    self.dismiss(peer, None);
                }
            }
            LinkEvent::Disconnected(peer, reason) => {
                tracing::debug!(peer = peer.0, %reason, "a connection ended");
                let has_left = reason == DisconnectReason::ClosedByPeer;
                self.forget(peer, if has_left { Departure::Left } else { Departure::Disconnected });
            }
        }
    }

    fn read_first(&mut self, peer: PeerId, message: &[u8]) -> Result<(), DecodeError> {
        match ToServer::read(message, self.sim.ruleset())? {
            ToServer::Hello(hello) => self.read_hello(peer, hello),
            ToServer::Takeover(notice) => self.read_takeover(peer, notice),
            _ => return Err(UNEXPECTED),
        }
        Ok(())
    }

    /// Handles a successor's notice that it has taken over, by stepping down. A fenced successor can have
    /// taken over only on its operator's order. This host yields to that one too, unless it is running the
    /// match with players.
    fn read_takeover(&mut self, peer: PeerId, TakeoverNotice { token, new_host }: TakeoverNotice) {
        let seen_at = self.connections.link().address(peer);
        let new_host = seen_at.and_then(|seen| new_host.at(seen));
        if let Some((is_fenced, new_host)) = self.succession.check_token(token).zip(new_host) {
            let has_gone_on =
                self.clock.phase() != Phase::Lobby && self.sessions.players().next().is_some();
            let yields = !(is_fenced && has_gone_on);
            if yields && self.replaced_by() != Some(new_host) {
                self.step_down(new_host);
            }
            self.send_at_once(peer, ToClient::Yielded, &[yields.into()]);
        }
        self.dismiss(peer, None);
    }

    fn read(&mut self, peer: PeerId, message: &[u8]) -> Result<(), DecodeError> {
        let (is_applying, now) = (self.admission.is_applying(peer), self.updates.now);
        let Some(session) = self.sessions.by_peer.get_mut(&peer) else {
            return match self.admission.take_silent(peer) {
                true => self.read_first(peer, message),
                false if is_applying => Err(UNEXPECTED),
                false => Ok(()),
            };
        };
        let finding = match (ToServer::read(message, self.sim.ruleset())?, &mut session.feed) {
            (ToServer::Request(request), _) => return self.handle_request(peer, request),
            (ToServer::Switched, _) if session.is_switching => {
                session.is_switching = false;
                None
            }
            _ if session.is_switching => None,
            (ToServer::Switch(Ok(hello)), _)
                if hello.client_id() == session.client && hello.role != session.member.role =>
            {
                let can_afford = session.spend_request();
                if is_applying {
                    self.refuse(peer, JoinRefusal::NotAdmitted);
                }
                self.read_hello(peer, Some(hello).filter(|_| can_afford).ok_or(JoinRefusal::Busy));
                return Ok(());
            }
            (ToServer::Commands { first, commands }, _) => {
                return session.inbox.receive(first, commands);
            }
            // Input is unreliable, so it can arrive after the client has given up its seat.
            (ToServer::Input(_), _) if session.member.role.seat().is_none() => None,
            (ToServer::Input(body), _) => return session.inputs.receive(body, &self.sim),
            (ToServer::Followed(agrees), Feed::Replica(replica)) => {
                replica.read_answer(agrees, now)?
            }
            (ToServer::Verdict(root), Feed::View(view)) => view.checks.read_verdict(root)?,
            (ToServer::Unreadable, Feed::View(view)) => view.checks.mark_wrong(),
            // Digests are answered without waiting for the next send, since a repair takes several round
            // trips.
            (ToServer::Digests(turn), Feed::View(view)) => {
                let (sim, connections) = (&self.sim, &mut self.connections);
                let outgoing = view.checks.read_digests(
                    (&mut self.sessions.replicator, view.feed),
                    sim.now().tick(),
                    turn,
                )?;
                let mut context = SendContext {
                    sim,
                    connections,
                    peer,
                    now,
                    bytes_per_second: 0,
                    is_ending: false,
                    has_turns: false,
                    record: None,
                };
                let sent = view.send_message(outgoing, &mut context);
                return sent
                    .map_err(|_| DecodeError::Invalid("request, whose answer cannot be sent"));
            }
            _ => return Err(UNEXPECTED),
        };
        match finding.filter(|_| session.stage() != Stage::Joining) {
            Some(Finding::Wrong(agreed)) => {
                let role = session.member.role.describe(self.sim.ruleset());
                tracing::warn!(
                    role,
                    last_agreed = agreed.map(|it| it.0),
                    "a client's copy is wrong, and is being repaired"
                );
                self.updates.events.push(ServerEvent::Repairing(session.member.clone()));
            }
            Some(Finding::Repaired) => {
                session.repairs += 1;
                self.updates.events.push(ServerEvent::Repaired(session.member.clone()));
            }
            None => {}
        }
        if session.replica().is_some_and(|it| it.is_unstable()) {
            self.dismiss(peer, Some(DisconnectNotice::Final(Dismissal::Unstable)));
        }
        Ok(())
    }

    fn handle_request(&mut self, peer: PeerId, request: Request) -> Result<(), DecodeError> {
        let session = self.sessions.by_peer.get_mut(&peer).expect("only members make requests");
        match request {
            // These requests are not rate-limited, since they only set a value that the next send uses.
            Request::Ready(is_ready) => session.member.is_ready = is_ready,
            Request::EndTurn(tick, has_ended) => {
                session
                    .member
                    .role
                    .seat()
                    .into_iter()
                    .for_each(|seat| self.read_end_of_turn(seat, tick, has_ended));
            }
            Request::Promptness => {
                if let Feed::View(view) = &mut session.feed {
                    view.predicts = true;
                }
            }
            Request::Offer(offer, has_asked) => {
                session.offer =
                    session.address.and_then(|seen| offer.at(seen)).zip(Some(has_asked));
            }
            Request::Confirm(confirmation) => {
                let (connections, now) = (&mut self.connections, self.updates.now);
                self.succession.read_confirmation((peer, confirmation), connections, now);
            }
            Request::ForgetSuccessor(term) => self.succession.read_acknowledgement(session, term),
            Request::Say(text) if text.len() > Chat::TEXT_LIMIT => {
                return Err(DecodeError::Invalid("length of a chat line"));
            }
            Request::Rename(name) if name.len() > Member::NAME_LIMIT => {
                return Err(DecodeError::Invalid("length of a name"));
            }
            Request::Withdraw if self.admission.waiting().any(|it| it.0 == peer) => {
                self.refuse(peer, JoinRefusal::Withdrawn);
            }
            Request::Withdraw => {}
            _ if !session.spend_request() => self.send_to(peer, ToClient::Throttled, &[]),
            Request::Say(text) => {
                let from = Some(session.member.clone());
                self.post(Chat { from, text });
            }
            Request::Rename(name) => session.member.name = name,
            Request::Pause(wanted) => {
                let Some(seat) = session.member.role.seat() else { return Ok(()) };
                if self.options.grants_pauses {
                    self.clock.settings.paused_by = wanted.then_some(seat);
                }
                self.updates.events.push(ServerEvent::PauseAsked(seat, wanted));
            }
        }
        Ok(())
    }
}
