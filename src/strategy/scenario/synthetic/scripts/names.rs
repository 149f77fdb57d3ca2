//! The names that scripts share. Each follows from an index, so scripts are written separately
//! and yet no reference dangles.

use super::super::Synthetic;

/// The number of events in a story, which is a chain of related events. A whole story owns a flag, which it
/// both sets and clears.
pub(super) const STORY_LENGTH: usize = 5;
const VARIABLES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Nation,
    Province,
}

impl Scope {
    /// Every tenth story, and every tenth modifier, is for provinces.
    pub fn of(index: usize) -> Self {
        if index % 10 == 9 { Self::Province } else { Self::Nation }
    }

    /// The word in keywords such as `has_country_flag`.
    pub fn word(self) -> &'static str {
        match self {
            Self::Nation => "country",
            Self::Province => "province",
        }
    }
}

pub(super) struct Counts<'a> {
    pub plan: &'a Synthetic,
    /// The number of whole stories.
    pub stories: usize,
    /// How many of the effect templates are event modifiers.
    pub modifiers: usize,
}

impl<'a> Counts<'a> {
    pub fn new(plan: &'a Synthetic) -> Self {
        let modifiers = plan.effects - plan.effects / 4;
        Self { plan, stories: plan.events / STORY_LENGTH, modifiers }
    }
}

pub(super) fn namespace(story: usize) -> String {
    format!("story_{story}")
}

pub(super) fn event_id(story: usize, place: usize) -> String {
    format!("{}.{}", namespace(story), place + 1)
}

pub(super) fn flag(story: usize) -> String {
    format!("story_{story}_begun")
}

/// The global flag that a story sets. One story in ten has one.
pub(super) fn global_flag(story: usize) -> Option<String> {
    (story % 10 == 4).then(|| format!("story_{story}_known"))
}

pub(super) fn counter(story: usize) -> String {
    format!("counter_{}", story % VARIABLES)
}

pub(super) fn modifier(index: usize) -> String {
    format!("modifier_{index}")
}
