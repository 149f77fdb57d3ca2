//! Writes the scenario's files.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::groups::{self, Lists};
use crate::raster::{HEIGHT, WIDTH};
use crate::world::{Kind, Nation, Province, World};

const BOOKMARK: &str = "bookmark = {\n\tdate = 2020.1.1\n\tdefault = yes\n}\n";

const TERRAINS: [(&str, &str); 9] = [
    ("plains", "movement_cost = 1"),
    ("ocean", "movement_cost = 1 is_water = yes"),
    ("desert", "movement_cost = 1.15"),
    ("tundra", "movement_cost = 1.25"),
    ("marsh", "movement_cost = 1.3 defence = 1"),
    ("hills", "movement_cost = 1.25 defence = 1"),
    ("highlands", "movement_cost = 1.35 defence = 1"),
    ("mountain", "movement_cost = 1.6 defence = 2"),
    ("glacier", "movement_cost = 2 defence = 1"),
];

pub fn scenario(world: &World, folder: &Path) -> Result<()> {
    let groups = groups::of(world);
    let kind = |key, kind| list(key, &numbers(world, |province| province.kind == kind), "");
    let default_map = format!(
        "width = {WIDTH}\nheight = {HEIGHT}\nprovinces = \"provinces.png\"\n{}{}",
        kind("sea_starts", Kind::Sea),
        kind("lakes", Kind::Lake),
    );
    let region = |(name, areas): (&String, &Vec<String>)| {
        format!("{name} = {{\n{}}}\n", list("areas", areas, "\t"))
    };
    let texts = [
        ("common/bookmarks/00_earth.txt", BOOKMARK.to_owned()),
        ("common/country_tags/00_earth.txt", world.nations.iter().map(definition).collect()),
        ("history/countries/00_earth.txt", world.nations.iter().filter_map(capital).collect()),
        ("history/provinces/00_earth.txt", province_history(world)),
        ("map/default.map", default_map),
        ("map/definition.csv", definitions(world)),
        ("map/adjacencies.csv", straits(world)),
        ("map/terrain.txt", terrain(world)),
        ("map/climate.txt", kind("impassable", Kind::Wasteland)),
        ("map/area.txt", lists(&groups.areas)),
        ("map/region.txt", groups.regions.iter().map(region).collect()),
        ("map/superregion.txt", lists(&groups.superregions)),
        ("map/continent.txt", lists(&groups.continents)),
    ];
    let save = |name: &str, bytes: &[u8]| {
        let path = folder.join(name);
        let saved = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, bytes));
        saved.map_err(|cause| format!("{}: {cause}", path.display()))
    };
    texts.iter().try_for_each(|(name, text)| save(name, text.as_bytes()))?;
    Ok(save("map/provinces.png", &image(world)?)?)
}

/// Distinct for every index, since the factor is odd.
fn colour(index: usize) -> [u8; 3] {
    let [_, channels @ ..] = (index as u32 + 1).wrapping_mul(0x9E_3779).to_be_bytes();
    channels
}

fn image(world: &World) -> Result<Vec<u8>> {
    let pixels: Vec<u8> = world.raster.0.iter().flat_map(|&index| colour(index as usize)).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::High);
    // Flat colours pack well unfiltered, and then load fastest.
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&pixels)?;
    writer.finish()?;
    Ok(bytes)
}

fn numbers(world: &World, test: impl Fn(&Province) -> bool) -> Vec<String> {
    world.select(test).into_iter().map(|index| (index + 1).to_string()).collect()
}

/// `key = { items }`, over several lines if it is long.
fn list(key: &str, items: &[String], indent: &str) -> String {
    let widest = items.iter().map(String::len).max().unwrap_or(0);
    let lines: Vec<String> = items.chunks(80 / (widest + 1)).map(|line| line.join(" ")).collect();
    if let [line] = &lines[..] {
        return format!("{indent}{key} = {{ {line} }}\n");
    }
    let body: String = lines.iter().map(|line| format!("{indent}\t{line}\n")).collect();
    format!("{indent}{key} = {{\n{body}{indent}}}\n")
}

fn lists(groups: &Lists) -> String {
    groups.iter().map(|(name, members)| list(name, members, "")).collect()
}

fn definitions(world: &World) -> String {
    let row = |(index, province): (usize, &Province)| {
        let ([red, green, blue], name) = (colour(index), province.name.replace([';', '"'], ""));
        format!("{};{red};{green};{blue};{name}\n", index + 1)
    };
    let rows: String = world.provinces.iter().enumerate().map(row).collect();
    format!("province;red;green;blue;name\n{rows}")
}

fn straits(world: &World) -> String {
    let row = |&(from, to): &(usize, usize)| {
        let [from_name, to_name] = [from, to].map(|index| &world.provinces[index].name);
        format!("{};{};lake;-1;-1;-1;-1;-1;{from_name} to {to_name}\n", from + 1, to + 1)
    };
    let rows: String = world.straits.iter().map(row).collect();
    format!(
        "From;To;Type;Through;start_x;start_y;stop_x;stop_y;Comment\n{rows}-1;-1;;-1;-1;-1;-1;-1;\n"
    )
}

fn terrain(world: &World) -> String {
    let category = |(name, rules): (&str, &str)| {
        let covered = list("terrain_override", &numbers(world, |p| p.terrain == name), "\t\t");
        format!("\t{name} = {{\n\t\t{rules}\n{covered}\t}}\n")
    };
    format!("categories = {{\n{}}}\n", TERRAINS.map(category).concat())
}

fn definition(Nation { tag, name, colour: [red, green, blue], .. }: &Nation) -> String {
    format!("{tag} = {{ name = \"{name}\" color = {{ {red} {green} {blue} }} }}\n")
}

fn capital(nation: &Nation) -> Option<String> {
    Some(format!("{} = {{ capital = {} }}\n", nation.tag, nation.capital? + 1))
}

fn province_history(world: &World) -> String {
    let line = |(index, province): (usize, &Province)| {
        let owner = &world.nations[province.owner?];
        let [wealth, manpower] =
            [province.wealth, province.manpower].map(|n| format!("{}.{}", n / 10, n % 10));
        let (number, tag, name) = (index + 1, &owner.tag, &province.name);
        let is_capital = owner.capital == Some(index);
        let garrison =
            if is_capital { format!(" fort_15th = yes infantry = {tag}") } else { String::new() };
        Some(format!(
            "{number} = {{ owner = {tag} base_tax = {wealth} base_production = {wealth} \
             base_manpower = {manpower}{garrison} }} # {name}\n"
        ))
    };
    world.provinces.iter().enumerate().filter_map(line).collect()
}
