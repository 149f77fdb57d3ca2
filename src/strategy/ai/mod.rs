//! The AI: a function of one nation's view, which acts only through commands.

mod colonisation;
mod diplomacy;
mod intelligence;
mod investment;
mod landings;
mod marching;
mod recruitment;

use super::{Army, ArmyView, Diplomacy, DiplomacyView, Holding, HoldingView, Nation, Province};
use super::{ProvinceId, Unit};
use crate::{Faction, Handle, Orders, View};

pub(super) const DAYS_PER_TURN: u32 = 10;

/// What every part of the AI needs to know of its own nation.
struct NationState<'a> {
    view: View<'a>,
    diplomacy: DiplomacyView,
    provinces: Vec<(ProvinceId, HoldingView)>,
    armies: Vec<(Handle<Unit>, ArmyView)>,
}

impl NationState<'_> {
    fn controller(&self, province: ProvinceId) -> Option<Faction> {
        self.view.get::<Holding>(province)?.controller
    }
}

pub(super) fn play(view: &View<'_>, orders: &mut Orders<'_>) {
    let own = view.get::<Diplomacy>(Nation::of(view.faction()));
    let Some(diplomacy) = own.filter(|diplomacy| diplomacy.exists) else { return };
    let provinces = (view.owned::<Province>())
        .filter_map(|it| Some((ProvinceId::new(it.handle().number()), it.get::<Holding>()?)));
    let armies = view.owned::<Unit>().filter_map(|it| Some((it.handle(), it.get::<Army>()?)));
    let state = NationState {
        view: *view,
        diplomacy,
        provinces: provinces.collect(),
        armies: armies.collect(),
    };
    diplomacy::give_orders(&state, orders);
    let disbanded = recruitment::raise_or_disband(&state, orders);
    let scout = intelligence::gather(&state, disbanded, orders);
    marching::give_orders(&state, disbanded.or(scout), orders);
    investment::spend(&state, orders);
    crate::script::play_scripts(view, orders);
}
