//! What scripts do on each tick. Polling spreads events over ticks, and not subjects, so that each event is
//! tested for all its subjects at once.

use super::firing_chance::FiringChance;
use super::{due_subjects, with_scripts};
use crate::ecs::{Entities, Key, Pooled, Work};
use crate::num::Calendar;
use crate::script::definitions::{
    Control, ControlledEffect, Definitions, EventScript, Origin, PollEntry, Polled, Polling,
};
use crate::script::evaluate::{Machine, Prefilter, Run, indexes};
use crate::script::keywords::Schedule;
use crate::script::state::{Context, Datum, FactKey, Name, Runtime, Subject, bit_is_set};
use crate::script::{Columns, Reader, Scripts, Truth, limits};
use crate::systems::World;

/// The days over which the checks of effects are spread.
const EFFECT_DAYS: u32 = 30;
/// If events × entities is below this, waking other threads costs more than it saves.
const PARALLEL_TESTS: usize = 200_000;

/// One thread's buffers for polling.
#[derive(Default)]
pub(in crate::script) struct PollShare {
    columns: Columns,
    findings: Vec<Finding>,
}

/// Something that a poll found, to be done once the poll is over.
#[derive(Clone, Copy)]
enum Finding {
    /// An event to fire, with the ticks until it does.
    Event(Name, Subject, u32),
    /// An effect to start or end, with whether the entity should have it.
    Effect(Name, Subject, bool),
    TooSlow(Polled),
}

/// The events and then the effects that are polled, in the order of their files.
pub(in crate::script) fn poll_schedule(
    definitions: &Definitions,
    calendar: &Calendar,
) -> Vec<PollEntry> {
    let turn = |polled, origin: &Origin, period| PollEntry {
        polled,
        period,
        phase: Key(origin.bucket).bucket(period),
    };
    let events = (0..).zip(&definitions.events.all).filter_map(|(place, it)| {
        Some(turn(Polled::Event(place), &it.origin, it.polling.as_ref()?.period))
    });
    let effects = (0..)
        .zip(&definitions.effects.all)
        .filter(|(_, it)| matches!(it.control, Control::Triggered));
    let period = calendar.ticks_in(EFFECT_DAYS);
    events
        .chain(effects.map(|(place, it)| turn(Polled::Effect(place), &it.origin, period)))
        .collect()
}

/// Fires the events whose date has come, runs pulses, and polls events and effects.
pub(crate) fn run_tick(world: &mut World) {
    with_scripts(world, |world, scripts| {
        let _lap = world.stopwatch.lap(Work::Engine, "polling");
        fire_due_events(world, scripts);
        for action in &scripts.definitions.on_actions.all {
            let Schedule::EveryDays(days) = action.schedule else { continue };
            let Some(scope) = scripts.lexicon.scope(action.kind) else { continue };
            for subject in due_subjects(world, scope, days) {
                // An earlier entity's script may have despawned this one.
                if Reader::of_world(world, scripts).exists(subject) == Some(true) {
                    action.run(world, scripts, Context::of(subject));
                }
            }
        }
        super::coverage::sample(world, scripts);
        let mut shares = std::mem::take(&mut Runtime::of_mut(world).poll_shares);
        let findings = poll(world, scripts, &mut shares);
        findings.iter().for_each(|finding| _ = finding.act(world, scripts));
        Runtime::of_mut(world).poll_shares = shares;
    });
}

/// Polls all that is due. The events and effects are shared among threads in runs, so the findings are in the
/// same order on any number of threads.
fn poll<'s>(world: &World, scripts: &Scripts, shares: &'s mut Vec<PollShare>) -> &'s [Finding] {
    let (reader, now) = (Reader::of_world(world, scripts), world.tick.0);
    let (schedule, mut due) =
        (&scripts.definitions.poll_schedule, Pooled::<Vec<Polled>>::default());
    due.clear();
    due.extend(schedule.iter().filter(|it| now % it.period == it.phase).map(|it| it.polled));
    let subjects: usize =
        scripts.lexicon.scopes().map(|it| world.entity_tables[usize::from(it.kind)].living()).sum();
    let workers = world.workers.if_large(due.len() * subjects >= PARALLEL_TESTS);
    shares.resize_with(shares.len().max(workers.threads()), PollShare::default);
    let runs = due.chunks(due.len().div_ceil(workers.threads()).max(1));
    shares.iter_mut().for_each(|it| it.findings.clear());
    workers.for_each(runs.zip(shares.iter_mut()), |(run, PollShare { columns, findings })| {
        Poll { reader, world, findings }.run(run, columns);
    });
    let (PollShare { findings, .. }, rest) = shares.split_first_mut().expect("there is a thread");
    rest.iter_mut().for_each(|it| findings.append(&mut it.findings));
    Poll { reader, world, findings }.check_due_switches();
    findings
}

fn fire_due_events(world: &mut World, scripts: &Scripts) {
    let now = world.tick;
    while let Some(subject) = Runtime::of_mut(world).event_timers.pop_due(now) {
        let subject = Reader::of_world(world, scripts).find(subject);
        for waiting in Run::take_due(world, scripts, subject, now) {
            let context = Reader::of_world(world, scripts).find_context(&waiting.context);
            scripts.fire(world, waiting.event, context, 0);
        }
    }
}

struct Poll<'a> {
    reader: Reader<'a>,
    world: &'a Entities,
    findings: &'a mut Vec<Finding>,
}

