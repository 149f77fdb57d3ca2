//! News of the nation's battles. Each army has a report of its own, and one battle's are told together.

use std::collections::{BTreeMap, BTreeSet};

use super::Findings;
use crate::strategy::{
    Activity, Army, BattleLosses, BattleReport, Diplomacy, Dispatch, Nation, ProvinceId, Unit,
};
use crate::viewer::panels::Tone;
use crate::viewer::protocol::Focus;
use crate::viewer::text::{list, range};
use crate::{Faction, Tick};

/// A victor's report comes a day after the loser's, and may be sent later still.
const DAYS_TO_WAIT: u32 = 5;

#[derive(Default)]
pub(super) struct Battles {
    /// Where the nation's armies are fighting.
    raging: BTreeSet<ProvinceId>,
    /// The reports in the view that have been read.
    read: BTreeSet<u32>,
    /// By province, what has been read and not told.
    untold: BTreeMap<ProvinceId, Battle>,
    /// Every nation that has been an enemy, since the last report may come after the peace.
    enemies: BTreeSet<Faction>,
}

#[derive(Default)]
struct Battle {
    ours: Side,
    theirs: Side,
    /// When its latest report was read.
    heard: Tick,
}

#[derive(Default)]
struct Side {
    nations: BTreeSet<Faction>,
    /// The lowest and highest estimates.
    losses: [u32; 2],
    holds_field: bool,
    has_survivors: bool,
}

impl Battles {
    pub fn update(&mut self, findings: &mut Findings<'_>) {
        let (view, today) = (findings.view, findings.view.now().tick());
        let armies = view.owned::<Unit>().filter_map(|it| it.get::<Army>());
        let raging = BTreeSet::from_iter(
            armies.filter(|it| it.activity == Activity::Fighting).map(|it| it.location),
        );
        for &place in raging.difference(&self.raging) {
            let text =
                format!("A battle has begun in {}", findings.perspective.province_name(place));
            findings.tell(text, Tone::Plain, Focus::of_province(place));
        }
        self.raging = raging;
        self.read_reports(findings);
        let is_over = |place: &ProvinceId, it: &mut Battle| {
            let is_whole = !it.ours.nations.is_empty() && !it.theirs.nations.is_empty();
            !self.raging.contains(place)
                && (is_whole || today >= it.heard + view.now().calendar().ticks_in(DAYS_TO_WAIT))
        };
        for (place, battle) in
            self.untold.extract_if(.., is_over).filter(|it| !it.1.ours.nations.is_empty())
        {
            battle.tell(place, findings);
        }
    }

    fn read_reports(&mut self, findings: &Findings<'_>) {
        let (view, mut read) = (findings.view, BTreeSet::new());
        self.enemies.extend(
            view.get::<Diplomacy>(Nation::of(view.faction()))
                .into_iter()
                .flat_map(|it| it.wars.into_keys()),
        );
        for dispatch in view.all::<Dispatch>() {
            let Some((report, losses)) =
                dispatch.get::<BattleReport>().zip(dispatch.get::<BattleLosses>())
            else {
                continue;
            };
            let (number, is_own) = (dispatch.handle().number(), report.owner == view.faction());
            read.insert(number);
            if self.read.contains(&number) || !is_own && !self.enemies.contains(&report.owner) {
                continue;
            }
            let battle = self.untold.entry(report.province).or_default();
            let side = if is_own { &mut battle.ours } else { &mut battle.theirs };
            side.nations.insert(report.owner);
            side.losses = [
                side.losses[0].saturating_add(losses.men.low()),
                side.losses[1].saturating_add(losses.men.high()),
            ];
            side.holds_field |= !report.is_destroyed && !losses.has_fled;
            side.has_survivors |= !report.is_destroyed;
            battle.heard = view.now().tick();
        }
        self.read = read;
    }
}

impl Battle {
    fn tell(&self, province: ProvinceId, findings: &mut Findings<'_>) {
        let (Self { ours, theirs, .. }, perspective) = (self, findings.perspective);
        let (place, is_enemy_known) =
            (perspective.province_name(province), !theirs.nations.is_empty());
        let (outcome, tone) = match (ours.holds_field, ours.has_survivors) {
            (true, _) if is_enemy_known && !theirs.has_survivors => {
                (format!("Victory in {place}: the enemy is destroyed"), Tone::Good)
            }
            (true, _) if is_enemy_known && !theirs.holds_field => {
                (format!("Victory in {place}: the enemy has fled"), Tone::Good)
            }
            (true, _) => (format!("The battle in {place} is over"), Tone::Plain),
            (false, true) => (format!("Defeat in {place}: your army has fled"), Tone::Bad),
            (false, false) => (format!("Defeat in {place}: your army is destroyed"), Tone::Bad),
        };
        let enemies = list(theirs.nations.iter().map(|&it| perspective.nation_name(it)));
        let their_losses =
            is_enemy_known.then(|| format!("; {enemies} lost {}", range(theirs.losses)));
        let text = format!(
            "{outcome}. You lost {} men{}",
            range(ours.losses),
            their_losses.unwrap_or_default()
        );
        findings.tell(text, tone, Focus::of_province(province));
    }
}
