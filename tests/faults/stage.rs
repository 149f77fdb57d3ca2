//! A match on a virtual clock: its hosts, its guests, and an operator who lets the honest in.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use fogline::net::*;
use fogline::testing::Network;
use fogline::{Faction, Recorder, Ruleset, StateFolder};

use crate::games::game;
use crate::guest::{Guest, HONEST, listening_place};
use crate::plan::{Plan, Survival, calm};
use crate::verdict::Failure;
use crate::wire::{self, Wire};

pub const POLL: Duration = Duration::from_millis(20);

pub struct Stage {
    pub plan: Plan,
    pub network: Network,
    ruleset: Ruleset,
    /// The process that the match started in, and when it starts again if it is down.
    pub first_host: Option<(Server, wire::Shared)>,
    pub restart_at: Option<Duration>,
    pub first_address: SocketAddr,
    /// Where the latest host is, which a new process dials.
    pub address: SocketAddr,
    pub guests: Vec<Guest>,
    /// By the address of each host.
    pub recorders: BTreeMap<SocketAddr, Recorder>,
    pub counts: BTreeMap<String, u64>,
    pub heals_at: Option<Duration>,
    pub folder: tempfile::TempDir,
}

impl Stage {
    pub fn new(plan: Plan) -> Self {
        let network = Network::new(plan.seed, calm());
        let address = network.listen().local_address();
        let mut roles = Vec::from_iter((0..plan.players).map(Faction::new).map(Role::Player));
        roles.extend(plan.has_observer.then_some(Role::Observer(Faction::new(0))));
        roles.extend(
            (plan.survival == Survival::Successor && !plan.is_lockstep).then_some(Role::Standby),
        );
        let mut stage = Self {
            ruleset: game(&plan, Default::default()).ruleset().unwrap(),
            guests: roles.into_iter().map(|role| Guest::new(role, false)).collect(),
            folder: tempfile::tempdir().unwrap(),
            first_host: None,
            restart_at: None,
            first_address: address,
            recorders: BTreeMap::new(),
            counts: BTreeMap::new(),
            heals_at: None,
            plan,
            network,
            address,
        };
        stage.start_host();
        stage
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
        let (link, wire) =
            Wire::new(self.network.listen_on(self.first_address), wire::State::default());
        let game = game(&plan, Default::default());
        let server = if plan.survival == Survival::StateFolder {
            let mut folder = StateFolder::open(self.state_path()).unwrap().autosave_every(60);
            let mut server = Server::new(folder.resume(game).unwrap(), link, options);
            server.keep_in(folder).unwrap();
            server
        } else {
            Server::new(game.build().unwrap(), link, options)
        };
        self.recorders.remove(&self.first_address);
        self.first_host = Some((server, wire));
    }

    /// Each server that is running, and its address. After a split there are several.
    pub fn hosts(&mut self) -> impl Iterator<Item = (SocketAddr, &mut Server)> {
        let processes = self.guests.iter_mut().filter_map(|it| it.process.as_mut());
        let successors =
            processes.filter_map(|it| Some((listening_place(it.address), it.client.server_mut()?)));
        self.first_host.iter_mut().map(|it| (self.first_address, &mut it.0)).chain(successors)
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
        self.first_host.iter_mut().for_each(|(server, _)| _ = server.update(now));
        for place in 0..self.guests.len() {
            if now >= self.guests[place].asleep_until {
                self.update_guest(place)?;
            }
        }
        Ok(())
    }

    fn operate(&mut self) {
        let (mut recorders, folder) =
            (std::mem::take(&mut self.recorders), self.folder.path().to_owned());
        for (address, server) in self.hosts() {
            let honest = server.applicants().filter(|it| it.0.name == HONEST).map(|it| it.0.id);
            Vec::from_iter(honest).into_iter().for_each(|id| _ = server.admit(id));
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
            guest.start(self.plan, &self.ruleset, &self.network, self.address);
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
        if process.client.server().is_some() {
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
                _ => {}
            }
        }
        Ok(())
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
