//! Writes a made-up world as scenario files.

use std::fs;
use std::path::Path;

use image::RgbImage;

use super::super::ProvinceSetup;
use super::super::error::{Result, ScenarioError};
use super::world::{TERRAINS, World, colour};

const START: &str = "1444.11.11";
/// How many provinces make an area, areas a region, and regions a superregion.
pub(super) const GROUP: usize = 5;
const PROVINCES_PER_FILE: usize = 500;

pub(super) fn write(world: &World, scripts: Vec<(String, String)>, folder: &Path) -> Result<()> {
    for (name, text) in map_files(world).into_iter().chain(history_files(world)).chain(scripts) {
        let path = folder.join(name);
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent).map_err(ScenarioError::io(parent))?;
        fs::write(&path, text).map_err(ScenarioError::io(&path))?;
    }
    let (map, path) = (&world.map, folder.join("map/provinces.png"));
    let pixels = map.indexes.iter().flat_map(|&index| colour(index as usize)).collect();
    let image = RgbImage::from_raw(map.width, map.height, pixels).expect("the map is full");
    image.save(&path).map_err(|cause| ScenarioError::io(&path)(std::io::Error::other(cause)))
}

/// `A00`, `B00` and so on. The digits keep a tag from being a keyword.
pub(super) fn tag(nation: usize) -> String {
    format!("{}{:02}", char::from(b'A' + (nation % 26) as u8), nation / 26)
}

fn map_files(world: &World) -> Vec<(String, String)> {
    let (provinces, width, height) = (&world.provinces, world.map.width, world.map.height);
    let default = format!("width = {width}\nheight = {height}\nprovinces = \"provinces.png\"\n");
    let row = |&ProvinceSetup { number, colour: [red, green, blue], .. }: &ProvinceSetup| {
        format!("{number};{red};{green};{blue};Province {number}\n")
    };
    let rows: String = provinces.iter().map(row).collect();
    let category = |(index, (name, cost, defence))| {
        let covered = provinces.iter().filter(|province| usize::from(province.terrain) == index);
        let list: String = covered.map(|province| format!("{} ", province.number)).collect();
        let rules = format!("movement_cost = {cost} defence = {defence}");
        format!("\t{name} = {{ {rules} terrain_override = {{ {list}}} }}\n")
    };
    let categories: String = TERRAINS.into_iter().enumerate().map(category).collect();
    let numbers: Vec<String> =
        provinces.iter().map(|province| province.number.to_string()).collect();
    let (areas, area_text) = groups("area", &numbers, |list| list);
    let (regions, region_text) = groups("region", &areas, |list| format!("areas = {{ {list} }}"));
    let files = [
        ("default.map", default),
        ("definition.csv", format!("province;red;green;blue;name\n{rows}")),
        ("terrain.txt", format!("categories = {{\n{categories}}}\n")),
        ("area.txt", area_text),
        ("region.txt", region_text),
        ("superregion.txt", groups("superregion", &regions, |list| list).1),
        ("continent.txt", format!("mainland = {{ {} }}\n", numbers.join(" "))),
    ];
    files.map(|(name, text)| (format!("map/{name}"), text)).into()
}

/// The names of the groups that `members` make, and the text that defines them.
fn groups(kind: &str, members: &[String], body: fn(String) -> String) -> (Vec<String>, String) {
    let group = |(members, number): (&[String], usize)| {
        let name = format!("{kind}_{number}");
        let line = format!("{name} = {{ {} }}\n", body(members.join(" ")));
        (name, line)
    };
    members.chunks(GROUP).zip(1..).map(group).unzip()
}

fn history_files(world: &World) -> Vec<(String, String)> {
    let definition = |nation| {
        let (tag, [red, green, blue]) = (tag(nation), colour(nation));
        format!("{tag} = {{ name = \"Nation {tag}\" color = {{ {red} {green} {blue} }} }}\n")
    };
    let capital = |(nation, realm): (usize, &Vec<usize>)| {
        format!("{} = {{ capital = {} }}\n", tag(nation), world.provinces[realm[0]].number)
    };
    let war = |&(attacker, defender): &(usize, usize)| {
        let (attacker, defender) = (tag(attacker), tag(defender));
        let sides = format!("add_attacker = {attacker} add_defender = {defender}");
        format!("war = {{ name = \"{attacker}-{defender} War\" {START} = {{ {sides} }} }}\n")
    };
    let whole_files = [
        ("common/bookmarks", format!("bookmark = {{ date = {START} default = yes }}\n")),
        ("common/country_tags", (0..world.realms.len()).map(definition).collect()),
        ("history/countries", world.realms.iter().enumerate().map(capital).collect()),
        ("history/wars", world.wars.iter().map(war).collect()),
    ];
    let mut files = Vec::from(whole_files.map(|(dir, text)| (format!("{dir}/00_all.txt"), text)));
    for (part, provinces) in world.provinces.chunks(PROVINCES_PER_FILE).enumerate() {
        let text = provinces.iter().map(province_history).collect();
        files.push((format!("history/provinces/00_part_{part:03}.txt"), text));
    }
    files
}

fn province_history(province: &ProvinceSetup) -> String {
    let ProvinceSetup { number, base_tax, base_production, base_manpower, .. } = province;
    let owner = province.owner.map_or_else(|| "---".to_owned(), tag);
    let fort = if province.fort > 0 { "\tfort_15th = yes\n" } else { "" };
    let armies = format!("\tinfantry = {owner}\n").repeat(province.armies.len());
    format!(
        "{number} = {{\n\towner = {owner}\n\tbase_tax = {base_tax}\n\
         \tbase_production = {base_production}\n\tbase_manpower = {base_manpower}\n{fort}{armies}}}\n"
    )
}
