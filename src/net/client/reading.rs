//! What a client makes of each message from its server.

use std::time::Duration;

use super::outbox::Outbox;
use super::successor::Candidate;
use super::{Admission, Client, ClientError, ClientEvent, ClientStatus, Holding, Traffic};
use crate::commands::Outcome;
use crate::ecs::DecodeError;
use crate::net::lobby::Bulletin;
use crate::net::protocol::{Acknowledgement, read_outcomes, unpack};
use crate::net::protocol::{
    Farewell, FeedStart, MOST_COMMANDS, Mismatch, Request, SuccessorNotice, ToClient, ToServer,
    Welcome,
};
use crate::net::{Chat, Dismissal, Invitation, JoinRefusal, Member, Mirror, Role};
use crate::num::Tick;
use crate::sim::Parts;

const UNEXPECTED: DecodeError = DecodeError::Invalid("message type");

impl Client {
    pub(super) fn read(&mut self, message: &[u8], now: Duration) -> Result<(), ClientError> {
        let (kind, tick, body) = ToClient::split(message)?;
        let has_joined = self.status == ClientStatus::Playing;
        let Traffic { join_bytes, play_bytes, diffs, .. } = &mut self.traffic;
        *(if has_joined { play_bytes } else { join_bytes }) += message.len() as u64;
        *diffs += u64::from(has_joined && matches!(kind, ToClient::Diff | ToClient::Steps));
        let is_asking = self.admission.is_none() || !self.wanted.is_empty();
        match kind {
            ToClient::Refused if self.admission.is_some() => {
                self.wanted.pop_front().ok_or(UNEXPECTED)?;
                self.events.push(ClientEvent::RoleRefused(unpack(body)?));
            }
            ToClient::Refused => return Err(unpack::<JoinRefusal>(body)?.into()),
            ToClient::Mismatch => {
                let (mismatch, theirs): (Mismatch, Parts) = unpack(body)?;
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
            ToClient::Farewell => self.take_leave(unpack(body)?, now)?,
            ToClient::Successor => self.read_successor(unpack(body)?)?,
            // Being unreliable, these can overtake the welcome.
            ToClient::Heartbeat => self.news.tick = self.news.tick.max(Some(tick)),
            ToClient::Steered | ToClient::Correction => {
                let read = Acknowledgement::read(body, (&self.ruleset, tick))?;
                self.news.acknowledgements.push((read, kind == ToClient::Correction));
            }
            _ if self.admission.is_none() => return Err(UNEXPECTED.into()),
            ToClient::Bulletin => self.read_bulletin(unpack(body)?)?,
            ToClient::Chat => {
                let chat: Chat = unpack(body)?;
                chat.from.iter().try_for_each(|from| self.check_member(from))?;
                self.events.push(ClientEvent::Chat(chat));
            }
            ToClient::Throttled => self.events.push(ClientEvent::Throttled),
            ToClient::MigrationState => {
                self.candidate.as_mut().ok_or(UNEXPECTED)?.read_state(unpack(body)?);
            }
            ToClient::Checkpoint => {
                self.candidate.as_mut().ok_or(UNEXPECTED)?.read_checkpoint(unpack(body)?);
            }
            ToClient::FeedStart
                if self.admission.as_ref().is_some_and(|it| it.entities.is_none()) =>
            {
                self.start_feed(Some(unpack(body)?), tick);
            }
            ToClient::Synchronised => {
                self.status = ClientStatus::Playing;
                self.events.push(ClientEvent::Synchronised);
            }
            ToClient::Outcomes => self.read_outcomes(body)?,
            ToClient::EarlyOutcomes => self.early_outcomes = Some(body.into()),
            ToClient::Finished if self.holding.digest().is_none_or(|it| it.0 == *body) => {
                self.status = ClientStatus::Finished;
            }
            ToClient::Finished => return Err(ClientError::Diverged),
            _ => self.read_state(message, (kind, tick, body))?,
        }
        if let (Some(_), Holding::View(mirror)) = (&self.admission, &mut self.holding) {
            mirror.advance_to(tick);
        }
        Ok(())
    }

    fn read_state(
        &mut self,
        message: &[u8],
        (kind, tick, body): (ToClient, Tick, &[u8]),
    ) -> Result<(), ClientError> {
        let reply = match (kind, &mut self.holding) {
            (ToClient::Diff, Holding::View(mirror)) => {
                let reply = self.repairs.read_diff(mirror, message)?;
                (self.news.changed, self.news.has_removals) =
                    (std::mem::take(&mut mirror.changed), mirror.has_removals);
                (self.news.tick, self.news.has_stopped_early) = (Some(tick), self.is_presented);
                self.early_outcomes.take().map_or(Ok(()), |body| self.read_outcomes(&body))?;
                reply
            }
            (ToClient::Check | ToClient::Digests | ToClient::Patch, Holding::View(mirror)) => {
                self.news.is_unlisted |= kind == ToClient::Patch;
                Some(self.repairs.read(mirror, (kind, tick, body))?)
            }
            (ToClient::Scripts, Holding::View(mirror)) => {
                let (name, update): (String, serde_bytes::ByteBuf) = unpack(body)?;
                self.ruleset
                    .update_extension(&name, &update)
                    .map_err(|_| DecodeError::Invalid("scripts"))?;
                mirror.adopt(&self.ruleset);
                None
            }
            (ToClient::Snapshot, Holding::Replica(replica)) => {
                let (game, undone) =
                    (self.game.as_ref().ok_or(UNEXPECTED)?, self.ahead.map_or(0, |it| it + 1));
                let is_whole =
                    replica.read_piece(body, || game().undo_log(undone), &mut self.repairs)?;
                self.news.is_unlisted |= is_whole;
                is_whole.then(|| ToServer::followed(true))
            }
            (ToClient::Owners, Holding::Replica(replica)) => {
                replica
                    .follower
                    .iter_mut()
                    .for_each(|it| it.sim.hosting.accounts = Some(body.into()));
                None
            }
            (ToClient::Steps, Holding::Replica(replica)) => {
                // Playing steps takes time, in which the link must not be left alone.
                (self.news.has_stopped_early, self.news.is_unlisted, self.news.tick) =
                    (true, true, Some(tick));
                Some(ToServer::followed(replica.read_steps(body, &mut self.repairs)?))
            }
            _ => return Err(UNEXPECTED.into()),
        };
        self.events.append(&mut self.repairs.events);
        if let Some(sim) = self.holding.sim() {
            self.ruleset.schema = sim.ruleset().schema.clone();
        }
        reply.map_or(Ok(()), |reply| self.send(&reply).map(drop))
    }

    fn enter(&mut self, welcome: Welcome, tick: Tick, now: Duration) -> Result<(), ClientError> {
        let Welcome { id, role, feed, sequence, .. } = welcome;
        let (is_switch, is_return) = (self.admission.is_some(), self.is_returning());
        // The server ignores any request that has crossed this welcome.
        let asked = std::mem::take(&mut self.wanted).front().copied().unwrap_or(self.role);
        if role != asked || sequence > 2 * MOST_COMMANDS {
            return Err(DecodeError::Invalid("role").into());
        }
        if is_return {
            self.resume_commands(&welcome)?;
        } else {
            (self.outbox, self.holding) = (Outbox::starting_at(sequence), Holding::Nothing);
        }
        self.cached.take_if(|_| role != self.role);
        (self.role, self.has_been_in) = (role, true);
        self.admission = Some(Admission { id, entities: None, knows_lobby: false });
        self.start_feed(feed, tick);
        if self.route.arrive(self.link.invitation(), now) {
            self.events.extend(self.route.host.map(ClientEvent::Migrated));
        }
        if let Some(candidate) = &mut self.candidate {
            candidate.resign();
            self.requests.extend(candidate.offer());
        }
        if is_switch { self.send(&ToServer::switched()).map(drop) } else { Ok(()) }
    }

    /// Gets ready for what it is about to be sent of the world, which in the lobby is nothing.
    fn start_feed(&mut self, feed: Option<FeedStart>, tick: Tick) {
        (self.status, self.early_outcomes) = (ClientStatus::Joining, None);
        let Some(FeedStart { is_replica, entities }) = feed else { return };
        self.admission.iter_mut().for_each(|it| it.entities = Some(entities));
        let (earlier, cached) = (std::mem::take(&mut self.holding), self.cached.take());
        self.repairs
            .begin(!is_replica && (cached.is_some() || matches!(earlier, Holding::View(_))));
        self.holding = match (is_replica, self.role.faction(), earlier) {
            (true, _, Holding::Replica(replica)) => Holding::Replica(replica.restarted().into()),
            (true, ..) => Holding::Replica(Box::default()),
            (_, _, Holding::View(mirror)) => Holding::View(mirror),
            (_, Some(faction), _) => {
                Holding::View(cached.unwrap_or_else(|| Mirror::new(&self.ruleset, faction)))
            }
            (_, None, _) => Holding::Nothing,
        };
        if let Holding::View(mirror) = &mut self.holding {
            mirror.start_at(tick);
        }
        self.requests.extend(self.predicts.then_some(Request::Promptness));
    }

    /// Reports the commands that ran while their answers could not come.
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
        self.outbox.learn_names(&outcome, &self.ruleset);
        self.outcomes.push(outcome);
    }

