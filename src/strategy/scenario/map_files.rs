//! Which provinces there are: `default.map`, and the two tables that it names.

use std::collections::{BTreeMap, HashMap};

use super::error::{Result, ScenarioError};
use super::files::script;
use super::report::{Report, excerpt, keyword, refuse};
use super::setup::province_index;
use super::{ProvinceKind, ProvinceSetup, Scenario, table};
use crate::script::{Diagnostic, Document, Severity};
use crate::script::{File, Files};

const DEFAULT_MAP: &str = "map/default.map";

/// The keys of `default.map` that name a file which is read, and the name if the key is absent.
const PARTS: [(&str, &str); 9] = [
    ("definitions", "definition.csv"),
    ("provinces", "provinces.bmp"),
    ("adjacencies", "adjacencies.csv"),
    ("terrain_definition", "terrain.txt"),
    ("climate", "climate.txt"),
    ("area", "area.txt"),
    ("region", "region.txt"),
    ("superregion", "superregion.txt"),
    ("continent", "continent.txt"),
];

pub(super) struct MapFiles<'a> {
    files: &'a Files,
    document: Document,
    /// The path of each of the `PARTS`.
    paths: HashMap<&'static str, String>,
}

impl<'a> MapFiles<'a> {
    pub fn read(files: &'a Files, report: &mut Report) -> Result<Self> {
        let missing = || ScenarioError::invalid(DEFAULT_MAP, "not found; every scenario has one");
        let document = script(files.find(DEFAULT_MAP).ok_or_else(missing)?, report)?;
        let mut paths = HashMap::from(PARTS.map(|(key, name)| (key, format!("map/{name}"))));
        for entry in document.root() {
            let key = keyword(entry);
            if let Some(path) = paths.get_mut(key.as_str()) {
                let Some(name) = report.text(entry) else { continue };
                let climbs = name.split(['/', '\\']).any(|part| part == "..");
                if climbs || name.starts_with(['/', '\\']) || name.contains(':') {
                    let message = format!("`{}` is outside the map folder", excerpt(&name));
                    return Err(refuse(entry, message));
                }
                *path = format!("map/{name}");
                if files.find(path).is_none() && key != "provinces" {
                    report.warn(entry, format!("`{}` is not found", excerpt(path)));
                }
            } else if !matches!(key.as_str(), "sea_starts" | "lakes" | "width" | "height") {
                report.unused(DEFAULT_MAP, entry);
            }
        }
        Ok(Self { files, document, paths })
    }

