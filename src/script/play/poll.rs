//! What scripts do on each tick. Polling buckets events, not subjects, so that each is tested for
//! all its subjects at once.

use super::{is_due, subjects, with_scripts};
use crate::ecs::{Entities, Key};
use crate::num::{Decimal, Dice};
use crate::script::bytecode::Trigger;
use crate::script::definitions::{Control, ControlledEffect, EventScript, Origin, Polling};
use crate::script::evaluate::{Machine, Run, indexes, retain};
use crate::script::keywords::Schedule;
use crate::script::state::{Context, Datum, FactKey, Runtime, Subject, bit_is_set};
use crate::script::{Columns, Reader, Scripts, Truth, limits};
use crate::systems::World;

/// The days over which the checks of effects are spread.
const EFFECT_DAYS: u32 = 30;

/// Something that a poll found, to be done once the poll is over.
enum Finding<'a> {
    /// With the ticks until it happens.
    Event(&'a EventScript, Subject, u32),
    /// With whether the entity should now have it.
    Effect(&'a ControlledEffect, Subject, bool),
    TooSlow(&'a Origin),
}

/// Fires the events whose date has come, runs pulses, and polls events and effects.
pub(crate) fn run_tick(world: &mut World) {
    with_scripts(world, |world, scripts| {
        world.refresh_shadows();
        wake(world, scripts);
        for action in &scripts.definitions.on_actions.all {
            let Schedule::EveryDays(days) = action.schedule else { continue };
            for subject in subjects(scripts, action.kind) {
                if is_due(world, subject, days) {
                    action.run(world, scripts, Context::of(subject));
                }
            }
        }
        let mut columns = std::mem::take(&mut Runtime::of_mut(world).columns);
        let findings =
            Poll { reader: Reader::of_world(world, scripts), world, scripts, findings: Vec::new() }
                .run(&mut columns);
        Runtime::of_mut(world).columns = columns;
        findings.into_iter().for_each(|finding| finding.act(world, scripts));
    });
}

fn wake(world: &mut World, scripts: &Scripts) {
    let now = world.tick;
    while let Some(&(_, subject)) = Runtime::of(world).wakings.first().filter(|it| it.0 <= now) {
        Runtime::of_mut(world).wakings.pop_first();
        for waiting in Run::take_due(world, scripts, subject, now) {
            scripts.fire(world, waiting.event, waiting.context, 0);
        }
    }
}

struct Poll<'w, 'a> {
    reader: Reader<'w>,
    world: &'w Entities,
    scripts: &'a Scripts,
    findings: Vec<Finding<'a>>,
}

impl<'a> Poll<'_, 'a> {
    fn run(mut self, columns: &mut Columns) -> Vec<Finding<'a>> {
        let (definitions, now) = (&self.scripts.definitions, self.world.tick);
        let effect_period = self.world.schema.calendar.ticks_in(EFFECT_DAYS);
        columns.begin_poll();
        for event in &definitions.events.all {
            if let Some(polling) = &event.polling
                && Key(event.origin.bucket).is_due(now, polling.period)
                && !event.is_spent(&self.reader)
            {
                self.poll_event(columns, event, polling);
            }
        }
        for effect in
            definitions.effects.all.iter().filter(|it| matches!(it.control, Control::Triggered))
        {
            if Key(effect.origin.bucket).is_due(now, effect_period)
                && let Some(mask) = self.select(
                    columns,
                    &effect.origin,
                    (effect.kind, effect.trigger.as_ref()),
                    |_| {},
                )
            {
                self.compare_holders(effect, mask);
            }
        }
        let mut kinds: Vec<u8> =
            definitions.families.iter().filter(|it| !it.1.is_empty()).map(|it| it.0).collect();
        kinds.sort_unstable();
        kinds.dedup();
        for subject in kinds.into_iter().flat_map(|kind| subjects(self.scripts, kind)) {
            if is_due(self.world, subject, EFFECT_DAYS) {
                self.check_switches(subject);
            }
        }
        self.findings
    }

    fn select<'c>(
        &mut self,
        columns: &'c mut Columns,
        origin: &'a Origin,
        wanted: (u8, Option<&Trigger>),
        mut thin_out: impl FnMut(&mut [u64]),
    ) -> Option<&'c [u64]> {
        let selected = columns.select((&self.reader, self.world), wanted, &mut thin_out);
        selected.map_err(|_| self.findings.push(Finding::TooSlow(origin))).ok()
    }

    fn poll_event(&mut self, columns: &mut Columns, event: &'a EventScript, polling: &Polling) {
        let (world, subject) = (self.world, |index| Subject::new(event.kind, index));
        let roll = |index| Roll::new(world, &event.origin, polling, subject(index));
        // Most rolls fail whatever the factors are, and then the dear clauses need no testing.
        let thin_out = |mask: &mut [u64]| {
            if polling.mean_time.is_some() {
                retain(mask, |index| roll(index).is_some_and(|it| it.succeeds(polling.soonest)));
            }
        };
        let wanted = (event.kind, event.trigger.as_ref());
        let Some(mask) = self.select(columns, &event.origin, wanted, thin_out) else { return };
        for index in indexes(mask) {
            let wait = polling.mean_time.as_ref().map_or(Some(0), |mean_time| {
                let context = Context::of(subject(index));
                roll(index)?.wait(Machine::new(&self.reader, &context).weigh(mean_time))
            });
            self.findings.extend(wait.map(|ticks| Finding::Event(event, subject(index), ticks)));
        }
    }

    fn compare_holders(&mut self, effect: &'a ControlledEffect, wanted: &[u64]) {
        let lexicon = &self.scripts.lexicon;
        let Some(table) =
            lexicon.scope(effect.kind).map(|it| &lexicon.tables[it.triggered as usize])
        else {
            return;
        };
        let held = Runtime::of(self.world)
            .holders(&FactKey { name: effect.origin.name, ..FactKey::of(table.name) });
        for (now, before, should_have) in [(wanted, held, true), (held, wanted, false)] {
            let changed = indexes(now).filter(|&index| !bit_is_set(before, index));
            self.findings.extend(
                changed
                    .map(|it| Finding::Effect(effect, Subject::new(effect.kind, it), should_have)),
            );
        }
    }

    /// A switched effect lasts only while its potential holds.
    fn check_switches(&mut self, subject: Subject) {
        let (reader, definitions) = (&self.reader, &self.scripts.definitions);
        let effects = reader.entries(subject, reader.schema.top_level(), |it| &it.effects);
        for ((template, _), _) in effects.iter().flat_map(|it| it.from(None)) {
            let Some(effect) =
                definitions.controlled.get(template).and_then(|&it| definitions.effects.get(it))
            else {
                continue;
            };
            let from = self.scripts.lexicon.faction_subject(reader.owner_of(subject).flatten());
            let context = Context { from, ..Context::of(subject) };
            if effect.kind == subject.kind()
                && Machine::new(reader, &context).holds(effect.potential.as_ref()) == Truth::No
            {
                self.findings.push(Finding::Effect(effect, subject, false));
            }
        }
    }
}

