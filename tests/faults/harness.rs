//! A match on a virtual clock: its hosts, its guests, and an operator who lets the honest in.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use fogline::net::*;
use fogline::testing::Network;
use fogline::{Faction, Recorder, Ruleset, Save, StateFolder};

use super::games::game;
use super::guest::{Guest, HONEST, listening_place};
use super::hopper::Hopper;
use super::interceptor::{self, Interceptor};
use super::invariants::Failure;
use super::one_host::OneHost;
use super::plan::{Bug, Plan, calm};

pub const POLL: Duration = Duration::from_millis(20);

/// How long the operator lets a match go without a host.
const OPERATOR_PATIENCE: Duration = Duration::from_secs(20);

pub struct Harness {
    pub plan: Plan,
    pub network: Network,
    ruleset: Ruleset,
    /// The process that the match started in, and when it starts again if it is down.
    pub first_host: Option<(Server, interceptor::Shared)>,
    pub restart_at: Option<Duration>,
    pub suspended_until: Duration,
    /// What it will start from, if it has been stopped in order to load that.
    pub save: Option<Save>,
    pub first_address: SocketAddr,
    /// Where it takes WebSockets.
    web_address: SocketAddr,
    /// Where the latest host is, which a new process dials.
    pub address: SocketAddr,
    pub guests: Vec<Guest>,
    pub hopper: Option<Hopper>,
    /// The role of the member that was last named to take over.
    pub successor: Option<Role>,
    last_hosted: Duration,
    last_sure: Duration,
    one_host: OneHost,
    /// By the address of each host.
    pub recorders: BTreeMap<SocketAddr, Recorder>,
    pub counts: BTreeMap<String, u64>,
    pub heals_at: Option<Duration>,
    pub folder: tempfile::TempDir,
}

impl Harness {
    pub fn new(plan: Plan) -> Self {
        let network = Network::new(plan.seed, calm());
        let address = network.listen().local_address();
        let mut roles = Vec::from_iter((0..plan.players).map(Faction::new).map(Role::Player));
        roles.extend(plan.has_observer.then_some(Role::Observer(Faction::new(0))));
        roles.extend((plan.survival.has_successor() && !plan.is_lockstep).then_some(Role::Standby));
        let mut harness = Self {
            ruleset: game(&plan, Default::default()).ruleset().unwrap(),
            guests: roles.into_iter().map(|role| Guest::new(role, false)).collect(),
            folder: tempfile::tempdir().unwrap(),
            first_host: None,
            restart_at: None,
            suspended_until: Duration::ZERO,
            save: None,
            hopper: None,
            successor: None,
            last_hosted: Duration::ZERO,
            last_sure: Duration::ZERO,
            one_host: OneHost::default(),
            first_address: address,
            web_address: (address.ip(), 3).into(),
            recorders: BTreeMap::new(),
            counts: BTreeMap::new(),
            heals_at: None,
            plan,
            network,
            address,
        };
        harness.start_host();
        harness
    }

    pub fn now(&self) -> Duration {
        self.network.now()
    }

    pub fn count(&mut self, what: &str) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    pub fn state_path(&self) -> PathBuf {
        self.folder.path().join("state")
    }

    pub fn record_path(&self, host: SocketAddr) -> PathBuf {
        self.folder.path().join(format!("{}.record", host.ip()))
    }

    fn start_host(&mut self) {
        let (plan, mut options) = (self.plan, ServerOptions::default());
        (options.lockstep, options.open_seats, options.quick_passwords) =
            (plan.is_lockstep, true, true);
        (options.days_per_second, options.bytes_per_second) =
            (plan.days_per_second, plan.bytes_per_second);
        options.wait_for = if plan.has_lobby { usize::MAX } else { 0 };
        (options.turns, options.turn_time) = (Some(plan.turn_time.is_some()), plan.turn_time);
        let is_deaf_to_successors = plan.bug == Some(Bug::ReplacedHostGoesOn);
        let state = interceptor::State { is_deaf_to_successors, ..Default::default() };
        let (link, interceptor) =
            Interceptor::new(Box::new(self.network.listen_on(self.first_address)), state);
        let game = game(&plan, Default::default());
        let mut server = if plan.survival.has_folder() {
            let mut folder = StateFolder::open(self.state_path()).unwrap().autosave_every(60);
            let mut server = Server::new(folder.resume(game).unwrap(), link, options);
            server.keep_in(folder).unwrap();
            server
        } else if let Some(save) = self.save.take() {
            Server::new(game.load(&save).unwrap(), link, options)
        } else {
            Server::new(game.build().unwrap(), link, options)
        };
        if plan.has_web {
            server.add_link(Interceptor::sharing(
                Box::new(self.network.listen_web_on(self.web_address)),
                &interceptor,
            ));
        }
        self.recorders.remove(&self.first_address);
        self.one_host.note_restart(self.first_address);
        self.first_host = Some((server, interceptor));
    }

