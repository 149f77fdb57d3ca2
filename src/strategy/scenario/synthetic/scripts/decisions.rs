//! Generates decisions.

use super::events::fire_sequel;
use super::generator::Generator;
use super::names::Scope::Nation;
use super::text::{block, pair};

const CATEGORIES: [&str; 4] = ["economy", "military", "diplomacy", "government"];

pub(super) fn decision(generator: &mut Generator, index: usize) -> String {
    let name = format!("decision_{index}");
    generator.phrase(format!("{name}_title"), "Settle the %");
    generator.phrase(format!("{name}_desc"), "The council asks for a ruling on the %.");
    let mut body = vec![
        pair("category", generator.pick(&CATEGORIES)),
        pair("cooldown", 365 * generator.roll(5..=20)),
    ];
    body.extend(generator.percent(10).then(|| pair("major", "yes")));
    body.extend(split_trigger(generator, "allow"));
    let mut effects = generator.effects(Nation);
    let sequel = generator.story(Nation).filter(|_| generator.percent(15));
    effects.extend(sequel.map(|story| fire_sequel(generator, story)));
    body.push(block("effect", effects));
    body.push(generator.weighted("ai_will_do", pair("factor", 1), Nation));
    block(&name, body)
}

/// One trigger, cut into `potential` and a second block of this key.
pub(super) fn split_trigger(generator: &mut Generator, second: &str) -> [String; 2] {
    let opening =
        if generator.percent(50) { generator.gate(Nation) } else { generator.threshold(Nation) };
    let mut potential = generator.trigger(Nation, opening);
    let rest = potential.split_off(2);
    [block("potential", potential), block(second, rest)]
}
