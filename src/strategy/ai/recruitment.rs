//! The AI's recruiting and disbanding, which keep its armies at a size that it can afford.

use super::super::economy::REGIMENT;
use super::super::modifiers::{REGIMENT_COST, UPKEEP};
use super::super::{Activity, Disband, Recruit, Treasury, Unit};
use super::NationState;
use crate::{Decimal, Handle, Orders, Pooled};

/// The AI spreads its men over about this many armies.
const ARMIES_WANTED: i64 = 8;
const LARGEST_ARMY: i64 = 20;

/// Raises or disbands at most one army, and returns the one that it disbands.
pub(super) fn raise_or_disband(
    state: &NationState<'_>,
    orders: &mut Orders<'_>,
) -> Option<Handle<Unit>> {
    let nation = state.view.entity(state.nation())?;
    let finances = nation.get::<Treasury>()?;
    let share_of_income = Decimal::percent(if state.wars.is_empty() { 60 } else { 110 });
    let affordable =
        ((finances.income - finances.upkeep) * share_of_income / nation.modifier(UPKEEP)).floor();
    let men: i64 = state.armies.iter().map(|(_, army)| i64::from(army.men.middle())).sum();

    let resting = state.armies.iter().filter(|(_, army)| army.activity == Activity::Resting);
    let is_in_debt = finances.treasury < Decimal::ZERO && men / i64::from(REGIMENT) > affordable;
    if let Some(&(army, ref smallest)) = resting.min_by_key(|(_, army)| army.men.middle())
        && (is_in_debt || smallest.men.middle() < REGIMENT / 2)
    {
        return orders.give(Disband { army }).then_some(army);
    }

    let usual_size = (affordable / ARMIES_WANTED).clamp(1, LARGEST_ARMY);
    let within_means = (affordable - men / i64::from(REGIMENT))
        .min((finances.treasury / nation.modifier(REGIMENT_COST)).floor())
        .min((finances.manpower / REGIMENT).into());
    if within_means >= usual_size {
        let held = state.provinces.iter().filter(|(_, it)| it.controller == it.owner);
        let &province = orders.dice("muster").pick(&Pooled::from_iter(held.map(|it| it.0)))?;
        orders.give(Recruit { province, regiments: usual_size as u8 });
    }
    None
}
