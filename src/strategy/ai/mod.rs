//! The AI: a function of one nation's view, which acts only through commands.

mod colonisation;
mod diplomacy;
mod intelligence;
mod investment;
mod landings;
mod marching;
mod recruitment;

use std::collections::{BTreeMap, BTreeSet};

use super::{Army, ArmyView, Diplomacy, Holding, HoldingView, Nation, Province, ProvinceId, Unit};
use crate::script::Reader;
use crate::{Faction, Handle, Orders, Pooled, PublicId, Tick, View, field};

pub(super) const DAYS_PER_TURN: u32 = 10;

/// What every part of the AI needs to know of its own nation.
struct NationState<'a> {
    view: View<'a>,
    /// It lends collections that the view would copy.
    reader: Reader<'a>,
    allies: &'a BTreeSet<Faction>,
    wars: &'a BTreeMap<Faction, Tick>,
    provinces: Pooled<Vec<(ProvinceId, HoldingView)>>,
    armies: Pooled<Vec<(Handle<Unit>, ArmyView)>>,
}

impl<'a> NationState<'a> {
    /// `None` if the nation has no land.
    fn of(view: View<'a>) -> Option<Self> {
        let (reader, nation) = (Reader::from(view), Nation::of(view.faction()));
        reader.get(nation, field!(Diplomacy.exists)).filter(|&&it| it)?;
        let provinces = (view.owned::<Province>())
            .filter_map(|it| Some((ProvinceId::new(it.handle().number()), it.get::<Holding>()?)));
        let armies = view.owned::<Unit>().filter_map(|it| Some((it.handle(), it.get::<Army>()?)));
        Some(Self {
            view,
            reader,
            allies: reader.get(nation, field!(Diplomacy.allies))?,
            wars: reader.get(nation, field!(Diplomacy.wars))?,
            provinces: provinces.collect(),
            armies: armies.collect(),
        })
    }

    fn nation(&self) -> PublicId<Nation> {
        Nation::of(self.view.faction())
    }

    fn controller(&self, province: ProvinceId) -> Option<Faction> {
        self.view.get::<Holding>(province)?.controller
    }
}

pub(super) fn play(view: &View<'_>, orders: &mut Orders<'_>) {
    let Some(state) = NationState::of(*view) else { return };
    diplomacy::give_orders(&state, orders);
    let disbanded = recruitment::raise_or_disband(&state, orders);
    let scout = intelligence::gather(&state, disbanded, orders);
    marching::give_orders(&state, disbanded.or(scout), orders);
    investment::spend(&state, orders);
    crate::script::play_scripts(view, orders);
}
