//! One of the audit's two servers, with its client.

use std::time::Duration;

use super::pipe::Pipe;
use crate::commands::Packed;
use crate::ecs::Faction;
use crate::net::{Client, Server, ServerOptions};
use crate::num::Seed;
use crate::sim::{Ruleset, Sim};
use crate::testing::fix_identity;
use crate::visibility::View;

pub(super) struct Side {
    pub server: Server,
    pub client: Client,
    pub pipe: Pipe,
    faction: Faction,
    /// The ruleset that each new client starts from.
    ruleset: Ruleset,
}

fn client(ruleset: &Ruleset, pipe: &Pipe, faction: Faction) -> Client {
    let mut client = Client::new(ruleset.clone(), pipe.connect(), ruleset.faction_name(faction));
    // A seat is held by a client's identity, so each new client must have the first one's.
    fix_identity(&mut client, 1);
    client.played_by_ai(1)
}

impl Side {
    pub fn new(mut sim: Sim, faction: Faction) -> Self {
        sim.set_ai(faction, false);
        let (ruleset, pipe) = (sim.ruleset().clone(), Pipe::default());
        let options =
            ServerOptions { open_seats: true, keeps_log: true, ..ServerOptions::default() };
        Self {
            server: Server::new(sim, pipe.clone(), options),
            client: client(&ruleset, &pipe, faction),
            pipe,
            faction,
            ruleset,
        }
    }

    pub fn reconnect(&mut self, with_cache: bool) {
        let cache = self.client.cache().filter(|_| with_cache);
        self.client =
            cache.iter().fold(client(&self.ruleset, &self.pipe, self.faction), |it, cache| {
                it.with_cache(cache)
            });
    }

    pub fn view(&self) -> View<'_> {
        self.server.sim().view(self.faction)
    }

    /// Sends, and lets the client read and reply.
    pub fn exchange(&mut self) -> Vec<Vec<u8>> {
        self.server.send(Duration::ZERO);
        if let Err(error) = self.client.update(Duration::ZERO) {
            panic!("the audit's client has failed: {error}");
        }
        self.pipe.take_sent()
    }

    pub fn refusal(&self, probe: &Packed) -> Option<String> {
        let check = self.ruleset.commands.info(probe.id)?.check;
        check(probe, &self.view()).err().map(|refusal| format!("{refusal:?}"))
    }

    /// Every result that the server computes from the view, as pairs of a label and the result's text.
    pub fn readings(&self, probes: &[Packed], decision: u64) -> Vec<(String, String)> {
        let (view, commands) = (self.view(), &self.ruleset.commands);
        let turn =
            ("the AI's turn".into(), format!("{:?}", self.ruleset.play_ai(view, Seed::from(1), 0)));
        let mut readings = [vec![turn], super::scripts::readings(&view, decision)].concat();
        let name = |probe: &Packed| commands.info(probe.id).map_or("", |info| info.name);
        readings.extend(probes.iter().map(|it| {
            (format!("the refusal of `{}`", name(it)), format!("{:?}", self.refusal(it)))
        }));
        readings
    }
}
