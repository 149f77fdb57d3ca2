//! Scenarios that are larger than any real one.

use std::fs::File;

use fogline::script::Files;
use image::{Rgb, RgbImage};

use super::support::*;

#[track_caller]
fn assert_refused(folder: Folder, parts: [&str; 2]) {
    let error = folder.error();
    assert!(parts.iter().all(|part| error.contains(part)), "{error}");
}

fn repeated(count: u32, text: impl Fn(u32) -> String) -> String {
    (1..=count).map(text).collect()
}

fn with_provinces(count: u32) -> Folder {
    let row = |it| format!("{it};{};{};0\n", it % 256, it / 256);
    Folder::small().with("map/definition.csv", repeated(count, row))
}

#[test]
fn there_are_only_so_many_nations_and_terrains() {
    let tags = repeated(4_097, |it| format!("T{it} = {{ }}\n"));
    let folder = Folder::small().with("common/country_tags/a.txt", tags);
    assert_refused(folder, ["a.txt:4097:1", "4096 nations"]);
    let terrains = format!("categories = {{ {} }}", repeated(300, |it| format!("t{it} = {{ }} ")));
    assert_refused(
        Folder::small().with("map/terrain.txt", terrains),
        ["terrain.txt:1:", "255 kinds"],
    );
}

#[test]
fn a_huge_file_is_refused_by_its_size() {
    for (name, limit) in [
        ("map/definition.csv", "64 MiB"),
        ("map/default.map", "32 MiB"),
        ("map/provinces.bmp", "272 MiB"),
    ] {
        let folder = Folder::small();
        File::create(folder.path().join(name)).unwrap().set_len(3 << 30).unwrap();
        assert_refused(folder, [name, limit]);
    }
}

#[test]
fn an_image_of_noise_has_too_many_borders() {
    let folder = with_provinces(4_096);
    let mut dice = fogline::Seed::from(1).dice(fogline::Tick(0), "noise", 0_u64);
    let noise =
        RgbImage::from_fn(1_800, 1_800, |_, _| Rgb([dice.bits() as u8, dice.below(16) as u8, 0]));
    noise.save(folder.path().join("map/provinces.bmp")).unwrap();
    assert_refused(folder, ["map/provinces.bmp", "4000000 pairs"]);
}

#[test]
fn groups_list_only_so_many_provinces() {
    let area = format!("wide = {{ {} }}", repeated(2_000, |it| format!("{it} ")));
    let regions = repeated(200_000, |it| format!("r{it} = {{ areas = {{ wide }} }}\n"));
    let folder = with_provinces(2_000).with("map/area.txt", area).with("map/region.txt", regions);
    assert_refused(folder, ["map/region.txt:2001:", "4000000 members"]);
}

#[test]
fn only_so_many_files_are_listed() {
    let folder = (0..1_000).fold(Folder::empty(), |it, name| it.with(&name.to_string(), ""));
    let mut files = Files::default();
    (0..500).for_each(|_| files.add_folder(folder.path()).unwrap());
    assert!(files.add_folder(folder.path()).unwrap_err().to_string().contains("500000 files"));
}

#[test]
fn only_so_many_warnings_are_kept() {
    let rows = format!("{DEFINITIONS}{}", "9;999;0;0\n".repeat(30_000));
    let warnings = Folder::small().with("map/definition.csv", rows).load().diagnostics;
    assert!(warnings.len() == 10_001 && warnings[10_000].message.contains("20000"));
}
