//! What several commands print about a match.

use serde_json::{Value, json};

use super::game::DynGame;
use super::terminal::print;
use crate::ecs::{Escaped, Faction, MatchResult};
use crate::script::{DecisionTaken, EventCoverage, EventFired, Obstacle};
use crate::sim::{GameError, Ruleset, Sim};

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The world, or the view of the faction with this name.
pub(crate) fn dump(sim: &Sim, viewer: Option<&str>) -> Result<Value, GameError> {
    let Some(name) = viewer else { return Ok(sim.world().to_json()) };
    Ok(sim.view(viewer_named(sim, name)?).to_json())
}

pub(crate) fn viewer_named(sim: &Sim, name: &str) -> Result<Faction, String> {
    sim.faction(name).ok_or_else(|| format!("--as: the match has no {name:?}"))
}

/// `{"winners": [NAME, …], "reason": …, "date": …}`, or `null` if the rules have not ended the match.
pub(crate) fn result_json(ruleset: &Ruleset) -> Value {
    ruleset.result().map_or(Value::Null, |MatchResult { winners, reason, tick }| {
        let winners = Vec::from_iter(winners.iter().map(|&it| ruleset.faction_name(it)));
        json!({ "winners": winners, "reason": reason, "date": ruleset.schema.calendar.date(*tick).to_string() })
    })
}

pub(crate) fn describe_result(result: &MatchResult, ruleset: &Ruleset) -> String {
    let winners = Vec::from_iter(result.winners.iter().map(|&it| ruleset.faction_name(it)));
    let winners = if winners.is_empty() { "nobody".into() } else { winners.join(" and ") };
    format!("won by {} ({})", Escaped(&winners), Escaped(&result.reason))
}

/// The settings as a line of text, and as JSON.
pub(crate) fn describe_settings(ruleset: &Ruleset) -> (String, Value) {
    let all = || ruleset.settings().iter();
    let text = Vec::from_iter(all().map(|it| format!("{}={}", it.key, it.value))).join(" ");
    (
        format!("settings: {text}"),
        json!({ "settings": Value::from_iter(all().map(|it| (it.key, it.value))) }),
    )
}

/// What scripts have done in the ticks that a command has run.
#[derive(Default)]
pub(crate) struct ScriptCounts {
    ticks: u32,
    events: u64,
    decisions: u64,
    /// Why a replay has shown some ticks without running them. The counts are then not known.
    pub unverified: Option<String>,
}

impl ScriptCounts {
    /// Counts the last step.
    pub fn add(&mut self, sim: &Sim) {
        self.ticks += 1;
        if sim.ruleset().scripts().is_some() {
            self.events += sim.events::<EventFired>().len() as u64;
            self.decisions += sim.events::<DecisionTaken>().len() as u64;
        }
    }
}

fn print_coverage(all: &[EventCoverage]) -> std::io::Result<()> {
    let (fired, silent): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.fired > 0);
    for it in fired.iter().chain(&silent) {
        let fate = match &it.stopped_by {
            _ if it.fired > 0 => format!("fired {}", counted(it.fired as usize, "time")),
            Some(Obstacle { clause, times }) => {
                format!("never fired: `{clause}` failed in {times} of {} tests", it.tried)
            }
            None if it.tried == 0 => "never fired: nothing sent it".into(),
            None => "never fired: its trigger held, but its time did not come".into(),
        };
        print(Escaped(&format!("{}: {} {fate}", it.place, it.event)))?;
    }
    all.first().map_or(Ok(()), |_| {
        print(format_args!("{} of {} active events fired\n", fired.len(), all.len()))
    })
}

pub(crate) fn print_result(
    game: &dyn DynGame,
    sim: &Sim,
    script_counts: &ScriptCounts,
    json: bool,
) -> std::io::Result<()> {
    let (date, tick, hash) =
        (sim.now().date().to_string(), sim.now().tick().0, sim.hash().to_string());
    let scripted =
        [("events_fired", script_counts.events), ("decisions_taken", script_counts.decisions)];
    let scripted = scripted.into_iter().filter(|_| script_counts.unverified.is_none());
    let counts = game.summary(sim.world()).into_iter().chain(scripted);
    let (timings, coverage) = (sim.profile(), sim.coverage());
    if json {
        let mut report = json!({ "date": date, "tick": tick, "hash": hash, "result": result_json(sim.ruleset()) });
        counts.for_each(|(name, count)| report[name] = count.into());
        if let Some(why) = &script_counts.unverified {
            report["unverified"] = json!(why);
        }
        if !timings.is_empty() {
            report["profile"] = super::profile::to_json(&timings);
        }
        if !coverage.is_empty() {
            report["coverage"] = json!(coverage);
        }
        return print(report);
    }
    if !timings.is_empty() {
        super::profile::print(&timings, script_counts.ticks)?;
    }
    print_coverage(&coverage)?;
    let counts: String =
        counts.map(|(name, count)| format!(", {count} {}", name.replace('_', " "))).collect();
    sim.result().into_iter().try_for_each(|it| print(describe_result(it, sim.ruleset())))?;
    print(format_args!("{date} (tick {tick}){counts}\nhash {hash}"))
}
