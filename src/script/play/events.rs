//! Firing an event: its trigger, its `immediate`, and who gets to answer it.

use fogline_macros::Event;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::ecs::{Faction, Level, Work};
use crate::num::{Dice, Tick};
use crate::script::bytecode::Script;
use crate::script::definitions::{EventScript, Origin};
use crate::script::evaluate::{Halt, Machine, Run};
use crate::script::state::{Context, Datum, FactKey, Name, Runtime, Subject, Waiting};
use crate::script::{Reader, Truth, limits};

/// The steps that sending an event costs, so that the limit on steps bounds memory too.
pub(super) const STEPS_TO_SEND: u32 = 50;

/// A scripted event has fired.
#[derive(Event, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EventFired {
    /// Its id.
    pub event: Name,
    /// Who owns the entity that it is about.
    pub faction: Option<Faction>,
    /// Whether its script says `major = yes`.
    pub is_major: bool,
}

/// Each option's place, and whether its condition holds.
pub(super) type Options = SmallVec<[(u16, Truth); 8]>;

/// What runs once the present script has ended.
pub(in crate::script) enum Next<'a> {
    Event(Name),
    Effect(&'a Origin, &'a Script),
}

impl EventScript {
    pub(super) fn is_used_up(&self, reader: &Reader<'_>) -> bool {
        let (lexicon, table) = (&reader.scripts.lexicon, reader.scripts.lexicon.own.fired_events);
        let key =
            FactKey { name: self.origin.name, ..FactKey::of(lexicon.tables[table as usize].name) };
        self.fires_once && reader.has_flag(table, &key, lexicon.global()) == Some(true)
    }

    /// The options that are not barred, and whose conditions are not known to fail.
    pub(super) fn available(&self, machine: &mut Machine<'_, '_>, barred: &[u16]) -> Options {
        let unbarred =
            (0..=u16::MAX).zip(&self.options).filter(|(place, _)| !barred.contains(place));
        let tested =
            unbarred.map(|(place, option)| (place, machine.holds(option.trigger.as_ref())));
        tested.filter(|&(_, truth)| truth != Truth::No).collect()
    }

    /// The option that the AI chooses. If no option has any weight, it is the first that is available.
    pub(super) fn choose(
        &self,
        machine: &mut Machine<'_, '_>,
        barred: &[u16],
        dice: Dice,
    ) -> Option<u16> {
        let available = self.available(machine, barred);
        let weighed = available
            .iter()
            .map(|&(place, _)| (place, machine.weigh(&self.options[usize::from(place)].weight)));
        super::draw(dice, weighed).or(available.first().map(|&(place, _)| place))
    }
}

