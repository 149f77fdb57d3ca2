//! `fogline demo`: a whole fogged match in one process, over real UDP.

use clap::Args;
use indicatif::{HumanBytes, HumanCount};
use serde_json::Value;

use crate::cli::hosting::listening::listen;
use crate::cli::playing::client_loop::play_to_end;
use crate::cli::playing::screen::Terminal;
use crate::cli::support::arguments::{ChosenSettings, Content, speed};
use crate::cli::support::game::{DynGame, GameLoader};
use crate::cli::support::reports::describe_result;
use crate::cli::support::terminal::{BackgroundBar, Pacer, day_bar, print};
use crate::net::{Client, Server, ServerKey, ServerOptions, UdpLink};
use crate::num::{Seed, Tick};
use crate::sim::{GameError, Sim};
use crate::visibility::Chain;

/// Host a match on loopback, play it with AI clients, and show what each came to know
#[derive(Args)]
pub(crate) struct Demo {
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    settings: ChosenSettings,
    /// How many clients
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=256))]
    clients: u16,
    /// How many days
    #[arg(long, value_name = "N", default_value_t = 365)]
    days: u32,
    /// The speed
    #[arg(long, value_name = "N", value_parser = speed, default_value_t = 60.0)]
    days_per_second: f64,
    /// The seed of the dice; left out, a secret one from the operating system
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Demo {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let game = self.content.load(loader)?;
        let seed = self.seed.map_or_else(Seed::from_os, |seed| Ok(seed.into()))?;
        let sim = self.settings.apply(game.builder()).seed(seed).build()?;
        let key = ServerKey::generate()?;
        let link = listen(([127, 0, 0, 1], 0).into(), &key)?;
        let mut clients = Vec::new();
        for seat in game.seats().iter().take(self.clients.into()) {
            let link = UdpLink::connect(link.local_address(), Some(key.public()))?;
            clients.push(
                Client::new(sim.ruleset().clone(), link, seat).played_by_ai(seed.derive(seat, 0)),
            );
        }
        tracing::info!(
            "hosting on {} for {} clients played by the AI",
            link.local_address(),
            clients.len()
        );

        let Self { days, days_per_second, .. } = self;
        let (wait_for, days_to_play) = (clients.len(), Some(days));
        let options =
            ServerOptions { days_per_second, wait_for, days: days_to_play, ..Default::default() };
        let mut server = Server::new(sim, link, options);
        std::thread::scope(|scope| {
            let threads: Vec<_> = clients
                .iter_mut()
                .map(|client| scope.spawn(|| play_to_end(client, &mut Terminal, |_, _, _| ())))
                .collect();
            let (bar, mut pacer) = (BackgroundBar::new(day_bar(days)), Pacer::new());
            while !server.is_finished() {
                server.update(pacer.next());
                let now = server.sim().now();
                bar.set(now.days_since(Tick(0)).into(), now.date());
                // A client that fails must not leave the others waiting for it.
                if threads.iter().any(|thread| thread.is_finished()) {
                    server.finish();
                }
            }
            bar.join();
            threads.into_iter().try_for_each(|it| {
                it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        report(&*game, server.sim(), &clients)
    }
}

fn report(game: &dyn DynGame, sim: &Sim, clients: &[Client]) -> Result<(), GameError> {
    let summary = game.summary(sim.world()).into_iter();
    let summary: Vec<_> =
        summary.map(|(name, count)| format!("{} {name}", HumanCount(count))).collect();
    print(format_args!("On {} the world has {}.", sim.now().date(), summary.join(", ")))?;
    sim.result().into_iter().try_for_each(|it| print(describe_result(it, sim.ruleset())))?;
    let mut all_equal = true;
    for (view, traffic) in clients.iter().filter_map(|it| Some((it.view()?, it.traffic()))) {
        let (held, expected) = (view.to_json(), sim.view(view.faction()).to_json());
        print(format_args!("\n{}", sim.ruleset().faction_name(view.faction())))?;
        for (kind, entities) in held["entities"].as_object().into_iter().flatten() {
            if let Some(levels) =
                describe_levels(entities, &view.schema.levels).filter(|_| kind != "global")
            {
                print(format_args!("  {kind:<9} {levels}"))?;
            }
        }
        let [join, play, wire] =
            [traffic.join_bytes, traffic.play_bytes, traffic.link.bytes_received].map(HumanBytes);
        let diffs = traffic.diffs;
        print(format_args!(
            "  sent      {join} to join, then {play} with {diffs} diffs; {wire} of UDP in all"
        ))?;
        // A game's filters may change what is sent. The client then checked its digest as it finished.
        let is_equal = held == expected || sim.ruleset().filters.has_any(Chain::Replication);
        let verdict = if is_equal { "equals" } else { "DIFFERS FROM" };
        print(format_args!(
            "  its copy  {verdict} the server's view ({:.16})",
            view.hash().to_string()
        ))?;
        all_equal &= is_equal;
    }
    if all_equal { Ok(()) } else { Err("a client's copy differs from the server's view".into()) }
}

/// How many entities are known at each level, best first, and how many have a memory.
fn describe_levels(entities: &Value, levels: &[String]) -> Option<String> {
    let count = |test: &dyn Fn(&Value) -> bool| {
        entities.as_object().map_or(0, |entities| entities.values().filter(|it| test(it)).count())
    };
    let at_levels = levels
        .iter()
        .rev()
        .map(|level| (count(&|it| it["knowledge"]["level"] == **level), &**level));
    let parts: Vec<String> = at_levels
        .chain([(count(&|entity| entity.get("memory").is_some()), "remembered")])
        .filter(|&(count, _)| count > 0)
        .map(|(count, level)| format!("{} {level}", HumanCount(count as u64)))
        .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}
