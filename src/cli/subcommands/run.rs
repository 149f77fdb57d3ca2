//! `fogline run`: simulates a match with no network.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use crate::cli::support::arguments::{ChosenSettings, Content, Threads};
use crate::cli::support::game::GameLoader;
use crate::cli::support::outputs::Outputs;
use crate::cli::support::reports::{ScriptCounts, print_result};
use crate::cli::support::signals::Interruption;
use crate::cli::support::terminal::{day_bar, log_broken_edit};
use crate::script::Watcher;
use crate::sim::{GameError, Save};

/// Simulate some days as fast as possible, with no network
#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    content: Content,
    #[command(flatten)]
    settings: ChosenSettings,
    /// How many days, unless the rules end the match sooner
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
    #[arg(long, value_name = "FILE", conflicts_with = "set")]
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
    /// List the events that fired, and what stopped each of the others
    #[arg(long)]
    coverage: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        let save = self.load.as_ref().map(Save::read).transpose()?;
        let (game, builder) = self.content.game(loader, save.as_ref())?;
        let builder = self.threads.apply(self.settings.apply(builder)).seed(self.seed.unwrap_or(1));
        let mut sim = match save {
            Some(save) => builder.load(&save)?,
            None => builder.build()?,
        };
        sim.generate();
        Vec::from_iter(sim.seated()).into_iter().for_each(|faction| sim.set_player(faction, false));
        let (mut writing, interruption) =
            (self.outputs.start(&mut sim, self.load.as_deref())?, Interruption::catch());
        let (bar, mut script_counts) = (day_bar(self.days), ScriptCounts::default());
        let (mut watcher, start) = (self.watch.then(Watcher::default), Instant::now());
        if self.profile {
            sim.start_profile();
        }
        if self.coverage {
            sim.start_coverage();
        }
        'days: for _ in (0..self.days).take_while(|_| !interruption.is_requested()) {
            match watcher.as_mut().map(|watcher| watcher.update(&mut sim, start.elapsed())) {
                Some(Ok(true)) => tracing::info!("reloaded the scripts"),
                Some(Err(error)) => log_broken_edit(&error),
                _ => {}
            }
            for _ in 0..sim.now().calendar().ticks_in(1) {
                if sim.result().is_some() {
                    break 'days;
                }
                // The rules may have created a faction.
                sim.ruleset()
                    .factions()
                    .filter(|_| self.no_ai)
                    .for_each(|faction| _ = sim.set_ai(faction, false));
                sim.tick();
                script_counts.add(&sim);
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
        if interruption.is_requested() {
            return Err(format!("interrupted on {}", sim.now().date()).into());
        }
        Ok(print_result(&*game, &sim, &script_counts, self.json)?)
    }
}