impl<'a> Run<'a> {
    /// Fires an event after so many ticks, or once the present script has ended.
    pub(in crate::script) fn send(
        &mut self,
        event: Name,
        context: Context,
        ticks: u32,
    ) -> Result<(), Halt> {
        self.spend(STEPS_TO_SEND + context.targets.len() as u32)?;
        let (root, due) = (context.root, self.world.tick + ticks);
        let Some(scope) = self.scripts.lexicon.scope(root.kind()) else { return Ok(()) };
        if self.scripts.definitions.events.get(event).is_none() {
            return Ok(());
        } else if ticks == 0 {
            self.queue(Next::Event(event), context);
            return Ok(());
        }
        let (stored, context) =
            (self.reader().store(root).without_owner(), self.reader().store_context(&context));
        let is_added = scope.stores.agenda.edit(self.world, root.index(), |agenda| {
            let that_day =
                agenda.iter().filter(|((day, _), _)| *day == due).map(|((_, place), _)| place + 1);
            let (place, has_room) =
                (that_day.max().unwrap_or(0), agenda.iter().len() < limits::PENDING_EVENTS);
            has_room
                .then(|| agenda.insert((due, place), Waiting { event, context }, Level::UNKNOWN))
        });
        match is_added {
            Some(Some(())) => Runtime::of_mut(self.world).event_timers.set(due, stored),
            Some(None) => {
                let limit = limits::PENDING_EVENTS;
                self.fault(format_args!(
                    "sent an event to an entity that has {limit} waiting, and it was dropped"
                ));
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn queue(&mut self, next: Next<'a>, context: Context) {
        self.fired.push(Some((next, context, self.chain + 1)));
    }

    pub(in crate::script) fn fire_queued(&mut self) -> Result<(), Halt> {
        for place in 0.. {
            let Some((next, context, chain)) = self.fired.get_mut(place).and_then(Option::take)
            else {
                break;
            };
            let event = match next {
                Next::Event(name) => self.scripts.definitions.events.get(name),
                Next::Effect(..) => None,
            };
            self.origin.trace(self.world, self.context.root);
            (self.context, self.chain) = (context, chain);
            self.origin = match (&next, event) {
                (Next::Effect(origin, _), _) => origin,
                (_, Some(event)) => &event.origin,
                (_, None) => continue,
            };
            let _lap = self.world.stopwatch.lap(Work::Script, &self.origin.title);
            if chain > limits::CHAIN_LENGTH {
                return Err(self.fault(format_args!(
                    "ends a chain of {} events, which was cut",
                    limits::CHAIN_LENGTH
                )));
            }
            match (next, event) {
                (Next::Effect(_, script), _) => self.perform(Some(script))?,
                (_, event) => event.map_or(Ok(()), |event| self.fire(event))?,
            }
        }
        Ok(())
    }

    /// Whether an event could fire for the root now.
    pub(super) fn may_fire(&mut self, event: &EventScript) -> Result<bool, Halt> {
        let (reader, root) = (self.reader(), self.context.root);
        let is_possible = root.kind() == event.kind
            && reader.is_in_play(root) == Some(true)
            && !event.is_used_up(&reader);
        // A polled event must not fire while it is open, or it would repeat until an answer made its trigger
        // false.
        let is_unanswered = || event.polling.is_some() && self.is_open(event.origin.name, root);
        let is_tried = is_possible && !is_unanswered();
        let holds = is_tried && self.holds(event.trigger.as_ref())?;
        if is_tried {
            super::coverage::note_try(self.world, self.scripts, event, &self.context);
        }
        Ok(holds)
    }

    fn fire(&mut self, event: &'a EventScript) -> Result<(), Halt> {
        if !self.may_fire(event)? {
            return Ok(());
        }
        let (lexicon, name, root) = (&self.scripts.lexicon, event.origin.name, self.context.root);
        if event.fires_once {
            let since = Some(Datum::Since(self.world.tick));
            self.scripts.write_own(
                self.world,
                lexicon.own.fired_events,
                lexicon.global(),
                name,
                since,
            );
        }
        let faction = self.reader().owner_of(root).flatten();
        if !event.is_rule {
            self.world.emit(EventFired { event: name, faction, is_major: event.is_major });
            super::coverage::note_fired(self.world, name);
        }
        self.perform(event.immediate.as_ref())?;
        if !event.is_hidden && self.present(event, lexicon.faction_subject(faction)) {
            return Ok(());
        }
        let dice =
            if event.options.len() > 1 { self.dice(root) } else { self.world.dice("", 0_u64) };
        let choice = self.evaluate(|machine| event.choose(machine, &[], dice))?;
        self.run_option(event, choice)
    }

    /// Runs an option, if there is one, and then `after`.
    pub(super) fn run_option(
        &mut self,
        event: &EventScript,
        option: Option<u16>,
    ) -> Result<(), Halt> {
        self.perform(
            option.and_then(|it| event.options.get(usize::from(it))).map(|it| &it.effect),
        )?;
        self.perform(event.after.as_ref())
    }

    /// Removes and returns an entity's scheduled events whose date has come.
    pub(super) fn take_due(
        world: &mut crate::systems::World,
        scripts: &crate::script::Scripts,
        subject: Subject,
        now: Tick,
    ) -> SmallVec<[Waiting; 4]> {
        let Some(scope) = scripts.lexicon.scope(subject.kind()) else { return SmallVec::new() };
        let due = scope.stores.agenda.edit(world, subject.index(), |agenda| {
            let due = agenda
                .iter()
                .filter(|((day, _), _)| *day <= now)
                .map(|(_, it)| it.clone())
                .collect();
            agenda.retain(|(day, _), _| *day > now);
            due
        });
        due.unwrap_or_default()
    }
}
