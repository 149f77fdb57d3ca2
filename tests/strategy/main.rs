//! The starter game: its rules on a small map, and long runs on Earth and on real mods.

mod earth;
mod modifiers;
mod nations;
mod purchases;
mod real_mods;
mod rules;
mod strip;
