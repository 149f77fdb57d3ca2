//! `fogline run`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::arguments::{Content, Threads};
use super::outputs::Outputs;
use super::reports::{Tally, print_result};
use super::signals::Interruption;
use super::terminal::{day_bar, log_broken_edit};
use crate::script::Watcher;
use crate::sim::{Game, GameError, Save};

/// Simulate some days as fast as possible, with no network
#[derive(Args)]
pub(super) struct Run {
    #[command(flatten)]
    content: Content,
    /// How many days
    #[arg(long, value_name = "N")]
    days: u32,
    /// The seed of the dice; 1 unless given. A loaded match keeps its own
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    threads: Threads,
    /// Give no commands
    #[arg(long)]
    no_ai: bool,
    /// Go on from this save, with its scenario and mods unless others are given
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    #[command(flatten)]
    outputs: Outputs,
    /// Reload scripts whenever their files are saved
    #[arg(long)]
    watch: bool,
    /// After every tick, compute each cache afresh and compare
    #[arg(long)]
    check_caches: bool,
    /// Show where the time goes, by system and script
    #[arg(long)]
    profile: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        let save = self.load.as_ref().map(Save::read).transpose()?;
        let (game, builder) = self.content.game::<G>(save.as_ref())?;
        let builder = self.threads.apply(builder).seed(self.seed.unwrap_or(1));
        let mut sim = match save {
            Some(save) => builder.load(&save)?,
            None => builder.build()?,
        };
        sim.ruleset().factions().for_each(|faction| _ = sim.set_ai(faction, !self.no_ai));
        Vec::from_iter(sim.seated()).into_iter().for_each(|faction| sim.set_player(faction, false));
        let (mut writing, interruption) =
            (self.outputs.start(&mut sim, self.load.as_deref())?, Interruption::catch());
        let (bar, mut tally) = (day_bar(self.days), Tally::default());
        let (mut watcher, start) = (self.watch.then(Watcher::default), Instant::now());
        if self.profile {
            sim.start_profile();
        }
        for _ in (0..self.days).take_while(|_| !interruption.has_come()) {
            match watcher.as_mut().map(|watcher| watcher.update(&mut sim, start.elapsed())) {
                Some(Ok(true)) => tracing::info!("reloaded the scripts"),
                Some(Err(error)) => log_broken_edit(&error),
                _ => {}
            }
            for _ in 0..sim.now().calendar().ticks_in(1) {
                sim.tick();
                tally.add(&sim);
                if self.check_caches {
                    sim.check_caches()
                        .map_err(|stale| format!("on {}, {stale}", sim.now().date()))?;
                }
            }
            sim.take_log();
            writing.update(start.elapsed());
            bar.set_message(sim.now().date().to_string());
            bar.inc(1);
        }
        bar.finish_and_clear();
        writing.finish(&sim, true)?;
        if interruption.has_come() {
            return Err(format!("interrupted on {}", sim.now().date()).into());
        }
        Ok(print_result(&game, &sim, &tally, self.json)?)
    }
}
