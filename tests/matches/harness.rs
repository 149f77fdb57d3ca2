//! A server and its clients on a simulated network, and all that each has reported.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use fogline::net::*;
use fogline::testing::{Conditions, Network, Tap, Transcript};
use fogline::*;

use super::ledger_game::*;

pub const POLL: Duration = Duration::from_millis(10);

pub fn seconds(count: f64) -> Duration {
    Duration::from_secs_f64(count)
}

pub fn key(installation: u8) -> PlayerKey {
    PlayerKey::from_bytes([installation; 32])
}

/// A round trip of 100 ms.
pub fn internet() -> Conditions {
    Conditions::default().delay(POLL * 5)
}

pub struct Guest {
    pub client: Client,
    pub address: SocketAddr,
    pub heard: Vec<ClientEvent>,
    pub outcomes: Vec<Outcome>,
    pub error: Option<ClientError>,
    /// Whether the client is left without updates, as if its process were stopped.
    pub is_frozen: bool,
    pub notes: u32,
}

impl Deref for Guest {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Guest {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

impl Guest {
    pub fn note(&mut self) {
        self.client.submit(Note(self.notes)).unwrap();
        self.notes += 1;
    }

    pub fn is_playing(&self) -> bool {
        self.status() == ClientStatus::Playing && self.error.is_none()
    }

    pub fn count(&self, is_wanted: impl Fn(&ClientEvent) -> bool) -> usize {
        self.heard.iter().filter(|it| is_wanted(it)).count()
    }

    /// Each note has run once, in order, and has had one outcome, which is right.
    #[track_caller]
    pub fn assert_exactly_once(&self, sim: &Sim) {
        assert_eq!(books(sim, self.role().seat().unwrap()).entries, entries_after(self.notes));
        let first = self.outcomes[0].sequence;
        let told = self.outcomes.iter().map(|it| {
            (it.sequence - first, it.refusal.as_ref().map(|it| it.reason::<Unlucky>().unwrap().0))
        });
        let expected = (0..self.notes).map(|it| (it.into(), (it % 10 == 9).then_some(it)));
        assert_eq!(Vec::from_iter(told), Vec::from_iter(expected));
    }
}

pub struct Harness {
    /// What new clients are given.
    pub ruleset: Ruleset,
    pub network: Network,
    pub address: SocketAddr,
    pub server: Option<Server>,
    pub sent: Transcript,
    pub events: Vec<ServerEvent>,
    pub guests: Vec<Guest>,
}

pub fn options(change: impl FnOnce(&mut ServerOptions)) -> ServerOptions {
    let mut options = ServerOptions::default();
    options.quick_passwords = true;
    change(&mut options);
    options
}

impl Harness {
    pub fn new(change: impl FnOnce(&mut ServerOptions)) -> Self {
        Self::of(game(), Network::new(1, internet()), change)
    }

    pub fn of(game: SimBuilder, network: Network, change: impl FnOnce(&mut ServerOptions)) -> Self {
        Self::hosting(game.build().unwrap(), network, change)
    }

    /// Another server on another network, with a match that has been saved.
    pub fn loaded(save: &Save, change: impl FnOnce(&mut ServerOptions)) -> Self {
        let stored = Save::from_bytes(&save.to_bytes().unwrap()).unwrap();
        Self::hosting(game().load(&stored).unwrap(), Network::new(2, internet()), change)
    }

    pub fn hosting(sim: Sim, network: Network, change: impl FnOnce(&mut ServerOptions)) -> Self {
        let (link, ruleset) = (network.listen(), sim.ruleset().clone());
        let (address, (link, sent)) = (link.local_address(), Tap::new(link));
        let server = Some(Server::new(sim, link, options(change)));
        Self { ruleset, network, address, server, sent, events: Vec::new(), guests: Vec::new() }
    }

