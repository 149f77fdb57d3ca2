//! Reads polygons from a `.shp` file, and their attributes from the `.dbf` beside it.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Result;

pub const KILOMETRES_PER_DEGREE: f64 = 111.2;

/// Longitude and latitude, in degrees.
pub type Point = [f64; 2];

pub struct Feature {
    /// Closed outlines: clockwise around land, and the other way around holes.
    pub rings: Vec<Vec<Point>>,
    /// By name in lower case.
    fields: BTreeMap<String, String>,
}

impl Feature {
    pub fn text(&self, field: &str) -> &str {
        self.fields.get(field).map_or("", String::as_str)
    }

    /// The source marks a missing figure with -99, which is read as zero.
    pub fn amount(&self, field: &str) -> f64 {
        self.text(field).parse().map_or(0.0, |amount: f64| amount.max(0.0))
    }

    pub fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        self.rings.iter().flat_map(|ring| ring.windows(2).map(|ends| (ends[0], ends[1])))
    }

    pub fn square_kilometres(&self) -> f64 {
        self.rings.iter().map(|ring| signed_area(ring)).sum::<f64>().abs()
    }

    /// The mean corner of the largest ring.
    pub fn middle(&self) -> Point {
        let largest = self.rings.iter().max_by(|a, b| signed_area(a).total_cmp(&signed_area(b)));
        let ring = largest.map_or(&[][..], Vec::as_slice);
        [0, 1].map(|axis| ring.iter().map(|point| point[axis]).sum::<f64>() / ring.len() as f64)
    }

    pub fn contains(&self, [x, y]: Point) -> bool {
        let crossings = self.edges().filter(|(a, b)| (a[1] > y) != (b[1] > y));
        crossings.filter(|&(a, b)| crossing(a, b, y) < x).count() % 2 == 1
    }
}

/// The first coordinate at which the line through `a` and `b` has `y` as its second.
pub fn crossing(a: Point, b: Point, y: f64) -> f64 {
    a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
}

pub fn cosine(degrees: f64) -> f64 {
    libm::cos(degrees.to_radians())
}

/// Good enough to tell which of several places is nearest.
pub fn squared_distance(a: Point, b: Point) -> f64 {
    let across = ((a[0] - b[0] + 180.0).rem_euclid(360.0) - 180.0) * cosine((a[1] + b[1]) / 2.0);
    across * across + (a[1] - b[1]) * (a[1] - b[1])
}

fn signed_area(ring: &[Point]) -> f64 {
    let height = |point: Point| libm::sin(point[1].to_radians()).to_degrees();
    let strip = |ends: &[Point]| (ends[1][0] - ends[0][0]) * (height(ends[0]) + height(ends[1]));
    ring.windows(2).map(strip).sum::<f64>() / 2.0 * KILOMETRES_PER_DEGREE * KILOMETRES_PER_DEGREE
}

/// Reads the layer whose files have this path and their own extensions.
pub fn read(path: &Path) -> Result<Vec<Feature>> {
    let load = |extension| {
        let path = path.with_extension(extension);
        std::fs::read(&path).map_err(|cause| format!("{}: {cause}", path.display()))
    };
    let (shapes, records) = (polygons(&load("shp")?), records(&load("dbf")?));
    let whole = shapes.zip(records).filter(|(shapes, records)| shapes.len() == records.len());
    let (shapes, records) =
        whole.ok_or_else(|| format!("{}: not a whole layer of polygons", path.display()))?;
    let features = shapes.into_iter().zip(records).map(|(rings, fields)| Feature { rings, fields });
    Ok(features.filter(|feature| !feature.rings.is_empty()).collect())
}

fn bytes_at<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn polygons(file: &[u8]) -> Option<Vec<Vec<Vec<Point>>>> {
    const NO_SHAPE: usize = 0;
    const POLYGON: usize = 5;
    let (mut shapes, mut rest) = (Vec::new(), file.get(100..)?);
    while !rest.is_empty() {
        let length = u32::from_be_bytes(bytes_at(rest, 4)?) as usize * 2;
        let (record, after) = rest.get(8..)?.split_at_checked(length)?;
        rest = after;
        let count = |at| Some(u32::from_le_bytes(bytes_at(record, at)?) as usize);
        let (rings, points) = match count(0)? {
            NO_SHAPE => (0, 0),
            POLYGON => (count(36)?, count(40)?),
            _ => return None,
        };
        let coordinate = |index: usize| {
            let degrees = f64::from_le_bytes(bytes_at(record, 44 + 4 * rings + 8 * index)?);
            (degrees.abs() < 181.0).then_some(degrees)
        };
        let ring = |ring: usize| {
            let end = if ring + 1 == rings { points } else { count(48 + 4 * ring)? };
            let point = |index| Some([coordinate(2 * index)?, coordinate(2 * index + 1)?]);
            (count(44 + 4 * ring)?..end).map(point).collect()
        };
        shapes.push((0..rings).map(ring).collect::<Option<_>>()?);
    }
    Some(shapes)
}

fn records(file: &[u8]) -> Option<Vec<BTreeMap<String, String>>> {
    let text = |bytes| String::from_utf8_lossy(bytes).trim_matches([' ', '\0']).to_owned();
    let count = u32::from_le_bytes(bytes_at(file, 4)?) as usize;
    let header_length = usize::from(u16::from_le_bytes(bytes_at(file, 8)?));
    let record_length = usize::from(u16::from_le_bytes(bytes_at(file, 10)?));
    let columns = file.get(32..header_length)?.as_chunks::<32>().0;
    let record = |index: usize| {
        // Each record begins with a flag for deletion.
        let mut end = header_length + index * record_length + 1;
        let mut fields = BTreeMap::new();
        for column in columns {
            let start = end;
            end += usize::from(column[16]);
            fields.insert(text(&column[..11]).to_lowercase(), text(file.get(start..end)?));
        }
        Some(fields)
    };
    (0..count).map(record).collect()
}
