//! A small scenario that tests change a file at a time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use fogline::strategy::{Scenario, ScenarioSource};
use image::{Rgb, RgbImage};
use tempfile::TempDir;

pub const DEFINITIONS: &str =
    "province;red;green;blue;x;x\n1;1;0;0;Köln;x\n2;2;0;0;Two;x\n3;3;0;0;Three;x\n4;4;0;0;Four;x\n";

pub struct Folder(TempDir);

impl Folder {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Four provinces side by side and three nations, starting on 1500.1.1.
    pub fn small() -> Self {
        let tags = "AAA = \"countries/Aland.txt\" BBB = { name = Bland } CCC = { }";
        Self::empty()
            .with("map/default.map", "")
            .with("map/definition.csv", DEFINITIONS)
            .with("common/bookmarks/a.txt", "bookmark = { date = 1500.1.1 }")
            .with("common/country_tags/a.txt", tags)
            .with("common/countries/Aland.txt", "color = { 10 20 30 }")
            .with_image("map/provinces.bmp", &["1234"])
    }

    pub fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
        self
    }

    pub fn without(self, name: &str) -> Self {
        fs::remove_file(self.path().join(name)).unwrap();
        self
    }

    /// Draws each digit as a pixel of that province.
    pub fn with_image(self, name: &str, rows: &[&str]) -> Self {
        let pixel = |x: u32, y: u32| Rgb([rows[y as usize].as_bytes()[x as usize] - b'0', 0, 0]);
        let image = RgbImage::from_fn(rows[0].len() as u32, rows.len() as u32, pixel);
        image.save(self.path().join(name)).unwrap();
        self
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn source(&self) -> ScenarioSource {
        ScenarioSource::folder(self.path())
    }

    pub fn load(&self) -> Scenario {
        self.source().load().unwrap()
    }

    pub fn error(&self) -> String {
        self.source().load().unwrap_err().to_string()
    }
}

/// The folder of a mod that is unpacked in `FOGLINE_MODS`.
pub fn real_mod(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("FOGLINE_MODS").expect("FOGLINE_MODS is not set")).join(name)
}

/// The files at any depth that have one of these extensions, in order.
pub fn files_below(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(files_below(&path, extensions));
        } else if extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())) {
            files.push(path);
        }
    }
    files.sort();
    files
}

#[track_caller]
pub fn assert_warnings(scenario: &Scenario, beginnings: &[&str]) {
    let warnings: Vec<String> = scenario.diagnostics.iter().map(ToString::to_string).collect();
    assert_eq!(warnings.len(), beginnings.len(), "{warnings:#?}");
    for (warning, beginning) in warnings.iter().zip(beginnings) {
        assert!(warning.starts_with(beginning), "{warning}");
    }
}

pub fn owner(scenario: &Scenario, index: usize) -> Option<&str> {
    scenario.provinces[index].owner.map(|nation| scenario.nations[nation].tag.as_str())
}

/// Whether there is a way between any two provinces that pass `allowed`, through such provinces.
pub fn is_connected(scenario: &Scenario, allowed: impl Fn(usize) -> bool) -> bool {
    let mut unseen: BTreeSet<usize> =
        (0..scenario.provinces.len()).filter(|&i| allowed(i)).collect();
    let mut frontier = Vec::from_iter(unseen.pop_first());
    while let Some(index) = frontier.pop() {
        let neighbours = &scenario.provinces[index].neighbours;
        frontier.extend(neighbours.iter().filter(|next| unseen.remove(next)));
    }
    unseen.is_empty()
}