    /// Starts a server from a state folder, in place of any other and with its address and key.
    pub fn restart(&mut self, folder: &std::path::Path, change: impl FnOnce(&mut ServerOptions)) {
        self.server = None;
        let mut folder = StateFolder::open(folder).unwrap();
        let link = self.network.listen_on(self.address);
        let mut server = Server::new(folder.resume(game()).unwrap(), link, options(change));
        server.keep_in(folder).unwrap();
        self.server = Some(server);
    }

    pub fn server(&mut self) -> &mut Server {
        self.server.as_mut().unwrap()
    }

    pub fn sim(&self) -> &Sim {
        self.server.as_ref().unwrap().sim()
    }

    pub fn add(&mut self, client: Client, address: SocketAddr) -> usize {
        let (heard, outcomes) = Default::default();
        self.guests.push(Guest {
            client,
            address,
            heard,
            outcomes,
            error: None,
            is_frozen: false,
            notes: 0,
        });
        self.guests.len() - 1
    }

    pub fn dial(&mut self, role: Role, set_up: impl FnOnce(Client) -> Client) -> usize {
        let link = self.network.connect_to(self.address);
        let address = link.local_address();
        self.add(set_up(Client::in_role(self.ruleset.clone(), link, role)), address)
    }

    pub fn dial_from(
        &mut self,
        address: SocketAddr,
        role: Role,
        set_up: impl FnOnce(Client) -> Client,
    ) -> usize {
        let link = self.network.connect_from(address, self.address);
        self.add(set_up(Client::in_role(self.ruleset.clone(), link, role)), address)
    }

    /// Asks for a seat from the installation with this number, and takes a refused client away again.
    #[track_caller]
    pub fn claim(&mut self, seat: Faction, installation: u8) -> Result<usize, JoinRefusal> {
        let guest = self.ask(Role::Player(seat), |it| it.with_key(key(installation)));
        match self.guests.pop_if(|it| it.error.is_some()).and_then(|it| it.error) {
            None => Ok(guest),
            Some(ClientError::Refused(refusal)) => Err(refusal),
            Some(other) => panic!("{other:?}"),
        }
    }

    /// Whose secrets the server has sent to anyone since the last call.
    pub fn secrets_sent(&self) -> Vec<Faction> {
        let sent = self.sent.take();
        let is_sent =
            |&it: &Faction| sent.iter().any(|sent| holds(&sent.1, secret_of(it).as_bytes()));
        [RED, BLUE, GREEN, GOLD].into_iter().filter(is_sent).collect()
    }

    /// Dials, and waits until it is in, out, or waiting for the operator.
    #[track_caller]
    pub fn ask(&mut self, role: Role, set_up: impl FnOnce(Client) -> Client) -> usize {
        let guest = self.dial(role, set_up);
        self.run_until(|it| {
            let guest = &it.guests[guest];
            guest.is_playing() || guest.error.is_some() || guest.status() == ClientStatus::Waiting
        });
        guest
    }

    #[track_caller]
    pub fn seat(&mut self, faction: Faction, password: &str) -> usize {
        let guest = self.ask(Role::Player(faction), |it| it.with_password(password));
        assert_eq!(self.guests[guest].error, None);
        guest
    }

    #[track_caller]
    pub fn refusal(&mut self, faction: Faction, password: &str) -> JoinRefusal {
        self.ask(Role::Player(faction), |it| it.with_password(password));
        match self.guests.pop().unwrap().error {
            Some(ClientError::Refused(refusal)) => refusal,
            other => panic!("{other:?}"),
        }
    }

    /// A client that can be a replica and take over, admitted if it must be.
    #[track_caller]
    pub fn replica(&mut self, role: Role) -> usize {
        let guest = self.ask(role, |it| it.replicating(game).with_password("word"));
        let listener = self.network.listen_on((self.guests[guest].address.ip(), 2).into());
        self.guests[guest].offer_to_host(listener);
        self.admit_all();
        self.run_until(|it| it.guests[guest].is_playing());
        guest
    }

    pub fn admit_all(&mut self) {
        for id in Vec::from_iter(self.server().applicants().map(|it| it.0.id)) {
            assert!(self.server().admit(id));
        }
    }

