//! The typed event bus, and timers: events that wait for a date.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ecs::{
    BitWriter, Field, Misread, SaveProblem, Schema, Shape, Span, StoredValues, Trail,
};
use crate::ecs::{Erased, Timer, Translation, object_of, registered};
use crate::num::Tick;

/// Something that happened, for other systems to act on. Events stay on the server.
///
/// Derive it, and register it with [`SimBuilder::event`](crate::SimBuilder::event) or by adding a
/// handler with [`SimBuilder::on`](crate::SimBuilder::on). Its fields must be
/// [`Field`](crate::Field)s, since a timer keeps it as simulated state.
///
/// ```
/// #[derive(fogline::Event, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Harvest {
///     bushels: u32,
/// }
/// ```
///
/// ```compile_fail,E0277
/// #[derive(fogline::Event, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Harvest {
///     bushels: f32,
/// }
/// ```
pub trait Event: Field + Serialize + DeserializeOwned {
    /// Identifies it in hashes, saves and errors.
    const NAME: &'static str;
}

pub(crate) struct EventInfo {
    pub name: &'static str,
    pub type_id: TypeId,
    pub shape: Shape,
    new_queue: fn() -> Box<dyn AnyQueue>,
}

impl EventInfo {
    pub fn of<E: Event>() -> Self {
        let new_queue = || {
            let (timers, trail) = Default::default();
            Box::new(Queue::<E> { events: Vec::new(), round: 0..0, timers, trail }) as _
        };
        Self { name: E::NAME, type_id: TypeId::of::<E>(), shape: E::SHAPE, new_queue }
    }
}

/// The timers of one type, in a save.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTimers {
    dates: Vec<Tick>,
    events: StoredValues,
}

struct Queue<E> {
    /// This step's events: handled, being handled, then waiting.
    events: Vec<E>,
    round: std::ops::Range<usize>,
    timers: BTreeMap<Tick, Vec<E>>,
    /// For the undo log: the timers of a date that have fired, or none if one has been set.
    trail: Trail<(Tick, Vec<E>)>,
}

trait AnyQueue: Any + Send + Sync {
    fn drop_handled(&mut self);

    fn fire_timers(&mut self, now: Tick, logged_step: Option<u64>);

    /// Hands the waiting events to handlers, and says whether there are any.
    fn begin_round(&mut self) -> bool;

    fn round_is_empty(&self) -> bool;

    fn write_timers(&self, out: &mut BitWriter);

    fn write_events(&self, out: &mut BitWriter);

    fn inspect(&self, schema: &Schema) -> Value;

    fn store(&self, schema: &Schema) -> Result<StoredTimers, SaveProblem>;

    fn restore(
        &mut self,
        stored: &StoredTimers,
        game: (&Schema, &Translation),
    ) -> Result<(), Misread>;

    /// Sets a timer, or takes away one that is set.
    fn edit_timer(&mut self, timer: (Tick, &Erased), is_set: bool, logged_step: Option<u64>);

    fn forget_until(&mut self, step: u64);

    fn undo_after(&mut self, step: u64);
}

impl<E: Event> AnyQueue for Queue<E> {
    fn drop_handled(&mut self) {
        self.events.drain(..self.round.end);
        self.round = 0..0;
    }

    fn fire_timers(&mut self, now: Tick, logged_step: Option<u64>) {
        while let Some(timer) = self.timers.first_entry().filter(|timer| *timer.key() <= now) {
            let (date, events) = timer.remove_entry();
            self.events.extend_from_slice(&events);
            self.trail.note(logged_step, || (date, events));
        }
    }

    fn begin_round(&mut self) -> bool {
        self.round = self.round.end..self.events.len();
        !self.round_is_empty()
    }

    fn round_is_empty(&self) -> bool {
        self.round.is_empty()
    }

    fn write_timers(&self, out: &mut BitWriter) {
        self.timers.write(Span::ANY, out);
    }

    fn write_events(&self, out: &mut BitWriter) {
        self.events.write(Span::ANY, out);
    }

    fn inspect(&self, schema: &Schema) -> Value {
        self.timers
            .iter()
            .map(|(tick, events)| (format!("tick {}", tick.0), events.inspect(schema)))
            .collect()
    }

    fn store(&self, schema: &Schema) -> Result<StoredTimers, SaveProblem> {
        let dates = self.timers.iter().flat_map(|(&date, events)| events.iter().map(move |_| date));
        let events =
            StoredValues::of(E::NAME, &mut self.timers.values().flatten().map(Some), schema)?;
        Ok(StoredTimers { dates: dates.collect(), events })
    }

    fn restore(
        &mut self,
        stored: &StoredTimers,
        game: (&Schema, &Translation),
    ) -> Result<(), Misread> {
        stored.events.read(stored.dates.len(), game, &mut |row, event| {
            self.timers.entry(stored.dates[row]).or_default().push(event);
        })
    }

    fn edit_timer(
        &mut self,
        (when, event): (Tick, &Erased),
        is_set: bool,
        logged_step: Option<u64>,
    ) {
        let event: &E = event.downcast_ref().expect("a timer is of its queue's type");
        let mut events = self.timers.remove(&when).unwrap_or_default();
        if is_set {
            self.trail.note(logged_step, || (when, Vec::new()));
            events.push(event.clone());
        } else if let Some(place) = events.iter().position(|it| it == event) {
            self.trail.note(logged_step, || (when, events.clone()));
            events.remove(place);
        }
        self.timers.extend((!events.is_empty()).then_some((when, events)));
    }

