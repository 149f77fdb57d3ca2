//! Money and men: where they come from, and the armies that they pay for.

use super::modifiers::LOCAL_UPKEEP;
use super::modifiers::{GLOBAL_UNREST, GOODS_SIZE, LOCAL_UNREST, MANPOWER, PRODUCTION, TAX};
use super::modifiers::{RAW_RECRUITS, REGIMENT_COST, TRADE_EFFICIENCY, TRADE_POWER, UPKEEP};
use super::movement::own_army;
use super::religion::dissent;
use super::state::faction;
use super::territory::check_holds;
use super::{Activity, Army, Economy, Holding, Nation, Objection, Province, ProvinceId};
use super::{Faith, StateFaith, Treasury, Unit, Unrest};
use crate::{Command, Decimal, Effect, Faction, Handle, Issuer, Modifiers, Owned, Query, Row};
use crate::{Modifier, Prediction, View, World};

pub(super) const REGIMENT: u32 = 1_000;
/// A province pays its tax, production and trade over this many months.
pub(super) const MONTHS_TO_PAY: i64 = 24;
/// The trade power of the foreign merchants with whom a province's owner shares its goods.
const FOREIGN_TRADE_POWER: Decimal = Decimal::from_int(3);
const LOSS_PER_POINT_OF_UNREST: Decimal = Decimal::percent(2);
/// The men that a point of base manpower keeps in reserve.
const MEN_PER_POINT: i64 = 250;
const MONTHS_TO_REFILL: u32 = 60;
/// A treasury keeps this many months of income, or this much money if that is more.
const MONTHS_KEPT: Decimal = Decimal::from_int(120);
const LEAST_KEPT: Decimal = Decimal::from_int(1_000);
/// The share of any money above that limit that is wasted each month.
const WASTE: Decimal = Decimal::percent(5);

/// What a nation's provinces yield.
#[derive(Clone, Copy, Default)]
pub(super) struct Yield {
    tax: Decimal,
    /// Tax and production, rounded together.
    pub revenue: Decimal,
    trade: Decimal,
    manpower: Decimal,
}

impl Yield {
    /// Counts a province, given the value of each of its factors.
    pub fn add(
        &mut self,
        economy: &Economy,
        value: impl Fn(Modifier<Province>) -> Decimal,
        unrest: Decimal,
    ) {
        let factor = |modifier| value(modifier).max(Decimal::ZERO);
        let calm =
            (Decimal::ONE - unrest * LOSS_PER_POINT_OF_UNREST).clamp(Decimal::ZERO, Decimal::ONE);
        let (goods, power) = (economy.production * factor(GOODS_SIZE), factor(TRADE_POWER));
        self.tax += economy.tax * factor(TAX) * calm;
        self.revenue += (economy.tax * factor(TAX) + goods * factor(PRODUCTION)) * calm;
        self.trade += goods * power / (power + FOREIGN_TRADE_POWER) * calm;
        self.manpower += economy.manpower * factor(MANPOWER) * calm;
    }

    pub fn monthly_income(self, trade_efficiency: Decimal) -> Decimal {
        (self.revenue + self.trade * trade_efficiency.max(Decimal::ZERO))
            / Decimal::from_int(MONTHS_TO_PAY)
    }

    /// What tax, production and trade each yield in a month.
    pub fn monthly_parts(self, trade_efficiency: Decimal) -> [Decimal; 3] {
        let [tax, revenue] =
            [self.tax, self.revenue].map(|it| it / Decimal::from_int(MONTHS_TO_PAY));
        [tax, revenue - tax, self.monthly_income(trade_efficiency) - revenue]
    }

    /// The cap on the nation's manpower. It is at least a regiment, so that even the smallest nation can
    /// raise one.
    pub fn most_manpower(self) -> u32 {
        let men = (self.manpower * Decimal::from_int(MEN_PER_POINT)).floor();
        u32::try_from(men).unwrap_or(u32::MAX).max(REGIMENT)
    }
}

