//! The fixed shape of the world: which provinces touch, and how far apart they are.

use std::sync::Arc;

use bitvec::vec::BitVec;

use super::{ProvinceId, ProvinceKind, ProvinceSetup, Scenario};
use crate::{Decimal, Faction, Fixed};

/// Every march takes this long at least, however small the provinces.
const DAYS_TO_SET_OUT: u32 = 2;
const DAYS_TO_EMBARK: u32 = 10;
const PIXELS_PER_DAY_ON_LAND: u32 = 8;
const PIXELS_PER_DAY_AT_SEA: u32 = 24;

/// The map, which systems and views reach as content.
#[derive(Debug)]
pub struct Map {
    scenario: Arc<Scenario>,
    /// Each province's neighbours, with the days that it takes to reach them, in one flat list.
    borders: Vec<(ProvinceId, u32)>,
    /// The index in `borders` at which each province's neighbours start, and finally the length of `borders`.
    starts: Vec<u32>,
    is_land: BitVec,
    /// By nation, its development on the first day.
    first_development: Vec<u32>,
}

impl Map {
    pub(crate) fn new(scenario: Arc<Scenario>) -> Self {
        let count = scenario.provinces.iter().map(|it| it.neighbours.len()).sum();
        let (mut borders, mut starts) = (Vec::with_capacity(count), vec![0]);
        for from in &scenario.provinces {
            borders.extend(from.neighbours.iter().map(|&to| {
                (ProvinceId::new(to as u32), travel_days(&scenario, from, &scenario.provinces[to]))
            }));
            starts.push(borders.len() as u32);
        }
        let is_land = scenario.provinces.iter().map(|it| it.kind == ProvinceKind::Land).collect();
        let mut first_development = vec![0; scenario.nations.len()];
        for province in &scenario.provinces {
            province
                .owner
                .into_iter()
                .for_each(|it| first_development[it] += u32::from(province.development()));
        }
        Self { scenario, borders, starts, is_land, first_development }
    }

    pub(super) fn first_development(&self, nation: Faction) -> u32 {
        self.first_development.get(nation.index()).copied().unwrap_or(0)
    }

    /// The scenario as it was loaded, with names, colours and groups.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The province with this number in the scenario's files.
    pub fn province(&self, number: u32) -> Option<ProvinceId> {
        self.scenario.province_index(number).map(|index| ProvinceId::new(index as u32))
    }

    /// Every province.
    pub fn provinces(&self) -> impl ExactSizeIterator<Item = ProvinceId> + use<> {
        (0..self.scenario.provinces.len() as u32).map(ProvinceId::new)
    }

    /// The provinces that share a border or a strait with this one.
    #[inline]
    pub fn neighbours(&self, province: ProvinceId) -> impl Iterator<Item = ProvinceId> {
        self.borders(province).iter().map(|&(neighbour, _)| neighbour)
    }

    /// The neighbours that are land which can be owned.
    #[inline]
    pub(super) fn land_beside(&self, province: ProvinceId) -> impl Iterator<Item = ProvinceId> {
        self.neighbours(province).filter(|it| self.is_land[it.index()])
    }

    pub(super) fn is_strait(&self, a: ProvinceId, b: ProvinceId) -> bool {
        self.scenario.straits.binary_search(&[a.min(b).index(), a.max(b).index()]).is_ok()
    }

    /// The days that an army of ordinary speed takes to cross a border, if there is one.
    pub fn days_between(&self, from: ProvinceId, to: ProvinceId) -> Option<u32> {
        self.borders(from).iter().find(|(neighbour, _)| *neighbour == to).map(|&(_, days)| days)
    }

    #[inline]
    pub(super) fn borders(&self, province: ProvinceId) -> &[(ProvinceId, u32)] {
        let ends = self.starts.get(province.index()..).and_then(<[u32]>::first_chunk);
        ends.map_or(&[], |&[start, end]| &self.borders[start as usize..end as usize])
    }

    /// A lower bound on the days of any route between two provinces, which is the heuristic for A*.
    pub(super) fn fewest_days(&self, from: ProvinceId, to: ProvinceId) -> u32 {
        self.pixels_between(from, to) / PIXELS_PER_DAY_AT_SEA
    }

    pub(super) fn pixels_between(&self, from: ProvinceId, to: ProvinceId) -> u32 {
        let [from, to] = [from, to].map(|id| &self.scenario.provinces[id.index()]);
        pixels_between(&self.scenario, from, to)
    }
}

/// The distance between two centres, the shorter way round the world.
fn pixels_between(scenario: &Scenario, from: &ProvinceSetup, to: &ProvinceSetup) -> u32 {
    let (Some(from), Some(to), Some((width, _))) = (from.centre, to.centre, scenario.image_size)
    else {
        return 0;
    };
    let across = from.0.abs_diff(to.0);
    let sides = [across.min(width.saturating_sub(across)), from.1.abs_diff(to.1)];
    let [across, down] = sides.map(|side| Fixed::from(side as i32));
    across.hypot(down).floor() as u32
}

fn travel_days(scenario: &Scenario, from: &ProvinceSetup, to: &ProvinceSetup) -> u32 {
    let pixels = pixels_between(scenario, from, to);
    let travel = match [from, to].map(|end| end.kind == ProvinceKind::Sea) {
        [true, _] => pixels / PIXELS_PER_DAY_AT_SEA,
        [false, true] => pixels / PIXELS_PER_DAY_AT_SEA + DAYS_TO_EMBARK,
        [false, false] => {
            // Land is never quicker than the sea, or `fewest_days` would be wrong.
            let cost = scenario.terrains[usize::from(to.terrain)].movement_cost;
            let cost = cost.clamp(Decimal::percent(50), Decimal::from(100));
            (Decimal::from(pixels) * cost).floor() as u32 / PIXELS_PER_DAY_ON_LAND
        }
    };
    DAYS_TO_SET_OUT + travel
}
