//! Where a scenario comes from, and the order in which its parts are read.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use include_dir::{Dir, DirEntry, include_dir};

use super::error::{Result, ScenarioError};
use super::geography::{self, Members};
use super::map_files::{MapFiles, Palette};
use super::measurements::{self, MAX_BORDERS, Measurements};
use super::province_image::ProvinceImage;
use super::report::Report;
use super::{ProvinceGroup, ProvinceSetup, Scenario, diplomacy, history, nations, provinces};
use crate::Date;
use crate::script::{File, Files, Severity};

/// The vocabulary and the static modifiers, which lie under every scenario.
static BASE: Dir = include_dir!("$CARGO_MANIFEST_DIR/data/base");
static EARTH: Dir = include_dir!("$CARGO_MANIFEST_DIR/data/earth");

/// The folders of scripts that a scenario is read from.
const FOLDERS: [&str; 6] = [
    "common/bookmarks",
    "common/country_tags",
    "history/countries",
    "history/provinces",
    "history/diplomacy",
    "history/wars",
];

/// A scenario that is yet to be loaded, with its mods and its start date.
///
/// ```
/// use fogline::strategy::ScenarioSource;
///
/// let earth = ScenarioSource::earth().load()?;
/// let france = &earth.nations[earth.nation_index("FRA").unwrap()];
/// assert_eq!(earth.provinces[france.capital.unwrap()].name, "Paris");
/// # Ok::<(), fogline::strategy::ScenarioError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScenarioSource {
    /// The scenario's folder; `None` for the built-in Earth.
    base: Option<PathBuf>,
    mods: Vec<PathBuf>,
    start: Option<Date>,
}

impl ScenarioSource {
    /// The built-in Earth of 2020.
    pub fn earth() -> Self {
        Self { base: None, mods: Vec::new(), start: None }
    }

    /// The scenario in a folder.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self { base: Some(path.into()), mods: Vec::new(), start: None }
    }

    /// Adds a folder whose files replace those of the same name, also in earlier mods.
    #[must_use]
    pub fn with_mod(mut self, path: impl Into<PathBuf>) -> Self {
        self.mods.push(path.into());
        self
    }

    /// Starts on this day instead of the default bookmark's.
    #[must_use]
    pub fn starting(self, date: Date) -> Self {
        Self { start: Some(date), ..self }
    }

    /// Reads the scenario. Problems that can be skipped end up in [`Scenario::diagnostics`].
    ///
    /// # Errors
    /// - [`ScenarioError::Io`] if a file or folder cannot be read.
    /// - [`ScenarioError::Invalid`] if a required file is missing, or a file has an error or exceeds a limit.
    /// - [`ScenarioError::NoSuchDay`] if the start date is not in the calendar.
    pub fn load(&self) -> std::result::Result<Scenario, ScenarioError> {
        let scenario = self.load_leniently()?;
        match scenario.diagnostics.iter().find(|it| it.severity == Severity::Error) {
            Some(error) => Err(ScenarioError::Invalid(error.clone())),
            None => Ok(scenario),
        }
    }

    /// Reads the scenario as [`load`](Self::load) does, but skips a script that cannot be parsed, so as to
    /// find every problem. The scenario is fit to play only if none of its diagnostics is an error.
    ///
    /// # Errors
    /// The errors of [`load`](Self::load), except for a script that cannot be parsed and that loading can do
    /// without.
    pub fn load_leniently(&self) -> std::result::Result<Scenario, ScenarioError> {
        let mut report = Report::default();
        // Report a refused file first, since it is the cause of whatever is then found to be missing.
        self.read(&mut report)
            .map_err(|it| report.errors.into_iter().next().map_or(it, ScenarioError::Invalid))
    }

    fn read(&self, report: &mut Report) -> Result<Scenario> {
        if let Some(date) = self.start.filter(|&date| !history::exists(date)) {
            return Err(ScenarioError::NoSuchDay(date));
        }
        let files = self.files()?;
        let mut image_report = Report::default();
        report.accept(files.replacements().collect());
        let map_files = MapFiles::read(&files, report)?;
        let (provinces, palette) = map_files.provinces(report)?;
        let joins = map_files.adjacencies(&provinces, report)?;
        let (image, count) = (map_files.image(report), provinces.len());
        // The texts are read on this thread. Allocators keep what a thread frees for that thread, and the
        // match can then use the memory again.
        let mut image_data = None;
        let scenario = rayon::in_place_scope(|scope| {
            let read = |file| ImageData::read(file, palette, count, &mut image_report);
            scope.spawn(|_| image_data = image.map(read));
            self.read_texts(&files, &map_files, provinces, report)
        });
        let (image_data, mut scenario) = (image_data.transpose()?, scenario?);
        report.merge(image_report);
        if let Some(ImageData { province_image, size, measurements }) = image_data {
            map_files.check_size(size, report);
            measurements.record(&mut scenario.provinces);
            let ascending = |&[a, b]: &[usize; 2]| [a.min(b), a.max(b)];
            let mut straits = HashSet::<_>::from_iter(joins.straits.iter().map(ascending));
            measurements.borders.iter().for_each(|it| _ = straits.remove(&ascending(it)));
            scenario.straits = straits.into_iter().collect();
            scenario.straits.sort_unstable();
            measurements::join(&mut scenario.provinces, &measurements.borders);
            scenario.has_borders = true;
            scenario.image_size = Some(size);
            scenario.province_image = Some(province_image);
        }
        measurements::join(&mut scenario.provinces, &joins.straits);
        for (from, to) in joins.barriers.into_iter().flat_map(|[a, b]| [(a, b), (b, a)]) {
            scenario.provinces[from].neighbours.retain(|&it| it != to);
        }
        report.accept(files.unread_near(&FOLDERS));
        Ok(Scenario {
            digests: digests(scenario.start, &report.digests),
            format_1_digests: digests(scenario.start, &report.byte_digests).into_values().collect(),
            diagnostics: report.take_warnings(),
            script_files: report.script_files,
            unused_keys: std::mem::take(&mut report.unused_keys),
            files,
            ..scenario
        })
    }

    fn files(&self) -> Result<Files> {
        let mut files = Files::default();
        files.add_texts("the starter game", embedded(&BASE));
        match &self.base {
            Some(folder) => files.add_folder(folder)?,
            None => files.add_texts("the built-in Earth", embedded(&EARTH)),
        }
        self.mods.iter().try_for_each(|folder| files.add_folder(folder))?;
        Ok(files)
    }

    /// The scenario without what its image and the finished report add.
    fn read_texts(
        &self,
        files: &Files,
        map_files: &MapFiles,
        mut provinces: Vec<ProvinceSetup>,
        report: &mut Report,
    ) -> Result<Scenario> {
        let start = history::start(files, self.start, report)?;
        geography::mark_wasteland(map_files, &mut provinces, report)?;
        let terrains = geography::terrains(map_files, &mut provinces, report)?;

        let (mut nations, mut their_report) = (Ok(Vec::new()), Report::default());
        let (histories, groups) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| nations = nations::read(files, start, &provinces, &mut their_report));
            (provinces::read_history(files, report), read_groups(map_files, &provinces, report))
        });
        report.merge(their_report);
        let mut nations = nations?;
        provinces::apply_history((files, histories?), start, &mut provinces, &nations, report)?;
        let [continents, areas, regions, superregions] = groups?;
        Ok(Scenario {
            alliances: diplomacy::relations(files, start, &mut nations, report)?,
            wars: diplomacy::wars(files, start, &nations, report)?,
            provinces,
            nations,
            terrains,
            areas,
            regions,
            superregions,
            continents,
            ..Scenario::empty(start)
        })
    }
}

