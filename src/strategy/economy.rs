//! Money and men: where they come from, and the armies that they pay for.

use super::modifiers::{MANPOWER, PRODUCTION, RAW_RECRUITS, REGIMENT_COST, TAX, UPKEEP};
use super::movement::own_army;
use super::territory::holds;
use super::{Activity, Army, Economy, Holding, Nation, Objection, Province, ProvinceId};
use super::{Treasury, Unit};
use crate::{Command, Decimal, Effect, Faction, Handle, Issuer, Modifiers, Owned, Query, Row};
use crate::{View, World};

pub(super) const REGIMENT: u32 = 1_000;
/// A province pays its tax and production over this many months.
const MONTHS_TO_PAY: i64 = 24;
/// The men that a point of base manpower keeps in reserve.
const MEN_A_POINT: i64 = 250;
const MONTHS_TO_REFILL: u32 = 60;
const DAYS_OF_TRAINING: u32 = 90;

/// What a nation's provinces yield.
#[derive(Clone, Copy, Default)]
pub(super) struct Yield {
    revenue: Decimal,
    manpower: Decimal,
}

impl Yield {
    /// Counts a province, given its tax, production and manpower modifiers.
    pub fn add(&mut self, economy: &Economy, [tax, production, manpower]: [Decimal; 3]) {
        self.revenue += (economy.tax * tax + economy.production * production).max(Decimal::ZERO);
        self.manpower += (economy.manpower * manpower).max(Decimal::ZERO);
    }

    pub fn monthly_income(self) -> Decimal {
        self.revenue / Decimal::from_int(MONTHS_TO_PAY)
    }

    /// Even the smallest nation can raise a regiment.
    pub fn most_manpower(self) -> u32 {
        let men = (self.manpower * Decimal::from_int(MEN_A_POINT)).floor();
        u32::try_from(men).unwrap_or(u32::MAX).max(REGIMENT)
    }
}

pub(super) fn collect_taxes(
    row: &mut Row<'_, Nation>,
    (means, modifiers): (&mut Treasury, &Modifiers<Nation>),
    lands: &Owned<'_, Province>,
    provinces: &Query<'_, (&Holding, &Economy, &Modifiers<Province>)>,
    forces: &Owned<'_, Unit>,
    armies: &Query<'_, &Army>,
) {
    let Some(nation) = row.id().public().map(|id| Faction::new(id.index() as u16)) else { return };
    let mut total = Yield::default();
    for (holding, economy, modifiers) in lands.by(nation).filter_map(|id| provinces.get(id)) {
        if holding.controller == Some(nation) {
            total.add(economy, [TAX, PRODUCTION, MANPOWER].map(|it| modifiers.get(it)));
        }
    }
    let men: Decimal =
        forces.by(nation).filter_map(|id| armies.get(id)).map(|it| it.men.into()).sum();
    means.income = total.monthly_income();
    means.treasury += means.income - men * modifiers.get(UPKEEP) / REGIMENT.into();
    let most = total.most_manpower();
    means.manpower = means.manpower.saturating_add(most / MONTHS_TO_REFILL).min(most);
}

/// An unpaid army loses a tenth of its men.
pub(super) fn desert(row: &mut Row<'_, Unit>, army: &mut Army, nations: &Query<'_, &Treasury>) {
    if nations.get(Nation::of(army.owner)).is_some_and(|means| means.treasury < Decimal::ZERO) {
        army.men -= army.men / 10;
        if army.men < super::battles::FEWEST_MEN {
            let id = row.id();
            row.despawn(id);
        }
    }
}

/// Raises an army, for money and manpower.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recruit {
    /// Where; the issuer must own and control it.
    pub province: ProvinceId,
    /// Its size, in thousands of men.
    pub regiments: u8,
}

impl Recruit {
    /// The largest army that one order raises.
    pub const MOST_REGIMENTS: u8 = 100;

    fn men(self) -> u32 {
        u32::from(self.regiments) * REGIMENT
    }

    fn price(self, regiment_cost: Decimal) -> Decimal {
        regiment_cost.max(Decimal::ZERO) * u32::from(self.regiments).into()
    }
}

impl Command for Recruit {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::ArmySize.unless((1..=Self::MOST_REGIMENTS).contains(&self.regiments))?;
        holds(view, self.province)?;
        let nation = view.entity(Nation::of(view.faction())).ok_or(Objection::Landless)?;
        let means = nation.get::<Treasury>().ok_or(Objection::Landless)?;
        Objection::TooPoor
            .unless(means.treasury >= self.price(nation.explain(REGIMENT_COST).value))?;
        Objection::TooFewMen.unless(means.manpower >= self.men())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let nation = Nation::of(issuer.faction());
        let price = self.price(world.modifier(nation, REGIMENT_COST).unwrap_or_default());
        let Some(means) = world.get_mut::<Treasury>(nation) else { return };
        means.treasury -= price;
        means.manpower -= self.men();
        let army = issuer.spawn(
            world,
            self.province,
            Army::raise(issuer.faction(), self.province, self.men()),
        );
        let training = Effect::new(RAW_RECRUITS).until(world.now().in_days(DAYS_OF_TRAINING));
        world.add_effect(army, training).expect("the army was just raised");
    }
}

/// Sends an army home. Its men rejoin the manpower if it stands on its nation's land.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Disband {
    /// The army.
    pub army: Handle<Unit>,
}

impl Command for Disband {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::Fighting.unless(own_army(view, self.army)?.activity != Activity::Fighting)
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let Some(id) = issuer.resolve(world, self.army) else { return };
        let Some(army) = world.get::<Army>(id) else { return };
        let is_home =
            world.get::<Holding>(army.location).is_some_and(|it| it.owner == Some(army.owner));
        if let Some(means) = world.get_mut::<Treasury>(Nation::of(army.owner)).filter(|_| is_home) {
            means.manpower = means.manpower.saturating_add(army.men);
        }
        world.despawn(id);
    }
}
