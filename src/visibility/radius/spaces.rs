//! The spaces in which a radius can be measured, and their places.

use std::marker::PhantomData;

use fogline_macros::Field;
use serde::{Deserialize, Serialize};

use crate::ecs::FastMap;
use crate::num::{Decimal, Fixed, scramble};

/// An eye whose radius is more than this many cells is compared with every target, which is then quicker.
const WIDEST: i64 = 48;

/// Where entities are, and how far apart. It is divided into numbered cells, by which eyes and targets find each
/// other. Implement it for a map that wraps, or that has a line of sight.
pub trait Space: Send + Sync + 'static {
    /// A position.
    type Place: Copy + PartialEq + Send + Sync + 'static;

    /// Whether [`cells_within`](Self::cells_within) lists only cells whose every place is within the radius.
    const HAS_EXACT_CELLS: bool = true;

    /// The number of a place's cell.
    fn cell(&self, place: Self::Place) -> u64;

    /// Adds each cell that may have a place within `radius` of `centre`, once, to an empty list. If there are very many
    /// it may return `false` instead.
    fn cells_within(&self, centre: Self::Place, radius: Decimal, cells: &mut Vec<u64>) -> bool;

    /// Whether a place is within `radius` of `centre`. It is asked only where the cells cannot tell.
    fn is_within(&self, centre: Self::Place, radius: Decimal, place: Self::Place) -> bool;
}

fn cell_at(x: i64, y: i64) -> u64 {
    (x as u64) << 32 | u64::from(y as u32)
}

/// A hex in axial coordinates.
#[derive(
    Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Hex {
    /// It grows to the east.
    pub q: i16,
    /// It grows to the south-east.
    pub r: i16,
}

impl Hex {
    /// The hex at these axial coordinates.
    pub const fn new(q: i16, r: i16) -> Self {
        Self { q, r }
    }

    /// The hex in a column and row of a rectangular map, whose odd rows lie half a hex to the east.
    pub const fn from_offset(column: i16, row: i16) -> Self {
        Self::new(column.wrapping_sub(row >> 1), row)
    }

    /// Its column and row; see [`from_offset`](Self::from_offset).
    pub const fn to_offset(self) -> (i16, i16) {
        (self.q.wrapping_add(self.r >> 1), self.r)
    }

    /// The six hexes around it, clockwise from the east.
    pub fn neighbours(self) -> [Self; 6] {
        [(1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1)]
            .map(|(q, r)| Self::new(self.q.wrapping_add(q), self.r.wrapping_add(r)))
    }

    /// Every hex that is at most `steps` away, this one included.
    pub fn within(self, steps: u32) -> impl Iterator<Item = Self> {
        let steps = i64::from(steps.min(i16::MAX as u32));
        (-steps..=steps).flat_map(move |q| {
            let rows = (-steps).max(-q - steps)..=steps.min(steps - q);
            rows.map(move |r| {
                Self::new(self.q.wrapping_add(q as i16), self.r.wrapping_add(r as i16))
            })
        })
    }

    /// The fewest steps to another hex.
    pub fn distance(self, other: Self) -> u32 {
        let [q, r] =
            [(self.q, other.q), (self.r, other.r)].map(|(a, b)| i32::from(a) - i32::from(b));
        q.abs().max(r.abs()).max((q + r).abs()) as u32
    }
}

/// A grid of [`Hex`]es. A radius counts steps.
#[derive(Clone, Copy, Debug)]
pub struct Hexes;

impl Space for Hexes {
    type Place = Hex;

    fn cell(&self, place: Hex) -> u64 {
        cell_at(place.q.into(), place.r.into())
    }

    fn cells_within(&self, centre: Hex, radius: Decimal, cells: &mut Vec<u64>) -> bool {
        let steps = radius.floor();
        if (0..=WIDEST).contains(&steps) {
            centre.within(steps as u32).for_each(|it| cells.push(self.cell(it)));
        }
        steps <= WIDEST
    }

    fn is_within(&self, centre: Hex, radius: Decimal, place: Hex) -> bool {
        i64::from(centre.distance(place)) <= radius.floor()
    }
}

/// A square of a grid.
#[derive(
    Field, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Square {
    /// Its column.
    pub x: i16,
    /// Its row.
    pub y: i16,
}

impl Square {
    /// The square in this column and row.
    pub const fn new(x: i16, y: i16) -> Self {
        Self { x, y }
    }
}

/// A grid of [`Square`]s, by how a radius is measured on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Squares {
    /// In steps that may be diagonal, so that an eye sees a square.
    Chebyshev,
    /// In steps that may not, so that an eye sees a diamond.
    Manhattan,
    /// In a straight line between centres, so that an eye sees a disc.
    Euclidean,
}

impl Squares {
    fn reaches(self, radius: Decimal, x: i64, y: i64) -> bool {
        let square = |it: i64| i128::from(it).pow(2);
        match self {
            Self::Chebyshev => x.abs().max(y.abs()) <= radius.floor(),
            Self::Manhattan => x.abs() + y.abs() <= radius.floor(),
            Self::Euclidean => {
                (square(x) + square(y)) * square(Decimal::ONE.raw()) <= square(radius.raw())
            }
        }
    }
}

