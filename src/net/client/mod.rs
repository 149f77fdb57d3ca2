//! The `Client` type: its state, its update loop and most of its public methods.

mod cache;
mod connection;
mod credentials;
mod membership;
mod outbox;
mod presentation;
mod reading;
mod reconnector;
mod record;
mod repair;
mod replica;
mod settings;
mod status;
mod successor;
mod turns;

use std::collections::VecDeque;
use std::time::Duration;

use credentials::Credentials;
use outbox::Outbox;
pub(crate) use presentation::Received;
use reconnector::Reconnector;
use record::IncomingRecord;
use repair::Repairs;
pub use repair::{Check, Repair};
use replica::{MakeGame, Replica};
pub use status::{ClientError, ClientEvent, ClientStatus, Resync, Traffic};
use successor::Candidate;
use turns::OwnTurn;

use super::lobby::truncated;
use super::protocol::{Request, ToServer};
use super::{
    Chat, Departure, DisconnectReason, Invitation, JoinRefusal, Link, Lobby, MemberId, Mirror,
};
use super::{Password, PeerId, Role, Server};
use crate::commands::{Command, Outcome, Packed, SubmitError};
use crate::ecs::Outlined;
use crate::ecs::{Faction, FactionStatus, MatchStatus, StateHash};
use crate::net::SharedLink;
use crate::num::{Dice, Seed, Tick};
use crate::sim::{Ruleset, Sim};
use crate::visibility::View;

/// The client's copy of the world: none, one faction's view, or the whole match.
#[derive(Default)]
enum WorldCopy {
    #[default]
    Nothing,
    View(Mirror),
    Replica(Outlined<Box<Replica>>),
}

impl WorldCopy {
    fn sim(&self) -> Option<&Sim> {
        let Self::Replica(replica) = self else { return None };
        replica.follower.as_ref().map(|follower| &follower.sim)
    }

    /// The hash of the state that the server has confirmed, without any prediction.
    fn digest(&mut self) -> Option<StateHash> {
        match self {
            Self::Nothing => None,
            Self::View(mirror) => Some(mirror.view().hash()),
            Self::Replica(replica) => replica.follower.as_mut().map(|it| it.confirmed().hash()),
        }
    }
}

/// What the server's welcome has said. It lasts for one connection.
struct Membership {
    id: MemberId,
    /// How many entities a fogged client is sent at first; `None` while the client is kept in the lobby.
    entities: Option<u32>,
    knows_lobby: bool,
}

/// A member's connection to a [`Server`], and its copy of its faction's view or of the whole match.
///
/// It reconnects by itself, and follows the match to a new host.
pub struct Client {
    ruleset: Ruleset,
    game: Option<MakeGame>,
    link: SharedLink,
    peer: Option<PeerId>,
    /// Whether messages from `peer` are still read. They are ignored once the host is taken to be lost.
    is_listening: bool,
    reconnector: Reconnector,
    credentials: Credentials,
    name: String,
    waits_for_consent: bool,
    is_ready: bool,
    role: Role,
    /// Until the client is admitted, the role that it wants for a faction which its game lacks, and that faction's name.
    wanted_by_name: Option<(Role, String)>,
    /// The roles that the client has asked to switch to and had no answer about, oldest first.
    requested_roles: VecDeque<Role>,
    /// Whether the last requested role waits for the operator. The client may then ask for another in its
    /// place.
    is_kept_waiting: bool,
    membership: Option<Membership>,
    was_admitted: bool,
    status: ClientStatus,
    failure: Option<ClientError>,
    lobby: Outlined<Lobby>,
    /// The status that the server has last told of. A replica's own may be behind or ahead.
    match_status: Outlined<MatchStatus>,
    turn: Option<OwnTurn>,
    world_copy: WorldCopy,
    /// The view from a cache, which the client starts from once it has a seat.
    cached: Option<Mirror>,
    repairs: Outlined<Repairs>,
    events: Vec<ClientEvent>,
    pub(crate) received: Received,
    is_presented: bool,
    predicts: bool,
    /// The body of an `EarlyOutcomes` message, kept until the diff that follows it has been applied.
    early_outcomes: Option<Vec<u8>>,
    /// How many ticks a replica runs ahead of its host; `None` if it does not predict.
    ahead: Option<u32>,
    requests: VecDeque<Request>,
    outbox: Outlined<Outbox>,
    outcomes: Vec<Outcome>,
    /// If the AI plays this seat, the seed of its dice and the tick of its next turn.
    bot: Option<(Seed, Tick)>,
    traffic: Traffic,
    candidate: Outlined<Option<Candidate>>,
    hosted: Outlined<Option<Box<Server>>>,
    /// `None` unless the client wants the record.
    record: Option<IncomingRecord>,
    /// Why the latest members to go have gone.
    departures: VecDeque<(MemberId, Departure)>,
    /// The tick of the server's latest message.
    server_tick: Option<Tick>,
    is_leaving: bool,
}