    /// Each server that is running and does not know that it has been replaced, and its address.
    pub fn hosts(&mut self) -> impl Iterator<Item = (SocketAddr, &mut Server)> {
        let processes = self.guests.iter_mut().filter_map(|it| it.process.as_mut());
        let successors =
            processes.filter_map(|it| Some((listening_place(it.address), it.client.server_mut()?)));
        let all =
            self.first_host.iter_mut().map(|it| (self.first_address, &mut it.0)).chain(successors);
        all.filter(|it| it.1.replaced_by().is_none())
    }

    pub fn let_hopper_in(&mut self) {
        self.hopper = Some(Hopper::new(&self.ruleset, &self.network, self.address));
    }

    pub fn end_process(&mut self, guest: usize, downtime: Duration) {
        let asleep_until = self.now() + downtime;
        let guest = &mut self.guests[guest];
        (guest.process, guest.asleep_until) = (None, asleep_until);
    }

    pub fn poll(&mut self) -> Result<(), Failure> {
        self.network.advance(POLL);
        let now = self.now();
        if self.heals_at.take_if(|it| now >= *it).is_some() {
            self.network.partition([]);
        }
        if self.restart_at.take_if(|it| now >= *it).is_some() {
            self.start_host();
        }
        self.operate();
        if let Some((server, _)) = self.first_host.as_mut().filter(|_| now >= self.suspended_until)
        {
            let events = server.update(now).to_vec();
            self.one_host.watch(self.first_address, server.sim().now().tick(), self.address)?;
            self.note_events(&events);
        }
        if let Some(hopper) = &mut self.hopper
            && !hopper.update(self.plan.players, now)?
        {
            self.hopper = None;
        }
        for place in 0..self.guests.len() {
            if now >= self.guests[place].asleep_until {
                self.update_guest(place)?;
            }
        }
        Ok(())
    }

    fn note_events(&mut self, events: &[ServerEvent]) {
        for event in events {
            match event {
                ServerEvent::Successor(member) => self.successor = Some(member.role),
                ServerEvent::Replaced(_) => self.count("replaced hosts"),
                _ => {}
            }
        }
    }

    /// The operator knows that no host is left, and ends every other replica before giving the word.
    fn force_takeover(&mut self) {
        let can = |it: &Guest| it.client().is_some_and(Client::can_take_over);
        let Some(chosen) = self.guests.iter().position(can) else { return };
        for other in (0..self.guests.len()).filter(|&it| it != chosen) {
            if self.guests[other].is_replica(&self.plan) {
                self.end_process(other, Duration::from_secs(1));
            }
        }
        self.guests[chosen].asleep_until = Duration::ZERO;
        self.guests[chosen].process.as_mut().unwrap().client.take_over();
        self.count("takeovers by the operator");
    }

    /// The operator ends each replica that might still take over, and then tells the host to go on.
    fn settle_doubt(&mut self) {
        for guest in 0..self.guests.len() {
            if self.guests[guest].client().is_some_and(Client::can_take_over) {
                self.end_process(guest, Duration::from_secs(1));
            }
        }
        self.hosts().for_each(|(_, server)| _ = server.stay_host());
        self.count("doubts settled by the operator");
    }

