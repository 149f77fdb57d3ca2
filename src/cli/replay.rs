//! `fogline replay`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{Stored, Threads};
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
    /// Save the match where it stops
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    content: Stored,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn execute<G: Game>(self) -> Result<(), GameError> {
        check_distinct(Some(&self.file), self.save.as_deref())?;
        let record = Record::read(&self.file)?;
        let (game, builder) = self.content.game::<G>(record.start())?;
        let mut replay = self.threads.apply(builder).replay(record)?;
        let (ticks, calendar) =
            (replay.first_tick()..=replay.last_tick(), replay.sim().now().calendar());
        let [first, last] = [*ticks.start(), *ticks.end()].map(|tick| calendar.date(tick));
        let end = self.until.map_or(Ok(*ticks.end()), |date| {
            let tick = calendar
                .tick(date)
                .map(|it| it.max(*ticks.start()))
                .filter(|_| (first..=last).contains(&date));
            tick.ok_or(format!("the record runs from {first} to {last}, and has no {date}"))
        })?;
        let (bar, mut tally) = (day_bar(end - *ticks.start()), Tally::default());
        replay.seek(*ticks.start())?;
        for tick in ticks.start().0..end.0 {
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
