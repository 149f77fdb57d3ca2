//! A server with many players, all on one thread. Each is played by the AI, from its own copy.

use std::time::{Duration, Instant};

use fogline::Sim;
use fogline::net::{Client, ClientStatus, Link, Server, ServerOptions};
use fogline::testing::{Conditions, Network};

pub const POLL: Duration = Duration::from_millis(20);

pub struct Crowd {
    pub server: Server,
    pub clients: Vec<Client>,
    /// The simulated network, or `None` on real sockets, which use the real clock.
    network: Option<Network>,
    start: Instant,
}

impl Crowd {
    /// A crowd on a simulated network, with a round trip of 100 ms, and 1% of datagrams lost.
    pub fn simulated(sim: Sim, seats: &[String]) -> Self {
        Self::losing(0.01, sim, seats)
    }

    pub fn losing(share: f64, sim: Sim, seats: &[String]) -> Self {
        let conditions = Conditions::default().delay(Duration::from_millis(50)).loss(share);
        let network = Network::new(1, conditions);
        let link = network.listen();
        let address = link.local_address();
        Self::gather((sim, link), seats, || network.connect_to(address), Some(network.clone()))
    }

    /// Runs until every player has joined, and the clock starts.
    pub fn gather<L: Link + 'static>(
        (sim, link): (Sim, L),
        seats: &[String],
        connect: impl Fn() -> L,
        network: Option<Network>,
    ) -> Self {
        let mut options = ServerOptions::default();
        (options.wait_for, options.quick_passwords) = (seats.len(), true);
        let join = |(seat, seed): (&String, u64)| {
            Client::new(sim.ruleset().clone(), connect(), seat).played_by_ai(seed)
        };
        let clients = seats.iter().zip(0..).map(join).collect();
        let mut crowd = Self {
            server: Server::new(sim, link, options),
            clients,
            network,
            start: Instant::now(),
        };
        let is_playing = |it: &Client| it.status() == ClientStatus::Playing;
        while !(crowd.server.clock().has_started && crowd.clients.iter().all(is_playing)) {
            crowd.poll();
            assert!(crowd.now().as_secs() < 120, "the players did not all join");
        }
        crowd
    }

    pub fn now(&self) -> Duration {
        self.network.as_ref().map_or(self.start.elapsed(), Network::now)
    }

    pub fn tick(&self) -> u32 {
        self.server.sim().now().tick().0
    }

    /// Updates everyone once, and returns the time that the server took.
    pub fn poll(&mut self) -> Duration {
        match &self.network {
            Some(network) => network.advance(POLL),
            None => std::thread::sleep(Duration::from_millis(1)),
        }
        let (now, start) = (self.now(), Instant::now());
        self.server.update(now);
        let time = start.elapsed();
        self.clients.iter_mut().for_each(|client| _ = client.update(now).unwrap());
        time
    }

    /// Returns the server's time for each tick: all its updates from that one to the next.
    pub fn play(&mut self, ticks: u32) -> Vec<Duration> {
        let mut until_next = |_| {
            let (tick, mut time) = (self.tick(), Duration::ZERO);
            while self.tick() == tick {
                time += self.poll();
            }
            time
        };
        (0..ticks).map(&mut until_next).collect()
    }

    /// How many days the slowest client is behind the server.
    pub fn lag(&self) -> u32 {
        let ticks = self.clients.iter().map(|it| it.view().unwrap().now().tick().0);
        self.tick() - ticks.min().unwrap()
    }

    /// Ends the match, at which each client compares its copy with its view. None may have needed a repair.
    pub fn finish(mut self) {
        assert!(self.server.reports(self.now()).all(|it| it.repairs == 0));
        assert_eq!(
            (self.server.players().count(), self.server.missed_changes()),
            (self.clients.len(), 0)
        );
        self.server.finish();
        let deadline = self.now() + Duration::from_secs(60);
        while self.clients.iter().any(|it| it.status() != ClientStatus::Finished) {
            self.poll();
            assert!(self.now() < deadline, "the match did not end");
        }
    }
}
