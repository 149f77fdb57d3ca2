//! The changing part of the map, as the page is sent it: the state of provinces, and the armies.

use serde::Serialize;

use super::perspective::{Knowledge, Perspective, Viewpoint, id_of};
use crate::strategy::{Activity, Army, Holding, March, ProvinceId, Unit};
use crate::{Faction, Known};

#[derive(Clone, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct ProvinceState {
    province: usize,
    owner: Option<usize>,
    controller: Option<usize>,
    development: u8,
    is_capital: bool,
    is_seen: bool,
    /// The tick at which the province was last seen, if it is remembered and out of sight.
    remembered: Option<u32>,
    /// The player's own name for it.
    name: Option<String>,
}

impl ProvinceState {
    fn of(perspective: &Perspective<'_>, id: ProvinceId) -> Self {
        let (province, knowledge) = (id.index(), perspective.knowledge(id));
        let remembered =
            if let Knowledge::Remembered(tick) = knowledge { Some(tick.0) } else { None };
        let is_seen = knowledge == Knowledge::Seen;
        let name = perspective.private_name(id);
        let bare = Self { province, is_seen, remembered, name, ..Self::default() };
        if let Viewpoint::Files = perspective.viewpoint {
            let it = &perspective.scenario().provinces[province];
            let development = it.development();
            let capital = it.owner.and_then(|owner| perspective.scenario().nations[owner].capital);
            let is_capital = capital == Some(province);
            return Self {
                owner: it.owner,
                controller: it.controller,
                development,
                is_capital,
                ..bare
            };
        }
        let Some(it) = perspective.latest::<Holding>(id) else { return bare };
        Self {
            owner: it.owner.map(Faction::index),
            controller: it.controller.map(Faction::index),
            development: it.development,
            is_capital: it.flags & Holding::CAPITAL != 0,
            ..bare
        }
    }
}

/// Every province with the revision in which it last changed, so that any number of pages can each be
/// sent what is new to it.
#[derive(Default)]
pub(super) struct ProvinceStates {
    all: Vec<(ProvinceState, u64)>,
    revision: u64,
    /// The provinces to look at again; `None` for all of them.
    dirty: Option<std::collections::BTreeSet<u32>>,
}

impl ProvinceStates {
    pub fn mark_dirty(&mut self, provinces: impl Iterator<Item = u32>) {
        if let Some(dirty) = &mut self.dirty {
            dirty.extend(provinces);
        }
    }

    pub fn mark_all_dirty(&mut self) {
        self.dirty = None;
    }

    pub fn refresh(&mut self, perspective: &Perspective<'_>) {
        self.refresh_as_of(perspective, self.revision + 1);
    }

    pub fn refresh_as_of(&mut self, perspective: &Perspective<'_>, revision: u64) {
        let count = perspective.map().provinces().len();
        self.all.resize(count, Default::default());
        self.revision = revision;
        let dirty = self.dirty.replace(Default::default());
        for index in dirty.unwrap_or_else(|| (0..count as u32).collect()) {
            let (land, held) = (
                ProvinceState::of(perspective, ProvinceId::new(index)),
                &mut self.all[index as usize],
            );
            if held.0 != land || held.1 == 0 {
                *held = (land, self.revision);
            }
        }
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn since(&self, revision: u64) -> Vec<ProvinceState> {
        self.all.iter().filter(|it| it.1 > revision).map(|it| it.0.clone()).collect()
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub(super) struct ArmyMarker {
    id: u64,
    owner: usize,
    province: usize,
    /// The lowest and highest estimates of the army's size.
    men: [u32; 2],
    is_seen: bool,
    is_fighting: bool,
    is_besieging: bool,
    morale: Option<u8>,
    route: Vec<usize>,
    /// The tick at which the army set out for its next province (an estimate), and the tick of its arrival.
    leg: Option<[u32; 2]>,
}

pub(super) fn armies(perspective: &Perspective<'_>) -> Vec<ArmyMarker> {
    let marker = |unit: &Known<'_, Unit>| {
        let (army, march) = (unit.latest::<Army>()?, unit.get::<March>());
        let leg = march.as_ref().filter(|_| army.activity == Activity::Marching).and_then(|it| {
            let days = perspective.map().days_between(army.location, *it.route.first()?)?;
            let ticks = unit.view().now().calendar().ticks_in(days);
            Some([it.arrives.0.saturating_sub(ticks), it.arrives.0])
        });
        Some(ArmyMarker {
            id: id_of(unit),
            owner: army.owner.index(),
            province: army.location.index(),
            men: [army.men.low(), army.men.high()],
            is_seen: unit.get::<Army>().is_some(),
            is_fighting: army.activity == Activity::Fighting,
            is_besieging: matches!(army.activity, Activity::Besieging { .. }),
            morale: army.morale,
            route: march.iter().flat_map(|it| &it.route).map(|it| it.index()).collect(),
            leg,
        })
    };
    perspective.armies().iter().filter_map(marker).collect()
}
