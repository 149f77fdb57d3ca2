//! Scripts in a running match: events, decisions, on-actions, and effects that go on and off.

mod ai;
mod decision_lists;
mod decisions;
mod disclosures;
mod events;
mod firing_chance;
mod jobs;
mod maintenance;
mod open_events;
mod poll;
mod refusal;
mod switches;
mod tooltips;

pub use ai::play_scripts;
pub(crate) use decision_lists::{DAYS_BETWEEN_LISTS, list_decisions, outdate_answers};
pub use decisions::{Decision, DecisionTaken, TakeDecision};
pub(crate) use disclosures::preserving_seat_state;
pub use events::EventFired;
pub(super) use events::Next;
pub(crate) use jobs::{run_jobs, start};
pub use maintenance::ScriptsReloaded;
pub(crate) use maintenance::{
    after_reload, begin_step, find_stale, index_effects, rebuild_caches, remove_expired,
};
pub use open_events::{AnswerEvent, EventOption, OpenEvent};
pub(crate) use open_events::{answer_due, has_player, major_event_of, set_player};
pub(crate) use poll::run_tick;
pub(super) use poll::{PollShare, poll_schedule};
pub use refusal::ScriptRefusal;
pub use switches::{SwitchOff, SwitchOn};

use super::Scripts;
use super::state::Subject;
use crate::ecs::{Entities, Key};
use crate::num::{Decimal, Dice};
use crate::systems::World;

/// Runs `work` with the game's scripts, or returns the default if the game has none.
fn with_scripts<R: Default>(world: &mut World, work: impl FnOnce(&mut World, &Scripts) -> R) -> R {
    let schema = world.schema.clone();
    schema.find_content().map(|scripts| work(world, scripts)).unwrap_or_default()
}

/// The entities of a kind whose turn falls on this tick. Each has a turn once every `days`.
fn due_subjects(world: &Entities, kind: u8, days: u32) -> impl Iterator<Item = Subject> + use<> {
    let (info, period) =
        (&world.schema.kinds[usize::from(kind)], world.schema.calendar.ticks_in(days));
    let due = Key::public(info.name, 0).due_among(info.public_count(), world.tick, period);
    due.map(move |index| Subject::new(kind, index))
}

/// Every entity of a kind.
fn subjects(scripts: &Scripts, kind: u8) -> impl Iterator<Item = Subject> + use<> {
    let count = scripts.lexicon.scope(kind).map_or(0, |scope| scope.count);
    (0..count).map(move |index| Subject::new(kind, index))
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
