//! Makes the built-in Earth from Natural Earth's 10m layers. The same layers give the same bytes.

mod development;
mod groups;
mod land;
mod nations;
mod overrides;
mod raster;
mod shapefile;
mod water;
mod world;
mod write;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [source, output] = &arguments[..] else {
        eprintln!("usage: fogline-earth NATURAL_EARTH OUTPUT");
        eprintln!("NATURAL_EARTH is a folder with the 10m shapefiles in cultural/ and physical/.");
        return ExitCode::from(2);
    };
    match convert(source, output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn convert(source: &Path, output: &Path) -> Result<()> {
    let layer = |name: &str| shapefile::read(&source.join(name));
    let mut states = layer("cultural/ne_10m_admin_1_states_provinces_lakes")?;
    states.sort_by_cached_key(|state| ["adm0_a3", "adm1_code"].map(|f| state.text(f).to_owned()));
    let countries = layer("cultural/ne_10m_admin_0_countries")?;
    let overrides = overrides::Overrides::read(&states)?;

    let mut world = land::draw(&states);
    world.nations = nations::from_countries(&countries, &states, &overrides);
    nations::assign_land(&mut world, &states, &overrides)?;
    land::classify(&mut world, &layer("physical/ne_10m_geography_regions_polys")?);
    development::spread(&mut world, &states, &layer("cultural/ne_10m_urban_areas")?);
    nations::choose_capitals(&mut world, &states)?;

    let seas = layer("physical/ne_10m_geography_marine_polys")?;
    water::divide(&mut world, &seas, &layer("physical/ne_10m_lakes")?);
    let borders = world.raster.borders();
    water::join_stranded(&mut world, &borders);
    nations::paint(&mut world, &borders);

    write::scenario(&world, output)?;
    let (land, water) = (states.len(), world.provinces.len() - states.len());
    println!("{land} provinces of land, {water} of water, {} tags", world.nations.len());
    Ok(())
}
