//! What is drawn on the map: the provinces' state, and the armies.

use serde::Serialize;

use super::window::{Knowledge, Outlook, Window, id_of};
use crate::strategy::{Activity, Army, Holding, March, ProvinceId, Unit};
use crate::{Faction, Known};

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Land {
    province: usize,
    owner: Option<usize>,
    controller: Option<usize>,
    development: u8,
    is_capital: bool,
    is_seen: bool,
    /// The tick of its memory, while it is not seen.
    remembered: Option<u32>,
}

impl Land {
    fn of(window: &Window<'_>, id: ProvinceId) -> Self {
        let (province, knowledge) = (id.index(), window.knowledge(id));
        let remembered =
            if let Knowledge::Remembered(tick) = knowledge { Some(tick.0) } else { None };
        let is_seen = knowledge == Knowledge::Seen;
        let bare = Self { province, is_seen, remembered, ..Self::default() };
        if let Outlook::Files = window.outlook {
            let it = &window.scenario().provinces[province];
            let development = (it.base_tax + it.base_production + it.base_manpower).ceil();
            let development = development.clamp(0, 255) as u8;
            let capital = it.owner.and_then(|owner| window.scenario().nations[owner].capital);
            let is_capital = capital == Some(province);
            return Self {
                owner: it.owner,
                controller: it.controller,
                development,
                is_capital,
                ..bare
            };
        }
        window.latest::<Holding>(id).map_or(bare, |it| Self {
            owner: it.owner.map(Faction::index),
            controller: it.controller.map(Faction::index),
            development: it.development,
            is_capital: it.flags & Holding::CAPITAL != 0,
            ..bare
        })
    }
}

/// Every province with the revision in which it last changed, so that any number of pages can each be
/// sent what is new to it.
#[derive(Default)]
pub(super) struct Lands {
    all: Vec<(Land, u64)>,
    revision: u64,
    /// The provinces to look at again; `None` for all of them.
    stale: Option<std::collections::BTreeSet<u32>>,
}

impl Lands {
    pub fn touch(&mut self, provinces: impl Iterator<Item = u32>) {
        if let Some(stale) = &mut self.stale {
            stale.extend(provinces);
        }
    }

    pub fn touch_all(&mut self) {
        self.stale = None;
    }

    pub fn refresh(&mut self, window: &Window<'_>) {
        let count = window.map().provinces().len();
        self.all.resize(count, Default::default());
        self.revision += 1;
        let stale = self.stale.replace(Default::default());
        for index in stale.unwrap_or_else(|| (0..count as u32).collect()) {
            let (land, held) =
                (Land::of(window, ProvinceId::new(index)), &mut self.all[index as usize]);
            if held.0 != land || held.1 == 0 {
                *held = (land, self.revision);
            }
        }
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn since(&self, revision: u64) -> Vec<Land> {
        self.all.iter().filter(|it| it.1 > revision).map(|it| it.0).collect()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Marker {
    id: u64,
    owner: usize,
    province: usize,
    /// The fewest men that it may have, and the most.
    men: [u32; 2],
    is_seen: bool,
    is_fighting: bool,
    is_besieging: bool,
    morale: Option<u8>,
    route: Vec<usize>,
    /// About when it set out for the first of its route, and when it will be there.
    leg: Option<[u32; 2]>,
}

pub(super) fn armies(window: &Window<'_>) -> Vec<Marker> {
    let marker = |unit: &Known<'_, Unit>| {
        let (army, march) = (unit.latest::<Army>()?, unit.get::<March>());
        let leg = march.as_ref().filter(|_| army.activity == Activity::Marching).and_then(|it| {
            let days = window.map().days_between(army.location, *it.route.first()?)?;
            let ticks = unit.view().now().calendar().ticks_in(days);
            Some([it.arrives.0.saturating_sub(ticks), it.arrives.0])
        });
        Some(Marker {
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
    window.armies().iter().filter_map(marker).collect()
}