    fn forget_until(&mut self, step: u64) {
        self.trail.take_until(step);
    }

    fn undo_after(&mut self, step: u64) {
        for (_, (date, fired)) in self.trail.take_after(step).rev() {
            let events = self.timers.entry(date).or_default();
            if fired.is_empty() {
                events.pop();
            } else {
                *events = fired;
            }
            if events.is_empty() {
                self.timers.remove(&date);
            }
        }
    }
}

/// A queue for each event type, in order of name.
pub(crate) struct EventBus(Vec<(EventInfo, Box<dyn AnyQueue>)>);

impl EventBus {
    pub fn new(mut events: Vec<EventInfo>) -> Self {
        events.sort_by_key(|info| info.name);
        let with_queue = |info: EventInfo| {
            let queue = (info.new_queue)();
            (info, queue)
        };
        Self(events.into_iter().map(with_queue).collect())
    }

    pub fn index(&self, event: TypeId) -> Option<usize> {
        self.0.iter().position(|(info, _)| info.type_id == event)
    }

    #[track_caller]
    fn queue<E: Event>(&self) -> &Queue<E> {
        let queue = self.index(TypeId::of::<E>()).map(|index| &*self.0[index].1 as &dyn Any);
        registered::<E, _>(queue.and_then(|queue| queue.downcast_ref()), "event")
    }

    #[track_caller]
    fn queue_mut<E: Event>(&mut self) -> &mut Queue<E> {
        let queue =
            self.index(TypeId::of::<E>()).map(|index| &mut *self.0[index].1 as &mut dyn Any);
        registered::<E, _>(queue.and_then(|queue| queue.downcast_mut()), "event")
    }

    #[track_caller]
    pub fn emit<E: Event>(&mut self, event: E) {
        self.queue_mut().events.push(event);
    }

    #[track_caller]
    pub fn schedule<E: Event>(&mut self, when: Tick, event: E, logged_step: Option<u64>) {
        let queue = self.queue_mut();
        queue.timers.entry(when).or_default().push(event);
        queue.trail.note(logged_step, || (when, Vec::new()));
    }

    /// The name of each type of event, by index.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(info, _)| info.name)
    }

    /// A timer as a trace keeps it.
    #[cold]
    #[track_caller]
    pub fn describe_timer<E: Event>(&self, when: Tick, event: &E) -> Timer {
        let index = registered::<E, _>(self.index(TypeId::of::<E>()), "event");
        let mut bits = BitWriter::default();
        event.write(Span::ANY, &mut bits);
        Timer { event: index, when, bits: bits.into_bytes(), value: Arc::new(event.clone()) }
    }

    /// Sets a timer from a trace, or takes it away.
    pub fn edit_timer(&mut self, timer: &Timer, is_set: bool, logged_step: Option<u64>) {
        self.0[timer.event].1.edit_timer((timer.when, &timer.value), is_set, logged_step);
    }

    #[track_caller]
    pub fn this_step<E: Event>(&self) -> &[E] {
        &self.queue().events
    }

    pub fn this_round<E: Event>(&self) -> &[E] {
        let queue = self.queue::<E>();
        &queue.events[queue.round.clone()]
    }

    pub fn begin_step(&mut self) {
        self.0.iter_mut().for_each(|(_, queue)| queue.drop_handled());
    }

    pub fn fire_timers(&mut self, now: Tick, logged_step: Option<u64>) {
        self.0.iter_mut().for_each(|(_, queue)| queue.fire_timers(now, logged_step));
    }

    /// Hands the waiting events to handlers, and names one of their types if there are any.
    pub fn begin_round(&mut self) -> Option<&'static str> {
        self.0
            .iter_mut()
            .fold(None, |found, (info, queue)| queue.begin_round().then_some(info.name).or(found))
    }

    pub fn round_has(&self, event: TypeId) -> bool {
        self.index(event).is_some_and(|index| !self.0[index].1.round_is_empty())
    }

    pub fn write_state(&self, out: &mut BitWriter) {
        self.0.iter().for_each(|(_, queue)| queue.write_timers(out));
    }

    pub fn write_events(&self, out: &mut BitWriter) {
        self.0.iter().for_each(|(_, queue)| queue.write_events(out));
    }

    pub fn to_json(&self, schema: &Schema) -> Value {
        object_of(self.0.iter().map(|(info, queue)| (info.name, Some(queue.inspect(schema)))))
    }

    pub fn store(&self, schema: &Schema) -> Result<Vec<StoredTimers>, SaveProblem> {
        self.0.iter().map(|(_, queue)| queue.store(schema)).collect()
    }

    pub fn restore(
        &mut self,
        stored: &[StoredTimers],
        game: (&Schema, &Translation),
    ) -> Result<(), SaveProblem> {
        self.0.iter_mut().for_each(|(info, queue)| *queue = (info.new_queue)());
        for timers in stored {
            let named = |name: &str| self.0.iter().position(|(info, _)| info.name == name);
            let Some(index) = timers.events.reader("event", game.0, named)? else { continue };
            self.0[index].1.restore(timers, game).map_err(|Misread(_, cause)| {
                SaveProblem::unusable(format!("a timer of `{}`", timers.events.name), cause)
            })?;
        }
        Ok(())
    }

    pub fn forget_until(&mut self, step: u64) {
        self.0.iter_mut().for_each(|(_, queue)| queue.forget_until(step));
    }

    pub fn undo_after(&mut self, step: u64) {
        self.begin_step();
        self.0.iter_mut().for_each(|(_, queue)| queue.undo_after(step));
    }
}