    pub fn poll(&mut self) {
        self.network.advance(POLL);
        let now = self.network.now();
        self.events.extend(self.server.iter_mut().flat_map(|it| it.update(now).to_vec()));
        for guest in self.guests.iter_mut().filter(|it| !it.is_frozen) {
            match guest.client.update(now) {
                Ok(outcomes) => guest.outcomes.extend_from_slice(outcomes),
                Err(error) => guest.error = Some(error),
            }
            guest.heard.extend_from_slice(guest.client.events());
        }
    }

    /// Returns the ticks that the first server ran.
    pub fn run(&mut self, time: f64) -> u32 {
        let tick = |it: &Self| it.server.as_ref().map_or(0, |it| it.sim().now().tick().0);
        let before = tick(self);
        (0..(time * 100.0) as u32).for_each(|_| self.poll());
        tick(self) - before
    }

    /// As `run`, with every player giving twenty commands a second.
    pub fn play(&mut self, time: f64) {
        for _ in 0..(time * 20.0) as u32 {
            let players = self.guests.iter_mut().filter(|it| it.role().seat().is_some());
            players.filter(|it| it.error.is_none()).for_each(Guest::note);
            self.run(0.05);
        }
    }

    /// Returns the time that it took.
    #[track_caller]
    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) -> Duration {
        let start = self.network.now();
        while !is_done(self) {
            let states = || Vec::from_iter(self.guests.iter().map(|it| (it.status(), &it.error)));
            assert!(
                self.network.now() < start + seconds(120.0),
                "it never happened: {:?}",
                states()
            );
            self.poll();
        }
        self.network.now() - start
    }

    #[track_caller]
    pub fn settle(&mut self) {
        self.run_until(|it| {
            it.guests.iter().all(|it| it.outcomes.len() >= it.notes as usize && it.is_playing())
        });
        self.run(1.0);
    }

    /// Ends the match, at which every client checks its copy.
    #[track_caller]
    pub fn finish(&mut self) {
        let hosted = self.guests.iter_mut().filter_map(|it| it.client.server_mut());
        hosted.chain(&mut self.server).for_each(Server::finish);
        self.run_until(|it| it.guests.iter().all(|it| it.status() == ClientStatus::Finished));
    }

    /// All that the server has sent to the connection that was made in this place.
    pub fn stream_to(peer: u64, sent: &[(PeerId, Vec<u8>)]) -> Vec<u8> {
        sent.iter().filter(|it| it.0 == PeerId(peer)).flat_map(|it| it.1.clone()).collect()
    }

    /// Connects with no client, and sends each message a second after the last. Returns whether the server
    /// has hung up by the end.
    pub fn hangs_up_on(&mut self, messages: &[&[u8]]) -> bool {
        let (mut link, mut peer) = (self.network.connect_to(self.address), None);
        for poll in 1..(messages.len() + 2) * 100 {
            self.poll();
            while let Some(event) = link.receive(self.network.now()) {
                match event {
                    LinkEvent::Connected(server) => peer = Some(server),
                    LinkEvent::Disconnected(..) => return true,
                    _ => {}
                }
            }
            if let Some(message) =
                messages.get((poll / 100).wrapping_sub(1)).filter(|_| poll % 100 == 0)
            {
                link.send(peer.unwrap(), Delivery::Ordered, message).unwrap();
            }
            link.flush(self.network.now());
        }
        link.close(peer.unwrap());
        link.flush(self.network.now());
        self.run(0.5);
        false
    }
}

/// Whether `stream` holds these bytes, starting at any bit.
pub fn holds(stream: &[u8], wanted: &[u8]) -> bool {
    (0..8).any(|shift| {
        let padded = [stream, &[0]].concat();
        let shifted =
            padded.windows(2).map(|it| (u16::from_le_bytes([it[0], it[1]]) >> shift) as u8);
        Vec::from_iter(shifted).windows(wanted.len()).any(|it| it == wanted)
    })
}
