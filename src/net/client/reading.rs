//! How a client handles each message from its server.

use std::time::Duration;

use super::outbox::Outbox;
use super::successor::Candidate;
use super::{Client, ClientError, ClientEvent, ClientStatus, Membership, Traffic, WorldCopy};
use crate::commands::Outcome;
use crate::ecs::{DecodeError, MatchStatus, Outlined};
use crate::net::Link;
use crate::net::lobby::LobbyUpdate;
use crate::net::protocol::{Acknowledgement, read_outcomes, unpack};
use crate::net::protocol::{
    DisconnectNotice, FeedStart, MAX_COMMANDS, Mismatch, Request, SuccessorNotice, ToClient,
    ToServer, Welcome,
};
use crate::net::{Chat, Dismissal, Invitation, JoinRefusal, Member, Mirror, Role, Turn};
use crate::num::Tick;
use crate::sim::PartDigests;

const UNEXPECTED: DecodeError = DecodeError::Invalid("message type");

impl Client {
    pub(super) fn read(&mut self, message: &[u8], now: Duration) -> Result<(), ClientError> {
        let (kind, tick, body) = ToClient::split(message)?;
        self.server_tick = Some(tick);
        let has_joined = self.status == ClientStatus::Playing;
        let Traffic { join_bytes, play_bytes, diffs, .. } = &mut self.traffic;
        *(if has_joined { play_bytes } else { join_bytes }) += message.len() as u64;
        *diffs += u64::from(has_joined && matches!(kind, ToClient::Diff | ToClient::Steps));
        let is_asking = self.membership.is_none() || !self.requested_roles.is_empty();
        match kind {
            ToClient::Refused if self.membership.is_some() => {
                self.requested_roles.pop_front().ok_or(UNEXPECTED)?;
                self.events.push(ClientEvent::RoleRefused(unpack(body)?));
            }
            ToClient::Refused => return Err(unpack::<JoinRefusal>(body)?.into()),
            ToClient::Mismatch => {
                let (mismatch, theirs): (Mismatch, PartDigests) = unpack(body)?;
                return Err(mismatch.refusal(&theirs, &self.ruleset).into());
            }
            ToClient::Waiting if is_asking => {
                self.events.push(ClientEvent::Waiting(unpack(body)?));
                self.is_kept_waiting = true;
                if self.status == ClientStatus::Connecting {
                    self.status = ClientStatus::Waiting;
                }
            }
            ToClient::Welcome if is_asking => self.enter(unpack(body)?, tick, now)?,
            ToClient::DisconnectNotice => self.read_disconnect_notice(unpack(body)?, now)?,
            ToClient::Successor => self.read_successor(unpack(body)?)?,
            // A new turn must not show before its changes have come.
            ToClient::Heartbeat if self.lobby.clock.has_turns => {}
            // These messages are unreliable, so they can overtake the welcome.
            ToClient::Heartbeat => self.received.tick = self.received.tick.max(Some(tick)),
            ToClient::Steered | ToClient::Correction => {
                let read = Acknowledgement::read(body, (&self.ruleset, tick))?;
                self.received.acknowledgements.push((read, kind == ToClient::Correction));
            }
            _ if self.membership.is_none() => return Err(UNEXPECTED.into()),
            ToClient::LobbyUpdate => self.read_lobby_update(unpack(body)?, now)?,
            ToClient::Status => self.read_status(unpack(body)?)?,
            ToClient::TurnArrived => self.read_turn(tick),
            ToClient::Chat => {
                let chat: Chat = unpack(body)?;
                chat.from.iter().try_for_each(|from| self.check_member(from))?;
                self.events.push(ClientEvent::Chat(chat));
            }
            ToClient::Record if self.ruleset.result().is_some() => {
                self.record.as_mut().ok_or(UNEXPECTED)?.read(unpack(body)?)?;
            }
            ToClient::Throttled => self.events.push(ClientEvent::Throttled),
            ToClient::MigrationState => {
                self.candidate.as_mut().ok_or(UNEXPECTED)?.read_state(unpack(body)?);
            }
            ToClient::Checkpoint => {
                self.candidate.as_mut().ok_or(UNEXPECTED)?.read_checkpoint(unpack(body)?);
            }
            ToClient::FeedStart
                if self.membership.as_ref().is_some_and(|it| it.entities.is_none()) =>
            {
                self.start_feed(Some(unpack(body)?), tick);
            }
            ToClient::Synchronised => {
                self.status = ClientStatus::Playing;
                self.events.push(ClientEvent::Synchronised);
            }
            ToClient::Outcomes => self.read_outcomes(body)?,
            ToClient::EarlyOutcomes => self.early_outcomes = Some(body.into()),
            ToClient::Finished if self.world_copy.digest().is_none_or(|it| it.0 == *body) => {
                self.status = ClientStatus::Finished;
            }
            ToClient::Finished => return Err(ClientError::Diverged),
            _ => self.read_state(message, (kind, tick, body))?,
        }
        let tells_date = match kind {
            ToClient::Status => false,
            ToClient::TurnArrived | ToClient::Synchronised | ToClient::Finished => true,
            _ => !self.lobby.clock.has_turns,
        };
        if let (Some(_), WorldCopy::View(mirror), true) =
            (&self.membership, &mut self.world_copy, tells_date)
        {
            mirror.advance_to(tick);
        }
        Ok(())
    }

