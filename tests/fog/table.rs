//! A server and its clients, a round trip of 100 ms apart.

use std::time::Duration;

use fogline::net::*;
use fogline::testing::{Conditions, Network, SimulatedLink, Tap, Transcript};
use fogline::*;

const POLL: Duration = Duration::from_millis(5);

pub struct Table {
    pub network: Network,
    pub server: Server,
    pub clients: Vec<Client>,
    /// By the server, and by the last client to join.
    pub sent: [Transcript; 2],
    pub server_events: Vec<ServerEvent>,
    pub client_events: Vec<ClientEvent>,
    links: Vec<SimulatedLink>,
    ruleset: Ruleset,
}

impl Table {
    pub fn new(game: SimBuilder, loss: f64) -> Self {
        let network = Network::new(1, Conditions::default().delay(POLL * 10).loss(loss));
        let (link, sim, mut options) =
            (network.listen(), game.build().unwrap(), ServerOptions::default());
        options.open_seats = true;
        let (links, ruleset) =
            ((0..12).map(|_| network.connect(&link)).collect(), sim.ruleset().clone());
        let (link, sent) = Tap::new(link);
        let (server, sent) = (Server::new(sim, link, options), [sent, Transcript::default()]);
        let (clients, server_events, client_events) = Default::default();
        Self { network, server, clients, sent, server_events, client_events, links, ruleset }
    }

    pub fn connect(&mut self, faction: &str, cache: Option<&[u8]>) {
        let (link, sent) = Tap::new(self.links.pop().unwrap());
        self.sent[1] = sent;
        self.clients.push(
            cache
                .into_iter()
                .fold(Client::new(self.ruleset.clone(), link, faction), Client::with_cache),
        );
    }

    /// Returns the bytes of all messages, both ways, until it has joined.
    pub fn join(&mut self, faction: &str, cache: Option<&[u8]>) -> usize {
        self.take_bytes();
        self.connect(faction, cache);
        self.run_until(|table| table.clients.last().unwrap().status() == ClientStatus::Playing);
        self.take_bytes()
    }

    /// The last client leaves, with its cache.
    pub fn leave(&mut self) -> Vec<u8> {
        let mut client = self.clients.pop().unwrap();
        client.leave();
        for _ in 0..400 {
            self.poll();
            _ = client.update(self.network.now());
        }
        client.cache().unwrap()
    }

    pub fn take_bytes(&self) -> usize {
        self.sent.iter().flat_map(Transcript::take).map(|(_, message)| message.len()).sum()
    }

    pub fn poll(&mut self) {
        self.network.advance(POLL);
        self.server_events.extend_from_slice(self.server.update(self.network.now()));
        for client in &mut self.clients {
            client.update(self.network.now()).unwrap();
            let is_of_repair =
                |it: &&ClientEvent| matches!(it, ClientEvent::Repairing | ClientEvent::Repaired(_));
            self.client_events.extend(client.events().iter().filter(is_of_repair).cloned());
        }
    }

    pub fn run(&mut self, seconds: u32) {
        (0..seconds * 200).for_each(|_| self.poll());
    }

    /// Returns how long that took.
    #[track_caller]
    pub fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) -> Duration {
        let start = self.network.now();
        while !is_done(self) {
            assert!(self.network.now() - start < Duration::from_secs(120), "it never happened");
            self.poll();
        }
        self.network.now() - start
    }

    pub fn all_hold_their_views(&self) -> bool {
        let holds = |view: View| view.hash() == self.server.sim().view(view.faction()).hash();
        self.clients.iter().all(|client| client.view().is_some_and(holds))
    }

    /// Ends the match, at which each client checks its copy against its view.
    pub fn finish(&mut self) {
        self.server.finish();
        self.run_until(|table| {
            table.clients.iter().all(|it| it.status() == ClientStatus::Finished)
        });
    }
}
