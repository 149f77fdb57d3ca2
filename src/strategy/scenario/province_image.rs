//! The province image, decoded to a province for each pixel.

use std::io::Cursor;
use std::sync::Arc;

use image::buffer::ConvertBuffer;
use image::{DynamicImage, ImageDecoder, ImageReader, RgbImage};
use rayon::prelude::*;

use super::error::{Result, ScenarioError};
use super::files::{read as read_file, record_digest};
use super::map_files::Palette;
use super::report::Report;
use crate::script::File;

const MAX_SIDE: u32 = 32_768;
const MAX_PIXELS: u64 = 1 << 26;
const MAX_FILE_BYTES: usize = 272 << 20;
const BMP_HEADER_SIZES: std::ops::RangeInclusive<u32> = 40..=124;

/// The province at each pixel of a scenario's image.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProvinceMap {
    /// The pixels in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// Each pixel's index into the scenario's provinces, or [`NONE`](Self::NONE), row by row
    /// from the top left.
    pub indexes: Vec<u32>,
}

impl ProvinceMap {
    /// Stands for a pixel whose colour no province has.
    pub const NONE: u32 = u32::MAX;

    /// The index of the province at a pixel.
    pub fn at(&self, x: u32, y: u32) -> Option<usize> {
        let index = *self.indexes.get(y as usize * self.width as usize + x as usize)?;
        (x < self.width && index != Self::NONE).then_some(index as usize)
    }
}

impl std::fmt::Debug for ProvinceMap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ProvinceMap({} x {})", self.width, self.height)
    }
}

/// What is kept of the image, so that it can be read again.
#[derive(Clone)]
pub(super) struct ProvinceImage {
    file: File,
    /// As a list, which takes less than half the room.
    palette: Arc<[([u8; 3], u32)]>,
    digest: blake3::Hash,
}

impl std::fmt::Debug for ProvinceImage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ProvinceImage").field(&self.file.name()).finish()
    }
}

impl ProvinceImage {
    pub fn read(file: &File, palette: Palette, report: &mut Report) -> Result<(Self, ProvinceMap)> {
        let image = decode(&read_file(file, MAX_FILE_BYTES, report)?)
            .map_err(|cause| ScenarioError::invalid(file.name(), cause))?;
        let map = index(&image, &palette);
        let is_undefined = |&&index: &&u32| index == ProvinceMap::NONE;
        let undefined = map.indexes.iter().filter(is_undefined).count();
        if undefined > 0 {
            let first = map.indexes.iter().take_while(|index| !is_undefined(index)).count() as u32;
            let (x, y) = (first % map.width, first / map.width);
            let [red, green, blue] = image.get_pixel(x, y).0;
            let message = format!(
                "{undefined} pixels have a colour that no province has; \
                 the first is {red};{green};{blue} at x {x}, y {y}"
            );
            report.warn_line(file.name(), 1, message);
        }
        // The digest covers the pixels and not the file, since every editor compresses them in its own way.
        let digest =
            blake3::Hasher::new().update(&map.width.to_le_bytes()).update(&image).finalize();
        record_digest(file, digest, report);
        Ok((Self { file: file.clone(), palette: palette.into_iter().collect(), digest }, map))
    }

    pub fn reread(&self) -> Result<ProvinceMap> {
        let palette = self.palette.iter().copied().collect();
        let (now, map) = Self::read(&self.file, palette, &mut Report::default())?;
        if now.digest != self.digest {
            let message = "the image has changed since the scenario was loaded";
            return Err(ScenarioError::invalid(self.file.name(), message));
        }
        Ok(map)
    }
}

fn decode(bytes: &[u8]) -> std::result::Result<RgbImage, String> {
    let unreadable = |cause: &dyn std::error::Error| format!("not a readable BMP or PNG: {cause}");
    // The size is checked first because the decoders' own errors name neither the claimed size nor the limit.
    claimed_size(bytes).map_or(Ok(()), check_size)?;
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format();
    let decoder = reader.map_err(|cause| unreadable(&cause))?.into_decoder();
    let decoder = decoder.map_err(|cause| unreadable(&cause))?;
    // Only the header has been read so far, so a false claim costs nothing.
    check_size(decoder.dimensions())?;
    Ok(match DynamicImage::from_decoder(decoder).map_err(|cause| unreadable(&cause))? {
        // `convert` is generic, so it is optimised even where `image` is not.
        DynamicImage::ImageRgba8(image) => image.convert(),
        DynamicImage::ImageRgb16(image) => image.convert(),
        DynamicImage::ImageRgba16(image) => image.convert(),
        other => other.into_rgb8(),
    })
}

/// The width and height in the header of a PNG, or of any BMP but the oldest kind.
fn claimed_size(bytes: &[u8]) -> Option<(u32, u32)> {
    let field = |at: usize| bytes.get(at..)?.first_chunk().copied();
    if bytes.starts_with(b"\x89PNG") && field(12)? == *b"IHDR" {
        return Some((u32::from_be_bytes(field(16)?), u32::from_be_bytes(field(20)?)));
    }
    // A negative height means that the top row comes first.
    let number = |at| Some(i32::from_le_bytes(field(at)?).unsigned_abs());
    let is_bmp = bytes.starts_with(b"BM") && BMP_HEADER_SIZES.contains(&number(14)?);
    number(18).zip(number(22)).filter(|_| is_bmp)
}

fn check_size((width, height): (u32, u32)) -> std::result::Result<(), String> {
    let pixels = u64::from(width) * u64::from(height);
    if width.max(height) > MAX_SIDE || !(1..=MAX_PIXELS).contains(&pixels) {
        return Err(format!(
            "the image claims {width} x {height} pixels; \
             the limits are {MAX_SIDE} a side and {MAX_PIXELS} in all"
        ));
    }
    Ok(())
}

fn index(image: &RgbImage, palette: &Palette) -> ProvinceMap {
    let (width, height) = image.dimensions();
    let colours = image.as_raw().as_chunks::<3>().0;
    let mut indexes = vec![0; colours.len()];
    let rows = indexes.par_chunks_mut(width as usize).zip(colours.par_chunks(width as usize));
    rows.for_each(|(indexes, colours)| {
        let mut x = 0;
        for run in colours.chunk_by(|a, b| a == b) {
            let index = palette.get(&run[0]).copied().unwrap_or(ProvinceMap::NONE);
            indexes[x..x + run.len()].fill(index);
            x += run.len();
        }
    });
    ProvinceMap { width, height, indexes }
}