    fn read_state(
        &mut self,
        message: &[u8],
        (kind, tick, body): (ToClient, Tick, &[u8]),
    ) -> Result<(), ClientError> {
        let reply = match (kind, &mut self.world_copy) {
            (ToClient::Diff, WorldCopy::View(mirror)) => {
                let reply = self.repairs.read_diff(mirror, message)?;
                (self.received.changed, self.received.has_removals) =
                    (std::mem::take(&mut mirror.changed), mirror.has_removals);
                (self.received.tick, self.received.has_stopped_early) =
                    (Some(tick), self.is_presented);
                self.early_outcomes.take().map_or(Ok(()), |body| self.read_outcomes(&body))?;
                reply
            }
            (ToClient::Check | ToClient::Digests | ToClient::Patch, WorldCopy::View(mirror)) => {
                self.received.is_unlisted |= kind == ToClient::Patch;
                Some(self.repairs.read(mirror, (kind, tick, body))?)
            }
            (ToClient::Scripts, WorldCopy::View(mirror)) => {
                let (name, update): (String, serde_bytes::ByteBuf) = unpack(body)?;
                self.ruleset
                    .update_extension(&name, &update)
                    .map_err(|_| DecodeError::Invalid("scripts"))?;
                mirror.adopt(&self.ruleset);
                None
            }
            (ToClient::Snapshot, WorldCopy::Replica(replica)) => {
                let (game, undone) =
                    (self.game.as_ref().ok_or(UNEXPECTED)?, self.ahead.map_or(0, |it| it + 1));
                let is_whole =
                    replica.read_piece(body, || game().undo_log(undone), &mut self.repairs)?;
                self.received.is_unlisted |= is_whole;
                is_whole.then(|| ToServer::followed(true))
            }
            (ToClient::Owners, WorldCopy::Replica(replica)) => {
                replica
                    .follower
                    .iter_mut()
                    .for_each(|it| it.sim.hosting.accounts = Some(body.into()));
                None
            }
            (ToClient::Steps, WorldCopy::Replica(replica)) => {
                // Playing steps takes time, so the update stops here to let the link be flushed.
                (self.received.has_stopped_early, self.received.is_unlisted, self.received.tick) =
                    (true, true, Some(tick));
                Some(ToServer::followed(replica.read_steps(body, &mut self.repairs)?))
            }
            _ => return Err(UNEXPECTED.into()),
        };
        self.events.append(&mut self.repairs.events);
        if let Some(sim) = self.world_copy.sim() {
            let schema = sim.ruleset().schema.with_status(&self.match_status);
            self.ruleset.schema = schema.map_err(|_| DecodeError::Invalid("status"))?;
        }
        reply.map_or(Ok(()), |reply| self.send(&reply).map(drop))
    }

    fn read_status(&mut self, status: MatchStatus) -> Result<(), DecodeError> {
        let schema =
            self.ruleset.schema.with_status(&status).map_err(|_| DecodeError::Invalid("status"))?;
        let (old, new) = (&self.ruleset.schema.status, &schema.status);
        let factions = [old, new].map(|it| (&it.stored.new_factions, &it.stored.factions));
        self.events.extend(
            (old.stored.settings != new.stored.settings).then_some(ClientEvent::SettingsChanged),
        );
        self.events.extend((factions[0] != factions[1]).then_some(ClientEvent::FactionsChanged));
        self.events
            .extend(new.result.clone().filter(|_| old.result.is_none()).map(ClientEvent::Ended));
        (self.ruleset.schema, *self.match_status) = (schema, status);
        let copy =
            if let WorldCopy::View(mirror) = &mut self.world_copy { Some(mirror) } else { None };
        copy.into_iter().chain(&mut self.cached).for_each(|mirror| mirror.adopt(&self.ruleset));
        Ok(())
    }

