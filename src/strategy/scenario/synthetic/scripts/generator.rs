//! The generator of one script: its dice, and the localisation that it writes.

use std::ops::RangeInclusive;

use super::super::write::tag;
use super::names::{Counts, Scope};
use crate::{Dice, Seed, Tick};

const MOODS: [&str; 6] = ["Sudden", "Bitter", "Quiet", "Costly", "Welcome", "Strange"];
const MATTERS: [&str; 6] = ["Harvest", "Petition", "Quarrel", "Charter", "Rumour", "Bargain"];

pub(super) struct Generator<'a> {
    pub counts: &'a Counts<'a>,
    dice: Dice,
    /// Lines of localisation.
    phrases: &'a mut Vec<String>,
}

impl<'a> Generator<'a> {
    pub fn new(counts: &'a Counts, kind: &str, index: usize, phrases: &'a mut Vec<String>) -> Self {
        Self {
            counts,
            dice: Seed::from(counts.plan.seed).dice(Tick(0), kind, index as u64),
            phrases,
        }
    }

    pub fn roll(&mut self, range: RangeInclusive<i32>) -> i32 {
        self.dice.roll(range)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.dice.below(limit as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn several(
        &mut self,
        count: RangeInclusive<i32>,
        mut write: impl FnMut(&mut Self) -> String,
    ) -> Vec<String> {
        (0..self.roll(count)).map(|_| write(self)).collect()
    }

    pub fn tag(&mut self) -> String {
        tag(self.below(self.counts.plan.nations))
    }

    /// The index of a random story or modifier for this scope, among the first `count`; `None` if there is
    /// none.
    pub fn index_for(&mut self, scope: Scope, count: usize) -> Option<usize> {
        let near = self.below(count);
        (near..count).chain((0..near).rev()).find(|&index| Scope::of(index) == scope)
    }

    /// A whole story for this scope, if there is one.
    pub fn story(&mut self, scope: Scope) -> Option<usize> {
        self.index_for(scope, self.counts.stories)
    }

    /// Gives `key` a text, with a made-up subject in place of `%`, and returns the key.
    pub fn phrase(&mut self, key: String, pattern: &str) -> String {
        let subject = format!("{} {}", self.pick(&MOODS), self.pick(&MATTERS));
        self.phrases.push(format!(" {key}:0 \"{}\"\n", pattern.replace('%', &subject)));
        key
    }
}
