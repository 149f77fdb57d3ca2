//! Two fan-made total conversions, which are not part of the project. Set `FOGLINE_MODS` to a
//! folder that holds them unpacked as `aveia` and `anbennar`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use fogline::Date;
use fogline::script::{Diagnostic, Document, Severity};
use fogline::strategy::{ProvinceMap, Scenario, ScenarioSource};

use super::support::{files_below, owner, real_mod};

fn count(diagnostics: &[Diagnostic], words: &str) -> usize {
    diagnostics.iter().filter(|diagnostic| diagnostic.message.contains(words)).count()
}

/// The number of provinces that each tag owns among `indexes`, largest first.
fn owners(scenario: &Scenario, indexes: impl Iterator<Item = usize>) -> Vec<(&str, usize)> {
    let mut counts = BTreeMap::new();
    for tag in indexes.filter_map(|index| owner(scenario, index)) {
        *counts.entry(tag).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts
}

/// The faults in every script file below a folder.
fn syntax_faults(folder: &Path) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for path in files_below(folder, &["txt"]) {
        faults.extend(Document::parse(path.to_string_lossy(), &fs::read(&path).unwrap()).1);
    }
    assert!(faults.iter().all(|fault| fault.severity == Severity::Warning));
    faults
}

fn touching(map: &ProvinceMap, joins_east_to_west: bool) -> BTreeSet<(usize, usize)> {
    let mut pairs = BTreeSet::new();
    for (x, y) in (0..map.height).flat_map(|y| (0..map.width).map(move |x| (x, y))) {
        let east = if joins_east_to_west { (x + 1) % map.width } else { x + 1 };
        for next in [map.at(east, y), map.at(x, y + 1)] {
            if let Some((a, b)) = map.at(x, y).zip(next).filter(|(a, b)| a != b) {
                pairs.insert((a.min(b), a.max(b)));
            }
        }
    }
    pairs
}

#[test]
#[ignore = "needs FOGLINE_MODS"]
fn aveia_loads() {
    let scenario = ScenarioSource::folder(real_mod("aveia")).load().unwrap();
    assert_eq!((scenario.start, scenario.nations.len()), (Date::new(1272, 8, 6), 619 + 75));
    let owners = owners(&scenario, 0..scenario.provinces.len());
    assert_eq!(owners.iter().map(|(_, count)| count).sum::<usize>(), 2559);
    assert_eq!(owners[..3], [("RAU", 215), ("SHE", 118), ("GUL", 90)]);
    assert_eq!(scenario.image_size, Some((5632, 2048)));
    assert_eq!(scenario.provinces.iter().filter(|p| p.centre.is_some()).count(), 5709);
    assert_eq!(count(&scenario.diagnostics, "265 pixels have a colour"), 1);
    assert_eq!(count(&scenario.diagnostics, "has the same colour"), 2);

    let map = scenario.province_map().unwrap().unwrap();
    assert_eq!([false, true].map(|joined| touching(&map, joined).len()), [16_827, 16_850]);
    let no_straits = super::support::Folder::empty().with("map/adjacencies.csv", "");
    let bare =
        ScenarioSource::folder(real_mod("aveia")).with_mod(no_straits.path()).load().unwrap();
    assert_eq!(bare.provinces.iter().map(|p| p.neighbours.len()).sum::<usize>(), 2 * 16_850);
}

#[test]
#[ignore = "needs FOGLINE_MODS"]
fn anbennar_loads() {
    let scenario = ScenarioSource::folder(real_mod("anbennar")).load().unwrap();
    assert_eq!((scenario.start, scenario.nations.len()), (Date::new(1444, 11, 11), 1049 + 75));
    assert!(!scenario.has_borders);
    assert_eq!(count(&scenario.diagnostics, "there are no borders"), 1);
    let repeated = |warning: &Diagnostic| {
        let (number, _) = warning.message.strip_prefix("province ")?.split_once(" also has")?;
        scenario.province_index(number.parse().ok()?)
    };
    let repeated: BTreeSet<usize> = scenario.diagnostics.iter().filter_map(repeated).collect();
    assert_eq!(repeated.len(), 16);
    let owners = owners(&scenario, (0..scenario.provinces.len()).filter(|i| !repeated.contains(i)));
    assert_eq!(owners.iter().map(|(_, count)| count).sum::<usize>(), 1623);
    assert_eq!(owners[0], ("A13", 58));
}

#[test]
#[ignore = "needs FOGLINE_MODS"]
fn the_known_syntax_faults_are_found() {
    let kinds = ["stray `}`", "missing `=`", "missing value", "unclosed `{`"];
    for (name, expected) in [("aveia", [2, 3, 1, 0]), ("anbennar", [0, 115, 0, 1])] {
        let faults = syntax_faults(&real_mod(name));
        assert_eq!(kinds.map(|kind| count(&faults, kind)), expected, "{name}");
    }
}
