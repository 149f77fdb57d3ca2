//! The map folder, mods and the content hash.

use fogline::strategy::{ProvinceGroup, ProvinceKind, Scenario};
use fogline::{Date, Decimal};

use super::support::{DEFINITIONS, Folder, assert_warnings, owner};

fn neighbours(scenario: &Scenario) -> Vec<&[usize]> {
    scenario.provinces.iter().map(|province| province.neighbours.as_slice()).collect()
}

#[test]
fn borders_are_pixel_edges_with_east_joined_to_west() {
    let scenario = Folder::small().load();
    assert_eq!(neighbours(&scenario), [[1, 3], [0, 2], [1, 3], [0, 2]]);
    assert_warnings(&scenario, &[]);

    let corners = Folder::small().with_image("map/provinces.bmp", &["129", "349"]).load();
    assert_eq!(neighbours(&corners), [[1, 2], [0, 3], [0, 3], [1, 2]]);
    assert_warnings(&corners, &["map/provinces.bmp:1:1: warning: 2 pixels have a colour"]);
}

#[test]
fn centre_is_in_the_province_even_across_the_seam() {
    let folder =
        Folder::small().with_image("map/provinces.bmp", &["11222221", "11233321", "11222221"]);
    let scenario = folder.load();
    let measures: Vec<_> = scenario.provinces.iter().map(|p| (p.pixels, p.centre)).collect();
    assert_eq!(measures, [(9, Some((0, 1))), (12, Some((4, 0))), (3, Some((4, 1))), (0, None)]);
    let map = scenario.province_map().unwrap().unwrap();
    assert_eq!([map.at(4, 1), map.at(8, 0), map.at(0, 3)], [Some(2), None, None]);

    let _changed = folder.with_image("map/provinces.bmp", &["1"]);
    assert!(scenario.province_map().unwrap_err().to_string().contains("has changed"));
}

#[test]
fn png_reads_as_bmp_does() {
    let png =
        Folder::small().without("map/provinces.bmp").with_image("map/Provinces.png", &["1234"]);
    assert_eq!(png.load().provinces, Folder::small().load().provinces);

    let path = png.path().join("map/Provinces.png");
    let (plain, digests) = (image::open(&path).unwrap(), png.load().digests);
    for other in [
        image::DynamicImage::from(plain.to_rgba8()),
        plain.to_rgb16().into(),
        plain.to_rgba16().into(),
    ] {
        other.save(&path).unwrap();
        assert_eq!(png.load().digests, digests, "{:?}", other.color());
    }
}

#[test]
fn no_image_means_only_straits() {
    let straits = "From;To;Type\n1;3;sea\n1;9;sea\n-1;-1;\n";
    let scenario =
        Folder::small().without("map/provinces.bmp").with("map/adjacencies.csv", straits).load();
    assert!(!scenario.has_borders && scenario.province_map().unwrap().is_none());
    assert_eq!(neighbours(&scenario), [&[2][..], &[], &[0], &[]]);
    assert_warnings(
        &scenario,
        &[
            "map/adjacencies.csv:3:1: warning: 1 and 9",
            "map/provinces.bmp:1:1: warning: no province",
        ],
    );
}

#[test]
fn definitions_read_alike_however_saved() {
    let expected = Folder::small().load().provinces;
    let quoted = |line: &str| format!("\"{}\"\n", line.replace(';', "\",\""));
    let reordered = "Name;Blue;Green;Red;Province\nKöln;0;0;1;1\nTwo;0;0;2.0;2\nFour;0;0;4;4.0E+00\nThree;0;0;3;3";
    let forms: [Vec<u8>; 7] = [
        DEFINITIONS.replace(';', "\t").replace('\n', "\r").into(),
        DEFINITIONS.lines().map(quoted).collect::<String>().into(),
        format!("\u{feff}Our map, 2nd draft\r\n;;;\r\n{}", DEFINITIONS.replace('\n', "\r\n\r\n"))
            .into(),
        DEFINITIONS.chars().map(|character| character as u8).collect(),
        format!("\u{feff}{DEFINITIONS}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        DEFINITIONS.split_once('\n').unwrap().1.replace("Two;x", " Two ;\"x").into(),
        reordered.into(),
    ];
    for form in forms {
        let scenario = Folder::small().with("map/definition.csv", &form).load();
        assert_eq!(scenario.provinces, expected, "{}", form.escape_ascii());
        assert_warnings(&scenario, &[]);
    }
}