/// Whether an event with a mean time happens to a subject before its next check.
///
/// It does so with the chance `period / mean time`, on any of the period's ticks alike. The wait
/// for a check and the wait after it then add up to one period on average, which makes the whole
/// wait average the mean time.
struct Roll {
    dice: Dice,
    /// A fraction of 48 bits.
    fraction: u64,
    period: u32,
}

impl Roll {
    fn new(world: &Entities, origin: &Origin, polling: &Polling, subject: Subject) -> Option<Self> {
        let mut dice = world.dice("mean time", subject.key(&world.schema)?.0 ^ origin.bucket);
        Some(Self { fraction: dice.bits() >> 16, dice, period: polling.period })
    }

    fn succeeds(&self, mean_time: Decimal) -> bool {
        let period = i128::from(Decimal::from(self.period).raw());
        i128::from(self.fraction) * i128::from(mean_time.raw()) < period << 48
    }

    /// The ticks until it happens.
    fn wait(mut self, mean_time: Decimal) -> Option<u32> {
        self.succeeds(mean_time).then(|| self.dice.below(self.period.into()) as u32)
    }
}

impl Finding<'_> {
    fn act(self, world: &mut World, scripts: &Scripts) {
        match self {
            // The stack machine confirms the trigger as the event fires.
            Self::Event(event, subject, ticks) => {
                scripts.fire(world, event.origin.name, Context::of(subject), ticks)
            }
            Self::Effect(effect, subject, should_have) => {
                if let (Control::Triggered, Some(scope)) =
                    (&effect.control, scripts.lexicon.scope(effect.kind))
                {
                    let since = should_have.then_some(Datum::Since(world.tick));
                    scripts.write_own(world, scope.triggered, subject, effect.origin.name, since);
                }
                if !should_have {
                    return effect.end(world, scripts, subject);
                }
                Run::start(world, (scripts, &effect.origin), Context::of(subject), |run| {
                    run.add_effect(subject, &effect.key(), None)
                });
            }
            Self::TooSlow(origin) => {
                let (each, all) = (limits::CONDITION_STEPS, limits::RUN_STEPS);
                let what = format_args!(
                    "was not checked: its trigger takes more than {each} steps for one entity, or {all} for all"
                );
                origin.report(world, Subject::NOBODY, what);
            }
        }
    }
}