    fn enter(&mut self, welcome: Welcome, tick: Tick, now: Duration) -> Result<(), ClientError> {
        let Welcome { id, role, feed, sequence, .. } = welcome;
        self.read_status(welcome.status.clone())?;
        if let Some((wanted, name)) = self.wanted_by_name.take() {
            self.role = wanted
                .for_faction(self.ruleset.faction(&name).ok_or(DecodeError::Invalid("role"))?);
        }
        let (is_switch, is_return) = (self.membership.is_some(), self.is_returning());
        // The server ignores any request for a role that was sent while this welcome was on its way.
        let asked = std::mem::take(&mut self.requested_roles).front().copied().unwrap_or(self.role);
        if role != asked || sequence > 2 * MAX_COMMANDS {
            return Err(DecodeError::Invalid("role").into());
        }
        if is_return {
            self.resume_commands(&welcome)?;
        } else {
            (*self.outbox, self.world_copy) = (Outbox::starting_at(sequence), WorldCopy::Nothing);
            self.turn = None;
        }
        self.cached.take_if(|_| role != self.role);
        (self.role, self.was_admitted) = (role, true);
        self.membership = Some(Membership { id, entities: None, knows_lobby: false });
        self.start_feed(feed, tick);
        self.events.extend(
            welcome
                .ai_since
                .filter(|&it| it < tick)
                .map(|since| ClientEvent::AiHasPlayed(since, tick)),
        );
        if self.reconnector.arrive(self.link.invitation(), now) {
            self.events.extend(self.reconnector.host.map(ClientEvent::Migrated));
        }
        if let Some(candidate) = &mut *self.candidate {
            candidate.resign();
            self.requests.extend(candidate.offer());
        }
        if is_switch { self.send(&ToServer::switched()).map(drop) } else { Ok(()) }
    }

    /// Prepares the client's copy of the world for a feed. `feed` is `None` while the client is kept in the
    /// lobby.
    fn start_feed(&mut self, feed: Option<FeedStart>, tick: Tick) {
        (self.status, self.early_outcomes) = (ClientStatus::Joining, None);
        let Some(FeedStart { is_replica, entities }) = feed else { return };
        self.membership.iter_mut().for_each(|it| it.entities = Some(entities));
        let (earlier, cached) = (std::mem::take(&mut self.world_copy), self.cached.take());
        self.repairs
            .begin(!is_replica && (cached.is_some() || matches!(earlier, WorldCopy::View(_))));
        self.world_copy = match (is_replica, self.role.faction(), earlier) {
            (true, _, WorldCopy::Replica(replica)) => {
                WorldCopy::Replica(Box::new(replica.into_inner().restarted()).into())
            }
            (true, ..) => WorldCopy::Replica(Outlined::default()),
            (_, _, WorldCopy::View(mirror)) => WorldCopy::View(mirror),
            (_, Some(faction), _) => {
                WorldCopy::View(cached.unwrap_or_else(|| Mirror::new(&self.ruleset, faction)))
            }
            (_, None, _) => WorldCopy::Nothing,
        };
        if let WorldCopy::View(mirror) = &mut self.world_copy {
            mirror.start_at(tick);
        }
        self.requests.extend(self.predicts.then_some(Request::Promptness));
    }

    /// Reports the outcomes of commands that ran while the client was disconnected.
    fn resume_commands(&mut self, welcome: &Welcome) -> Result<(), DecodeError> {
        let Some(issuer) = self.role.seat() else { return Ok(()) };
        for sequence in self.outbox.resume(welcome.sequence)? {
            let noted = welcome.outcomes.iter().find(|(number, _)| *number == sequence);
            let noted =
                noted.map(|(_, it)| read_outcomes(it, issuer, &self.ruleset)).transpose()?;
            let plain = Outcome { issuer, sequence, refusal: None, created: Vec::new() };
            self.report(Outcome { sequence, ..noted.and_then(|mut it| it.pop()).unwrap_or(plain) });
        }
        Ok(())
    }

    fn read_outcomes(&mut self, body: &[u8]) -> Result<(), DecodeError> {
        for outcome in read_outcomes(body, self.role.seat().ok_or(UNEXPECTED)?, &self.ruleset)? {
            if let Some(sequence) = self.outbox.answer()? {
                self.report(Outcome { sequence, ..outcome });
            }
        }
        Ok(())
    }

    fn report(&mut self, outcome: Outcome) {
        self.outbox.learn_handles(&outcome, &self.ruleset);
        self.outcomes.push(outcome);
    }

