//! Which events fire in a match, and what stops the others.

use std::collections::HashMap;

use serde::Serialize;

use super::subjects;
use crate::ecs::{Entities, Key};
use crate::script::bytecode::{Instruction, Test, labelled_children};
use crate::script::definitions::EventScript;
use crate::script::evaluate::{Frame, Machine};
use crate::script::state::{Context, Name, Runtime};
use crate::script::{Names, Reader, Scripts, Truth};
use crate::sim::Sim;

/// A polled event is tested clause by clause on every subject at first, and then once in so many days.
const DAYS_BETWEEN_SAMPLES: u32 = 365;
/// How many levels of a clause's block its summary shows, and how many parts of each.
const SUMMARY_DEPTH: u32 = 2;
const SUMMARY_PARTS: usize = 3;

/// How one active event has fared, from [`Sim::coverage`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EventCoverage {
    /// Its id.
    pub event: String,
    /// `FILE:LINE` of its definition.
    pub place: String,
    /// How often it fired.
    pub fired: u64,
    /// How often its trigger was tested before it first fired. Zero means that nothing sent it.
    pub tried: u64,
    /// For one that never fired, the clause of its trigger that failed most often.
    pub stopped_by: Option<Obstacle>,
}

/// A clause that kept an event from firing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Obstacle {
    /// The clause, with the start of its block.
    pub clause: String,
    /// In how many of the tries it failed.
    pub times: u64,
}

#[derive(Default)]
pub(in crate::script) struct Tallies(HashMap<Name, Tally>);

#[derive(Default)]
struct Tally {
    fired: u64,
    tried: u64,
    /// By the clause's place among those that must all hold.
    failures: Vec<u64>,
}

/// Visits the clauses that must all hold.
fn for_each_required(
    code: &[Instruction<Test>],
    labels: &[&str],
    visit: &mut impl FnMut(&[Instruction<Test>], &[&str]),
) {
    match code[0].op {
        Test::All if labels[0].is_empty() || labels[0].eq_ignore_ascii_case("and") => {
            labelled_children(code, labels)
                .for_each(|(child, labels)| for_each_required(child, labels, visit));
        }
        _ => visit(code, labels),
    }
}

fn summary(code: &[Instruction<Test>], labels: &[&str], depth: u32) -> String {
    let label = labels[0];
    if code.len() == 1 || label.contains(' ') {
        return label.into();
    }
    let inner = depth + u32::from(!label.is_empty());
    let shown =
        labelled_children(code, labels).take(if inner > SUMMARY_DEPTH { 0 } else { SUMMARY_PARTS });
    let mut parts = Vec::from_iter(shown.map(|(child, labels)| summary(child, labels, inner)));
    parts.extend((parts.len() < labelled_children(code, labels).count()).then(|| "…".into()));
    parts.retain(|it| !it.is_empty());
    if label.is_empty() { parts.join(" ") } else { format!("{label} = {{ {} }}", parts.join(" ")) }
}

impl Tally {
    /// Every clause is tested, so that `tag = X`, which fails for all nations but one, does not hide what stops that one.
    fn add_tries(&mut self, reader: &Reader<'_>, event: &EventScript, contexts: &[Context]) {
        self.tried += contexts.len() as u64;
        let (Some(trigger), mut place) = (&event.trigger, 0) else { return };
        for_each_required(&trigger.code, &trigger.lines(), &mut |code, _| {
            let fails = |it: &&Context| {
                Machine::new(reader, it).test(code, Frame::of(it.root)) != Truth::Yes
            };
            self.failures.resize(self.failures.len().max(place + 1), 0);
            self.failures[place] += contexts.iter().filter(fails).count() as u64;
            place += 1;
        });
    }

    fn obstacle(&self, event: &EventScript) -> Option<Obstacle> {
        let (trigger, mut clauses) =
            (event.trigger.as_ref().filter(|_| self.fired == 0)?, Vec::new());
        for_each_required(&trigger.code, &trigger.lines(), &mut |code, labels| {
            clauses.push(summary(code, labels, 0))
        });
        let failed = clauses.into_iter().zip(&self.failures).filter(|it| *it.1 > 0);
        failed
            .min_by_key(|it| std::cmp::Reverse(it.1))
            .map(|(clause, &times)| Obstacle { clause, times })
    }
}

/// Runs `work` on the tallies, if they are being kept.
#[inline]
fn with_tallies(world: &mut Entities, work: impl FnOnce(&Entities, &mut Tallies)) {
    if let Some(mut tallies) = Runtime::of_mut(world).coverage.take() {
        work(world, &mut tallies);
        Runtime::of_mut(world).coverage = Some(tallies);
    }
}

pub(super) fn note_fired(world: &mut Entities, event: Name) {
    with_tallies(world, |_, tallies| tallies.0.entry(event).or_default().fired += 1);
}

/// Counts a test of an event's trigger.
pub(super) fn note_try(
    world: &mut Entities,
    scripts: &Scripts,
    event: &EventScript,
    context: &Context,
) {
    with_tallies(world, |world, tallies| {
        let tally = tallies.0.entry(event.origin.name).or_default();
        if tally.fired == 0 && !event.is_rule {
            tally.add_tries(
                &Reader::of_world(world, scripts),
                event,
                std::slice::from_ref(context),
            );
        }
    });
}

/// Tests some of the polled events that have yet to fire. A poll itself does not tell which clauses fail.
pub(super) fn sample(world: &mut Entities, scripts: &Scripts) {
    with_tallies(world, |world, tallies| {
        let (reader, period) = (
            Reader::of_world(world, scripts),
            world.schema.calendar.ticks_in(DAYS_BETWEEN_SAMPLES),
        );
        for event in
            scripts.definitions.events.all.iter().filter(|it| it.polling.is_some() && !it.is_rule)
        {
            let is_new = !tallies.0.contains_key(&event.origin.name);
            let tally = tallies.0.entry(event.origin.name).or_default();
            let is_due =
                tally.fired == 0 && (is_new || Key(event.origin.bucket).is_due(world.tick, period));
            let Some(scope) = scripts.lexicon.scope(event.kind).filter(|_| is_due) else {
                continue;
            };
            let in_play = subjects(world, scope).filter(|&it| reader.is_in_play(it) == Some(true));
            tally.add_tries(&reader, event, &Vec::from_iter(in_play.map(Context::of)));
        }
    });
}

/// Methods for a mod's author.
impl Sim {
    /// Starts counting for [`coverage`](Self::coverage), or starts again. That slows ticks, and changes no result.
    pub fn start_coverage(&mut self) {
        if Runtime::find(&self.world).is_some() {
            Runtime::of_mut(&mut self.world).coverage = Some(Tallies::default());
        }
    }

    /// Each active event in the order of the files, with how it has fared since [`start_coverage`](Self::start_coverage).
    pub fn coverage(&self) -> Vec<EventCoverage> {
        let tallies = Runtime::find(&self.world).and_then(|it| it.coverage.as_ref());
        let Some((scripts, tallies)) = self.ruleset().scripts().zip(tallies) else {
            return Vec::new();
        };
        let (names, none) = (self.world.content::<Names>(), Tally::default());
        let describe = |event: &EventScript| {
            let (origin, tally) =
                (&event.origin, tallies.0.get(&event.origin.name).unwrap_or(&none));
            EventCoverage {
                event: names.text(origin.name).into(),
                place: format!("{}:{}", origin.file, origin.position.0),
                fired: tally.fired,
                tried: tally.tried,
                stopped_by: tally.obstacle(event),
            }
        };
        scripts.definitions.events.all.iter().filter(|it| !it.is_rule).map(describe).collect()
    }
}
