//! `fogline replay`: plays a record again and verifies it.

use std::path::PathBuf;

use clap::Args;

use crate::cli::support::arguments::{NO_VIEWER, StoredContent, Threads, ViewerFlags};
use crate::cli::support::game::{DynGame, GameLoader};
use crate::cli::support::outputs::check_distinct;
use crate::cli::support::reports::{ScriptCounts, dump, print_result};
use crate::cli::support::terminal::{day_bar, print};
use crate::num::{Date, Tick};
use crate::sim::{GameError, Record};

/// Play a record again, and verify its hashes
#[derive(Args)]
pub(crate) struct Replay {
    /// A record, from `run --record` or `serve --record`
    file: PathBuf,
    #[command(flatten)]
    threads: Threads,
    /// Stop on this day
    #[arg(long, value_name = "Y.M.D", allow_hyphen_values = true)]
    until: Option<Date>,
    /// Print what this nation then knew, as `inspect` does, in place of the report
    #[arg(long = "as", value_name = "TAG")]
    viewer: Option<String>,
    #[command(flatten)]
    pub viewer_flags: ViewerFlags,
    /// Save the match where it stops
    #[arg(long, value_name = "FILE", conflicts_with = "view")]
    save: Option<PathBuf>,
    #[command(flatten)]
    content: StoredContent,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

/// The game, the replay at its start, and the tick of `--until`.
type Opened = (Box<dyn DynGame>, crate::Replay, Option<Tick>);

impl Replay {
    fn open(&self, loader: GameLoader) -> Result<Opened, GameError> {
        let record = Record::read(&self.file)?;
        let (game, builder) = self.content.game(loader, record.start())?;
        let replay = self.threads.apply(builder).replay(record)?;
        let (ticks, calendar) =
            (replay.first_tick()..=replay.last_tick(), replay.sim().now().calendar());
        let [first, last] = [*ticks.start(), *ticks.end()].map(|tick| calendar.date(tick));
        let until = self.until.map(|date| {
            let tick = calendar
                .tick(date)
                .map(|it| it.max(*ticks.start()))
                .filter(|_| (first..=last).contains(&date));
            tick.ok_or(format!("the record runs from {first} to {last}, and has no {date}"))
        });
        Ok((game, replay, until.transpose()?))
    }

    pub fn execute(self, loader: GameLoader) -> Result<(), GameError> {
        if self.viewer_flags.view {
            return Err(NO_VIEWER.into());
        }
        check_distinct(Some(&self.file), self.save.as_deref())?;
        let (game, mut replay, until) = self.open(loader)?;
        let (first, end) = (replay.first_tick(), until.unwrap_or(replay.last_tick()));
        let (bar, mut script_counts) = (day_bar(end - first), ScriptCounts::default());
        replay.seek(first)?;
        for tick in first.0..end.0 {
            replay.seek(Tick(tick + 1))?;
            script_counts.add(replay.sim());
            bar.inc(1);
        }
        bar.finish_and_clear();
        if let Some(path) = &self.save {
            replay.sim().save()?.write(path)?;
        }
        match self.viewer {
            Some(name) => Ok(print(dump(replay.sim(), Some(&name))?)?),
            None => Ok(print_result(&*game, replay.sim(), &script_counts, self.json)?),
        }
    }
}

#[cfg(feature = "viewer")]
impl Replay {
    pub fn of(file: PathBuf) -> Self {
        Self { file, ..crate::cli::support::arguments::parsed(["replay", "-"]) }
    }

    /// The replay for the page, at the day and with the nation that the flags name.
    pub fn playback(self, loader: GameLoader) -> Result<crate::viewer::Playback, GameError> {
        let (_, replay, until) = self.open(loader)?;
        let watched =
            self.viewer.map(|name| crate::cli::support::reports::viewer_named(replay.sim(), &name));
        let tick = until.unwrap_or(replay.first_tick());
        Ok(crate::viewer::Playback::new(replay, tick, watched.transpose()?))
    }
}