    fn read_disconnect_notice(
        &mut self,
        disconnect_notice: DisconnectNotice,
        now: Duration,
    ) -> Result<(), ClientError> {
        match disconnect_notice {
            DisconnectNotice::Final(Dismissal::Moved(new_host)) => {
                return self.follow_to(new_host, now);
            }
            DisconnectNotice::Final(dismissal) => return Err(dismissal.into()),
            _ if self.reconnector.host.is_none() => return Err(Dismissal::HostQuit.into()),
            DisconnectNotice::GoToSuccessor if self.role == Role::Visitor => {
                return Err(Dismissal::HostQuit.into());
            }
            DisconnectNotice::GoToSuccessor | DisconnectNotice::ComeBackOrGoOn => {
                let can_host_return = matches!(disconnect_notice, DisconnectNotice::ComeBackOrGoOn);
                self.candidate.iter_mut().for_each(|it| it.note_host_quit(can_host_return, now));
            }
            DisconnectNotice::ComeBack => self.candidate.iter_mut().for_each(Candidate::resign),
        }
        self.lose_host(now);
        Ok(())
    }

    fn follow_to(&mut self, new_host: Invitation, now: Duration) -> Result<(), ClientError> {
        self.reconnector.host = self.reconnector.host.or(self.link.invitation());
        if self.reconnector.host.is_none() || !self.reconnector.redirect(new_host, now) {
            return Err(Dismissal::Moved(new_host).into());
        }
        self.candidate.iter_mut().for_each(Candidate::resign);
        match self.was_admitted {
            true => self.lose_host(now),
            false => (self.status, self.is_listening) = (ClientStatus::Connecting, false),
        }
        Ok(())
    }

    fn read_successor(&mut self, notice: SuccessorNotice) -> Result<(), ClientError> {
        let SuccessorNotice { term, successor, is_recipient } = notice;
        if successor.is_some() {
            self.reconnector.note_successor(successor.filter(|_| !is_recipient), term);
            return Ok(());
        }
        self.candidate.iter_mut().for_each(Candidate::resign);
        self.events
            .extend(self.reconnector.drop_successor(term).then_some(ClientEvent::SuccessorDropped));
        self.send(&ToServer::request(&Request::ForgetSuccessor(term))).map(drop)
    }

    fn check_member(&self, member: &Member) -> Result<(), DecodeError> {
        member.role.is_in(&self.ruleset).then_some(()).ok_or(DecodeError::Invalid("member"))
    }

    fn read_lobby_update(
        &mut self,
        LobbyUpdate { changed, gone, clock, turn }: LobbyUpdate,
        now: Duration,
    ) -> Result<(), DecodeError> {
        changed.iter().try_for_each(|member| self.check_member(member))?;
        let awaited = turn.iter().flat_map(|it| &it.awaited);
        if awaited.chain(&clock.paused_by).any(|&it| !Role::Player(it).is_in(&self.ruleset)) {
            return Err(DecodeError::Invalid("faction"));
        }
        self.note_departures(&gone);
        let (members, events) = (&mut self.lobby.members, &mut self.events);
        // A connection's first update lists every member, perhaps with ids from another host.
        let is_whole = self
            .membership
            .as_mut()
            .is_some_and(|it| !std::mem::replace(&mut it.knows_lobby, true));
        let mut earlier =
            Vec::from_iter(if is_whole { std::mem::take(members) } else { Default::default() });
        for member in changed {
            let known = earlier.iter().position(|(_, it)| {
                it.name == member.name && (it.id == member.id || it.role == member.role)
            });
            match (members.insert(member.id, member.clone()), known) {
                (Some(_), _) => events.push(ClientEvent::Changed(member)),
                (None, Some(place)) => {
                    let was = Member {
                        id: member.id,
                        is_host: member.is_host,
                        ..earlier.remove(place).1
                    };
                    events.extend((was != member).then_some(ClientEvent::Changed(member)));
                }
                (None, None) => events.push(ClientEvent::Joined(member)),
            }
        }
        let gone = gone.iter().filter_map(|(id, _)| members.remove(id));
        events.extend(gone.chain(earlier.into_iter().map(|it| it.1)).map(ClientEvent::Left));
        if std::mem::replace(&mut self.lobby.clock, clock) != clock {
            events.push(ClientEvent::ClockChanged);
        }
        let turn = turn.map(|it| it.retimed(|left| now.saturating_add(left)));
        let public = |it: &Option<Turn>| it.as_ref().map(|it| it.retimed(|_| Duration::ZERO));
        if public(&std::mem::replace(&mut self.lobby.turn, turn)) != public(&self.lobby.turn) {
            events.push(ClientEvent::TurnChanged);
        }
        Ok(())
    }
}
