//! Playing in a match from its view alone.

use std::collections::VecDeque;
use std::time::Duration;

use super::protocol::{COMMAND_WINDOW, Hello, ToClient, ToServer, Welcome, read_outcomes, unpack};
use super::repair::Repairs;
use super::{Check, ClientEvent, SendError, cache};
use super::{Delivery, DisconnectReason, JoinRefusal, Link, LinkEvent, LinkStats, Mirror, PeerId};
use crate::commands::{Command, Outcome, Packed, SubmitError};
use crate::ecs::DecodeError;
use crate::num::{Dice, Seed, Tick};
use crate::script::Scripts;
use crate::sim::Ruleset;
use crate::visibility::View;

/// Even commands of the greatest size then fit in one message.
const COMMANDS_PER_BATCH: usize = 32;

/// How far a [`Client`] has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientStatus {
    /// It has no seat yet.
    Connecting,
    /// It is receiving its view for the first time.
    Joining,
    /// It has its view, and its commands are sent.
    Playing,
    /// The match is over, and its view has been checked against the server's.
    Finished,
}

/// Why a [`Client`] is out of the match.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// The server turned it away.
    #[error(transparent)]
    Refused(#[from] JoinRefusal),
    /// The connection ended before the match did.
    #[error(transparent)]
    Disconnected(#[from] DisconnectReason),
    /// The server sent something that makes no sense.
    #[error("the server broke the protocol: {0}")]
    Protocol(#[from] DecodeError),
    /// The link refused a message.
    #[error(transparent)]
    Send(#[from] SendError),
    /// At the end of the match, its view was not the server's.
    #[error("this client's view differs from the server's")]
    Diverged,
}

/// What a [`Client`] has received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// Message bytes until it had joined.
    pub join_bytes: u64,
    /// Message bytes since.
    pub play_bytes: u64,
    /// Diffs since it joined.
    pub diffs: u64,
    /// How often its copy has been repaired.
    pub repairs: u64,
    /// The link's own figures.
    pub link: LinkStats,
}

/// A player's connection to a [`Server`](super::Server), and its copy of its faction's view.
pub struct Client {
    ruleset: Ruleset,
    link: Box<dyn Link>,
    faction_name: String,
    server: Option<PeerId>,
    status: ClientStatus,
    failure: Option<ClientError>,
    mirror: Option<Mirror>,
    /// The copy that it starts from once it has a seat.
    cached: Option<Mirror>,
    repairs: Repairs,
    unsent: VecDeque<Packed>,
    /// The sequence numbers of the commands that are sent and not yet answered.
    in_flight: std::ops::Range<u64>,
    outcomes: Vec<Outcome>,
    /// The bot's dice, and the tick of its next turn.
    bot: Option<(Seed, Tick)>,
    traffic: Traffic,
}

impl Client {
    /// Asks the server at the other end of `link` for the seat of the faction with this name.
    pub fn new(ruleset: Ruleset, link: impl Link + 'static, faction: &str) -> Self {
        Self {
            ruleset,
            link: Box::new(link),
            faction_name: faction.into(),
            server: None,
            status: ClientStatus::Connecting,
            failure: None,
            mirror: None,
            cached: None,
            repairs: Repairs::default(),
            unsent: VecDeque::new(),
            in_flight: 0..0,
            outcomes: Vec::new(),
            bot: None,
            traffic: Traffic::default(),
        }
    }

    /// Lets the game's AI play the seat, from this client's view and with dice from `seed`.
    #[must_use]
    pub fn played_by_ai(self, seed: impl Into<Seed>) -> Self {
        Self { bot: Some((seed.into(), Tick(0))), ..self }
    }

    /// Starts from an earlier client's [cache](Self::cache), so that only what differs is fetched. One
    /// that is stale is mended; one that is damaged, or of another game or faction, is dropped.
    ///
    /// Offer it only to the server that it came from, since its digests tell of its contents.
    #[must_use]
    pub fn with_cache(mut self, cache: &[u8]) -> Self {
        let cached = cache::unpack(&mut self.ruleset, &self.faction_name, cache);
        Self {
            cached: cached.inspect_err(|why| tracing::info!("the cache is dropped: {why}")).ok(),
            ..self
        }
    }

    /// Its copy of its view as the bytes of a file, once it has a seat.
    pub fn cache(&self) -> Option<Vec<u8>> {
        cache::pack(&self.ruleset, self.mirror.as_ref()?).ok()
    }

    /// Receives and sends, and returns the outcomes of commands that have just been answered. Call
    /// it every few milliseconds, with the time since any fixed start. It never blocks.
    ///
    /// An error is final, and every later call returns it again.
    pub fn update(&mut self, now: Duration) -> Result<&[Outcome], ClientError> {
        self.outcomes.clear();
        self.repairs.events.clear();
        self.mirror.iter_mut().for_each(|mirror| mirror.changed.clear());
        while let Some(event) = self.link.receive(now) {
            let result = self.handle(event);
            self.fail_on(result);
        }
        if self.status == ClientStatus::Playing && self.failure.is_none() {
            self.play_ai();
            let result = self.send_commands();
            self.fail_on(result);
        }
        self.traffic.link =
            self.server.and_then(|it| self.link.stats(it)).unwrap_or(self.traffic.link);
        self.link.flush(now);
        self.failure.clone().map_or(Ok(&self.outcomes), Err)
    }

    /// Queues a command, and returns the sequence number that its [`Outcome`] will have.
    /// It is sent once the client has joined. If the match ends before it runs, it has no outcome.
    pub fn submit(&mut self, command: impl Command) -> Result<u64, SubmitError> {
        let is_seated = matches!(self.status, ClientStatus::Joining | ClientStatus::Playing);
        if !is_seated || self.failure.is_some() {
            return Err(SubmitError::NotPlaying);
        }
        self.unsent.push_back(self.ruleset.commands.pack(&command, &self.ruleset.schema)?);
        Ok(self.in_flight.end + self.unsent.len() as u64 - 1)
    }

    /// Gives the seat up. Keep calling [`update`](Self::update) while [`is_connected`](Self::is_connected).
    pub fn leave(&mut self) {
        self.fail_on(Err(DisconnectReason::Closed.into()));
    }

    /// Whether the connection is open, or still closing.
    pub fn is_connected(&self) -> bool {
        self.server.is_some()
    }

    /// How far it has got.
    pub fn status(&self) -> ClientStatus {
        self.status
    }

    /// What its faction knows, once it has a seat. While it is joining, the view is incomplete.
    pub fn view(&self) -> Option<View<'_>> {
        self.mirror.as_ref().map(Mirror::view)
    }

    /// What it has received.
    pub fn traffic(&self) -> Traffic {
        Traffic { repairs: self.repairs.count, ..self.traffic }
    }

    /// What happened during the last update.
    pub fn events(&self) -> &[ClientEvent] {
        &self.repairs.events
    }

    /// The last 256 comparisons of its copy, oldest first.
    pub fn checks(&self) -> impl ExactSizeIterator<Item = &Check> {
        self.repairs.checks.iter()
    }

    pub(crate) fn submit_packed(&mut self, command: Packed) {
        self.unsent.push_back(command);
    }

    pub(crate) fn corrupt(&mut self, dice: &mut Dice) -> bool {
        self.repairs.is_trusted() && self.mirror.as_mut().is_some_and(|mirror| mirror.corrupt(dice))
    }

    /// The kind and handle of each entity in the last update's last diff.
    pub(crate) fn last_changed(&self) -> Vec<(usize, u32)> {
        self.mirror.as_ref().map(|mirror| mirror.changed.clone()).unwrap_or_default()
    }

    fn fail_on(&mut self, result: Result<(), ClientError>) {
        if let Err(error) = result {
            self.failure.get_or_insert(error);
            self.server.into_iter().for_each(|server| self.link.close(server));
        }
    }

    fn handle(&mut self, event: LinkEvent) -> Result<(), ClientError> {
        let is_done = self.status == ClientStatus::Finished || self.failure.is_some();
        match event {
            LinkEvent::Connected(server) => {
                self.server = Some(server);
                self.failure.clone().map_or(Ok(()), Err)?;
                let hello =
                    Hello::message(&self.ruleset, &self.faction_name, self.cached.is_some());
                Ok(self.link.send(server, Delivery::Ordered, &hello)?)
            }
            LinkEvent::Message(..) if is_done => Ok(()),
            LinkEvent::Message(_, message) => self.read(&message),
            LinkEvent::Disconnected(_, reason) => {
                self.server = None;
                if is_done { Ok(()) } else { Err(reason.into()) }
            }
        }
    }

    fn read(&mut self, message: &[u8]) -> Result<(), ClientError> {
        let (kind, tick, body) = ToClient::split(message)?;
        let has_joined = self.status == ClientStatus::Playing;
        let Traffic { join_bytes, play_bytes, diffs, .. } = &mut self.traffic;
        *(if has_joined { play_bytes } else { join_bytes }) += message.len() as u64;
        *diffs += u64::from(has_joined && kind == ToClient::Diff);
        let mut reply = None;
        match (kind, &mut self.mirror) {
            (ToClient::Refused, None) => return Err(unpack::<JoinRefusal>(body)?.into()),
            (ToClient::Welcome, None) => self.take_seat(unpack(body)?)?,
            // Being unreliable, it can overtake the welcome.
            (ToClient::Heartbeat, _) => {}
            (ToClient::Diff, Some(mirror)) => reply = self.repairs.read_diff(mirror, message)?,
            (ToClient::Check | ToClient::Digests | ToClient::Patch, Some(mirror)) => {
                reply = Some(self.repairs.read(mirror, (kind, tick, body))?);
            }
            (ToClient::Scripts, Some(mirror)) => {
                let schema = Scripts::updated(&self.ruleset.schema, &unpack(body)?);
                self.ruleset.schema = schema.ok_or(DecodeError::Invalid("scripts"))?.into();
                mirror.adopt(&self.ruleset);
            }
            (ToClient::Synchronised, Some(_)) => self.status = ClientStatus::Playing,
            (ToClient::Outcomes, Some(mirror)) => {
                let issuer = mirror.view().faction();
                for refusal in read_outcomes(body, &self.ruleset)? {
                    let sequence = self.in_flight.next().ok_or(DecodeError::Invalid("outcome"))?;
                    self.outcomes.push(Outcome { issuer, sequence, refusal });
                }
            }
            (ToClient::Finished, Some(mirror)) if mirror.view().hash().0 == *body => {
                self.status = ClientStatus::Finished;
            }
            (ToClient::Finished, Some(_)) => return Err(ClientError::Diverged),
            _ => return Err(DecodeError::Invalid("message type").into()),
        }
        self.mirror.iter_mut().for_each(|mirror| mirror.advance_to(tick));
        match self
            .server
            .zip(reply)
            .map(|(server, reply)| self.link.send(server, Delivery::Ordered, &reply))
        {
            // The server is closing the connection, and will say why.
            None | Some(Ok(()) | Err(SendError::NotConnected)) => Ok(()),
            Some(Err(error)) => Err(error.into()),
        }
    }

    fn take_seat(&mut self, Welcome { faction, sequence }: Welcome) -> Result<(), DecodeError> {
        if Some(faction) != self.ruleset.faction(&self.faction_name) || sequence > u64::MAX / 2 {
            return Err(DecodeError::Invalid("seat"));
        }
        self.repairs.is_from_cache = self.cached.is_some();
        self.mirror = self.cached.take().or_else(|| Some(Mirror::new(&self.ruleset, faction)));
        (self.status, self.in_flight) = (ClientStatus::Joining, sequence..sequence);
        Ok(())
    }

    fn play_ai(&mut self) {
        let (Some((seed, due)), Some(ai), Some(mirror)) =
            (&mut self.bot, &self.ruleset.ai, &self.mirror)
        else {
            return;
        };
        // Until its last orders are answered, its view does not show them.
        let (view, is_answered) =
            (mirror.view(), self.in_flight.is_empty() && self.unsent.is_empty());
        if is_answered && self.repairs.is_trusted() && view.now().tick() >= *due {
            *due = view.now().tick() + ai.period;
            self.unsent.extend(self.ruleset.play_ai(view, *seed));
        }
    }

    fn send_commands(&mut self) -> Result<(), ClientError> {
        let room = COMMAND_WINDOW - (self.in_flight.end - self.in_flight.start) as usize;
        let count = self.unsent.len().min(room).min(COMMANDS_PER_BATCH);
        let Some(server) = self.server.filter(|_| count > 0) else { return Ok(()) };
        let commands = &self.unsent.make_contiguous()[..count];
        let batch = ToServer::commands(self.in_flight.end, commands, &self.ruleset);
        match self.link.send(server, Delivery::Ordered, &batch) {
            Ok(()) => self.in_flight.end += self.unsent.drain(..count).count() as u64,
            // It drains, or the server is closing the connection and will say why.
            Err(SendError::QueueFull | SendError::NotConnected) => {}
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }
}
