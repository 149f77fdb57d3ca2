//! Loading and generating scenarios, through the public API.

mod history;
mod map;
mod real_mods;
mod support;
mod synthetic;
