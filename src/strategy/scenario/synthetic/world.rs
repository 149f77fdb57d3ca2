//! Makes up the map, the nations and their wars.

use std::collections::VecDeque;

use super::super::measurements::{self, Measurements};
use super::super::{ProvinceMap, ProvinceSetup};
use super::Synthetic;
use crate::{Decimal, Seed, Tick};

/// The height and the least width of a province, in pixels.
const BRICK: usize = 8;

/// Name, movement cost and defence.
pub(super) const TERRAINS: [(&str, &str, i32); 4] =
    [("plains", "1", 0), ("forest", "1.25", 1), ("hills", "1.4", 1), ("mountain", "1.75", 2)];

pub(super) struct World {
    pub map: ProvinceMap,
    pub provinces: Vec<ProvinceSetup>,
    /// The provinces of each nation, its capital first.
    pub realms: Vec<Vec<usize>>,
    /// Attacker and defender.
    pub wars: Vec<(usize, usize)>,
}

impl World {
    pub fn new(plan: &Synthetic) -> Self {
        let seed = Seed::from(plan.seed);
        let map = brick_wall(plan.provinces, seed);
        let mut provinces: Vec<_> =
            (0..plan.provinces).map(|index| province(index, seed)).collect();
        let measurements =
            Measurements::of(&map, plan.provinces).expect("a brick has only a few neighbours");
        measurements::join(&mut provinces, &measurements.borders);
        let realms = grow_realms(&mut provinces, plan.nations, seed);
        for unit in 0..plan.units {
            let nation = unit % plan.nations;
            let realm = &realms[nation];
            provinces[realm[unit / plan.nations % realm.len()]].armies.push((nation, 1000));
        }
        let wars = wars(&provinces, &realms);
        Self { map, provinces, realms, wars }
    }
}

/// The colour for an index. The factor is odd and large, so colours are distinct and consecutive ones far
/// apart.
pub(super) fn colour(index: usize) -> [u8; 3] {
    let [_, channels @ ..] = (index as u32 + 1).wrapping_mul(0x9E_3779).to_be_bytes();
    channels
}

fn province(index: usize, seed: Seed) -> ProvinceSetup {
    let mut dice = seed.dice(Tick(0), "province", index as u64);
    ProvinceSetup {
        number: index as u32 + 1,
        colour: colour(index),
        // Half of all land is the first terrain.
        terrain: dice.roll(-2..=TERRAINS.len() as i32 - 1).max(0) as u8,
        base_tax: Decimal::from(dice.roll(1..=8)),
        base_production: Decimal::from(dice.roll(1..=8)),
        base_manpower: Decimal::from(dice.roll(1..=6)),
        ..Default::default()
    }
}

/// Rows of provinces, each row shifted, so that most have six neighbours as on a real map.
fn brick_wall(provinces: usize, seed: Seed) -> ProvinceMap {
    let rows = (provinces / 2).isqrt().max(1);
    let width = provinces.div_ceil(rows) * BRICK;
    let mut indexes = Vec::with_capacity(width * rows * BRICK);
    for row in 0..rows {
        let (first, end) = (provinces * row / rows, provinces * (row + 1) / rows);
        let shift = seed.dice(Tick(0), "row", row as u64).below(BRICK as u64) as usize;
        let line = (0..width).map(|x| (first + (x + shift) % width * (end - first) / width) as u32);
        indexes.extend(line.cycle().take(width * BRICK));
    }
    ProvinceMap { width: width as u32, height: (rows * BRICK) as u32, indexes }
}

/// Spreads every nation outward from a capital at the same pace, which keeps it in one piece.
fn grow_realms(provinces: &mut [ProvinceSetup], nations: usize, seed: Seed) -> Vec<Vec<usize>> {
    let mut shuffled: Vec<usize> = (0..provinces.len()).collect();
    shuffled.sort_by_cached_key(|&index| seed.dice(Tick(0), "capital", index as u64).bits());
    let mut claims: VecDeque<(usize, usize)> = shuffled.into_iter().zip(0..nations).collect();
    let mut realms = vec![Vec::new(); nations];
    while let Some((index, nation)) = claims.pop_front() {
        let province = &mut provinces[index];
        if province.owner.is_none() {
            province.owner = Some(nation);
            province.fort = realms[nation].is_empty().into();
            realms[nation].push(index);
            claims.extend(province.neighbours.iter().map(|&next| (next, nation)));
        }
    }
    realms
}

/// Gives every nation a war with a neighbour, if possible one that has no other.
fn wars(provinces: &[ProvinceSetup], realms: &[Vec<usize>]) -> Vec<(usize, usize)> {
    let (mut wars, mut is_at_war) = (Vec::new(), vec![false; realms.len()]);
    for (nation, realm) in realms.iter().enumerate() {
        let around = realm.iter().flat_map(|&index| &provinces[index].neighbours);
        let rivals = around.filter_map(|&next| provinces[next].owner).filter(|&o| o != nation);
        if let Some(rival) = rivals.min_by_key(|&rival| is_at_war[rival])
            && !is_at_war[nation]
        {
            (is_at_war[nation], is_at_war[rival]) = (true, true);
            wars.push((nation, rival));
        }
    }
    wars
}
