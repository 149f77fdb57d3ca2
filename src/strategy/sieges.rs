//! An army that stands long enough in an enemy's province takes control of it.

use serde::{Deserialize, Serialize};

use super::devastation::{FULL_DEVASTATION, add_devastation};
use super::standing::add_prestige;
use super::territory::change_controller;
use super::{Activity, Army, Diplomacy, Holding, Nation, ProvinceId, Unit};
use crate::{Decimal, Deferred, Event, Events, Faction, Query, Row, World};

const DAYS_WITHOUT_FORT: u32 = 15;
const DAYS_PER_FORT_LEVEL: u32 = 60;
const PRESTIGE_PER_SIEGE: Decimal = Decimal::percent(50);

/// A siege has ended.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SiegeWon {
    /// The province that fell.
    pub province: ProvinceId,
    /// Whose army took it.
    pub by: Faction,
}

/// A nation besieges what its enemies hold, and what is its own whoever holds it.
fn may_besiege(nation: Faction, own: &Diplomacy, holding: &Holding) -> bool {
    holding.controller.is_some_and(|holder| {
        own.wars.contains_key(&holder) || holding.owner == Some(nation) && holder != nation
    })
}

pub(super) fn besiege(
    row: &mut Row<'_, Unit>,
    army: &mut Army,
    holdings: &Query<'_, &Holding>,
    nations: &Query<'_, &Diplomacy>,
) {
    if matches!(army.activity, Activity::Marching | Activity::Fighting) {
        return;
    }
    let foreign = holdings.get(army.location).filter(|it| it.controller != Some(army.owner));
    let besieged = foreign.filter(|holding| {
        nations.get(Nation::of(army.owner)).is_some_and(|own| may_besiege(army.owner, own, holding))
    });
    match (army.activity, besieged) {
        (Activity::Resting, Some(holding)) => {
            let days = DAYS_WITHOUT_FORT + DAYS_PER_FORT_LEVEL * u32::from(holding.fort);
            army.activity = Activity::Besieging { until: row.now().in_days(days) };
        }
        (Activity::Besieging { until }, Some(_)) if row.now().tick() >= until => {
            row.emit(SiegeWon { province: army.location, by: army.owner });
            army.activity = Activity::Resting;
        }
        (Activity::Besieging { .. }, None) => army.activity = Activity::Resting,
        _ => {}
    }
}

pub(super) fn occupy(sieges: Events<'_, SiegeWon>, mut deferred: Deferred<'_>) {
    for &siege in sieges.iter() {
        deferred.write(move |world| _ = take_control(world, siege));
    }
}

fn take_control(world: &mut World, SiegeWon { province, by }: SiegeWon) -> Option<()> {
    let own = world.peek::<Diplomacy>(Nation::of(by))?;
    // Another army may have taken it earlier today.
    let holding = world.get::<Holding>(province).filter(|it| may_besiege(by, &own, it))?;
    // What is won back from an enemy for a third nation goes to that nation.
    let holder = holding.owner.filter(|owner| !own.wars.contains_key(owner)).unwrap_or(by);
    drop(own);
    change_controller(world, province, holder);
    add_devastation(world, province, FULL_DEVASTATION);
    add_prestige(world, by, PRESTIGE_PER_SIEGE);
    Some(())
}
