//! Where a scenario comes from, and the order in which its parts are read.

use std::path::PathBuf;
use std::sync::Arc;

use include_dir::{Dir, include_dir};

use super::error::{Result, ScenarioError};
use super::files::{File, Files};
use super::geography::{self, Members};
use super::layout::{Layout, Palette};
use super::picture::Picture;
use super::report::Report;
use super::survey::{self, MAX_BORDERS, Survey};
use super::{ProvinceSetup, Scenario, diplomacy, nations, provinces, timeline};
use crate::Date;

static EARTH: Dir = include_dir!("$CARGO_MANIFEST_DIR/data/earth");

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
    /// `None` for the built-in Earth.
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

    /// Reads the scenario. Faults that can be read past end up in [`Scenario::diagnostics`].
    pub fn load(&self) -> std::result::Result<Scenario, ScenarioError> {
        if let Some(date) = self.start.filter(|&date| !timeline::exists(date)) {
            return Err(ScenarioError::NoSuchDay(date));
        }
        let files = self.files()?;
        let (mut report, mut image_report) = (Report::default(), Report::default());
        let layout = Layout::read(&files, &mut report)?;
        let (provinces, palette) = layout.provinces(&mut report)?;
        let (image, count) = (layout.image(&mut report), provinces.len());
        let (drawing, scenario) = rayon::join(
            || image.map(|file| Drawing::read(file, palette, count, &mut image_report)).transpose(),
            || self.read_texts(&files, &layout, provinces, &mut report),
        );
        let (drawing, mut scenario) = (drawing?, scenario?);
        report.merge(image_report);
        if let Some(Drawing { picture, size, survey }) = drawing {
            layout.check_size(size, &mut report);
            survey.record(&mut scenario.provinces);
            survey::join(&mut scenario.provinces, &survey.borders);
            scenario.has_borders = true;
            scenario.image_size = Some(size);
            scenario.picture = Some(picture);
        }
        Ok(Scenario {
            content_hash: content_hash(scenario.start, &report),
            diagnostics: report.take_warnings(),
            script_files: report.script_files,
            unused_keys: report.unused_keys,
            ..scenario
        })
    }

    fn files(&self) -> Result<Files> {
        let mut files = Files::default();
        match &self.base {
            Some(folder) => files.add_folder(folder)?,
            None => files.add_embedded(&EARTH),
        }
        self.mods.iter().try_for_each(|folder| files.add_folder(folder))?;
        Ok(files)
    }

    /// The scenario without what its image and the finished report add.
    fn read_texts(
        &self,
        files: &Files,
        layout: &Layout,
        mut provinces: Vec<ProvinceSetup>,
        report: &mut Report,
    ) -> Result<Scenario> {
        let start = timeline::start(files, self.start, report)?;
        let straits = layout.straits(&provinces, report)?;
        survey::join(&mut provinces, &straits);
        geography::mark_wasteland(layout, &mut provinces, report)?;
        let terrains = geography::terrains(layout, &mut provinces, report)?;

        let mut nations = nations::define(files, report)?;
        nations::apply_history(files, start, &mut nations, &provinces, report)?;
        provinces::apply_history(files, start, &mut provinces, &nations, report)?;

        let mut groups = |part, members| geography::groups(layout, part, members, report);
        let continents = groups("continent", Members::Provinces(&provinces))?;
        let areas = groups("area", Members::Provinces(&provinces))?;
        let regions = groups("region", Members::Groups(&areas, "a defined area"))?;
        let superregions = groups("superregion", Members::Groups(&regions, "a defined region"))?;
        Ok(Scenario {
            start,
            alliances: diplomacy::alliances(files, start, &nations, report)?,
            wars: diplomacy::wars(files, start, &nations, report)?,
            provinces,
            nations,
            terrains,
            areas,
            regions,
            superregions,
            continents,
            has_borders: false,
            image_size: None,
            picture: None,
            content_hash: [0; 32],
            script_files: 0,
            diagnostics: Vec::new(),
            unused_keys: Default::default(),
        })
    }
}

/// All that is learnt from the province image.
struct Drawing {
    picture: Picture,
    size: (u32, u32),
    survey: Survey,
}

impl Drawing {
    fn read(file: &File, palette: Palette, provinces: usize, report: &mut Report) -> Result<Self> {
        let (picture, map) = Picture::read(file, Arc::new(palette), report)?;
        let survey = Survey::of(&map, provinces).ok_or_else(|| {
            let message = format!("more than {MAX_BORDERS} pairs of provinces touch");
            ScenarioError::invalid(&file.name, message)
        })?;
        Ok(Self { picture, size: (map.width, map.height), survey })
    }
}

fn content_hash(start: Date, report: &Report) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&start.year.to_le_bytes()).update(&[start.month, start.day]);
    for (name, digest) in &report.digests {
        hasher.update(name.as_bytes()).update(&[0]).update(digest.as_bytes());
    }
    hasher.finalize().into()
}