    fn take_leave(&mut self, farewell: Farewell, now: Duration) -> Result<(), ClientError> {
        match farewell {
            Farewell::Final(Dismissal::Moved(new_host)) => return self.follow_to(new_host, now),
            Farewell::Final(dismissal) => return Err(dismissal.into()),
            _ if self.route.host.is_none() => return Err(Dismissal::HostQuit.into()),
            Farewell::GoToSuccessor if self.role == Role::Visitor => {
                return Err(Dismissal::HostQuit.into());
            }
            Farewell::GoToSuccessor | Farewell::ComeBackOrGoOn => {
                let can_host_return = matches!(farewell, Farewell::ComeBackOrGoOn);
                self.candidate.iter_mut().for_each(|it| it.appoint(can_host_return, now));
            }
            Farewell::ComeBack => self.candidate.iter_mut().for_each(Candidate::resign),
        }
        self.lose_host(now);
        Ok(())
    }

    fn follow_to(&mut self, new_host: Invitation, now: Duration) -> Result<(), ClientError> {
        self.route.host = self.route.host.or(self.link.invitation());
        if self.route.host.is_none() || !self.route.redirect(new_host, now) {
            return Err(Dismissal::Moved(new_host).into());
        }
        self.candidate.iter_mut().for_each(Candidate::resign);
        match self.has_been_in {
            true => self.lose_host(now),
            false => (self.status, self.is_listening) = (ClientStatus::Connecting, false),
        }
        Ok(())
    }

