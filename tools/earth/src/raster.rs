//! The grid of pixels: the whole globe, with equal steps of longitude and latitude.

use std::collections::BTreeMap;

use crate::shapefile::{Feature, KILOMETRES_PER_DEGREE, Point, cosine, crossing};

pub const WIDTH: usize = 5632;
pub const HEIGHT: usize = WIDTH / 2;
pub const EMPTY: u32 = u32::MAX;
const PIXELS_PER_DEGREE: f64 = WIDTH as f64 / 360.0;

/// The length in pixel edges of the border between each pair of labels, the lower label first.
pub type Borders = BTreeMap<(usize, usize), usize>;

/// A label, or `EMPTY`, for each pixel.
pub struct Raster(pub Vec<u32>);

impl Raster {
    pub fn empty() -> Self {
        Self(vec![EMPTY; WIDTH * HEIGHT])
    }

    /// Paints each feature with its label, smaller ones over larger.
    pub fn of<'a>(features: impl Iterator<Item = (usize, &'a Feature)>) -> Self {
        let mut sized: Vec<_> =
            features.map(|(i, shape)| (shape.square_kilometres(), i, shape)).collect();
        sized.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut raster = Self::empty();
        for (_, label, feature) in sized {
            covered(feature).for_each(|pixel| raster.0[pixel] = label as u32);
        }
        raster
    }

    pub fn get(&self, pixel: usize) -> Option<usize> {
        (self.0[pixel] != EMPTY).then_some(self.0[pixel] as usize)
    }

    /// Every pixel that has a label, with that label.
    pub fn labelled(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.0.len()).filter_map(|pixel| Some((pixel, self.get(pixel)?)))
    }

    pub fn borders(&self) -> Borders {
        let mut borders = Borders::new();
        for (pixel, label) in self.labelled() {
            let others = beside(pixel).into_iter().filter_map(|next| self.get(next));
            for other in others.filter(|&other| other > label) {
                *borders.entry((label, other)).or_default() += 1;
            }
        }
        borders
    }

    /// Spreads labels outward, a pixel at a time, over the empty pixels that are `open`.
    pub fn flood(&mut self, open: impl Fn(usize) -> bool) {
        let mut gaps: Vec<usize> =
            (0..self.0.len()).filter(|&p| self.0[p] == EMPTY && open(p)).collect();
        while !gaps.is_empty() {
            let offer =
                |&pixel: &usize| Some((pixel, beside(pixel).iter().find_map(|&p| self.get(p))?));
            let filled: Vec<_> = gaps.iter().filter_map(offer).collect();
            filled.iter().for_each(|&(pixel, label)| self.0[pixel] = label as u32);
            gaps = filled.iter().flat_map(|&(pixel, _)| beside(pixel)).collect();
            gaps.retain(|&pixel| self.0[pixel] == EMPTY && open(pixel));
            gaps.sort_unstable();
            gaps.dedup();
        }
    }
}

/// The four pixels that share an edge with this one. At a pole, one of them is itself.
pub fn beside(pixel: usize) -> [usize; 4] {
    [offset(pixel, -1, 0), offset(pixel, 1, 0), offset(pixel, 0, -1), offset(pixel, 0, 1)]
}

/// East joins west, and the poles stop movement.
pub fn offset(pixel: usize, east: isize, south: isize) -> usize {
    let x = (pixel % WIDTH + WIDTH).saturating_add_signed(east) % WIDTH;
    (pixel / WIDTH).saturating_add_signed(south).min(HEIGHT - 1) * WIDTH + x
}

fn project([longitude, latitude]: Point) -> Point {
    [(longitude + 180.0) * PIXELS_PER_DEGREE, (90.0 - latitude) * PIXELS_PER_DEGREE]
}

pub fn pixel_at(point: Point) -> usize {
    let [x, y] = project(point);
    (y as usize).min(HEIGHT - 1) * WIDTH + (x as usize).min(WIDTH - 1)
}

pub fn point_at(pixel: usize) -> Point {
    let [x, y] = [pixel % WIDTH, pixel / WIDTH].map(|n| (n as f64 + 0.5) / PIXELS_PER_DEGREE);
    [x - 180.0, 90.0 - y]
}

/// The square kilometres of a pixel in each row.
pub fn pixel_areas() -> Vec<f64> {
    let side = KILOMETRES_PER_DEGREE / PIXELS_PER_DEGREE;
    (0..HEIGHT).map(|row| side * side * cosine(point_at(row * WIDTH)[1])).collect()
}

/// The pixels whose centres are inside a feature.
pub fn covered(feature: &Feature) -> impl Iterator<Item = usize> + use<> {
    let first_centre_from = |edge: f64, limit: usize| ((edge - 0.5).ceil() as usize).min(limit);
    let mut crossings = Vec::new();
    for (a, b) in feature.edges() {
        // The same way round for both polygons that share the edge, so that rounding leaves no gap.
        let [top, bottom] = if a[1] > b[1] { [a, b] } else { [b, a] }.map(project);
        for row in first_centre_from(top[1], HEIGHT)..first_centre_from(bottom[1], HEIGHT) {
            let x = crossing(top, bottom, row as f64 + 0.5);
            crossings.push(row * WIDTH + first_centre_from(x, WIDTH));
        }
    }
    crossings.sort_unstable();
    (0..crossings.len() / 2).flat_map(move |span| crossings[2 * span]..crossings[2 * span + 1])
}
