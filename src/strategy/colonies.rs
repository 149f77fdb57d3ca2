//! Settling land that nobody owns.

use serde::{Deserialize, Serialize};

use super::economy::{check_funds, pay, predict_payment};
use super::relations::exists;
use super::state::faction;
use super::territory::change_owner;
use super::{Holding, Map, Nation, Objection, ProvinceId};
use crate::{Command, Component, Decimal, Issuer, Prediction, Row, Tick, View, World};

/// The land that a nation is settling. A nation that is settling none lacks this component.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(Nation)]
#[know(public)]
#[non_exhaustive]
pub struct Colony {
    /// The land.
    pub province: ProvinceId,
    /// When the land becomes the nation's, unless somebody owns it by then.
    pub settled: Tick,
}

/// Sends settlers to unowned land, which takes two years. A nation has one [`Colony`] at a time.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colonise {
    /// The land. It must touch the issuer's, or a sea that does.
    pub province: ProvinceId,
}

impl Colonise {
    /// How long settling takes.
    pub const DAYS: u32 = 730;
    /// What a colony costs.
    pub const PRICE: Decimal = Decimal::from_int(40);
}

pub(super) fn is_free(view: &View<'_>, province: ProvinceId) -> bool {
    let unfit = Holding::SEA | Holding::IMPASSABLE;
    view.get::<Holding>(province).is_some_and(|it| it.owner.is_none() && it.flags & unfit == 0)
}

/// The provinces across a border or across one sea province. Nearness is symmetric.
pub(super) fn near<'a>(view: &View<'a>, from: ProvinceId) -> impl Iterator<Item = ProvinceId> {
    let map = view.content::<Map>();
    let is_sea = |&it: &_| view.get::<Holding>(it).is_some_and(|it| it.flags & Holding::SEA != 0);
    let overseas = map.neighbours(from).filter(is_sea).flat_map(|sea| map.neighbours(sea));
    map.neighbours(from).chain(overseas)
}

impl Command for Colonise {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        let own = view.faction();
        Objection::NotFreeLand.unless(is_free(view, self.province))?;
        let is_own = |it| view.get::<Holding>(it).is_some_and(|it| it.owner == Some(own));
        Objection::TooFar.unless(near(view, self.province).any(is_own))?;
        Objection::Colonising.unless(view.get::<Colony>(Nation::of(own)).is_none())?;
        check_funds(view, Self::PRICE)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        pay(world, issuer.faction(), Self::PRICE);
        let settled = world.now().in_days(Colonise::DAYS);
        world.insert(Nation::of(issuer.faction()), Colony { province: self.province, settled });
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let (own, settled) =
            (prediction.view().faction(), prediction.view().now().in_days(Colonise::DAYS));
        predict_payment(prediction, Self::PRICE);
        prediction.insert(Nation::of(own), &Colony { province: self.province, settled });
    }
}

pub(super) fn settle(row: &mut Row<'_, Nation>, &Colony { province, settled }: &Colony) {
    let Some(id) = row.id().public().filter(|_| row.now().tick() >= settled) else { return };
    row.write(move |world| {
        world.remove::<Colony>(id);
        let nation = faction(id);
        let is_free = world.get::<Holding>(province).is_some_and(|it| it.owner.is_none());
        if is_free && exists(world, nation) {
            change_owner(world, province, Some(nation));
        }
    });
}