#[test]
fn straits_read_alike_however_saved() {
    let load = |straits: &[u8]| {
        let definitions = format!("{DEFINITIONS}1200;5;0;0\n");
        let folder = Folder::small().with("map/definition.csv", definitions);
        folder.with("map/adjacencies.csv", straits).load()
    };
    let expected = load(b"From;To;Type\n1;3;sea\n2;1200;land\n-1;-1;\n");
    assert_eq!(neighbours(&expected)[..2], [&[1, 2, 3], &[0, 2, 4]]);
    for form in [
        &b"\xEF\xBB\xBFsep=,\r\nType,To,From\r\nsea,3.0,1\r\nland,\"1,200\",2\r\n,,\r\n"[..],
        b"1;3;\"\xD8resund\n\nand Belt\"\n2;1.200",
        b"1\t3\r2\t1\xA0200\r",
        b"1;3;\"stray\n2;1'200;stray\"\n",
    ] {
        let scenario = load(form);
        assert_eq!(scenario.provinces, expected.provinces, "{}", form.escape_ascii());
        assert_warnings(&scenario, &[]);
    }
    let doubtful = load(b"From;To\n1;3.000\n2;1.20\n2;0.004");
    assert_eq!(neighbours(&doubtful)[..2], [&[1, 3], &[0, 2]]);
    assert_warnings(&doubtful, &["map/adjacencies.csv:"; 3]);
    assert!(doubtful.diagnostics[0].message.contains("`3.000` may mean units or thousands"));
}

#[test]
fn a_quoted_name_may_hold_line_breaks() {
    let rows = DEFINITIONS.replace("Two", "\"Upper\r\nTwo; \"\"2\"\"\"") + "5;x";
    let scenario = Folder::small().with("map/definition.csv", rows).load();
    let names = Vec::from_iter(scenario.provinces.iter().map(|province| &*province.name));
    assert_eq!(names, ["Köln", "Upper Two; \"2\"", "Three", "Four"]);
    assert_warnings(&scenario, &["map/definition.csv:7:1: warning: expected whole numbers"]);
}

#[test]
fn bad_and_repeated_rows_are_located() {
    let rows = format!("{DEFINITIONS}5;300;0;0\n#N/A;6;0;0\n7;4;0;0\n");
    let scenario = Folder::small().with("map/definition.csv", rows).load();
    assert_warnings(
        &scenario,
        &["map/definition.csv:6:", "map/definition.csv:7:", "map/definition.csv:8:"],
    );
    assert_eq!([scenario.provinces[3].pixels, scenario.provinces[4].pixels], [0, 1]);
}

#[test]
fn kinds_terrain_and_groups() {
    let terrain = "categories = { ocean = { is_water = yes } \
                   Hills = { movement_cost = 1.5 defence = 2 supply = 1 terrain_override = { 2 } } }";
    let scenario = Folder::small()
        .with("map/default.map", "SEA_STARTS = { 3 } area = \"Areas.TXT\"")
        .with("map/climate.txt", "impassable = { 4 }")
        .with("map/terrain.txt", terrain)
        .with("map/areas.txt", "west = { color = { 1 2 3 } 2 1 } East = { 3 }")
        .with("map/region.txt", "all = { areas = { WEST east north } }")
        .with("map/superregion.txt", "world = { restrict_charter all }")
        .with("map/continent.txt", "land = { 1 2 } island_check_provinces = { 1 }")
        .load();
    use ProvinceKind::{Impassable, Land, Sea};
    let kinds: Vec<_> = scenario.provinces.iter().map(|p| (p.kind, p.terrain)).collect();
    assert_eq!(kinds, [(Land, 0), (Land, 2), (Sea, 1), (Impassable, 0)]);
    let hills = &scenario.terrains[2];
    assert_eq!(
        (&*hills.name, hills.movement_cost, hills.defence),
        ("hills", Decimal::percent(150), 2)
    );
    let lists =
        |groups: &[ProvinceGroup]| Vec::from_iter(groups.iter().map(|g| g.provinces.clone()));
    assert_eq!(lists(&scenario.areas), [vec![2], vec![0, 1]]);
    assert_eq!(lists(&scenario.superregions), [[0, 1, 2]]);
    assert_eq!(lists(&scenario.continents), [[0, 1]]);
    assert_eq!(scenario.unused_keys["map/terrain.txt: supply"], 1);
    assert_warnings(&scenario, &["map/region.txt:1:29: warning: expected a defined area"]);
}

#[test]
fn refusals_name_the_place_and_cause() {
    let refuses = |folder: Folder, beginning: &str| {
        assert!(folder.error().starts_with(beginning), "{}", folder.error());
    };
    refuses(Folder::empty(), "map/default.map:1:1: error: not found");
    for name in ["../common/x.csv", "/x.csv", "C:x.csv", "a\\..\\..\\x.csv"] {
        let folder = Folder::small().with("map/default.map", format!("\ndefinitions = \"{name}\""));
        refuses(folder, &format!("map/default.map:2:1: error: `{name}` is outside"));
    }
    let rows: String = (1..=1_000_001).map(|number| format!("{number};0;0;0\n")).collect();
    refuses(
        Folder::small().with("map/definition.csv", rows),
        "map/definition.csv:1000001:1: error",
    );
    refuses(
        Folder::small().with("map/definition.csv", "x"),
        "map/definition.csv:1:1: error: no prov",
    );
    refuses(Folder::small().with("map/area.txt", "{".repeat(999)), "map/area.txt:1:129: error");
    refuses(Folder::small().with("map/provinces.bmp", "BM"), "map/provinces.bmp:1:1: error: not a");
}

