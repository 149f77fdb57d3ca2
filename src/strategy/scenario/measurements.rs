//! Measures a province map: sizes, centres and borders.

use std::collections::HashSet;

use super::{ProvinceMap, ProvinceSetup};

/// The most borders in a map. A real map has about three for each province, but noise would have billions.
pub(super) const MAX_BORDERS: usize = 4_000_000;

pub(super) struct Measurements {
    outlines: Vec<Outline>,
    /// The pairs of provinces that share a pixel edge, ascending.
    pub borders: Vec<[usize; 2]>,
}

/// Pixels of one province, side by side from `left` to `right` inclusive.
#[derive(Clone, Copy)]
struct Run {
    index: u32,
    left: u16,
    right: u16,
}

#[derive(Clone, Default)]
struct Outline {
    pixels: i64,
    /// The x of the province's first run. The map wraps from east to west, so each other run counts on
    /// whichever side of the seam is nearer to this.
    anchor_x: i64,
    doubled_x_sum: i64,
    y_sum: i64,
    /// The squared distance from the middle, and the pixel, of the best centre so far.
    centre: Option<(i64, (u32, u32))>,
}

impl Measurements {
    /// Measures a map. Returns `None` if there are more than `MAX_BORDERS` borders.
    pub fn of(map: &ProvinceMap, provinces: usize) -> Option<Self> {
        let rows: Vec<Vec<Run>> = map.indexes.chunks(map.width as usize).map(runs).collect();
        let borders = borders(&rows)?;
        Some(Self { outlines: outlines(&rows, map.width.into(), provinces), borders })
    }

    pub fn record(&self, provinces: &mut [ProvinceSetup]) {
        for (province, outline) in provinces.iter_mut().zip(&self.outlines) {
            province.pixels = outline.pixels as u32;
            province.centre = outline.centre.map(|(_, pixel)| pixel);
        }
    }
}

/// Makes each pair neighbours, both ways.
pub(super) fn join(provinces: &mut [ProvinceSetup], pairs: &[[usize; 2]]) {
    let mut added = vec![0; provinces.len()];
    pairs.iter().flatten().for_each(|&it| added[it] += 1);
    provinces.iter_mut().zip(added).for_each(|(it, count)| it.neighbours.reserve_exact(count));
    for &[a, b] in pairs {
        provinces[a].neighbours.push(b);
        provinces[b].neighbours.push(a);
    }
    for province in provinces {
        province.neighbours.sort_unstable();
        province.neighbours.dedup();
    }
}

fn runs(row: &[u32]) -> Vec<Run> {
    let mut next = 0;
    let run = |pixels: &[u32]| {
        let left = next;
        next += pixels.len() as u16;
        Run { index: pixels[0], left, right: next - 1 }
    };
    row.chunk_by(|a, b| a == b).map(run).collect()
}

fn borders(rows: &[Vec<Run>]) -> Option<Vec<[usize; 2]>> {
    let mut pairs = HashSet::new();
    for (y, row) in rows.iter().enumerate() {
        let mut touch = |a: Run, b: Run| {
            if a.index != b.index && a.index.max(b.index) != ProvinceMap::NONE {
                pairs.insert([a.index.min(b.index), a.index.max(b.index)]);
            }
        };
        for (&run, &next) in row.iter().zip(row.iter().cycle().skip(1)) {
            touch(run, next);
        }
        let below = rows.get(y + 1).map_or(&[][..], Vec::as_slice);
        let (mut upper, mut lower) = (0, 0);
        while let (Some(&a), Some(&b)) = (row.get(upper), below.get(lower)) {
            touch(a, b);
            upper += usize::from(a.right <= b.right);
            lower += usize::from(b.right <= a.right);
        }
        if pairs.len() > MAX_BORDERS {
            return None;
        }
    }
    let mut pairs: Vec<_> = pairs.into_iter().map(|pair| pair.map(|it| it as usize)).collect();
    pairs.sort_unstable();
    Some(pairs)
}

fn outlines(rows: &[Vec<Run>], width: i64, provinces: usize) -> Vec<Outline> {
    let drawn_runs = || {
        let all = rows.iter().zip(0_i64..).flat_map(|(row, y)| row.iter().map(move |run| (run, y)));
        all.filter(|(run, _)| run.index != ProvinceMap::NONE)
            .map(|(run, y)| (run.index as usize, i64::from(run.left), i64::from(run.right), y))
    };
    let shortest = |distance: i64| (distance + width / 2).rem_euclid(width) - width / 2;
    let mut outlines = vec![Outline::default(); provinces];
    for (index, left, right, y) in drawn_runs() {
        let (outline, middle, length) =
            (&mut outlines[index], (left + right) / 2, right - left + 1);
        if outline.pixels == 0 {
            outline.anchor_x = middle;
        }
        let shift = outline.anchor_x + shortest(middle - outline.anchor_x) - middle;
        outline.pixels += length;
        outline.doubled_x_sum += (left + right + 2 * shift) * length;
        outline.y_sum += y * length;
    }
    for (index, left, right, y) in drawn_runs() {
        let outline = &mut outlines[index];
        let middle_x = outline.doubled_x_sum.div_euclid(2 * outline.pixels).rem_euclid(width);
        let x = middle_x.clamp(left, right);
        let distance = shortest(x - middle_x).pow(2) + (y - outline.y_sum / outline.pixels).pow(2);
        if outline.centre.is_none_or(|(best, _)| distance < best) {
            outline.centre = Some((distance, (x as u32, y as u32)));
        }
    }
    outlines
}
