//! Entities and components as saves hold them: by name, so that a save outlives code and mods.

mod deserializer;
mod migrations;
mod problem;
mod row_batch;
mod rows;
mod tokens;
mod translation;
mod values;
mod world;
mod world_rows;

pub(crate) use deserializer::from_message_pack;
pub(crate) use migrations::Migrations;
pub use problem::SaveProblem;
pub(crate) use row_batch::{RowBatch, TableOfRows};
pub(crate) use rows::{Rows, Section, Table, Tables};
pub(crate) use translation::Translation;
pub use values::maybe_hidden;
pub(crate) use values::{RowError, StoredValues};
pub(crate) use world::StoredWorld;
