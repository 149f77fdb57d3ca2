//! Names for what the rules leave nameless.

use fogline::radius::Hex;
use frontier::cities::Project;

/// A number that looks random, and is the same for every player.
pub fn scatter(at: Hex) -> usize {
    let mixed = (at.q as u32).wrapping_mul(0x9e37_79b9) ^ (at.r as u32).wrapping_mul(0x85eb_ca6b);
    ((mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 12) as usize
}

pub fn city(at: Hex) -> String {
    const HEADS: [&str; 17] = [
        "Ash", "Birch", "Cold", "Dun", "Elder", "Fair", "Glen", "High", "Iron", "King", "Long",
        "Mill", "North", "Oak", "Raven", "Stone", "Wolf",
    ];
    const TAILS: [&str; 13] = [
        "bury", "by", "dale", "field", "ford", "gate", "haven", "hold", "mere", "moor", "stead",
        "ton", "wick",
    ];
    [HEADS[scatter(at) % HEADS.len()], TAILS[scatter(at) % TAILS.len()]].concat()
}

pub fn project(project: Project) -> String {
    match project {
        Project::Train(class) => format!("{class:?}"),
        Project::Build(building) => format!("{building:?}"),
    }
}

/// A message, begun with a capital and ended with a full stop.
pub fn sentence(message: impl ToString) -> String {
    let message = message.to_string();
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