    fn read_successor(&mut self, notice: SuccessorNotice) -> Result<(), ClientError> {
        let SuccessorNotice { term, successor, is_recipient } = notice;
        if successor.is_some() {
            self.route.note_successor(successor.filter(|_| !is_recipient), term);
            return Ok(());
        }
        self.candidate.iter_mut().for_each(Candidate::resign);
        self.events
            .extend(self.route.drop_successor(term).then_some(ClientEvent::SuccessorDropped));
        self.send(&ToServer::request(&Request::ForgetSuccessor(term))).map(drop)
    }

    fn check_member(&self, member: &Member) -> Result<(), DecodeError> {
        member.role.is_in(&self.ruleset).then_some(()).ok_or(DecodeError::Invalid("member"))
    }

    fn read_bulletin(
        &mut self,
        Bulletin { changed, gone, clock }: Bulletin,
    ) -> Result<(), DecodeError> {
        changed.iter().try_for_each(|member| self.check_member(member))?;
        let (members, events) = (&mut self.lobby.members, &mut self.events);
        // The first of a connection has everyone, perhaps numbered by another host.
        let is_whole =
            self.admission.as_mut().is_some_and(|it| !std::mem::replace(&mut it.knows_lobby, true));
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
        let gone = gone.iter().filter_map(|id| members.remove(id));
        events.extend(gone.chain(earlier.into_iter().map(|it| it.1)).map(ClientEvent::Left));
        if std::mem::replace(&mut self.lobby.clock, clock) != clock {
            events.push(ClientEvent::ClockChanged);
        }
        Ok(())
    }
}