impl Client {
    /// Asks the server at the other end of `link` for the seat of the faction with this name. That may be one which
    /// the rules have created.
    pub fn new(ruleset: Ruleset, link: impl Link + 'static, faction: &str) -> Self {
        Self::by_name(ruleset, SharedLink::new(link), Role::Player, faction)
    }

    /// Asks to [observe](Role::Observer) the faction with this name.
    pub fn observing(ruleset: Ruleset, link: impl Link + 'static, faction: &str) -> Self {
        Self::by_name(ruleset, SharedLink::new(link), Role::Observer, faction)
    }

    fn by_name(ruleset: Ruleset, link: SharedLink, role: fn(Faction) -> Role, name: &str) -> Self {
        if let Some(faction) = ruleset.faction(name) {
            return Self::on(ruleset, link, role(faction));
        }
        Self {
            failure: (name.len() > Faction::NAME_LIMIT).then(|| JoinRefusal::NoSuchFaction.into()),
            wanted_by_name: Some((role(Faction::new(0)), name.into())),
            is_ready: true,
            ..Self::on(ruleset, link, Role::Visitor)
        }
    }

    /// Asks for any role. A visitor is not [ready](Self::set_ready) at first, and anyone else is.
    pub fn in_role(ruleset: Ruleset, link: impl Link + 'static, role: Role) -> Self {
        Self::on(ruleset, SharedLink::new(link), role)
    }

    fn on(ruleset: Ruleset, link: SharedLink, role: Role) -> Self {
        Self {
            failure: (!role.is_in(&ruleset)).then(|| JoinRefusal::NoSuchFaction.into()),
            ruleset,
            game: None,
            link,
            peer: None,
            is_listening: false,
            reconnector: Reconnector::default(),
            credentials: Credentials::default(),
            name: String::new(),
            waits_for_consent: false,
            is_ready: role != Role::Visitor,
            role,
            requested_roles: VecDeque::new(),
            is_kept_waiting: false,
            membership: None,
            was_admitted: false,
            status: ClientStatus::Connecting,
            lobby: Outlined::default(),
            match_status: Outlined::default(),
            turn: None,
            wanted_by_name: None,
            world_copy: WorldCopy::Nothing,
            cached: None,
            repairs: Outlined::default(),
            events: Vec::new(),
            received: Received::default(),
            is_presented: false,
            predicts: false,
            early_outcomes: None,
            ahead: None,
            requests: VecDeque::new(),
            outbox: Outlined::default(),
            outcomes: Vec::new(),
            bot: None,
            traffic: Traffic::default(),
            candidate: Outlined::default(),
            hosted: Outlined::default(),
            record: None,
            departures: VecDeque::new(),
            server_tick: None,
            is_leaving: false,
        }
    }

    /// Receives and sends, and returns the outcomes of commands that have just been answered. Call
    /// it every few milliseconds, with the time since any fixed start. It never waits, but a replica
    /// simulates in it, and so does any [server](Self::server).
    ///
    /// # Errors
    /// If the client is refused or sent away, loses its host for good, or cannot read or follow what the
    /// server sends. The error is final, and every later call returns it again.
    pub fn update(&mut self, now: Duration) -> Result<&[Outcome], ClientError> {
        self.outcomes.clear();
        self.events.clear();
        self.received = Received::default();
        self.update_hosted(now);
        while !self.received.has_stopped_early
            && let Some(event) = self.link.receive(now)
        {
            let result = self.handle(event, now);
            self.fail_on(result);
        }
        if !self.is_done() {
            self.update_candidate(now);
            self.play_ai();
            self.run_ahead();
            let result = self.keep_connected(now).and_then(|()| self.send_waiting());
            let result = result.and_then(|()| self.send_end_of_turn());
            self.fail_on(result);
        }
        self.link.flush(now);
        self.failure.clone().map_or(Ok(&self.outcomes), Err)
    }

    fn update_hosted(&mut self, now: Duration) {
        let Some(server) = &mut *self.hosted else { return };
        if std::mem::take(&mut self.is_leaving)
            && let Err(error) = server.close(now)
        {
            tracing::error!("the match was not saved: {error}");
        }
        server.update(now);
    }