/// The continents, areas, regions and superregions.
fn read_groups(
    map_files: &MapFiles,
    provinces: &[ProvinceSetup],
    report: &mut Report,
) -> Result<[Vec<ProvinceGroup>; 4]> {
    let mut groups = |part, members| geography::groups(map_files, part, members, report);
    let continents = groups("continent", Members::Provinces(provinces))?;
    let areas = groups("area", Members::Provinces(provinces))?;
    let regions = groups("region", Members::Groups(&areas, "a defined area"))?;
    let superregions = groups("superregion", Members::Groups(&regions, "a defined region"))?;
    Ok([continents, areas, regions, superregions])
}

fn embedded(folder: &Dir<'static>) -> Vec<(String, &'static [u8])> {
    let within = |entry: &'static DirEntry<'static>| match entry {
        DirEntry::Dir(inner) => embedded(inner),
        DirEntry::File(file) => {
            vec![(file.path().to_string_lossy().replace('\\', "/"), file.contents())]
        }
    };
    folder.entries().iter().flat_map(within).collect()
}

/// All that is learnt from the province image.
struct ImageData {
    province_image: ProvinceImage,
    size: (u32, u32),
    measurements: Measurements,
}

impl ImageData {
    fn read(file: &File, palette: Palette, provinces: usize, report: &mut Report) -> Result<Self> {
        let (province_image, map) = ProvinceImage::read(file, palette, report)?;
        let measurements = Measurements::of(&map, provinces).ok_or_else(|| {
            let message = format!("more than {MAX_BORDERS} pairs of provinces touch");
            ScenarioError::invalid(file.name(), message)
        })?;
        Ok(Self { province_image, size: (map.width, map.height), measurements })
    }
}

fn digests(start: Date, files: &BTreeMap<String, blake3::Hash>) -> BTreeMap<String, [u8; 32]> {
    let mut digests = files.clone();
    digests.insert("the start date".into(), blake3::hash(start.to_string().as_bytes()));
    let with_name = |(name, digest): (String, blake3::Hash)| {
        let named = blake3::keyed_hash(digest.as_bytes(), name.as_bytes());
        (name, named.into())
    };
    digests.into_iter().map(with_name).collect()
}
