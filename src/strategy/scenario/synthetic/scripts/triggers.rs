//! Generates triggers. Each opens with a test that few subjects pass, and goes on with tests that most do.

use std::ops::RangeInclusive;

use super::super::write::GROUP;
use super::generator::Generator;
use super::names::{self, Scope};
use super::text::{block, not, pair, variable};

pub(super) const DEVELOPMENT: [&str; 3] = ["base_tax", "base_production", "base_manpower"];
const MEAN_DEVELOPMENT: usize = 12;

impl Generator<'_> {
    /// A trigger that starts with `opening`. It has eight clauses on average, counting those inside blocks.
    pub fn trigger(&mut self, scope: Scope, opening: String) -> Vec<String> {
        let mut statements = vec![opening];
        statements.extend(self.several(2..=6, |generator| generator.clauses(scope)));
        if self.percent(30) {
            statements.push(self.any_loop(scope));
        }
        statements
    }

    /// A tag, flag or modifier test, as about half of a real mod's triggers open with.
    pub fn gate(&mut self, scope: Scope) -> String {
        let gate = match self.below(4) {
            0 => self.story(scope).map(|story| has_flag(scope, story)),
            1 => self.has_modifier(scope),
            _ => None,
        };
        gate.unwrap_or_else(|| match scope {
            Scope::Nation => pair("tag", self.tag()),
            Scope::Province => pair("owned_by", self.tag()),
        })
    }

    /// A test of size or wealth that a minority passes from the first day.
    pub fn threshold(&mut self, scope: Scope) -> String {
        match (scope, self.below(3)) {
            (Scope::Nation, 0) => not(self.size(30..=60)),
            (Scope::Nation, 1) => block("capital_scope", [self.threshold(Scope::Province)]),
            (Scope::Nation, _) => self.size(130..=200),
            (Scope::Province, 0) => pair("development", self.roll(16..=19)),
            (Scope::Province, 1) => not(pair("development", self.roll(7..=10))),
            (Scope::Province, _) => pair(self.pick(&DEVELOPMENT[..2]), self.roll(7..=8)),
        }
    }

    /// A block of this key and base, with modifiers that scale it.
    pub fn weighted(&mut self, key: &str, base: String, scope: Scope) -> String {
        let modifiers = self.several(0..=2, |generator| {
            let factor = pair("factor", generator.pick(&["0.5", "0.8", "1.25", "2"]));
            block("modifier", [factor, generator.rare(scope)])
        });
        block(key, [base].into_iter().chain(modifiers))
    }

    /// One test that most subjects pass.
    pub fn common(&mut self, scope: Scope) -> String {
        match (scope, self.below(12)) {
            (Scope::Nation, 0 | 1) => self.size(20..=70),
            (Scope::Nation, 2) => pair("treasury", 10 * self.roll(0..=5)),
            (Scope::Nation, 3) => pair("prestige", self.roll(-40..=0)),
            (Scope::Nation, 4) => pair("stability", self.roll(-2..=0)),
            (Scope::Nation, 5) => pair("exists", self.tag()),
            (Scope::Nation, 6) => pair("is_at_war", self.pick(&["yes", "no"])),
            (Scope::Nation, 7) => pair("is_year", self.roll(1400..=1455)),
            (Scope::Province, 0..=3) => pair(self.pick(&DEVELOPMENT), self.roll(2..=3)),
            (Scope::Province, 4) => pair("development", self.roll(6..=11)),
            (Scope::Province, 5) => pair("is_capital", "no"),
            _ => not(self.rare(scope)),
        }
    }

    /// One test that few subjects pass.
    fn rare(&mut self, scope: Scope) -> String {
        let provinces = self.counts.plan.provinces;
        let mut up_to = |count: usize| self.below(count) + 1;
        let (province, choice) = (up_to(provinces), up_to(10));
        let group = |kind, size| pair(kind, format!("{kind}_{}", province.div_ceil(size)));
        let test = match (scope, choice) {
            (Scope::Nation, 1) => Some(pair("owns", province)),
            (Scope::Nation, 2) => Some(pair("stability", self.roll(1..=2))),
            (Scope::Nation, 3) => Some(pair("prestige", self.roll(20..=50))),
            (Scope::Nation, 4) => (self.story(scope))
                .map(|story| variable("check_variable", &names::counter(story), self.roll(1..=4))),
            (Scope::Nation, 5) => (self.story(scope).and_then(names::global_flag))
                .map(|flag| pair("has_global_flag", flag)),
            (Scope::Province, 1) => Some(pair("province_id", province)),
            (Scope::Province, 2) => Some(group("area", GROUP)),
            (Scope::Province, 3 | 4) => Some(group("region", GROUP * GROUP)),
            (Scope::Province, 5) => Some(pair("is_capital", "yes")),
            _ => None,
        };
        test.unwrap_or_else(|| self.gate(scope))
    }

    fn clauses(&mut self, scope: Scope) -> String {
        match (scope, self.below(10)) {
            (_, 0 | 1) => block("OR", [self.rare(scope), self.common(scope)]),
            (_, 2) => {
                let both = block("AND", [self.common(scope), self.common(scope)]);
                block("OR", [both, self.rare(scope)])
            }
            (_, 3 | 4) => block("NOT", [self.rare(scope), self.rare(scope)]),
            (Scope::Nation, 5) => block("capital_scope", [pair("development", self.roll(6..=11))]),
            (Scope::Province, 5) => block("owner", [self.common(Scope::Nation)]),
            _ => self.common(scope),
        }
    }

    fn any_loop(&mut self, scope: Scope) -> String {
        let (keyword, inner) = match scope {
            Scope::Nation if self.percent(70) => ("any_owned_province", Scope::Province),
            Scope::Nation => ("any_neighbor_country", Scope::Nation),
            Scope::Province => ("any_neighbor_province", Scope::Province),
        };
        // Some loops find nothing, and so visit every member.
        let first = if self.percent(30) { self.rare(inner) } else { self.threshold(inner) };
        block(keyword, [first, self.common(inner)])
    }

    /// A test that a nation has at least some percentage of the mean size.
    fn size(&mut self, percent: RangeInclusive<i32>) -> String {
        let (keyword, each) =
            self.pick(&[("num_of_cities", 1), ("total_development", MEAN_DEVELOPMENT)]);
        let plan = self.counts.plan;
        let world = plan.provinces * each * self.roll(percent) as usize;
        pair(keyword, world.div_ceil(plan.nations * 100))
    }

    /// A test for a modifier. Only those that stories give are tested, since the others may never be given.
    fn has_modifier(&mut self, scope: Scope) -> Option<String> {
        let index = self.index_for(scope, self.counts.stories.min(self.counts.modifiers))?;
        Some(pair(&format!("has_{}_modifier", scope.word()), names::modifier(index)))
    }
}

pub(super) fn has_flag(scope: Scope, story: usize) -> String {
    pair(&format!("has_{}_flag", scope.word()), names::flag(story))
}