type Land<'a> =
    (&'a Holding, &'a Economy, (Option<&'a Unrest>, Option<&'a Faith>), &'a Modifiers<Province>);

pub(super) fn collect_taxes(
    row: &mut Row<'_, Nation>,
    (finances, official, modifiers): (&mut Treasury, &StateFaith, &Modifiers<Nation>),
    lands: &Owned<'_, Province>,
    provinces: &Query<'_, Land<'_>>,
    forces: &Owned<'_, Unit>,
    armies: &Query<'_, &Army>,
) {
    let Some(nation) = row.id().public().map(faction) else { return };
    let (mut total, mut upkeep) = (Yield::default(), Decimal::ZERO);
    for (holding, economy, (stirred, faith), local) in
        lands.by(nation).filter_map(|id| provinces.get(id))
    {
        if holding.controller == Some(nation) {
            let unrest =
                Unrest::total(stirred, local.get(LOCAL_UNREST), modifiers.get(GLOBAL_UNREST))
                    + dissent(faith.map(|it| it.religion), official.religion);
            total.add(economy, |it| local.get(it), unrest);
            upkeep += local.get(LOCAL_UPKEEP).max(Decimal::ZERO);
        }
    }
    let men: Decimal =
        forces.by(nation).filter_map(|id| armies.get(id)).map(|it| it.men.into()).sum();
    finances.income = total.monthly_income(modifiers.get(TRADE_EFFICIENCY));
    finances.upkeep = upkeep;
    finances.treasury += finances.income - upkeep - men * modifiers.get(UPKEEP) / REGIMENT.into();
    let hoard = finances.treasury - (finances.income * MONTHS_KEPT).max(LEAST_KEPT);
    finances.treasury -= hoard.max(Decimal::ZERO) * WASTE;
    let most = total.most_manpower();
    finances.most_manpower = most;
    finances.manpower = finances.manpower.saturating_add(most / MONTHS_TO_REFILL).min(most);
}

/// The men that a pool of this size regains in a year.
pub(super) fn yearly_recruits(most_manpower: u32) -> Decimal {
    (most_manpower / MONTHS_TO_REFILL * 12).into()
}

pub(super) fn add_manpower(world: &mut World, nation: Faction, men: Decimal) {
    if let Some(finances) = world.get_mut::<Treasury>(Nation::of(nation)) {
        let total = (Decimal::from(finances.manpower) + men).floor();
        finances.manpower = total.clamp(0, u32::MAX.into()) as u32;
    }
}

/// An unpaid army loses a tenth of its men.
pub(super) fn desert(row: &mut Row<'_, Unit>, army: &mut Army, nations: &Query<'_, &Treasury>) {
    if nations.get(Nation::of(army.owner)).is_some_and(|finances| finances.treasury < Decimal::ZERO)
    {
        army.men -= army.men / 10;
        if army.men < super::battles::FEWEST_MEN {
            let id = row.id();
            row.despawn(id);
        }
    }
}

/// Refuses unless the view's faction has this much money.
pub(super) fn check_funds(view: &View<'_>, price: Decimal) -> Result<(), Objection> {
    let finances = view.get::<Treasury>(Nation::of(view.faction()));
    Objection::TooPoor.unless(finances.is_some_and(|finances| finances.treasury >= price))
}

pub(super) fn pay(world: &mut World, nation: Faction, price: Decimal) {
    world.get_mut::<Treasury>(Nation::of(nation)).into_iter().for_each(|it| it.treasury -= price);
}

pub(super) fn predict_payment(prediction: &mut Prediction<'_>, price: Decimal) {
    let nation = Nation::of(prediction.view().faction());
    prediction.edit::<Treasury>(nation, |finances| finances.treasury -= price);
}

/// The value of one of the view's faction's own modifiers.
pub(super) fn own_modifier(view: &View<'_>, modifier: Modifier<Nation>) -> Decimal {
    let nation = view.entity(Nation::of(view.faction()));
    nation.map(|it| it.modifier(modifier)).unwrap_or_default()
}

/// Raises an army, for money and manpower.
#[derive(Command, Clone, Copy, Debug, PartialEq, Eq)]
pub struct Recruit {
    /// The province to raise the army in; the issuer must own and control it.
    pub province: ProvinceId,
    /// The army's size, in thousands of men.
    pub regiments: u8,
}

impl Recruit {
    /// How long a new army has the effect `raw_recruits`.
    pub const DAYS_OF_TRAINING: u32 = 90;
    /// The largest army that one order raises.
    pub const MOST_REGIMENTS: u8 = 100;

    fn men(self) -> u32 {
        u32::from(self.regiments) * REGIMENT
    }

    /// What this would cost the view's faction.
    pub fn price(&self, view: &View<'_>) -> Decimal {
        self.price_at(own_modifier(view, REGIMENT_COST))
    }

    fn price_at(self, regiment_cost: Decimal) -> Decimal {
        regiment_cost.max(Decimal::ZERO) * u32::from(self.regiments).into()
    }
}

impl Command for Recruit {
    type Refusal = Objection;

    fn check(&self, view: &View<'_>) -> Result<(), Objection> {
        Objection::ArmySize.unless((1..=Self::MOST_REGIMENTS).contains(&self.regiments))?;
        check_holds(view, self.province)?;
        let finances =
            view.get::<Treasury>(Nation::of(view.faction())).ok_or(Objection::Landless)?;
        check_funds(view, self.price(view))?;
        Objection::TooFewMen.unless(finances.manpower >= self.men())
    }

    fn apply(&self, world: &mut World, issuer: &Issuer<'_>) {
        let nation = Nation::of(issuer.faction());
        let price =
            self.price_at(world.settled().modifier(nation, REGIMENT_COST).unwrap_or_default());
        let Some(finances) = world.get_mut::<Treasury>(nation) else { return };
        finances.treasury -= price;
        finances.manpower -= self.men();
        let army = issuer.spawn(
            world,
            self.province,
            Army::raise(issuer.faction(), self.province, self.men()),
        );
        let training = Effect::new(RAW_RECRUITS).until(world.now().in_days(Self::DAYS_OF_TRAINING));
        _ = world.add_effect(army, training);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let (own, price) = (prediction.view().faction(), self.price(&prediction.view()));
        predict_payment(prediction, price);
        prediction.edit::<Treasury>(Nation::of(own), |finances| finances.manpower -= self.men());
        let Some(unit) = prediction.spawn::<Unit>() else { return };
        let (army, march) = Army::raise(own, self.province, self.men());
        prediction.insert(unit, &army);
        prediction.insert(unit, &march);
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
        if let Some(finances) =
            world.get_mut::<Treasury>(Nation::of(army.owner)).filter(|_| is_home)
        {
            finances.manpower = finances.manpower.saturating_add(army.men);
        }
        world.despawn(id);
    }

    fn predict(&self, prediction: &mut Prediction<'_>) {
        let view = prediction.view();
        let Some(army) = view.get::<Army>(self.army) else { return };
        if view.get::<Holding>(army.location).is_some_and(|it| it.owner == Some(army.owner)) {
            prediction.edit::<Treasury>(Nation::of(army.owner), |finances| {
                finances.manpower = finances.manpower.saturating_add(army.men.middle());
            });
        }
        prediction.despawn(self.army);
    }
}