    /// Queues a command, and returns the sequence number that its [`Outcome`] will have.
    /// It is sent once the client has its view, and runs once the match has started. If the match or its
    /// role ends before it runs, it has no outcome.
    ///
    /// # Errors
    /// If the client has no seat, or the command is unregistered, malformed or too large.
    pub fn submit(&mut self, command: impl Command) -> Result<u64, SubmitError> {
        if !self.was_admitted || self.is_done() || self.role.seat().is_none() {
            return Err(SubmitError::NotPlaying);
        }
        Ok(self
            .outbox
            .push(self.ruleset.commands.pack(&command, &self.ruleset.schema)?, &self.ruleset))
    }

    /// Tells the server whether this member is ready for the clock to start.
    pub fn set_ready(&mut self, is_ready: bool) {
        self.is_ready = is_ready;
        self.requests.push_back(Request::Ready(is_ready));
    }

    /// Sends a line of chat to every member. The text is cut to [`Chat::TEXT_LIMIT`].
    pub fn say(&mut self, text: &str) {
        self.requests.push_back(Request::Say(truncated(text, Chat::TEXT_LIMIT)));
    }

    /// As a player, asks for the clock to stop or to go on.
    pub fn ask_for_pause(&mut self, paused: bool) {
        self.requests.push_back(Request::Pause(paused));
    }

    /// Asks for another role, as when picking a nation. The answer is [`ClientEvent::Synchronised`] or
    /// [`ClientEvent::RoleRefused`].
    ///
    /// Returns whether the request was sent. The client must have been admitted, and any earlier request
    /// must have been answered or be waiting for the operator. A request that is waiting is then refused.
    pub fn ask_for_role(&mut self, role: Role, password: impl Into<Password>) -> bool {
        let is_free = self.requested_roles.is_empty() || self.is_kept_waiting;
        let can_ask = is_free && self.membership.is_some() && role != self.role;
        let Some(peer) = self.peer.filter(|_| can_ask) else { return false };
        let hello = ToServer::hello(&self.hello(peer, role, password.into()), true);
        let has_asked = self.send(&hello) == Ok(true);
        if has_asked {
            self.requested_roles.push_back(role);
            self.is_kept_waiting = false;
        }
        has_asked
    }

    /// Offers to take over on `listener` if the host goes. If this replica is then named the
    /// successor, the other members are told its address.
    pub fn offer_to_host(&mut self, listener: impl Link + 'static) {
        self.requests.extend(
            self.candidate.insert(Candidate::new(SharedLink::new(listener), false)).offer(),
        );
    }

    /// Like [`offer_to_host`](Self::offer_to_host), but this client is preferred to those that only offer.
    /// Use it for a listener that the other members are known to be able to reach.
    pub fn ask_to_host(&mut self, listener: impl Link + 'static) {
        self.requests
            .extend(self.candidate.insert(Candidate::new(SharedLink::new(listener), true)).offer());
    }

    /// Leaves the match, and [closes](Server::close) any server that the client runs. Keep calling
    /// [`update`](Self::update) while [`is_connected`](Self::is_connected) is true.
    pub fn leave(&mut self) {
        self.is_leaving = true;
        self.fail_on(Err(DisconnectReason::Closed.into()));
    }

    /// Whether the client's connection, or any connection of a server that it runs, is open or still
    /// closing.
    pub fn is_connected(&self) -> bool {
        self.peer.is_some() || self.server().is_some_and(Server::has_connections)
    }

    /// How far the client has got in joining and playing the match.
    pub fn status(&self) -> ClientStatus {
        self.status
    }

    /// The share of the data needed for joining that has arrived, from 0 to 1.
    pub fn progress(&self) -> f64 {
        match (self.status, &self.world_copy, &self.membership) {
            (ClientStatus::Playing | ClientStatus::Finished, ..) => 1.0,
            (_, WorldCopy::Replica(replica), Some(_)) => replica.progress(),
            (_, WorldCopy::View(mirror), Some(Membership { entities: Some(entities), .. })) => {
                (mirror.view().entity_count() as f64 / f64::from(*entities)).min(1.0)
            }
            _ => 0.0,
        }
    }

    /// The client's role. Until it is admitted, this is the role that it first asked for, or a visitor's if
    /// only the server can know the faction.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The client's id in the lobby; `None` while it is not admitted.
    pub fn id(&self) -> Option<MemberId> {
        self.membership.as_ref().map(|membership| membership.id)
    }

    /// The members, and the clock.
    pub fn lobby(&self) -> &Lobby {
        &self.lobby
    }

