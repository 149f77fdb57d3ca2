//! What a loaded scenario holds.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::province_image::ProvinceImage;
use super::{ProvinceMap, ScenarioError};
use crate::script::{Diagnostic, Files, OwnedEntry};
use crate::{Date, Decimal};

/// The world on the first day of a match. Every `usize` in it is an index into
/// [`provinces`](Self::provinces) or [`nations`](Self::nations).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scenario {
    /// The first day.
    pub start: Date,
    /// The provinces, by ascending number.
    pub provinces: Vec<ProvinceSetup>,
    /// The nations, by ascending tag. Some may own nothing.
    pub nations: Vec<NationSetup>,
    /// The kinds of terrain. The first is the default, for land that is given none.
    pub terrains: Vec<Terrain>,
    /// The alliances in force: ascending, each once, with the lower index first.
    pub alliances: Vec<(usize, usize)>,
    /// The wars in progress.
    pub wars: Vec<WarSetup>,
    /// The smallest groups of provinces.
    pub areas: Vec<ProvinceGroup>,
    /// Groups of areas.
    pub regions: Vec<ProvinceGroup>,
    /// Groups of regions.
    pub superregions: Vec<ProvinceGroup>,
    /// The continents.
    pub continents: Vec<ProvinceGroup>,
    /// False if there is no province image, so that only straits join provinces.
    pub has_borders: bool,
    /// The pairs of provinces that only a strait joins: ascending, with the lower index first. There are none without an image.
    pub straits: Vec<[usize; 2]>,
    /// The width and height of the province image, if there is one.
    pub image_size: Option<(u32, u32)>,
    /// A hash of the content that the rules read from each file, by the file's relative name in lower case.
    /// One more entry covers the start date.
    pub digests: BTreeMap<String, [u8; 32]>,
    /// The hashes of the files' raw bytes, by which stored files of format 1 identify the scenario.
    pub(crate) format_1_digests: Vec<[u8; 32]>,
    /// How many files were read as script.
    pub script_files: usize,
    /// The problems that loading skipped, by file and position. All are warnings, unless the scenario was
    /// [loaded leniently](super::ScenarioSource::load_leniently).
    pub diagnostics: Vec<Diagnostic>,
    /// How often each key that the game has no use for occurs in the map, the countries and their wars,
    /// as `map/terrain.txt: supply`.
    pub unused_keys: BTreeMap<String, usize>,
    /// All the files of the scenario and its mods, from which the scripts are loaded.
    pub files: Files,
    pub(super) province_image: Option<ProvinceImage>,
}

impl Scenario {
    /// The most provinces in a scenario.
    pub const MAX_PROVINCES: usize = 1_000_000;
    /// The most nations in a scenario.
    pub const MAX_NATIONS: usize = crate::Faction::LIMIT;
    /// The most kinds of terrain in a scenario.
    pub const MAX_TERRAINS: usize = 255;

    pub(crate) fn empty(start: Date) -> Self {
        Self {
            start,
            provinces: Vec::new(),
            nations: Vec::new(),
            terrains: Vec::new(),
            alliances: Vec::new(),
            wars: Vec::new(),
            areas: Vec::new(),
            regions: Vec::new(),
            superregions: Vec::new(),
            continents: Vec::new(),
            has_borders: false,
            straits: Vec::new(),
            image_size: None,
            digests: BTreeMap::new(),
            format_1_digests: Vec::new(),
            script_files: 0,
            diagnostics: Vec::new(),
            unused_keys: BTreeMap::new(),
            files: Files::default(),
            province_image: None,
        }
    }

    /// The index of the province with this number.
    pub fn province_index(&self, number: u32) -> Option<usize> {
        province_index(&self.provinces, number)
    }

    /// The index of the nation with this tag, in any letter case.
    pub fn nation_index(&self, tag: &str) -> Option<usize> {
        nation_index(&self.nations, tag)
    }

