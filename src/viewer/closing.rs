//! The closing screen, for a match that has ended or a nation that has fallen.

use serde::Serialize;

use super::panels::Tone;
use super::perspective::Perspective;
use super::text::list;
use crate::script::Reader;
use crate::strategy::{Diplomacy, Nation, Scores};
use crate::{Faction, MatchResult, Tick};

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct Closing {
    title: &'static str,
    tone: Tone,
    text: String,
    /// The score that wins, or zero.
    goal: u16,
    curves: Vec<Curve>,
    /// The dates at the two ends of the chart.
    dates: [String; 2],
    /// Whether the rules have ended the match. If not, it goes on without the player's nation.
    pub has_ended: bool,
    /// Why the replay cannot be shown, if it cannot.
    pub no_replay: Option<String>,
}

/// One nation's scores, each with its tick.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Curve {
    nation: usize,
    points: Vec<(u32, u16)>,
}

impl Closing {
    pub fn of(perspective: &Perspective<'_>) -> Option<Self> {
        let (view, result) = (perspective.view_of(None)?, perspective.ruleset.result());
        let own = perspective.own_view().map(|it| it.faction());
        let has_fallen =
            own.and_then(|it| view.get::<Diplomacy>(Nation::of(it))).is_some_and(|it| !it.exists);
        let (title, tone) = match (result, own) {
            (None, _) if !has_fallen => return None,
            (Some(result), Some(own)) if result.winners.contains(&own) => ("Victory", Tone::Good),
            (_, Some(_)) => ("Defeat", Tone::Bad),
            (_, None) => ("The match is over", Tone::Plain),
        };
        let fall = own
            .filter(|_| has_fallen)
            .map(|it| format!("{} has lost all its land.", perspective.nation_name(it)));
        let text =
            Vec::from_iter(fall.into_iter().chain(result.map(|it| describe(perspective, it))))
                .join(" ");
        let today = view.now().tick();
        let curve = |nation: Faction| {
            let history = perspective.latest::<Scores>(Nation::of(nation)).map(|it| it.history);
            let history = history.or((Some(nation) == own).then(Vec::new))?;
            let points =
                history.into_iter().chain([(today, Scores::now(&Reader::from(view), nation))]);
            Some(Curve {
                nation: nation.index(),
                points: points.map(|(tick, score)| (tick.0, score)).collect(),
            })
        };
        let curves = Vec::from_iter(perspective.ruleset.factions().filter_map(curve));
        let first = curves.iter().map(|it| Tick(it.points[0].0)).min().unwrap_or(today);
        let (goal, dates) =
            (view.setting(Scores::GOAL), [first, today].map(|it| perspective.date(it)));
        Some(Self {
            title,
            tone,
            text,
            goal,
            curves,
            dates,
            has_ended: result.is_some(),
            no_replay: None,
        })
    }
}

fn describe(perspective: &Perspective<'_>, result: &MatchResult) -> String {
    let winners = list(result.winners.iter().map(|&it| perspective.nation_name(it)));
    let date = perspective.date(result.tick);
    match (&result.reason[..], result.winners.is_empty()) {
        ("goal", _) => format!("{winners} reached the goal on {date}."),
        ("time", true) => format!("Time ran out on {date}, and nobody had won."),
        ("time", false) => format!("Time ran out on {date}, with {winners} in the lead."),
        (reason, true) => format!("The match ended on {date}: {reason}."),
        (reason, false) => format!("{winners} won on {date}: {reason}."),
    }
}