    fn operate(&mut self) {
        let (now, plan) = (self.now(), self.plan);
        if self.restart_at.is_some() || self.hosts().next().is_some() {
            self.last_hosted = now;
        } else if now > self.last_hosted + OPERATOR_PATIENCE {
            self.force_takeover();
        }
        let doubts = Vec::from_iter(self.hosts().map(|it| it.1.is_in_doubt()));
        if doubts != [true] {
            self.last_sure = now;
        } else if now > self.last_sure + 3 * OPERATOR_PATIENCE {
            self.settle_doubt();
        }
        if plan.bug == Some(Bug::SuccessorTakesOverUnsure) {
            let processes = self.guests.iter_mut().filter_map(|it| it.process.as_mut());
            processes.for_each(|it| _ = it.client.take_over());
        }
        let is_hopping = self.hopper.as_ref().is_some_and(Hopper::is_seated);
        let (mut recorders, folder) =
            (std::mem::take(&mut self.recorders), self.folder.path().to_owned());
        for (address, server) in self.hosts() {
            let honest = server.applicants().filter(|it| it.0.name == HONEST).map(|it| it.0.id);
            Vec::from_iter(honest).into_iter().for_each(|id| _ = server.admit(id));
            let is_full =
                (0..plan.players).all(|it| server.players().any(|seat| seat == Faction::new(it)));
            if if is_hopping { plan.bug == Some(Bug::LobbyShowsViews) } else { is_full } {
                server.start();
            }
            if plan.bug == Some(Bug::ReplacedHostGoesOn) {
                server.stay_host();
            }
            let start = || {
                Recorder::start(server.sim_mut(), folder.join(format!("{}.record", address.ip())))
                    .unwrap()
            };
            recorders.entry(address).or_insert_with(start).update().unwrap();
        }
        self.recorders = recorders;
    }

    fn update_guest(&mut self, place: usize) -> Result<(), Failure> {
        let (now, guest) = (self.now(), &mut self.guests[place]);
        if guest.process.is_none() {
            // Every other life knows only of the first host, and must be sent on.
            let is_stale = guest.lives.len() % 2 == 1 && self.first_host.is_some();
            let host = if is_stale { self.first_address } else { self.address };
            let is_browser = self.plan.has_web && (place + guest.lives.len()).is_multiple_of(2);
            let link: (Box<dyn Link>, _) = if is_browser {
                *self.counts.entry("browsers".into()).or_default() += 1;
                let (link, address) = self.network.connect_web(self.web_address);
                (Box::new(link), address)
            } else {
                let link = self.network.connect_to(host);
                let address = link.local_address();
                (Box::new(link), address)
            };
            guest.start(self.plan, &self.ruleset, &self.network, link);
        }
        if let Some(error) = guest.update(&self.plan, now)? {
            if !guest.is_vandal {
                self.count(&format!("clients that ended with: {error}"));
            }
            self.end_process(place, Duration::from_millis(700));
            return Ok(());
        }
        let process = guest.process.as_ref().unwrap();
        let (events, address) = (process.client.events().to_vec(), process.address);
        let hosted =
            process.client.server().map(|it| (it.sim().now().tick(), it.events().to_vec()));
        if hosted.is_some() {
            process.glitch.store(false, std::sync::atomic::Ordering::Relaxed);
        }
        for event in events {
            match event {
                ClientEvent::Hosting => {
                    self.address = listening_place(address);
                    self.count("takeovers");
                }
                ClientEvent::Repaired(_) | ClientEvent::Resynced(_) => self.count("repairs"),
                ClientEvent::Reconnecting => self.count("reconnections"),
                ClientEvent::FactionsChanged => self.count("news of factions"),
                ClientEvent::TurnArrived(..) => self.count("turns"),
                _ => {}
            }
        }
        let Some((tick, events)) = hosted else { return Ok(()) };
        self.note_events(&events);
        self.one_host.watch(listening_place(address), tick, self.address)
    }

    /// Polls until something is so, for at most three minutes.
    pub fn run_until(
        &mut self,
        what: &str,
        is_so: impl Fn(&mut Self) -> bool,
    ) -> Result<(), Failure> {
        let deadline = self.now() + Duration::from_secs(180);
        while !is_so(self) {
            if self.now() > deadline {
                let states = self
                    .guests
                    .iter()
                    .map(|it| (it.role, it.client().map(Client::status), it.lives.last()));
                return Err(Failure::Stuck(format!(
                    "{what}: {:?}, after {:?}",
                    Vec::from_iter(states),
                    self.counts
                )));
            }
            self.poll()?;
        }
        Ok(())
    }
}
