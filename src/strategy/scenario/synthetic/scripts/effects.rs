//! Generates script effects. Each change to a number is guarded and each modifier expires, so that a game of
//! any length stays in bounds.

use super::generator::Generator;
use super::names::{self, Scope};
use super::text::{block, not, only_if, pair, variable};
use super::triggers::DEVELOPMENT;

const COUNTER_LIMIT: i32 = 5;

impl Generator<'_> {
    pub fn effects(&mut self, scope: Scope) -> Vec<String> {
        self.several(1..=3, |generator| generator.effect(scope))
    }

    pub fn add_modifier(&mut self, index: usize) -> String {
        let (name, days) = (names::modifier(index), 365 * self.roll(1..=10));
        format!("add_{}_modifier = {{ name = {name} duration = {days} }}", Scope::of(index).word())
    }

    fn effect(&mut self, scope: Scope) -> String {
        match (scope, self.below(20)) {
            (_, 0 | 1) => {
                let outcomes = self.several(2..=3, |generator| {
                    block(&(10 * generator.roll(1..=5)).to_string(), [generator.change(scope)])
                });
                block("random_list", outcomes)
            }
            (_, 2) => block("hidden_effect", [self.change(scope)]),
            (Scope::Nation, 3) => block("capital_scope", [self.change(Scope::Province)]),
            (Scope::Nation, 4) => self.in_provinces("random_owned_province"),
            (Scope::Nation, 5) => self.in_provinces("every_owned_province"),
            (Scope::Province, 3..=5) => block("owner", [self.change(Scope::Nation)]),
            _ => self.change(scope),
        }
    }

    fn in_provinces(&mut self, keyword: &str) -> String {
        let limit = block("limit", [self.threshold(Scope::Province)]);
        let mut statements = vec![limit, self.change(Scope::Province)];
        if keyword.starts_with("random") && self.percent(50) {
            statements.push(block("ROOT", [self.change(Scope::Nation)]));
        }
        block(keyword, statements)
    }

    pub fn change(&mut self, scope: Scope) -> String {
        if self.percent(30)
            && let Some(index) = self.index_for(scope, self.counts.modifiers)
        {
            return self.add_modifier(index);
        }
        let (number, step, least, most) = match (scope, self.below(5)) {
            (Scope::Nation, 0 | 1) => ("treasury", 10 * self.roll(1..=5), 0, 1000),
            (Scope::Nation, 2 | 3) => ("prestige", 5 * self.roll(1..=3), -60, 60),
            (Scope::Nation, _) => ("stability", 1, -2, 2),
            (Scope::Province, _) => (self.pick(&DEVELOPMENT), 1, 1, 10),
        };
        let add = |amount| pair(&format!("add_{number}"), amount);
        if self.percent(50) {
            only_if(not(pair(number, most)), add(step))
        } else {
            only_if(pair(number, least + step), add(-step))
        }
    }
}

/// The effects that add one to a story's counter, and reset it at the limit.
pub(super) fn count(story: usize) -> [String; 2] {
    let name = names::counter(story);
    let is_full = variable("check_variable", &name, COUNTER_LIMIT);
    let reset = only_if(is_full, variable("set_variable", &name, 0));
    [reset, block("else", [variable("change_variable", &name, 1)])]
}
