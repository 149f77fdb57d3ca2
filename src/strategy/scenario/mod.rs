//! Scenarios: folders in the layout of Europa Universalis IV, read into plain data.
//! Nothing here knows the rules of the game or the entities that it makes of this data.

mod diplomacy;
mod error;
mod files;
mod geography;
mod history;
mod map_files;
mod measurements;
mod nations;
mod province_image;
mod provinces;
mod report;
mod setup;
mod source;
mod synthetic;
mod table;

pub use error::ScenarioError;
pub use province_image::ProvinceMap;
pub(super) use provinces::FORT_LEVELS;
pub use setup::{
    NationSetup, ProvinceGroup, ProvinceKind, ProvinceSetup, Scenario, Terrain, WarSetup,
};
pub use source::ScenarioSource;
pub use synthetic::Synthetic;