impl Poll<'_> {
    fn run(mut self, due: &[Polled], columns: &mut Columns) {
        let definitions = &self.reader.scripts.definitions;
        columns.begin_poll();
        for &polled in due {
            let _lap = self.world.stopwatch.lap(Work::Script, &definitions.origin_of(polled).title);
            let first = self.findings.len();
            let outcome = match polled {
                Polled::Event(place) => {
                    self.poll_event(columns, &definitions.events.all[place as usize])
                }
                Polled::Effect(place) => {
                    self.poll_effect(columns, &definitions.effects.all[place as usize])
                }
            };
            let subject = |it: &Finding| match *it {
                Finding::Event(_, subject, _) | Finding::Effect(_, subject, _) => subject,
                Finding::TooSlow(_) => Subject::NOBODY,
            };
            // Masks are in order of slot.
            if self
                .findings
                .get(first)
                .is_some_and(|it| self.reader.has_spawned(subject(it).kind()))
            {
                self.findings[first..].sort_unstable_by_key(|it| self.reader.key_of(subject(it)));
            }
            self.findings.extend(outcome.is_none().then_some(Finding::TooSlow(polled)));
        }
    }

    fn check_due_switches(mut self) {
        let definitions = &self.reader.scripts.definitions;
        for scope in self.reader.scripts.lexicon.scopes() {
            if definitions.families.iter().any(|(kind, all)| *kind == scope.kind && !all.is_empty())
            {
                due_subjects(self.world, scope, EFFECT_DAYS).for_each(|it| self.check_switches(it));
            }
        }
    }

    /// Polls one event. Returns `None` if that took too many steps.
    fn poll_event(&mut self, columns: &mut Columns, event: &EventScript) -> Option<()> {
        let Some(polling) = event.polling.as_ref().filter(|_| !event.is_used_up(&self.reader))
        else {
            return Some(());
        };
        let (kind, has_spawned) = (event.kind, self.reader.has_spawned(event.kind));
        let chance =
            FiringChance { world: self.world, origin: &event.origin, polling, kind, has_spawned };
        let prefilter =
            Prefilter { is_cheap: chance.is_rare(), narrow_mask: &|mask| chance.narrow_mask(mask) };
        let wanted = (event.kind, event.trigger.as_ref());
        for index in indexes(columns.select((&self.reader, self.world), wanted, Some(prefilter))?) {
            let context = Context::of(Subject::new(event.kind, index));
            let wait = polling.half_life.as_ref().map_or(Some(0), |half_life| {
                let half_life = Machine::new(&self.reader, &context).weigh(half_life);
                chance.wait(index, Polling::mean_time(polling.period, half_life))
            });
            self.findings
                .extend(wait.map(|it| Finding::Event(event.origin.name, context.root, it)));
        }
        Some(())
    }

    fn poll_effect(&mut self, columns: &mut Columns, effect: &ControlledEffect) -> Option<()> {
        let wanted = (effect.kind, effect.trigger.as_ref());
        let mask = columns.select((&self.reader, self.world), wanted, None)?;
        self.compare_holders(effect, mask);
        Some(())
    }

    fn compare_holders(&mut self, effect: &ControlledEffect, wanted: &[u64]) {
        let lexicon = &self.reader.scripts.lexicon;
        let Some(table) =
            lexicon.scope(effect.kind).map(|it| &lexicon.tables[it.triggered as usize])
        else {
            return;
        };
        let held = Runtime::of(self.world)
            .holders(effect.kind, &FactKey { name: effect.origin.name, ..FactKey::of(table.name) });
        for (now, before, should_have) in [(wanted, held, true), (held, wanted, false)] {
            let changed = indexes(now).filter(|&index| !bit_is_set(before, index));
            self.findings.extend(changed.map(|it| {
                Finding::Effect(effect.origin.name, Subject::new(effect.kind, it), should_have)
            }));
        }
    }

    /// Finds the subject's switched effects that must end because their potential has stopped holding.
    fn check_switches(&mut self, subject: Subject) {
        let (reader, definitions) = (&self.reader, &self.reader.scripts.definitions);
        let effects = reader.entries(subject, reader.schema.top_level(), |it| &it.effects);
        for ((template, _), _) in effects.iter().flat_map(|it| it.from(None)) {
            let Some(effect) =
                definitions.controlled.get(&**template).and_then(|&it| definitions.effects.get(it))
            else {
                continue;
            };
            let from =
                self.reader.scripts.lexicon.faction_subject(reader.owner_of(subject).flatten());
            let context = Context { from, ..Context::of(subject) };
            if effect.kind == subject.kind()
                && Machine::new(reader, &context).holds(effect.potential.as_ref()) == Truth::No
            {
                self.findings.push(Finding::Effect(effect.origin.name, subject, false));
            }
        }
    }
}

impl Finding {
    fn act(self, world: &mut World, scripts: &Scripts) -> Option<()> {
        match self {
            // The stack machine confirms the trigger as the event fires.
            Self::Event(event, subject, ticks) => {
                scripts.fire(world, event, Context::of(subject), ticks)
            }
            Self::Effect(name, subject, should_have) => {
                let effect = scripts.definitions.effects.get(name)?;
                if let (Control::Triggered, Some(scope)) =
                    (&effect.control, scripts.lexicon.scope(effect.kind))
                {
                    let since = should_have.then_some(Datum::Since(world.tick));
                    scripts.write_own(world, scope.triggered, subject, effect.origin.name, since);
                }
                if !should_have {
                    effect.end(world, scripts, subject);
                } else {
                    effect.start(world, scripts, Context::of(subject));
                }
            }
            Self::TooSlow(polled) => {
                let (each, all) = (limits::CONDITION_STEPS, limits::RUN_STEPS);
                let what = format_args!(
                    "was not checked: its trigger takes more than {each} steps for one entity, or {all} for all"
                );
                scripts.definitions.origin_of(polled).report(world, Subject::NOBODY, what);
            }
        }
        Some(())
    }
}
