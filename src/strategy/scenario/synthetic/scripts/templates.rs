//! Generates effect templates: modifiers that scripts give, and policies that a nation pays to adopt.

use super::decisions::split_trigger;
use super::generator::Generator;
use super::names::{self, Scope};
use super::text::{block, pair};
use crate::Decimal;

/// Each key, and its step in hundredths. Steps are small, since a nation holds many modifiers.
const NATION_KEYS: [(&str, i64); 17] = [
    ("global_tax_modifier", 2),
    ("production_efficiency", 2),
    ("trade_efficiency", 2),
    ("global_trade_power", 2),
    ("global_trade_goods_size_modifier", 2),
    ("discipline", 1),
    ("land_morale", 2),
    ("naval_morale", 2),
    ("morale_damage", 2),
    ("shock_damage", 2),
    ("fire_damage", 2),
    ("diplomatic_reputation", 25),
    ("improve_relation_modifier", 5),
    ("ae_impact", 2),
    ("development_cost", 2),
    ("build_cost", 2),
    ("global_unrest", 25),
];
const PROVINCE_KEYS: [(&str, i64); 2] = [("local_tax_modifier", 5), ("local_unrest", 50)];

pub(super) fn modifier(generator: &mut Generator, index: usize) -> String {
    let name = generator.phrase(names::modifier(index), "After the %");
    block(&name, values(generator, Scope::of(index)))
}

pub(super) fn policy(generator: &mut Generator, index: usize) -> String {
    let name = generator.phrase(format!("policy_{index}"), "Law of the %");
    let mut body = vec![pair("cost", 50 * generator.roll(1..=10))];
    body.extend(split_trigger(generator, "trigger"));
    body.push(block("effect", values(generator, Scope::Nation)));
    body.push(generator.weighted("ai_will_do", pair("factor", 1), Scope::Nation));
    block(&name, body)
}

/// A few different keys, each as likely to help as to harm.
fn values(generator: &mut Generator, scope: Scope) -> Vec<String> {
    let mut keys = match scope {
        Scope::Nation => NATION_KEYS.to_vec(),
        Scope::Province => PROVINCE_KEYS.to_vec(),
    };
    generator.several(1..=keys.len().min(4) as i32, |generator| {
        let (key, step) = keys.swap_remove(generator.below(keys.len()));
        pair(key, Decimal::percent(step * generator.pick(&[-3, -2, -1, 1, 2, 3])))
    })
}
