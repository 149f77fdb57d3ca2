//! What the AI knows of the map, in arrays that are quick to search.

use std::collections::VecDeque;

use fogline::View;
use fogline::radius::Hex;

use crate::map::{Land, Terrain, Tile};

/// A rectangle around the known tiles, with a margin of one hex, so that each has all its neighbours in it.
pub(crate) struct Chart {
    corner: Hex,
    width: usize,
    /// Whether each hex is land, if that is known.
    is_land: Vec<Option<bool>>,
    pub land: Vec<Hex>,
}

impl Chart {
    pub fn of(view: &View<'_>) -> Self {
        let tiles = view.all::<Tile>().filter_map(|it| it.latest::<Land>());
        let tiles = Vec::from_iter(tiles.map(|it| (it.at, it.terrain != Terrain::Water)));
        let [(west, width), (north, height)] = [|at: Hex| at.q, |at: Hex| at.r].map(|axis| {
            let all = || tiles.iter().map(|it| axis(it.0));
            let (least, most) = all().min().zip(all().max()).unwrap_or_default();
            (least - 1, usize::from(most.abs_diff(least)) + 3)
        });
        let land = tiles.iter().filter(|it| it.1).map(|it| it.0).collect();
        let (corner, is_land) = (Hex::new(west, north), vec![None; width * height]);
        let mut chart = Self { corner, width, is_land, land };
        for (at, is_land) in tiles {
            chart.place(at).into_iter().for_each(|it| chart.is_land[it] = Some(is_land));
        }
        chart
    }

    fn place(&self, at: Hex) -> Option<usize> {
        let column = usize::try_from(at.q - self.corner.q).ok().filter(|&it| it < self.width)?;
        let row = usize::try_from(at.r - self.corner.r).ok()?;
        Some(row * self.width + column).filter(|&it| it < self.is_land.len())
    }

    pub fn is_known(&self, at: Hex) -> bool {
        self.place(at).is_some_and(|it| self.is_land[it].is_some())
    }

    pub fn distances_to(&self, goals: impl Iterator<Item = Hex>) -> Distances<'_> {
        let (mut steps, mut open) = (vec![None; self.is_land.len()], VecDeque::new());
        for (at, place) in goals.filter_map(|at| Some((at, self.place(at)?))) {
            steps[place] = Some(0);
            open.push_back((at, 0));
        }
        let has_goal = !open.is_empty();
        while let Some((at, so_far)) = open.pop_front() {
            for next in at.neighbours() {
                let is_new = |&it: &usize| self.is_land[it] == Some(true) && steps[it].is_none();
                if let Some(place) = self.place(next).filter(is_new) {
                    steps[place] = Some(so_far + 1);
                    open.push_back((next, so_far + 1));
                }
            }
        }
        Distances { chart: self, steps, has_goal }
    }
}

/// How many steps each hex of known land is from the nearest of some goals.
pub(crate) struct Distances<'c> {
    chart: &'c Chart,
    steps: Vec<Option<u32>>,
    pub has_goal: bool,
}

impl Distances<'_> {
    /// The first steps towards the nearest goal, if one can be reached.
    pub fn path(&self, from: Hex, steps: u8) -> Option<Vec<Hex>> {
        let distance = |at| self.steps[self.chart.place(at)?];
        let nearer = |&at: &Hex| {
            let wanted = distance(at)?.checked_sub(1)?;
            at.neighbours().into_iter().find(|&it| distance(it) == Some(wanted))
        };
        let path = Vec::from_iter(std::iter::successors(nearer(&from), nearer).take(steps.into()));
        (!path.is_empty()).then_some(path)
    }
}
