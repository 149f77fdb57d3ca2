//! `fogline replay`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{Stored, Threads, Viewing};
use super::outputs::check_distinct;
use super::reports::{Tally, dump, print_result};
use super::terminal::{day_bar, print};
use crate::num::{Date, Tick};
use crate::sim::{Game, GameError, Record};

/// Play a record again, and verify its hashes
#[derive(Args)]
pub(super) struct Replay {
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
    viewing: Viewing,
    /// Save the match where it stops
    #[arg(long, value_name = "FILE", conflicts_with = "view")]
    save: Option<PathBuf>,
    #[command(flatten)]
    content: Stored,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Replay {
    /// The game, the replay at its start, and the tick of `--until`.
    fn open<G: Game>(&self) -> Result<(G, crate::Replay, Option<Tick>), GameError> {
        let record = Record::read(&self.file)?;
        let (game, builder) = self.content.game::<G>(record.start())?;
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

    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        if self.viewing.view {
            #[cfg(not(feature = "viewer"))]
            return Err(super::arguments::NO_VIEWER.into());
            #[cfg(feature = "viewer")]
            return super::browser::Browser::run::<G>(
                &super::play::Play::of(Default::default(), self.json),
                (super::terminal::Reporter::new(self.json), !self.viewing.no_open),
                |browser| self.show::<G>(browser),
            );
        }
        check_distinct(Some(&self.file), self.save.as_deref())?;
        let (game, mut replay, until) = self.open::<G>()?;
        let (first, end) = (replay.first_tick(), until.unwrap_or(replay.last_tick()));
        let (bar, mut tally) = (day_bar(end - first), Tally::default());
        replay.seek(first)?;
        for tick in first.0..end.0 {
            replay.seek(Tick(tick + 1))?;
            tally.add(replay.sim());
            bar.inc(1);
        }
        bar.finish_and_clear();
        if let Some(path) = &self.save {
            replay.sim().save()?.write(path)?;
        }
        match self.viewer {
            Some(name) => Ok(print(dump(replay.sim(), Some(&name))?)?),
            None => Ok(print_result(&game, replay.sim(), &tally, self.json)?),
        }
    }
}

#[cfg(feature = "viewer")]
impl Replay {
    pub fn of(file: PathBuf) -> Self {
        Self { file, ..super::arguments::parsed(["replay", "-"]) }
    }

    pub fn show<G: Game>(self, browser: &mut super::browser::Browser) -> Result<(), GameError> {
        let (_, replay, until) = self.open::<G>()?;
        let watched = self.viewer.map(|name| super::reports::viewer_named(replay.sim(), &name));
        let (ruleset, tick) =
            (replay.sim().ruleset().clone(), until.unwrap_or(replay.first_tick()));
        browser.rerun(&ruleset, crate::viewer::Rerun::new(replay, tick, watched.transpose()?))
    }
}
