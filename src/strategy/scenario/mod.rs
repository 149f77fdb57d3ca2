//! Scenarios: folders in the layout of Europa Universalis IV, read into plain data.
//! Nothing here knows the rules of the game or the entities that it makes of this data.

mod diplomacy;
mod error;
mod files;
mod geography;
mod layout;
mod nations;
mod picture;
mod provinces;
mod report;
mod setup;
mod source;
mod survey;
mod synthetic;
mod table;
mod timeline;

pub use error::ScenarioError;
pub use picture::ProvinceMap;
pub use setup::{
    NationSetup, ProvinceGroup, ProvinceKind, ProvinceSetup, Scenario, Terrain, WarSetup,
};
pub use source::ScenarioSource;
pub use synthetic::Synthetic;
