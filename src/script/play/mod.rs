//! Scripts in a running match: events, decisions, on-actions, and effects that go on and off.

mod ai;
mod coverage;
mod decision_lists;
mod decisions;
mod disclosures;
mod entity_decisions;
mod events;
mod exchange;
mod firing_chance;
mod jobs;
mod maintenance;
mod open_events;
mod poll;
mod refusal;
mod stored;
mod switches;
mod tooltips;

pub use ai::play_scripts;
pub(super) use coverage::Tallies;
pub use coverage::{EventCoverage, Obstacle};
pub(crate) use decision_lists::{DAYS_BETWEEN_LISTS, list_decisions, outdate_answers};
pub use decisions::{Decision, DecisionTaken, TakeDecision};
pub(crate) use disclosures::preserving_seat_state;
pub use entity_decisions::TakeDecisionFor;
pub use events::EventFired;
pub(super) use events::Next;
pub(crate) use jobs::{begin_match, run_jobs, start};
pub use maintenance::ScriptsReloaded;
pub(crate) use maintenance::{
    after_reload, begin_step, find_stale, index_effects, rebuild_caches, remove_expired,
    unindex_despawned,
};
pub use open_events::{AnswerEvent, EventOption, OpenEvent};
pub(crate) use open_events::{answer_due, has_player, major_event_of, set_player};
pub(crate) use poll::run_tick;
pub(super) use poll::{PollShare, poll_schedule};
pub use refusal::ScriptRefusal;
pub use stored::StoredState;
pub use switches::{SwitchOff, SwitchOn};
pub use tooltips::Tooltip;

use super::Scripts;
use super::lexicon::Scope;
use super::state::Subject;
use crate::ecs::{Entities, Key, Pooled};
use crate::num::{Decimal, Dice};
use crate::systems::World;

/// Runs `work` with the game's scripts, or returns the default if the game has none.
fn with_scripts<R: Default>(world: &mut World, work: impl FnOnce(&mut World, &Scripts) -> R) -> R {
    let schema = world.schema.clone();
    schema.find_content().map(|scripts| work(world, scripts)).unwrap_or_default()
}

/// The entities of a kind whose turn falls on this tick, in order of key. Each has a turn once every `days`.
fn due_subjects(
    world: &Entities,
    scope: &Scope,
    days: u32,
) -> impl Iterator<Item = Subject> + use<> {
    let (info, period) =
        (&world.schema.kinds[usize::from(scope.kind)], world.schema.calendar.ticks_in(days));
    let due = Key::public(info.name, 0).due_among(info.public_count(), world.tick, period);
    with_spawned(due, world, scope, |key| key.is_due(world.tick, period))
}

/// Every entity of a scope, in order of key.
fn subjects(world: &Entities, scope: &Scope) -> impl Iterator<Item = Subject> + use<> {
    with_spawned(
        0..world.schema.kinds[usize::from(scope.kind)].public_count(),
        world,
        scope,
        |_| true,
    )
}

/// The spawned entities are listed at once, since scripts may add to them.
fn with_spawned<I: Iterator<Item = u32>, F: Fn(Key) -> bool>(
    public: I,
    world: &Entities,
    &Scope { kind, has_spawned, .. }: &Scope,
    is_wanted: F,
) -> WithSpawned<I> {
    let (mut slots, table) =
        (Pooled::<Vec<u32>>::default(), &world.entity_tables[usize::from(kind)]);
    slots.clear();
    slots.extend(
        table
            .spawned()
            .take_while(|_| has_spawned)
            .filter(|it| is_wanted(it.1))
            .map(|it| it.0 as u32),
    );
    slots.reverse();
    WithSpawned { kind, public, slots }
}

struct WithSpawned<I> {
    kind: u8,
    public: I,
    /// The last comes first.
    slots: Pooled<Vec<u32>>,
}

impl<I: Iterator<Item = u32>> Iterator for WithSpawned<I> {
    type Item = Subject;

    fn next(&mut self) -> Option<Subject> {
        Some(Subject::new(self.kind, self.public.next().or_else(|| self.slots.pop())?))
    }
}

/// Draws one of the choices by weight. Returns `None` if no weight is positive.
pub(super) fn draw<T>(mut dice: Dice, choices: impl Iterator<Item = (T, Decimal)>) -> Option<T> {
    let (mut total, mut chosen) = (0_u64, None);
    for (choice, weight) in choices.filter(|(_, weight)| *weight > Decimal::ZERO) {
        total = total.saturating_add(weight.raw() as u64);
        if dice.below(total) < weight.raw() as u64 {
            chosen = Some(choice);
        }
    }
    chosen
}