#[test]
fn a_million_braces_are_refused_at_the_first_too_many() {
    let folder = Folder::small().with("history/provinces/1.txt", "{".repeat(1_000_000));
    let error = folder.error();
    assert!(
        error.starts_with("history/provinces/1.txt:1:129: error: blocks are nested"),
        "{error}"
    );
}

/// The checksum that ends each chunk of a PNG.
fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xEDB8_8320);
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}

/// The files hold four pixels, so only a refusal that precedes decoding can name the claim.
#[test]
fn an_image_that_claims_a_huge_size_is_refused_from_its_header() {
    let small = Folder::small().with_image("map/provinces.png", &["1234"]);
    let read = |name| std::fs::read(small.path().join(name)).unwrap();
    for size in [[30_000_u32, 30_000], [40_000, 1], [1 << 30, 1 << 30]] {
        let (mut bmp, mut png) = (read("map/provinces.bmp"), read("map/provinces.png"));
        bmp[18..26].copy_from_slice(size.map(u32::to_le_bytes).as_flattened());
        png[16..24].copy_from_slice(size.map(u32::to_be_bytes).as_flattened());
        let checksum = crc32(&png[12..29]);
        png[29..33].copy_from_slice(&checksum.to_be_bytes());
        for (name, bytes) in [("map/provinces.bmp", bmp), ("map/provinces.png", png)] {
            let error = Folder::small().without("map/provinces.bmp").with(name, bytes).error();
            let claim = format!("{name}:1:1: error: the image claims {} x {}", size[0], size[1]);
            assert!(error.starts_with(&claim), "{error}");
        }
    }
}

#[test]
fn later_mods_win_file_by_file() {
    let base = Folder::small().with("history/provinces/1.txt", "owner = AAA base_tax = 3");
    let first = Folder::empty()
        .with("history/provinces/1.txt", "owner = BBB")
        .with("history/provinces/2.txt", "owner = BBB");
    let second = Folder::empty().with("History/Provinces/1.TXT", "owner = CCC");
    let scenario = base.source().with_mod(first.path()).with_mod(second.path()).load().unwrap();
    assert_eq!([owner(&scenario, 0), owner(&scenario, 1)], [Some("CCC"), Some("BBB")]);
    assert_eq!(scenario.provinces[0].base_tax, Decimal::ZERO);
    let absent = base.source().with_mod(base.path().join("absent")).load().unwrap_err();
    assert!(absent.to_string().contains("absent"));
}

#[test]
fn content_hash_follows_what_was_read_and_the_start() {
    let hash = Folder::small().load().digests;
    assert_eq!(Folder::small().with("map/notes.txt", "unread").load().digests, hash);
    assert_eq!(Folder::small().with("map/default.map", "# A comment.\r\n").load().digests, hash);
    assert_ne!(Folder::small().with("map/default.map", "lakes = { 1 }").load().digests, hash);
    assert_ne!(Folder::small().with_image("map/provinces.bmp", &["4321"]).load().digests, hash);
    let later = Folder::small().source().starting(Date::new(1501, 1, 1)).load().unwrap();
    assert_ne!(later.digests, hash);
}

#[test]
fn the_type_of_an_adjacency_is_honoured() {
    let load = |rows| {
        Folder::small()
            .with_image("map/provinces.bmp", &["12340"])
            .with("map/adjacencies.csv", rows)
            .load()
    };
    let typed = load("From;To;Type\n2;3;Impassable\n1;3;impassable\n2;4;canal\n1;4;sea\n1;2;sea\n");
    assert_eq!(neighbours(&typed), [&[1, 3][..], &[0], &[3], &[0, 2]]);
    assert_eq!(typed.straits, [[0, 3]]);
    assert_ne!(
        typed.digests,
        load("From;To;Type\n2;3;sea\n1;3;sea\n2;4;sea\n1;4;sea\n1;2;sea\n").digests
    );
}

#[test]
fn a_colour_may_be_given_by_hue() {
    for (colour, expected) in
        [("hsv { 0.5 1 1 }", [0, 255, 255]), ("hsv360 { 0 100 50 }", [127, 0, 0])]
    {
        let scenario =
            Folder::small().with("common/countries/Aland.txt", format!("color = {colour}")).load();
        assert_eq!(scenario.nations[0].colour, expected);
    }
}
