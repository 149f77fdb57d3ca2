//! Loading and generating scenarios, through the public API.

mod earth;
mod history;
mod limits;
mod map;
mod oracle;
mod real_mods;
mod support;
mod synthetic;
mod synthetic_scripts;
