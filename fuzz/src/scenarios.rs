//! The files of a scenario.

use fogline::strategy::{ScenarioSource, Synthetic};

use crate::{Outcome, joined, parts};

const SCENARIO: [&str; 18] = [
    "map/default.map",
    "map/definition.csv",
    "map/adjacencies.csv",
    "map/provinces.png",
    "map/terrain.txt",
    "map/area.txt",
    "map/region.txt",
    "map/superregion.txt",
    "map/continent.txt",
    "map/climate.txt",
    "common/bookmarks/00_all.txt",
    "common/country_tags/00_all.txt",
    "history/countries/00_all.txt",
    "history/provinces/00_part_000.txt",
    "history/wars/00_all.txt",
    "descriptor.mod",
    "history/diplomacy/00_all.txt",
    "common/countries/Far.txt",
];

pub fn scenarios() -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    Synthetic::new(6, 2).write(folder.path()).unwrap();
    let mut files =
        SCENARIO.map(|name| std::fs::read(folder.path().join(name)).unwrap_or_default());
    files[2] = b"From;To;Type\n1;6;sea;-1\n1;2;impassable\n2;5;canal\n".into();
    files[9] = b"impassable = { }".into();
    files[11].extend(b"\nFAR = \"countries/Far.txt\"");
    files[15] = b"name = \"A mod\" tags = { \"Map\" } replace_path = \"common/buildings\"".into();
    files[16] = b"vassal = { first = AAA second = AAB start_date = 1400.1.1 end_date = 1500.1.1 }
        dependency = { subject_type = march first = AAB second = FAR } 1400.1.1 = { emperor = AAA }".into();
    files[17] =
        b"color = hsv { 0.5 1 1 } monarch_names = { \"Ada #2\" = -10 \"Bo #0\" = 5 }".into();
    vec![joined(files)]
}

pub fn scenario(input: &[u8]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in SCENARIO.into_iter().zip(parts(input)) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap())
            .and_then(|()| std::fs::write(path, bytes))
            .unwrap();
    }
    let game = fogline::strategy::Strategy::new(ScenarioSource::folder(folder.path()).load()?)?;
    // Starting a match takes a hundred times as long as reading these files.
    if blake3::hash(input).as_bytes()[0] < 8 {
        fogline::Game::builder(&game).seed(1).threads(1).build()?.run_days(12);
    }
    Ok(())
}