impl Space for Squares {
    type Place = Square;

    fn cell(&self, place: Square) -> u64 {
        cell_at(place.x.into(), place.y.into())
    }

    fn cells_within(&self, centre: Square, radius: Decimal, cells: &mut Vec<u64>) -> bool {
        let steps = radius.floor();
        for x in (-steps..=steps).take_while(|_| steps <= WIDEST) {
            let rows = (-steps..=steps).filter(|&y| self.reaches(radius, x, y));
            cells.extend(rows.map(|y| cell_at(i64::from(centre.x) + x, i64::from(centre.y) + y)));
        }
        steps <= WIDEST
    }

    fn is_within(&self, centre: Square, radius: Decimal, place: Square) -> bool {
        let between = |a: i16, b: i16| i64::from(a) - i64::from(b);
        self.reaches(radius, between(centre.x, place.x), between(centre.y, place.y))
    }
}

/// Free positions, as `[x, y]`. A radius is a straight line.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    cell_size: i128,
}

impl Plane {
    /// A plane whose cells have sides of this length. Any length gives the same sight, and the usual radius is quickest.
    pub fn new(cell_size: Fixed) -> Self {
        Self { cell_size: i128::from(cell_size.raw()).max(1) }
    }

    fn line_of(&self, coordinate: i128) -> i64 {
        coordinate.div_euclid(self.cell_size) as i64
    }
}

/// A radius in a [`Fixed`]'s smallest steps, rounded down.
fn in_steps(radius: Decimal) -> i128 {
    i128::from(radius.raw()) * i128::from(Fixed::ONE.raw()) / i128::from(Decimal::ONE.raw())
}

impl Space for Plane {
    type Place = [Fixed; 2];

    const HAS_EXACT_CELLS: bool = false;

    fn cell(&self, place: [Fixed; 2]) -> u64 {
        let [x, y] = place.map(|it| self.line_of(it.raw().into()));
        cell_at(x, y)
    }

    fn cells_within(&self, centre: [Fixed; 2], radius: Decimal, cells: &mut Vec<u64>) -> bool {
        let radius = in_steps(radius);
        let is_narrow = radius / self.cell_size < i128::from(WIDEST / 4);
        let [columns, rows] = centre
            .map(|it| i128::from(it.raw()))
            .map(|it| self.line_of(it - radius)..=self.line_of(it + radius));
        for x in columns.take_while(|_| is_narrow) {
            cells.extend(rows.clone().map(|y| cell_at(x, y)));
        }
        is_narrow
    }

    fn is_within(&self, centre: [Fixed; 2], radius: Decimal, place: [Fixed; 2]) -> bool {
        let square = |it: u128| it.saturating_mul(it);
        let [x, y] = [0, 1].map(|it| square(centre[it].raw().abs_diff(place[it].raw()).into()));
        x.saturating_add(y) <= square(in_steps(radius).unsigned_abs())
    }
}

/// Places that are joined by edges, such as provinces or star systems. A radius counts edges.
pub struct Graph<P> {
    /// By the scrambled cell, since a table picks a bucket by the low bits.
    neighbours: FastMap<u64, Vec<u64>>,
    place: PhantomData<fn(P)>,
}

impl<P: Into<u64>> Graph<P> {
    /// A graph of ids or numbers. Sight follows each edge both ways.
    pub fn new(edges: impl IntoIterator<Item = (P, P)>) -> Self {
        let mut neighbours = FastMap::<u64, Vec<u64>>::default();
        for (one, other) in edges.into_iter().map(|(one, other)| (one.into(), other.into())) {
            neighbours.entry(scramble(one)).or_default().push(other);
            neighbours.entry(scramble(other)).or_default().push(one);
        }
        Self { neighbours, place: PhantomData }
    }
}

impl<P: Into<u64> + Copy + PartialEq + Send + Sync + 'static> Space for Graph<P> {
    type Place = P;

    fn cell(&self, place: P) -> u64 {
        place.into()
    }

    fn cells_within(&self, centre: P, radius: Decimal, cells: &mut Vec<u64>) -> bool {
        let mut found = crate::ecs::Pooled::<FastMap<u64, ()>>::default();
        found.clear();
        found.insert(scramble(*cells.push_mut(centre.into())), ());
        let (mut edge, mut steps) = (0..1, radius.floor());
        while steps > 0 && !edge.is_empty() {
            for index in edge.clone() {
                let around = self.neighbours.get(&scramble(cells[index])).into_iter().flatten();
                cells.extend(around.filter(|&&it| found.insert(scramble(it), ()).is_none()));
            }
            (edge, steps) = (edge.end..cells.len(), steps - 1);
        }
        true
    }

    fn is_within(&self, centre: P, radius: Decimal, place: P) -> bool {
        let mut cells = Vec::new();
        self.cells_within(centre, radius, &mut cells) && cells.contains(&place.into())
    }
}