    fn file(&self, part: &str) -> Option<&'a File> {
        self.files.find(&self.paths[part])
    }

    pub fn script(&self, part: &str, report: &mut Report) -> Result<Option<Document>> {
        self.file(part).map(|file| script(file, report)).transpose()
    }

    /// The province image under its stated name, or else under that name in the other format.
    pub fn image(&self, report: &mut Report) -> Option<&'a File> {
        let path = &self.paths["provinces"];
        let base = path.rsplit_once('.').map_or(path.as_str(), |(base, _)| base);
        let converted = |extension| self.files.find(&format!("{base}.{extension}"));
        let image =
            self.file("provinces").or_else(|| converted("png")).or_else(|| converted("bmp"));
        if image.is_none() {
            let message = "no province image, so there are no borders; only straits join provinces";
            report.warn_line(path, 1, message);
        }
        image
    }

    pub fn check_size(&self, (width, height): (u32, u32), report: &mut Report) {
        for (key, actual) in [("width", width), ("height", height)] {
            if let Some(entry) = self.document.root().get(key)
                && report.parsed(entry, "a number of pixels").is_some_and(|n: u32| n != actual)
            {
                report.warn(entry, format!("the image's {key} is {actual}, which counts"));
            }
        }
    }

    /// The provinces with their numbers, names, colours and kinds, and the index of each colour.
    pub fn provinces(&self, report: &mut Report) -> Result<(Vec<ProvinceSetup>, Palette)> {
        let path = &self.paths["definitions"];
        let missing = || ScenarioError::invalid(path, "not found; it defines the provinces");
        let file = self.file("definitions").ok_or_else(missing)?;
        // By number, the line of each province and its place in the list.
        let (mut defined, mut provinces) = (BTreeMap::new(), Vec::new());
        for row in table::read(file, ["province", "red", "green", "blue"], report)? {
            let [number, channels @ ..] = row.numbers;
            let (Ok(number), [Ok(red), Ok(green), Ok(blue)]) =
                (u32::try_from(number), channels.map(u8::try_from))
            else {
                let message = "a number is negative, or a colour is above 255; the row is ignored";
                report.warn_line(file.name(), row.line, message);
                continue;
            };
            let name = row.label.unwrap_or_else(|| format!("Province {number}"));
            let province =
                ProvinceSetup { number, name, colour: [red, green, blue], ..Default::default() };
            let (line, place) = defined.entry(number).or_insert((row.line, provinces.len()));
            if *place == provinces.len() {
                provinces.push(province);
            } else {
                provinces[*place] = province;
                let line = std::mem::replace(line, row.line);
                let message = format!("province {number} is also on line {line}; this row counts");
                report.warn_line(file.name(), row.line, message);
            }
            if defined.len() > Scenario::MAX_PROVINCES {
                let message = format!("more than {} provinces", Scenario::MAX_PROVINCES);
                let refusal = Diagnostic::new(Severity::Error, file.name(), message);
                return Err(ScenarioError::Invalid(refusal.at(row.line, 1)));
            }
        }
        if defined.is_empty() {
            let message = "no provinces; write each as `number;red;green;blue;name`";
            return Err(ScenarioError::invalid(file.name(), message));
        }
        provinces.sort_unstable_by_key(|it| it.number);
        provinces.shrink_to_fit();
        let lines = Vec::from_iter(defined.into_values().map(|(line, _)| line));
        let palette = palette(&provinces, &lines, file.name(), report);
        for (key, kind) in [("sea_starts", ProvinceKind::Sea), ("lakes", ProvinceKind::Impassable)]
        {
            for list in self.document.root().entries().filter(|entry| entry.has_key(key)) {
                for index in report.province_list(list, &provinces) {
                    provinces[index].kind = kind;
                }
            }
        }
        Ok((provinces, palette))
    }

    pub fn adjacencies(
        &self,
        provinces: &[ProvinceSetup],
        report: &mut Report,
    ) -> Result<Adjacencies> {
        let mut found = Adjacencies::default();
        let Some(file) = self.file("adjacencies") else { return Ok(found) };
        let rows = table::read(file, ["from", "to"], report)?;
        let is_closed = |row: &table::Row<2>| {
            ["impassable", "canal"]
                .map(|it| row.label.as_ref().is_some_and(|sort| sort.eq_ignore_ascii_case(it)))
        };
        // The table's own digest leaves labels out, and these decide where armies can go.
        let closed = Vec::from_iter(rows.iter().flat_map(is_closed).map(u8::from));
        if closed.contains(&1) {
            report.digests.insert(
                format!("the types in {}", file.name().to_lowercase()),
                blake3::hash(&closed),
            );
        }
        for row in rows {
            let ends = row.numbers.map(|number| province_index(provinces, number.try_into().ok()?));
            match (row.numbers, ends) {
                // The customary last row.
                ([-1, -1], _) => {}
                (_, [Some(from), Some(to)]) if from != to => match is_closed(&row) {
                    [true, _] => found.barriers.push([from, to]),
                    // A canal has to be dug, and no rule digs one.
                    [_, true] => {}
                    _ => found.straits.push([from, to]),
                },
                ([from, to], _) => {
                    let message = format!("{from} and {to} are not two defined provinces; ignored");
                    report.warn_line(file.name(), row.line, message);
                }
            }
        }
        Ok(found)
    }
}

/// The pairs of provinces that `adjacencies.csv` joins, and those that it parts even if they touch.
#[derive(Default)]
pub(super) struct Adjacencies {
    pub straits: Vec<[usize; 2]>,
    pub barriers: Vec<[usize; 2]>,
}

/// The index of the province that each colour stands for.
pub(super) type Palette = HashMap<[u8; 3], u32>;

fn palette(provinces: &[ProvinceSetup], lines: &[u32], file: &str, report: &mut Report) -> Palette {
    let mut in_file_order: Vec<usize> = (0..provinces.len()).collect();
    in_file_order.sort_unstable_by_key(|&index| lines[index]);
    let mut palette = Palette::new();
    for index in in_file_order {
        if let Some(earlier) = palette.insert(provinces[index].colour, index as u32) {
            let earlier = provinces[earlier as usize].number;
            let message = format!("province {earlier} has the same colour; this row counts");
            report.warn_line(file, lines[index], message);
        }
    }
    palette
}
