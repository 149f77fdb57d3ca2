//! The goal, the score, and the hints for a player's first moves.

use super::progress::Step;
use super::{Line, PanelBuilder, Tone};
use crate::script::Reader;
use crate::strategy::{Nation, Scores, Standing};
use crate::viewer::protocol::Focus;
use crate::viewer::text::{self, count};
use crate::{Date, Faction, Tick, View};

/// A match that is older needs no hints.
const DAYS_OF_HINTS: u32 = 730;

const HINTS: [(Step, &str, &str); 4] = [
    (
        Step::Recruit,
        "Raise an army",
        "Click one of your provinces, and pick a size beside Recruit.",
    ),
    (Step::March, "March", "Click an army, then right-click where it is to go."),
    (Step::Invest, "Invest", "A province's panel develops it and puts up buildings."),
    (Step::Deal, "Find an ally, or a target", "With no army picked, right-click a neighbour."),
];

impl PanelBuilder<'_> {
    pub(super) fn score(&self, view: &View<'_>, nation: Faction) -> Line {
        let (reader, goal) = (Reader::from(*view), view.setting(Scores::GOAL));
        let needs =
            |label, score| Line::new(label, count(Scores::development_for(&reader, nation, score)));
        Line::new("Score", Scores::now(&reader, nation).to_string())
            .tip([Line::of(
                "Development as a percentage of the first day's, each counted as 50 more",
            )])
            .tip([needs("Development on the first day", 100)])
            .tip((goal > 0).then(|| needs("Development that wins", goal)))
            .tip([Line::of(
                "Develop provinces, settle free land, or keep what you occupy at a peace",
            )])
    }

    pub(super) fn goal(&self, view: &View<'_>) -> Option<Line> {
        let (goal, years) = (view.setting(Scores::GOAL), view.setting(Scores::YEARS));
        let first = view.now().calendar().date(Tick(0));
        let end = text::date(Date::new(first.year + i32::from(years), first.month, first.day));
        let line = match (goal, years) {
            (0, 0) => return None,
            (0, _) => Line::of("Have the best score").note(Some(format!("On {end}"))),
            _ => Line::of(format!("Reach a score of {goal}"))
                .note((years > 0).then(|| format!("By {end}"))),
        };
        Some(line.tip([self.score(view, view.faction())]))
    }

    /// The first step that the player has yet to take.
    pub(super) fn hint(&self) -> Option<Line> {
        let (view, progress) = (self.commander()?, self.progress?);
        let capital = view.get::<Standing>(Nation::of(view.faction()))?.capital?;
        let place = HINTS
            .iter()
            .position(|it| !progress.has_taken(it.0))
            .filter(|_| view.now().days_since(Tick(0)) < DAYS_OF_HINTS)?;
        let (step, label, how) = HINTS[place];
        let line = Line::new(label, format!("{} of {}", place + 1, HINTS.len()))
            .tone(Tone::Faint)
            .note(Some(how.into()));
        Some(if matches!(step, Step::Recruit | Step::Invest) {
            line.focus(Focus::of_province(capital))
        } else {
            line
        })
    }
}
