//! What `fogline run --profile` prints.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::terminal::print_escaped;
use crate::ecs::{Timing, Work};

/// How many rows are printed for each type of work, since a mod has thousands of scripts. JSON has all.
const ROWS_PER_GROUP: usize = 10;

pub(crate) fn to_json(timings: &[Timing]) -> Value {
    let row = |it: &Timing| json!({ "work": it.work.to_string(), "name": it.name, "seconds": it.time.as_secs_f64() });
    timings.iter().map(row).collect()
}

pub(crate) fn print(timings: &[Timing], ticks: u32) -> std::io::Result<()> {
    let total = |timings: &[&Timing]| timings.iter().map(|it| it.time).sum::<Duration>();
    let all = total(&Vec::from_iter(timings));
    let line = |time: Duration, name: &str| {
        let each = time.as_secs_f64() * 1e6 / f64::from(ticks.max(1));
        let share = time.as_secs_f64() * 100.0 / all.as_secs_f64().max(f64::MIN_POSITIVE);
        print_escaped(&format!("{each:>10.1} {share:>5.1}%  {name}"))
    };
    let mut groups = BTreeMap::<Work, Vec<&Timing>>::new();
    timings.iter().for_each(|it| groups.entry(it.work).or_default().push(it));
    print_escaped(" µs a tick  share")?;
    for (work, timings) in groups {
        let (shown, rest) = timings.split_at(timings.len().min(ROWS_PER_GROUP));
        line(total(&timings), &work.to_string())?;
        shown.iter().try_for_each(|it| line(it.time, &format!("  {}", it.name)))?;
        if !rest.is_empty() {
            line(total(rest), &format!("  {} more", rest.len()))?;
        }
    }
    line(all, "in all")
}