    /// Reads the province image again, since it is too large to keep; `None` if there is none.
    ///
    /// # Errors
    /// If the image cannot be read, or has changed since the scenario was loaded.
    pub fn province_map(&self) -> Result<Option<ProvinceMap>, ScenarioError> {
        self.province_image.as_ref().map(ProvinceImage::reread).transpose()
    }
}

pub(super) fn province_index(provinces: &[ProvinceSetup], number: u32) -> Option<usize> {
    provinces.binary_search_by_key(&number, |province| province.number).ok()
}

pub(super) fn nation_index(nations: &[NationSetup], tag: &str) -> Option<usize> {
    let capitals = || tag.bytes().map(|byte| byte.to_ascii_uppercase());
    nations.binary_search_by(|nation| nation.tag.bytes().cmp(capitals())).ok()
}

/// Whether a province can be entered and owned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ProvinceKind {
    /// Land that nations can hold.
    #[default]
    Land,
    /// Open water.
    Sea,
    /// A lake or wasteland.
    Impassable,
}

/// A province on the first day.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProvinceSetup {
    /// Its number in the scenario's files.
    pub number: u32,
    /// Its name.
    pub name: String,
    /// Its colour in the province image.
    pub colour: [u8; 3],
    /// Land, sea or neither.
    pub kind: ProvinceKind,
    /// An index into [`Scenario::terrains`].
    pub terrain: u8,
    /// The nation that owns it.
    pub owner: Option<usize>,
    /// The nation that holds it: the owner, unless history names another. `None` if unowned.
    pub controller: Option<usize>,
    /// The development that yields taxes.
    pub base_tax: Decimal,
    /// The development that yields goods.
    pub base_production: Decimal,
    /// The development that yields soldiers.
    pub base_manpower: Decimal,
    /// The level of its fort, from 0 for none to 4.
    pub fort: u8,
    /// Its pixel nearest to its middle, from the top left; `None` if it is not drawn.
    pub centre: Option<(u32, u32)>,
    /// How many pixels it covers.
    pub pixels: u32,
    /// The provinces of any kind with which it shares a pixel edge or a strait, ascending.
    /// The east edge of the image touches the west.
    pub neighbours: Vec<usize>,
    /// The armies that start here, as nation and men.
    pub armies: Vec<(usize, u32)>,
    /// The rest of its history up to the first day, which is run as script.
    pub history: Vec<OwnedEntry>,
}

impl ProvinceSetup {
    /// The sum of its base values, rounded up and capped at 255.
    pub fn development(&self) -> u8 {
        (self.base_tax + self.base_production + self.base_manpower).ceil().clamp(0, 255) as u8
    }
}

/// A nation on the first day.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NationSetup {
    /// Its tag, in capitals.
    pub tag: String,
    /// Its name.
    pub name: String,
    /// Its colour on a political map.
    pub colour: [u8; 3],
    /// The usual names of its men and of its women, one to a line.
    pub ruler_names: [Arc<str>; 2],
    /// The capital that its history names, which it does not always own.
    pub capital: Option<usize>,
    /// Its money, if its history gives any.
    pub treasury: Option<Decimal>,
    /// The rest of its history up to the first day, which is run as script.
    pub history: Vec<OwnedEntry>,
    /// Whether no file defines it, and it is kept for a colonial nation.
    pub is_for_colonies: bool,
}

/// A kind of terrain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Terrain {
    /// Its name, in lower case.
    pub name: String,
    /// The factor on the time that crossing it takes; above zero.
    pub movement_cost: Decimal,
    /// The defender's bonus in battle.
    pub defence: i32,
}

/// A war in progress. Neither side is empty, and no nation is on both.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WarSetup {
    /// Its name.
    pub name: String,
    /// The attackers, in the order in which they joined.
    pub attackers: Vec<usize>,
    /// The defenders, in the order in which they joined.
    pub defenders: Vec<usize>,
}

/// An area, region, superregion or continent.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProvinceGroup {
    /// Its name in scripts, in lower case.
    pub name: String,
    /// Its provinces, ascending.
    pub provinces: Vec<usize>,
}
