//! The starter game: its rules on a small map, and long runs on Earth and on real mods.

mod army_scopes;
mod buildings;
mod charts;
mod courts;
mod determinism;
mod earth;
mod earth_scripts;
mod fervor;
mod fog;
mod goal;
mod keywords;
mod meanings;
mod modifiers;
mod nations;
mod news;
mod opponent;
mod peacetime;
mod predictions;
mod purchases;
mod real_mods;
mod rules;
mod scripted_changes;
mod stored;
mod strip;
mod vocabulary;
