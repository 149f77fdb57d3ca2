//! Scores, and the two settings by which a match ends.

use serde::{Deserialize, Serialize};

use super::{Holding, Map, Nation};
use crate::script::Reader;
use crate::{Component, Decimal, Deferred, Faction, Rate, Setting, SimBuilder, Tick, World, field};

/// Added to both sides of a score's ratio, so that one province does not win the match for a small nation.
const ALLOWANCE: u32 = 50;
const MAX_SAMPLES: usize = 512;

/// How a nation has fared, from the first month in which it had a player.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(public)]
#[non_exhaustive]
pub struct Scores {
    /// Its score in each month in which that changed. Beyond 512, every second one is dropped.
    pub history: Vec<(Tick, u16)>,
}

impl Scores {
    /// The score with which a player wins. With 0, the default, none does.
    pub const GOAL: Setting<u16> = Setting::number("goal", 0, 0..=10_000)
        .about("The score that wins. Every nation starts at 100, and 0 means no goal");
    /// The years after which the match ends. With 0, the default, it never does.
    pub const YEARS: Setting<u16> = Setting::number("years", 0, 0..=1_000)
        .about("The years that the match lasts. 0 means no limit");

    /// A nation's development as a percentage of what it began with, each counted as 50 more. Without land it is 0.
    pub fn now(reader: &Reader<'_>, nation: Faction) -> u16 {
        let total = reader.total(nation, field!(Holding.development), |&it| u32::from(it).into());
        let points = total.unwrap_or_default().floor() as u64;
        let first = reader.content::<Map>().first_development(nation);
        let percent = 100 * (points + u64::from(ALLOWANCE)) / u64::from(first + ALLOWANCE);
        if points == 0 { 0 } else { percent.min(u16::MAX.into()) as u16 }
    }

    /// The development at which a nation has a score.
    pub fn development_for(reader: &Reader<'_>, nation: Faction, score: u16) -> u32 {
        let first = reader.content::<Map>().first_development(nation) + ALLOWANCE;
        ((u64::from(first) * u64::from(score)).div_ceil(100) as u32).saturating_sub(ALLOWANCE)
    }

    fn latest(&self) -> Option<u16> {
        self.history.last().map(|it| it.1)
    }
}

pub(super) fn install(builder: SimBuilder) -> SimBuilder {
    builder
        .setting(Scores::GOAL)
        .setting(Scores::YEARS)
        .component::<Scores>()
        .system(Rate::Monthly, judge)
}

fn judge(mut deferred: Deferred<'_>) {
    deferred.write(|world| {
        let scores =
            Vec::from_iter(world.factions().filter_map(|it| Some((it, keep_score(world, it)?))));
        let (goal, years) = (world.setting(Scores::GOAL), world.setting(Scores::YEARS));
        let best = scores.iter().map(|it| it.1).max().unwrap_or(0);
        let leaders = scores.iter().filter(|it| it.1 == best && best > 0).map(|it| it.0);
        let [first, today] =
            [Tick(0), world.now().tick()].map(|it| world.now().calendar().date(it));
        if goal > 0 && best >= goal {
            world.end_match(leaders, "goal");
        } else if years > 0
            && (today.year - i32::from(years), today.month, today.day)
                >= (first.year, first.month, first.day)
        {
            // A lone player has nobody to beat but the goal.
            world.end_match(leaders.filter(|_| goal == 0 || scores.len() > 1), "time");
        }
    });
}

/// Notes and returns the score of a nation that has a player, or has had one.
fn keep_score(world: &mut World, nation: Faction) -> Option<u16> {
    let (id, reader) = (Nation::of(nation), Reader::from(world.settled()));
    let kept = world.peek::<Scores>(id).map(|it| it.latest());
    if kept.is_none() && reader.number(id, "ai") != Some(Decimal::ZERO) {
        return None;
    }
    let score = Scores::now(&reader, nation);
    if kept.flatten() != Some(score) {
        let mut history = world.get::<Scores>(id).unwrap_or_default().history;
        if history.len() >= MAX_SAMPLES {
            history = history.into_iter().step_by(2).collect();
        }
        history.push((world.now().tick(), score));
        world.insert(id, Scores { history });
    }
    Some(score)
}