    /// The game, with the match's settings, factions and result, and any scripts that the server has reloaded.
    pub fn ruleset(&self) -> &Ruleset {
        &self.ruleset
    }

    /// The address of the server that was dialled, with the key that the server proved. Pin that key next
    /// time.
    pub fn invitation(&self) -> Option<Invitation> {
        self.link.invitation()
    }

    /// What the client's faction knows. This is `None` until the client has a role with a faction and the
    /// match has started; only the owner of a saved seat has a view sooner. While joining, the view is
    /// incomplete.
    pub fn view(&self) -> Option<View<'_>> {
        match &self.world_copy {
            WorldCopy::View(mirror) => Some(mirror.view()),
            world_copy => Some(world_copy.sim()?.view(self.role.faction()?)),
        }
    }

    /// The whole match, if the client is a replica.
    pub fn sim(&self) -> Option<&Sim> {
        self.world_copy.sim()
    }

    /// The server that the client runs, once it has taken over as host.
    pub fn server(&self) -> Option<&Server> {
        (*self.hosted).as_deref()
    }

    /// Mutable access to the [server](Self::server) that the client runs, for operating it.
    pub fn server_mut(&mut self) -> Option<&mut Server> {
        (*self.hosted).as_deref_mut()
    }

    /// The client's view as the bytes of a file, for [`with_cache`](Self::with_cache). Only a fogged client
    /// has one.
    pub fn cache(&self) -> Option<Vec<u8>> {
        let WorldCopy::View(mirror) = &self.world_copy else { return None };
        cache::pack(&self.ruleset, mirror).ok()
    }

    /// Counts of what the client has received.
    pub fn traffic(&self) -> Traffic {
        Traffic { repairs: self.repairs.count, ..self.traffic }
    }

    /// What happened during the last update.
    pub fn events(&self) -> &[ClientEvent] {
        &self.events
    }

    /// The last 256 comparisons of the client's copy with the server's, oldest first.
    pub fn checks(&self) -> impl ExactSizeIterator<Item = &Check> {
        self.repairs.checks.iter()
    }

    pub(crate) fn fix_identity(&mut self, seed: [u8; 32]) {
        self.credentials.derive_from(seed);
    }

    pub(crate) fn submit_packed(&mut self, command: Packed) {
        self.outbox.push(command, &self.ruleset);
    }

    pub(crate) fn corrupt(&mut self, dice: &mut Dice) -> bool {
        let WorldCopy::View(mirror) = &mut self.world_copy else { return false };
        self.repairs.is_trusted() && mirror.corrupt(dice)
    }

    /// The kind and handle of each entity in the last update's last diff.
    pub(crate) fn last_changed(&self) -> Vec<(usize, u32)> {
        self.received.changed.clone()
    }

    fn play_ai(&mut self) {
        // The view does not show the AI's last commands until they are answered, so the next turn waits.
        let is_free = self.status == ClientStatus::Playing && self.outbox.is_settled();
        let view = self
            .view()
            .filter(|_| is_free && self.repairs.is_trusted() && self.role.seat().is_some());
        let has_turns = self.lobby.clock.has_turns;
        let (Some((seed, due)), Some(view)) = (self.bot, view) else { return };
        let (tick, period) =
            (view.now().tick(), self.ruleset.ai.as_ref().map_or(1, |it| it.period));
        let round = self.turn.map_or(0, |it| it.ai_rounds);
        if if has_turns { !self.is_turn_open() } else { tick < due } {
            return;
        }
        let is_due = (round > 0 || tick >= due)
            && view.faction_status(view.faction()) != FactionStatus::Eliminated;
        let (commands, goes_on) =
            if is_due { self.ruleset.play_ai(view, seed, round) } else { Default::default() };
        commands.into_iter().for_each(|command| _ = self.outbox.push(command, &self.ruleset));
        self.bot = Some((seed, if is_due { tick + period } else { due }));
        self.turn.iter_mut().for_each(|it| it.ai_rounds += 1);
        if !goes_on {
            self.end_turn();
        }
    }

    fn run_ahead(&mut self) {
        let seat = self.role.seat().filter(|_| self.status == ClientStatus::Playing);
        if let (Some(ticks), Some(seat), WorldCopy::Replica(replica)) =
            (self.ahead, seat, &mut self.world_copy)
        {
            let clock = self.lobby.clock;
            let ticks = if clock.ticks_per_second(&self.ruleset) > 0.0 { ticks } else { 0 };
            self.received.is_unlisted |= replica.run_ahead(
                (seat, self.credentials.client_id()),
                |number| self.outbox.from(number),
                ticks,
            );
        }
    }
}
