//! Generates effect templates: modifiers that scripts give, and policies that a nation pays to adopt.

use super::author::Author;
use super::cast::{self, Scope};
use super::decisions::offer;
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

pub(super) fn modifier(author: &mut Author, index: usize) -> String {
    let name = author.phrase(cast::modifier(index), "After the %");
    block(&name, values(author, Scope::of(index)))
}

pub(super) fn policy(author: &mut Author, index: usize) -> String {
    let name = author.phrase(format!("policy_{index}"), "Law of the %");
    let mut body = vec![pair("cost", 50 * author.roll(1..=10))];
    body.extend(offer(author, "trigger"));
    body.push(block("effect", values(author, Scope::Nation)));
    body.push(author.weighted("ai_will_do", pair("factor", 1), Scope::Nation));
    block(&name, body)
}

/// A few different keys, each as likely to help as to harm.
fn values(author: &mut Author, scope: Scope) -> Vec<String> {
    let mut keys = match scope {
        Scope::Nation => NATION_KEYS.to_vec(),
        Scope::Province => PROVINCE_KEYS.to_vec(),
    };
    author.several(1..=keys.len().min(4) as i32, |author| {
        let (key, step) = keys.swap_remove(author.below(keys.len()));
        pair(key, Decimal::percent(step * author.pick(&[-3, -2, -1, 1, 2, 3])))
    })
}
