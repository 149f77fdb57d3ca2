//! Spying, which reveals another nation's provinces for a year.

use serde::{Deserialize, Serialize};

use super::diplomacy::check_can_negotiate;
use super::economy::{check_funds, own_modifier, pay, predict_payment};
use super::modifiers::SPY_COST;
use super::state::faction;
use super::territory::search_map;
use super::{Nation, Objection, ProvinceId, Spies};
use crate::{
    Command, Decimal, Deferred, Event, Events, Faction, Issuer, Level, Prediction, View, World,
};

const PRICE: Decimal = Decimal::from_int(20);
/// A vast nation is reported in parts, so that a player's budget of bytes can carry each.
const PROVINCES_IN_A_REPORT: usize = 250;
const DAYS_BETWEEN_REPORTS: u32 = 20;

/// Shows the issuer a nation's provinces, but not the armies in them, for a year from now. It shows 250 at
/// once, and as many again every 20 days.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spy {
    /// The nation to spy on. It is not told.
    pub on: Faction,
}

/// A timer: one nation's spying on another may be over.
#[derive(Event, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct SpyReturns {
    by: Faction,
    on: Faction,
}

/// A timer: a spy reports on more of a nation's provinces.
#[derive(Event, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct SpyReports {
    by: Faction,
    on: Faction,
    /// The first that it has yet to report on.
    from: ProvinceId,
}

impl SpyReports {
    fn deliver(self, world: &mut World) {
        let mut land = land_of(world, self.on).into_iter().filter(|&it| it >= self.from);
        for province in land.by_ref().take(PROVINCES_IN_A_REPORT) {
            world.reveal(province, self.by, Level::SEEN);
        }
        if let Some(from) = land.next() {
            world.schedule(world.now().in_days(DAYS_BETWEEN_REPORTS), Self { from, ..self });
        }
    }
}

fn price(spy_cost: Decimal) -> Decimal {
    PRICE * spy_cost.max(Decimal::ZERO)
}

impl Spy {
    /// How long a spy works.
    pub const DAYS: u32 = 365;

    /// What spying on any nation would cost the view's faction.
    pub fn price(view: &View<'_>) -> Decimal {
        price(own_modifier(view, SPY_COST))
    }
}

impl Command for Spy {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        check_can_negotiate(view, self.on)?;
        check_funds(view, Self::price(view))
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let (by, on, until) = (issuer.faction(), self.on, world.now().in_days(Spy::DAYS));
        let cost = world.settled().modifier(Nation::of(by), SPY_COST).unwrap_or_default();
        pay(world, by, price(cost));
        let Some(spies) = world.get_mut::<Spies>(Nation::of(by)) else { return };
        let earlier = spies.until.insert(on, until);
        if earlier != Some(until) {
            world.schedule(until, SpyReturns { by, on });
        }
        if earlier.is_none() {
            SpyReports { by, on, from: ProvinceId::new(0) }.deliver(world);
        }
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let view = prediction.view();
        let (own, price) = (view.faction(), Self::price(&view));
        let until = view.now().in_days(Spy::DAYS);
        predict_payment(prediction, price);
        prediction.edit::<Spies>(Nation::of(own), |it| _ = it.until.insert(self.on, until));
    }
}

pub(super) fn report(timers: Events<'_, SpyReports>, mut deferred: Deferred<'_>) {
    for &report in timers.iter() {
        deferred.write(move |world| {
            let spies = world.get::<Spies>(Nation::of(report.by));
            if spies.is_some_and(|it| it.until.contains_key(&report.on)) {
                report.deliver(world);
            }
        });
    }
}

pub(super) fn recall(timers: Events<'_, SpyReturns>, mut deferred: Deferred<'_>) {
    for &SpyReturns { by, on } in timers.iter() {
        deferred.write(move |world| {
            let today = world.now().tick();
            let Some(spies) = world.get_mut::<Spies>(Nation::of(by)) else { return };
            // A renewal has a later timer of its own.
            if spies.until.get(&on).is_some_and(|&until| until <= today) {
                spies.until.remove(&on);
                hide_land(world, on, by);
            }
        });
    }
}

/// Ends all spying by and on these nations.
pub(super) fn end_spying(world: &mut World, nations: [Faction; 2]) {
    for id in
        world.search(|it: &Spies| !it.until.is_empty()).into_iter().filter_map(|id| id.public())
    {
        let is_ended =
            |on: &Faction, _: &mut _| nations.contains(&faction(id)) || nations.contains(on);
        let ended = Vec::from_iter(
            world.get_mut::<Spies>(id).into_iter().flat_map(|it| it.until.extract_if(.., is_ended)),
        );
        ended.into_iter().for_each(|(on, _)| hide_land(world, on, faction(id)));
    }
}

/// A nation's provinces, in order.
fn land_of(world: &World, owner: Faction) -> Vec<ProvinceId> {
    search_map(world, |holding| holding.owner == Some(owner))
}

fn hide_land(world: &mut World, owner: Faction, from: Faction) {
    for province in land_of(world, owner) {
        world.reveal(province, from, Level::UNKNOWN);
    }
}

/// Hides a province from the nations that spy on its old owner, and shows it to those that spy on its new
/// owner.
pub(super) fn update_spying_on_transfer(
    world: &mut World,
    province: ProvinceId,
    from: Option<Faction>,
    to: Option<Faction>,
) {
    let watches = |spies: &Spies, owner: Option<Faction>| {
        owner.is_some_and(|it| spies.until.contains_key(&it))
    };
    for (owner, other, level) in [(from, to, Level::UNKNOWN), (to, from, Level::SEEN)] {
        let watchers = world.search(|spies| watches(spies, owner) && !watches(spies, other));
        for nation in watchers.into_iter().filter_map(|id| id.public()) {
            world.reveal(province, faction(nation), level);
        }
    }
}
