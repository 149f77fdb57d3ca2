//! The pixels of a map image, and where they lie on the scenario's province image.

use std::io::Cursor;

use image::{ImageFormat, ImageResult, Rgb, RgbImage, imageops};

use crate::MapRequest;

const USUAL_WIDTH: u32 = 2_048;
const MAX_PIXELS: u64 = 1 << 25;
/// The supersampling factor: the image is drawn in dots, this many to a pixel's side, and shrunk to smooth
/// edges.
pub(super) const DOTS_PER_PIXEL: u32 = 2;

pub(super) type Colour = [u8; 3];

pub(super) struct Canvas {
    dots: RgbImage,
    /// The part of the scenario's image that is shown: left, top, width and height.
    area: [u32; 4],
}

impl Canvas {
    pub fn new((across, down): (u32, u32), request: &MapRequest) -> Result<Self, String> {
        let area @ [left, top, wide, high] = request.crop.unwrap_or([0, 0, across, down]);
        let fits = |start: u32, size, whole| size > 0 && start.saturating_add(size) <= whole;
        if !fits(left, wide, across) || !fits(top, high, down) {
            return Err(format!(
                "the crop {left},{top},{wide},{high} is not a part of the map, which is {across} x {down}"
            ));
        }
        let width = u64::from(request.width.unwrap_or(USUAL_WIDTH).max(1));
        let height = (width * u64::from(high) / u64::from(wide)).max(1);
        if width.saturating_mul(height) > MAX_PIXELS {
            return Err(format!(
                "the picture would be {width} x {height}; the limit is {MAX_PIXELS} pixels"
            ));
        }
        let [width, height] = [width, height].map(|side| side as u32 * DOTS_PER_PIXEL);
        Ok(Self { dots: RgbImage::new(width, height), area })
    }

    /// Colours every dot, given its place and the scenario's pixels under it, to its right and below it.
    pub fn fill(&mut self, colour: impl Fn((u32, u32), [(u32, u32); 3]) -> Colour) {
        let ([left, top, wide, high], (width, height)) = (self.area, self.dots.dimensions());
        let pixels = |start: u32, size: u32, dots: u32| -> Vec<u32> {
            (0..=dots).map(|dot| start + rescale(dot.min(dots - 1), dots, size)).collect()
        };
        let (columns, rows) = (pixels(left, wide, width), pixels(top, high, height));
        for (x, y, dot) in self.dots.enumerate_pixels_mut() {
            let under = |x: u32, y: u32| (columns[x as usize], rows[y as usize]);
            *dot = Rgb(colour((x, y), [under(x, y), under(x + 1, y), under(x, y + 1)]));
        }
    }

    /// The dot over a pixel of the scenario's image, if that is shown.
    pub fn dot_over(&self, (x, y): (u32, u32)) -> Option<(u32, u32)> {
        let ([left, top, wide, high], (width, height)) = (self.area, self.dots.dimensions());
        let (x, y) = (x.checked_sub(left)?, y.checked_sub(top)?);
        (x < wide && y < high).then(|| (rescale(x, wide, width), rescale(y, high, height)))
    }

    /// Paints the dots that are at least `inner` and less than `outer` from a centre.
    pub fn ring(&mut self, (x, y): (u32, u32), [inner, outer]: [u32; 2], colour: Colour) {
        for row in y.saturating_sub(outer)..=y + outer {
            for column in x.saturating_sub(outer)..=x + outer {
                let square = column.abs_diff(x).pow(2) + row.abs_diff(y).pow(2);
                if (inner.pow(2)..outer.pow(2)).contains(&square)
                    && let Some(dot) = self.dots.get_pixel_mut_checked(column, row)
                {
                    *dot = Rgb(colour);
                }
            }
        }
    }

    pub fn into_png(self) -> ImageResult<Vec<u8>> {
        let (width, height) = self.dots.dimensions();
        let picture =
            imageops::thumbnail(&self.dots, width / DOTS_PER_PIXEL, height / DOTS_PER_PIXEL);
        let mut png = Cursor::new(Vec::new());
        picture.write_to(&mut png, ImageFormat::Png)?;
        Ok(png.into_inner())
    }
}

fn rescale(place: u32, from: u32, to: u32) -> u32 {
    (u64::from(place) * u64::from(to) / u64::from(from)) as u32
}
