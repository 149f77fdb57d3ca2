//! Generates decisions.

use super::author::Author;
use super::cast::Scope::Nation;
use super::events::fire_sequel;
use super::text::{block, pair};

const CATEGORIES: [&str; 4] = ["economy", "military", "diplomacy", "government"];

pub(super) fn decision(author: &mut Author, index: usize) -> String {
    let name = format!("decision_{index}");
    author.phrase(format!("{name}_title"), "Settle the %");
    author.phrase(format!("{name}_desc"), "The council asks for a ruling on the %.");
    let mut body = vec![
        pair("category", author.pick(&CATEGORIES)),
        pair("cooldown", 365 * author.roll(5..=20)),
    ];
    body.extend(author.percent(10).then(|| pair("major", "yes")));
    body.extend(offer(author, "allow"));
    let mut effects = author.actions(Nation);
    let sequel = author.story(Nation).filter(|_| author.percent(15));
    effects.extend(sequel.map(|story| fire_sequel(author, story)));
    body.push(block("effect", effects));
    body.push(author.weighted("ai_will_do", pair("factor", 1), Nation));
    block(&name, body)
}

/// One trigger, cut into `potential` and a second block of this key.
pub(super) fn offer(author: &mut Author, second: &str) -> [String; 2] {
    let opening = if author.percent(50) { author.gate(Nation) } else { author.threshold(Nation) };
    let mut potential = author.trigger(Nation, opening);
    let rest = potential.split_off(2);
    [block("potential", potential), block(second, rest)]
}
