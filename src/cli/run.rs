//! `fogline run`.

use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::arguments::Content;
use super::terminal::{day_bar, log_broken_edit, print};
use crate::script::{DecisionTaken, EventFired};
use crate::sim::{Game, GameError, Watcher};

/// Simulate some days as fast as possible, with no network
#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    content: Content,
    /// How many days
    #[arg(long, value_name = "N")]
    days: u32,
    /// The seed of the dice
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// How many threads, which never changes the result; left out, one for each core
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Give no commands
    #[arg(long)]
    no_ai: bool,
    /// Reload scripts whenever their files are saved
    #[arg(long)]
    watch: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let game: G = self.content.load()?;
        let builder = game.builder().seed(self.seed);
        let mut sim =
            self.threads.into_iter().fold(builder, |it, n| it.threads(n.into())).build()?;
        sim.ruleset().factions().for_each(|faction| _ = sim.set_ai(faction, !self.no_ai));
        let (bar, mut events, mut decisions) = (day_bar(self.days), 0, 0);
        let (mut watcher, start) = (self.watch.then(Watcher::default), Instant::now());
        for _ in 0..self.days {
            match watcher.as_mut().map(|watcher| watcher.update(&mut sim, start.elapsed())) {
                Some(Ok(true)) => tracing::info!("reloaded the scripts"),
                Some(Err(error)) => log_broken_edit(&error),
                _ => {}
            }
            for _ in 0..sim.now().calendar().ticks_in(1) {
                sim.tick();
                if sim.ruleset().scripts().is_some() {
                    events += sim.events::<EventFired>().len();
                    decisions += sim.events::<DecisionTaken>().len();
                }
            }
            sim.take_log();
            bar.set_message(sim.now().date().to_string());
            bar.inc(1);
        }
        bar.finish_and_clear();

        let (now, summary) = (sim.now(), game.summary(sim.world()));
        let scripted = [("events_fired", events as u64), ("decisions_taken", decisions as u64)];
        let summary: Vec<_> = summary.into_iter().chain(scripted).collect();
        if self.json {
            let (date, hash) = (now.date().to_string(), sim.hash().to_string());
            let mut report = json!({ "date": date, "tick": now.tick().0, "hash": hash });
            summary.into_iter().for_each(|(name, count)| report[name] = count.into());
            return Ok(print(report)?);
        }
        let counts: String = summary
            .iter()
            .map(|(name, count)| format!(", {count} {}", name.replace('_', " ")))
            .collect();
        Ok(print(format_args!(
            "{} (tick {}){counts}\nhash {}",
            now.date(),
            now.tick().0,
            sim.hash()
        ))?)
    }
}
