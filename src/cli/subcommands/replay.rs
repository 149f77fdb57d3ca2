//! `fogline replay`: shows a record, and verifies it if the rules are the same.

use std::path::PathBuf;

use clap::Args;

use crate::cli::support::arguments::{NO_VIEWER, StoredContent, Threads, ViewerFlags};
use crate::cli::support::game::{DynGame, GameLoader};
use crate::cli::support::outputs::check_distinct;
use crate::cli::support::reports::{ScriptCounts, dump, print_result};
use crate::cli::support::terminal::{day_bar, print};
use crate::ecs::Escaped;
use crate::num::{Date, Tick};
use crate::sim::{GameError, Record};

/// Show a record, and verify it if the rules are the same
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
    /// Fail unless every day up to there is verified
    #[arg(long, conflicts_with = "view")]
    verify: bool,
    /// Go straight to the day, and verify nothing
    #[arg(long, conflicts_with = "verify")]
    no_verify: bool,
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
        let mut replay = self.threads.apply(builder).replay(record)?;
        if self.no_verify {
            replay.stop_verifying("--no-verify was given");
        }
        let (ticks, calendar) =
            (replay.first_tick()..=replay.last_tick(), replay.sim().now().calendar());
        let [first, last] = [*ticks.start(), *ticks.end()].map(|tick| calendar.date(tick));
        let until = self.until.map(|date| {
            let tick = calendar
                .tick(date)
                .map(|it| it.max(*ticks.start()))
                .filter(|_| (first..=last).contains(&date));
            let tick =
                tick.ok_or(format!("the record runs from {first} to {last}, and has no {date}"))?;
            let nearest = calendar.date(replay.nearest_tick(tick));
            let gap = format!(
                "the match was not being recorded on {date}; the last day before that is {nearest}"
            );
            if nearest == date { Ok(tick) } else { Err(gap) }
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
        let check = |replay: &crate::Replay| match replay.unverified() {
            Some(why) if replay.is_desync() => {
                Err(format!("{why}. To show it all the same, give --no-verify"))
            }
            Some(why) if self.verify => Err(format!("{why}, so it cannot be verified")),
            why => Ok(why.map(|it| it.problem().to_string())),
        };
        check(&replay)?;
        replay.verify_until(end, &mut |sim| {
            script_counts.add(sim);
            bar.inc(1);
        })?;
        bar.finish_and_clear();
        let unverified = check(&replay)?;
        if let Some(why) = unverified.as_ref().filter(|_| !self.no_verify) {
            eprintln!(
                "{}",
                Escaped(&format!("showing the record, and not verifying all of it: {why}"))
            );
        }
        if let Some(path) = &self.save {
            replay.sim().save()?.write(path)?;
        }
        match self.viewer {
            Some(name) => Ok(print(dump(replay.sim(), Some(&name))?)?),
            None => {
                script_counts.unverified = unverified;
                Ok(print_result(&*game, replay.sim(), &script_counts, self.json)?)
            }
        }
    }
}

#[cfg(feature = "viewer")]
impl Replay {
    /// `viewer` is the tag of the nation whose knowledge is shown.
    pub fn of(file: PathBuf, viewer: Option<String>) -> Self {
        Self { file, viewer, ..crate::cli::support::arguments::parsed(["replay", "-"]) }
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
